"""Builds transcripts without a broker. The verdicts in them come from the real check."""

import json
from dataclasses import replace

from mothership import figures
from mothership.receipts import StoredReceipt
from mothership.store.records import Change, OpenRun
from tests.support.records import new_conversation

ORDERS = {
    "id": "r1",
    "upstream": "shop",
    "title": "Orders in March",
    "figures": {
        "count": {"label": "Orders shipped", "value": 84},
        "weight": {"label": "Weight", "value": 1234.5, "unit": "kg"},
    },
    "table": {
        "columns": [{"name": "town", "label": "Town"}, {"name": "orders", "label": "Orders"}],
        "rows": [["Colón", 61], ["David", None]],
        "complete": False,
    },
    "period": {
        "start": "2026-03-01T00:00:00-05:00",
        "end": "2026-04-01T00:00:00-05:00",
        "timezone": "America/Panama",
    },
    "boundaries": ["The northern district"],
    "filters": ["Paid orders"],
    "sources": ["The ledger"],
    "warnings": ["Some days are missing."],
    "cutoff": "2026-04-02T06:30:00Z",
    "link": "https://shop.test/orders?month=3",
    "translations": {"es": {"Orders shipped": "Pedidos enviados", "Orders": "Pedidos"}},
}


class Story:
    """Each method adds events, and returns the story."""

    def __init__(self):
        self.events, self._evidence = [], figures.Evidence()

    def add(self, kind, **fields):
        self.events.append({"type": kind, **fields})
        self._evidence.add(self.events[-1])
        return self

    def ask(self, question, run=None, state=None):
        sent = {"messages": [{"role": "user", "content": question}], "state": state}
        return self.add("RUN_STARTED", runId=run or self._new_id(), timestamp=0, input=sent)

    def command(self, line, output="", receipt=None):
        call = {"toolCallId": self._new_id()}
        self.add("TOOL_CALL_START", **call, toolCallName="shell")
        self.add("TOOL_CALL_ARGS", **call, delta=json.dumps({"command": line}))
        self.add("TOOL_CALL_END", **call)
        if receipt:
            self.add("CUSTOM", name="receipt", value=StoredReceipt(**receipt).to_value())
        result = json.dumps({"exit_code": 0, "output": output})
        return self.add("TOOL_CALL_RESULT", **call, messageId=self._new_id(), content=result)

    def say(self, text, *, withdrawn=None, checked=True, complete=True):
        message = {"messageId": self._new_id()}
        self.add("TEXT_MESSAGE_START", **message)
        self.add("TEXT_MESSAGE_CONTENT", **message, delta=text)
        self.add("TEXT_MESSAGE_END", **message)
        if checked:
            verdicts = figures.check(text, self._evidence, message["messageId"]).to_value()
            self.add("CUSTOM", name="check", value=verdicts | {"complete": complete})
        if withdrawn:
            self.add("CUSTOM", name="withdrawn", value=message | {"reason": withdrawn})
        return self

    def end(self, outcome="success"):
        if outcome == "failed":
            return self.add("RUN_ERROR", code="model_failed", message="The model failed.")
        return self.add("RUN_FINISHED", outcome={"type": outcome})

    async def store_in(self, store, **fields):
        """Store it as a new conversation, and return that one's id."""
        row = await store.add(new_conversation(**fields))
        for event in self.events:
            await store.change(row.id, _append, event)
        return row.id

    def _new_id(self):
        return f"id-{len(self.events)}"


def _append(row, now, event):
    if event["type"] == "RUN_STARTED":
        row = replace(row, run=OpenRun(id=event["runId"], number=row.last_seq + 1, started_at=now))
    elif event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
        row = replace(row, run=None)
    return Change(row, [json.dumps(event)])
