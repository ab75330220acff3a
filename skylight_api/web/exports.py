"""Sends the whole result of a query as a CSV or a GeoJSON file, as the command writes them.

The query ends before the first byte is sent, so its errors are ordinary problems. After that, a
failure breaks the connection, and no client can take the part that it has for the whole.
"""

import io
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from skylight_api import stopping
from skylight_api.answering.answers import Answer
from skylight_api.queries import Model, RegionSearch
from skylight_api.web import writing
from skylight_api.web.context import Caller, Calling
from skylight_api.web.routes import ROUTES, Route
from skylight_api.wording import Language
from skylight_cli.formats import CsvWriter, GeoJsonWriter, facts_of

router = APIRouter(prefix="/v1", tags=["exports"])

Format = Literal["csv", "geojson"]
MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "geojson": "application/geo+json"}
CHUNK_CHARS = 256 << 10
"""About how much is written in one turn, after which other requests can have the thread."""
MOST_QUERY_CHARS = 300
"""A longer value of the query, such as a list of vessels, is cut, since every row repeats it."""
NOT_CONDITIONS = ("by", "cell", "cells_across", "partial_names", "with_geometry", "simplified")
WITH_QUERY = "End each row of a CSV file with what was searched, in columns named `query_...`."


async def _in_turn(caller: Calling) -> AsyncIterator[Caller]:
    """Hold a place until the file is sent, since its result stays in memory until then."""
    async with caller.backend.exports.take(caller.user.id):
        yield caller


async def _export(
    caller: Caller, route: Route, query: Any, format: Format, *, with_query: bool
) -> StreamingResponse:
    if isinstance(query, RegionSearch):
        query = query.model_copy(update={"with_geometry": format == "geojson", "simplified": False})

    def find() -> Answer:
        with caller.answerer(query) as answerer:
            return route.answer(answerer, query)

    answer = await caller.in_turn(await caller.lane_for(query), find)
    conditions = _conditions(answer, caller.language) if with_query else {}
    chunks = _chunks(answer, route.record, format, caller.language, conditions)

    async def body() -> AsyncIterator[bytes]:
        while True:
            chunk = await caller.backend.writing_lane.run(caller.user.id, lambda: next(chunks, b""))
            if not chunk:
                return
            yield chunk

    saving = {"Content-Disposition": f'attachment; filename="{route.resource}.{format}"'}
    headers = writing.headers(caller.language) | saving
    return StreamingResponse(body(), headers=headers, media_type=MEDIA_TYPES[format])


def _conditions(answer: Answer, language: Language) -> dict[str, str]:
    """Return the columns that say what was searched. The area is given by name as well."""
    boundaries = (
        each.model_dump(mode="json", context=language) for each in answer.provenance.boundaries
    )
    fields = {"area": [each["name"] for each in boundaries]} | answer.query
    columns = {}
    for name, value in fields.items():
        if name not in NOT_CONDITIONS and value != []:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            cut = "…" if len(text) > MOST_QUERY_CHARS else ""
            columns[f"query_{name}"] = text[:MOST_QUERY_CHARS] + cut
    return columns


def _chunks(
    answer: Answer,
    record: type[Model],
    format: Format,
    language: Language,
    conditions: dict[str, str],
) -> Iterator[bytes]:
    """Yield the file in parts, none of them empty."""
    text = io.StringIO(newline="")
    writer: CsvWriter | GeoJsonWriter
    if format == "csv":
        text.write("\N{BYTE ORDER MARK}")  # Without it, Excel does not read the file as UTF-8.
        writer = CsvWriter(text, lambda: list(record.model_fields), conditions)
    else:
        writer = GeoJsonWriter(text)
    for each in writing.records(answer.rows, record, language):
        stopping.check()
        fields = each.model_dump(mode="json", exclude_unset=True, context=language)
        writer.add([fields], answer.query.get("cell"))
        if text.tell() >= CHUNK_CHARS:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    rest = writing.page_without_items(answer, None)
    page = rest.model_dump(mode="json", exclude_unset=True, context=language)
    writer.finish(facts_of(page, len(answer.rows), {}))
    yield text.getvalue().encode()


def _add(route: Route) -> None:
    async def export(
        caller: Annotated[Caller, Depends(_in_turn)],
        query: Any,
        format: Annotated[Format, Query(description="The kind of file.")] = "csv",
        *,
        with_query: Annotated[bool, Query(description=WITH_QUERY)] = False,
    ) -> StreamingResponse:
        return await _export(caller, route, query, format, with_query=with_query)

    export.__annotations__["query"] = route.query
    router.post(
        f"{route.path.removesuffix('/search')}/export",
        name=f"export {route.action} {route.resource}",
        description=f"All that `/v1{route.path}` finds, as one file, whatever `limit` is.",
        response_class=StreamingResponse,
        responses={200: {"content": {each: {} for each in MEDIA_TYPES.values()}}},
    )(export)


for _route in ROUTES:
    if _route.action != "profile":  # A profile is no row.
        _add(_route)
