"""A real sandbox's answer is withdrawn and replaced. A sandbox is costly, so each does much."""

import asyncio
import threading

import pytest
from prometheus_client import REGISTRY

from mothership import figures
from mothership.broker import run_policy
from mothership.broker.relay import RunRelay
from mothership.client import Client
from tests.support.model import Reply, call, fail, say, stall
from tests.support.rig import QUICK_SWEEP
from tests.support.talking import PATIENCE_SECONDS, Run, Talk, eventually, raw_socket
from tests.support.upstream import fetch_receipt, orders

pytestmark = pytest.mark.slow

CITED = "[84](receipt:r1#count) orders."
WRONG = say("480 orders.")
COUNT = call("shell", command="echo ran >>count")


def withdrawals_counted():
    labels = {"agent": "shippy", "reason": "unsupported"}
    return REGISTRY.get_sample_value("mothership_withdrawals_total", labels) or 0


def until_the_correction_speaks(run, *_):
    return not (run.further and run.open_messages)


async def test_an_unsupported_answer_is_corrected_once(rig, monkeypatch, subtests):
    broker = await rig.broker()
    model = broker.model
    async with broker.talk() as talk:
        with subtests.test("the model is told which figure, and tools are not run again"):
            counted = withdrawals_counted()
            look = call("shell", command=f"{fetch_receipt(orders(84))}; echo ran >>count")
            marker = await model.script(look, WRONG, say(CITED))
            run = await talk.ask(marker)
            assert run.verdicts == [[("480", "unsupported")], [("84", "verified")]]
            assert (run.withdrawals, run.answer, run.outcome) == (["unsupported"], CITED, "success")
            told = (await model.requests(marker))[-1].body["messages"][-1]["content"][0]["text"]
            assert '"480" is not a value' in told
            assert await talk.output("cat count") == "ran\n"
            assert withdrawals_counted() == counted + 1

        with subtests.test("a second wrong answer stays, marked"):
            run = await talk.ask(await model.script(WRONG, say("[48](receipt:r1#count) orders.")))
            assert run.verdicts == [[("480", "unsupported")], [("48", "unsupported")]]
            assert (run.withdrawals, run.outcome) == (["unsupported"], "success")

        with subtests.test("the agent's changes to the state stay"):
            patch = call("shell", command="""agent state patch '{"zoom": 5}'""")
            replies = patch, WRONG, call("shell", command="agent state get /zoom"), say(CITED)
            run = await talk.ask(await model.script(*replies), state={"zoom": 3})
            assert run.results[-1]["output"] == "5\n"

        for reply, code in ((Reply(), "answer_empty"), (fail(529), "model_overloaded")):
            with subtests.test(code):
                run = await talk.ask(await model.script(WRONG, reply))
                assert (run.outcome, run.answer) == (code, "")
                assert run.last["message"].startswith("The answer was withdrawn")

        with subtests.test("text reaches the client while its check is still running"):
            has_arrived, check = threading.Event(), figures.check
            with monkeypatch.context() as patch:
                patch.setattr(
                    figures, "check", lambda *a: has_arrived.wait(PATIENCE_SECONDS) and check(*a)
                )
                await talk.chat.send(await model.script(say(CITED)))
                await talk.until("TEXT_MESSAGE_END")
                has_arrived.set()
                assert (await talk.finish()).verdicts == [[("84", "verified")]]

        with subtests.test("a cancel reaches the correction in the sandbox"):
            waits = call("shell", command="echo begun; touch begun; sleep 600")
            run_id = await talk.chat.send(await model.script(WRONG, waits))

            async def has_begun():
                return "begun" in [file.path for file in await talk.client.files(talk.id)]

            await eventually(has_begun)
            # However slow the machine, it is then the runtime that ends the run, with its output.
            monkeypatch.setattr("mothership.broker.relay.CANCEL_SECONDS", PATIENCE_SECONDS)
            await talk.chat.cancel(run_id)
            run = await talk.finish()
            assert (run.outcome, run.withdrawals) == ("cancelled", ["unsupported"])

        with subtests.test("a correction ends at the run's time limit"):
            with monkeypatch.context() as patch:
                patch.setattr(run_policy, "has_time_left", until_the_correction_speaks)
                run = await talk.ask(marker := await model.script(WRONG, stall("Some")))
            assert (run.outcome, run.withdrawals) == ("time_limit", ["unsupported"])
            await model.hang_up_seen(marker)

        with subtests.test("a client of the first release, which knows no new event, finishes"):
            after = (await talk.client.get(talk.id)).last_seq
            async with raw_socket(broker.url, talk.id, talk.client.token, after) as socket:
                look = call("shell", command=fetch_receipt(orders(84)))
                marker = await model.script(look, WRONG, say(CITED))
                await socket.send(type="message", id="old", text=marker)
                frames = [each for each in await socket.until("RUN_FINISHED") if "event" in each]
            run = Run([frame["event"] for frame in frames])
            assert [frame["seq"] - after for frame in frames] == list(range(1, len(frames) + 1))
            assert [kind for kind in run.types if "RUN" in kind] == ["RUN_STARTED", "RUN_FINISHED"]
            assert {kind.split("_")[0] for kind in run.types} == {"RUN", "TEXT", "TOOL", "CUSTOM"}
            assert (run.last["runId"], run.text) == ("old", f"480 orders.{CITED}")


async def test_another_replica_finishes_an_answer_that_was_cut_or_withdrawn(rig, monkeypatch):
    """A broker that stops without draining breaks its streams, as a killed one does."""
    settings = {"drain_seconds": 0, **QUICK_SWEEP}
    broker = await rig.broker(**settings)
    model, token = broker.model, broker.token()
    async with Client(broker.url, token) as client:
        conversation = await client.create("shippy")

    async def interrupted(replies, *until):
        """Stops the broker at that point of a run, and returns the run as the next one ends it."""
        nonlocal broker
        async with Client(broker.url, token) as client:
            after = (await client.get(conversation.id)).last_seq
            async with client.chat(conversation.id, after) as chat:
                await chat.send(await model.script(*replies))
                for kind in until:
                    await Talk(client, conversation.id, chat).until(kind)
        await broker.stop()
        monkeypatch.undo()
        broker = await rig.broker(**settings)
        async with Client(broker.url, token) as client, client.chat(conversation.id, after) as chat:
            return await Talk(client, conversation.id, chat).finish()

    run = await interrupted([COUNT, stall("Half of"), say("All of it.")], "TEXT_MESSAGE_CONTENT")
    assert (run.outcome, run.answer, run.withdrawals) == ("success", "All of it.", ["cut"])
    assert run.verdicts == [[], []]

    request = RunRelay._request

    async def first_request_only(relay, row, *others):
        return await (asyncio.Future() if row.run.further else request(relay, row, *others))

    monkeypatch.setattr(RunRelay, "_request", first_request_only)
    run = await interrupted([COUNT, WRONG, say("Some orders.")], "CUSTOM", "CUSTOM")
    assert (run.outcome, run.answer) == ("success", "Some orders.")
    assert (run.verdicts, run.withdrawals) == ([[("480", "unsupported")], []], ["unsupported"])
    async with Client(broker.url, token) as client:
        assert await client.read_file(conversation.id, "count") == b"ran\nran\n"
