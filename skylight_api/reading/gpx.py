"""Reads the tracks of a GPX file, or its waypoints if it has no track."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from skylight_api.reading import markup
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, NotData
from skylight_api.reading.layers import TIME, TRACK, Feature, Layer, check_size
from skylight_api.reading.markup import text_of


def layer(file: File, options: Options) -> Layer:
    """Read the positions. Beside a track, waypoints are marks on a chart and not positions."""
    tracks: list[Feature] = []
    waypoints: list[Element] = []
    for element in markup.records(file, options, ("trk", "wpt")):
        if element.tag == "wpt":
            waypoints.append(element)
        elif points := list(element.iter("trkpt")):
            tracks.append(_track(text_of(element, "name") or file.stem, points))
        check_size(len(tracks) + len(waypoints))
    if not tracks and waypoints:
        tracks = [_track(file.stem, waypoints)]
    if not any(any(track.along[TIME]) for track in tracks):
        raise NotData("The GPX has no track or waypoint with times. Export the recorded track.")
    return Layer(file.name, file.stem, "GPX", "OGC:CRS84", tracks)


def _track(name: str, points: Sequence[Element]) -> Feature:
    """Make a feature of points. GPX 1.0 has speed and course in a point, and 1.1 in extensions."""
    places = [(_number(each.get("lon")), _number(each.get("lat"))) for each in points]
    along = {
        heading: [text_of(each, f".//{heading}") for each in points]
        for heading in (TIME, "speed", "course")
    }
    return Feature({TRACK: name}, shapely.multipoints(places), along)


def _number(text: str | None) -> float:
    """Parse a number. A missing one is infinite, since older GEOS drops a point that is NaN."""
    try:
        return float(text or "inf")
    except ValueError:
        return np.inf
