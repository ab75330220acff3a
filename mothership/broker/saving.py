"""Copies a sandbox's changed files into the store: after a run, with an upload, and before sleep.

The runtime offers the contents that may be new, sends those that the store lacks, and then lists
what has changed. One transaction commits that list, and only while the row still names the sandbox.
A runtime serves one save at a time, which orders the saves of different replicas.

A save that fails or leaves files out says so in the row, as `unsaved`. The sweep tries it again.
"""

import asyncio
import contextlib
import math
import secrets
import time
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import structlog
from cachetools import TLRUCache

from agent_runtime import protocol
from agent_runtime.save_protocol import MAX_SAVE_FRAME_BYTES, RemoveFile, Save, workspace_path
from mothership import metrics
from mothership.api import Unsaved
from mothership.broker import file_transitions, transitions, unsaved_files
from mothership.broker.copying import COPY_SECONDS, Copying, CopyTurn
from mothership.broker.file_transitions import Attempt
from mothership.errors import Conflict, FileExists, MothershipError, TooLarge, Unavailable
from mothership.limits import Tally
from mothership.sandboxes import Sandbox, Sandboxes
from mothership.sandboxes.connection import RuntimeConnection, connect_to_runtime
from mothership.sandboxes.transfers import ContentChanged, Delta, IncomingSave
from mothership.settings import Settings
from mothership.store import Store
from mothership.store.drafts import Draft
from mothership.store.entries import Totals
from mothership.store.records import Change, Conversation
from mothership.store.save_limits import SaveLimits
from mothership.tasks import Background, logging_outages

logger = structlog.get_logger()

RETRY_SWEEPS = 6
"""How long the sweep waits to try again, unless a save has failed for the first time."""
RECORD_LATER_SECONDS = 0.25


class Overtaken(Conflict):
    """The row no longer accepts this save."""

    def __init__(self) -> None:
        super().__init__("The sandbox was closed before the file was saved.", code="no_sandbox")


