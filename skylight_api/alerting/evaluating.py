"""Evaluates every owner's alerts, in rounds.

Each replica of the API does all of this by itself. A match fires in the commit that adds it to its
alert's journal, so a replica that comes second finds it there, and adds nothing.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeVar

import duckdb
import structlog

from skylight_api import stopping
from skylight_api.alerting import matching, screening, searching, stored, withdrawing
from skylight_api.alerting.searching import Meaning, View
from skylight_api.alerting.stored import Alert, Journal, Match, Opened, Problem
from skylight_api.errors import BadStore, MothershipError
from skylight_api.scope import Owner
from skylight_api.source import Selection
from skylight_api.store import Store
from skylight_api.store.manifest import Manifest
from skylight_api.store.partitions import Partition, retrying
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

logger = structlog.get_logger()
T = TypeVar("T")

DISCOVERY_SECONDS = 30
"""How often the store is listed, for owners whose first alert was added on another replica."""
FULL_SEARCH_SECONDS = 900
"""How often an alert is searched without the screen, if the data has changed."""
FULL_SEARCHES_SECONDS = 0.25
"""The time in each round for such searches. At least one is made."""
OWNER_SECONDS = 2.0
"""After this long, the rest of an owner's searches wait for the next round."""
SEARCH_SECONDS = 30

TOO_SLOW = Text(
    "Its search was stopped after {} seconds, or needed too much memory. Narrow it.",
    "Su búsqueda se detuvo a los {} segundos, o necesitaba demasiada memoria. Acótela.",
    "took_too_long",
).format(SEARCH_SECONDS)
FAILED = Text(
    "Its search failed, and will be tried again. The API's log has the cause.",
    "Su búsqueda falló y se repetirá. La causa está en el registro de la API.",
    "search_failed",
)

Rows = tuple[Partition, ...]
"""The partitions with positions that an alert sees. Alerts with the same ones share their news."""


@dataclass(frozen=True)
class _Progress:
    """The state of the data up to which an alert's matches are stored."""

    meaning: Meaning
    version: str
    searched_at: float
    """When it last had a full search."""
    searched_version: str
    failed: bool = False


@dataclass(frozen=True)
class _Outcome:
    opened: Opened
    loads: withdrawing.Loads
    progress: _Progress | None
    found: list[Match] = field(default_factory=list)
    problem: Text | None = None
    is_full: bool = True


@dataclass
class _Round:
    """What the alerts share in one round. Each partition is read once."""

    now: datetime
    manifests: dict[Partition, Manifest] = field(default_factory=dict)
    news: dict[Rows, tuple[str, screening.News | None]] = field(default_factory=dict)
    """Each with the version that it is new since."""
    found: dict[object, list[Match]] = field(default_factory=dict)
    full_searches_seconds: float = 0

    def snapshot(self, partitions: list[Partition]) -> Snapshot:
        for each in partitions:
            if each not in self.manifests:
                self.manifests[each] = each.read()
        return Snapshot({each: self.manifests[each] for each in partitions})


