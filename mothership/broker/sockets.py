"""Serves a client's WebSocket, on which messages come in and a conversation's events go out.

The two directions are independent. `_receive_frames` hands each message to `Conversations.submit`,
which stores it. `_send_events` sends whatever has been stored since the last event that the client
has. So an event is sent only once it is stored, replay and live streaming are the same code, and a
slow client holds up nobody else. An event's `seq` is its number in the conversation.

Each user has a *share* of this process: a rate of work, and memory for frames that wait to be
handled. `pace.spend` waits when they exceed the rate. The annotation `Broker` makes FastAPI inject
`BrokerParts`, the components.
"""

import asyncio
import contextlib
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pydantic_core
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from mothership import api, audit, json_nodes, metrics, shares
from mothership.auth import User
from mothership.broker import views
from mothership.broker.conversations import NO_SUCH_CONVERSATION
from mothership.broker.dependencies import Broker, BrokerParts
from mothership.errors import (
    BadRequest,
    Conflict,
    Forbidden,
    MothershipError,
    NotFound,
    TooManyRequests,
    Unauthorized,
    Unavailable,
    explaining,
)
from mothership.serving.connections import Connection
from mothership.serving.entrance import USER_ID
from mothership.store import Watch
from mothership.store.records import Conversation
from mothership.tasks import first_of, wait_briefly

router = APIRouter()

SEND_SECONDS = 15.0
MAX_REASON_BYTES = 123
MAX_AUTH_NODES = 16
CLOSE_CODES: dict[type[Exception], api.CloseCode] = {
    Unauthorized: api.CloseCode.UNAUTHORIZED,
    NotFound: api.CloseCode.NOT_FOUND,
}
# What work costs, in requests. A user who exceeds their rate of requests is slowed down.
OPENING_COST = 3
WAKING_COST = 0.3
EVENT_COST = 0.01

_bad_frame = partial(BadRequest, code="bad_frame")


@router.websocket("/v1/conversations/{conversation_id}/ws")
async def converse(socket: WebSocket, broker: Broker, conversation_id: str) -> None:
    """Serve one socket, and close it with a code that tells the client whether to reconnect."""
    await socket.accept()
    try:
        await _sign_in_and_serve(socket, broker, conversation_id)
    except WebSocketDisconnect:
        pass
    except (Unauthorized, NotFound, Unavailable, TooManyRequests) as error:
        # Refusals are delayed, so that a client cannot retry in a tight loop.
        delay = broker.shares.delay_for_refusal(socket.scope.get(USER_ID))
        await Connection.of(socket.scope).wait(delay)
        await _hang_up(socket, CLOSE_CODES.get(type(error), api.CloseCode.TRY_AGAIN), str(error))
    except TimeoutError:
        await _hang_up(socket, api.CloseCode.SLOW_READER, "Too slow. Connect again with `after`.")


async def _sign_in_and_serve(socket: WebSocket, broker: BrokerParts, conversation_id: str) -> None:
    """Verify the token in the first frame, and that the conversation is that user's."""
    async with broker.anonymous_sockets.waiting():
        auth = await _first_frame(socket)
    user = await broker.verifier.verify(auth.token)
    socket.scope[USER_ID] = user.id
    with broker.user_sockets.admit(user.id, Connection.of(socket.scope)):
        await broker.shares.pace.spend(user.id, OPENING_COST)
        async with broker.conversations.watch(user, conversation_id) as watch:
            audit.record(
                "conversation opened", user=user.id, conversation=conversation_id, call="socket"
            )
            with metrics.SOCKETS.track_inprogress():
                await ClientSocket(socket, broker, user, watch).serve(auth.after)


