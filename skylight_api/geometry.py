"""Areas on the globe, exactly as they were drawn. Nothing here simplifies.

As in GeoJSON, an edge is straight in longitude and latitude. `longitudes` has the rule for one
that spans more than 180 degrees.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from mothership import workers
from skylight_api import longitudes, stopping
from skylight_api.errors import BadGeometry, TooLarge
from skylight_api.tangles import Edges
from skylight_api.wording import Text

T = TypeVar("T")
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Box = tuple[float, float, float, float]
"""West, south, east, north. It never crosses 180 degrees."""

EARTH_METRES = 6_371_008.8
METRES_PER_NM = 1852
MAX_NESTING = 8
NOT_GEOJSON = Text(
    "The geometry is not valid GeoJSON: {}.", "La geometría no es un GeoJSON válido: {}."
)
TOO_DEEP = Text(
    "collections are nested more than {} deep", "hay colecciones anidadas a más de {} niveles"
).format(MAX_NESTING)
NOT_RINGS = Text(
    "each polygon needs coordinates, as rings of four or more pairs of longitude and latitude",
    "cada polígono necesita coordenadas, en anillos de cuatro o más pares de longitud y latitud",
)
STEPS_BETWEEN_CHECKS = 500_000_000
# Work within these takes milliseconds, far less than starting a process for it.
QUICK_EDGES, QUICK_CROSSINGS = 5000, 200
MANY_RINGS = 3000
"""Even a plain outline with more than this takes seconds, so it must be possible to stop it."""
MANY_HOLE_STEPS = 100_000_000
"""Likewise for holes times their shell's points: GEOS walks the shell once for each hole."""
QUICK_JOIN_EDGES = 100_000
"""Outlines that coincide have no crossings, and are still slow to join."""

Rings = list[Floats]
"""A polygon's shell and then its holes, with longitudes that run on past 180 degrees."""

_worker_places = threading.Semaphore(4)
"""Limits worker processes. One user can hold three at most: one for each of the API's lanes."""


@dataclass(frozen=True)
class Outline:
    geometry: MultiPolygon
    """Valid, and split at 180 degrees."""
    repair: str | None = None
    """What was wrong with the drawing, if it had to be repaired."""
    ambiguous: bool = False
    """Whether the direction of a ring decided which way round the Earth it goes."""


def from_geojson(document: object) -> Outline:
    """Read all polygons of a GeoJSON geometry, feature or collection as one outline."""
    try:
        return normalise(shapely.GeometryCollection(list(_polygons(document, MAX_NESTING))))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, ShapelyError) as e:
        cause = next((each for each in e.args if isinstance(each, Text)), NOT_RINGS)
        raise BadGeometry(NOT_GEOJSON.format(cause)) from None


def normalise(geometry: BaseGeometry) -> Outline:
    """Make a valid outline of polygons in degrees, drawn in any of the usual ways.

    A tangled one is refused before GEOS sees it, and a large repair runs in a worker.
    """
    lon, lat = shapely.get_coordinates(geometry).T
    if not (np.all(np.abs(lon) <= 360) and np.all(np.abs(lat) <= 90.000001)):
        raise BadGeometry(
            Text(
                "The coordinates must be degrees of longitude and latitude, in that order (WGS"
                " 84).",
                "Las coordenadas deben ser grados de longitud y latitud, en ese orden (WGS 84).",
            )
        )
    drawn = [_rings(each) for each in polygons_in(geometry)]
    polygons = [longitudes.unwrap(rings) for rings in drawn]
    outline = _outline(polygons, as_one=isinstance(geometry, MultiPolygon))
    return replace(outline, ambiguous=any(longitudes.is_ambiguous(shell) for shell, *_ in drawn))