@dataclass(frozen=True)
class Saver:
    store: Store
    sandboxes: Sandboxes
    background: Background
    copying: Copying
    settings: Settings
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    """By sandbox. Saves that wait here, and not in the runtime, start from the latest base."""
    _waiting: Tally = field(default_factory=Tally)
    """How many saves wait for each of those locks."""
    _resting: TLRUCache[str, float] = field(
        default_factory=lambda: TLRUCache(math.inf, lambda _name, seconds, now: now + seconds)
    )
    """The sandboxes that the sweep is not to save again yet, with the length of their rest."""
    _unrecorded: dict[str, Attempt] = field(default_factory=dict)
    """By conversation, the last attempt that found no files, until the row shows it."""

    @property
    def _limits(self) -> SaveLimits:
        return SaveLimits.of(self.settings)

    def start(
        self, conversation: Conversation, sandbox: Sandbox, *, thorough: bool = False
    ) -> None:
        """Save in the background, unless this replica is saving that sandbox already."""

        async def work() -> None:
            await self.save(conversation, sandbox, thorough=thorough)

        if sandbox.name not in self._locks:
            self.background.start(("save", sandbox.name), work)

    def is_resting(self, conversation: Conversation) -> bool:
        """Say whether the last save went badly, and so recently that another should wait."""
        return conversation.sandbox in self._resting

    async def save(
        self,
        conversation: Conversation,
        sandbox: Sandbox,
        runtime: RuntimeConnection | None = None,
        *,
        thorough: bool = False,
    ) -> bool:
        """Save the sandbox's files, and return whether all are saved. A failure goes in the row.

        `runtime` is a connection whose run has just ended. `thorough` has every file read again.
        """
        with logging_outages("files were not saved", **conversation.log_fields):
            async with self._in_order(sandbox.name):
                current = await self.store.get(conversation.id)
                if current and current.ready_sandbox == sandbox.name:
                    return await self._save_or_report(current, sandbox, runtime, thorough)
        return False

    async def save_after_run(
        self, conversation: Conversation, sandbox: Sandbox, runtime: RuntimeConnection | None
    ) -> None:
        """Save, unless another save is waiting to begin, which then covers this run too."""
        if sandbox.name not in self._waiting:
            await self.save(conversation, sandbox, runtime)

    async def upload(
        self,
        conversation: Conversation,
        sandbox: Sandbox,
        path: str,
        chunks: AsyncIterable[bytes],
        *,
        keep_existing: bool,
    ) -> int:
        """Write a file to the workspace and the save, or else to neither. Return its size."""
        async with self._connect(sandbox) as runtime:
            await runtime.send(protocol.WriteFile(path=path))
            size = 0
            async for chunk in chunks:
                size += len(chunk)
                await runtime.send(chunk)

            obstacle = _obstacle(conversation, sandbox, runtime)
            if obstacle:  # Such a sandbox could take no upload at all if this were refused.
                await runtime.send(protocol.KeepExisting() if keep_existing else protocol.Done())
                await self._report(conversation, self._attempt(conversation, sandbox), obstacle)
            else:
                try:
                    await self._save_upload(conversation, sandbox, runtime, keep_existing)
                except FileExists:
                    raise _exists(path) from None
            if (await runtime.receive(protocol.Done)).existed:
                raise _exists(path)
        return size

    async def remove(self, conversation: Conversation, sandbox: Sandbox, path: str) -> None:
        """Delete a file from the workspace, and then save."""
        async with self._connect(sandbox) as runtime:
            if not runtime.can_save:
                message = "This agent's image is too old to delete files. Ask the agent to do it."
                raise Conflict(message, code=unsaved_files.OLD_IMAGE.code)
            await runtime.send(RemoveFile(path=path))
            await runtime.receive(protocol.Done)
        is_saved = await self.save(conversation, sandbox)
        if not is_saved and await self.store.saves.entry(conversation.id, workspace_path(path)):
            raise Unavailable(
                f"{path!r} is deleted in the sandbox, but its saved copy could not be deleted."
                " The next save that succeeds deletes it."
            )

    @contextlib.asynccontextmanager
    async def _in_order(self, name: str) -> AsyncIterator[None]:
        """Wait for this replica's earlier saves of that sandbox, as long as one save may take."""
        lock = self._locks.setdefault(name, asyncio.Lock())
        try:
            with self._waiting.holding(name):
                async with asyncio.timeout(COPY_SECONDS):
                    await lock.acquire()
        except TimeoutError:
            raise Unavailable("Earlier saves of this sandbox have not ended.") from None
        try:
            yield
        finally:
            lock.release()

    async def _save_or_report(
        self,
        conversation: Conversation,
        sandbox: Sandbox,
        runtime: RuntimeConnection | None,
        thorough: bool,
    ) -> bool:
        attempt = self._attempt(conversation, sandbox)
        try:
            async with contextlib.AsyncExitStack() as stack:
                runtime = runtime or await stack.enter_async_context(self._connect(sandbox))
                obstacle = _obstacle(conversation, sandbox, runtime)
                if obstacle is None:
                    room = await self.store.saves.room(conversation, self._limits)
                    request = Save(base=attempt.base or 0, room=room, thorough=thorough)
                    return await self._exchange(conversation, attempt, runtime, request)
        except Overtaken:
            return False
        except MothershipError as error:
            # The error's own text may quote what the sandbox sent.
            logger.warning("a save failed", **conversation.log_fields, code=error.code)
            obstacle = unsaved_files.after_error(error)
        self._rest(sandbox.name, RETRY_SWEEPS if conversation.files.unsaved else 1)
        metrics.SAVES.labels(conversation.agent, obstacle.code).inc()
        await self._report(conversation, attempt, obstacle)
        return False

    async def _save_upload(
        self,
        conversation: Conversation,
        sandbox: Sandbox,
        runtime: RuntimeConnection,
        keep_existing: bool,
    ) -> None:
        """Commit a save that includes the file which the runtime has just received."""
        async with self._in_order(sandbox.name):
            current = await self.store.get(conversation.id)
            if current is None or not file_transitions.may_save(current, sandbox.name):
                raise Overtaken
            attempt = self._attempt(current, sandbox)
            room = await self.store.saves.room(current, self._limits)
            request = Save(base=attempt.base or 0, room=room, keep_existing=keep_existing)
            try:
                await self._exchange(current, attempt, runtime, request)
            except TooLarge as error:
                if error.code not in ("no_room_to_save", "too_many_to_save"):
                    raise
                too_many_files = error.code == "too_many_to_save"
                raise self._limits.refusal(room, too_many_files=too_many_files) from None

    async def _exchange(
        self,
        conversation: Conversation,
        attempt: Attempt,
        runtime: RuntimeConnection,
        request: Save,
    ) -> bool:
        """Take one save from the runtime and commit it. Return whether it holds every file."""
        began = time.monotonic()
        async with (
            self.copying.turn(conversation.user_id) as turn,
            self.store.saves.draft(conversation, self._limits, COPY_SECONDS) as draft,
        ):
            incoming = IncomingSave(runtime, request, turn.spend)
            delta = await _receive(incoming, draft, turn)
            if delta.whole:
                attempt = await self._rebased(conversation, attempt, runtime)
            attempt, unsaved = await self._judge(conversation, attempt, request, delta)

            if delta.changes_nothing or (attempt.base is None and not delta.entries):
                await incoming.acknowledge(attempt.base or 0)
                await self._record_no_change(conversation, attempt, unsaved, request.thorough)
                metrics.SAVES.labels(conversation.agent, "unchanged").inc()
            else:
                saved = await _commit(draft, delta, attempt, unsaved)
                await incoming.acknowledge(saved.save_id or 0)
                metrics.SAVES.labels(conversation.agent, "partial" if unsaved else "saved").inc()
                metrics.SAVE_SECONDS.observe(time.monotonic() - began)
                logger.info("files saved", **conversation.log_fields, changes=len(delta.entries))
        if unsaved:
            self._rest(attempt.sandbox, RETRY_SWEEPS)
        return delta.unsaved is None

    async def _rebased(
        self, conversation: Conversation, attempt: Attempt, runtime: RuntimeConnection
    ) -> Attempt:
        """Return the attempt with the current save as its base.

        Another replica may have committed while this one waited in the runtime. The runtime then
        sends a whole list, which is newer than that save as long as it still waits for this one.
        """
        current = await self.store.get(conversation.id)
        if current is None:
            raise Overtaken
        if current.save_id != attempt.base:
            await runtime.ping()
        return replace(attempt, base=current.save_id)

    async def _judge(
        self, conversation: Conversation, attempt: Attempt, request: Save, delta: Delta
    ) -> tuple[Attempt, Unsaved | None]:
        """Decide what the user is told about the files that a save left out."""
        if delta.unsaved is None:
            return attempt, None
        if (
            delta.unsaved.code == "changing"
            and not request.thorough
            and self._is_busy(conversation)
        ):
            return replace(attempt, seq=0), None  # The save stays due, and is soon repeated.
        unsaved = unsaved_files.left_out(delta.unsaved, self._limits, request.room)
        return attempt, await self._with_deadline(unsaved, attempt.sandbox) or unsaved

    def _is_busy(self, conversation: Conversation) -> bool:
        """Say whether it is still normal that files are being written, and so no cause to warn."""
        unused_seconds = (datetime.now(UTC) - conversation.attended_at).total_seconds()
        return bool(conversation.run) or unused_seconds < self.settings.sweep_seconds

    async def _record_no_change(
        self, conversation: Conversation, attempt: Attempt, unsaved: Unsaved | None, at_once: bool
    ) -> None:
        """Record that no save is due. With nothing to show, wait, so quick runs share one write."""
        id = conversation.id
        if at_once or attempt.base or unsaved or conversation.files.unsaved:
            self._unrecorded.pop(id, None)
            await self.store.change(id, file_transitions.record_no_change, attempt, unsaved)
            return

        async def record_later() -> None:
            while id in self._unrecorded:
                await asyncio.sleep(RECORD_LATER_SECONDS)
                if latest := self._unrecorded.pop(id, None):
                    await self.store.change(id, file_transitions.record_no_files, latest)

        self._unrecorded[id] = attempt
        self.background.start(("record", id), record_later)

    async def _report(self, conversation: Conversation, attempt: Attempt, why: Unsaved) -> None:
        """Record that a save failed. If the sandbox is gone, recording its loss tells the user."""
        if unsaved := await self._with_deadline(why, attempt.sandbox):
            await self.store.change(
                conversation.id, file_transitions.record_failed_save, attempt, unsaved
            )

    async def _with_deadline(self, unsaved: Unsaved, name: str) -> Unsaved | None:
        """Add the time at which the sandbox expires. Return None if it has ended."""
        try:
            sandbox = await self.sandboxes.get(name)
        except Unavailable:
            sandbox = self.sandboxes.seen(name)
        if sandbox is None or sandbox.expired or sandbox.phase == "Failed":
            return None
        return unsaved.model_copy(update={"until": sandbox.expires_at})

    def _attempt(self, conversation: Conversation, sandbox: Sandbox) -> Attempt:
        seq = transitions.ended_seq(conversation)
        return Attempt(sandbox.name, conversation.save_id, seq, self.settings.keep_files_for)

    def _connect(
        self, sandbox: Sandbox
    ) -> contextlib.AbstractAsyncContextManager[RuntimeConnection]:
        return connect_to_runtime(self.sandboxes, sandbox, MAX_SAVE_FRAME_BYTES)

    def _rest(self, name: str, sweeps: int) -> None:
        self._resting[name] = sweeps * self.settings.sweep_seconds


