"""Draws what lies within a distance of a point or of an outline, on the WGS 84 ellipsoid.

No one map keeps distances true over a whole zone. So the boundary is cut into small pieces, each
piece is grown on a map that is centred on it, and the results are joined in degrees.
"""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Geod
from shapely import MultiPolygon, Polygon
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from skylight_api import geometry, stopping
from skylight_api.errors import BadGeometry
from skylight_api.geometry import EARTH_METRES, METRES_PER_NM, Floats, polygons_in, wrapped
from skylight_api.wording import Text

Indices = NDArray[np.intp]

ELLIPSOID = Geod(ellps="WGS84")
DEGREE_METRES = 111_700
"""No degree of longitude or latitude is longer."""
CIRCLE_ERROR = 0.00002
ERRORS = (0.001, 0.004, 0.02, 0.1)
"""How far off a grown edge may be, as a share of the distance. The first that is quick is used."""
LEAST_ERROR_METRES = 0.5
USUAL_POINTS, MAX_POINTS = 800_000, 2_500_000
"""The work of growing an outline: the points in all its grown pieces."""
QUICK_EDGES = 1500
"""Growing this many takes less time than starting a process for it."""
PIECES_AT_ONCE = 1000
MAX_HALVINGS = 16
WORLD = shapely.box(-180, -90, 180, 90)


@dataclass(frozen=True)
class Grown:
    geometry: MultiPolygon
    """Valid, and split at 180 degrees."""
    error_metres: float
    """The most by which its edge misses the true distance."""


@dataclass(frozen=True)
class _Reach:
    """A distance, and the steps in which it can be drawn to within an error. All are in metres."""

    metres: float
    error: float

    @classmethod
    def of(cls, nm: float, share: float) -> "_Reach":
        metres = max(nm * METRES_PER_NM, 4 * LEAST_ERROR_METRES)
        return cls(metres, max(metres * share, LEAST_ERROR_METRES))

    @property
    def slack(self) -> float:
        """What each approximation may add. There are four: thinning, hulls, arcs and chords."""
        return self.error / 4

    @property
    def quarter_points(self) -> int:
        # GEOS rounds the number of steps in an arc, so one step can be half as long again.
        return math.ceil(1.5 * math.pi / 4 / math.acos(1 - self.slack / self.metres))

    @property
    def hull_metres(self) -> float:
        """Seen from the distance, a bay that is no wider than this makes no difference."""
        return math.sqrt(8 * self.slack * self.metres)

    @property
    def edge_degrees(self) -> float:
        """An edge that is straight in degrees is also straight on the globe for this long."""
        return min(math.degrees(math.sqrt(6 * self.slack / EARTH_METRES)), 1)


def circle(lon: float, lat: float, nm: float) -> Grown:
    """Draw what lies within that many nautical miles of a point."""
    reach = _Reach.of(nm, CIRCLE_ERROR)
    disc = _grow_pieces(np.array([[lon, lat]]), np.zeros(1, np.intp), reach)
    return Grown(MultiPolygon(polygons_in(geometry.split_at_180(disc))), reach.error)


def grow(outline: MultiPolygon, nm: float) -> Grown:
    """Add to an outline what lies within that many nautical miles of it."""
    vertices = int(shapely.get_num_coordinates(outline))
    if vertices + outline.length / _Reach.of(nm, ERRORS[0]).edge_degrees <= QUICK_EDGES:
        return _grow(outline, nm)
    return geometry.in_worker("Growing the outline", vertices + 300_000, _grow, outline, nm)


def _grow(outline: MultiPolygon, nm: float) -> Grown:
    parts = _without_small_holes(outline, nm * METRES_PER_NM)
    points, piece, reach = _plan(shapely.get_rings(parts), nm)
    starts = np.searchsorted(piece, np.arange(PIECES_AT_ONCE, piece[-1] + 1, PIECES_AT_ONCE))
    try:
        batches = zip(np.split(points, starts), np.split(piece, starts), strict=True)
        bands = [_grow_pieces(some, number - number[0], reach) for some, number in batches]
        band = geometry.split_at_180(shapely.union_all(bands))
        # What the band leaves of the world lies wholly inside the outline, or wholly outside it.
        rest = shapely.get_parts(WORLD.difference(band))
        samples = shapely.STRtree(shapely.point_on_surface(rest))
        outside = np.delete(rest, samples.query(parts, predicate="intersects")[1])
        grown = WORLD.difference(MultiPolygon(list(outside)))
    except ShapelyError as error:
        raise BadGeometry(
            Text("The outline cannot be grown: {}", "El contorno no se puede ampliar: {}").format(
                str(error)[:200]
            )
        ) from None
    return Grown(MultiPolygon(polygons_in(grown)), reach.error)


def _without_small_holes(outline: MultiPolygon, metres: float) -> NDArray[np.object_]:
    """Return the outline's polygons without the holes that growing will fill, such as islands."""
    rings, part = shapely.get_rings(shapely.get_parts(outline), return_index=True)
    west, south, east, north = shapely.bounds(rings).T
    is_shell = np.diff(part, prepend=-1) > 0
    kept = is_shell | (np.minimum(east - west, north - south) * DEGREE_METRES > 2 * metres)
    return np.asarray(shapely.polygons(rings[kept], indices=part[kept]))


