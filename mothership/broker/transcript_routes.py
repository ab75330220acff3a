"""The HTTP routes that read a transcript: as events, as whole runs, or one receipt of it.

Events were checked before they were stored, so they are sent without being parsed again.
"""

import json
import re
from collections.abc import AsyncIterator, Iterable
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from mothership import api
from mothership.broker import joined_runs
from mothership.broker.conversations import NO_SUCH_CONVERSATION
from mothership.broker.dependencies import Broker, BrokerParts, Owned
from mothership.errors import NotFound
from mothership.receipts import StoredReceipt
from mothership.store.records import Conversation, StoredEvent
from mothership.store.transcripts import PAGE_BYTES, PAGE_EVENTS, StoredRun
from mothership.tasks import prepended
from mothership.transcript_api import TranscriptPage

router = APIRouter(prefix="/{conversation_id}")

JSON = "application/json"
MAX_EVENTS_JOINED = 50_000
"""With `PAGE_BYTES` of JSON, the most that a page has, unless it is a single run."""
RECEIPT_ID = re.compile(r"r([1-9][0-9]{0,8})")


@router.get("/events", response_model=api.Page[api.Entry])
async def list_events(
    broker: Broker,
    conversation: Owned,
    after: Annotated[int, Query(ge=0, le=api.MAX_SEQ)] = 0,
    limit: Annotated[int, Query(ge=1, le=PAGE_EVENTS)] = PAGE_EVENTS,
) -> Response:
    """The transcript, from the event after that `seq`."""
    events = await broker.store.events(conversation.id, after, after + limit)
    more = events and events[-1].seq < conversation.last_seq
    cursor = json.dumps(str(events[-1].seq) if more else None)
    return Response(f'{{"items":[{_entries(events)}],"next":{cursor}}}', media_type=JSON)


@router.get("/transcript", response_model=TranscriptPage)
async def read_transcript(
    broker: Broker,
    conversation: Owned,
    before: Annotated[int, Query(ge=0, le=api.MAX_SEQ)] = api.MAX_SEQ,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> Response:
    """The runs that started before that `seq`: whole, with their text joined, newest first.

    A page has fewer runs than `limit` if they are large, but at least one.
    """
    body, start = _page(broker, conversation, before, limit), ""
    async for text in body:
        start += text
        if len(start) > 2 * PAGE_BYTES:  # A single run, which may be too large to hold in memory.
            return StreamingResponse(prepended(start, body), media_type=JSON)
    return Response(start, media_type=JSON)


@router.get("/receipts/{receipt_id}", response_model=StoredReceipt)
async def get_receipt(broker: Broker, conversation: Owned, receipt_id: str) -> Response:
    """The value of a `receipt` event, for a client that has not loaded its run."""
    named = RECEIPT_ID.fullmatch(receipt_id)
    event = named and await broker.store.transcripts.receipt(conversation.id, int(named[1]))
    if not event:
        raise NotFound("The conversation has no such receipt.")
    return Response(json.dumps(json.loads(event)["value"]), media_type=JSON)


async def _page(
    broker: BrokerParts, conversation: Conversation, before: int, limit: int
) -> AsyncIterator[str]:
    """Yield the JSON of a `TranscriptPage`. Nothing in it is newer than the conversation's row."""
    transcripts, this = broker.store.transcripts, conversation.id
    until = await transcripts.end_of_runs_before(this, before, conversation.last_seq)
    runs = await transcripts.runs(this, 0, until, limit + 1)
    yield '{"items":['
    count, room = 0, PAGE_BYTES
    for run in runs[:limit]:
        if count == 0:
            async for text in _run(broker, conversation, run):
                room -= len(text)
                yield text
        else:
            has_room = room > 0 and until - run.number < MAX_EVENTS_JOINED
            whole = has_room and await _if_it_fits(_run(broker, conversation, run), room)
            if not whole:
                break
            room -= len(whole)
            yield f",{whole}"
        count += 1
    is_newest = until == conversation.last_seq
    rest = {
        "next": str(runs[count - 1].number) if count < len(runs) else None,
        "last_seq": until,
        "state_seq": await transcripts.last_state_seq(this, until) if is_newest else None,
    }
    yield f"],{_fields(rest)}}}"


async def _run(
    broker: BrokerParts, conversation: Conversation, run: StoredRun
) -> AsyncIterator[str]:
    """Yield the JSON of a `JoinedRun`."""
    ended = not conversation.is_running(run.number)
    about = {"id": run.id, "seq": run.number, "last_seq": run.last_seq, "ended": ended}
    yield f'{{{_fields(about)},"events":['
    seq, comma, pace = run.number - 1, "", broker.shares.pace
    async for joined in joined_runs.read(broker.store, pace, conversation, seq, run.last_seq):
        seq += joined.events_read
        if joined.events:
            yield comma + _entries(joined.events)
            comma = ","
    if seq < run.last_seq:  # It has just been deleted, and a part must not pass for the whole.
        raise NotFound(NO_SUCH_CONVERSATION)
    yield "]}"


async def _if_it_fits(texts: AsyncIterator[str], room: int) -> str | None:
    whole = ""
    async for text in texts:
        whole += text
        if len(whole) > room:
            return None
    return whole


def _entries(events: Iterable[StoredEvent]) -> str:
    return ",".join(f'{{"seq":{event.seq},"event":{event.json}}}' for event in events)


def _fields(values: object) -> str:
    """Return an object's JSON without its braces."""
    return json.dumps(values, separators=(",", ":"))[1:-1]
