"""Describes how a query or its records differ from the reference's. None means no difference."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import shapely
from shapely.geometry import shape

from mothership.evals import Scene

from .reference import Json, Question, Reference, fetch

SLACK = timedelta(minutes=1)
"""How far two times may differ, since a day can end at 23:59 or at the next midnight."""


@dataclass(frozen=True)
class Scope:
    """The place and the period that a search should have."""

    query: Json
    outline: shapely.Geometry | None
    now: datetime

    @classmethod
    async def of(cls, question: Question, reference: Reference, scene: Scene) -> "Scope":
        parts = [question.geometry.model_dump()] if question.geometry else []
        ids = reference.query.get("regions")
        if ids:
            regions = await fetch(scene, "regions/search", {"regions": ids, "with_geometry": True})
            parts = [each["geometry"] for each in regions.records]
        outline = shapely.union_all([shape(each) for each in parts]) if parts else None
        return cls(reference.query, outline, scene.began)

    def difference(self, query: Json) -> str | None:
        return " ".join(filter(None, [self.place(query), self.period(query)])) or None

    def place(self, query: Json) -> str | None:
        for name in ("near", "radius", "buffer"):
            if query.get(name) != self.query.get(name):
                return f"Expected {name} {self.query.get(name)}, and found {query.get(name)}."
        ids, drawn = self.query.get("regions", []), query.get("geometry")
        if drawn and isinstance(drawn, dict):
            if self.outline and shapely.equals(self.outline, shape(drawn)):
                return None
            found = f"another outline, of {shapely.get_num_coordinates(shape(drawn))} vertices"
        elif drawn:
            found = f"the outline in {drawn}"
        elif set(query.get("regions", [])) == set(ids) and (ids or not self.outline):
            return None
        else:
            found = ", ".join(query.get("regions", [])) or "no area"
        given = "the analyst's outline" if self.outline else "no area"
        return f"Expected {', '.join(ids) or given}, and found {found}."

    def period(self, query: Json) -> str | None:
        if "from" not in self.query or all(self._agrees(query, end) for end in ("from", "to")):
            return None
        found = f"{query.get('from', 'the start')} to {query.get('to', 'the end')}"
        return f"Expected {self.query['from']} to {self.query['to']}, and found {found}."

    def _agrees(self, query: Json, end: str) -> bool:
        if end not in query:
            return end == "to" and datetime.fromisoformat(self.query[end]) >= self.now
        # There is no data in the future, so all future times count as now.
        wanted, found = (min(datetime.fromisoformat(e[end]), self.now) for e in (self.query, query))
        return abs(wanted - found) <= SLACK


def left_out(query: Json, question: Question) -> str | None:
    """Describe a filter that excludes what was asked for. An empty result would hide that."""
    for name in ("types", "verdicts", "flags", "mmsi"):
        wanted, given = getattr(question, name), query.get(name)
        if wanted and given and not set(wanted) <= set(given):
            return f"Expected the {name} {', '.join(wanted)}, and found {', '.join(given)}."
    return None


def narrowed(records: list[Json], query: Json, question: Question) -> list[Json]:
    """Keep the records of the question's types, verdicts and flags. The agent may not have."""
    if question.types and set(query.get("types", [])) != set(question.types):
        records = [each for each in records if each.get("type") in question.types]
    if question.verdicts and set(query.get("verdicts", [])) != set(question.verdicts):
        records = [each for each in records if each.get("verdict") in question.verdicts]
    if question.flags and set(query.get("flags", [])) != set(question.flags):
        flags = set(question.flags)
        records = [each for each in records if flags & {each.get("flag"), each.get("other_flag")}]
    return records


def records_difference(expected: list[Json], found: list[Json]) -> str | None:
    wanted, held = Counter(map(_canonical, expected)), Counter(map(_canonical, found))
    if wanted == held:
        return None
    missing, extra = wanted - held, held - wanted
    return (
        f"Expected {len(expected)} records, and found {len(found)}: {missing.total()} missing and"
        f" {extra.total()} extra or changed, such as {next(iter(missing or extra))[:200]}"
    )


def _canonical(record: Json) -> str:
    """Serialise a record, with floats rounded: a sum's last digits depend on its order."""
    return json.dumps(
        {k: round(v, 6) if type(v) is float else v for k, v in sorted(record.items())}
    )
