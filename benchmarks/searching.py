"""Asks a benchmark's store as the API would, and times contenders against each other."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from skylight_api import stopping
from skylight_api.answering.answers import Answer, Answerer
from skylight_api.queries import PresenceSearch
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource


def medians(rounds: int, *contenders: Callable[[], object]) -> list[float]:
    """They take turns, after one round that is not counted."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for times, contender in zip(seconds, contenders, strict=True):
            began = time.perf_counter()
            contender()
            times.append(time.perf_counter() - began)
    return [statistics.median(times[1:]) for times in seconds]


def ask(folder: Path, question: Callable[[Answerer], Answer]) -> pa.Table:
    """All that the API does for a query, short of writing JSON."""
    source = LocalSource(Snapshot.take([Store(folder / "db").partition(PUBLIC)]))
    return stopping.Job().run(lambda: question(Answerer(source, [], "")).rows)


def search(folder: Path) -> pa.Table:
    return ask(folder, lambda answerer: answerer.tracks(PresenceSearch(regions=["Zone"])))
