"""The runtime's end of a connection from the broker: authenticates it and serves its one request.

File requests are served here. Runs are served by `runs.py`, and saves by `saving/server.py`.
"""

import asyncio
import contextlib
import hmac
import os
import secrets
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError
from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import ServerConnection

from agent_runtime import protocol
from agent_runtime.errors import WorkspaceError
from agent_runtime.runs import Runs
from agent_runtime.save_protocol import FEATURES_HEADER, SAVING, RemoveFile, Restore, Save
from agent_runtime.saving.server import SaveServer
from agent_runtime.workspace import Workspace

HANDSHAKE_SECONDS = 10
BrokerRequest = protocol.Request | Save | Restore | RemoveFile
REQUEST: TypeAdapter[BrokerRequest] = TypeAdapter(
    Annotated[BrokerRequest, Field(discriminator="type")]
)
END_OF_FILE: TypeAdapter[protocol.Model] = TypeAdapter(protocol.Done | protocol.KeepExisting | Save)


def answer_health_probe(connection: ServerConnection, request: Request) -> Response | None:
    if request.path == protocol.HEALTH_PATH:
        return connection.respond(HTTPStatus.OK, "ok\n")
    return None


def announce_features(_: ServerConnection, _request: Request, response: Response) -> None:
    response.headers[FEATURES_HEADER] = SAVING


@dataclass(frozen=True)
class ConnectionServer:
    key: str = field(repr=False)
    runs: Runs
    workspace: Workspace
    saves: SaveServer
    versions: protocol.Versions
    in_use: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once a broker has connected, which means that the sandbox has a user."""

    async def handle(self, connection: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed, TimeoutError):
            if await self._authenticate(connection):
                self.in_use.set()
                try:
                    await self._serve(connection, REQUEST.validate_json(await connection.recv()))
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

    async def _serve(self, connection: ServerConnection, request: BrokerRequest) -> None:
        match request:
            case protocol.Run():
                self.saves.is_used = True
                await self.saves.save(connection, await self.runs.serve(request, connection))
            case protocol.Cancel():
                await self.runs.cancel(request.number)
                await _send(connection, protocol.Done())
            case protocol.ListFiles():
                await _send(connection, await asyncio.to_thread(self.workspace.list, request.after))
            case protocol.ReadFile():
                await self._send_file(connection, request.path)
            case protocol.WriteFile():
                self.saves.is_used = True
                await self._receive_file(connection, request.path)
            case RemoveFile():
                self.workspace.remove(request.path)
                await _send(connection, protocol.Done())
            case Save():
                await self.saves.save(connection, request)
            case Restore():
                await self.saves.restore(connection, request)

    async def _receive_file(self, connection: ServerConnection, path: str) -> None:
        with self.workspace.drafting(path) as draft:
            while isinstance(frame := await connection.recv(), bytes):
                draft.file.write(frame)
            ending = END_OF_FILE.validate_json(frame)
            if isinstance(ending, Save):
                is_written = await self.saves.save_upload(connection, ending, draft)
            else:
                is_written = draft.finish(keep_existing=isinstance(ending, protocol.KeepExisting))
        await _send(connection, protocol.Done(existed=not is_written))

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
