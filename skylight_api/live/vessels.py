"""A vessel's identity and track. Skylight gives these only by MMSI."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from skylight_api import columns, countries
from skylight_api.detection import steps
from skylight_api.errors import BadGateway, TooManyResults, Unanswerable
from skylight_api.live import shapes
from skylight_api.live.graphql import PAGE, Oversized, Skylight, stamp
from skylight_api.reading import vessel_types
from skylight_api.reading.listings import plain_number
from skylight_api.source import EARLIEST, FIXES, Vessels
from skylight_api.wording import Text

MAX_VESSELS = 50
ONLY_AN_MMSI = re.compile(r"[0-9]{1,6}|[0-9]{8,9}")
"""Seven digits may be an IMO number too."""
MOMENT = timedelta(seconds=2)
TRACK = ("track", "time", "lon", "lat")
MAX_STRETCHES = 100_000
"""The most stretches read for one vessel's track, counting repeats."""


def numbers(vessels: Vessels) -> frozenset[int] | None:
    """Return the MMSIs to which the conditions limit a search, or None if any could meet them."""
    limits = [] if vessels.mmsi is None else [vessels.mmsi]
    typed = [plain_number(each) or "" for each in vessels.ids]
    if typed and all(map(ONLY_AN_MMSI.fullmatch, typed)):
        limits.append(frozenset(map(int, typed)))
    if vessels.listed is not None and all(entry.mmsi for entry in vessels.listed):
        limits.append(frozenset(entry.mmsi for entry in vessels.listed if entry.mmsi))
    return frozenset.intersection(*limits) if limits else None


def keyed(mmsi: int | None) -> dict[str, Any]:
    """Return the columns that name a vessel. Skylight's vessels are told apart only by MMSI."""
    return {"vessel": mmsi, "vessel_id": mmsi and f"{mmsi:09d}", "mmsi": mmsi}


def listed(vessels: Vessels) -> list[int]:
    known = numbers(vessels)
    if known is None or len(known) > MAX_VESSELS:
        raise Unanswerable(
            Text(
                "Skylight gives vessels and tracks only by MMSI, for up to {} at once. Its events"
                " can be searched by name, flag or region, and they carry the MMSI.",
                "Skylight solo da buques y trayectorias por MMSI, hasta {} a la vez. Sus eventos"
                " se pueden buscar por nombre, bandera o región, e incluyen el MMSI.",
            ).format(MAX_VESSELS)
        )
    return sorted(known)


def vessel_type(text: str | None) -> str | None:
    return vessel_types.vessel_type(text) if text else None


