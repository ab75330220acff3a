"""The runtime's end of a connection from the broker: authenticates it and serves its one request.

File requests are served here. Runs are served by `runs.py`.
"""

import asyncio
import contextlib
import hmac
import os
import secrets
from dataclasses import dataclass, field
from http import HTTPStatus

from pydantic import TypeAdapter, ValidationError
from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import ServerConnection

from agent_runtime import protocol
from agent_runtime.errors import WorkspaceError
from agent_runtime.runs import Runs
from agent_runtime.workspace import Workspace

HANDSHAKE_SECONDS = 10
END_OF_FILE: TypeAdapter[protocol.Model] = TypeAdapter(protocol.Done | protocol.KeepExisting)


def answer_health_probe(connection: ServerConnection, request: Request) -> Response | None:
    if request.path == protocol.HEALTH_PATH:
        return connection.respond(HTTPStatus.OK, "ok\n")
    return None


@dataclass(frozen=True)
class ConnectionServer:
    key: str = field(repr=False)
    runs: Runs
    workspace: Workspace
    versions: protocol.Versions
    in_use: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once a broker has connected, which means that the sandbox has a user."""

    async def handle(self, connection: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            if await self._authenticate(connection):
                self.in_use.set()
                try:
                    await self._serve(
                        connection, protocol.REQUEST.validate_json(await connection.recv())
                    )
                except WorkspaceError as error:
                    await _send(
                        connection, protocol.Refusal(code=error.code, message=str(error)[:2000])
                    )
                # Wait for the broker to close. If the runtime closed first, a broker that was
                # still sending a file would get an error instead of the refusal.
                async for _ in connection:
                    pass

    async def _authenticate(self, connection: ServerConnection) -> bool:
        """Prove that the runtime holds the connection key, and return whether the caller does."""
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                theirs = protocol.Challenge.model_validate_json(await connection.recv()).nonce
                ours = secrets.token_hex(16)
                proof = protocol.prove(self.key, "runtime", theirs, ours)
                greeting = protocol.Greeting(
                    nonce=ours, proof=proof, known_run=self.runs.known_run, versions=self.versions
                )
                await _send(connection, greeting)
                answer = protocol.Proof.model_validate_json(await connection.recv())
        except (TimeoutError, ValidationError):
            return False
        return hmac.compare_digest(answer.proof, protocol.prove(self.key, "broker", theirs, ours))

    async def _serve(self, connection: ServerConnection, request: protocol.Request) -> None:
        match request:
            case protocol.Run():
                await self.runs.serve(request, connection)
            case protocol.Cancel():
                await self.runs.cancel(request.number)
                await _send(connection, protocol.Done())
            case protocol.ListFiles():
                await _send(connection, await asyncio.to_thread(self.workspace.list, request.after))
            case protocol.ReadFile():
                await self._send_file(connection, request.path)
            case protocol.WriteFile():
                await self._receive_file(connection, request.path)

    async def _receive_file(self, connection: ServerConnection, path: str) -> None:
        existed = False
        with self.workspace.drafting(path) as draft:
            while isinstance(frame := await connection.recv(), bytes):
                draft.file.write(frame)
            if isinstance(END_OF_FILE.validate_json(frame), protocol.KeepExisting):
                existed = not draft.create()
            else:
                draft.replace()
        await _send(connection, protocol.Done(existed=existed))

    async def _send_file(self, connection: ServerConnection, path: str) -> None:
        with self.workspace.reading(path) as file:
            left = os.fstat(file.fileno()).st_size
            if left > protocol.MAX_FILE_BYTES:
                limit = protocol.MAX_FILE_BYTES >> 20
                raise WorkspaceError("too_large", f"{path!r} is over the limit of {limit} MiB.")
            await _send(connection, protocol.Contents(size=left))
            while chunk := file.read(min(left, protocol.FILE_CHUNK_BYTES)):
                await connection.send(chunk)
                left -= len(chunk)
        if left:
            raise WorkspaceError("bad_path", f"{path!r} shrank while it was being read.")


async def _send(connection: ServerConnection, message: protocol.Model) -> None:
    await connection.send(message.model_dump_json())
