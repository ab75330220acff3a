"""A typed, asynchronous client for the broker. docs/frontends/protocol.md has an example."""

import asyncio
import contextlib
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from ag_ui.core import RunErrorEvent, RunFinishedEvent, RunStartedEvent
from pydantic import BaseModel, JsonValue, ValidationError
from websockets import ConnectionClosed, InvalidHandshake
from websockets.asyncio.client import ClientConnection

from agent_runtime.protocol import path_parts
from mothership import api, http_clients, proxies
from mothership.errors import (
    BadRequest,
    MothershipError,
    Refused,
    Unavailable,
    explaining,
)
from mothership.receipts import StoredReceipt
from mothership.tasks import Background
from mothership.transcript_api import TranscriptPage
from mothership.websocket_clients import ConnectWithoutRedirects

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 60
RENEW_SECONDS = 1
FRESHEN_SECONDS = 5
FINAL_CLOSES: dict[int, tuple[int, str]] = {
    api.CloseCode.UNAUTHORIZED: (401, "unauthorized"),
    api.CloseCode.NOT_FOUND: (404, "not_found"),
    api.CloseCode.FRAME_TOO_LARGE: (413, "too_large"),
}

M = TypeVar("M", bound=BaseModel)


class Client:
    """Calls a broker as one user.

    A call raises `Refused` if the broker refuses it, and `Unavailable` if it cannot be reached.

    `renew` returns the token to use from now on, which may be the same one. It is called before
    each request and, while a chat is open, every second. `freshen`, or else `renew`, is called
    before each message. It should return a new token, since the run keeps using that one if the
    client disconnects.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        renew: Callable[[], Awaitable[str]] | None = None,
        freshen: Callable[[], Awaitable[str]] | None = None,
    ) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self.renew = renew
        self.freshen = freshen
        self._http = http_clients.create(base_url=self.url, timeout=httpx.Timeout(180, connect=10))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def current_token(self) -> str:
        if self.renew:
            self.token = await self.renew()
        return self.token

    async def fresh_token(self) -> str:
        """Get a token to start a run with. After a few seconds, settle for the old one."""
        ask = self.freshen or self.renew
        if ask:
            with contextlib.suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(FRESHEN_SECONDS):
                    self.token = await ask()
        return self.token

    async def config(self) -> api.Config:
        return await self._one(api.Config, "GET", "/v1/config")

    async def agents(self) -> list[api.Agent]:
        return await self._all(api.Page[api.Agent], "/v1/agents")

    async def create(self, agent: str, title: str | None = None) -> api.Conversation:
        body = {"agent": agent, "title": title}
        return await self._one(api.Conversation, "POST", "/v1/conversations", json=body)

    async def conversations(
        self, search: str = "", order: api.ConversationOrder = "created"
    ) -> list[api.Conversation]:
        """List conversations, latest first: all, or those with that text in a title or question."""
        kind = api.Page[api.Conversation]
        return await self._all(kind, "/v1/conversations", q=search, order=order)

    async def get(self, conversation: str) -> api.Conversation:
        return await self._one(api.Conversation, "GET", _path(conversation))

    async def rename(self, conversation: str, title: str) -> api.Conversation:
        body = {"title": title}
        return await self._one(api.Conversation, "PATCH", _path(conversation), json=body)

    async def sleep(self, conversation: str) -> api.Conversation:
        """Save the files and end the sandbox now, unless it is in use or has unsaved files."""
        return await self._one(api.Conversation, "POST", f"{_path(conversation)}/sleep")

    async def close(self, conversation: str) -> api.Conversation:
        """Destroy the sandbox and all files, saved ones too, and keep the transcript."""
        return await self._one(api.Conversation, "POST", f"{_path(conversation)}/close")

    async def delete(self, conversation: str) -> None:
        await self._call("DELETE", _path(conversation))

    async def events(self, conversation: str, after: int = 0) -> list[api.Entry]:
        return await self._all(api.Page[api.Entry], f"{_path(conversation)}/events", str(after))

    async def transcript(
        self, conversation: str, before: int | str | None = None, limit: int | None = None
    ) -> TranscriptPage:
        """Get whole runs, newest first: the last ones, or those that started before that `seq`.

        Pass a page's `next` as `before` for the earlier runs.
        """
        given = {"before": before, "limit": limit}
        params = {name: value for name, value in given.items() if value is not None}
        path = f"{_path(conversation)}/transcript"
        return await self._one(TranscriptPage, "GET", path, params=params)

    async def receipt(self, conversation: str, receipt: str) -> StoredReceipt:
        body = await self._call("GET", f"{_path(conversation)}/receipts/{quote(receipt, '')}")
        # A newer broker may have stored fields that this client does not know.
        return StoredReceipt.model_validate_json(body, extra="ignore")

    async def read_attachment(self, conversation: str, attachment: str) -> bytes:
        return await self._call("GET", f"{_path(conversation)}/attachments/{quote(attachment, '')}")

    async def report(self, conversation: str, language: str = "en") -> bytes:
        return await self._call("GET", f"{_path(conversation)}/report?language={quote(language)}")

    async def usage(self, conversation: str) -> list[api.Usage]:
        return await self._all(api.Page[api.Usage], f"{_path(conversation)}/usage")

    async def runs(self, conversation: str) -> list[api.Trace]:
        """List what each run ran on, and what it spent."""
        return await self._all(api.Page[api.Trace], f"{_path(conversation)}/runs")

    async def give_feedback(
        self,
        conversation: str,
        run: str,
        rating: api.Rating,
        comment: str = "",
        *,
        share: bool = False,
    ) -> api.Feedback:
        """Rate a run. With `share`, operators can read this and the conversation up to that run."""
        body = {"rating": rating, "comment": comment, "share": share}
        return await self._one(api.Feedback, "PUT", _feedback_path(conversation, run), json=body)

    async def feedback(self, conversation: str) -> list[api.Feedback]:
        return await self._all(api.Page[api.Feedback], f"{_path(conversation)}/feedback")

    async def delete_feedback(self, conversation: str, run: str) -> None:
        await self._call("DELETE", _feedback_path(conversation, run))

    async def facts(self) -> list[api.Fact]:
        return await self._all(api.Page[api.Fact], "/v1/memory")

    async def accept_fact(self, fact: str) -> api.Fact:
        return await self._one(api.Fact, "POST", f"/v1/memory/{quote(fact, '')}/accept")

    async def delete_fact(self, fact: str) -> None:
        await self._call("DELETE", f"/v1/memory/{quote(fact, '')}")

    async def memory_is_on(self) -> bool:
        return (await self._one(api.MemorySettings, "GET", "/v1/memory/settings")).enabled

    async def switch_memory(self, *, on: bool) -> None:
        await self._call("PATCH", "/v1/memory/settings", json={"enabled": on})

    async def files(self, conversation: str) -> list[api.File]:
        return await self._all(api.Page[api.File], f"{_path(conversation)}/files")

    async def read_file(self, conversation: str, path: str) -> bytes:
        return await self._call("GET", _file_path(conversation, path))

    async def write_file(
        self, conversation: str, path: str, content: bytes, *, replace: bool = True
    ) -> api.File:
        """Upload a file. Without `replace`, a name that is taken is refused with `file_exists`."""
        condition = {} if replace else {"If-None-Match": "*"}
        address = _file_path(conversation, path)
        return await self._one(api.File, "PUT", address, content=content, headers=condition)

    async def delete_file(self, conversation: str, path: str) -> None:
        await self._call("DELETE", _file_path(conversation, path))

    async def upstream(self, agent: str, path: str, method: str = "GET", body: Any = None) -> Any:
        """Call an agent's service, in JSON. `path` starts with the service's name."""
        url = f"/v1/agents/{quote(agent, '')}/upstreams/{path}"
        return json.loads(await self._call(method, url, json=body))

    @contextlib.asynccontextmanager
    async def chat(self, conversation: str, after: int | None = None) -> AsyncIterator["Chat"]:
        """Open the WebSocket. Events after that `seq` are replayed; by default, none."""
        after = (await self.get(conversation)).last_seq if after is None else after
        async with (
            contextlib.aclosing(Chat(self, conversation, after)) as chat,
            contextlib.aclosing(Background()) as background,
        ):
            await chat.connect()
            if self.renew:
                background.start("renew", chat.keep_signed_in)
            yield chat

    async def _one(self, kind: type[M], method: str, path: str, **options: Any) -> M:
        return kind.model_validate_json(await self._call(method, path, **options))

    async def _all(
        self, kind: type[api.Page[M]], path: str, after: str | None = None, **query: str
    ) -> list[M]:
        items: list[M] = []
        while True:
            body = await self._call("GET", path, params=query | ({"after": after} if after else {}))
            page = kind.model_validate_json(body)
            items += page.items
            if (after := page.next) is None:
                return items

    async def _call(self, method: str, path: str, **options: Any) -> bytes:
        headers = options.pop("headers", {})
        headers["Authorization"] = f"Bearer {await self.current_token()}"
        try:
            response = await self._http.request(method, path, headers=headers, **options)
        except httpx.HTTPError as error:
            raise Unavailable(f"No broker answers at {self.url}: {error!r}") from error
        if response.is_success:
            return response.content
        try:
            problem = api.Problem.model_validate_json(response.content)
        except ValidationError:
            raise Unavailable(f"{self.url} answered with status {response.status_code}.") from None
        raise Refused(problem.detail, code=problem.code, status=problem.status)


class Chat:
    """A conversation's WebSocket. If it drops, it is opened again where it left off."""

    def __init__(self, client: Client, conversation: str, after: int) -> None:
        self._client = client
        self._url = f"ws{client.url.removeprefix('http')}{_path(conversation)}/ws"
        self._socket: ClientConnection | None = None
        self._unacknowledged: api.Message | None = None
        self._sent_again = False
        self._cancel: api.Cancel | None = None
        self._token_sent: str | None = None
        self._greeted = False
        self._in_order = asyncio.Lock()  # A cancel must not pass a message that waits for a token.
        self.last_seq = after

    async def connect(self) -> None:
        await self.aclose()
        await self._client.current_token()
        proxy = await asyncio.to_thread(proxies.proxy_for, self._url)
        try:
            self._socket = await ConnectWithoutRedirects(
                self._url, proxy=proxy, max_size=None, close_timeout=1
            )
        except (OSError, InvalidHandshake) as error:
            raise Unavailable(f"No broker answers at {self._url}: {error!r}") from error
        self._greeted = False
        await self._authenticate()
        if self._unacknowledged:  # If it did arrive, the broker refuses the duplicate.
            self._sent_again = True
            await self._send(self._unacknowledged)
        if self._cancel:  # This is harmless if the run has already ended.
            await self._send(self._cancel)

    async def aclose(self) -> None:
        if self._socket:
            await self._socket.close()

    async def ask(
        self, text: str, *, state: JsonValue = None, message_id: str | None = None
    ) -> AsyncIterator[api.EventFrame | api.Status]:
        """Send a message, and yield the sandbox's status and the run's events until it ends."""
        run_id = await self.send(text, state=state, message_id=message_id)
        started = False
        while True:
            match frame := await self.receive():
                case api.Status():
                    yield frame
                case api.Error() if frame.id == run_id and not started:
                    if not (frame.code == "duplicate" and self._sent_again):
                        raise Refused(frame.message, code=frame.code, status=409)
                case api.EventFrame(event=event):
                    started |= isinstance(event, RunStartedEvent) and event.run_id == run_id
                    if started:
                        yield frame
                        if isinstance(event, RunFinishedEvent | RunErrorEvent):
                            return

    async def send(
        self, text: str, *, state: JsonValue = None, message_id: str | None = None
    ) -> str:
        """Send a message, after a fresh token, and return its id without waiting for the run."""
        run_id = message_id or str(uuid.uuid4())
        with explaining("The message is not valid", BadRequest):
            message = api.Message(type="message", id=run_id, text=text, state=state)
        async with self._in_order:
            if await self._client.fresh_token() != self._token_sent:
                await self._authenticate()
            self._unacknowledged, self._sent_again, self._cancel = message, False, None
            await self._send(message)
        return run_id

    async def cancel(self, run_id: str) -> None:
        async with self._in_order:
            self._cancel = api.Cancel(type="cancel", id=run_id)
            await self._send(self._cancel)

    async def refresh(self, token: str) -> None:
        """Use this token from now on, here and in the client."""
        self._client.token = token
        await self._authenticate()

    async def keep_signed_in(self) -> None:
        """Send each renewed token to the broker. If renewal fails, `receive` raises later."""
        with contextlib.suppress(MothershipError):
            while True:
                await asyncio.sleep(RENEW_SECONDS)
                with contextlib.suppress(Unavailable):
                    if await self._client.current_token() != self._token_sent:
                        await self._authenticate()

    async def receive(self) -> api.ServerFrame:
        """Return the next frame. Across reconnections, no event is missed or repeated."""
        frame = api.SERVER_FRAME.validate_json(await self._next())
        self._greeted |= isinstance(frame, api.Hello)
        answered = frame.id if isinstance(frame, api.Error) else None
        if isinstance(frame, api.EventFrame):
            self.last_seq = frame.seq
            answered = frame.event.run_id if isinstance(frame.event, RunStartedEvent) else None
        if self._unacknowledged and self._unacknowledged.id == answered:
            self._unacknowledged = None
        return frame

    async def _next(self) -> str | bytes:
        """Read from the socket, reconnecting for up to `RECONNECT_SECONDS` if it drops."""
        give_up_at, failure = None, None
        while True:
            assert self._socket is not None
            try:
                return await self._socket.recv()
            except ConnectionClosed as closed:
                error = _final(closed)
                if error and not self._may_sign_in_again(error):
                    raise error from None
                if give_up_at is None:
                    logger.warning("The connection to the broker was lost. Reconnecting.")
                    give_up_at = time.monotonic() + RECONNECT_SECONDS
                if time.monotonic() > give_up_at:
                    raise failure or Unavailable(f"The broker is gone: {closed}") from None
            await asyncio.sleep(0.25)
            try:
                await self.connect()
            except Unavailable as unavailable:
                failure = unavailable

    def _may_sign_in_again(self, error: MothershipError) -> bool:
        """Say whether an accepted token has since expired, as when this machine has slept."""
        return error.status == 401 and self._greeted and self._client.renew is not None

    async def _authenticate(self) -> None:
        self._token_sent = self._client.token
        await self._send(api.Auth(type="auth", token=self._client.token, after=self.last_seq))

    async def _send(self, frame: api.ClientFrame) -> None:
        assert self._socket is not None
        with contextlib.suppress(ConnectionClosed):  # The next `receive` deals with it.
            await self._socket.send(frame.model_dump_json())


def _final(closed: ConnectionClosed) -> MothershipError | None:
    """Return the error for a close after which reconnecting is pointless, or else None."""
    if closed.rcvd is None or closed.rcvd.code not in FINAL_CLOSES:
        return None
    status, code = FINAL_CLOSES[closed.rcvd.code]
    return Refused(closed.rcvd.reason, code=code, status=status)


def _path(conversation: str) -> str:
    return f"/v1/conversations/{quote(conversation, safe='')}"


def _file_path(conversation: str, path: str) -> str:
    """Return a file's URL path. It is checked here, as httpx would resolve `..` unnoticed."""
    try:
        return f"{_path(conversation)}/files/{quote('/'.join(path_parts(path)))}"
    except ValueError as error:
        raise BadRequest(str(error), code="bad_path") from None


def _feedback_path(conversation: str, run: str) -> str:
    """Return the path of a run's feedback. Dots are escaped, as httpx would resolve `..`."""
    return f"{_path(conversation)}/runs/{quote(run, safe='').replace('.', '%2E')}/feedback"
