"""Search and aggregate, for each resource. They are POSTs because a query can hold an outline."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import pyarrow as pa
from fastapi import APIRouter, Response

from mothership import service
from skylight_api import describing, queries
from skylight_api.answering import paging
from skylight_api.answering.answers import Answer, Answerer, Resource
from skylight_api.describing import event_rules
from skylight_api.errors import ResultsChanged
from skylight_api.live.source import LiveSource
from skylight_api.queries import Model
from skylight_api.records import Event, Group, Page, Position, Profile, Region, Vessel
from skylight_api.source import Source
from skylight_api.store import lists
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.source import LocalSource
from skylight_api.web import writing
from skylight_api.web.context import Caller, Calling
from skylight_api.wording import Language, Text

router = APIRouter(prefix="/v1", tags=["queries"])

Q = TypeVar("Q", bound=queries.Query)

ROWS_AT_ONCE = 20
"""Few, because no other thread runs while Arrow turns a batch into Python objects."""


async def _answer(
    caller: Caller,
    resource: Resource,
    route: str,
    query: Q,
    record: type[Model],
    answer: Callable[[Answerer, Q], Answer],
) -> Response:
    backend, user = caller.backend, caller.viewer.user
    live = query.source == "live" or (query.source is None and backend.accounts.has(user))

    def work() -> Response:
        pager = backend.pager()
        with caller.snapshot() as snapshot:
            source: Source = LocalSource(snapshot)
            if live:
                source = LiveSource(backend.skylight(backend.accounts.token(user)), user, source)
            watchlists = lists.watchlists(snapshot)
            link_ids = LinkIds({each.owner: each for each in snapshot.manifests})
            answerer = Answerer(source, watchlists, backend.settings.public_url, link_ids)
            page = pager.page(
                caller.viewer, route, query, source.version, lambda: answer(answerer, query)
            )
            response = _write(page, record, caller.language)
            if query.cursor is None and service.wants_receipt(caller.request):
                service.add_receipt(response, describing.describe(resource, query, page.answer))
            return response

    return await caller.in_turn(backend.live_lane if live else backend.local_lane, work)


def _write(page: paging.Page, record: type[Model], language: Language) -> Response:
    answer = page.answer
    rest: Page[Model] = Page(
        items=[],
        next=page.next,
        count=len(answer.rows),
        total=answer.total,
        query=answer.query,
        provenance=answer.provenance,
        link=answer.link,
        link_readers=answer.link_readers,
        names=answer.names,
    )
    try:
        return writing.listing(_records(page, record, language), language, rest)
    except FileNotFoundError:  # An outline is read only now, for its own page.
        raise ResultsChanged(
            Text(
                "A region was removed since the first page. Start again.",
                "Se eliminó una región desde la primera página. Empiece de nuevo.",
            )
        ) from None


def _records(page: paging.Page, record: type[Model], language: Language) -> Iterator[Model]:
    if isinstance(page.rows, pa.Table):
        public = [name for name in page.rows.column_names if name in record.model_fields]
        for batch in page.rows.select(public).to_batches(ROWS_AT_ONCE):
            for row in batch.to_pylist():
                yield record.model_validate(event_rules.reword(row, language))
    else:
        yield from page.rows.as_records()


def _add(
    resource: Resource,
    action: str,
    query_type: type[Q],
    record: Any,
    answer: Callable[[Answerer, Q], Answer],
) -> None:
    path = f"/{resource}/{action}"

    async def route(caller: Calling, query: Any) -> Response:
        return await _answer(caller, resource, path, query, record, answer)

    route.__annotations__["query"] = query_type
    router.post(
        path,
        name=f"{action} {resource}",
        description=query_type.__doc__,
        response_model=Page[record],
    )(route)


_add("events", "search", queries.EventSearch, Event, Answerer.events)
_add("events", "aggregate", queries.EventAggregate, Group, Answerer.events)
_add("vessels", "search", queries.PresenceSearch, Vessel, Answerer.vessels)
_add("vessels", "aggregate", queries.PresenceAggregate, Group, Answerer.vessels)
_add("vessels", "profile", queries.ProfileSearch, Profile, Answerer.profile)
_add("regions", "search", queries.RegionSearch, Region, Answerer.regions)
_add("regions", "aggregate", queries.RegionAggregate, Group, Answerer.regions)
_add("tracks", "search", queries.PresenceSearch, Position, Answerer.tracks)
_add("tracks", "aggregate", queries.PresenceAggregate, Group, Answerer.tracks)
