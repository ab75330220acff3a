"""The runtime's end of a save and of a restore, in the frames of `save_protocol.py`."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Generator, Iterator, Sequence
from typing import TypeVar

from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection

from agent_runtime.errors import WorkspaceError
from agent_runtime.harness import Restoration
from agent_runtime.protocol import HEARTBEAT_SECONDS, Done, Model
from agent_runtime.save_protocol import (
    HOME,
    MAX_LIST_BYTES,
    WORKSPACE,
    Entries,
    Entry,
    Offer,
    Restore,
    Room,
    Save,
    Saved,
    Want,
    pages,
    workspace_path,
)
from agent_runtime.saving.fitting import Limits, Usage
from agent_runtime.saving.outgoing import OutgoingSave, Upload
from agent_runtime.saving.scanning import Baseline, Scanner
from agent_runtime.saving.tree import Roots, Tree, stamp_of
from agent_runtime.saving.unpacking import Unpacker
from agent_runtime.workspace import Draft, Workspace

SILENCE_SECONDS = 60
"""A broker that has stalled for this long is given up on, so that another can take over."""

M = TypeVar("M", bound=Model)


class SaveServer:
    """Knows which save the sandbox's files match, and serves one save or restore at a time."""

    def __init__(self, roots: Roots, workspace: Workspace, restoration: Restoration) -> None:
        self._roots, self._restoration = roots, restoration
        self._scanner = Scanner(roots, workspace.drafts)
        provided = [found.entry for found in self._scanner.provided.values()]
        self._disks = _measure_disks(roots, provided)
        self._base = Baseline()
        self._turn = asyncio.Lock()
        self._restoring: int | None = None
        """The save that a restore has begun to unpack, until one has finished."""
        self._owns_save = False
        """The conversation's save may be this sandbox's own: it has restored one, or sent one."""
        self.is_used = False
        """A run or an upload has begun, so a restore could overwrite newer files."""

    async def save(self, broker: ServerConnection, request: Save) -> None:
        async with self._taking_turn(broker) as keeping_alive:
            await self._save(broker, request, keeping_alive, None)

    async def save_upload(self, broker: ServerConnection, request: Save, draft: Draft) -> bool:
        """Save the files with this one among them, and only then give it its name.

        Return False if the name is taken and must be kept.
        """
        async with self._taking_turn(broker) as keeping_alive:
            if not draft.can_finish(keep_existing=request.keep_existing):
                return False
            upload = Upload(workspace_path(draft.path), workspace_path(draft.temporary_path))
            await self._save(broker, request, keeping_alive, upload)
            # If it cannot be named after all, the next save must see that.
            stamp = self._base.stamps.pop(upload.path, None)
            self._scanner.watcher.touch(upload.path)
            if not draft.finish(keep_existing=request.keep_existing):
                return False
            # Naming a file moves its change time, for which the next save would hash it again.
            named = stamp_of(draft.stat())
            if stamp and named == stamp._replace(ctime_ns=named.ctime_ns):
                self._base.stamps[upload.path] = named
            return True

    async def restore(self, broker: ServerConnection, request: Restore) -> None:
        async with self._turn:
            is_repeated = self._owns_save and self._base.number == request.number
            if not is_repeated:
                if self.is_used or self._owns_save or self._restoring not in (None, request.number):
                    raise WorkspaceError("restore_failed", "The sandbox is already in use.")
                self._restoring = request.number
                await self._restore(broker, request)
        # What a repeated request still sends is discarded while the connection closes.
        await _send(broker, Done())

    async def _save(
        self,
        broker: ServerConnection,
        request: Save,
        keeping_alive: asyncio.Task[None],
        upload: Upload | None,
    ) -> None:
        if self._restoring is not None or (request.base and not self._owns_save):
            message = "The sandbox has not restored the saved files, so it must not replace them."
            raise WorkspaceError("restore_failed", message)
        whole = request.base != self._base.number
        save = OutgoingSave(
            self._roots, self._base, self._limits(request.room), upload, whole=whole
        )
        offered = await asyncio.to_thread(save.prepare, self._scanner, thorough=request.thorough)
        keeping_alive.cancel()
        for contents, more in pages(offered):
            await _send(broker, Offer.model_construct(contents=contents, more=more))
        if offered:
            await _send_frames(broker, save.frames(await _receive_wanted(broker)))
        self._owns_save = True
        for page in save.changes():
            await _send(broker, page)
        save.note_committed((await _receive(broker, Saved)).number)
        self._scanner.watcher.note_committed(is_complete=save.is_complete)

    async def _restore(self, broker: ServerConnection, request: Restore) -> None:
        entries = await _receive_entries(broker)
        with Tree(self._roots) as tree, contextlib.closing(Unpacker(tree, entries)) as unpacker:
            with _explaining_failure():
                await asyncio.to_thread(unpacker.begin)
            while unpacker.missing:
                frame = await _receive_frame(broker)
                with _explaining_failure():
                    unpacker.write(frame)
            with _explaining_failure():
                await asyncio.to_thread(unpacker.finish)
        by_path = {entry.path: entry for entry in entries}
        self._base = Baseline(request.number, by_path, unpacker.stamps, self._disks.total(entries))
        with Tree(self._roots) as tree:
            await asyncio.to_thread(self._scanner.watch_restored, tree, self._base)
        self._restoring, self._owns_save = None, True
        self._restoration.has_files = bool(entries)
        self._restoration.incomplete = request.incomplete

    def _limits(self, room: Room) -> Limits:
        most = self._disks.most._replace(
            entries=room.entries, list_bytes=MAX_LIST_BYTES, size=room.size
        )
        return Limits(most, self._disks.one_disk)

    @contextlib.asynccontextmanager
    async def _taking_turn(self, broker: ServerConnection) -> AsyncIterator[asyncio.Task[None]]:
        """Wait for other saves. Yield a task that keeps the broker waiting, until cancelled."""
        keeping_alive = asyncio.create_task(_keep_alive(broker))
        try:
            async with self._turn:
                yield keeping_alive
        finally:
            keeping_alive.cancel()


