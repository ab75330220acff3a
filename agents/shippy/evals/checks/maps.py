"""Checks of the map that the answer links to, and of the map beside the chat."""

from mothership import http_clients
from mothership.errors import Refused
from mothership.evals import Scene, Verdict

from .comparing import Scope, narrowed, records_difference
from .reference import Json, Question, Reference, Unmeasurable, fetch
from .results import links_behind, links_in, read_link, search_results


class LinkOpens(Question):
    """A link of the answer's or of its cards shows the reference's records, and none is edited."""

    async def examine(self, scene: Scene) -> Verdict:
        reference = await self.reference(scene)
        given = links_behind(scene)
        if not given:
            return Verdict(False, f"Expected a link like {reference.link}, and found none.")
        issued = {each.link for each in await search_results(scene)}
        edited = [each for each in links_in(scene.answer) if each not in issued]
        if edited:
            return Verdict(False, f"Expected a result's own link, and no result has {edited[0]}")
        await scene.cache.get("map page", lambda: _open_page(scene))
        problems = [await self._problem(scene, each, reference) for each in given]
        if None in problems:
            return Verdict(True, f"The link opens on the {len(reference.records)} records.")
        return Verdict(False, f"The link shows something else. {problems[0]}")

    async def _problem(self, scene: Scene, link: str, reference: Reference) -> str | None:
        page, found = (each.partition("#")[0] for each in (reference.link or link, link))
        if found != page:
            return f"Expected the page {page}, and found {found}."
        return await _difference(scene, self, reference, *read_link(link))


class MapShows(Question):
    """The agent set the map beside the chat to show the reference's records."""

    async def examine(self, scene: Scene) -> Verdict:
        reference = await self.reference(scene)
        state = {key: value for turn in scene.turns for key, value in turn.state.items()}
        if not state:
            return Verdict(False, "Expected a change to the map, and found none.")
        layers = state.get("layers", [self.resource]) or []
        if self.resource not in layers and not (self.resource == "events" and "effort" in layers):
            return Verdict(False, f"Expected the layer {self.resource}, and found {layers}.")
        problem = await _difference(scene, self, reference, self.resource, self._query(state))
        return Verdict(not problem, problem or "The map shows the reference's records.")

    def _query(self, state: Json) -> Json:
        filters = dict(state.get("filters") or {})
        filters.pop("cell", None)  # It changes how the records are drawn, and not which.
        event_types = filters.pop("event_types", None)
        if not event_types and "events" not in (state.get("layers") or ["events"]):
            event_types = ["fishing"]  # All that the effort layer shows with no type given.
        types = event_types if self.resource == "events" else filters.pop("vessel_types", None)
        query = filters | {"types": types, "geometry": state.get("drawn")}
        for end, clock in (("from", "00:00:00"), ("to", "23:59:59.999999")):
            moment = (state.get("time") or {}).get(end)
            query[end] = moment and (moment if "T" in moment else f"{moment}T{clock}Z")
        return {name: value for name, value in query.items() if value}


async def _difference(
    scene: Scene, question: Question, reference: Reference, resource: str, query: Json
) -> str | None:
    if resource != question.resource:
        return f"Expected {question.resource}, and found {resource}."
    try:
        shown = await fetch(scene, f"{resource}/search", query)
    except Refused as error:
        return f"Expected a valid query, and the API refuses it: {error}"
    scope = await Scope.of(question, reference, scene)
    wrong_scope = scope.difference(shown.query | {"geometry": query.get("geometry")})
    records = narrowed(shown.records, shown.query, question)
    return wrong_scope or records_difference(reference.records, records)


async def _open_page(scene: Scene) -> None:
    """Check that the broker serves the map. An address that the agent wrote is never fetched."""
    async with http_clients.create(timeout=30) as http:
        page = await http.get(f"{scene.user.url}/map")
    if page.status_code != 200:
        raise Unmeasurable(
            f"No link can open: {page.url} answers {page.status_code}. {page.text[:200].strip()}"
        )
