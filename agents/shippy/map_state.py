"""Says why the map could not show a state, so that `agent state patch` fails with the reason.

These are the rules of web/src/panels/map/state/schema.ts. tests/web/test_map_state.py holds the
two together.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field, Strict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

DAY = r"\d{4}-\d\d-\d\d"
CLOCK = r"T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"


def _moment(text: str) -> str:
    if not re.fullmatch(f"{DAY}({CLOCK})?", text, re.ASCII):
        raise ValueError("give a day such as 2026-03-01, or a time such as 2026-03-01T14:30:00Z")
    datetime.fromisoformat(text)
    return text


def _position(numbers: list[float]) -> list[float]:
    if abs(numbers[0]) > 360 or abs(numbers[1]) > 90:
        raise ValueError("give a longitude, then a latitude")
    return numbers


T = TypeVar("T")
# An error costs far more than the item that caused it, so a list stops at its first.
Items = Annotated[list[T], Field(fail_fast=True)]
Number = Annotated[float, Strict()]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Moment = Annotated[str, AfterValidator(_moment)]
Point = tuple[Annotated[Number, Field(ge=-180, le=180)], Annotated[Number, Field(ge=-90, le=90)]]
Position = Annotated[Items[Number], Field(min_length=2), AfterValidator(_position)]
Rings = Annotated[Items[Annotated[Items[Position], Field(min_length=4)]], Field(min_length=1)]
Layer = Literal["events", "vessels", "tracks", "regions", "effort"]
EventType = Literal[
    "fishing", "rendezvous", "loitering", "gap", "area_visit", "port_visit",
    "dark_rendezvous", "speed_range", "detection",
]  # fmt: skip
VesselType = Literal[
    "fishing", "cargo", "tanker", "passenger", "tug", "pleasure", "military", "other"
]

LEFT_OUT: Any = None
"""The default of a key that may be missing, but may not be null."""


class Filters(BaseModel, extra="forbid"):
    regions: Items[Text] = Field(LEFT_OUT, max_length=50)
    buffer: Number = Field(LEFT_OUT, gt=0, le=500)
    near: Point = LEFT_OUT
    radius: Number = Field(LEFT_OUT, gt=0, le=3000)
    event_types: Items[EventType] = LEFT_OUT
    verdicts: Items[Literal["matched", "unmatched", "unknown"]] = LEFT_OUT
    vessel_types: Items[VesselType] = LEFT_OUT
    flags: Items[Text] = Field(LEFT_OUT, max_length=300)
    vessels: Items[Text] = Field(LEFT_OUT, max_length=5000)
    mmsi: Items[Annotated[str, Field(pattern="^[0-9]{1,9}$")]] = Field(LEFT_OUT, max_length=5000)
    imo: str = Field(LEFT_OUT, pattern="^[0-9]{7}$")
    name: Text = LEFT_OUT
    watchlist: Text = LEFT_OUT
    not_on: Text = LEFT_OUT
    source: Literal["local", "live"] = LEFT_OUT
    cell: Number = Field(LEFT_OUT, ge=0.001, le=90)
    region_name: Text = LEFT_OUT
    region_types: Items[Literal["eez", "mpa", "area"]] = LEFT_OUT
    region_flags: Items[Text] = Field(LEFT_OUT, max_length=300)
    region_at: Point = LEFT_OUT


class Period(BaseModel, extra="forbid"):
    start: Moment = Field(LEFT_OUT, alias="from")
    end: Moment = Field(LEFT_OUT, alias="to")


class Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: Rings


class MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: Items[Rings] = Field(min_length=1)


class View(BaseModel, extra="forbid"):
    center: Point = LEFT_OUT
    zoom: Number = Field(LEFT_OUT, ge=0, le=16)


class Timeline(BaseModel, extra="forbid"):
    measure: Literal["hours", "count"] = LEFT_OUT
    at: Moment = LEFT_OUT
    playing: Annotated[bool, Strict()] = LEFT_OUT


class Query(BaseModel):
    layers: Items[Layer] = LEFT_OUT
    filters: Filters = Filters()
    time: Period = Period()
    drawn: Polygon | MultiPolygon = Field(LEFT_OUT, discriminator="type")


class Presentation(BaseModel):
    view: View = LEFT_OUT
    timeline: Timeline = LEFT_OUT


KEYS = [*Query.model_fields, *Presentation.model_fields, "visible"]


def problems(state: dict[str, Any], before: dict[str, Any]) -> list[str]:
    """List what is wrong with `state`, which a patch would make of `before`.

    Any fault of the query counts, since the map then shows nothing. The map ignores other faults,
    so those count only if they are new: another application may keep its own things in the state.
    """
    given, had = _without_nulls(state), _without_nulls(before)
    added = [key for key in given if key not in KEYS and key not in had] if "layers" in had else []
    old = set(_faults(Presentation, had))
    return [
        *(f"{key}: The map has no such key. It has {', '.join(KEYS)}." for key in added),
        *(_faults(Query, given) or _conflicts(Query.model_validate(given))),
        *(fault for fault in _faults(Presentation, given) if fault not in old),
    ]


def _without_nulls(state: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if value is not None}


def _faults(model: type[BaseModel], state: dict[str, Any]) -> list[str]:
    try:
        model.model_validate(state)
    except ValidationError as error:
        return [_sentence(each) for each in error.errors()]
    return []


def _sentence(error: ErrorDetails) -> str:
    path = ".".join(step for step in error["loc"] if isinstance(step, str))
    if error["type"] == "extra_forbidden":
        return f"{path}: The map has no such key."
    if error["type"] == "model_type":
        return f"{path}: Input should be an object."
    return f"{path}: {error['msg'].removeprefix('Value error, ')}."


def _conflicts(state: Query) -> Iterator[str]:
    """Describe the parts that are valid alone, but not together."""
    filters, time = state.filters, state.time
    areas = {"drawn": state.drawn, "filters.regions": filters.regions, "filters.near": filters.near}
    given = [name for name, area in areas.items() if area]
    if len(given) > 1:
        yield (
            f"A search has one area, but this has {' and '.join(given)}. In the same patch, set"
            " what is no longer wanted to null."
        )
    if bool(filters.near) != bool(filters.radius):
        yield "filters.near and filters.radius go together."
    if filters.buffer and not (state.drawn or filters.regions):
        yield "filters.buffer needs filters.regions or drawn to grow."
    if filters.verdicts and set(filters.event_types or ()) - {"detection"}:
        yield 'Only detections have filters.verdicts, so set filters.event_types to ["detection"].'
    if time.start and time.end and _at(time.start, "00:00:00") > _at(time.end, "23:59:59.999999"):
        yield f"time: It would start on {time.start}, after its end on {time.end}. Give both ends."


def _at(end: str, clock: str) -> datetime:
    return datetime.fromisoformat(end if "T" in end else f"{end}T{clock}Z")
