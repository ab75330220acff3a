"""What `skylight-api` prints. Much of it is quoted from files, so it is never markup."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from skylight_api.alerting.stored import BOOK
from skylight_api.reading import contents
from skylight_api.scope import Owner
from skylight_api.store.erasing import Erased
from skylight_api.store.manifest import Load


def harmless(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def lines(texts: Iterable[str]) -> None:
    for text in texts:
        print(harmless(text))


@contextlib.contextmanager
def progress_bar() -> Iterator[contents.Progress]:
    """Show a progress bar, if standard error is a terminal."""
    parts = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(
        *parts, TimeElapsedColumn(), console=console, transient=True, disable=hidden
    ) as bar:
        task = bar.add_task("Waiting for the store", total=1.001)  # At its total, the clock stops.
        yield lambda step, done: bar.update(task, description=harmless(step), completed=done)


def table_of(loads: Sequence[Load]) -> list[str]:
    if not loads:
        return ["Nothing has been loaded for this owner."]
    width = max(24, *(len(_holds(each)) for each in loads))
    heading = f"{'LOAD':>5}  {'LOADED (UTC)':16}  {'ROWS':>11}  {'HOLDS':{width}}  FILE"
    return [heading] + [
        f"{e.number:>5}  {e.at:%Y-%m-%d %H:%M}  {e.rows:>11,}  {_holds(e):{width}}  {_source(e)}"
        for e in loads
    ]


def account_of(owner: Owner, erased: Erased) -> list[str]:
    if not erased.files:
        return [f"The store has nothing of {owner}. An id must match exactly, case included."]
    figures = {
        "load{s}": sum(len(each.loads) for each in erased.manifests),
        "area{s}": sum(len(each.areas) for each in erased.manifests),
        "watch list{s}": sum(len(each.watchlists) for each in erased.manifests),
        "alert{s}": sum(len(each.alert_files.keys() - {BOOK}) for each in erased.manifests),
        "linked Skylight account, whose token stays valid at Skylight": int(erased.account),
        "derived day{s} on other partitions, to be made again without it": erased.derived_elsewhere,
        f"file{{s}}, of {erased.size:,} bytes": erased.files,
    }
    counted = (f"{n:>12,} {what.format(s='s' * (n > 1))}" for what, n in figures.items() if n)
    return [f"Erased {owner}:", *counted]


def _source(load: Load) -> str:
    if not load.heard:
        return load.name
    breaks = len(load.heard) - 1
    outages = f", after {breaks} outage{'s' * (breaks > 1)}" if breaks else ""
    return f"{load.name} (a feed, last heard {load.heard[-1].end:%Y-%m-%d %H:%M}{outages})"


def _holds(load: Load) -> str:
    if load.first:
        kind = "detections, " if load.detections else ""
        return f"{kind}{load.first:%Y-%m-%d} to {load.last:%Y-%m-%d}"
    return "boundaries" if load.rows else "no positions"
