"""Draws a result as a small map in SVG, which a report shows on the result's card.

Each part of the picture has a budget of bytes, so any result fits in what a receipt's picture may
take. `subjects` says what is drawn, and `layers` how.
"""

import numpy as np

from skylight_api.drawing import backdrop, layers, legends, outlines, svg
from skylight_api.drawing.frames import WIDTH, Frame
from skylight_api.drawing.subjects import Subject
from skylight_api.wording import Language, Text

SYNTHETIC = Text("SYNTHETIC demo data", "Datos SINTÉTICOS de demostración")
NOTHING = Text("Nothing was found", "No se encontró nada")


def draw(subject: Subject, language: Language) -> str:
    """Return the picture. Raises `FileNotFoundError` if one of its outlines has been removed."""
    bounds = [outlines.boxes([*subject.boundaries, *subject.regions]), layers.boxes(subject)]
    frame = Frame.around(np.concatenate(bounds))
    areas = [outlines.found(frame, subject.regions), outlines.searched(frame, subject.boundaries)]
    records = layers.of(frame, subject)
    keys = [key for layer in (records, *areas) for key in layer.keys]
    if subject.is_empty:
        keys.insert(0, legends.Key(NOTHING))
    legend, legend_height = legends.write(keys, language, WIDTH - backdrop.LOCATOR_WIDTH - 16)
    map = [
        backdrop.sea_and_land(frame),
        *(layer.drawn for layer in areas),
        backdrop.ports(frame),
        records.drawn,
        backdrop.degrees(frame, language),
        backdrop.scale(frame, language),
        _stamp(language.say(SYNTHETIC)) if subject.synthetic else "",
        svg.tag("rect", width=WIDTH, height=frame.height, fill="none", stroke=svg.RULE),
    ]
    height = frame.height + 20 + max(legend_height, backdrop.LOCATOR_WIDTH // 2)
    return svg.tag(
        "svg",
        svg.tag("rect", width=WIDTH, height=height, fill="#fff"),
        svg.tag("svg", *map, width=WIDTH, height=frame.height),  # It clips what lies outside.
        svg.moved(0, frame.height + 10, legend),
        svg.moved(WIDTH - backdrop.LOCATOR_WIDTH, frame.height + 10, backdrop.locator(frame)),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {WIDTH} {height}",
        width=WIDTH,
        height=height,
        font_family="system-ui, sans-serif",
        font_size=svg.FONT_SIZE,
        stroke_linejoin="round",
        stroke_linecap="round",
    )


def _stamp(words: str) -> str:
    """Mark the picture itself, since it may be copied out of its report."""
    width = svg.width_of(words) * 1.1 + 16
    return svg.moved(
        WIDTH - width - 10,
        10,
        svg.tag("rect", width=width, height=26, rx=4, fill="#fff3cd", stroke="#b8860b"),
        svg.text(width / 2, 18, words, fill="#6b4e00", text_anchor="middle", font_weight=600),
    )