def _plan(rings: NDArray[np.object_], nm: float) -> tuple[Floats, Indices, _Reach]:
    """Cut the rings into pieces, as finely as is quick. Return their points and piece numbers."""
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    lines = np.asarray(shapely.linestrings(corners, indices=ring))
    for share in ERRORS:
        reach = _Reach.of(nm, share)
        most = (MAX_POINTS if share == ERRORS[-1] else USUAL_POINTS) // (4 * reach.quarter_points)
        thin = shapely.simplify(lines, reach.slack / DEGREE_METRES, preserve_topology=False)
        if shapely.length(thin).sum() / reach.edge_degrees < MAX_POINTS:
            points, piece = _pieces(thin, reach)
            if piece[-1] < most:
                return points, piece, reach
    raise BadGeometry(
        Text(
            "The outline is too long and detailed to grow by only {:g} nm. Give a larger buffer,"
            " or a smaller outline.",
            "El contorno es demasiado largo y detallado para ampliarlo solo {:g} mn. Indique un"
            " margen mayor o un contorno más pequeño.",
        ).format(nm)
    )


def _pieces(lines: NDArray[np.object_], reach: _Reach) -> tuple[Floats, Indices]:
    """Make a piece of each long edge, and one of all the short edges in each cell of a grid.

    Return the ends of the edges and their pieces' numbers, which keep neighbours together.
    """
    # An island that was thinned to a point has no length, and GEOS would drop it here.
    cut = shapely.length(lines) > reach.edge_degrees
    lines = lines.copy()
    lines[cut] = shapely.segmentize(lines[cut], reach.edge_degrees)
    lon1, lat1, lon2, lat2 = geometry.edges_of(lines)
    start, end = geometry.in_space(lon1, lat1), geometry.in_space(lon2, lat2)
    is_long = np.linalg.norm(end - start, axis=1) > 0.3 * reach.hull_metres
    cell = np.floor((start + end) / 2 / (0.4 * reach.hull_metres))
    keys = np.column_stack([np.where(is_long, np.arange(len(cell)), -1), cell])
    _, first, key = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    piece = np.argsort(np.argsort(first))[key.ravel()]
    order = np.argsort(piece, kind="stable")
    return np.column_stack([lon1, lat1, lon2, lat2])[order].reshape(-1, 2), piece[order].repeat(2)


def _grow_pieces(points: Floats, piece: Indices, reach: _Reach) -> BaseGeometry:
    """Grow the convex hull of each piece's points, and join them. Longitudes may pass 180."""
    stopping.check()
    centres = points[np.searchsorted(piece, np.arange(piece[-1] + 1))]
    bearing, _, distance = ELLIPSOID.inv(*centres[piece].T, *points.T)
    flat = distance[:, None] * np.column_stack(
        [np.sin(np.radians(bearing)), np.cos(np.radians(bearing))]
    )
    hulls = shapely.convex_hull(shapely.multipoints(flat, indices=piece))
    grown = shapely.buffer(hulls, reach.metres, quad_segs=reach.quarter_points)
    flat, ring = shapely.get_coordinates(shapely.get_exterior_ring(grown), return_index=True)
    x, y = flat.T
    start_lon, start_lat = centres[ring].T
    lon, lat, _ = ELLIPSOID.fwd(start_lon, start_lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return shapely.union_all(_as_polygons(*_follow_globe(lon, lat, ring, reach.slack), centres))


def _follow_globe(
    lon: Floats, lat: Floats, ring: Indices, slack: float
) -> tuple[Floats, Floats, Indices]:
    """Halve edges until a straight line in degrees follows each. Near a pole they must be short."""
    for _ in range(MAX_HALVINGS):
        in_space = geometry.in_space(lon, lat)
        x, y, z = (in_space[:-1] + in_space[1:]).T
        mid_lon, mid_lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        straight = lon[:-1] + wrapped(np.diff(lon)) / 2, (lat[:-1] + lat[1:]) / 2
        strays = geometry.metres(mid_lon, mid_lat, *straight) > slack
        halved = np.flatnonzero(strays & (ring[:-1] == ring[1:]))
        if not len(halved):
            break
        lon, lat = (
            np.insert(lon, halved + 1, mid_lon[halved]),
            np.insert(lat, halved + 1, mid_lat[halved]),
        )
        ring = np.insert(ring, halved + 1, ring[halved])
    return lon, lat, ring


def _as_polygons(lon: Floats, lat: Floats, ring: Indices, centres: Floats) -> list[BaseGeometry]:
    """Make a polygon of each ring, with longitudes that run on from its centre's."""
    # With this rounding, adding 360 is exact, and the two ends of a polar cap meet.
    lon = np.round(lon * 2**32) / 2**32
    starts = np.flatnonzero(np.diff(ring)) + 1
    polygons: list[BaseGeometry] = []
    for x, y, centre in zip(np.split(lon, starts), np.split(lat, starts), centres, strict=True):
        turns = np.cumsum(np.round(-np.diff(x, prepend=centre[0]) / 360))
        points = np.column_stack([x + 360 * turns, y])
        if turns[0] != turns[-1]:
            pole = math.copysign(90, centre[1])
            points = np.vstack([points, [[points[-1, 0], pole], [points[0, 0], pole]]])
        polygons.append(Polygon(points))
    return list(shapely.make_valid(polygons, method="structure", keep_collapsed=False))
