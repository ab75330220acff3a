"""Says which part of a search's period its feeds have missed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from skylight_api.source import LATEST
from skylight_api.store import outages
from skylight_api.store.outages import Outage
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

RETIRED = timedelta(days=30)
"""A feed that ended this long before a period is no longer missed in it."""

ONCE = Text(
    "The feed {} was not heard from {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC.",
    "La fuente {} no se recibió desde el {:%Y-%m-%d %H:%M} hasta el {:%Y-%m-%d %H:%M} UTC.",
    "feed_outage",
)
OFTEN = Text(
    "The feed {} had {} outages in this period, of {:,.1f} hours in all. The longest was from"
    " {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC.",
    "La fuente {} tuvo {} cortes en este periodo, de {:,.1f} horas en total. El más largo fue desde"
    " el {:%Y-%m-%d %H:%M} hasta el {:%Y-%m-%d %H:%M} UTC.",
    "feed_outage",
)
SINCE = Text(
    "The feed {} has not been heard since {:%Y-%m-%d %H:%M} UTC.",
    "La fuente {} no se recibe desde el {:%Y-%m-%d %H:%M} UTC.",
    "feed_silent",
)


def during(snapshot: Snapshot, start: datetime, end: datetime) -> list[Outage]:
    """List the outages that reach into a period. One with no end lasts until the present."""
    now = datetime.now(UTC).replace(tzinfo=None)
    missed_at = now if end == LATEST else start

    def counts(outage: Outage) -> bool:
        if outage.end:
            return outage.start < end and outage.end > start
        is_overdue = outage.start + outages.BRIEF < min(end, now)
        return is_overdue and missed_at < outage.start + RETIRED

    owners = snapshot.manifests.values()
    return [outage for each in owners for outage in outages.of(each.loads) if counts(outage)]


def warnings(found: Iterable[Outage], start: datetime, end: datetime) -> list[Text]:
    feeds: defaultdict[frozenset[int], list[Outage]] = defaultdict(list)
    for outage in found:
        feeds[outage.loads].append(outage)
    return [text for own in feeds.values() for text in _describe(own, start, end)]


def silent(snapshot: Snapshot) -> list[Text]:
    """Warn of each feed that is not being heard."""
    now = datetime.now(UTC).replace(tzinfo=None)
    return warnings(during(snapshot, now, LATEST), now, LATEST)


def absent(found: Iterable[Outage], start: datetime, end: datetime) -> set[int]:
    """Return the keys of the loads whose feeds missed all of the period."""
    whole = (e for e in found if e.start < start and (e.end is None or e.end > end))
    return {key for outage in whole for key in outage.loads}


def _describe(own: Sequence[Outage], start: datetime, end: datetime) -> list[Text]:
    """Describe one feed's outages: those that have ended, and the one that has not."""
    name = own[0].feed
    ended = [(min(e.end, end) - max(e.start, start), e.start, e.end) for e in own if e.end]
    texts = [SINCE.format(name, each.start) for each in own if each.end is None]
    if len(ended) > 1:
        hours = sum(length / timedelta(hours=1) for length, _, _ in ended)
        return [OFTEN.format(name, len(ended), hours, *max(ended)[1:]), *texts]
    return [*(ONCE.format(name, since, until) for _, since, until in ended), *texts]
