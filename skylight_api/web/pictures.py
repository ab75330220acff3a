"""Offers a picture with each receipt, and draws it if the broker comes for it.

A search only notes what its picture would show. That note is kept in memory, so the picture does
not change with the data. Once the note is gone, the query in the picture's path is run again, but
only on the state of the data that it first saw.
"""

import asyncio
import base64
import hashlib
import zlib
from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from skylight_api import drawing, queries
from skylight_api.answering.answers import Answer, Answerer, Resource
from skylight_api.describing.drafts import DraftPicture
from skylight_api.drawing import subjects
from skylight_api.drawing.notes import Note, Notes
from skylight_api.drawing.subjects import Subject
from skylight_api.errors import NotFound
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from skylight_api.web import writing
from skylight_api.web.context import Caller, Calling
from skylight_api.web.routes import ROUTES, Route
from skylight_api.wording import ENGLISH, SPANISH, Text

router = APIRouter(prefix="/v1", tags=["pictures"])

MAX_RECIPE_BYTES = 32 << 10
MAX_PACKED_CHARS = 2000
"""A longer query is left out of the path, and its picture lasts only as long as the note."""
GONE = Text(
    "That picture is not yours, or the data has changed since its search. Search again.",
    "Esa imagen no es suya, o los datos han cambiado desde su búsqueda. Busque de nuevo.",
)
HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "default-src 'none'"}
BY_QUERY = {(each.resource, each.query): each for each in ROUTES}
BY_ACTION = {(each.resource, each.action): each for each in ROUTES}


def offer(
    caller: Caller,
    notes: Notes,
    route: Route,
    query: queries.Query,
    answer: Answer,
    answerer: Answerer,
) -> DraftPicture | None:
    """Note what the result's picture shows, and return where it is. Some results have none."""
    if not subjects.is_drawable(answer):
        return None
    subject, source = subjects.of(route.resource, query, answer), answerer.source
    if not isinstance(source, LocalSource):  # It cannot be asked again for the same result.
        if subject is None:
            return None
        id = _id(caller, route.resource, b"", source.version)
        notes.keep(caller.viewer, id, Note(subject, b""))
        return DraftPicture(_path(route, id), "", subject.description)
    if subject is None:
        query = subjects.with_places(route.resource, query, answer)
    placed = BY_QUERY[route.resource, type(query)]
    if subject is None and source.snapshot.is_fed:  # The data will have changed in seconds.
        subject = subjects.of(route.resource, query, placed.answer(answerer, query))
    recipe = _recipe(placed, query)
    id = _id(caller, route.resource, recipe, _state(source.snapshot, query))
    notes.keep(caller.viewer, id, Note(subject, recipe))
    kind: subjects.Kind = "cells" if "cell" in getattr(query, "by", ()) else route.resource
    description = subject.description if subject else subjects.DESCRIPTIONS[kind]
    packed = _pack(recipe)
    return DraftPicture(_path(route, id), f"&query={packed}" if packed else "", description)


async def _picture(caller: Caller, resource: Resource, id: str, packed: str) -> Response:
    notes = caller.backend.notes()
    note = await caller.in_turn(caller.backend.list_lane, lambda: notes.find(caller.viewer, id))
    note = note or Note(None, _unpack(packed))
    subject = note.subject
    if subject is None:
        again = partial(_again, caller, resource, id, note.recipe)
        subject = await caller.in_turn(caller.backend.local_lane, again)
        await asyncio.to_thread(notes.keep, caller.viewer, id, replace(note, subject=subject))
    # Its numbers are written as those of the receipt beside it are, whatever the reader's region.
    language = SPANISH if caller.language.name == "es" else ENGLISH
    try:
        lane = caller.backend.writing_lane
        drawn = await caller.in_turn(lane, lambda: drawing.draw(subject, language))
    except FileNotFoundError:  # An outline is read only now.
        raise NotFound(GONE) from None
    return Response(drawn, headers=writing.headers(language) | HEADERS, media_type="image/svg+xml")


def _again(caller: Caller, resource: Resource, id: str, recipe: bytes) -> Subject:
    """Run the query again, if the id shows that this user ran it on the data as it is now."""
    action, _, fields = recipe.partition(b" ")
    try:
        route = BY_ACTION[resource, action.decode()]
        query = route.query.model_validate_json(fields).model_copy(update={"source": "local"})
    except (KeyError, ValueError):
        raise NotFound(GONE) from None
    with caller.answerer(query) as answerer:
        assert isinstance(answerer.source, LocalSource)
        if id != _id(caller, resource, recipe, _state(answerer.source.snapshot, query)):
            raise NotFound(GONE)
        subject = subjects.of(resource, query, route.answer(answerer, query))
    if subject is None:
        raise NotFound(GONE)
    return subject


def _state(snapshot: Snapshot, query: queries.Query) -> str:
    """Return a value that changes with whatever the query reads.

    An agent often saves an area or a watch list after a search, which must not cost its picture.
    """
    manifests = snapshot.manifests.values()
    read: list[object] = [snapshot.rows_version]
    if (
        isinstance(query, queries.RegionQuery)
        or query.regions
        or "region" in getattr(query, "by", ())
    ):
        read += [(each.areas, [load.regions for load in each.loads]) for each in manifests]
    if isinstance(query, queries.ProfileSearch) or (
        isinstance(query, queries.ActivityQuery) and (query.watchlist or query.not_on)
    ):
        read += [each.watchlists for each in manifests]
    return repr(read)


def _id(caller: Caller, resource: Resource, recipe: bytes, state: str) -> str:
    """Hash all that decides a picture. It needs no secret: a forged id draws the forger's data."""
    about = ascii([caller.viewer, resource, state]).encode()
    return hashlib.sha256(about + recipe).hexdigest()[:32]


def _path(route: Route, id: str) -> str:
    return f"{router.prefix}/{route.resource}/picture?id={id}"


def _recipe(route: Route, query: queries.Query) -> bytes:
    # With `cells_across`, the query's `cell` is only a default, and the two cannot both be given.
    unused = {"limit", "cursor", *(["cell"] if getattr(query, "cells_across", None) else [])}
    fields = query.model_dump_json(exclude=unused, exclude_defaults=True)
    return f"{route.action} {fields}".encode()


def _pack(recipe: bytes) -> str:
    if len(recipe) > MAX_RECIPE_BYTES:
        return ""
    packed = base64.urlsafe_b64encode(zlib.compress(recipe)).decode()
    return packed if len(packed) <= MAX_PACKED_CHARS else ""


def _unpack(packed: str) -> bytes:
    try:
        return zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed), MAX_RECIPE_BYTES)
    except (ValueError, zlib.error):
        raise NotFound(GONE) from None


def _add(resource: Resource) -> None:
    @router.get(
        f"/{resource}/picture",
        name=f"draw {resource}",
        response_class=Response,
        responses={200: {"content": {"image/svg+xml": {}}}},
    )
    async def picture(
        caller: Calling,
        id: Annotated[str, Query(max_length=64)],
        query: Annotated[str, Query(max_length=MAX_PACKED_CHARS)] = "",
    ) -> Response:
        """A map of one result, for the user who got it. Its receipt has the whole path."""
        return await _picture(caller, resource, id, query)


for _resource in dict.fromkeys(each.resource for each in ROUTES):
    _add(_resource)