class ClientSocket:
    """One signed-in client of one conversation."""

    def __init__(self, socket: WebSocket, broker: BrokerParts, user: User, watch: Watch) -> None:
        self._socket = socket
        self._connection = Connection.of(socket.scope)
        self._broker = broker
        self._user = user
        self._watch = watch
        self._token_renewed = asyncio.Event()
        self._token_given: tuple[str | None, User] | None = None

    async def serve(self, after: int) -> None:
        """Serve until the client leaves or its token expires. Events start after that `seq`."""
        conversation = await self._conversation()
        await self._greet(conversation)
        after = min(after, conversation.last_seq)
        await first_of(self._receive_frames(), self._send_events(after), self._await_expiry())

    async def _conversation(self) -> Conversation:
        conversation = await self._watch.current()
        if conversation is None:
            raise NotFound(NO_SUCH_CONVERSATION)
        return conversation

    async def _receive_frames(self) -> None:
        while True:
            await self._answer(await _next_frame(self._socket))
            self._connection.answered()  # The frame's bytes no longer count against the share.

    async def _answer(self, raw: str | None) -> None:
        """Handle one frame. A refusal is sent as an `error` frame, and the socket stays open."""
        # JSON values ("nodes") are counted before parsing, since each takes far more memory after.
        nodes = json_nodes.count((raw or "").encode(), api.MAX_FRAME_NODES)
        cost = shares.cost_of_parsing(len(raw or ""), min(nodes, api.MAX_FRAME_NODES))
        await self._spend(1 + cost)
        if nodes > api.MAX_FRAME_NODES:
            message = f"The frame is over the limit of {api.MAX_FRAME_NODES:,} JSON values."
            await self._refuse(_bad_frame(message), raw)
            return
        try:
            await self._handle(_parse(raw), await self._conversation())
        except (BadRequest, Conflict, Forbidden, TooManyRequests, Unavailable) as error:
            await self._refuse(error, raw)

    async def _handle(self, frame: api.ClientFrame, conversation: Conversation) -> None:
        conversations = self._broker.conversations
        match frame:
            case api.Auth():  # The client renews its token.
                user = await self._broker.verifier.verify(frame.token)
                if user.id != self._user.id:
                    raise Unauthorized("The token is for another user.")
                self._user = user
                self._token_renewed.set()
                await self._greet(conversation)
            case api.Message():
                await self._give_token(conversation)
                await conversations.submit(self._user, conversation, frame)
            case api.Cancel():
                # This and `close` read the row again, since the watched one may be a moment old.
                current = await conversations.owned(self._user, conversation.id)
                await conversations.cancel(current, frame.id)
            case api.Close():
                await conversations.close(await conversations.owned(self._user, conversation.id))

    async def _send_events(self, after: int) -> None:
        """Send each event once it is stored, and a `status` frame when the status changes."""
        last_status = None
        while True:
            current = await self._conversation()
            while after < current.last_seq:
                after = await self._send_page(after, current.last_seq)
            frame = views.status(current)
            status = current.sandbox, frame
            if status != last_status:
                last_status = status
                await self._give_token(current)
                await self._send(frame.model_dump_json())
            await self._watch.changed()  # A change on any replica ends this wait.
            await self._spend(WAKING_COST)

    async def _send_page(self, after: int, until: int) -> int:
        """Send as many events of that range as fit in a page. Return the `seq` of the last."""
        # Only a few of a user's sockets may hold a page in memory at once.
        async with self._broker.user_sockets.pages.take(self._user.id):
            page = await self._watch.page(after, until)
            if not page:  # The conversation has just been deleted.
                return until
            size = sum(len(event.json) for event in page)
            await self._spend(len(page) * EVENT_COST + shares.cost_of_copying(2 * size))
            await self._send(*(f'{{"type":"event","seq":{e.seq},"event":{e.json}}}' for e in page))
            return page[-1].seq

    async def _spend(self, cost: float) -> None:
        await self._broker.shares.pace.spend(self._user.id, cost)

    async def _await_expiry(self) -> None:
        while (left := (self._user.expires_at - datetime.now(UTC)).total_seconds()) > 0:
            await wait_briefly(self._token_renewed, left)
        raise Unauthorized("The token has expired.")

    async def _greet(self, conversation: Conversation) -> None:
        await self._give_token(conversation)
        hello = api.Hello(last_seq=conversation.last_seq, expires_at=self._user.expires_at)
        await self._send(hello.model_dump_json())

    async def _give_token(self, conversation: Conversation) -> None:
        """Store the user's token for the gateway if needed. The next message retries a failure."""
        given = conversation.live_sandbox, self._user
        if given == self._token_given or conversation.token_digest == self._user.token_digest:
            return
        if await self._broker.conversations.give_token(self._user, conversation):
            self._token_given = given

    async def _refuse(self, error: MothershipError, raw: str | None) -> None:
        frame = api.Error(code=error.code, message=str(error), id=_id_in(raw))
        await self._send(frame.model_dump_json())

    async def _send(self, *frames: str) -> None:
        """Send frames, and raise `TimeoutError` if the client does not read one in time."""
        # A client that has left may have sent frames that are still unread. They must be handled,
        # so a failed send is ignored, and `_receive_frames` ends the socket after the last one.
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            now = asyncio.get_running_loop().time
            async with asyncio.timeout(SEND_SECONDS) as timeout:
                for frame in frames:
                    await self._socket.send_text(frame)
                    # Resetting the timeout is costly, so it is not done for every frame.
                    if (timeout.when() or 0) - now() < 0.9 * SEND_SECONDS:
                        timeout.reschedule(now() + SEND_SECONDS)
                await self._connection.flushed()


async def _first_frame(socket: WebSocket) -> api.Auth:
    try:
        async with asyncio.timeout(api.AUTH_SECONDS):
            raw = await _next_frame(socket)
        if len(raw or "") > api.MAX_FIRST_FRAME_BYTES:
            raise BadRequest(f"`auth` may have {api.MAX_FIRST_FRAME_BYTES >> 10} KiB.")
        if json_nodes.count((raw or "").encode(), MAX_AUTH_NODES) > MAX_AUTH_NODES:
            raise BadRequest("The first frame must be `auth`, with `token` and `after`.")
        frame = _parse(raw)
    except TimeoutError:
        raise Unauthorized(f"No `auth` frame came within {api.AUTH_SECONDS} s.") from None
    except BadRequest as error:
        raise Unauthorized(str(error)) from None
    if not isinstance(frame, api.Auth):
        raise Unauthorized("The first frame must be `auth`.")
    return frame


async def _next_frame(socket: WebSocket) -> str | None:
    """Return the next frame's text, or None for a binary frame."""
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    text: str | None = message.get("text")
    return text


def _parse(raw: str | None) -> api.ClientFrame:
    if raw is None:
        raise _bad_frame("A frame must be JSON text, not binary.")
    with explaining("The frame is not valid", _bad_frame):
        return api.CLIENT_FRAME.validate_json(raw)


def _id_in(raw: str | None) -> str | None:
    """Return a refused frame's id if it has one, even if the frame is otherwise invalid."""
    with contextlib.suppress(ValueError):
        frame: Any = pydantic_core.from_json(raw or "")
        if isinstance(frame, dict) and isinstance(frame.get("id"), str):
            return str(frame["id"][:128])
    return None


async def _hang_up(socket: WebSocket, code: api.CloseCode, reason: str) -> None:
    with contextlib.suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        async with asyncio.timeout(SEND_SECONDS):
            await socket.close(code, reason.encode()[:MAX_REASON_BYTES].decode(errors="ignore"))
