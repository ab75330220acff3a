"""Stores runs as a broker would, without a sandbox, for tests of how transcripts are read."""

import itertools
import re
import uuid

from agent_runtime import protocol
from mothership.api import Message
from mothership.broker import transitions
from mothership.gateway.receipts import add_receipt
from mothership.receipts import Receipt
from mothership.store import tables
from mothership.store.records import new_id
from tests.support.processes import ROOT
from tests.support.records import change_and_settle, new_conversation, pages

LIMITS = transitions.OutputLimits(events=250_000, mebibytes=32)


def prose():
    """Yields English without end, in pieces of about five bytes, as a model's tokens are."""
    text = " ".join(page.read_text() for page in sorted(ROOT.glob("docs/**/*.md")))
    return itertools.cycle(re.findall(r" ?[A-Za-z]{1,8}|[.,]", text))


def message(pieces, id=None):
    id = id or f"msg_{uuid.uuid4().hex}"
    return [
        protocol.TextMessageStart(message_id=id),
        *(protocol.TextMessageContent(message_id=id, delta=piece) for piece in pieces),
        protocol.TextMessageEnd(message_id=id),
    ]


def result(content):
    return protocol.ToolCallResult(message_id="result", tool_call_id="call", content=content)


class Streaming:
    """One conversation, whose runs the test writes."""

    def __init__(self, store, row):
        self.store, self.row, self.id = store, row, row.id

    @classmethod
    async def begin(cls, store, **fields):
        without_sandbox = {"sandbox": None, "sandbox_state": "closed"}
        return cls(store, await store.add(new_conversation(**without_sandbox | fields)))

    async def start(self, text="Which vessels fished near the reserve last week?", state=None):
        asked = Message(type="message", id=new_id(), text=text, state=state)
        await self._change(transitions.start_run, f"sbx-{new_id()[:18]}", asked)

    async def add(self, *events, ending=None):
        batch = protocol.Batch.model_construct(events=list(events), ending=ending)
        await self._change(transitions.append, self.row.run, batch, LIMITS)

    async def add_receipt(self, title):
        await self._change(add_receipt, self.row.run.number, "shop", Receipt(title=title))

    async def end(self, *events):
        await self.add(*events, ending=protocol.Ending())

    async def run(self, *events, **asked):
        await self.start(**asked)
        await self.end(*events)

    async def events(self):
        return [event for page in await pages(self.store, self.row) for event in page]

    async def unpacked(self):
        """The `seq` of each event that is still a row."""
        theirs = tables.events.select().where(tables.events.c.conversation_id == self.id)
        return sorted(row["seq"] for row in await self.store._database.execute(theirs))

    async def _change(self, transition, *arguments):
        self.row = await change_and_settle(self.store, self.id, transition, *arguments)
