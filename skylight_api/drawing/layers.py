"""Chooses how a subject's records are drawn: as marks, as tracks or as cells."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.answering import profiles
from skylight_api.describing import words
from skylight_api.drawing import cells, marks, tracks
from skylight_api.drawing.frames import Frame
from skylight_api.drawing.legends import COUNTED, Key, Layer
from skylight_api.drawing.subjects import Subject
from skylight_api.geometry import Floats
from skylight_api.wording import Text

PLACED = pc.field("lon").is_valid() & pc.field("lat").is_valid()
UNPLACED = Text(
    "Not shown, for want of a position: {:,}", "Sin mostrar, por falta de posición: {:,}"
)
LATEST_OF = Text("{}: the latest {:,} of {:,}", "{}: {:,} más recientes de {:,}")


def boxes(subject: Subject) -> Floats:
    """Return boxes that the picture must hold."""
    if subject.rows is None:
        return np.empty((0, 4))
    rows = _of_profiles(subject.rows) if subject.kind == "profiles" else subject.rows
    if subject.kind == "tracks" and not pc.all(rows["suspect"]).as_py():
        rows = rows.filter(~pc.field("suspect"))
    lon, lat = columns.of(rows.select(["lon", "lat"]).drop_null(), "lon", "lat").values()
    east, north = np.minimum(lon + subject.cell, 180), np.minimum(lat + subject.cell, 90)
    return np.column_stack([lon, lat, east, north])


def of(frame: Frame, subject: Subject) -> Layer:
    if subject.rows is None or not len(subject.rows):
        return Layer()
    if subject.kind == "profiles":
        return _profiles(frame, subject.rows)
    rows = subject.rows.filter(PLACED)
    unplaced = len(subject.rows) - len(rows)
    note = Layer("", [Key(UNPLACED.format(unplaced))] if unplaced else [])
    return (_placed(frame, subject, rows) if len(rows) else Layer()) + note


def _placed(frame: Frame, subject: Subject, rows: pa.Table) -> Layer:
    lon, lat = columns.of(rows, "lon", "lat").values()
    if subject.kind == "tracks":
        return tracks.of(frame, rows)
    if subject.kind == "cells":
        values, side = rows["value"].to_numpy(), subject.cell
        return cells.of(frame, lon, lat, side, values, subject.measure, adds_up=subject.adds_up)
    if len(rows) > marks.MOST:
        return cells.of_points(frame, lon, lat, subject.measure)
    if subject.kind == "vessels":
        return marks.alike(frame, lon, lat, "vessel", COUNTED.format(words.VESSELS, len(rows)))
    return _events(frame, rows)


def _events(frame: Frame, rows: pa.Table) -> Layer:
    """Mark events. Matched detections go underneath, or they would hide the few unmatched ones."""
    on_top = pc.not_equal(rows["verdict"], "matched").fill_null(True)
    rows = rows.take(pc.sort_indices(on_top))
    lon, lat = columns.of(rows, "lon", "lat").values()
    kinds = pc.coalesce(rows["verdict"], rows["type"]).to_pylist()
    names = words.EVENTS | words.VERDICTS
    keys = {kind: COUNTED.format(names[kind], n) for kind, n in Counter(kinds).most_common()}
    return marks.of(frame, lon, lat, kinds, keys)


def _profiles(frame: Frame, table: pa.Table) -> Layer:
    """Draw the events that the profiles list, which are only the latest, and the last positions."""
    rows, names = _of_profiles(table), {}
    shown = Counter(rows["type"].to_pylist())
    for part, type in profiles.HISTORIES["local"].items():
        count = sum(each["count"] for each in table[part].to_pylist() if each)
        if shown[type] == count > 0:
            names[type] = COUNTED.format(words.EVENTS[type], count)
        elif shown[type]:
            names[type] = LATEST_OF.format(words.EVENTS[type], shown[type], count)
    names |= {"vessel": tracks.LAST} if shown["vessel"] else {}
    lon, lat = columns.of(rows, "lon", "lat").values()
    return marks.of(frame, lon, lat, rows["type"].to_pylist(), names)


def _of_profiles(table: pa.Table) -> pa.Table:
    places: list[dict[str, Any]] = []
    for profile in table.to_pylist():
        histories = filter(None, (profile[part] for part in profiles.HISTORIES["local"]))
        places += [event for history in histories for event in history["latest"]]
        places.append(profile | {"type": "vessel"})
    schema = pa.schema([("type", pa.string()), ("lon", pa.float64()), ("lat", pa.float64())])
    return pa.Table.from_pylist(places, schema).filter(PLACED)
