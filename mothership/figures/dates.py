"""Indexes the dates and times that a conversation holds."""

import contextlib
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from mothership.figures.moments import Moment

MAX_PERIOD_MONTHS = 120
MAX_TIME_ZONES = 4

_DAY = timedelta(days=1)
_DAYS_IN_A_MONTH = Decimal("30.4")


class Calendar:
    """Dates, times of day and the lengths of periods."""

    def __init__(self) -> None:
        self.years: set[int] = set()
        self.lengths: set[tuple[Decimal, str]] = set()
        """Each with its unit."""
        self._months: set[tuple[int | None, int]] = set()
        self._dates: set[tuple[int | None, int | None, int | None]] = set()
        self._days: set[tuple[int | None, int | None]] = set()
        self._times: dict[tuple[int, int | None], set[tuple[int | None, int | None] | None]] = {}
        """Each with its months and days, and with `None` if it was also given with no date."""
        self._instants: set[datetime] = set()
        self._offsets = {timedelta(0)}

    def add(self, moment: Moment) -> None:
        if moment.hour is not None:
            days = self._times.setdefault((moment.hour, moment.minute), set())
            days.update(_days_of(moment) or [None])
        for month, day in _orders(moment):
            self._add_date(moment.year, month, day)

    def add_instant(self, instant: datetime) -> None:
        """Add it as it is written, and in each time zone that the conversation uses."""
        self._add_local(instant)
        with contextlib.suppress(OverflowError):
            if instant.tzinfo and (utc := instant.astimezone(UTC)) not in self._instants:
                self._instants.add(utc)
                for offset in self._offsets:
                    self._add_local(utc, offset)

    def add_today(self, today: date) -> None:
        """Add what needs no data: the days, months and years next to the present one."""
        for days in (-1, 0, 1):
            near = today + timedelta(days)
            self._add_date(near.year, near.month, near.day)
        present = today.year * 12 + today.month - 1
        self._add_months(present - 1, present + 1)
        self.years |= {today.year - 1, today.year + 1}

    def add_period(self, start: datetime, end: datetime) -> None:
        with contextlib.suppress(OverflowError, TypeError):
            self._add_time_zone(start, end)
            # One that ends at midnight may be said to end on the day before.
            for instant in (start, end, end - timedelta(seconds=1)):
                self.add_instant(instant)
            last = end.year * 12 + end.month - 1
            self._add_months(max(start.year * 12 + start.month - 1, last - MAX_PERIOD_MONTHS), last)
            hours = Decimal(round((end - start) / timedelta(hours=1)))
            days = Decimal(round(hours / 24))
            self.lengths |= {(days, "days"), (days / 7, "weeks")}
            if days <= 3:
                self.lengths.add((hours, "hours"))
            if abs(days - round(days / _DAYS_IN_A_MONTH) * _DAYS_IN_A_MONTH) < 3:
                self.lengths.add((Decimal(round(days / _DAYS_IN_A_MONTH)), "months"))

    def has(self, moment: Moment) -> bool:
        year = moment.year
        if moment.hour is not None:
            known, days = self._times.get((moment.hour, moment.minute), set()), _days_of(moment)
            return not known.isdisjoint([*days, None]) if days else bool(known)
        if moment.day is None:
            yearless = (None, moment.month) in self._months and year in self.years
            return (year, moment.month) in self._months or yearless
        if year is None:
            return (moment.month, moment.day) in self._days
        return any(
            (year, *day) in self._dates or ((None, *day) in self._dates and year in self.years)
            for day in _orders(moment)
        )

    def has_day(self, day: Decimal | int, months: Iterable[int] = range(1, 13)) -> bool:
        """Whether one of the months has a known date on this day."""
        return day == int(day) and any((month, int(day)) in self._days for month in months)

    def _add_time_zone(self, start: datetime, end: datetime) -> None:
        """Learn a period's zone. Whole days from 05:00 UTC are days at UTC-5."""
        offset = start.utcoffset()
        if not offset and (end - start + timedelta(seconds=1)) % _DAY <= timedelta(seconds=1):
            offset = -timedelta(hours=start.hour, minutes=start.minute)
            offset += _DAY if start.hour >= 12 else timedelta(0)
        if offset and offset not in self._offsets and len(self._offsets) <= MAX_TIME_ZONES:
            self._offsets.add(offset)
            for instant in self._instants:
                self._add_local(instant, offset)

    def _add_local(self, instant: datetime, offset: timedelta = timedelta(0)) -> None:
        with contextlib.suppress(OverflowError):
            local = instant + offset
            self._add_date(local.year, local.month, local.day)
            for shown in (local, local + timedelta(seconds=30)):  # Cut short, or rounded.
                days = self._times.setdefault((shown.hour, shown.minute), set())
                days.add((shown.month, shown.day))

    def _add_date(self, year: int | None, month: int | None, day: int | None) -> None:
        if year:
            self.years.add(year)
        if month:
            self._months.add((year, month))
            self._days.add((month, day))
            self._dates.add((year, month, day))

    def _add_months(self, first: int, last: int) -> None:
        for months in range(first, last + 1):
            self._add_date(months // 12, months % 12 + 1, None)


def _days_of(time: Moment) -> list[tuple[int | None, int | None]]:
    return [day for beside in time.dates for day in _orders(beside)]


def _orders(moment: Moment) -> list[tuple[int | None, int | None]]:
    """Return the month and the day, in each way that they can be read."""
    swapped = [(moment.day, moment.month)] if moment.either_order else []
    return [(moment.month, moment.day), *swapped]
