"""Follows vessels' routes through areas, and finds their stays.

A stay is a span in which a vessel's route is in an area, with the positions at its ends. It is
`heard` if the vessel sent a position in it, and did not only pass through between two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from skylight_api import columns, stopping
from skylight_api.answering import cutting, spans
from skylight_api.columns import Columns, Indices
from skylight_api.detection import rules, steps
from skylight_api.errors import TooManyResults
from skylight_api.geometry import Area, Mask, metres
from skylight_api.regions import PREPARED_VERTICES, Atlas, Region
from skylight_api.source import BOUNDS, MAX_RESULTS, Source
from skylight_api.wording import Text

SPAN = ("vessel", "start", "end")
STEP = (*SPAN, "lon", "lat", "end_lon", "end_lat")
SILENCE = rules.RULES["gap"].least
"""From this length on, a step does not show where the vessel was."""
LONGEST_SILENCE_IN_A_VISIT = 3 * rules.DAY
"""It allows for a night with the tracker off, or a daily tracker that misses a report. After a
longer one, the vessel is as likely to have been to port and back."""
MAX_STAYS = 2 * MAX_RESULTS


@dataclass
class _Place:
    """An area while the routes through it are followed. With no area, it is the whole world."""

    area: Area | None
    cell: float | None
    doubtful: Indices = field(default_factory=lambda: np.array([], np.intp))
    """The legs that can be placed only by their fixes."""
    _stays: list[Columns] = field(default_factory=list)
    _cutter: cutting.Cutter | None = None

    def cutter(self, area: Area) -> cutting.Cutter:
        """Index the outline on first use, since many regions have no route near them."""
        self._cutter = self._cutter or cutting.Cutter(area)
        return self._cutter

    def cut(self, moves: Columns) -> None:
        """Keep the parts of these steps that are inside."""
        if self.area and len(moves["start"]):
            moves = self.cutter(self.area).inside(moves)
        self.keep(moves)

    def keep(self, inside: Columns) -> None:
        parts = cutting.by_cell(inside, self.cell) if self.cell else dict(inside)
        sent, next_sent = parts.pop("sent"), parts.pop("next_sent")
        parts["heard"] = (parts["start"] == sent) | (parts["end"] == next_sent)
        # A line that only touches a corner is no stay.
        lasting = columns.take(parts, parts["heard"] | (parts["end"] > parts["start"]))
        self._stays.append(join(lasting))

    def count(self) -> int:
        return sum(len(each["start"]) for each in self._stays)

    def stays(self) -> Columns:
        return join(columns.join(self._stays))


class Routes:
    """The routes of some vessels at some times."""

    def __init__(
        self,
        source: Source,
        legs: pa.Table,
        during: Columns,
        *,
        within: Area | None,
        across_silences: bool,
        cell: float | None = None,
    ) -> None:
        """Take the legs that meet the ordered spans `during`, and the steps that link them.

        No area that is asked about may reach outside `within`. With `across_silences`, a straight
        line also links the ends of any silence or impossible jump. Without it, only a brief
        silence is linked, in an area that holds both of its ends. With `cell`, stays are cut into
        the cells of a grid.
        """
        self._source, self._cell = source, cell
        every = columns.of(legs, *STEP, *BOUNDS)
        rows, linked = _candidates(every, during, within)
        rows = rows[spans.meeting({name: every[name][rows] for name in SPAN}, during)]
        self._table, self._legs = legs.take(rows), columns.take(every, rows)
        links = _between(every, "end", "end_lon", "end_lat", linked)
        # A link that only touches a span adds nothing: its ends belong to legs.
        interior = links | {"start": links["start"] + 1, "end": links["end"] - 1}
        links = columns.take(links, spans.meeting(interior, during))
        unseen = np.zeros(len(links["start"]), dtype=bool) if across_silences else _unseen(links)
        self._silences = _brief(columns.take(links, unseen))
        self._links = cutting.at_180(columns.without(links, unseen))
        self._link_bounds = cutting.bounds(self._links)

    def inside(self, area: Area | None) -> Columns:
        """Return the ordered stays in an area."""
        return self._follow([area])[0]

    def inside_each(self, regions: Sequence[Region]) -> Iterator[tuple[Region, Columns]]:
        """Yield the stays in each region that the routes come near.

        Positions are read once for as many regions as fit in memory together.
        """
        every = (self._legs, self._link_bounds, cutting.bounds(cutting.at_180(self._silences)))
        boxes = (np.concatenate([each[side] for each in every]) for side in BOUNDS)
        batches: list[list[Region]] = []
        room = 0
        for region in Atlas(regions).near(*boxes):
            if region.measures.vertices > room:
                batches.append([])
                room = PREPARED_VERTICES
            batches[-1].append(region)
            room -= region.measures.vertices
        for batch in batches:
            yield from zip(batch, self._follow([Area(e.geometry) for e in batch]), strict=True)

    def _follow(self, areas: Sequence[Area | None]) -> list[Columns]:
        places = [_Place(area, self._cell) for area in areas]
        for place in places:
            self._place_by_bounds(place)
            _refuse_too_many(places)
        doubtful = np.unique(np.concatenate([place.doubtful for place in places]))
        for moves, leg in self._steps_of(doubtful):
            for place in places:
                stopping.check()
                if len(place.doubtful):
                    place.cut(columns.take(moves, np.isin(leg, place.doubtful, kind="table")))
            _refuse_too_many(places)
        return [place.stays() for place in places]

    def _place_by_bounds(self, place: _Place) -> None:
        """Place the links, and each leg that lies wholly in the area and in one cell."""
        stopping.check()
        area, links = place.area, self._links
        rows = np.arange(len(self._legs["start"]))
        if area:
            links = columns.take(links, cutting.near(area, self._link_bounds))
            links = columns.join([links, cutting.at_180(_ending_in(area, self._silences))])
            rows = rows[cutting.near(area, self._legs)]
        boxes = {side: self._legs[side][rows] for side in BOUNDS}
        inside, partly = np.ones(len(rows), dtype=bool), np.zeros(len(rows), dtype=bool)
        if area and len(rows):
            inside, partly = place.cutter(area).sort(boxes)
        plain = inside & cutting.in_one_cell(boxes, self._cell) if self._cell else inside
        place.keep(self._as_steps(rows[plain]))
        rest = rows[(inside | partly) & ~plain]
        instant = self._legs["start"][rest] == self._legs["end"][rest]
        place.cut(columns.join([links, self._as_steps(rest[instant])]))
        place.doubtful = rest[~instant]

    def _as_steps(self, rows: Indices) -> Columns:
        legs = {name: self._legs[name][rows] for name in STEP}
        return legs | {"sent": legs["start"], "next_sent": legs["end"]}

    def _steps_of(self, rows: Indices) -> Iterator[tuple[Columns, Indices]]:
        """Read the steps in those legs, and yield them with the leg of each."""
        if not len(rows):
            return
        legs = columns.take(self._legs, rows)
        for table in self._source.fixes_of(self._table.take(rows)):
            fixes = columns.of(table, "vessel", "time", "lon", "lat")
            moves = _between(fixes | {"start": fixes["time"]}, "time", "lon", "lat")
            leg = columns.latest(legs["vessel"], legs["start"], moves["vessel"], moves["start"])
            held = (leg >= 0) & (moves["end"] <= legs["end"][leg])
            yield columns.take(moves, held), rows[leg[held]]


def join(stays: Columns) -> Columns:
    """Join the stays that overlap or touch, unless they are in different cells."""
    return spans.union(stays, *(name for name in cutting.CELL if name in stays))


def no_stays(cell: float | None) -> Columns:
    whole, real = np.array([], np.int64), np.array([], np.float64)
    return {
        **dict.fromkeys((*STEP, *(cutting.CELL if cell else ())), real),
        **dict.fromkeys(("vessel", "start", "end"), whole),
        "heard": np.array([], bool),
    }


def breaks(legs: pa.Table) -> tuple[Columns, Columns]:
    """Return the moments at which tracks begin or resume, and those at which they break off."""
    every = columns.of(legs, *STEP)
    opens = columns.changes(every["vessel"])
    opens[~opens] = _unseen(_between(every, "end", "end_lon", "end_lat"))
    first, last = columns.runs(opens)
    vessel, start, end = every["vessel"][first], every["start"][first], every["end"][last]
    return (
        {"vessel": vessel, "start": start, "end": start},
        {"vessel": vessel, "start": end, "end": end},
    )


def brief_silences(legs: pa.Table) -> Columns:
    """Return the ordered silences that a visit goes on through if both their ends are inside."""
    return _brief(_between(columns.of(legs, *STEP), "end", "end_lon", "end_lat"))


def _brief(links: Columns) -> Columns:
    duration = links["end"] - links["start"]
    brief = columns.take(links, (duration >= SILENCE) & (duration <= LONGEST_SILENCE_IN_A_VISIT))
    return columns.without(brief, _impossible(brief))


def _ending_in(area: Area, links: Columns) -> Columns:
    """Keep the links that have both ends in the area."""
    links = columns.take(links, area.holds(links["lon"], links["lat"]))
    return columns.take(links, area.holds(links["end_lon"], links["end_lat"]))


def _candidates(legs: Columns, during: Columns, within: Area | None) -> tuple[Indices, Indices]:
    """Return the legs that may matter, and those whose link to the next leg may.

    This is the only work on every leg, so it has only comparisons, and copies no column.
    """
    if not len(during["start"]):
        return np.array([], np.intp), np.array([], np.intp)
    since, until = during["start"].min(), during["end"].max()
    kept = (legs["end"] >= since) & (legs["start"] <= until)
    linked = legs["vessel"][1:] == legs["vessel"][:-1]
    linked &= (legs["start"][1:] >= since) & (legs["end"][:-1] <= until)
    if within:
        kept &= cutting.near(within, legs)
        ends = (legs["end_lon"][:-1], legs["end_lat"][:-1], legs["lon"][1:], legs["lat"][1:])
        linked &= cutting.may_reach(within, *ends)
    return np.flatnonzero(kept), np.flatnonzero(linked)


def _between(
    rows: Columns, time: str, lon: str, lat: str, linked: Indices | None = None
) -> Columns:
    """Return the steps from those columns of each row to the start of the vessel's next row.

    With `linked`, only the steps from those rows are made. `sent` and `next_sent` keep the times
    of a step's two fixes when it is cut.
    """
    if linked is None:
        linked = np.flatnonzero(rows["vessel"][1:] == rows["vessel"][:-1])
    leaving = {"vessel": "vessel", "start": time, "lon": lon, "lat": lat}
    arriving = {"end": "start", "end_lon": "lon", "end_lat": "lat"}
    moves = {name: rows[column][:-1][linked] for name, column in leaving.items()}
    moves |= {name: rows[column][1:][linked] for name, column in arriving.items()}
    return moves | {"sent": moves["start"], "next_sent": moves["end"]}


def _unseen(links: Columns) -> Mask:
    """Mark the links that are a silence or an impossible jump."""
    return np.asarray((links["end"] - links["start"] >= SILENCE) | _impossible(links))


def _impossible(links: Columns) -> Mask:
    length = metres(links["lon"], links["lat"], links["end_lon"], links["end_lat"])
    return steps.impossible(length, links["end"] - links["start"])


def _refuse_too_many(places: Sequence[_Place]) -> None:
    if sum(place.count() for place in places) > MAX_STAYS:
        raise TooManyResults(
            Text(
                "Too many tracks cross these areas or cells. Narrow the search.",
                "Demasiadas trayectorias cruzan estas áreas o celdas. Acote la búsqueda.",
            )
        )
