"""Reads shared feedback from the database for an operator, and audits each item that is read."""

import json
from pathlib import Path
from typing import Any

import structlog

from mothership import audit
from mothership.console import note
from mothership.errors import NotFound, TooLarge
from mothership.store import Store
from mothership.store.feedback import NOT_SHARED, SharedFeedback
from mothership.transcript import Bounds, FoldedRun

MAX_TRANSCRIPT_CHARS = 32 * 1024 * 1024
LISTED_QUESTION = Bounds(message_chars=400)
FIRST_PROCESS = Path("/proc/1")


class ListedFeedback(SharedFeedback):
    question: str
    """That of the rated run. A long one loses its middle."""


class SharedConversation(SharedFeedback):
    events: list[dict[str, Any]]
    """The transcript, from its start to the end of the rated run."""


async def read_all(database_url: str) -> list[ListedFeedback]:
    """Return all shared feedback, newest first."""
    listed = []
    async with Store.open(database_url) as store:
        for item in await store.feedback.read_all_shared():
            # There is no such event if the conversation has just been deleted.
            for started in await store.events(
                item.conversation, item.first_seq - 1, item.first_seq
            ):
                _audit(item, transcript=False)
                run = FoldedRun(LISTED_QUESTION)
                run.add(json.loads(started.json))
                listed.append(ListedFeedback(**dict(item), question=run.question))
    return listed


async def read_one(database_url: str, feedback_id: str) -> SharedConversation:
    """Return one item, with as much of its conversation as is shared."""
    events: list[dict[str, Any]] = []
    size = 0
    async with Store.open(database_url) as store:
        item = await store.feedback.read_shared(feedback_id)
        _audit(item, transcript=True)
        while len(events) < item.last_seq:
            page = await store.events(item.conversation, len(events), item.last_seq)
            if not page:
                raise NotFound(NOT_SHARED)
            size += sum(len(event.json) for event in page)
            if size > MAX_TRANSCRIPT_CHARS:
                limit = MAX_TRANSCRIPT_CHARS >> 20
                raise TooLarge(
                    f"That conversation has over {limit} MiB, which is the most to read."
                )
            events += [json.loads(event.json) for event in page]
    return SharedConversation(**dict(item), events=events)


def _audit(item: SharedFeedback, *, transcript: bool) -> None:
    about = {"feedback": item.id, "conversation": item.conversation, "transcript": transcript}
    audit.record("feedback read", user=item.user, **about)
    if _is_in_brokers_container():
        _add_to_containers_log("feedback read", audit=True, user=item.user, **about)


def _is_in_brokers_container() -> bool:
    try:
        arguments = (FIRST_PROCESS / "cmdline").read_bytes()
    except OSError:
        return False
    return arguments.endswith(b"mothership\0broker\0")


def _add_to_containers_log(event: str, **fields: object) -> None:
    """Write a line to the broker's own log.

    What `kubectl exec` runs prints only to its caller, who is the one being audited.
    """
    processors: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.JSONRenderer(),
    ]
    try:
        with (FIRST_PROCESS / "fd" / "2").open("a") as log:
            structlog.wrap_logger(structlog.WriteLogger(log), processors).info(event, **fields)
    except OSError as error:
        note(f"The audit line could not be added to the broker's log: {error.strerror}.")
