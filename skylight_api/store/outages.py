"""Works out when a feed was not heard, from the spans in which it was."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from skylight_api.store.manifest import Load, Span

BRIEF = timedelta(minutes=5)
"""A break up to this long is no outage: a vessel at anchor reports only every three minutes."""


@dataclass(frozen=True)
class Outage:
    feed: str
    loads: frozenset[int]
    """The keys of all that feed's loads, which mark the rows that it brought."""
    start: datetime
    end: datetime | None
    """It is None after the feed was last heard, since it may still be running."""


def joined(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, and join those that overlap or have only a brief break between them."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if result and span.start <= result[-1].end + BRIEF:
            result[-1] = Span(start=result[-1].start, end=max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def of(loads: Iterable[Load]) -> list[Outage]:
    """List the outages of one owner's feeds, whatever the cause: a cut, a kill or a stop."""
    feeds: defaultdict[str, list[Load]] = defaultdict(list)
    for load in loads:
        if load.heard:
            feeds[load.name].append(load)
    found = []
    for name, own in feeds.items():
        keys = frozenset(load.key for load in own)
        spans = joined(span for load in own for span in load.heard)
        found += [Outage(name, keys, one.end, next_.start) for one, next_ in pairwise(spans)]
        found.append(Outage(name, keys, spans[-1].end, None))
    return found


def before(feed: frozenset[int], loads: Sequence[Load]) -> list[tuple[datetime, datetime]]:
    """Return the time from the end of earlier positions until a feed was first heard, if any.

    Nobody was listening then, as when an operator loads the past and then starts a feed.
    """
    begun = min(load.heard[0].start for load in loads if load.key in feed)
    others = (load for load in loads if load.key not in feed and not load.detections)
    ended = max((e.last for e in others if e.first and e.last and e.first < begun), default=begun)
    return [(ended, begun)] if ended < begun else []
