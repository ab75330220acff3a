"""Checks the features of a layer, and joins each area's parcels into one boundary."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import shapely
from shapely import MultiPolygon

from skylight_api import longitudes
from skylight_api.errors import BadFile, BadGeometry
from skylight_api.geometry import describe_extent, normalise, polygons_in, union
from skylight_api.reading import attributes, projections
from skylight_api.reading.attributes import Fields, Identity
from skylight_api.reading.contents import Boundaries, Boundary, Options
from skylight_api.reading.findings import Tally, listed, shown
from skylight_api.reading.layers import Layer
from skylight_api.reading.protection import Protection

MAX_NAME_CHARACTERS = 1000

NO_GEOMETRY = "The geometry is missing or cannot be read"
NOT_AN_AREA = "The feature is a point or a line, not an area"
NO_NAME = "The feature has no name"
LONG_NAME = f"A name or an id has more than {MAX_NAME_CHARACTERS:,} characters"
HOPELESS = "The outline cannot be repaired"
REPAIRED = "An invalid outline was repaired"
JOINED = "Parcels of one area were joined"
EITHER_WAY = "An outline could go either way round the Earth. Check the extent that it was given"


def read(layer: Layer, options: Options, advance: Callable[[float], None]) -> Boundaries:
    """Read a layer's boundaries. There may be none, since archives also hold layers of points."""
    fields = [attributes.tidy(feature.fields) for feature in layer.features]
    layout = attributes.layout(fields)
    unusable, adjusted, found = Tally(), Tally(), []
    identities = [_identity(layout, each, options) for each in fields]
    shapes = _shapes(layer, identities, unusable)
    if shapes:
        _name_lone_polygon(layer, identities, list(shapes), options)
        to_degrees = projections.to_degrees(layer.crs, list(shapes.values()))
    for n, shape in shapes.items():
        advance(n / len(fields))
        who, where = identities[n], _where(n, identities[n])
        if not who.name:
            unusable.add(NO_NAME, where)
            continue
        if any(len(text) > MAX_NAME_CHARACTERS for text in who.texts()):
            unusable.add(LONG_NAME, where)
            continue
        try:
            drawn = to_degrees(shape)
            outline = normalise(_rewound(drawn, layer.format))
        except (BadGeometry, shapely.errors.ShapelyError) as error:
            unusable.add(HOPELESS, f"{where}: {error}")
            continue
        if repair := outline.repair:
            adjusted.add(REPAIRED, f"{where}: {repair}")
        if outline.ambiguous:
            adjusted.add(EITHER_WAY, f"{where}: {describe_extent(outline.geometry)}")
        found.append(Boundary(**vars(who), geometry=outline.geometry, repair=repair))
    joined = _join(found, adjusted)
    return Boundaries(
        name=layer.name,
        layout=f"{layout.name} {layer.format}",
        credit=layout.credit,
        rows=len(fields),
        unusable=unusable.findings(),
        adjusted=adjusted.findings(),
        boundaries=joined,
    )


def combine(name: str, layers: list[Boundaries]) -> list[Boundaries]:
    """Join the layers of one archive.

    The WDPA spreads its sites, and even one site's parcels, over several files.
    """
    parts = [each for each in layers if each.credit == attributes.WDPA.credit]
    others = [each for each in layers if each.credit != attributes.WDPA.credit]
    if len(parts) > 1:
        adjusted = Tally(finding for part in parts for finding in part.adjusted)
        joined = _join((each for part in parts for each in part.boundaries), adjusted)
        whole = replace(
            parts[0],
            name=name,
            rows=sum(part.rows for part in parts),
            unusable=Tally(finding for part in parts for finding in part.unusable).findings(),
            adjusted=adjusted.findings(),
            boundaries=joined,
        )
        parts = [whole]
    return sorted(parts + others, key=lambda each: not each.boundaries)


def _identity(layout: attributes.Layout, fields: Fields, options: Options) -> Identity:
    identity = layout.identify(fields)
    if options.name_field:
        identity = replace(identity, name=fields.get(attributes.key(options.name_field)))
    return replace(identity, type=options.region_type or identity.type)


def _where(n: int, identity: Identity) -> str:
    return f"feature {n + 1}" + (f", {shown(identity.name)}" if identity.name else "")


