"""Reads the events that figures are checked against: receipts, questions and tool results."""

from dataclasses import dataclass

from mothership.store.transcripts import Transcripts

MAX_EVENTS = 50_000
MAX_BYTES = 8 * 1024 * 1024
"""With `MAX_EVENTS`, how far back in a transcript questions and tool results are looked for."""

# Every event's JSON starts with its type.
STARTS = ('{"type":"RUN_STARTED"', '{"type":"TOOL_CALL_RESULT"')


@dataclass(frozen=True)
class StoredEvidence:
    events: list[str]
    """As JSON: all the receipts, and then the newest questions and tool results, in order."""
    complete: bool
    """False if older questions and tool results may have been left out."""


@dataclass(frozen=True)
class EvidenceStore:
    transcripts: Transcripts

    async def between(self, conversation_id: str, after: int, until: int) -> StoredEvidence:
        """Return the evidence among the events in that range."""
        receipts = await self.transcripts.receipts(conversation_id, after, until)
        recent = max(after, until - MAX_EVENTS)
        start = await self.transcripts.start_within(conversation_id, recent, until, MAX_BYTES)
        texts = await self.transcripts.starting_with(conversation_id, start, until, STARTS)
        return StoredEvidence(receipts + texts, complete=start == after)
