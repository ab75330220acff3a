"""Search and aggregate, for each resource. They are POSTs because a query can hold an outline."""

from typing import Any

from fastapi import APIRouter, Response

from mothership import service
from skylight_api import describing, queries
from skylight_api.answering import paging
from skylight_api.queries import Model
from skylight_api.records import Page
from skylight_api.web import pictures, writing
from skylight_api.web.context import Caller, Calling
from skylight_api.web.routes import ROUTES, Route
from skylight_api.wording import Language

router = APIRouter(prefix="/v1", tags=["queries"])


async def _answer(caller: Caller, route: Route, query: queries.Query) -> Response:
    def work() -> Response:
        pager, notes = caller.backend.pager(), caller.backend.notes()
        with caller.answerer(query) as answerer:
            version = answerer.source.version
            page = pager.page(
                caller.viewer, route.path, query, version, lambda: route.answer(answerer, query)
            )
            response = _write(page, route.record, caller.language)
            if query.cursor is None and service.wants_receipt(caller.request):
                picture = pictures.offer(caller, notes, route, query, page.answer, answerer)
                receipt = describing.describe(route.resource, query, page.answer, picture)
                service.add_receipt(response, receipt)
            return response

    return await caller.in_turn(await caller.lane_for(query), work)


def _write(page: paging.Page, record: type[Model], language: Language) -> Response:
    rest = writing.page_without_items(page.answer, page.next)
    return writing.listing(writing.records(page.rows, record, language), language, rest)


def _add(route: Route) -> None:
    async def answer(caller: Calling, query: Any) -> Response:
        return await _answer(caller, route, query)

    answer.__annotations__["query"] = route.query
    record: Any = route.record
    router.post(
        route.path,
        name=f"{route.action} {route.resource}",
        description=route.query.__doc__,
        response_model=Page[record],
    )(answer)


for _route in ROUTES:
    _add(_route)
