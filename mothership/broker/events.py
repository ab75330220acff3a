"""Checks the events that a runtime sends, and turns them into the JSON of a transcript."""

import re
from pathlib import PurePosixPath

from ag_ui import core as ag_ui

from agent_runtime import protocol
from mothership.sandboxes.connection import broken_protocol
from mothership.store.records import Attachment, OpenRun, Proposal, new_id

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


def track_open_parts(run: OpenRun, events: list[protocol.RuntimeEvent]) -> OpenRun:
    """Update which messages and tool calls of a run are open. Raise if an event is out of order."""
    messages, calls = list(run.open_messages), list(run.open_calls)
    for event in events:
        match event:
            case protocol.TextMessageStart() if event.message_id not in messages:
                messages.append(event.message_id)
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
    return run.model_copy(update={"open_messages": tuple(messages), "open_calls": tuple(calls)})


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
            texts.append(_custom_event("attachment", _describe(attachment)))
        elif isinstance(event, protocol.Proposal):
            fact = Proposal(new_id(), event.text, run_id)
            proposals.append(fact)
            texts.append(_custom_event("fact", {"id": fact.id, "text": fact.text}))
        elif isinstance(event, protocol.StateSnapshot | protocol.StateDelta):
            texts.append(with_short_numbers(event.model_dump_json()))
        else:
            texts.append(event.model_dump_json())
    return texts, attachments, proposals


def _custom_event(name: str, value: object) -> str:
    return ag_ui.CustomEvent(name=name, value=value).model_dump_json(by_alias=True)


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
