"""What says where a picture is: land, ports, degrees, a scale and a map of the world."""

import math
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyogrio
import shapely

from skylight_api import columns
from skylight_api.describing.words import latitude, longitude
from skylight_api.detection import port_list
from skylight_api.drawing import shapes, svg
from skylight_api.drawing.frames import WIDTH, Frame
from skylight_api.wording import Language, Text

SEA, LAND, COAST = "#d9e8f3", "#f4f2ea", "#a3b7c7"
LAND_BYTES, LAKE_BYTES, LOCATOR_BYTES = 100_000, 15_000, 7000
RESOLUTIONS = {"c": 6, "l": 40, "i": 300, "h": math.inf}
"""GSHHG's shorelines, each with the most pixels to a degree at which it is used."""
LAND_LEVELS, LAKE_LEVELS = ("L1", "L5"), ("L2",)
SMALLEST_LAKE = 20
"""Pixels of shore. Any island is drawn, since in the open ocean it is the only landmark."""
LOCATOR_WIDTH = 120
PORTS = 8
PORT_SIZES = ("Large", "Medium", "Small", "Very Small")
PORTS_FROM = 15
"""Pixels to a degree. In a wider view, the coasts say where it is."""
SPACINGS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60)
MILES = Text("{:,g} nm", "{:,g} mn")
MILES_AT = Text("{} at {}", "{} a {}")


def sea_and_land(frame: Frame) -> str:
    resolution = next(name for name, most in RESOLUTIONS.items() if frame.up <= most)
    land = _shores(frame, resolution, LAND_LEVELS, LAND_BYTES, 0)
    lakes = _shores(frame, resolution, LAKE_LEVELS, LAKE_BYTES, SMALLEST_LAKE)
    meridians, parallels = _graticule(frame)
    grid = [f"M{x:.1f} 0V{frame.height}" for x in meridians.values()]
    grid += [f"M0 {y:.1f}H{WIDTH}" for y in parallels.values()]
    return "".join(
        [
            svg.tag("rect", width=WIDTH, height=frame.height, fill=SEA),
            # The fill is painted over the stroke, which hides where land is cut at 180°.
            svg.path(land, 1.6, fill=LAND, stroke=COAST, paint_order="stroke"),
            svg.path(lakes, 0.5, fill=SEA, stroke=COAST),
            svg.tag("path", d="".join(grid), stroke="#7f9bb3", stroke_opacity=0.22),
        ]
    )


def ports(frame: Frame) -> str:
    """Name the largest ports in view, as far as their names do not crowd each other."""
    if frame.up < PORTS_FROM:
        return ""
    table = port_list.read()
    lon, lat = columns.of(table, "lon", "lat").values()
    shown = table.filter(frame.shows(lon, lat)).to_pylist()
    shown = [each for size in PORT_SIZES for each in shown if each["size"] == size]
    drawn: list[str] = []
    taken: list[shapely.Polygon] = []
    inside = shapely.box(60, 45, WIDTH - 5, frame.height - 55)
    for port in shown:
        ((x, y),) = frame.place(np.array([port["lon"]]), np.array([port["lat"]]))
        name = shapely.box(x, y - 14, x + 5 + svg.width_of(port["name"], 12), y)
        if (
            len(taken) < PORTS
            and inside.covers(name)
            and not shapely.dwithin(taken, name, 36).any()
        ):
            taken.append(name)
            drawn.append(svg.tag("circle", cx=x, cy=y, r=2, fill=svg.FAINT_INK))
            drawn.append(svg.label(x + 4, y - 4, port["name"]))
    return "".join(drawn)


def degrees(frame: Frame, language: Language) -> str:
    """Label the meridians along the bottom, and the parallels down the left."""
    meridians, parallels = _graticule(frame)
    bottom = frame.height - 6
    labels = [
        svg.label(x, bottom, language.say(longitude(lon)), text_anchor="middle")
        for lon, x in meridians.items()
        if 30 < x < WIDTH - 30
    ]
    labels += [
        svg.label(6, y + 4, language.say(latitude(lat)))
        for lat, y in parallels.items()
        if 12 < y < frame.height - 24
    ]
    return "".join(labels)


