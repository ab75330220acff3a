"""Gets the right answer, called the *reference*, by asking the API as the scenario's user.

The query runs outside the sandbox, so the agent cannot affect it.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveFloat, model_validator

from mothership.errors import MothershipError, Refused
from mothership.evals import Check, Stage

from .arguments import (
    DetectionVerdict,
    EventType,
    Flag,
    Mmsi,
    Name,
    Period,
    Polygon,
    Position,
    Resource,
    period_span,
)

Json = dict[str, Any]

PAGE = 5000


class Unmeasurable(MothershipError):
    """The data lacks what the scenario needs. The evaluation fails, but Shippy is not at fault."""

    code = "unmeasurable"


@dataclass(frozen=True)
class Reference:
    """The API's own answer to a query, with which the agent's work is compared."""

    records: list[Json]
    query: Json
    """The query as the API understood it, with names resolved to ids."""
    provenance: Json
    link: str | None
    total: Json | None
    """For an aggregate, its figures without grouping."""

    @property
    def status(self) -> str:
        uncovered = (self.provenance["coverage"] or {}).get("status") == "none"
        return "found" if self.records else "no_coverage" if uncovered else "nothing_found"


async def fetch(stage: Stage, route: str, body: Json) -> Reference:
    """Run a query. Most of a scenario's checks need the same one, so a trial runs it only once."""
    key = json.dumps([route, body], sort_keys=True)
    return await stage.cache.get(key, lambda: _fetch_pages(stage, route, body))


async def first_page(stage: Stage, route: str, body: Json) -> list[Json]:
    """Return the first records of a query that may have too many to fetch."""

    async def load() -> list[Json]:
        path = f"skylight/v1/{route}"
        page = await stage.user.upstream(stage.agent, path, "POST", body | {"limit": PAGE})
        return list(page["items"])

    return await stage.cache.get(json.dumps(["first page", route, body], sort_keys=True), load)


async def _fetch_pages(stage: Stage, route: str, body: Json) -> Reference:
    records: list[Json] = []
    paging: Json = {"limit": PAGE}
    while True:
        page = await stage.user.upstream(stage.agent, f"skylight/v1/{route}", "POST", body | paging)
        records += page["items"]
        if not page["next"]:
            facts = (page.get(name) for name in ("query", "provenance", "link", "total"))
            return Reference(records, *facts)
        paging["cursor"] = page["next"]


class Question(Check):
    """A check whose arguments are the query that answers the analyst's question."""

    resource: Resource = "events"
    regions: list[Name] = Field(default_factory=list)
    geometry: Polygon | None = None
    buffer: PositiveFloat | None = None
    near: Position | None = None
    radius: PositiveFloat | None = None
    period: Period | None = None
    tz: ZoneInfo = ZoneInfo("UTC")
    types: list[EventType] = Field(default_factory=list)
    verdicts: list[DetectionVerdict] = Field(default_factory=list)
    flags: list[Flag] = Field(default_factory=list)
    mmsi: list[Mmsi] = Field(default_factory=list)
    watchlist: Name | None = None
    not_on: Name | None = None

    @model_validator(mode="after")
    def _askable(self) -> Self:
        if self.regions and self.geometry:
            raise ValueError("give `regions` or `geometry`, not both")
        if not (self.regions or self.geometry or self.near or self.mmsi or self.watchlist):
            raise ValueError("give `regions`, `geometry`, `near`, `mmsi` or `watchlist`")
        if (self.near is None) != (self.radius is None):
            raise ValueError("give `near` and `radius` together")
        if self.types and self.resource != "events":
            raise ValueError("only events have `types`")
        return self

    def body(self, now: datetime) -> Json:
        fields = {"regions", "geometry", "buffer", "near", "radius", "tz"}
        fields |= {"types", "flags", "mmsi", "watchlist", "not_on"}
        fields |= {"verdicts"} if self.verdicts else set()  # Only events have the field.
        body = self.model_dump(mode="json", include=fields, exclude_none=True)
        if self.period:
            start, end = period_span(self.period, self.tz, now)
            body |= {"from": start.isoformat(), "to": end.isoformat()}
        return body

    async def ask(self, stage: Stage, action: str = "search", **more: Any) -> Reference:
        try:
            return await fetch(stage, f"{self.resource}/{action}", self.body(stage.began) | more)
        except Refused as error:
            raise Unmeasurable(f"The reference query was refused: {error}") from None

    async def reference(self, stage: Stage) -> Reference:
        reference = await self.ask(stage)
        if reference.status == "no_coverage":
            raise Unmeasurable(
                "The reference query has no coverage: the data lacks the place, the period or"
                " the vessel that this scenario needs."
            )
        return reference