def _shapes(layer: Layer, identities: list[Identity], unusable: Tally) -> dict[int, MultiPolygon]:
    shapes = {}
    for n, feature in enumerate(layer.features):
        drawn = feature.geometry
        if drawn is None or drawn.is_empty or not np.isfinite(shapely.get_coordinates(drawn)).all():
            unusable.add(NO_GEOMETRY, _where(n, identities[n]))
        elif polygons := polygons_in(drawn):
            shapes[n] = shapely.force_2d(MultiPolygon(polygons))
        else:
            unusable.add(NOT_AN_AREA, _where(n, identities[n]))
    return shapes


def _name_lone_polygon(
    layer: Layer, identities: list[Identity], areas: list[int], options: Options
) -> None:
    if any(identities[n].name for n in areas):
        return
    known = listed(dict.fromkeys(name for each in layer.features for name in each.fields))
    if options.name_field:
        raise BadFile(
            f"--name-field {shown(options.name_field)} names no area. The fields are {known}."
        )
    if len(areas) > 1:
        raise BadFile(
            f"The areas have no field for a name. Choose with --name-field from: {known}."
        )
    identities[areas[0]] = replace(identities[areas[0]], name=layer.title)


def _rewound(shape: MultiPolygon, format: str) -> MultiPolygon:
    """Turn the rings whose direction is no guide to whether they cross 180 degrees.

    Only GeoJSON gives the direction a meaning. Elsewhere a box that spans most of the map is taken
    to cross. Every shell in a Shapefile is clockwise, so there a narrower one is taken not to.
    """
    west, _, east, _ = shape.bounds
    if east - west <= 180 or format == "GeoJSON":
        return shape
    parts = shapely.get_parts(shape)
    west, _, east, _ = shapely.bounds(parts).T
    clockwise = east - west >= longitudes.SURELY_CROSSING
    turned = shapely.orient_polygons(parts, exterior_cw=clockwise)
    return MultiPolygon(list(np.where(clockwise | (format == "Shapefile"), turned, parts)))


def _join(boundaries: Iterable[Boundary], adjusted: Tally) -> list[Boundary]:
    """Join the features of each area. Parcels with ids of their own are kept beside the whole."""
    areas: defaultdict[object, list[Boundary]] = defaultdict(list)
    for each in boundaries:
        kind = "site" if each.protection else each.type
        areas[kind, each.number or (each.name, each.country, each.territory)].append(each)
    joined = []
    for parts in areas.values():
        if len(parts) > 1:
            adjusted.add(JOINED, shown(parts[0].name), count=len(parts))
        joined.append(_site(parts) if parts[0].protection else _merged(parts))
    return joined


def _site(parts: list[Boundary]) -> Boundary:
    by_id: defaultdict[str | None, list[Boundary]] = defaultdict(list)
    for each in (parcel for part in parts for parcel in part.parcels or [part]):
        assert each.protection is not None
        by_id[each.protection.parcel].append(each)
    number = parts[0].number
    if len(by_id) == 1 and by_id.keys() <= {None, number}:
        return _merged(parts, next(iter(by_id)))
    # Among other parcels, one that has no id of its own needs one.
    unnamed = by_id.pop(None, []) + by_id.pop(number, [])
    if unnamed:
        by_id[f"{number}_"] += unnamed
    parcels = [_merged(by_id[each], each) for each in sorted(by_id, key=str)]
    return replace(_merged(parcels, number), parcels=tuple(parcels))


def _merged(parts: list[Boundary], parcel: str | None = None) -> Boundary:
    """Make one boundary of several. For a protected site, `parcel` is the id that it gets."""
    first = parts[0]
    if protections := [each.protection for each in parts if each.protection]:
        first = replace(first, protection=Protection.of_all(protections, parcel))
    if len(parts) == 1:
        return first
    try:
        whole = union([each.geometry for each in parts])
    except BadGeometry as error:
        raise BadFile(f"The parcels of {shown(first.name)}: {error}") from None
    return replace(
        first,
        type="mpa" if any(each.type == "mpa" for each in parts) else first.type,
        geometry=MultiPolygon(polygons_in(whole)),
        repair=next((each.repair for each in parts if each.repair), None),
    )
