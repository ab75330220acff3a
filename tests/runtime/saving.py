"""A runtime's file server in this process, and a broker's end of it that saves into memory."""

import asyncio
import contextlib
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from websockets.asyncio.server import serve

from agent_runtime import protocol
from agent_runtime.connection import ConnectionServer, announce_features
from agent_runtime.environment import create_python
from agent_runtime.harness import Restoration
from agent_runtime.save_protocol import (
    HOME,
    MAX_ENTRIES,
    MAX_SAVE_FRAME_BYTES,
    WORKSPACE,
    Restore,
    Room,
    Save,
    contents_of,
)
from agent_runtime.saving.server import SaveServer
from agent_runtime.workspace import Workspace
from mothership.sandboxes import transfers
from mothership.sandboxes.connection import dial

KEY = "key"


@dataclass
class Sandbox:
    workspace: Path
    home: Path
    address: str
    restoration: Restoration

    def connect(self):
        return dial(self.address, KEY, MAX_SAVE_FRAME_BYTES)

    def files(self):
        """Describe all that a restore must bring back, without the code under test."""
        return {"workspace": describe(self.workspace), "home": describe(self.home)}


def describe(root):
    found = {}
    for folder, folders, names, fd in os.fwalk(root):
        for name in (*folders, *names):
            about = os.stat(name, dir_fd=fd, follow_symlinks=False)
            content = None
            if stat.S_ISLNK(about.st_mode):
                content = os.readlink(name, dir_fd=fd)
            elif stat.S_ISREG(about.st_mode):
                with os.fdopen(os.open(name, os.O_RDONLY, dir_fd=fd), "rb") as file:
                    content = file.read()
            path = str(Path(folder, name).relative_to(root))
            found[path] = (stat.filemode(about.st_mode), about.st_mtime_ns, content)
    return found


@contextlib.asynccontextmanager
async def sandbox_in(folder, *, with_python=False):
    workspace, home, restoration = folder / "workspace", folder / "home", Restoration()
    workspace.mkdir(parents=True)
    home.mkdir()
    if with_python:
        create_python(home / "python")
    files = Workspace(workspace)
    saves = SaveServer({WORKSPACE: workspace, HOME: home}, files, restoration)
    runs = type("NoRuns", (), {"known_run": 0})
    connections = ConnectionServer(KEY, runs, files, saves, protocol.Versions())
    async with serve(
        connections.handle, "127.0.0.1", 0, process_response=announce_features, compression=None
    ) as server:
        port = server.sockets[0].getsockname()[1]
        yield Sandbox(workspace, home, f"ws://127.0.0.1:{port}", restoration)


async def free(_cost):
    pass


@dataclass
class Shelf:
    """Holds one conversation's save, and checks each commit as the store does."""

    room: Room = field(default_factory=lambda: Room(size=1 << 30, entries=MAX_ENTRIES))
    number: int = 0
    entries: dict = field(default_factory=dict)
    contents: dict = field(default_factory=dict)
    received: int = 0
    """The bytes of contents that the last save sent."""

    def holds(self, path):
        return self.contents[self.entries[path.encode()].sha256]

    async def save(self, sandbox, **options):
        async with sandbox.connect() as runtime:
            return await self._save(runtime, **options)

    async def upload(self, sandbox, path, content, **options):
        async with sandbox.connect() as runtime:
            await runtime.send(protocol.WriteFile(path=path))
            await runtime.send(content)
            delta = await self._save(runtime, **options)
            await runtime.receive(protocol.Done)
            return delta

    async def restore(self, sandbox, **options):
        entries = list(self.entries.values())

        async def contents():
            for content in contents_of(entries):
                yield self.contents[content.sha256]

        async with sandbox.connect() as runtime:
            request = Restore(number=self.number, **options)
            await transfers.restore(runtime, request, entries, contents())

    async def _save(self, runtime, after_offer=None, acknowledge=True, **options):
        request = Save(base=self.number, room=self.room, **options)
        incoming = transfers.IncomingSave(runtime, request, free)
        wanted = [each for each in await incoming.offer() if each.sha256 not in self.contents]
        if after_offer:
            await asyncio.to_thread(after_offer)
        self.received = sum(content.size for content in wanted)
        async for content, chunks in incoming.contents(wanted):
            with contextlib.suppress(transfers.ContentChanged):
                self.contents[content.sha256] = b"".join([chunk async for chunk in chunks])
        delta = await incoming.delta()
        if not delta.changes_nothing:
            self._commit(delta)
        if acknowledge:
            await incoming.acknowledge(self.number)
        return delta

    def _commit(self, delta):
        entries = {} if delta.whole else dict(self.entries)
        for path in delta.removed:
            del entries[path]
        entries |= {entry.path: entry for entry in delta.entries}
        assert len(entries) <= self.room.entries
        assert sum(entry.size for entry in entries.values()) <= self.room.size
        for path in entries:
            parent = path.rpartition(b"/")[0]
            assert parent in (WORKSPACE, HOME) or entries[parent].kind == "folder"
        self.contents = {c.sha256: self.contents[c.sha256] for c in contents_of(entries.values())}
        self.entries, self.number = entries, self.number + 1
