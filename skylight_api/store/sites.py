"""Puts a protected site together from its parcels, which can come from several loads.

Nothing that is joined here is stored, so removing a load takes its parcels out of the site again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import shapely
from shapely import MultiPolygon

from skylight_api.geometry import extent, polygons_in, union
from skylight_api.reading.contents import RegionType
from skylight_api.reading.protection import NO_TAKE_ZONE, Protection
from skylight_api.regions import Measures, Region, StoredOutline


@dataclass(frozen=True)
class Portion:
    """What one load holds of a site."""

    whole: Region
    parcels: list[Region]

    def replaces(self, older: "Portion") -> bool:
        """Whether it draws the same ground anew, and is not a further part of the site."""
        if self.parcels and older.parcels:
            return not _ids(self.parcels).isdisjoint(_ids(older.parcels))
        if _ids([self.whole, older.whole]) != {None}:
            return True
        # The files name no parcels, so only the outlines can tell.
        one, other = (shapely.box(*each.whole.measures.box) for each in (self, older))
        return one.intersection(other).area > 0


def key(type: RegionType, protection: Protection) -> str:
    """Return the key of a site or a parcel. Under `area`, it could collide with an MRGID."""
    return f"{'wdpa' if type == 'area' else type}:{protection.parcel or protection.site}"


def add(portions: list[Portion], new: Portion) -> list[Portion]:
    """Return a site's portions after a newer load. A coarse one replaces no detailed one."""
    rivals = [each for each in portions if new.replaces(each)]
    if any(new.whole.coarse > each.whole.coarse for each in rivals):
        return portions
    return [*(each for each in portions if each not in rivals), new]


def regions(portions: Sequence[Portion]) -> list[Region]:
    """Return the site, its parcels and, if several but not all are no-take, its no-take zone."""
    portions = sorted(portions, key=lambda each: min([p.key for p in each.parcels], default=""))
    site = portions[0].whole
    if len(portions) > 1:
        site = _joined([each.whole for each in portions], site.name, _protection(site).parcel)
    parts = [parcel for each in portions for parcel in each.parcels]
    closed = [each for each in parts if _protection(each).no_take == "all"]
    if 1 < len(closed) < len(parts):
        zone = f"{_protection(site).site}_{NO_TAKE_ZONE}"
        parts.append(_joined(closed, f"{site.name} (no-take zone)", zone))
    return [site, *(replace(each, part_of=site.key) for each in parts)]


def _joined(parts: Sequence[Region], name: str, parcel: str | None) -> Region:
    """Make one region of several, without reading their outlines until a query needs them."""
    protection = Protection.of_all([_protection(each) for each in parts], parcel)
    type: RegionType = "mpa" if any(each.type == "mpa" for each in parts) else parts[0].type
    return replace(
        parts[0],
        key=key(type, protection),
        name=name,
        type=type,
        source="; ".join(dict.fromkeys(each.source for each in parts)),
        outline=StoredOutline(_measures([e.measures for e in parts]), partial(_read, parts), None),
        repair=next((each.repair for each in parts if each.repair), None),
        declared_coarse=any(each.coarse for each in parts),
        protection=protection,
    )


def _read(parts: Sequence[Region]) -> MultiPolygon:
    return MultiPolygon(polygons_in(union([each.geometry for each in parts])))


def _measures(parts: Sequence[Measures]) -> Measures:
    west, south, east, north = zip(*(each.box for each in parts), strict=True)
    halves = []
    for left, bottom, right, top in (each.bounds for each in parts):
        spans = [(left, right)] if left <= right else [(left, 180), (-180, right)]
        halves += [(start, bottom, end, top) for start, end in spans]
    return Measures(
        vertices=sum(each.vertices for each in parts),
        edge_km=max(parts, key=lambda each: each.vertices).edge_km,
        box=(min(west), min(south), max(east), max(north)),
        bounds=extent(np.array(halves)),
    )


def _ids(parts: Sequence[Region]) -> set[str | None]:
    return {_protection(each).parcel for each in parts}


def _protection(region: Region) -> Protection:
    assert region.protection is not None
    return region.protection
