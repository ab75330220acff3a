"""Draws positions as the lines that their vessels sailed."""

import numpy as np
import pyarrow as pa
import shapely

from skylight_api import columns
from skylight_api.columns import Columns, Indices
from skylight_api.describing import words
from skylight_api.detection import rules
from skylight_api.drawing import cells, marks, shapes, svg
from skylight_api.drawing.frames import Frame
from skylight_api.drawing.legends import COUNTED, Key, Layer
from skylight_api.geometry import Floats
from skylight_api.wording import Text

COLOURS = ("#0a3d73", "#d55e00", "#00875f", "#b0418e", "#8c6d46", "#2b9bd8")
"""One for each vessel, if there are so few."""
MANY = "#35608a"
LINE_BYTES, SILENCE_BYTES = 170_000, 10_000
LONG = 15_000
"""Pixels. Longer lines are drawn thin, or they would run into a blot."""
MOST_VESSELS = 400
MOST_SUSPECT = 300
TRACKS = Text("Tracks: {:,}", "Trayectorias: {:,}")
LAST = Text("Last position", "Última posición")
SILENCE = Text("Over {:g} h between positions", "Más de {:g} h entre posiciones").format(
    rules.LONGEST_STEP / rules.HOUR
)
NOT_DRAWN = Text("Suspect positions not shown: {:,}", "Posiciones dudosas no mostradas: {:,}")


def of(frame: Frame, table: pa.Table) -> Layer:
    """Draw tracks, or else count their positions in cells. No line goes to a suspect position."""
    fixes = columns.of(table, "vessel", "time", "lon", "lat", "suspect")
    fixes["row"] = np.arange(len(table))
    trusted = columns.without(fixes, fixes["suspect"])
    trusted = columns.take(trusted, np.lexsort((trusted["time"], trusted["vessel"])))
    layer = Layer()
    if len(trusted["row"]):
        layer = _lines(frame, trusted, table["vessel_id"]) or cells.of_points(
            frame, trusted["lon"], trusted["lat"], words.POSITIONS
        )
    return layer + _suspect(frame, columns.take(fixes, fixes["suspect"]))


def _lines(frame: Frame, fixes: Columns, ids: pa.ChunkedArray) -> Layer | None:
    """Return `None` if the lines are too many to tell apart, or to fit."""
    new_vessel = columns.changes(fixes["vessel"])
    first, last = columns.runs(new_vessel)
    if len(first) > MOST_VESSELS:
        return None
    lon = frame.nearest(fixes["lon"])
    points = frame.pixels(lon, fixes["lat"])
    # In a picture of the whole world, a step can leave on one side and return on the other.
    apart = new_vessel | (np.abs(np.diff(lon, prepend=0)) > 180)
    silent = ~apart & (np.diff(fixes["time"], prepend=0) > rules.LONGEST_STEP)
    line = np.cumsum((apart | silent).astype(np.intp))
    is_few = len(first) <= len(COLOURS)
    groups = [(slice(None), MANY, TRACKS.format(len(first)))]
    if is_few:
        names = [Text.untranslated(ids[row].as_py()) for row in fixes["row"][first]]
        groups = list(zip(map(slice, first, last + 1), COLOURS, names, strict=False))
    layer, room = Layer(), LINE_BYTES
    for rows, colour, name in groups:
        lines = shapes.through(points[rows], line[rows])
        steps = shapes.written(lines, room)
        if steps is None:
            return None
        room -= len(steps)
        symbol = svg.tag("path", d="M1 12 6 5l4 6 5-7", fill="none", stroke=colour, stroke_width=2)
        width = 0.6 if shapely.length(lines).sum() > LONG else 1.8 if is_few else 1.2
        # A position with no neighbour is a dot, which so thin a line would not show.
        alone = shapes.written(lines[shapely.length(lines) == 0], room) if width < 1 else ""
        room -= len(alone or "")
        drawn = svg.path(steps, width, stroke=colour) + svg.path(alone or "", 2, stroke=colour)
        layer += Layer(drawn, [Key(name, symbol)])
    if not is_few:
        dots = svg.path(svg.lines(points[last], np.arange(len(last))), 4.5, stroke=svg.INK)
        return layer + Layer(dots, [Key(LAST, svg.tag("circle", cx=8, cy=8, r=2.5, fill=svg.INK))])
    silences = _silences(points, np.flatnonzero(silent))
    ends = marks.alike(frame, fixes["lon"][last], fixes["lat"][last], "vessel", LAST)
    return Layer(silences.drawn) + layer + Layer("", silences.keys) + ends


def _silences(points: Floats, rows: Indices) -> Layer:
    """Draw a dashed line to each of those rows from the one before, unless they are very many."""
    ends = np.column_stack([rows - 1, rows]).ravel()
    steps = shapes.written(shapes.through(points[ends], np.repeat(rows, 2)), SILENCE_BYTES)
    if not steps:
        return Layer()
    symbol = svg.tag("path", d="M1 8H16", stroke=svg.FAINT_INK, stroke_dasharray="2 4")
    return Layer(svg.path(steps, 1, (2, 4), stroke=svg.FAINT_INK), [Key(SILENCE, symbol)])


def _suspect(frame: Frame, fixes: Columns) -> Layer:
    """Mark those in the frame. It is not widened for them, since they can be anywhere."""
    rows = np.flatnonzero(frame.shows(fixes["lon"], fixes["lat"]))[:MOST_SUSPECT]
    layer, left_out = Layer(), len(fixes["lon"]) - len(rows)
    if len(rows):
        name = COUNTED.format(words.SUSPECT, len(rows))
        layer = marks.alike(frame, fixes["lon"][rows], fixes["lat"][rows], "suspect", name)
    return layer + Layer("", [Key(NOT_DRAWN.format(left_out))] if left_out else [])
