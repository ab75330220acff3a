"""Lists and reads a workspace's files: from the sandbox if one is ready, and else from the save."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from agent_runtime import protocol
from agent_runtime.save_protocol import Entry, contents_of, workspace_path
from mothership import shares
from mothership.broker.provisioning import Provisioner
from mothership.broker.sleeping import Sleeper
from mothership.errors import BadRequest, NotFound, TooLarge, Unreachable
from mothership.limits import Pace
from mothership.sandboxes import Sandbox, Sandboxes
from mothership.sandboxes.connection import connect_to_runtime
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.tasks import prepended
from mothership.turns import Turns

NO_FILES = protocol.Listing(files=[], more=False)
NODES_PER_FILE = 8

Download = tuple[int, AsyncIterator[bytes]]
"""A file's size and its bytes."""


@dataclass(frozen=True)
class FileReader:
    store: Store
    sandboxes: Sandboxes
    provisioner: Provisioner
    sleeper: Sleeper
    pace: Pace
    _listings: Turns = field(default_factory=lambda: Turns("listings", total=1024, per_user=4))
    _saved_downloads: Turns = field(
        default_factory=lambda: Turns("saved_downloads", total=64, per_user=4)
    )
    """Each of these holds a few MiB of the store's in memory."""

    async def listing(self, conversation: Conversation, after: str) -> protocol.Listing:
        """Return one page of files. It may be large, so it counts against the user's rate."""
        async with self._listings.take(conversation.user_id):
            if sandbox := await self._sandbox(conversation):
                async with self._unless_it_has_ended(conversation):
                    return await self._live_listing(conversation, sandbox, after)
            elif conversation.save_id is None:
                return NO_FILES
            listing = await self.store.saves.listing(conversation.id, after)
            cost = shares.cost_of_parsing(0, NODES_PER_FILE * len(listing.files))
            await self.pace.spend(conversation.user_id, cost)
            return listing

    async def open(
        self, conversation: Conversation, path: str, held: contextlib.AsyncExitStack
    ) -> Download:
        """Start reading a file. `held` keeps what its bytes are read from."""
        if sandbox := await self._sandbox(conversation):
            async with self._unless_it_has_ended(conversation):
                await held.enter_async_context(self.sleeper.downloading(conversation.id))
                connecting = connect_to_runtime(self.sandboxes, sandbox)
                runtime = await held.enter_async_context(connecting)
                await runtime.send(protocol.ReadFile(path=path))
                size = (await runtime.receive(protocol.Contents)).size
                return size, runtime.receive_bytes(size)
        elif conversation.save_id is None:
            message = "The conversation has no sandbox now, and no saved files."
            raise NotFound(message, code="no_sandbox")
        await held.enter_async_context(self._saved_downloads.take(conversation.user_id))
        return await self._open_saved(conversation, path)

    async def _sandbox(self, conversation: Conversation) -> Sandbox | None:
        """Return the ready sandbox. While one is being restored, the save has the same files."""
        if conversation.sandbox_state == "starting" and conversation.save_id is None:
            conversation = await self.provisioner.wait_until_ready(conversation)
        return await self.provisioner.reconcile(conversation)

    @contextlib.asynccontextmanager
    async def _unless_it_has_ended(self, conversation: Conversation) -> AsyncIterator[None]:
        """Go on after the block if the sandbox is silent because it has just gone to sleep."""
        try:
            yield
        except Unreachable:
            current = await self.store.get(conversation.id)
            if current and await self.provisioner.reconcile(current):
                raise

    async def _live_listing(
        self, conversation: Conversation, sandbox: Sandbox, after: str
    ) -> protocol.Listing:
        async with connect_to_runtime(self.sandboxes, sandbox, protocol.MAX_FRAME_BYTES) as runtime:
            await runtime.send(protocol.ListFiles(after=after))
            try:
                return await runtime.receive(protocol.Listing)
            finally:
                await self.pace.spend(conversation.user_id, runtime.cost)

    async def _open_saved(self, conversation: Conversation, path: str) -> Download:
        """Start reading a saved file, or raise what a runtime would for that path."""
        entry = await self._nearest_entry(conversation, path)
        is_exact = entry is not None and entry.path == workspace_path(path)
        if entry is None or (entry.kind == "folder" and not is_exact):
            raise NotFound(f"There is no file {path!r} in the workspace.", code="no_such_file")
        if entry.kind == "folder":
            raise BadRequest(f"{path!r} is not a regular file.", code="bad_path")
        if entry.kind == "link" or not is_exact:
            message = f"{path!r} leads through a file or a symbolic link. Links are not followed."
            raise BadRequest(message, code="bad_path")
        if entry.size > protocol.MAX_FILE_BYTES:
            raise TooLarge(f"{path!r} is over the limit of {protocol.MAX_FILE_BYTES >> 20} MiB.")

        # The first piece is read now, so that an outage of the store is an error and not a cut.
        rest = self.store.saves.contents(conversation.id, contents_of([entry]))
        return entry.size, prepended(await anext(rest, b""), rest)

    async def _nearest_entry(self, conversation: Conversation, path: str) -> Entry | None:
        """Return the entry at that path, or else that of the nearest name above it."""
        while path:
            if entry := await self.store.saves.entry(conversation.id, workspace_path(path)):
                return entry
            await self.pace.spend(conversation.user_id, 0.5)  # A path may have 500 names.
            path = path.rpartition("/")[0]
        return None
