"""Gets every event, from an API that stops at 10,000 and whose pages can skip and repeat.

A window is cut, in time and then in space, until it fits in one page. Paging is the last resort,
and is trusted only when it has given as many different events as Skylight says there are.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import shapely

from skylight_api.errors import BadGateway
from skylight_api.geometry import Box
from skylight_api.live import shapes
from skylight_api.live.graphql import PAGE, Skylight, stamp
from skylight_api.wording import Text

CAP = 10_000
WORLD: Box = (-180, -90, 180, 90)
WIDEST_DEGREES = 90
"""A wider polygon might be taken to go round the other way."""
NARROWEST_DEGREES = 0.01
SECOND = timedelta(seconds=1)
ORDERS = [(key, way) for key in ("created", "updated") for way in ("asc", "desc")]


@dataclass(frozen=True)
class Window:
    types: tuple[str, ...]
    start: datetime
    end: datetime
    """Both ends count, and both are whole seconds."""
    box: Box | None = None
    mmsi: int | None = None

    def as_input(self) -> dict[str, Any]:
        given = {
            "eventType": {"inc": self.types},
            "startTime": {"gte": stamp(self.start), "lte": stamp(self.end)},
            # Never an area's id: for one that it does not know, Skylight searches the world.
            "intersectsGeometry": self.box and shapely.box(*self.box).__geo_interface__,
            "vesselMain": self.mmsi is not None and {"mmsi": {"eq": f"{self.mmsi:09d}"}},
        }
        return {name: value for name, value in given.items() if value} | {"limit": PAGE}

    def parts(self, count: int) -> list["Window"]:
        """Split the window in time or, once it is a second long, in space.

        Neighbours share an edge, so that no event falls between them.
        """
        if (seconds := (self.end - self.start) // SECOND) > 1:
            cuts = sorted({self.start + SECOND * (seconds * n // count) for n in range(count + 1)})
            return [replace(self, start=start, end=end) for start, end in pairwise(cuts)]
        west, south, east, north = self.box or WORLD
        if max(east - west, north - south) < NARROWEST_DEGREES:
            return []
        lon, lat = (west + east) / 2, (south + north) / 2
        wide = [(west, south, lon, north), (lon, south, east, north)]
        tall = [(west, south, east, lat), (west, lat, east, north)]
        halves = wide if east - west > north - south else tall
        return [replace(self, box=each) for half in halves for each in strips(half)]


def strips(box: Box) -> Iterator[Box]:
    west, south, east, north = box
    count = math.ceil((east - west) / WIDEST_DEGREES)
    edges = [*(west + (east - west) * n / count for n in range(count)), east]
    return ((left, south, right, north) for left, right in pairwise(edges))


@dataclass
class Harvest:
    skylight: Skylight
    take: Callable[[list[shapes.Event]], None]
    """Receives each event once, a page at a time, so that none need be kept here."""
    unreadable: set[str]
    _taken: set[str] = field(default_factory=set)

    def gather(
        self, windows: Iterable[Window], may_go_on: Callable[[], bool] = lambda: True
    ) -> datetime | None:
        """Get the windows' events, the latest first.

        If it is stopped, it returns the moment after which it has every event that began.
        """
        waiting = sorted(windows, key=lambda each: each.end)
        while waiting:
            if not may_go_on():
                return waiting[-1].end
            window = waiting.pop()
            found, total = self._ask(window.as_input())
            if len(found) >= total:
                continue
            parts = window.parts(max(2, math.ceil(2 * total / PAGE))) if total > PAGE else []
            if parts:
                waiting = sorted([*waiting, *parts], key=lambda each: each.end)
            else:
                self._page_through(window, total)
        return None

    def _page_through(self, window: Window, total: int) -> None:
        seen: set[str] = set()
        for key, way in ORDERS if total < CAP else ():
            for offset in range(0, total, PAGE):
                order = {"offset": offset, "sortBy": key, "sortDirection": way}
                seen |= self._ask(window.as_input() | order)[0]
            if len(seen) >= total:
                return
        raise BadGateway(
            Text(
                "Skylight has {:,} or more events at {} in one place, and does not give all of"
                " them. No partial result is returned.",
                "Skylight tiene {:,} o más eventos el {} en un mismo lugar, y no los entrega"
                " todos. No se devuelve un resultado parcial.",
            ).format(total, stamp(window.start)),
            code="incomplete",
        )

    def _ask(self, given: dict[str, Any]) -> tuple[set[str], int]:
        found = self.skylight.ask(shapes.EVENTS, given, shapes.Event)
        if found.total is None:
            raise BadGateway(
                Text(
                    "Skylight did not say how many events there are.",
                    "Skylight no indicó cuántos eventos hay.",
                )
            )
        events = {event.event_id: event for event in found.records}
        self.take([event for key, event in events.items() if key not in self._taken])
        self._taken.update(events)
        self.unreadable.update(found.unreadable)
        return events.keys() | found.unreadable, found.total
