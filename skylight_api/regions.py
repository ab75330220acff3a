"""A named outline, and what can be said of its precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from cachetools import LRUCache
from pyproj import Geod
from shapely import MultiPolygon

from skylight_api import records, stopping
from skylight_api.countries import fold
from skylight_api.geometry import Area, Box, Floats, Outline, covering_boxes, metres
from skylight_api.reading.contents import RegionType
from skylight_api.scope import PUBLIC, Owner

# An EEZ follows a coast and arcs drawn from it, so long edges mean that it has been simplified.
# Other areas may be defined by a few exact corners.
COARSE_EDGE_KM = 20
PREPARED_VERTICES = 1_500_000
"""How much of its regions' outlines an atlas keeps ready, at about 100 bytes for a vertex."""
PAIRS_AT_ONCE = 2_000_000
"""Every box can meet every region, and the index answers with a row for each pair."""
PIECE_DEGREES = 0.1
MAX_PIECES = 200_000
ELLIPSOID = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Measures:
    """What a listing or an index needs to know of an outline."""

    vertices: int
    edge_km: float
    """The median edge."""
    box: Box
    bounds: Box
    """The same as `box`, but west is greater than east where the outline crosses 180 degrees."""

    @classmethod
    def of(cls, geometry: MultiPolygon) -> "Measures":
        vertices = int(shapely.get_num_coordinates(geometry))
        edge_km = float(np.median(metres(*_edges(geometry)))) / 1000
        return cls(vertices, edge_km, geometry.bounds, _bounds(geometry))


@dataclass(frozen=True)
class StoredOutline:
    """An outline that stays in its file until a query needs it."""

    measures: Measures
    read: Callable[[], MultiPolygon]
    area_km2: float | None
    """The files of format 1 do not have it."""


@dataclass(eq=False)
class Region:
    key: str
    """Unique among its owner's regions."""
    name: str
    type: RegionType
    owner: Owner
    source: str
    outline: MultiPolygon | StoredOutline
    country: str | None = None
    territory: str | None = None
    repair: str | None = None
    declared_coarse: bool = False
    measures: Measures = field(init=False)
    _area_km2: float | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        if isinstance(self.outline, StoredOutline):
            self.measures, self._area_km2 = self.outline.measures, self.outline.area_km2
        else:
            self.measures = Measures.of(self.outline)

    @classmethod
    def drawn(cls, key: str, name: str, owner: Owner, source: str, outline: Outline) -> "Region":
        """Make an area of interest from an outline that a user gave."""
        return cls(key, name, "area", owner, source, outline.geometry, repair=outline.repair)

    @cached_property
    def id(self) -> str:
        return qualified(self.key, self.owner)

    @cached_property
    def folded_name(self) -> str:
        return fold(self.name)

    @property
    def geometry(self) -> MultiPolygon:
        """The outline. A stored one is read each time, so keep it while you use it."""
        return self.outline.read() if isinstance(self.outline, StoredOutline) else self.outline

    @property
    def area_km2(self) -> float:
        if self._area_km2 is None:
            self._area_km2 = round(_square_metres(self.geometry) / 1e6, 2)
        return self._area_km2

    @property
    def nbytes(self) -> int:
        """About the memory that it holds, with the spellings that `places` keeps for it."""
        spellings = 48_000 if self.type == "eez" else 1000
        points = 0 if isinstance(self.outline, StoredOutline) else self.measures.vertices
        return 1500 + spellings + 12 * (len(self.name) + len(self.key)) + 64 * points

    @property
    def coarse(self) -> bool:
        simplified = self.type == "eez" and self.measures.edge_km > COARSE_EDGE_KM
        return self.declared_coarse or simplified

    def is_drawn_like(self, other: "Region | None") -> bool:
        return other is not None and self.name == other.name and self.geometry == other.geometry

    def as_boundary(self) -> records.Boundary:
        measures = self.measures
        precision = f"{measures.vertices:,} vertices, typically {measures.edge_km:,.3g} km apart"
        precision += f"; repaired on loading ({self.repair})" if self.repair else ""
        return records.Boundary(
            id=self.id or None,
            name=self.name,
            source=self.source,
            precision=("coarse: " if self.coarse else "") + precision,
            coarse=self.coarse,
        )

    def as_record(self, *, with_geometry: bool = False) -> records.Region:
        return records.Region(
            **self.as_boundary().model_dump(),
            type=self.type,
            flag=self.country,
            owner=str(self.owner),
            area_km2=self.area_km2,
            bounds=list(self.measures.bounds),
            geometry=as_geojson(shapely.orient_polygons(self.geometry)) if with_geometry else None,
        )


