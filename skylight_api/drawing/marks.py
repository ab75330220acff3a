"""Draws a mark for each record, in the shapes and colours of the map's own."""

from collections.abc import Mapping, Sequence

import numpy as np

from skylight_api.drawing import svg
from skylight_api.drawing.frames import Frame
from skylight_api.drawing.legends import Key, Layer
from skylight_api.geometry import Floats
from skylight_api.wording import Text

MARKS = {
    "fishing": ("#e69f00", "M3.5 8a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0Z"),
    "rendezvous": ("#cc79a7", "M8 1.5 14.5 8 8 14.5 1.5 8Z"),
    "loitering": ("#009e73", "M3.5 3.5h9v9h-9Z"),
    "gap": ("#56b4e9", "M8 2 14 13H2Z"),
    "dark_rendezvous": ("#d55e00", "M1.5 3 8 7l6.5-4v10L8 9l-6.5 4Z"),
    "area_visit": ("#0072b2", "M8 2l6 4.5L11.7 13.5H4.3L2 6.5Z"),
    "port_visit": ("#8c6d46", "M2.5 2.5h3.5v7h4v-7h3.5v11h-11Z"),
    "speed_range": ("#b8c2cc", "M2 2.5 14.5 8 2 13.5 5 8Z"),
    # A satellite detection's mark shows its verdict.
    "matched": ("#f0e442", "M6 2h4v4h4v4h-4v4H6v-4H2V6h4Z"),
    "unmatched": ("#b66dff", "M8 .5l2.5 5 5 2.5-5 2.5-2.5 5-2.5-5-5-2.5 5-2.5Z"),
    "unknown": ("#b8c2cc", "M5 2.5h6L14 8l-3 5.5H5L2 8Z"),
    "vessel": ("#ffffff", "M1.5 9H5V4h5v5h4.5L12 13.5H3.5Z"),
    "suspect": ("#e5484d", "M4 2l4 4 4-4 2 2-4 4 4 4-2 2-4-4-4 4-2-2 4-4-4-4Z"),
}
"""The colour and the shape, in a square of 16 pixels. The page's `marks.ts` has the same."""
EDGE = "#14202c"
MOST = 2500
"""Each takes up to 50 bytes. More would hide each other."""
CROWD = 40
"""More than this are drawn smaller."""


def of(
    frame: Frame, lon: Floats, lat: Floats, kinds: Sequence[str], names: Mapping[str, Text]
) -> Layer:
    """Draw a mark of its kind for each record, and a key for each of the `names`.

    They are drawn in the order given. Sorted by kind, the last kind would hide the others.
    """
    size = f"scale({0.7 if len(kinds) > CROWD else 1.1}) translate(-8 -8)"
    shapes = (_shape(kind, id=kind, transform=size) for kind in names)
    places = np.round(frame.place(lon, lat), 1).tolist()
    uses = (
        svg.tag("use", href=f"#{kind}", x=x, y=y)
        for kind, (x, y) in zip(kinds, places, strict=True)
    )
    keys = [Key(name, _shape(kind)) for kind, name in names.items()]
    return Layer(svg.tag("defs", *shapes) + "".join(uses), keys)


def alike(frame: Frame, lon: Floats, lat: Floats, kind: str, name: Text) -> Layer:
    return of(frame, lon, lat, [kind] * len(lon), {kind: name})


def _shape(kind: str, **attributes: object) -> str:
    colour, steps = MARKS[kind]
    return svg.tag("path", d=steps, fill=colour, stroke=EDGE, stroke_width=0.8, **attributes)
