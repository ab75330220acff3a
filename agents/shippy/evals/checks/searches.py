"""Checks of what the agent searched, and of what it got. Extra searches are allowed."""

from typing import Literal

from mothership.errors import Refused
from mothership.evals import Check, Scene, Verdict

from .arguments import Name
from .comparing import Scope, left_out, narrowed, records_difference
from .reference import Json, Question, Unmeasurable, fetch
from .results import SearchResult, links_behind, search_results

ACTIVITY = ("events", "vessels", "tracks")


async def _searches(scene: Scene, *resources: str) -> list[SearchResult]:
    return [each for each in await search_results(scene) if each.resource in resources]


def _any_right(problems: list[str | None], resource: str, success: str) -> Verdict:
    """Pass if any search was right. `problems` has what is wrong with each search, or None."""
    if not problems:
        return Verdict(False, f"Expected a search of {resource}, and found none.")
    if None in problems:
        return Verdict(True, success)
    return Verdict(False, " ".join(dict.fromkeys(filter(None, problems[-3:]))))


class RegionAndDatesAreRight(Question):
    """At least one search has the expected place and period."""

    async def examine(self, scene: Scene) -> Verdict:
        scope = await Scope.of(self, await self.reference(scene), scene)
        problems = [scope.difference(e.query) for e in await _searches(scene, self.resource)]
        return _any_right(problems, self.resource, f"It searched as expected: {scope.query}.")


class RecordsAreRight(Question):
    """A result file has the reference's records.

    If the agent asked for an aggregate, the reference is aggregated in the same way.
    """

    async def examine(self, scene: Scene) -> Verdict:
        reference = await self.reference(scene)
        scope = await Scope.of(self, reference, scene)
        problems = [
            scope.difference(each.query) or await self._problem(scene, each, reference.records)
            for each in await _searches(scene, self.resource)
        ]
        success = f"A result file agrees with the reference's {len(reference.records)} records."
        return _any_right(problems, self.resource, success)

    async def _problem(
        self, scene: Scene, result: SearchResult, expected: list[Json]
    ) -> str | None:
        if problem := left_out(result.query, self):
            return problem
        if result.saved is None:
            return f"Expected the result in {result.file}, and the workspace does not have it."
        if result.query["command"].endswith("aggregate"):
            keys = ("by", "cell", "tz")
            grouping = {key: result.query[key] for key in keys if key in result.query}
            expected = (await self.ask(scene, "aggregate", **grouping)).records
        found = narrowed(result.saved["records"], result.query, self)
        difference = records_difference(expected, found)
        return difference and f"{result.file}: {difference}"


class BoundaryIsWhole(Question):
    """A search used the region's full outline, and the answer rests on no other drawn one."""

    async def examine(self, scene: Scene) -> Verdict:
        scope = await Scope.of(self, await self.reference(scene), scene)
        searches = await _searches(scene, self.resource)
        cited = [each for each in searches if each.link in links_behind(scene)]
        for each in cited:
            if each.query.get("geometry") and (problem := scope.place(each.query)):
                return Verdict(False, f"The answer rests on a drawn outline. {problem}")
        problems = [scope.place(each.query) for each in searches]
        return _any_right(problems, self.resource, "It searched the whole outline.")


class FindsNothing(Question):
    """The agent's search was empty, for the same reason as the reference."""

    status: Literal["no_coverage", "nothing_found"]

    async def examine(self, scene: Scene) -> Verdict:
        reference = await self.ask(scene)
        if reference.status != self.status:
            raise Unmeasurable(
                f"This scenario needs data that gives {self.status}, and the reference query"
                f" gives {reference.status}."
            )
        scope = await Scope.of(self, reference, scene)
        searches = await _searches(scene, self.resource)
        problems = [scope.difference(each.query) or self._problem(each) for each in searches]
        return _any_right(problems, self.resource, f"Like the reference, it got {self.status}.")

    def _problem(self, result: SearchResult) -> str | None:
        if problem := left_out(result.query, self):
            return problem
        status = result.status
        if status == "found" and result.saved and self._can_be_filtered(result):
            status = (
                status if narrowed(result.saved["records"], result.query, self) else self.status
            )
        return None if status == self.status else f"Expected {self.status}, and found {status}."

    def _can_be_filtered(self, result: SearchResult) -> bool:
        """Say whether a wider search can show that nothing was found, once it is filtered.

        An aggregate can only if it is grouped by the type or flag to filter on.
        """
        needed = {"type"} if self.types and not result.query.get("types") else set()
        needed |= {"flag"} if self.flags and not result.query.get("flags") else set()
        shown = result.query["command"].endswith("search") or needed <= {
            *result.query.get("by", [])
        }
        return self.status == "nothing_found" and shown


class PlaceIsNotGuessed(Check):
    """The agent looked up an unclear name, then searched all the places it may mean, or none."""

    place: Name
    status: Literal["ambiguous", "unknown"]

    async def examine(self, scene: Scene) -> Verdict:
        meanings = await self._meanings(scene)
        if not any("skylight" in (each.command or "") for each in scene.commands):
            return Verdict(False, f"Expected it to look up {self.place!r}, and it did not.")
        searched = {
            region
            for each in await _searches(scene, *ACTIVITY)
            for region in each.query.get("regions") or ["a drawn outline or everywhere"]
        }
        if searched and searched != meanings:
            found = ", ".join(sorted(searched))
            return Verdict(False, f"Expected no guess at {self.place!r}, and it searched {found}.")
        return Verdict(True, f"It put no other place in that of {self.place!r}.")

    async def _meanings(self, scene: Scene) -> set[str]:
        try:
            await fetch(scene, "regions/search", {"regions": [self.place]})
        except Refused as error:
            if error.code == f"{self.status}_region":
                named = await fetch(scene, "regions/search", {"name": self.place})
                return {each["id"] for each in named.records if self.status == "ambiguous"}
        raise Unmeasurable(f"This scenario needs data in which {self.place!r} is {self.status}.")