class Evaluator:
    """Runs rounds in one thread. `notice` and `stop_overdue` may be called from another."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._selections = searching.Selections()
        self._owners: set[Owner] = set()
        self._discovered_at = -math.inf
        self._progress: dict[str, _Progress] = {}
        self._seen: dict[Rows, tuple[str, screening.Seen]] = {}
        self._search: tuple[stopping.Job, float] | None = None

    def notice(self, owner: Owner) -> None:
        """Include an owner in the next round."""
        self._owners.add(owner)

    def stop_overdue(self) -> None:
        """Stop the current search if it is past its time."""
        if (search := self._search) and time.monotonic() > search[1]:
            search[0].stop()

    def run_round(self, now: datetime | None = None) -> list[Opened]:
        """Evaluate all alerts, and return them as they then are."""
        if time.monotonic() - self._discovered_at >= DISCOVERY_SECONDS:
            self._owners.update([each.owner for each in self._store.private_partitions()])
            self._discovered_at = time.monotonic()
        shared, alerts = _Round(now or datetime.now(UTC)), []
        for owner in list(self._owners):
            stopping.check()
            try:
                alerts += self._evaluate_owner(self._store.partition(owner), shared)
            except Exception:
                stopping.check()
                logger.exception("an owner's alerts were not evaluated", owner=owner.digest[:10])
        ids = {each.alert.id for each in alerts}
        self._progress = {id: each for id, each in self._progress.items() if id in ids}
        self._seen = {rows: each for rows, each in self._seen.items() if rows in shared.news}
        return alerts

    def _evaluate_owner(self, partition: Partition, shared: _Round) -> list[Opened]:
        self._owners.discard(partition.owner)  # Before the read, so that no `notice` is lost.
        shelf, alerts = stored.open_all(partition)
        shared.manifests[partition] = shelf.manifest
        if alerts:
            self._owners.add(partition.owner)
        views: dict[tuple[str, ...], tuple[View, withdrawing.Loads]] = {}
        outcomes, spent = [], 0.0
        for each in sorted(alerts, key=self._last_searched):
            sees = tuple(each.alert.organisations)
            if sees not in views:
                snapshot = shared.snapshot(each.partitions(self._store))
                views[sees] = View(snapshot), withdrawing.Loads(snapshot)
                self._news(views[sees][0], shared)  # Shared work is charged to no owner.
            view, loads = views[sees]
            began = time.monotonic()
            if not loads.support(each.journal):
                self._progress.pop(each.alert.id, None)
                withdrawing.check(self._store, partition, each)
            elif outcome := self._evaluate(each, view, loads, shared, spent < OWNER_SECONDS):
                outcomes.append(outcome)
            spent += time.monotonic() - began
        stale: set[str] = set()
        if any(_changes(e.opened.alert, e.opened.journal, e, shared.now) for e in outcomes):
            stale = _commit(partition, outcomes, shared.now)
            _, alerts = stored.open_all(partition)
        for outcome in outcomes:
            id = outcome.opened.alert.id
            self._progress.pop(id, None)
            if outcome.progress and id not in stale:
                self._progress[id] = outcome.progress
        return alerts

    def _last_searched(self, opened: Opened) -> float:
        progress = self._progress.get(opened.alert.id)
        return progress.searched_at if progress else -math.inf

    def _evaluate(
        self, opened: Opened, view: View, loads: withdrawing.Loads, shared: _Round, has_time: bool
    ) -> _Outcome | None:
        """Search for an alert's matches, as far as that is needed and there is time for it."""
        try:
            meaning = view.meaning(opened.alert)
        except searching.CannotFire as error:
            return _Outcome(opened, loads, None, problem=error.args[0])
        version, began = _version(view.snapshot), time.monotonic()
        last = self._progress.get(opened.alert.id)
        last = last if last and last.meaning == meaning else None
        is_due = last is not None and (
            began - last.searched_at >= FULL_SEARCH_SECONDS
            and shared.full_searches_seconds < FULL_SEARCHES_SECONDS
        )
        if last and not is_due and (last.version == version or last.failed):
            return None
        progress = _Progress(meaning, version, began, version)
        if last and last.searched_version == version and not (last.failed or opened.alert.problem):
            return _Outcome(opened, loads, progress, is_full=False)  # Old matches still expire.

        def search() -> _Outcome | None:
            selection = self._selections.of(meaning, view, opened.owner)
            keys = None if is_due else self._suspects(opened, selection, last, view, shared)
            if keys != frozenset() and not has_time:
                return None
            found = _search(meaning, selection, keys, view, shared)
            if last and keys is not None:
                return _Outcome(opened, loads, replace(last, version=version), found, is_full=False)
            return _Outcome(opened, loads, progress, found)

        try:
            return self._in_time(search)
        except Exception as error:
            stopping.check()
            if Snapshot.take(view.snapshot.manifests).version != view.snapshot.version and (
                isinstance(error, FileNotFoundError | duckdb.IOException)
            ):
                return None  # Data was removed during the search.
            return _Outcome(opened, loads, replace(progress, failed=True), problem=_explain(error))
        finally:
            shared.full_searches_seconds += is_due * (time.monotonic() - began)

    def _suspects(
        self,
        opened: Opened,
        selection: Selection,
        last: _Progress | None,
        view: View,
        shared: _Round,
    ) -> frozenset[int] | None:
        """Return the only vessels that need a search, or None if all do."""
        since, news = self._news(view, shared)
        if not (last and last.version == since and news and news.complete):
            return None
        if not selection.event_types <= screening.SCREENED:
            return None
        return news.suspects(selection, {each.event_id for each in opened.journal.matches})

    def _news(self, view: View, shared: _Round) -> tuple[str, screening.News | None]:
        rows, version = _rows(view.snapshot), _version(view.snapshot)
        if rows not in shared.news:
            since, before = self._seen.get(rows, ("", None))
            news = None
            if view.snapshot.days and since != version:
                news = screening.News(view.source, searching.window_start(shared.now), before)
                self._seen[rows] = version, news.seen
            shared.news[rows] = since, news
        return shared.news[rows]

    def _in_time(self, work: Callable[[], T]) -> T:
        """Do the work as a job of its own, which also stops with the round's."""
        job, outer = stopping.Job(), stopping.current() or stopping.Job()
        self._search = job, time.monotonic() + SEARCH_SECONDS
        try:
            with outer.interrupting(job.stop):
                return job.run(work)
        finally:
            self._search = None


