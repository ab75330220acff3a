"""The table of a receipt: an aggregate's groups, or all the records of a small search."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mothership.receipts import MAX_ROWS
from skylight_api import queries
from skylight_api.answering import profiles
from skylight_api.answering.answers import Answer, Outlines
from skylight_api.describing import words
from skylight_api.describing.drafts import DraftTable, Value
from skylight_api.regions import Region
from skylight_api.wording import Text, joined

Row = dict[str, Any]

MAX_RECORDS = 12
"""A larger search has no table, since its first few records would tell nothing about the rest."""
LARGEST_GROUPS = 10
LARGEST = Text(
    "Only {} of the {:,} groups: those with the most {}",
    "Solo {} de los {:,} grupos: los que tienen más {}",
)

OVERLAP = Text(
    "The groups add up to more than the total. What lies in several counts in each.",
    "Los grupos suman más que el total. Lo que está en varios cuenta en cada uno.",
)

PLACE = {"lon": Text("Longitude", "Longitud"), "lat": Text("Latitude", "Latitud")}
CORNER = {
    "cell_lon": Text("Western edge", "Borde oeste"),
    "cell_lat": Text("Southern edge", "Borde sur"),
}
BY_CORNER = Text("SW corner {} {}", "Esquina SO {} {}")
EVENT_COLUMNS = {
    "event": Text("Vessel and start, UTC", "Buque e inicio, UTC"),
    "vessel_id": words.VESSEL_ID,
    "other_vessel_id": Text("Second vessel's id", "Id del segundo buque"),
    "activity": words.GROUPINGS["type"],
    "port": Text("Port", "Puerto"),
    "verdict": words.GROUPINGS["verdict"],
    "end": Text("End, UTC", "Fin, UTC"),
    "hours_inside": Text("Hours in the period", "Horas en el periodo"),
}
IN_AN_AREA = {"hours_inside": Text("Hours in the area and period", "Horas en el área y periodo")}
DETECTION_COLUMNS = {
    "event": Text("Vessel and time, UTC", "Buque y hora, UTC"),
    "vessel_id": words.VESSEL_ID,
    "verdict": words.GROUPINGS["verdict"],
    **PLACE,
    "length_m": Text("Estimated length", "Eslora estimada"),
}
VERDICTS = {
    "matched": Text("Matched to AIS", "Con coincidencia AIS"),
    "unmatched": Text("Not matched to AIS", "Sin coincidencia AIS"),
    "unknown": Text("AIS could not check", "No comprobable con AIS"),
}
VESSEL_COLUMNS = {
    "vessel": words.GROUPINGS["vessel"],
    "vessel_id": words.VESSEL_ID,
    "flag": words.GROUPINGS["flag"],
    "visits": words.EVENTS["area_visit"],
    "hours_inside": Text("Hours in the area", "Horas en el área"),
    "last_seen": Text("Last seen in this search, UTC", "Última vez en esta búsqueda, UTC"),
    **PLACE,
}
HISTORY_COLUMNS = {part: words.EVENTS[type] for part, type in profiles.HISTORIES["local"].items()}
POSITION_COLUMNS = {
    "time": Text("Time, UTC", "Hora, UTC"),
    "vessel_id": words.VESSEL_ID,
    **PLACE,
    "sog": Text("Speed", "Velocidad"),
    "doubt": Text("Note", "Nota"),
}
REGION_COLUMNS = {
    "name": words.GROUPINGS["region"],
    "id": Text("Region id", "Id de la región"),
    "area_km2": Text("Area of the outline", "Superficie del contorno"),
    "outline": Text("Outline", "Contorno"),
}
COARSE = Text("Coarse", "Poco preciso")
STILL_GOING_ON = Text("Still going on", "En curso")
SUSPECT = Text("Suspect", "Dudosa")


def of(query: queries.Query, answer: Answer, labels: words.Labels) -> DraftTable | None:
    rows = answer.rows
    if not len(rows):
        return None
    if isinstance(query, queries.Grouped | queries.RegionAggregate):
        return _of_groups(query, rows, labels) if query.by else None
    if len(rows) > MAX_RECORDS or (isinstance(query, queries.ProfileSearch) and len(rows) == 1):
        return None
    if isinstance(rows, Outlines):
        return _table(REGION_COLUMNS, [_region(each) for each in rows.regions])
    if isinstance(query, queries.EventSearch):
        columns = EVENT_COLUMNS | (IN_AN_AREA if answer.provenance.boundaries else {})
        columns = DETECTION_COLUMNS if set(query.types) == {"detection"} else columns
        return _table(columns, [_event(each, query) for each in rows.to_pylist()])
    if "suspect" in rows.column_names:
        positions = [e | {"doubt": e["suspect"] and SUSPECT} for e in rows.to_pylist()]
        return _table(POSITION_COLUMNS, positions)
    vessels = [each | {"vessel": _vessel(each)} for each in rows.to_pylist()]
    if isinstance(query, queries.ProfileSearch):
        return _table(VESSEL_COLUMNS | HISTORY_COLUMNS, [e | _counts(e) for e in vessels])
    return _table(VESSEL_COLUMNS, vessels)


def overlap(query: queries.Query, answer: Answer) -> list[Text]:
    """Return a warning if the counts of squares or regions add up to more than the total."""
    if not (isinstance(query, queries.Grouped) and {"cell", "region"} & set(query.by)):
        return []
    assert isinstance(answer.rows, pa.Table) and answer.total
    added = pc.sum(answer.rows["count"], min_count=0).as_py()
    return [OVERLAP] if added > answer.total.count else []


def _of_groups(
    query: queries.Grouped | queries.RegionAggregate, groups: pa.Table, labels: words.Labels
) -> DraftTable:
    """Tabulate the groups, largest first. Days and months stay in their order, if all fit."""
    by, part = list(dict.fromkeys(query.by)), None
    has_hours = (
        "hours" in labels and "hours" in groups.column_names and not groups["hours"].null_count
    )
    size = "hours" if has_hours else "count"
    largest_first = pc.sort_indices(groups, [(size, "descending")])
    if len(groups) > MAX_ROWS:
        part = LARGEST.format(LARGEST_GROUPS, len(groups), labels[size].lower())
        groups = groups.take(largest_first[:LARGEST_GROUPS])
    elif not {"day", "month"} & set(by):
        groups = groups.take(largest_first)
    figures = {name: label for name, label in labels.items() if name != "partly_outside"}
    rows = []
    for group in groups.to_pylist():
        row = group | {"group": joined(_key(group, each, query) for each in by)}
        # The zeros of a month with no data are no finding.
        rows.append(row | dict.fromkeys(figures) if group.get("days_with_data") == 0 else row)
    for name in ("ongoing", "inferred", "suspect"):
        if not any(row.get(name) for row in rows):
            figures.pop(name, None)
    if "vessel" in by:
        figures.pop("vessels", None)
    columns = {"group": words.groupings(by), "vessel_id": words.VESSEL_ID, **CORNER}
    return _table(columns | figures | words.DAYS, rows, part)


def _key(group: Row, grouping: str, query: object) -> Text:
    """Say in words which day, vessel or other group this is."""
    value: object
    match grouping:
        case "type":
            names = words.ACTIVITIES if isinstance(query, queries.EventSearch) else words.TYPES
            return names.get(group["type"], words.UNKNOWN)
        case "verdict":
            return VERDICTS[group["verdict"]]
        case "vessel":
            value = _vessel(group)
        case "region":
            return words.place(group["region"], group["region_name"])
        case "cell" if group["cell_lon"] is None:
            value = None
        case "cell":
            corner = words.latitude(group["cell_lat"]), words.longitude(group["cell_lon"])
            return BY_CORNER.format(*corner)
        case _:
            value = group[grouping]
    return words.UNKNOWN if value is None else Text.untranslated(value)


def _event(event: Row, query: queries.EventSearch) -> Row:
    """Add an event's cells. The first ends up in each one's label, so it tells events apart."""
    vessels = filter(None, [_vessel(event), event["other_name"] or event["other_vessel_id"]])
    return event | {
        "event": f"{' + '.join(vessels) or '?'}, {event['start']:%Y-%m-%d %H:%M}",
        "activity": None if len(query.types) == 1 else words.ACTIVITIES[event["type"]],
        "port": event["evidence"]["port"],
        "verdict": VERDICTS.get(event["verdict"]),
        "length_m": event["evidence"]["estimated_length_m"],
        "end": STILL_GOING_ON if event["ongoing"] else event["end"],
    }


def _region(region: Region) -> Row:
    return {
        "name": words.place(region.id, region.name),
        "id": region.id,
        "area_km2": region.area_km2,
        "outline": COARSE if region.coarse else None,
    }


def _counts(profile: Row) -> Row:
    """Return the counts of a profile's events. A vessel that was not heard has no zeros."""
    counts = {part: profile[part] and profile[part]["count"] for part in HISTORY_COLUMNS}
    return counts if profile["last_seen"] else {part: n or None for part, n in counts.items()}


def _vessel(row: Row) -> str | None:
    return words.vessel_name(row["name"]) or row["vessel_id"] or None


def _table(columns: words.Labels, records: Sequence[Row], part: Text | None = None) -> DraftTable:
    """Tabulate the records, without the columns that are empty."""
    cells = {name: [_cell(record.get(name)) for record in records] for name in columns}
    kept = {name: each for name, each in cells.items() if set(each) != {None}}
    rows = list(zip(*kept.values(), strict=True))
    return DraftTable({name: columns[name] for name in kept}, rows, part)


def _cell(value: Value | datetime) -> Value:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return None if value is False else value