@dataclass
class Fleet:
    """Reads vessels, and notes what Skylight left out about them."""

    skylight: Skylight
    _tracked: set[int] = field(default_factory=set)
    _unidentified: set[int] = field(default_factory=set)
    _unreadable: set[tuple[int, str]] = field(default_factory=set)
    _unplaced: set[tuple[int, datetime]] = field(default_factory=set)
    _stretches_read: Counter[int] = field(default_factory=Counter)

    def identity(self, mmsi: int, vessels: Vessels) -> dict[str, Any] | None:
        """Return None if Skylight does not know the vessel, or the conditions do not admit it."""
        found = self.skylight.ask(shapes.HISTORY % mmsi, {}, shapes.History)
        if not found and mmsi not in self._tracked:
            return None
        sources = [source for record in found.records for source in record.history]
        entries = [entry for source in sources for entry in source.entries]
        if found.unreadable or not entries:
            self._unidentified.add(mmsi)
        return _identity(mmsi, entries, vessels)

    def track(self, mmsi: int, start: datetime, end: datetime) -> pa.Table:
        """Return the ends of each stretch. Skylight gives no time for the points between them."""
        fixes = set()
        self._stretches_read[mmsi] = 0
        for stretch in self._stretches(mmsi, start, end):
            first, last = stretch.path_ends
            for time, point in (
                (stretch.start_time, stretch.start_location or first),
                (stretch.end_time, stretch.end_location or last),
            ):
                if point:
                    fixes.add((time, point.lon, point.lat))
                else:
                    self._unplaced.add((mmsi, stretch.start_time))
        if fixes:
            self._tracked.add(mmsi)
        alike = keyed(mmsi) | {"station": False, "synthetic": False}
        rows = [alike | {"time": time, "lon": lon, "lat": lat} for time, lon, lat in sorted(fixes)]
        table = pa.Table.from_pylist(rows, FIXES)
        suspect = steps.suspect(columns.of(table.rename_columns({"vessel": "track"}), *TRACK))
        return table.set_column(FIXES.names.index("suspect"), "suspect", pa.array(suspect))

    def warnings(self) -> Iterator[Text]:
        lost = len(self._unplaced) + len(self._unreadable)
        if lost:
            yield Text(
                "Stretches of track in or near the period that Skylight gives without a usable"
                " position or time: {:,}. Those positions are left out.",
                "Tramos del periodo o cercanos a él que Skylight da sin posición u hora útil:"
                " {:,}. Esas posiciones se omiten.",
                "live_unplaced_track",
            ).format(lost)
        if self._unidentified:
            yield Text(
                "Skylight gives no readable identity for MMSI {}. A filter on name, IMO number or"
                " type cannot match such a vessel.",
                "Skylight no da una identidad legible para el MMSI {}. Un filtro por nombre,"
                " número OMI o tipo no puede coincidir con ese buque.",
                "live_no_identity",
            ).format(", ".join(f"{each:09d}" for each in sorted(self._unidentified)))

    def _stretches(self, mmsi: int, start: datetime, end: datetime) -> list[shapes.Subpath]:
        """Fetch the stretches of a track.

        Skylight has no paging for them, so a period whose answer is full is asked for in halves.
        """
        given = {"mmsi": {"eq": f"{mmsi:09d}"}, "limit": PAGE}
        given |= {"startTime": {"gte": stamp(start)}, "endTime": {"lte": stamp(end + MOMENT / 2)}}
        some = []
        with contextlib.suppress(Oversized):
            found = self.skylight.ask(shapes.SUBPATHS, given, shapes.Subpath)
            self._unreadable.update((mmsi, key) for key in found.unreadable)
            some = found.records
            self._stretches_read[mmsi] += len(some)
            if self._stretches_read[mmsi] > MAX_STRETCHES:
                raise TooManyResults(
                    Text(
                        "This track is too long to read from Skylight. Narrow the period.",
                        "Esta trayectoria es demasiado larga para leerla de Skylight. Acote el"
                        " periodo.",
                    )
                )
            if len(found) < PAGE:
                return some
        if end - start < MOMENT:
            raise BadGateway(
                Text(
                    "Skylight does not give all of this track.",
                    "Skylight no entrega toda esta trayectoria.",
                ),
                code="incomplete",
            )
        middle = start + (end - start) / 2
        before, after = self._stretches(mmsi, start, middle), self._stretches(mmsi, middle, end)
        # A stretch that spans the middle is in neither half.
        left = max((each.end_time for each in before), default=start)
        right = min((each.start_time for each in after), default=end)
        if not (some or before or after):
            raise BadGateway(
                Text(
                    "A stretch of this track is too large to read.",
                    "Un tramo de esta trayectoria es demasiado grande para leerlo.",
                ),
                code="incomplete",
            )
        spanning = self._stretches(mmsi, left, right) if (before or after) and left < right else []
        return [*some, *before, *spanning, *after]


def _identity(mmsi: int, entries: list[shapes.Entry], vessels: Vessels) -> dict[str, Any] | None:
    entries.sort(key=lambda e: (bool(e.is_most_recent), e.effective_from or EARLIEST), reverse=True)

    def latest(name: str) -> Any:
        return next(filter(None, (getattr(entry, name) for entry in entries)), None)

    names = list(dict.fromkeys(filter(None, (entry.vessel_name for entry in entries))))
    flag = (latest("flag") or [countries.flag(mmsi)])[0]
    kind = vessel_type(latest("vessel_type"))
    imos = list(dict.fromkeys(filter(None, (entry.imo for entry in entries))))
    call_signs = [entry.call_sign for entry in entries]
    if not vessels.admit(mmsi, imos, names, flag, kind, f"{mmsi:09d}", call_signs):
        return None
    history = [
        {"start": each.effective_from, "name": each.vessel_name, "imo": each.imo}
        | {"call_sign": each.call_sign, "type": vessel_type(each.vessel_type)}
        | {"length_m": each.length_meters}
        for each in reversed(entries)
    ]
    return {
        **keyed(mmsi),
        **{"name": latest("vessel_name"), "other_names": names[1:]},
        **{"imos": imos, "history": history, "shared": False},
        **{"imo": latest("imo"), "call_sign": latest("call_sign"), "flag": flag, "type": kind},
        **{"length_m": latest("length_meters"), "synthetic": False},
    }
