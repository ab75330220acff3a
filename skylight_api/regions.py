"""A named outline, and what can be said of its precision."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from cachetools import LRUCache
from shapely import MultiPolygon

from skylight_api import buffers, records, repairs, stopping
from skylight_api.buffers import ELLIPSOID
from skylight_api.countries import fold, zone
from skylight_api.geometry import Area, Box, Floats, Outline, edges_of, extent, metres, polygons_in
from skylight_api.reading.contents import RegionType
from skylight_api.reading.protection import Protection
from skylight_api.scope import PUBLIC, Owner
from skylight_api.wording import Text, joined

GIVEN = Text("Given with the query", "Indicada en la consulta")
AREA_OF = Text("An area of {}", "Un área de {}")
"""The source of a saved area, with its owner."""
VERTICES = Text(
    "{:,} vertices, typically {:,g} km apart", "{:,} vértices, a unos {:,g} km entre sí"
)
REPAIRED = Text("{}; repaired on loading ({})", "{}; reparado al cargarlo ({})")
COARSE = Text("coarse: {}", "poco preciso: {}")
TYPES = {
    "eez": Text("Exclusive economic zone", "Zona económica exclusiva"),
    "mpa": Text("Protected area", "Área protegida"),
    "area": Text("Area of interest", "Área de interés"),
}
# An EEZ follows a coast and arcs drawn from it, so long edges mean that it has been simplified.
# Other areas may be defined by a few exact corners.
COARSE_EDGE_KM = 20
PREPARED_VERTICES = 1_500_000
"""How much of its regions' outlines an atlas keeps ready, at about 100 bytes for a vertex."""
THINNED_VERTICES = 1000
PAIRS_AT_ONCE = 2_000_000
"""Every box can meet every region, and the index answers with a row for each pair."""
GAUSS_RULE = np.polynomial.legendre.leggauss(6)
LONGEST_EDGE = 179
"""In degrees. A client's map may draw a longer edge the other way round the Earth."""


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
        bounds = extent(shapely.bounds(shapely.get_parts(geometry)))
        return cls(vertices, edge_km, geometry.bounds, bounds)


