"""Tells a search that found nothing from one that had nothing to search."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa

from skylight_api import columns, database, records
from skylight_api.database import Connection
from skylight_api.source import EARLIEST, LATEST, Basis, Selection
from skylight_api.store.snapshots import Snapshot

SLACK = timedelta(hours=3)
"""Data that ends this close to the period's end covers the period."""
SPARSE = (
    "Positions were heard in only {} of the {} one-degree squares that the area touches. The rest"
    " may be empty, or out of range."
)
OPEN_GAPS = "A vessel that has not been heard again has no gap yet. See its last_seen."
HEARD = """
SELECT min(time), max(time), list(DISTINCT load),
    count(DISTINCT timezone($tz, timezone('UTC', time))::DATE)
FROM (
    SELECT load, unnest([greatest(first, $start), least(last, $end)]) AS time
    FROM nearby WHERE last >= $start AND first <= $end
)
"""


def assess(
    snapshot: Snapshot, selection: Selection, vessels: pa.Table, everyone: pa.Table, *, events: bool
) -> Basis:
    """Say what data a selection rests on.

    `vessels` are those that the selection admits, out of `everyone` in the snapshot.
    """
    if not snapshot.days:
        return Basis(records.Coverage(status="none"), [], ["No AIS data has been loaded."])
    with database.connect() as db:
        db.register("chosen", vessels)
        db.register("everyone", everyone)
        return _Assessment(db, snapshot, selection).basis(events=events)


@dataclass(frozen=True)
class _Assessment:
    db: Connection
    snapshot: Snapshot
    selection: Selection

    def basis(self, *, events: bool) -> Basis:
        selection, particular = self.selection, self.selection.vessels.particular
        cutoff, squares_heard = self._gather_nearby()
        heard = self._vessels_heard() if particular else None
        if heard == 0:
            return _nothing("No such vessel is in the AIS data for this period", cutoff)
        period = {"start": selection.start, "end": selection.end, "tz": selection.tz}
        ((first, last, keys, with_data),) = self.db.sql(HEARD, params=period).fetchall()
        if first is None:
            return _nothing("There is no AIS data for this area and period", cutoff)
        start = first if selection.start == EARLIEST else selection.start
        end = last if selection.end == LATEST else selection.end
        days = (_local(end, selection.tz) - _local(start, selection.tz)).days + 1
        warnings = _shortfalls(start, end, first, last)
        if with_data < days:
            warnings.append(f"Only {with_data} of the period's {days} days have data here.")
        if heard and (silent := len(selection.vessels.mmsi or ()) - heard) > 0:
            warnings.append(f"{silent} of the vessels asked for have no position in this period.")
        coverage = records.Coverage(
            status="partial" if warnings else "covered",
            days=days,
            days_with_data=with_data,
            first=first,
            last=last,
            cutoff=cutoff,
        )
        if selection.area and 2 * squares_heard < (squares := selection.area.count_squares()):
            warnings.append(SPARSE.format(squares_heard, squares))
        if "gap" in selection.event_types:
            warnings.append(OPEN_GAPS)
        if events and (not selection.event_types or "fishing" in selection.event_types):
            warnings += self._untyped(keys)
        return Basis(coverage, _datasets(self.snapshot, keys), warnings)

    def _gather_nearby(self) -> tuple[datetime | None, int]:
        """Makes the table `nearby`: when each load that matters has positions near the area.

        Returns the last such moment, and how many squares have any in the period.
        """
        squares = self._derived("squares")
        near = self.db.sql(f"SELECT DISTINCT west, south FROM {squares}").to_arrow_table()
        if area := self.selection.area:
            corner = columns.of(near)
            near = near.filter(
                area.meets(**corner, east=corner["west"] + 1, north=corner["south"] + 1)
            )
        self.db.register("near", near)
        holding = f"SELECT load FROM {self._derived('identities')} SEMI JOIN chosen USING (mmsi)"
        self.db.execute(f"""
            CREATE VIEW nearby AS
            SELECT load, west, south, make_timestamp(first) AS first, make_timestamp(last) AS last
            FROM {squares} SEMI JOIN near USING (west, south)
            WHERE {f"load IN ({holding})" if self.selection.vessels.particular else "true"}
        """)
        ((cutoff, heard),) = self.db.sql(
            "SELECT max(last), count(DISTINCT 1000 * west + south)"
            " FILTER (last >= $start AND first <= $end) FROM nearby",
            params={"start": self.selection.start, "end": self.selection.end},
        ).fetchall()
        return cutoff, heard

    def _vessels_heard(self) -> int:
        """Count the chosen vessels that were heard anywhere in the period.

        One that was heard elsewhere was not in the area, which is a real answer.
        """
        ((count,),) = self.db.sql(
            f"SELECT count(DISTINCT mmsi) FROM {self._derived('stretches')} SEMI JOIN chosen"
            ' USING (mmsi) WHERE "end" >= epoch_us($start) AND start <= epoch_us($end)',
            params={"start": self.selection.start, "end": self.selection.end},
        ).fetchall()
        return int(count)

    def _untyped(self, keys: list[int]) -> list[str]:
        among = "chosen" if self.selection.vessels.particular else "everyone"
        present = f"SELECT mmsi FROM {self._derived('identities')} WHERE load IN {keys}"
        ((untyped, total),) = self.db.sql(
            f"SELECT count(*) FILTER (type IS NULL), count(*) FROM {among}"
            f" WHERE mmsi IN ({present})"
        ).fetchall()
        warning = (
            f"{untyped:,} of the {total:,} vessels in this data declare no type. Apparent fishing"
            " cannot be detected for them."
        )
        return [warning] if untyped else []

    def _derived(self, name: str) -> str:
        return self.snapshot.derived_rows(self.db, name, self.snapshot.days)


def _nothing(cause: str, cutoff: datetime | None) -> Basis:
    warning = f"{cause}, so an empty result does not mean that nothing happened."
    return Basis(records.Coverage(status="none", cutoff=cutoff), [], [warning])


def _shortfalls(start: datetime, end: datetime, first: datetime, last: datetime) -> list[str]:
    late = f"The period's data here starts only at {first:%Y-%m-%d %H:%M} UTC."
    early = f"The period's data here ends at {last:%Y-%m-%d %H:%M} UTC."
    return [late] * (first > start + SLACK) + [early] * (last < end - SLACK)


def _datasets(snapshot: Snapshot, keys: list[int]) -> list[records.Dataset]:
    """Describe the loads as one dataset for each provider, since a feed makes a load a minute."""
    names: dict[tuple[str | None, str, bool], list[str]] = {}
    for partition, load in map(snapshot.loads.__getitem__, sorted(keys)):
        names.setdefault((load.credit, str(partition.owner), load.synthetic), []).append(load.name)
    return [
        records.Dataset(name=_summarise(files), credit=credit, owner=owner, synthetic=synthetic)
        for (credit, owner, synthetic), files in names.items()
    ]


def _summarise(files: list[str]) -> str:
    return ", ".join(files) if len(files) <= 3 else f"{files[-1]} and {len(files) - 1} other files"


def _local(moment: datetime, tz: str) -> date:
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(tz)).date()
