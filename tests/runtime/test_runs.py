import asyncio

from agent_runtime import protocol
from agent_runtime.agent_cli_server import AgentCliServer
from agent_runtime.runs import Runs


class Harness:
    """Notes each message. It says as much as `long` asks for, and stalls or breaks on request."""

    def __init__(self):
        self.answered = []

    async def answer(self, run, emit):
        self.answered.append(run.text)
        emit(protocol.TextMessageStart(message_id="m"))
        if run.text == "long":
            for _ in range(20):
                emit(protocol.TextMessageContent(message_id="m", delta="\0" * 300_000))
        if run.text == "break":
            raise KeyError("oops")
        if run.text == "stall":
            await asyncio.Future()


def create():
    harness = Harness()
    return harness, Runs(
        asyncio.sleep(0, harness), shell=None, agent_cli=AgentCliServer(), run_seconds=60
    )


def run(number, text):
    return protocol.Run(number=number, id=str(number), text=text)


async def batches(log):
    found, after = [], 0
    while not found or found[-1].ending is None:
        found.append(await log.read(after))
        after += len(found[-1].events)
    return found


async def test_a_repeated_or_late_request_starts_nothing():
    harness, runs = create()
    first = await batches(runs.start(run(5, "five")))
    assert await batches(runs.start(run(5, "five"))) == first
    assert (await runs.start(run(3, "three")).read(0)).ending.cancelled
    assert harness.answered == ["five"]


async def test_a_run_that_was_cancelled_before_it_arrived_never_starts():
    harness, runs = create()
    await runs.cancel(1)
    assert (await runs.start(run(1, "one")).read(0)).ending.cancelled
    await batches(runs.start(run(2, "two")))
    assert harness.answered == ["two"]


async def test_a_newer_run_stops_the_one_before_and_a_late_cancel_does_not_touch_it():
    _, runs = create()
    old = runs.start(run(1, "stall"))
    await old.read(0)
    new = runs.start(run(2, "two"))
    await runs.cancel(1)
    assert (await old.read(1)).ending.cancelled
    assert (await batches(new))[-1].ending == protocol.Ending()


async def test_a_backlog_is_split_into_frames_that_the_broker_accepts():
    found = await batches(create()[1].start(run(1, "long")))
    assert sum(len(batch.events) for batch in found) == 21
    assert max(len(batch.model_dump_json()) for batch in found) <= protocol.MAX_FRAME_BYTES


async def test_a_harness_that_crashes_ends_the_run_with_its_reason():
    failure = (await batches(create()[1].start(run(1, "break"))))[-1].ending.failure
    assert failure.code == "harness_failed"
    assert "KeyError('oops')" in failure.message
