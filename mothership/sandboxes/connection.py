"""The broker's end of a runtime connection.

The sandbox may be hostile, so every frame from it is checked and bounded.
"""

import asyncio
import contextlib
import hmac
import secrets
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError
from websockets import ConnectionClosed, WebSocketException
from websockets.asyncio.client import ClientConnection
from websockets.frames import CloseCode
from websockets.protocol import Event

from agent_runtime import protocol, save_protocol
from mothership import json_nodes, shares
from mothership.errors import (
    BadRequest,
    MothershipError,
    NotFound,
    SandboxFailed,
    TooLarge,
    Unreachable,
    describe,
)
from mothership.limits import FrameAllowance
from mothership.sandboxes import Sandbox, Sandboxes
from mothership.websocket_clients import ConnectWithoutRedirects

PATIENCE_SECONDS = 4 * protocol.HEARTBEAT_SECONDS
MAX_BATCH_NODES = 600_000
"""A batch has up to a MiB of events, and a value takes at least two bytes."""
MAX_REPLY_NODES = 10 * protocol.FILES_PER_PAGE
MAX_NODES: dict[type, int] = {
    protocol.Batch: MAX_BATCH_NODES,
    save_protocol.Changes: 10 * save_protocol.MAX_PAGE_ITEMS,
}
"""The replies that may have more JSON values than `MAX_REPLY_NODES`."""
SMALL_FRAME_BYTES = protocol.FILE_CHUNK_BYTES
"""The size limit for every frame other than a batch, a listing or a page of a save."""
REFUSALS: dict[protocol.RefusalCode, type[MothershipError]] = {
    "bad_path": BadRequest,
    "no_such_file": NotFound,
    "too_large": TooLarge,
    "workspace_full": TooLarge,
    "no_room_to_save": TooLarge,
    "too_many_to_save": TooLarge,
    "restore_failed": SandboxFailed,
}

Reply = protocol.Reply | save_protocol.Offer | save_protocol.Changes
REPLY: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="type")])
R = TypeVar("R", bound=Reply)


class _BoundedSocket(ClientConnection):
    """A WebSocket that is dropped when the runtime floods it with frames that carry nothing.

    By itself, websockets would answer any number of pings and collect any number of empty
    fragments.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.frames = FrameAllowance()

    def process_event(self, event: Event) -> None:
        if self.frames.allows(1):
            super().process_event(event)
        else:
            self.transport.abort()


class RuntimeConnection:
    """An authenticated connection to a sandbox's runtime, which carries one request."""

    def __init__(self, socket: _BoundedSocket) -> None:
        self._socket = socket
        self.patience_seconds = PATIENCE_SECONDS
        """How long to wait for the runtime to send or take one frame."""
        self.cost = 0.0
        """The cost of parsing the last reply, in the units of `mothership.shares`."""
        self.known_run = 0
        self.versions = protocol.Versions()

    @property
    def can_save(self) -> bool:
        """Whether it knows the requests of `save_protocol`, which a released runtime does not."""
        assert self._socket.response is not None
        features = self._socket.response.headers.get_all(save_protocol.FEATURES_HEADER)
        return save_protocol.SAVING in features

    async def send(self, message: protocol.Model | bytes) -> None:
        with _translating_errors():
            async with asyncio.timeout(self.patience_seconds):
                await self._socket.send(
                    message if isinstance(message, bytes) else message.model_dump_json()
                )

    async def receive(self, *kinds: type[R]) -> R:
        """Return the next reply, which must be of one of these kinds. Raise a refusal."""
        frame = await self._frame()
        self.cost = shares.cost_of_parsing(len(frame), 0)
        nodes = _nodes_in(frame, max(MAX_NODES.get(kind, MAX_REPLY_NODES) for kind in kinds))
        self.cost += shares.cost_of_parsing(0, nodes)
        return _expect(frame, *kinds)

    async def receive_bytes(self, size: int) -> AsyncIterator[bytes]:
        while size:
            frame = await self._frame()
            if isinstance(frame, str):
                _nodes_in(frame, MAX_REPLY_NODES)
                _expect(frame, protocol.Done)
            if isinstance(frame, str) or not 0 < len(frame) <= size:
                raise broken_protocol("a file is not of the size that was announced")
            size -= len(frame)
            yield frame

    async def ping(self) -> None:
        """Check that the runtime has not closed the connection, as it does to give up a save."""
        with _translating_errors():
            async with asyncio.timeout(self.patience_seconds):
                await (await self._socket.ping())

    async def shake_hands(self, key: str) -> None:
        """Check that the runtime holds the connection key, then prove that the broker does.

        Pod addresses are reused, so another user's sandbox may be answering at this one.
        """
        ours = secrets.token_hex(16)
        await self.send(protocol.Challenge(nonce=ours))
        impostor = Unreachable("What answers at the sandbox's address is not the sandbox.")
        frame = await self._frame()
        if json_nodes.count(_as_bytes(frame), MAX_REPLY_NODES) > MAX_REPLY_NODES:
            raise impostor
        try:
            greeting = protocol.Greeting.model_validate_json(frame)
        except ValidationError:
            raise impostor from None
        expected = protocol.prove(key, "runtime", ours, greeting.nonce)
        if not hmac.compare_digest(greeting.proof, expected):
            raise impostor
        await self.send(protocol.Proof(proof=protocol.prove(key, "broker", ours, greeting.nonce)))
        self.known_run, self.versions = greeting.known_run, greeting.versions

    async def _frame(self) -> str | bytes:
        with _translating_errors():
            async with asyncio.timeout(self.patience_seconds):
                frame = await self._socket.recv()
        self._socket.frames.note_use(len(frame))
        return frame


