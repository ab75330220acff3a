"""Checks the events that a runtime sends, and turns them into the JSON of a transcript."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from agent_runtime import protocol
from mothership.sandboxes.connection import broken_protocol
from mothership.store.records import Attachment, OpenRun, Proposal, new_id
from mothership.transcript import custom_event

MAX_OPEN_PARTS = 64
# The types of attachment that a client may display. Any other can only be downloaded.
MEDIA_TYPES = {
    **{f".{each}": f"image/{each}" for each in ("png", "jpeg", "gif", "webp")},
    **{".jpg": "image/jpeg", ".svg": "image/svg+xml", ".csv": "text/csv"},
    **dict.fromkeys((".txt", ".md", ".json", ".geojson", ".log"), "text/plain"),
}

SHORTEN_FROM_CHARS = 64 * 1024
# A string is matched as well, so that nothing inside one is taken for a number.
# A float has 17 digits at most. Without that bound, a long integer takes quadratic time.
TOKEN = re.compile(
    r"""
    "(?:[^"\\]++|\\.)*+"
    | (?<![\d.]) (?P<digits>[1-9]\d{0,16}?) (?P<zeros>0{1,17}+) \.0 (?![\de])
    | (?<![\d.]) 0\. (?P<fraction>00\d++) (?!e)
    """,
    re.VERBOSE,
)


def split_for_checks(batch: protocol.Batch) -> Iterator[protocol.Batch]:
    """Split a batch before each message that starts after another has ended.

    The checks are stored between the pieces. So a runtime that uses an id again cannot make a
    check appear to be about other text, and one commit never holds very many checks.
    """
    start, has_ended = 0, False
    for position, event in enumerate(batch.events):
        if has_ended and isinstance(event, protocol.TextMessageStart):
            yield protocol.Batch.model_construct(events=batch.events[start:position])
            start, has_ended = position, False
        has_ended |= isinstance(event, protocol.TextMessageEnd)
    yield batch.model_copy(update={"events": batch.events[start:]})


def track_open_parts(run: OpenRun, events: list[protocol.RuntimeEvent]) -> OpenRun:
    """Update which messages and tool calls of a run are open. Raise if an event is out of order."""
    messages, calls = list(run.open_messages), list(run.open_calls)
    has_messages = run.has_messages
    for event in events:
        match event:
            case protocol.TextMessageStart() if event.message_id not in messages:
                messages.append(event.message_id)
                has_messages = True
            case protocol.TextMessageContent() if event.message_id in messages:
                pass
            case protocol.TextMessageEnd() if event.message_id in messages:
                messages.remove(event.message_id)
            case protocol.ToolCallStart() if event.tool_call_id not in calls:
                calls.append(event.tool_call_id)
            case protocol.ToolCallArgs() if event.tool_call_id in calls:
                pass
            case protocol.ToolCallEnd() if event.tool_call_id in calls:
                calls.remove(event.tool_call_id)
            case protocol.ToolCallResult() if event.tool_call_id not in calls:
                pass
            case protocol.StateSnapshot() | protocol.StateDelta():
                pass
            case protocol.Attachment() | protocol.Proposal():
                pass
            case _:
                raise broken_protocol(f"a {event.type} is out of order")
        if len(messages) + len(calls) > MAX_OPEN_PARTS:
            raise broken_protocol("too many messages and tool calls are open at once")
    still_open = {"open_messages": tuple(messages), "open_calls": tuple(calls)}
    return run.model_copy(update={**still_open, "has_messages": has_messages})


def for_storing(
    events: list[protocol.RuntimeEvent], run_id: str
) -> tuple[list[str], list[Attachment], list[Proposal]]:
    """Return the events as JSON, and the attachments and proposed facts among them.

    Those two have tables of their own. The transcript gets an event that refers to each by its id.
    """
    texts, attachments, proposals = [], [], []
    for event in events:
        if isinstance(event, protocol.Attachment):
            attachment = Attachment(new_id(), event.name, event.content)
            attachments.append(attachment)
            texts.append(custom_event("attachment", _describe(attachment)))
        elif isinstance(event, protocol.Proposal):
            fact = Proposal(new_id(), event.text, run_id)
            proposals.append(fact)
            texts.append(custom_event("fact", {"id": fact.id, "text": fact.text}))
        elif isinstance(event, protocol.StateSnapshot | protocol.StateDelta):
            texts.append(with_short_numbers(event.model_dump_json()))
        else:
            texts.append(event.model_dump_json())
    return texts, attachments, proposals


def _describe(file: Attachment) -> dict[str, object]:
    suffix = PurePosixPath(file.name).suffix.lower()
    media_type = MEDIA_TYPES.get(suffix, "application/octet-stream")
    return {"id": file.id, "name": file.name, "mediaType": media_type, "size": len(file.content)}


def with_short_numbers(text: str) -> str:
    """Write the zeros of each number in a long JSON text as an exponent. No value changes.

    pydantic writes `1e15` as `1000000000000000.0`, so a list of such numbers would grow fourfold.
    """
    if len(text) < SHORTEN_FROM_CHARS or "0.0" not in text:
        return text
    return TOKEN.sub(_shortened, text)


def _shortened(token: re.Match[str]) -> str:
    if token["zeros"]:
        return f"{token['digits']}e{len(token['zeros'])}"
    if token["fraction"]:
        return f"{int(token['fraction'])}e-{len(token['fraction'])}"
    return token[0]
