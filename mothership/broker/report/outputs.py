"""Prepares what tools took and printed, so that a report shows it as it was written."""

import json
from dataclasses import dataclass

from mothership.transcript import json_object


@dataclass(frozen=True)
class _Number:
    """A number's own digits. As a float, `1.10` would become `1.1`."""

    text: str


@dataclass(frozen=True)
class _Object:
    """An object's fields. A dictionary would drop a repeated name."""

    fields: list[tuple[str, object]]


@dataclass(frozen=True)
class Value:
    text: str
    is_json: bool


Fields = list[tuple[str, list[Value]]]
"""An object's names, each with its value, or with the items of its list."""


def objects_in(output: str) -> list[Fields]:
    """Read an output that is one JSON object, or one on each line. Any other gives no objects."""
    pieces = [output] if json_object(output) else output.strip().split("\n")
    # `json_object` also refuses the nesting that would overflow the stack below.
    return list(map(_fields, pieces)) if all(map(json_object, pieces)) else []


def _fields(text: str) -> Fields:
    parsed = json.loads(
        text,
        object_pairs_hook=_Object,
        parse_float=_Number,
        parse_int=_Number,
        parse_constant=_Number,
    )
    return [
        (name, list(map(_value, value if value and isinstance(value, list) else [value])))
        for name, value in parsed.fields
    ]


def _value(value: object) -> Value:
    if value and isinstance(value, str):
        return Value(value, is_json=False)
    return Value(_as_json(value), is_json=True)


def _as_json(value: object) -> str:
    match value:
        case _Number(text):
            return text
        case _Object(fields):
            pairs = [f"{_as_json(name)}: {_as_json(each)}" for name, each in fields]
            return f"{{{', '.join(pairs)}}}"
        case list():
            return f"[{', '.join(map(_as_json, value))}]"
    return json.dumps(value, ensure_ascii=False)
