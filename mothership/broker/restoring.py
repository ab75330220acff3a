"""Puts a conversation's saved files into its new sandbox, before that takes a run or an upload."""

from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass

import structlog

from agent_runtime.save_protocol import MAX_PAGE_ITEMS, Restore, contents_of
from mothership import audit, metrics, shares
from mothership.broker import details
from mothership.broker.copying import Copying, CopyTurn
from mothership.errors import MothershipError, RestoreFailed, SandboxFailed
from mothership.sandboxes import Sandbox, Sandboxes, transfers
from mothership.sandboxes.connection import connect_to_runtime
from mothership.store import Store
from mothership.store.records import Conversation

logger = structlog.get_logger()

PAGE_COST = 6  # In requests, for a full page of entries.


@dataclass(frozen=True)
class Restorer:
    store: Store
    sandboxes: Sandboxes
    copying: Copying

    async def restore(self, conversation: Conversation, sandbox: Sandbox) -> bool:
        """Send the row's save, and return True once the runtime has verified it.

        Any failure is raised as `RestoreFailed`. Nothing here writes to the save.
        """
        try:
            await self._send(conversation, sandbox)
        except MothershipError as error:
            metrics.RESTORES.labels(conversation.agent, "failed").inc()
            logger.warning("a restore failed", **conversation.log_fields, code=error.code)
            raise RestoreFailed(
                f"{details.RESTORE_FAILED}: the saved files could not be put back. {error}"
                " They are still saved. Send a message to try again, or close the conversation"
                " to delete them and start afresh."
            ) from None
        metrics.RESTORES.labels(conversation.agent, "restored").inc()
        audit.record("files restored", user=conversation.user_id, **conversation.log_fields)
        return True

    async def _send(self, conversation: Conversation, sandbox: Sandbox) -> None:
        assert conversation.save_id is not None
        request = Restore(number=conversation.save_id, incomplete=conversation.files.lost_changes)
        async with self.copying.turn(conversation.user_id) as turn:
            # The list is read whole, so it is paid for before it takes any memory.
            for _page in range(conversation.files.entries // MAX_PAGE_ITEMS):
                await turn.spend(PAGE_COST)
            entries = await self.store.saves.entries(conversation.id)
            if not entries:
                raise SandboxFailed("The store does not hold their list.")

            async with connect_to_runtime(self.sandboxes, sandbox) as runtime:
                if not runtime.can_save:
                    raise SandboxFailed("This agent's image is too old to restore files.")
                chunks = self.store.saves.contents(conversation.id, contents_of(entries))
                with turn.streaming():
                    await transfers.restore(runtime, request, entries, _charged(chunks, turn))


async def _charged(chunks: AsyncIterable[bytes], turn: CopyTurn) -> AsyncIterator[bytes]:
    async for chunk in chunks:
        await turn.spend(shares.cost_of_copying(len(chunk)))
        yield chunk