@contextlib.asynccontextmanager
async def dial(
    address: str, key: str, frame_bytes: int = SMALL_FRAME_BYTES
) -> AsyncIterator[RuntimeConnection]:
    """Connect to a runtime. No request is sent until it has proved that it holds the key."""
    on_network = address.startswith("ws://")
    with _translating_errors():
        # Following a redirect would let a sandbox send the broker to another address.
        socket = await ConnectWithoutRedirects(
            address if on_network else "ws://sandbox/",
            **({} if on_network else {"unix": True, "path": address}),  # type: ignore[arg-type]
            proxy=None,
            compression=None,
            ping_interval=None,
            open_timeout=PATIENCE_SECONDS,
            close_timeout=1,
            max_size=frame_bytes,
            max_queue=2,
            create_connection=_BoundedSocket,
        )
    try:
        assert isinstance(socket, _BoundedSocket)
        connection = RuntimeConnection(socket)
        await connection.shake_hands(key)
        yield connection
    except SandboxFailed:
        socket.transport.abort()  # One that is still sending would hold up an orderly close.
        raise
    finally:
        await socket.close()


@contextlib.asynccontextmanager
async def connect_to_runtime(
    sandboxes: Sandboxes, sandbox: Sandbox, frame_bytes: int = SMALL_FRAME_BYTES
) -> AsyncIterator[RuntimeConnection]:
    key = await sandboxes.connection_key(sandbox.name)
    if key is None or sandbox.address is None:
        raise Unreachable("The sandbox is gone.")
    async with dial(sandbox.address, key, frame_bytes) as connection:
        yield connection


def broken_protocol(how: str) -> SandboxFailed:
    return SandboxFailed(f"BrokenProtocol: the sandbox's runtime misbehaved: {how}.")


def _as_bytes(frame: str | bytes) -> bytes:
    return frame.encode() if isinstance(frame, str) else frame


def _nodes_in(frame: str | bytes, most: int) -> int:
    """Count a frame's JSON values, and raise if it has too many to parse."""
    nodes = json_nodes.count(_as_bytes(frame), most)
    if nodes > most:
        raise broken_protocol(f"a frame has over {most:,} JSON values")
    return nodes


def _parse(frame: str | bytes) -> Reply | str:
    """Return the parsed reply, or a description of what is wrong with it.

    Raising here would keep pydantic's exception alive, and that can be very large.
    """
    try:
        return REPLY.validate_json(frame)
    except ValidationError as error:
        return describe(error).encode("unicode_escape").decode()


def _expect(frame: str | bytes, *kinds: type[R]) -> R:
    reply = _parse(frame)
    if isinstance(reply, str):
        raise broken_protocol(reply)
    if isinstance(reply, kinds):
        return reply
    if isinstance(reply, protocol.Refusal) and protocol.Batch not in kinds:
        raise REFUSALS[reply.code](reply.message, code=reply.code)
    raise broken_protocol(f"it sent a {reply.type} out of turn")


@contextlib.contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, WebSocketException) as error:
        sent = error.sent if isinstance(error, ConnectionClosed) else None
        if sent and sent.code == CloseCode.MESSAGE_TOO_BIG:
            raise broken_protocol("a frame is too large") from None
        raise Unreachable("The sandbox does not answer.") from error