class Atlas:
    """Finds the few of many regions that may hold something, without reading their outlines."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self._regions = regions
        boxes = np.array([region.measures.box for region in regions]).reshape(-1, 4)
        self._tree = shapely.STRtree(shapely.box(*boxes.T))
        self._prepared: LRUCache[Region, Area] = LRUCache(
            PREPARED_VERTICES, lambda area: min(area.vertices, PREPARED_VERTICES)
        )

    def area(self, region: Region) -> Area:
        stopping.check()
        if region not in self._prepared:
            self._prepared[region] = Area(region.geometry)
        return self._prepared[region]

    def near(self, west: Floats, south: Floats, east: Floats, north: Floats) -> list[Region]:
        """The regions whose bounding box meets any of those boxes."""
        found = np.zeros(len(self._regions), dtype=bool)
        size = PAIRS_AT_ONCE // (len(self._regions) + 50) + 1
        boxes = np.column_stack([west, south, east, north])
        for start in range(0, len(boxes) if self._regions else 0, size):
            stopping.check()
            batch = boxes[start : start + size]
            found[self._tree.query(shapely.box(*batch.T))[1]] = True
        return [self._regions[index] for index in np.flatnonzero(found).tolist()]


def qualified(key: str, owner: Owner) -> str:
    """Add the owner to a private region's id.

    Otherwise, in a link that is passed on, the id could mean the reader's own area of that name.
    """
    return key if owner == PUBLIC else f"{key}@{owner.digest[:10]}"


def as_geojson(geometry: MultiPolygon) -> dict[str, Any]:
    polygons = [
        [shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(polygon)]
        for polygon in shapely.get_parts(geometry)
    ]
    return {"type": "MultiPolygon", "coordinates": polygons}


def _bounds(geometry: MultiPolygon) -> Box:
    west, south, east, north = geometry.bounds
    match covering_boxes(geometry):
        case [western, eastern] if eastern[0] - western[2] > 360 - (east - west):
            return eastern[0], south, western[2], north
    return west, south, east, north


def _edges(geometry: MultiPolygon) -> tuple[Floats, ...]:
    """The longitudes and latitudes of where each edge starts, and of where it ends."""
    rings = shapely.get_rings(shapely.get_parts(geometry))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    joined = ring[:-1] == ring[1:]
    return (*points[:-1][joined].T, *points[1:][joined].T)


def _square_metres(geometry: MultiPolygon) -> float:
    """Measure the outline's area on the ellipsoid."""
    oriented = shapely.orient_polygons(geometry)
    if oriented.length > PIECE_DEGREES * MAX_PIECES:
        return _swept(*_edges(oriented))
    # The short pieces keep the ellipsoid's geodesics on the straight lines that were drawn.
    return ELLIPSOID.geometry_area_perimeter(shapely.segmentize(oriented, PIECE_DEGREES))[0]


def _swept(lon1: Floats, lat1: Floats, lon2: Floats, lat2: Floats) -> float:
    """Measure the area within edges that are too long to cut into pieces, as those of a comb are.

    Each edge sweeps out a strip down to the equator, and Gauss's rule integrates that from a few
    points. Shells must run anticlockwise.
    """
    eccentricity = np.sqrt(ELLIPSOID.es)
    swept = 0.0
    for node, weight in zip(*np.polynomial.legendre.leggauss(8), strict=True):
        sine = np.sin(np.radians(lat1 + (lat2 - lat1) * (node + 1) / 2))
        height = (
            sine / (1 - ELLIPSOID.es * sine**2) + np.arctanh(eccentricity * sine) / eccentricity
        )
        swept += weight / 2 * np.sum(height * np.radians(lon1 - lon2))
    return float(swept * ELLIPSOID.b**2 / 2)