def _rows(snapshot: Snapshot) -> Rows:
    return tuple(partition for partition, each in snapshot.manifests.items() if each.loads)


def _version(snapshot: Snapshot) -> str:
    """Return a value that changes with the data, and not with alerts, areas or watch lists."""
    numbers = [(each.last_number, len(each.loads)) for each in snapshot.manifests.values()]
    return f"{snapshot.rows_version} {[each for each in numbers if each[1]]}"


def _search(
    meaning: Meaning, selection: Selection, keys: frozenset[int] | None, view: View, shared: _Round
) -> list[Match]:
    """Search for those vessels. Alerts that mean the same and see the same share the result."""
    if keys == frozenset():
        return []
    asked = (meaning, _rows(view.snapshot), keys)
    if asked not in shared.found:
        narrowed = replace(selection, vessels=replace(selection.vessels, keys=keys))
        shared.found[asked] = searching.recent(view.source, narrowed, shared.now)
    return shared.found[asked]


def _explain(error: Exception) -> Text:
    if isinstance(
        error, stopping.Stopped | duckdb.InterruptException | duckdb.OutOfMemoryException
    ):
        return TOO_SLOW
    if isinstance(error, MothershipError) and not isinstance(error, BadStore):
        return Text.of(error.args[0]).coded(error.code)
    logger.error("an alert's search failed", exc_info=error)
    return FAILED


def _changes(
    alert: Alert, journal: Journal, outcome: _Outcome, now: datetime
) -> tuple[Alert, Journal] | None:
    """Return an alert and its journal with an outcome applied, if that changes either."""
    is_due = any(not matching.is_shown(each, now) for each in journal.matches[:1])
    if not (outcome.found or outcome.is_full or is_due):
        return None
    forgotten = journal.forgotten_until
    found = [each for each in outcome.found if not forgotten or each.start > forgotten]
    merged = matching.merge(journal.matches, found, alert.last_number, now)
    problem = outcome.problem or (searching.TOO_MANY if merged.overflows else None)
    changed = alert.but(last_number=merged.last_number)
    if problem or outcome.is_full:
        changed = changed.but(problem=Problem.of(problem) if problem else None)
    if merged.matches != journal.matches:
        return changed, journal.but(matches=merged.matches, basis=outcome.loads.basis())
    return (changed, journal) if changed != alert else None


@retrying
def _commit(partition: Partition, outcomes: list[_Outcome], now: datetime) -> set[str]:
    """Store the outcomes in one commit, and return the ids of the alerts to evaluate again."""
    stale = set()
    with stored.changing(partition) as draft:
        # The time of the commit, so that a match never appears behind one that was already shown.
        fired_at = max(now, datetime.now(UTC))
        for outcome in outcomes:
            alert = draft.alerts.get(outcome.opened.alert.id)
            if alert is None:
                continue
            journal = draft.before.journal(alert)
            dated = replace(outcome, found=[e.but(found_at=fired_at) for e in outcome.found])
            if not outcome.loads.support(journal):  # Another replica has seen other loads.
                stale.add(alert.id)
            elif changed := _changes(alert, journal, dated, now):
                draft.alerts[alert.id], draft.journals[alert.id] = changed
    return stale