def _measure_disks(roots: Roots, provided: Sequence[Entry]) -> Limits:
    """Return how much of each disk a restore could fill, in a sandbox like this one."""
    disks = [os.statvfs(roots[root]) for root in (WORKSPACE, HOME)]
    # A tmpfs without a limit reports a size of zero.
    workspace, home = (disk.f_blocks * disk.f_frsize or 1 << 62 for disk in disks)
    one_disk = roots[WORKSPACE].stat().st_dev == roots[HOME].stat().st_dev
    empty = Limits(Usage(workspace_disk=workspace, home_disk=home), one_disk)
    return Limits(empty.most.minus(empty.total(provided)), one_disk)


@contextlib.contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The saved files could not be written: {error.strerror}."
        raise WorkspaceError("restore_failed", message) from None


async def _keep_alive(broker: ServerConnection) -> None:
    with contextlib.suppress(ConnectionClosed, TimeoutError):
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await _send(broker, Offer(contents=[], more=True))


async def _send(broker: ServerConnection, message: Model | bytes) -> None:
    async with asyncio.timeout(SILENCE_SECONDS):
        await broker.send(message if isinstance(message, bytes) else message.model_dump_json())


async def _send_frames(broker: ServerConnection, frames: Generator[bytes, None, None]) -> None:
    with contextlib.closing(frames):
        while frame := await asyncio.to_thread(next, frames, b""):
            await _send(broker, frame)


async def _receive_frame(broker: ServerConnection) -> bytes:
    async with asyncio.timeout(SILENCE_SECONDS):
        return await broker.recv(decode=False)


async def _receive(broker: ServerConnection, kind: type[M]) -> M:
    return kind.model_validate_json(await _receive_frame(broker))


async def _receive_wanted(broker: ServerConnection) -> list[str]:
    hashes: list[str] = []
    while True:
        page = await _receive(broker, Want)
        hashes += page.hashes
        if not page.more:
            return hashes


async def _receive_entries(broker: ServerConnection) -> list[Entry]:
    entries: list[Entry] = []
    while True:
        page = await _receive(broker, Entries)
        entries += page.entries
        if not page.more:
            return entries
