"""A user who keeps count of what they send and see, and then holds the transcript against it."""

from dataclasses import dataclass, field

from tests.support.talking import LAST_EVENTS, Run, Talk, as_json

# It notes each time that it starts, and then waits for the file `go`.
HELD_COMMAND = "echo ran >>count; until [ -e go ]; do sleep 0.1; done; cat count"
RAN_ONCE = [{"exit_code": 0, "output": "ran\n"}]


@dataclass
class Witness:
    """Every message and every event of the conversation must go through it."""

    talk: Talk
    sent: list[str] = field(default_factory=list)
    seen: list[dict] = field(default_factory=list)

    async def send(self, text):
        self.sent.append(await self.talk.chat.send(text))

    async def until(self, *types):
        self.seen += (await self.talk.until(*types)).events

    async def finish(self):
        """The latest run, whole."""
        await self.until(*LAST_EVENTS)
        return _runs(self.seen)[-1]

    async def ask(self, text):
        await self.send(text)
        return await self.finish()

    async def output(self, command):
        run = await self.ask(f"!{command}")
        assert run.outcome == "success", run.last
        (result,) = run.results
        assert result["exit_code"] == 0, result
        return result["output"]

    async def hold(self, command=HELD_COMMAND):
        """Leave a run open in the sandbox."""
        await self.send(f"!{command}")
        await self.until("TOOL_CALL_END")

    async def release(self):
        await self.talk.client.write_file(self.talk.id, "go", b"")
        return await self.finish()

    async def verify(self):
        """Each message is stored once, each run has ended once, and no event is lost or doubled.

        Each of the agent's messages has one check.
        """
        stored = await self.talk.client.events(self.talk.id)
        assert [entry.seq for entry in stored] == list(range(1, len(stored) + 1))
        assert [as_json(entry) for entry in stored] == self.seen
        runs = _runs(self.seen)
        assert [run.events[0]["runId"] for run in runs] == self.sent
        for run in runs:
            assert [kind for kind in run.types if kind in LAST_EVENTS] == [run.last["type"]]
            messages = [e["messageId"] for e in run.events if e["type"] == "TEXT_MESSAGE_END"]
            assert [check["messageId"] for check in run.custom("check")] == messages
        assert (await self.talk.client.get(self.talk.id)).open_run is None


def _runs(events):
    starts = [at for at, event in enumerate(events) if event["type"] == "RUN_STARTED"]
    return [Run(events[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]
