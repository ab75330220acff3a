"""The named figures of a result. A search gives the same ones as its aggregate, where it can."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import queries
from skylight_api.answering import grouping, profiles
from skylight_api.answering.answers import Answer, Resource
from skylight_api.describing import words
from skylight_api.describing.drafts import DraftFigure, Value
from skylight_api.wording import Text

Figures = dict[str, DraftFigure]

ONLY_IF_ANY = (*grouping.MARKS, "suspect")
"""These qualify a count. A zero among them is no finding, and would only crowd the card."""
OF_VESSELS = ("flags", "vessel_types", "vessels", "mmsi", "imo", "name", "watchlist", "not_on")
IDENTITY = {
    "name": Text("Name", "Nombre"),
    "vessel_id": words.VESSEL_ID,
    "mmsi": Text("MMSI", "MMSI"),
    "imo": Text("IMO number", "Número OMI"),
    "flag": words.GROUPINGS["flag"],
    "length_m": Text("Declared length", "Eslora declarada"),
}
LAST_PLACE = {
    "lon": Text("Longitude at {} UTC", "Longitud el {} UTC"),
    "lat": Text("Latitude at {} UTC", "Latitud el {} UTC"),
}
"""With its time, since a period's last position may be far from the vessel's latest."""


def of(
    resource: Resource,
    query: queries.Query,
    answer: Answer,
    labels: words.Labels,
    *,
    is_blind: bool,
) -> Figures:
    """Return the figures of the whole result. One that `is_blind` has no counts."""
    rows = answer.rows
    if isinstance(query, queries.ProfileSearch) and isinstance(rows, pa.Table) and len(rows) == 1:
        (profile,) = rows.to_pylist()
        return _identity(profile) | ({} if is_blind else dict(_histories(profile)))
    if is_blind:
        return {}
    total = answer.total.model_dump() if answer.total else _total(resource, query, answer)
    if isinstance(query, queries.EventSearch) and set(query.types) == {"detection"}:
        total["vessels"] = total.get("vessels") or None  # A zero would read as an empty sea.
    figures = {
        name: DraftFigure(label, total.get(name))
        for name, label in labels.items()
        if total.get(name) or name not in ONLY_IF_ANY
    }
    if total.get("ongoing"):
        ended = DraftFigure(words.ENDED.format(labels["count"]), total["count"] - total["ongoing"])
        counts = {"count": figures["count"], "ongoing": figures["ongoing"], "ended": ended}
        figures = counts | figures
    figures |= _types(query, answer) | _verdicts(query, answer)
    return figures | _groups(query, answer) | _days(answer)


def _total(resource: Resource, query: queries.Query, answer: Answer) -> dict[str, Any]:
    """Total the records of a search."""
    rows = answer.rows
    total: dict[str, Value] = {"count": len(rows)}
    if not isinstance(rows, pa.Table) or not len(rows):
        return total
    if resource == "events":
        total |= {name: pc.sum(rows[name]).as_py() for name in grouping.MARKS}
        total["vessels"] = _vessels_with_events(query, rows)
        if not rows["exact_hours"].null_count:
            total["hours"] = round(pc.sum(rows["exact_hours"]).as_py(), 2)
    if resource == "tracks":
        doubtful = pc.or_(rows["suspect"], rows["station"])
        total["vessels"] = pc.count_distinct(rows["vessel"].filter(pc.invert(doubtful))).as_py()
        total["suspect"] = pc.sum(rows["suspect"]).as_py()
    return total


def _vessels_with_events(query: queries.Query, events: pa.Table) -> int | None:
    """Count the vessels, unless a filter may have chosen only one of a rendezvous's two."""
    first, others = events["vessel_id"], events["other_vessel_id"].drop_null()
    if len(others) and any(getattr(query, name) for name in OF_VESSELS):
        return None
    both = pa.chunked_array([*first.chunks, *others.chunks], first.type)
    return int(pc.count_distinct(both).as_py())


def _types(query: queries.Query, answer: Answer) -> Figures:
    """Count each type of event, in a search that could have found several."""
    if not isinstance(query, queries.EventSearch) or answer.total or len(set(query.types)) == 1:
        return {}
    assert isinstance(answer.rows, pa.Table)
    counts = {e["values"]: e["counts"] for e in answer.rows["type"].value_counts().to_pylist()}
    return {name: DraftFigure(label, counts.get(name)) for name, label in words.EVENTS.items()}


def _verdicts(query: queries.Query, answer: Answer) -> Figures:
    """Count the detections by verdict. If AIS could check none, the other two have no zero."""
    if not isinstance(query, queries.EventSearch) or len(set(query.verdicts)) == 1:
        return {}
    rows = answer.counted if answer.total else answer.rows
    assert isinstance(rows, pa.Table)
    counts = Counter(rows["verdict"].drop_null().to_pylist())
    if counts.keys() <= {"unknown"} or any(getattr(query, name) for name in OF_VESSELS):
        shown = set(counts)
    else:
        shown = set(query.verdicts or words.VERDICTS)
    return {e: DraftFigure(label, counts[e]) for e, label in words.VERDICTS.items() if e in shown}


def _groups(query: queries.Query, answer: Answer) -> Figures:
    """Count the days, flags or other groups in which something was found."""
    if not isinstance(query, queries.Grouped | queries.RegionAggregate) or len(set(query.by)) != 1:
        return {}
    by, rows = query.by[0], answer.rows
    if by not in words.GROUPS or not isinstance(rows, pa.Table):
        return {}
    # An event counts on its first day, and gives hours to the others.
    found = pc.field("count") > 0
    if "hours" in rows.column_names:
        found |= pc.field("hours") > 0
    known = pc.field(grouping.KEYS[by][0]).is_valid()
    return {"groups": DraftFigure(words.GROUPS[by], len(rows.filter(found & known)))}


def _days(answer: Answer) -> Figures:
    """Say how much of the period has data, if not all of it has."""
    coverage = answer.provenance.coverage
    if coverage is None or coverage.days == coverage.days_with_data:
        return {}
    return {name: DraftFigure(label, getattr(coverage, name)) for name, label in words.DAYS.items()}


def _identity(profile: dict[str, Any]) -> Figures:
    repeated = "vessel_id" if profile["vessel_id"] == profile["mmsi"] else None
    labels = {name: label for name, label in IDENTITY.items() if name != repeated}
    if seen := profile["last_seen"]:
        labels |= {name: each.format(f"{seen:%Y-%m-%d %H:%M}") for name, each in LAST_PLACE.items()}
    values = profile | {"name": words.vessel_name(profile["name"])}
    return {name: DraftFigure(label, values[name]) for name, label in labels.items()}


def _histories(profile: dict[str, Any]) -> Iterator[tuple[str, DraftFigure]]:
    for part, type in profiles.HISTORIES["local"].items():
        if history := profile[part]:
            yield part, DraftFigure(words.EVENTS[type], history["count"])
        if history and history["ongoing"]:
            label = words.ONGOING.format(words.EVENTS[type])
            yield f"{part}_ongoing", DraftFigure(label, history["ongoing"])
        if history and history["count"]:
            label = words.HOURS_OF.format(words.ACTIVITIES[type].lower())
            yield f"{part}_hours", DraftFigure(label, history["hours"])
