"""Writes SVG. Lengths are in pixels."""

import unicodedata
from html import escape

import numpy as np

from skylight_api import columns
from skylight_api.columns import Indices
from skylight_api.geometry import Floats

FONT_SIZE = 14
INK, FAINT_INK, RULE = "#16212e", "#566576", "#a3b7c7"
GRAIN = 4
"""A path is written in whole steps of which a pixel has this many, since those are short."""


def tag(name: str, *children: str, **attributes: object) -> str:
    """Write an element around children that are already markup. In a name, `_` stands for `-`."""
    written = "".join(f' {key.replace("_", "-")}="{_value(v)}"' for key, v in attributes.items())
    return f"<{name}{written}>{''.join(children)}</{name}>" if children else f"<{name}{written}/>"


def moved(x: float, y: float, *children: str) -> str:
    return tag("g", *children, transform=f"translate({x:.1f} {y:.1f})")


def text(x: float, y: float, words: str, **attributes: object) -> str:
    """Write words, which may be a user's or a vessel's and hold any character."""
    safe = "".join(
        each if each.isprintable() or unicodedata.category(each) == "Zs" else "\ufffd"
        for each in words
    )
    return tag("text", escape(safe), x=x, y=y, **({"fill": INK} | attributes))


def label(x: float, y: float, words: str, **attributes: object) -> str:
    """Write small words on the map, with a halo that keeps them legible over anything."""
    halo = {"stroke": "#fff", "stroke_width": 3, "stroke_opacity": 0.75, "paint_order": "stroke"}
    return text(x, y, words, **({"fill": FAINT_INK, "font_size": 12} | halo | attributes))


def width_of(words: str, size: float = FONT_SIZE) -> float:
    """Estimate generously how wide words are. The reader's browser chooses the font."""
    return size * sum(map(_ems, words))


def path(
    steps: str, width: float = 0, dashes: tuple[int, int] | None = None, **paint: object
) -> str:
    """Draw what `lines` or `rectangles` wrote, with a stroke of that width."""
    if width:
        paint["stroke_width"] = width * GRAIN
    if dashes:
        paint["stroke_dasharray"] = " ".join(str(each * GRAIN) for each in dashes)
    paint.setdefault("fill", "none")
    return tag("path", d=steps, transform=f"scale({1 / GRAIN})", **paint) if steps else ""


def lines(points: Floats, line: Indices) -> str:
    """Write lines through points, each of which has its line's number. One point makes a dot."""
    grains = np.round(points * GRAIN).astype(np.int64)
    steps = np.diff(grains, axis=0, prepend=[[0, 0]])
    return "".join(
        "M{} {}l".format(*grains[first])
        + (" ".join(map(str, steps[first + 1 : last + 1].ravel().tolist())) or "0 0")
        for first, last in zip(*columns.runs(columns.changes(line)), strict=True)
    ).replace(" -", "-")


def rectangles(left: Floats, top: Floats, right: Floats, bottom: Floats) -> str:
    sides = np.round(np.column_stack([left, top, right, bottom]) * GRAIN).astype(np.int64)
    return "".join(f"M{x} {y}H{east}V{south}H{x}z" for x, y, east, south in sides.tolist())


def _value(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else escape(str(value))


def _ems(character: str) -> float:
    if character in "MW@%" or unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " .,:;()'ijlftrI":
        return 0.37
    return 0.72 if character.isupper() else 0.63
