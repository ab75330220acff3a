"""What a route needs: the service's parts, and who is asking."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, TypeVar
from weakref import WeakValueDictionary

import duckdb
import httpx
from fastapi import Depends, Request

from mothership.service import SignedIn, Turns, User, while_connected
from skylight_api import stopping
from skylight_api.answering.answers import Answerer
from skylight_api.answering.paging import Pager
from skylight_api.drawing.notes import Notes
from skylight_api.errors import TooManyResults, Unavailable
from skylight_api.live.accounts import Accounts
from skylight_api.live.graphql import Skylight
from skylight_api.live.source import LiveSource
from skylight_api.queries import Query
from skylight_api.scope import Owner, Viewer
from skylight_api.settings import Settings
from skylight_api.source import Source
from skylight_api.store import Store, lists
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.partitions import Partition
from skylight_api.store.results import SharedResults
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from skylight_api.web.lanes import Lane
from skylight_api.wording import Language, Text

T = TypeVar("T")

QUERIES_AT_ONCE = 3
"""Concurrent queries of the local store. Each may take DuckDB's share of memory."""
LIVE_QUERIES_AT_ONCE = 8
LIST_REQUESTS_AT_ONCE = 16
"""Many, because a change waits while one of its owner's loads is removed."""
WRITERS_AT_ONCE = 2
EXPORTS_AT_ONCE = 3
"""Each holds its whole result while it is sent."""
LOADS_AT_ONCE = 2
"""A user has one at a time, so nobody waits for one other user. The pod has memory for both."""


class Backend:
    """What all requests share: the store, the live source, and the queues for heavy work."""

    def __init__(self, settings: Settings, store: Store, live_http: httpx.Client) -> None:
        self.settings, self.store, self.live_http = settings, store, live_http
        self.accounts = Accounts.open(settings, store)
        seconds = settings.skylight_query_seconds
        self.local_lane = Lane("local_queries", QUERIES_AT_ONCE, seconds)
        self.live_lane = Lane("live_queries", LIVE_QUERIES_AT_ONCE, seconds)
        self.list_lane = Lane("list_requests", LIST_REQUESTS_AT_ONCE, seconds)
        # Apart from the queries, so that a user's next search does not wait for a file or picture.
        self.writing_lane = Lane("writing", WRITERS_AT_ONCE, seconds)
        self.exports = Turns("exports", total=EXPORTS_AT_ONCE, per_user=1, waiting=16)
        # One upload or removal for each user, so that nobody can fill the queues behind this.
        self.load_requests = Turns("uploads", total=8, per_user=1, waiting=16)
        self._loads = Turns("loads", total=LOADS_AT_ONCE, per_user=1, waiting=16, rests=True)
        self._load_locks: WeakValueDictionary[Owner, asyncio.Lock] = WeakValueDictionary()
        shared = partial(SharedResults, store)
        self._pagers: Callable[[str], Pager] = lru_cache(1)(lambda last: Pager(shared(last)))
        self._notes: Callable[[str], Notes] = lru_cache(1)(lambda last: Notes(shared(last)))
        # A live query that is stopped ends before its next call to Skylight.
        live_http.event_hooks["request"].append(lambda request: stopping.check())

    @contextlib.asynccontextmanager
    async def turn_to_load(self, user: str, owner: Owner) -> AsyncIterator[None]:
        """Wait until this user may add or remove a load of that owner.

        One owner's loads run one after another, since two at once would each detect events without
        the other's rows. That wait comes first, or two members of an organisation would hold both
        turns while only one of them worked.
        """
        async with self._load_locks.setdefault(owner, asyncio.Lock()), self._loads.take(user):
            yield

    def pager(self) -> Pager:
        """Return the cache of paged answers, which is new after each erasure.

        Call this before taking a snapshot, or an answer from before an erasure could be kept.
        """
        return self._pagers(self.store.last_erasure())

    def notes(self) -> Notes:
        """Return what recent results' pictures show. An erasure clears it as it does `pager`."""
        return self._notes(self.store.last_erasure())

    def skylight(self, token: str) -> Skylight:
        return Skylight(self.live_http, self.settings.skylight_live_url, token)


@dataclass(frozen=True)
class Caller:
    backend: Backend
    user: User
    viewer: Viewer
    request: Request

    @property
    def language(self) -> Language:
        return language_of(self.request)

    async def in_turn(self, lane: Lane, work: Callable[[], T]) -> T:
        """Do the work in one of the lane's threads, and stop it if the client leaves."""
        return await while_connected(self.request, lane.run(self.user.id, work))

    async def lane_for(self, query: Query) -> Lane:
        is_live = await asyncio.to_thread(self._is_live, query)  # It may have to ask the bucket.
        return self.backend.live_lane if is_live else self.backend.local_lane

    @contextlib.contextmanager
    def answerer(self, query: Query) -> Iterator[Answerer]:
        """Open the source that the query asks for, at one state of the data."""
        backend, user = self.backend, self.viewer.user
        with self.snapshot() as snapshot:
            source: Source = LocalSource(snapshot)
            if self._is_live(query):
                source = LiveSource(backend.skylight(backend.accounts.token(user)), user, source)
            link_ids = LinkIds({each.owner: each for each in snapshot.manifests})
            yield Answerer(
                source, lists.watchlists(snapshot), backend.settings.public_url, link_ids
            )

    def _is_live(self, query: Query) -> bool:
        if query.source is None:
            return self.backend.accounts.has(self.viewer.user)
        return query.source == "live"

    def partition(self, owner: str) -> Partition:
        return self.backend.store.partition(self.viewer.acting_for(owner))

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        partitions = [self.backend.store.partition(owner) for owner in self.viewer.owners]
        snapshot = Snapshot.take(partitions)
        try:
            yield snapshot
        except duckdb.OutOfMemoryException:
            raise TooManyResults(
                Text(
                    "The query needs too much memory. Narrow the search.",
                    "La consulta necesita demasiada memoria. Acote la búsqueda.",
                )
            ) from None
        except (FileNotFoundError, duckdb.IOException):
            if Snapshot.take(partitions).version == snapshot.version:
                raise
            raise Unavailable(
                Text(
                    "Data was removed during the query. Try again.",
                    "Se eliminaron datos durante la consulta. Inténtelo de nuevo.",
                )
            ) from None


def language_of(request: Request) -> Language:
    return Language.accepted(request.headers.get("accept-language", ""))


async def _caller(request: Request, user: SignedIn) -> Caller:
    backend: Backend = request.app.state.backend
    viewer = Viewer.of(user.id, user.claims, backend.settings.skylight_org_claim)
    return Caller(backend, user, viewer, request)


Calling = Annotated[Caller, Depends(_caller)]