def _outline(polygons: list[Rings], as_one: bool) -> Outline:
    rings = [ring for polygon in polygons for ring in polygon]
    if not rings:
        raise _no_area()
    edges = Edges(np.concatenate(rings), np.repeat(np.arange(len(rings)), list(map(len, rings))))
    edges.refuse_crowding()
    size = len(edges) + 10 * len(rings)
    hole_steps = sum(len(shell) * len(holes) for shell, *holes in filter(None, polygons))
    if len(rings) > MANY_RINGS or hole_steps > MANY_HOLE_STEPS:
        edges.count_crossings()
        return in_worker("Preparing the outline", size, _check_and_assemble, polygons, as_one)
    if _is_plain(polygons):
        return _assemble(polygons, as_one, plain=True)
    if edges.count_crossings() <= QUICK_CROSSINGS and len(edges) <= QUICK_EDGES:
        return _assemble(polygons, as_one, plain=False)
    return in_worker("Repairing the outline", size, _assemble, polygons, as_one, False)


def union(outlines: Sequence[BaseGeometry]) -> BaseGeometry:
    """Join valid outlines. Each may be plain, and yet they can be tangled with each other."""
    parts, outline_of_part = shapely.get_parts(outlines, return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    points, ring_of_point = shapely.get_coordinates(rings, return_index=True)
    edges = Edges(points, ring_of_point, outline_of_part[part_of_ring][ring_of_point])
    crossings = edges.count_crossings()
    if crossings <= QUICK_CROSSINGS + len(edges) // 100 and len(edges) <= QUICK_JOIN_EDGES:
        return _union(outlines)
    return in_worker(
        "Joining the outlines", len(edges) + 10 * len(rings) + crossings, _union, outlines
    )


class Area:
    """An outline that is prepared for many tests of points.

    It answers in batches, and ends between them if its query is stopped: GEOS cannot be
    interrupted, and on an outline like a comb each test visits every edge. It is not thread-safe,
    because GEOS builds its index on first use.
    """

    def __init__(self, *outlines: BaseGeometry) -> None:
        only = shapely.from_wkb(outlines[0].wkb) if len(outlines) == 1 else None
        self.geometry: BaseGeometry = union(outlines) if only is None else only
        shapely.prepare(self.geometry)
        self.boxes = covering_boxes(self.geometry)
        self.vertices = int(shapely.get_num_coordinates(self.geometry))

    def holds(self, lon: Floats, lat: Floats) -> Mask:
        """Mark the points that are inside. A point on the boundary is inside."""
        return self._in_batches(self._holds, lon, lat)

    def covers(self, west: Floats, south: Floats, east: Floats, north: Floats) -> Mask:
        return self._test_boxes(shapely.covers, west, south, east, north)

    def meets(self, west: Floats, south: Floats, east: Floats, north: Floats) -> Mask:
        return self._test_boxes(shapely.intersects, west, south, east, north)

    def count_squares(self) -> int:
        """Count the one-degree squares that the area touches."""
        corners = {
            (lon, lat)
            for west, south, east, north in np.floor(self.boxes).astype(int).tolist()
            for lon in range(west, east + 1)
            for lat in range(south, north + 1)
        }
        lon, lat = np.array(list(corners), dtype=float).T
        return int(self.meets(lon, lat, lon + 1, lat + 1).sum())

    def _holds(self, lon: Floats, lat: Floats) -> Mask:
        inside = np.zeros(len(lon), dtype=bool)
        for west, south, east, north in self.boxes:
            near = np.flatnonzero((lon >= west) & (lon <= east) & (lat >= south) & (lat <= north))
            inside[near] = shapely.intersects_xy(self.geometry, lon[near], lat[near])
        seam = np.abs(lon) == 180
        inside[seam] |= shapely.intersects_xy(self.geometry, -lon[seam], lat[seam])
        return inside

    def _test_boxes(self, test: Callable[..., Any], *sides: Floats) -> Mask:
        return self._in_batches(lambda *batch: test(self.geometry, _boxes(*batch)), *sides)

    def _in_batches(self, ask: Callable[..., Mask], *columns: Floats) -> Mask:
        size = min(max(STEPS_BETWEEN_CHECKS // self.vertices, 1000), 50_000)
        answers = np.zeros(len(columns[0]), dtype=bool)
        for start in range(0, len(answers), size):
            stopping.check()
            batch = slice(start, start + size)
            answers[batch] = ask(*(column[batch] for column in columns))
        return answers


def covering_boxes(geometry: BaseGeometry) -> list[Box]:
    """Return a bounding box for each hemisphere, so that a Pacific zone does not span the world."""
    bounds = shapely.bounds(shapely.get_parts(geometry))
    halves = (bounds[bounds[:, 0] < 0], bounds[bounds[:, 0] >= 0])
    return [
        (*half[:, :2].min(axis=0).tolist(), *half[:, 2:].max(axis=0).tolist())
        for half in halves
        if len(half)
    ]


def split_at_180(area: BaseGeometry) -> BaseGeometry:
    """Cut a valid area whose longitudes run on past 180, and move the pieces onto the map."""
    west, _, east, _ = area.bounds
    if area.is_empty or (west >= -180 and east <= 180):
        return area
    turns = range(int((west + 180) // 360), int((east + 180) // 360) + 1)
    pieces = (
        translate(area.intersection(shapely.box(360 * n - 180, -91, 360 * n + 180, 91)), -360 * n)
        for n in turns
    )
    return shapely.union_all([each for piece in pieces for each in polygons_in(piece)])


def extent(boxes: Floats) -> Box:
    """Return the narrowest box around boxes. West is greater than east where it crosses 180."""
    west, south, east, north = boxes[np.argsort(boxes[:, 0])].T
    east = np.maximum.accumulate(east)
    # The box leaves out the widest gap. The first gap is the one across 180 degrees.
    after = int(np.argmax(west - np.append(east[-1] - 360, east[:-1])))
    return float(west[after]), float(south.min()), float(east[after - 1]), float(north.max())


def describe_extent(geometry: BaseGeometry) -> Text:
    """Say how far an outline reaches, as "from 70°W eastward to 120°E, 190° wide"."""
    west, _, east, _ = extent(shapely.bounds(shapely.get_parts(geometry)))
    start, end = (
        (Text("{:g}°W", "{:g}°O") if lon < 0 else Text("{:g}°E", "{:g}°E")).format(abs(lon))
        for lon in (west, east)
    )
    return Text(
        "from {} eastward to {}, {:g}° wide", "de {} hacia el este hasta {}, con un ancho de {:g}°"
    ).format(start, end, east - west + 360 * (west > east))


def edges_of(lines: Any) -> tuple[Floats, ...]:
    """Return the longitudes and latitudes of where each edge of the lines starts, and ends."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = line[:-1] == line[1:]
    return (*points[:-1][joined].T, *points[1:][joined].T)


def metres(lon1: Floats, lat1: Floats, lon2: Floats, lat2: Floats) -> Floats:
    """Measure great-circle distances on a sphere, which are within 0.6% of the ellipsoid's."""
    across, up = np.radians(lon2 - lon1) / 2, np.radians(lat2 - lat1) / 2
    narrowing = np.cos(np.radians(lat1)) * np.cos(np.radians(lat2))
    haversine = np.sin(up) ** 2 + narrowing * np.sin(across) ** 2
    return np.asarray(2 * EARTH_METRES * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def in_space(lon: Floats, lat: Floats) -> Floats:
    """Convert points to x, y and z in metres from the Earth's centre.

    Over a few miles, a straight line between two of them is their distance.
    """
    lon, lat = np.radians(lon), np.radians(lat)
    unit = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.asarray(unit * EARTH_METRES)


def wrapped(lon: Floats) -> Floats:
    return (lon + 180) % 360 - 180


def _boxes(west: Floats, south: Floats, east: Floats, north: Floats) -> Any:
    """Make boxes that are slightly larger than given, since GEOS misjudges a box with no area."""
    return shapely.box(west - 1e-9, south - 1e-9, east + 1e-9, north + 1e-9)


def _polygons(node: Any, depth: int) -> Iterator[BaseGeometry]:
    if depth == 0:
        raise ValueError(TOO_DEEP)
    if not isinstance(node, Mapping) or "type" not in node:
        raise TypeError(Text("an object with a type is missing", "falta un objeto con su tipo"))
    system = str(node.get("crs") or "CRS84")
    if "CRS84" not in system and "4326" not in system:
        raise BadGeometry(
            Text(
                "The geometry is in {}. Save it in WGS 84 (EPSG:4326).",
                "La geometría está en {}. Guárdela en WGS 84 (EPSG:4326).",
            ).format(system[:100])
        )
    children: Sequence[object]
    match node.get("type"):
        case "FeatureCollection":
            children = node["features"]
        case "GeometryCollection":
            children = node["geometries"]
        case "Feature":
            children = [node["geometry"]]
        case "Polygon" | "MultiPolygon":
            yield _shape(node)
            return
        case other:
            raise BadGeometry(
                Text(
                    "The geometry must be polygons, and has a {}.",
                    "La geometría debe ser de polígonos, y tiene un {}.",
                ).format(str(other)[:50])
            )
    for child in children:
        yield from _polygons(child, depth - 1)


def _shape(node: Mapping[str, Any]) -> BaseGeometry:
    """The same as `shape`, which is several times slower on long rings than NumPy is."""
    try:
        if node["type"] == "Polygon":
            return _as_drawn([_points(ring) for ring in node["coordinates"]])
        parts = [[_points(ring) for ring in part] for part in node["coordinates"]]
        return (
            shapely.multipolygons([_as_drawn(part) for part in parts]) if parts else MultiPolygon()
        )
    except (LookupError, TypeError, ValueError, ShapelyError):
        return shape(dict(node))


def _points(ring: Sequence[Sequence[float]]) -> Floats:
    points = np.array(ring, dtype=float)
    if points.ndim != 2 or not np.isfinite(points).all():
        raise ValueError("a ring is not a list of positions")
    return points


def polygons_in(geometry: BaseGeometry) -> list[Polygon]:
    """Return the polygons that are not empty, however deeply they are nested."""
    if isinstance(geometry, Polygon):
        return [] if geometry.is_empty else [geometry]
    return [area for part in getattr(geometry, "geoms", ()) for area in polygons_in(part)]


def in_worker(work: str, size: int, function: Callable[..., T], *arguments: object) -> T:
    """Run the function in a worker process, with limits that grow with `size`.

    `size` counts edges, and ten for each ring. The limits are several times what that needs.
    """
    limits = workers.Limits(
        work,
        mebibytes=128 + size // 1500,
        seconds=10 + size // 10_000,
        advice="Repair or simplify it in a GIS first.",
    )
    while not _worker_places.acquire(timeout=workers.CHECK_SECONDS):
        stopping.check()
    try:
        return workers.run_blocking(limits, function, *arguments, check=stopping.check)
    except (TooLarge, workers.Crashed) as error:
        raise BadGeometry(str(error)) from None
    finally:
        _worker_places.release()


def _union(outlines: Sequence[BaseGeometry]) -> BaseGeometry:
    try:
        return shapely.union_all(outlines)
    except ShapelyError as error:
        raise BadGeometry(
            Text("The outlines cannot be joined: {}", "Los contornos no se pueden unir: {}").format(
                str(error)[:200]
            )
        ) from None


def _no_area() -> BadGeometry:
    return BadGeometry(
        Text(
            "The geometry encloses no area. It needs a polygon, with three corners that are not in"
            " a line.",
            "El contorno no encierra ningún área. Necesita un polígono con tres esquinas que no"
            " estén en línea.",
        )
    )


def _rings(polygon: Polygon) -> Rings:
    """Return a polygon's rings without repeated points. A ring that encloses nothing is empty."""
    stopping.check()
    rings = []
    for drawn in shapely.get_rings(polygon):
        ring = shapely.get_coordinates(drawn)
        moved = (ring[1:, 0] != ring[:-1, 0]) | (ring[1:, 1] != ring[:-1, 1])
        if not moved.all():
            ring = ring[np.append(True, moved)]
        rings.append(ring if len(ring) >= 4 else ring[:0])
    return rings


def _is_plain(polygons: list[Rings]) -> bool:
    """Whether it is valid as drawn, and splitting it at 180 degrees lays no part on another."""
    rings = [ring for polygon in polygons for ring in polygon]
    if not all(map(len, rings)):
        return False
    lon = np.concatenate(rings)[:, 0]
    if np.abs(lon).max() > 180:
        middle = lon[np.abs(lon).argmax()]
        polygons = [
            [ring + np.array([360 * round((middle - ring[0, 0]) / 360), 0]) for ring in polygon]
            for polygon in polygons
        ]
    whole = shapely.multipolygons([_as_drawn(polygon) for polygon in polygons])
    west, _, east, _ = whole.bounds
    return bool(east - west <= 360 and whole.is_valid)


def _as_drawn(rings: Rings) -> Polygon:
    shell, *holes = (cast(shapely.LinearRing, shapely.linearrings(ring)) for ring in rings)
    return Polygon(shell, holes)


def _check_and_assemble(polygons: list[Rings], as_one: bool) -> Outline:
    return _assemble(polygons, as_one, _is_plain(polygons))


def _assemble(polygons: list[Rings], as_one: bool, plain: bool) -> Outline:
    """Repair, split and join. Parts that overlap are a fault only if they were drawn `as_one`."""
    repairs: list[str] = []
    try:
        parts = [_polygon(rings, repairs, plain) for rings in polygons]
        whole = MultiPolygon([each for part in parts for each in polygons_in(part)])
        split = any(np.abs(rings[0][:, 0]).max(initial=0) > 180 for rings in polygons)
        if (split or not plain) and not whole.is_valid:
            repairs += [shapely.is_valid_reason(whole)] if as_one else []
            whole = MultiPolygon(polygons_in(shapely.union_all(parts)))
    except ShapelyError as error:
        raise BadGeometry(
            Text(
                "The outline cannot be repaired: {}", "El contorno no se puede reparar: {}"
            ).format(str(error)[:200])
        ) from None
    if whole.is_empty:
        raise _no_area()
    return Outline(whole, repairs[0] if repairs else None)


def _polygon(rings: Rings, repairs: list[str], plain: bool) -> BaseGeometry:
    """Return the area of a shell with its holes, and add to `repairs` what was wrong with them."""
    shell, *holes = areas = [_enclosed(ring, repairs, plain) for ring in rings]
    if not holes:
        return shell
    cut_out = shapely.union_all(holes)
    if plain or _is_plain([rings]):
        return shell.difference(cut_out)
    if all(len(ring) and np.abs(ring[:, 0]).max() <= 180 for ring in rings) and not _is_band(shell):
        repairs.append(shapely.is_valid_reason(_as_drawn(rings)))
    elif not shell.covers(cut_out) or not np.isclose(cut_out.area, shapely.area(holes).sum()):
        repairs.append("Holes overlap, or lie outside their shell")
    return _nested(areas)


def _is_band(area: BaseGeometry) -> bool:
    west, _, east, _ = area.bounds
    return bool(east - west == 360)


def _nested(areas: list[BaseGeometry]) -> BaseGeometry:
    """Combine a shell and its supposed holes by how they lie in each other, so that none is lost.

    A ring inside one other is a hole, and one inside two is an island in it. What a ring encloses
    outside the shell is area too. A ring that is drawn twice counts once.
    """
    rings = np.array(areas)[~shapely.is_empty(areas)]
    outer, inner = shapely.STRtree(rings).query(rings, predicate="covers").tolist()
    pairs = set(zip(outer, inner, strict=True))
    repeats = {b for a, b in pairs if a < b and (b, a) in pairs}
    depths = Counter(b for a, b in pairs if a != b and a not in repeats)
    levels: defaultdict[int, list[BaseGeometry]] = defaultdict(list)
    for n in sorted(set(range(len(rings))) - repeats):
        levels[depths[n]].append(rings[n])
    first, *others = levels.pop(0, [Polygon()])
    area = first.symmetric_difference(shapely.union_all(others)) if others else first
    for depth in sorted(levels):
        level = shapely.union_all(levels[depth])
        area = area.difference(level) if depth % 2 else area.union(level)
    return area


def _enclosed(ring: Floats, repairs: list[str], plain: bool) -> BaseGeometry:
    if not len(ring):
        repairs.append("A ring has no area")
        return Polygon()
    area: BaseGeometry = _as_drawn([ring])
    if not plain and not area.is_valid:
        repairs.append(shapely.is_valid_reason(area))
        area = shapely.make_valid(area, method="structure", keep_collapsed=False)
    return split_at_180(area)
