"""Fetches the pictures that receipts name, and keeps them with the conversation's attachments.

A picture comes straight from its upstream, so no sandbox can forge one. It is fetched in the
background once a check cites its receipt. If that fails, the next report tries again. A picture may
have words in it, so a report in another language asks for its own.
"""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import unquote

import httpx
import structlog

from mothership import audit, forwarding, http_clients, upstreams
from mothership.errors import BadGateway, MothershipError
from mothership.limits import Pace
from mothership.receipts import MAX_PICTURE_BYTES, StoredReceipt
from mothership.resources import AgentProfileSpec
from mothership.sandboxes import Sandboxes
from mothership.store import Store, constraints
from mothership.store.records import Attachment, Change, Conversation
from mothership.tasks import Background
from mothership.turns import Turns

logger = structlog.get_logger()

MAX_PER_CONVERSATION = 50  # Receipts. Each may have its picture in both languages.
FETCH_SECONDS = 20
FETCH_COST = 4  # In requests.
ID_PREFIX = "picture-"
SIGNATURES = {"image/png": b"\x89PNG\r\n\x1a\n", "image/svg+xml": b"<svg"}
"""The allowed media types, and what each has near its start."""


def attachment_id(receipt_id: str, language: str) -> str:
    """Return the id under which a receipt's picture is kept. Its name there is its media type."""
    return f"{ID_PREFIX}{language}-{receipt_id}"


def choose(ids: Iterable[str], language: str) -> dict[str, str]:
    """Return the id of one picture for each receipt, in that language where there is one."""
    chosen: dict[str, str] = {}
    for id in ids:
        if id.startswith(ID_PREFIX):
            drawn_in, _, receipt_id = id.removeprefix(ID_PREFIX).partition("-")
            if drawn_in == language or receipt_id not in chosen:
                chosen[receipt_id] = id
    return chosen


@dataclass(frozen=True)
class Reader:
    """On whose behalf pictures are fetched."""

    profile: AgentProfileSpec
    token: str = field(repr=False)
    language: str


@dataclass(frozen=True)
class Pictures:
    store: Store
    sandboxes: Sandboxes
    http: httpx.AsyncClient
    pace: Pace
    background: Background
    _turns: Turns = field(default_factory=lambda: Turns("pictures", total=16, per_user=1))
    """One for each user, so a report waits for a picture that is on its way, and then finds it."""

    def start(self, conversation: Conversation, cited: list[StoredReceipt], language: str) -> None:
        """Keep the pictures in the background, with the token that the sandbox's calls used."""
        sandbox, drawn = conversation.sandbox, [each for each in cited if each.picture]

        async def keep() -> None:
            assert sandbox is not None
            found = await self.sandboxes.get(sandbox)
            credentials = await self.sandboxes.credentials(sandbox)
            if found and found.profile and credentials and credentials.user_token:
                reader = Reader(found.profile, credentials.user_token.value, language)
                await self.keep(conversation, drawn, reader)

        if sandbox and drawn:
            self.background.start(("pictures", conversation.id, conversation.last_seq), keep)

    async def keep(
        self, conversation: Conversation, receipts: Iterable[StoredReceipt], reader: Reader
    ) -> None:
        """Fetch and store the pictures that are not kept yet. A failure is only logged."""
        for receipt in receipts:
            try:
                async with self._turns.take(conversation.user_id):
                    await self.pace.spend(conversation.user_id, 1)
                    ids = await self.store.attachment_ids(conversation.id)
                    kept = choose(ids, reader.language)
                    has_room = receipt.id in kept or len(kept) < MAX_PER_CONVERSATION
                    if has_room and attachment_id(receipt.id, reader.language) not in ids:
                        await self._keep_one(conversation, receipt, reader)
            except (MothershipError, TimeoutError, httpx.InvalidURL) as error:
                reason = str(error) if isinstance(error, MothershipError) else type(error).__name__
                about = {"to": receipt.upstream, "receipt": receipt.id, "reason": reason}
                logger.warning("picture not kept", **conversation.log_fields, **about)

    async def _keep_one(
        self, conversation: Conversation, receipt: StoredReceipt, reader: Reader
    ) -> None:
        await self.pace.spend(conversation.user_id, FETCH_COST)
        request = self._request(conversation, receipt, reader)
        async with asyncio.timeout(FETCH_SECONDS):
            media_type, content = await self._fetch(request, receipt)
        if reader.token.encode() in content:
            raise BadGateway("The picture holds the user's token, and reports are handed on.")
        picture = Attachment(attachment_id(receipt.id, reader.language), media_type, content)
        with contextlib.suppress(constraints.Violation):  # Another replica has just stored it.
            await self.store.change(conversation.id, _add_picture, picture)

    def _request(
        self, conversation: Conversation, receipt: StoredReceipt, reader: Reader
    ) -> httpx.Request:
        """Build the request, if the profile lets a sandbox or the user's client make it."""
        assert receipt.picture is not None
        upstream = upstreams.named(receipt.upstream, reader.profile.upstreams)
        widened = upstream.model_copy(update={"paths": upstream.paths + upstream.browser_paths})
        path, mark, query = receipt.picture.path.partition("?")
        url = httpx.URL(upstreams.target(widened, "GET", unquote(path), path) + mark + query)
        caller = {"user": conversation.user_id, "agent": conversation.agent}
        call = {"upstream": upstream.name, "method": "GET", "path": path[: upstreams.AUDITED_CHARS]}
        audit.record("upstream called", **caller, **conversation.log_fields, **call)
        headers = {
            "authorization": f"Bearer {reader.token}",
            "accept": ", ".join(SIGNATURES),
            "accept-language": reader.language,
        }
        # Without TLS, a proxy would read the user's token.
        extensions = {http_clients.NO_PROXY: url.scheme == "http"}
        return self.http.build_request("GET", url, headers=headers, extensions=extensions)

    async def _fetch(self, request: httpx.Request, receipt: StoredReceipt) -> tuple[str, bytes]:
        """Return the picture's media type and its bytes."""
        server, content = upstreams.server_of(receipt.upstream), bytearray()
        async with contextlib.AsyncExitStack() as held:
            response = await forwarding.send(self.http, request, held, server)
            if response.status_code != 200:
                raise BadGateway(f"{server} answered with status {response.status_code}.")
            async for chunk in forwarding.raw_body(response, server):
                content += chunk
                if len(content) > MAX_PICTURE_BYTES:
                    raise BadGateway(f"The picture is over {MAX_PICTURE_BYTES >> 10} KiB.")
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type not in SIGNATURES or SIGNATURES[media_type] not in content[:2048]:
            raise BadGateway("The picture is not a PNG or an SVG.")
        return media_type, bytes(content)


def _add_picture(conversation: Conversation, now: datetime, picture: Attachment) -> Change:
    """Add a picture, if the user's storage has room. This is a transition.

    The conversation's quota for attachments is left alone, since a runtime may have been told it.
    """
    nothing = Change(conversation, is_quiet=True)
    return Change(conversation, attachments=[picture], is_quiet=True, if_full=lambda: nothing)