async def _receive(incoming: IncomingSave, draft: Draft, turn: CopyTurn) -> Delta:
    """Store the contents that the store lacks, and return the list of changes."""
    lacking = await draft.reserve(await incoming.offer())
    with turn.streaming():
        async for content, chunks in incoming.contents(lacking):
            with contextlib.suppress(ContentChanged):  # The list then leaves that file as it was.
                await draft.write(content, chunks)
                metrics.SAVED_BYTES.inc(content.size)
    return await incoming.delta()


def _obstacle(
    conversation: Conversation, sandbox: Sandbox, runtime: RuntimeConnection
) -> Unsaved | None:
    """Say why this sandbox can never be saved, if that is so."""
    if not runtime.can_save:
        return unsaved_files.OLD_IMAGE
    return (
        None
        if file_transitions.may_save(conversation, sandbox.name)
        else unsaved_files.NOT_RESTORED
    )


def _exists(path: str) -> FileExists:
    return FileExists(f"The workspace already has {path!r}. It was not replaced.")


async def _commit(
    draft: Draft, delta: Delta, attempt: Attempt, unsaved: Unsaved | None
) -> Conversation:
    # The number is random, because a counter could repeat itself after a restore from a backup.
    number = 1 + secrets.randbits(62)

    def transition(conversation: Conversation, now: datetime, totals: Totals) -> Change | None:
        return file_transitions.commit_save(
            conversation, now, attempt, unsaved, number, totals.entries
        )

    saved = await draft.commit(delta, transition)
    if not saved:
        raise Overtaken
    return saved
