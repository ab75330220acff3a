"""The HTTP route for a conversation's report."""

import asyncio
import contextlib
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from mothership import workers
from mothership.asgi import UntilSent, as_download, while_connected
from mothership.auth import User
from mothership.broker import joined_runs, pictures
from mothership.broker.dependencies import Broker, BrokerParts, Owned, SignedIn
from mothership.broker.report import rendering
from mothership.broker.report.pictures import WantedPictures
from mothership.errors import BadRequest, TooLarge, Unavailable
from mothership.numerals import USUAL, Numerals
from mothership.store.records import Attachment, Conversation, is_id
from mothership.turns import Turns

router = APIRouter(prefix="/v1/conversations", tags=["conversations"])

MAX_TRANSCRIPT_CHARS = 32 * 1024 * 1024
PICTURES_SECONDS = 25
"""How long a report waits for the pictures that are not kept yet."""
LIMITS = workers.Limits(
    "Making the report", mebibytes=192, seconds=60, advice="Use /events for this one."
)

# These ration the process's memory and disk, so all apps in the process share them.
_rendering = Turns("reports", total=2, per_user=1)
_on_disk = Turns("reports", total=16, per_user=2, waiting=8)


@router.get("/{conversation_id}/report", response_class=HTMLResponse)
async def export_report(
    broker: Broker,
    user: SignedIn,
    conversation: Owned,
    request: Request,
    until_sent: UntilSent,
    language: Literal["en", "es"] = "en",
    group: Annotated[str | None, Query(pattern=r"^[^\p{L}\p{N}\p{C}]$")] = None,
    decimal: Annotated[str | None, Query(pattern=r"^[^\p{L}\p{N}\p{C}\s]$")] = None,
) -> Response:
    """Answers, attachments and commands with their results, as one self-contained file.

    `group` and `decimal` are the marks that the reader's region uses in a number.
    """
    numerals = Numerals(group or USUAL[language].group, decimal or USUAL[language].decimal)
    if numerals.group == numerals.decimal:
        raise BadRequest("The marks `group` and `decimal` must differ. Give both.")
    base = (broker.settings.public_url or str(request.base_url)).rstrip("/")

    async def make() -> Path:
        await until_sent.enter_async_context(_on_disk.take(user.id))
        name = until_sent.enter_context(tempfile.TemporaryDirectory(prefix="mothership-report-"))
        transcript = Path(name) / "transcript.jsonl"
        async with _rendering.take(user.id):
            wanted = await _copy_transcript(broker, conversation, transcript)
        # This may wait for an upstream, so it holds no turn that other users need.
        await _fetch_missing(broker, user, conversation, wanted, language)
        async with _rendering.take(user.id):
            return await _render(
                broker, conversation, language, numerals, f"{base}/", transcript, wanted
            )

    report = await while_connected(request, make())
    headers = as_download(f"report-{conversation.id[:8]}.html")
    return FileResponse(report, headers=headers, media_type="text/html")


async def _fetch_missing(
    broker: BrokerParts,
    user: User,
    conversation: Conversation,
    wanted: WantedPictures,
    language: str,
) -> None:
    """Try for the pictures that are not kept yet. The report is made with or without them."""
    with contextlib.suppress(TimeoutError, Unavailable):
        async with asyncio.timeout(PICTURES_SECONDS):
            receipts = wanted.in_order()
            profiles = await broker.conversations.profiles(user) if receipts else {}
            if conversation.agent in profiles:
                reader = pictures.Reader(profiles[conversation.agent], user.token, language)
                await broker.pictures.keep(conversation, receipts, reader)


async def _render(
    broker: BrokerParts,
    conversation: Conversation,
    language: str,
    numerals: Numerals,
    base: str,
    transcript: Path,
    wanted: WantedPictures,
) -> Path:
    """Write the report beside the transcript. `base` is the page's address."""
    report = transcript.with_name("report.html")
    attachments = await _read_attachments(broker, conversation, language)
    shown = ("id", "title", "agent", "created_at")
    context = {
        "conversation": {name: getattr(conversation, name) for name in shown},
        "models": [usage.model for usage in await broker.store.traces.usage(conversation.id)],
        "now": datetime.now(UTC),
        "language": language,
        "numerals": numerals,
        "base": base,
        "cited_pictures": set(wanted.cited),
    }
    await workers.run(LIMITS, rendering.write, transcript, attachments, context, report)
    return report


async def _read_attachments(
    broker: BrokerParts, conversation: Conversation, language: str
) -> dict[str, Attachment]:
    """Return the files by their ids, and a picture for each receipt that has one by the receipt's.

    A conversation's limits on attachments and on pictures bound these.
    """
    ids = await broker.store.attachment_ids(conversation.id)
    wanted = {id: id for id in ids if is_id(id)} | pictures.choose(ids, language)
    return {
        key: found
        for key, id in wanted.items()
        for found in await broker.store.attachments(conversation.id, id)
    }


async def _copy_transcript(
    broker: BrokerParts, conversation: Conversation, target: Path
) -> WantedPictures:
    """Write an event on each line, and return the pictures that those events call for."""
    size, pace, wanted = 0, broker.shares.pace, WantedPictures()
    with target.open("wb") as file:
        whole = joined_runs.read(broker.store, pace, conversation, 0, conversation.last_seq)
        async for joined in whole:
            size += joined.chars_read
            if size > MAX_TRANSCRIPT_CHARS:
                limit = MAX_TRANSCRIPT_CHARS >> 20
                raise TooLarge(
                    f"A report can hold {limit} MiB of transcript. Use /events for this one."
                )
            for event in joined.events:
                wanted.add(event.json)
            lines = "".join(f"{event.json}\n" for event in joined.events)
            await asyncio.to_thread(file.write, lines.encode())
    return wanted
