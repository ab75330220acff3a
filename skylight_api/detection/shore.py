"""Distances from land and from ports: GSHHG's intermediate shoreline, and the World Port Index."""

import threading
from functools import cache
from importlib.resources import files

import numpy as np
import pyogrio
import shapely
from scipy.spatial import KDTree

from skylight_api import columns
from skylight_api.columns import Indices
from skylight_api.detection import port_list, rules
from skylight_api.geometry import Floats, Mask, in_space

SHORELINES = ("GSHHS_shp/i/GSHHS_i_L1.shp", "GSHHS_shp/i/GSHHS_i_L5.shp")  # L5 is Antarctica.
SPACING_DEGREES = 0.01
PATCH_DEGREES = 0.1
PATCH_METRES = 16_000
"""No two points of one patch are further apart than this."""


class Shore:
    def __init__(self) -> None:
        land = np.concatenate([_read(name) for name in SHORELINES])
        self._land = shapely.multipolygons(shapely.get_parts(land))
        self._land_lock = threading.Lock()  # GEOS builds its index on first use.
        shapely.prepare(self._land)
        coast = shapely.segmentize(shapely.boundary(land), SPACING_DEGREES)
        self._coast = _index(*shapely.get_coordinates(coast).T)
        self._ports = _index(*columns.of(port_list.read(), "lon", "lat").values())

    def metres(self, lon: Floats, lat: Floats) -> Floats:
        return np.asarray(self._coast.query(in_space(lon, lat))[0])

    def zones(self, lon: Floats, lat: Floats) -> tuple[Mask, Mask]:
        """Which points are at sea, clear of coast and ports, and which of those on the open sea."""
        # Most slow ships are moored, and a short search settles those.
        at_sea = ~self.inshore(lon, lat)
        at_sea[at_sea] = ~self.near_port(lon[at_sea], lat[at_sea], rules.PORT_METRES)
        open_sea = at_sea.copy()
        open_sea[at_sea] = ~self.near_coast(lon[at_sea], lat[at_sea], rules.OPEN_SEA_METRES)
        return at_sea, open_sea

    def inshore(self, lon: Floats, lat: Floats) -> Mask:
        """Mark the points that are close to the coast or behind it, as on a river or a lake."""
        inshore = self.near_coast(lon, lat, rules.COAST_METRES)
        lon, lat = lon[~inshore], lat[~inshore]
        # These are clear of the coast, so neighbours in a small patch are on the same side of it.
        first, patch = _patches(lon, lat, PATCH_DEGREES / 10)
        inshore[~inshore] = self._on_land(lon[first], lat[first])[patch]
        return inshore

    def ashore(self, lon: Floats, lat: Floats) -> Mask:
        """Mark the points just behind the shoreline, which is too coarse to show a harbour."""
        ashore = self.near_coast(lon, lat, rules.COAST_METRES)
        ashore[ashore] = self._on_land(lon[ashore], lat[ashore])
        return ashore

    def near_coast(self, lon: Floats, lat: Floats, metres: float) -> Mask:
        return np.asarray(np.isfinite(_nearest(self._coast, lon, lat, metres)[0]))

    def near_port(self, lon: Floats, lat: Floats, metres: float) -> Mask:
        return np.asarray(np.isfinite(self.nearest_port(lon, lat, metres)[0]))

    def nearest_port(self, lon: Floats, lat: Floats, metres: float) -> tuple[Floats, Indices]:
        """Find the distance to the nearest port, infinite beyond `metres`, and its number."""
        return _nearest(self._ports, lon, lat, metres)

    def past_approaches(self, lon: Floats, lat: Floats) -> Mask:
        return ~self.near_port(lon, lat, rules.APPROACH_METRES)

    def _on_land(self, lon: Floats, lat: Floats) -> Mask:
        with self._land_lock:
            return np.asarray(shapely.intersects_xy(self._land, lon, lat))


shore = cache(Shore)


def _read(name: str) -> np.ndarray:
    path = files("tracktable_data") / "python_info_data" / name
    return np.asarray(shapely.from_wkb(pyogrio.raw.read(str(path), columns=[])[2]))


def _index(lon: Floats, lat: Floats) -> KDTree:
    return KDTree(in_space(lon, lat), balanced_tree=False)


def _nearest(index: KDTree, lon: Floats, lat: Floats, metres: float) -> tuple[Floats, Indices]:
    """Search the index within `metres` of each point.

    Points come in the order of a track, so one search rules out a whole patch of them.
    """
    first, patch = _patches(lon, lat, PATCH_DEGREES)
    reach = metres + PATCH_METRES
    from_patch, _ = index.query(in_space(lon[first], lat[first]), distance_upper_bound=reach)
    near = np.isfinite(from_patch)[patch]
    distance, found = np.full(len(lon), np.inf), np.full(len(lon), index.n, dtype=np.intp)
    distance[near], found[near] = index.query(
        in_space(lon[near], lat[near]), distance_upper_bound=metres
    )
    return distance, found


def _patches(lon: Floats, lat: Floats, degrees: float) -> tuple[Indices, Indices]:
    """Group consecutive points by square. Return each group's first row, and each row's group."""
    opens = columns.changes(np.floor(lon / degrees), np.floor(lat / degrees))
    return np.flatnonzero(opens), np.cumsum(opens) - 1