@dataclass(frozen=True)
class StoredOutline:
    """An outline that stays in its file until a query needs it."""

    measures: Measures
    read: Callable[[], MultiPolygon]
    area_km2: float | None
    """None if it has to be measured, as for the files of format 1."""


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
    protection: Protection | None = None
    part_of: str | None = None
    """For a parcel or a no-take zone, its site's key."""
    stated_precision: str | None = None
    """For an outline that was computed, so that its own vertices say nothing of its precision."""
    measures: Measures = field(init=False)
    _area_km2: float | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        if self.type == "eez":
            self.name = zone(self.name)
        if isinstance(self.outline, StoredOutline):
            self.measures, self._area_km2 = self.outline.measures, self.outline.area_km2
        else:
            self.measures = Measures.of(self.outline)

    @classmethod
    def drawn(cls, key: str, name: str, owner: Owner, source: str, outline: Outline) -> "Region":
        """Make an area of interest from an outline that a user gave."""
        return cls(key, name, "area", owner, source, outline.geometry, repair=outline.repair)

    @classmethod
    def around(cls, lon: float, lat: float, nm: float) -> "Region":
        """Make a query's own region of what lies within that many nautical miles of a point."""
        circle = buffers.circle(lon, lat, nm)
        name = Text(
            "Within {:g} nm of longitude {:.9g}, latitude {:.9g}",
            "A menos de {:g} mn de la longitud {:.9g} y la latitud {:.9g}",
        ).format(nm, lon, lat)
        precision = Text(
            "a circle on the WGS 84 ellipsoid, to within {} m",
            "un círculo sobre el elipsoide WGS 84, con un error de hasta {} m",
        ).format(math.ceil(circle.error_metres))
        return cls("", name, "area", PUBLIC, GIVEN, circle.geometry, stated_precision=precision)

    def grown(self, nm: float) -> "Region":
        """Return the region with what lies within that many nautical miles of it."""
        grown = buffers.grow(self.geometry, nm)
        margin = Text(
            "grown by {:g} nm, to within {:,} m", "ampliado {:g} mn, con un error de hasta {:,} m"
        ).format(nm, math.ceil(grown.error_metres))
        return replace(
            self,
            name=Text("{}, with {:g} nm around it", "{}, con {:g} nm alrededor").format(
                self.name, nm
            ),
            outline=grown.geometry,
            declared_coarse=self.coarse,
            stated_precision=joined([self._precision, margin], "; "),
        )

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
        return self.declared_coarse or (simplified and not self.stated_precision)

    @property
    def _precision(self) -> str:
        measures = self.measures
        drawn = VERTICES.format(measures.vertices, float(f"{measures.edge_km:.3g}"))
        if self.repair:
            drawn = REPAIRED.format(drawn, repairs.explained(self.repair))
        return self.stated_precision or drawn

    def is_drawn_like(self, other: "Region | None") -> bool:
        if other is None or (self.name, self.protection) != (other.name, other.protection):
            return False
        return self.geometry == other.geometry

    def as_boundary(self) -> records.Boundary:
        return records.Boundary(
            id=self.id or None,
            name=self.name,
            source=self.source,
            precision=COARSE.format(self._precision) if self.coarse else self._precision,
            coarse=self.coarse,
            area_km2=self.area_km2,
            bounds=list(self.measures.bounds),
        )

    def as_record(self, *, with_geometry: bool = False, simplified: bool = False) -> records.Region:
        protection = self.protection or Protection("")
        geometry = None
        if with_geometry:
            geometry = for_clients(thinned(self.geometry) if simplified else self.geometry)
        return records.Region(
            **dict(self.as_boundary()),
            type=self.type,
            flag=self.country,
            owner=str(self.owner),
            status=protection.status,
            realm=protection.realm,
            no_take=protection.no_take,
            site_type=protection.site_type,
            part_of=self.part_of and qualified(self.part_of, self.owner),
            geometry=None if geometry is None else as_geojson(geometry),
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


def whose(owner: Owner) -> Text:
    """Say whose a private area or list is, to someone who can see it."""
    if owner.kind == "user":
        return Text("yours", "suya")
    return Text("of the organisation {}", "de la organización {}").format(owner.id)


def is_private(region_id: str) -> bool:
    """Whether `qualified` added an owner to this id."""
    return "@" in region_id


def as_geojson(geometry: MultiPolygon) -> dict[str, Any]:
    polygons = [
        [shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(polygon)]
        for polygon in shapely.get_parts(geometry)
    ]
    return {"type": "MultiPolygon", "coordinates": polygons}


def thinned(geometry: MultiPolygon, most: int = THINNED_VERTICES) -> MultiPolygon:
    """Return an outline for drawing, with at most so many vertices. Tiny parts and holes may go."""
    if shapely.get_num_coordinates(geometry) <= most:
        return geometry
    parts = shapely.get_parts(geometry)
    parts = parts[np.argsort(-shapely.area(parts))[: most // 10]]
    west, south, east, north = parts[0].bounds
    tolerance = max(east - west, north - south) / (8 * most)
    while True:
        stopping.check()
        fewer = shapely.simplify(parts, tolerance, preserve_topology=False)
        parts = np.array(
            [each for part in fewer for each in polygons_in(part) if not each.is_empty]
        )
        if not len(parts):  # It is too thin to have a shape at this size.
            return MultiPolygon([shapely.box(west, south, east, north)])
        if shapely.get_num_coordinates(parts).sum() <= most:
            return MultiPolygon(list(parts))
        tolerance *= 2


def for_clients(geometry: MultiPolygon) -> MultiPolygon:
    """Return the outline with anticlockwise shells, and no edge that could be read two ways."""
    west, _, east, _ = geometry.bounds
    if east - west > LONGEST_EDGE:
        geometry = MultiPolygon(polygons_in(shapely.segmentize(geometry, LONGEST_EDGE)))
    return shapely.orient_polygons(geometry)


def _edges(geometry: MultiPolygon) -> tuple[Floats, ...]:
    return edges_of(shapely.get_rings(shapely.get_parts(geometry)))


def _square_metres(geometry: MultiPolygon) -> float:
    """Measure the outline's area on the ellipsoid, even if it covers most of the Earth.

    Each edge sweeps out a strip down to the equator, and Gauss's rule integrates that from a few
    points.
    """
    lon1, lat1, lon2, lat2 = _edges(shapely.orient_polygons(geometry))
    eccentricity = np.sqrt(ELLIPSOID.es)
    swept = 0.0
    for node, weight in zip(*GAUSS_RULE, strict=True):
        sine = np.sin(np.radians(lat1 + (lat2 - lat1) * (node + 1) / 2))
        height = (
            sine / (1 - ELLIPSOID.es * sine**2) + np.arctanh(eccentricity * sine) / eccentricity
        )
        swept += weight / 2 * np.sum(height * np.radians(lon1 - lon2))
    return float(swept * ELLIPSOID.b**2 / 2)