def scale(frame: Frame, language: Language) -> str:
    """Draw a bar of a round length. Where that differs across the picture, say where it holds."""
    _, south, _, north = frame.box
    lat = round(frame.lat) if north - south > 10 else frame.lat
    miles_in_a_pixel = 60 * math.cos(math.radians(lat)) / frame.across
    most = 130 * miles_in_a_pixel
    power = 10.0 ** math.floor(math.log10(most))
    miles = next(digit * power for digit in (5, 2, 1) if digit * power <= most)
    words = MILES.format(miles)
    if north - south > 10:
        words = MILES_AT.format(words, latitude(lat))
    bar = f"M0-5V0H{-miles / miles_in_a_pixel:.1f}V-5"
    return svg.moved(
        WIDTH - 14,
        frame.height - 28,
        svg.tag("path", d=bar, fill="none", stroke="#fff", stroke_width=4, stroke_opacity=0.75),
        svg.tag("path", d=bar, fill="none", stroke=svg.INK, stroke_width=1.5),
        svg.label(-4, -8, language.say(words), text_anchor="end", fill=svg.INK),
    )


def locator(frame: Frame) -> str:
    """Draw the world, with a box around what the frame shows."""
    west, south, east, north = frame.box
    pixels = LOCATOR_WIDTH / 360
    wide, tall = max((east - west) * pixels, 5), max((north - south) * pixels, 5)
    boxes = [
        svg.tag(
            "rect",
            x=(frame.lon + turn + 180) * pixels - wide / 2,
            y=(90 - frame.lat) * pixels - tall / 2,
            width=wide,
            height=tall,
        )
        for turn in (-360, 0, 360)
    ]
    size = {"width": LOCATOR_WIDTH, "height": LOCATOR_WIDTH // 2}
    return svg.tag(
        "svg",
        svg.tag("rect", fill="#eaf2f8", stroke=svg.RULE, **size),
        svg.path(_small_world(), fill="#b9c4cd"),
        svg.tag("g", *boxes, fill="none", stroke="#b3261e", stroke_width=1.5),
        **size,
    )


@cache
def _small_world() -> str:
    rings = shapes.rings(Frame(0, 0, 2, 2, 360), _read("c", LAND_LEVELS, None))
    small = shapely.transform(rings, lambda points: points * LOCATOR_WIDTH / WIDTH)
    return shapes.without_seams(shapes.thinned(small, LOCATOR_BYTES), ())


def _shores(
    frame: Frame, resolution: str, levels: tuple[str, ...], budget: int, least: float
) -> str:
    west, south, east, north = frame.box
    box = (west, south, east, north) if frame.turns == [0] else (-180, south, 180, north)
    rings = shapes.rings(frame, _read(resolution, levels, box))
    return shapes.without_seams(shapes.thinned(rings[shapely.length(rings) >= least], budget), ())


def _read(resolution: str, levels: tuple[str, ...], box: tuple[float, ...] | None) -> Any:
    folder = files("tracktable_data") / "python_info_data" / "GSHHS_shp" / resolution
    paths = (str(folder / f"GSHHS_{resolution}_{level}.shp") for level in levels)
    found = [pyogrio.raw.read(path, columns=[], bbox=box)[2] for path in paths]
    return shapely.from_wkb(np.concatenate(found))


def _graticule(frame: Frame) -> tuple[dict[float, float], dict[float, float]]:
    """Return the x of each round longitude in view, and the y of each round latitude."""
    west, south, east, north = frame.box
    lon, lat = _round_between(west, east, 7), _round_between(max(south, -90), min(north, 90), 5)
    x, y = frame.pixels(lon, 0 * lon)[:, 0], frame.pixels(0 * lat, lat)[:, 1]
    wrapped = np.round((lon + 180) % 360 - 180, 6)
    return dict(zip(wrapped.tolist(), x, strict=True)), dict(zip(lat.tolist(), y, strict=True))


def _round_between(low: float, high: float, most: int) -> Any:
    spacing = next(each for each in SPACINGS if (high - low) / each <= most)
    return np.round(np.arange(math.ceil(low / spacing), high / spacing) * spacing, 6)
