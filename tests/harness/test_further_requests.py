"""After a withdrawal the broker sends a run with the same id, which continues the same message."""

import sys

from agent_runtime.protocol import REASON_HEADER, AcpConfig
from mothership.broker.withdrawing import WAS_CUT
from tests.harness.driving import without_cache_marks
from tests.harness.test_acp import ENVIRONMENT, PILOT
from tests.harness.test_routing import HINTS, LARGE, SIMPLE, SMALL
from tests.support.messages_rules import FROM_PLATFORM
from tests.support.model import call, cut, say

CORRECTION = f"{FROM_PLATFORM} 480 is unsupported, and that is against the rules."


async def test_a_cut_answer_is_asked_for_with_the_very_same_request(start):
    chat = start(routing=HINTS)
    broken = await chat.send(call("shell", command="true"), cut("At"), say("At noon."), text=SIMPLE)

    again = await chat.ask_again(WAS_CUT)

    assert (broken.code, again.text, again.results) == ("model_stream_cut", "At noon.", [])
    assert (again.sent, again.sent["model"]) == (broken.sent, SMALL)


async def test_a_correction_extends_the_request_and_outlasts_a_cut(chat):
    first = await chat.send(say("480.", thinking="Hm."), cut("Eigh"), say("84."), state={"a": 1})

    broken = await chat.ask_again(CORRECTION)
    last = await chat.ask_again(WAS_CUT)

    *start, answer, note = without_cache_marks(broken.sent["messages"])
    assert start == without_cache_marks(first.sent["messages"])
    assert answer["content"][-1]["text"] == "480."
    assert note["content"][0]["text"] == f"<harness_note>{CORRECTION}</harness_note>"
    assert (last.text, last.sent) == ("84.", broken.sent)


async def test_a_correction_goes_to_the_large_model_and_its_words_are_not_routed(start):
    chat = start(routing=HINTS)
    await chat.send(say("480."), say("84."), text=SIMPLE)

    corrected = await chat.ask_again(CORRECTION)
    following = await chat.send(say("At noon."), text=SIMPLE)

    routes = [(each.body["model"], each.headers[REASON_HEADER]) for each in corrected.requests]
    assert routes == [(SMALL, "look_up"), (LARGE, "struggled")]
    assert following.sent["model"] == SMALL


async def test_a_correction_has_only_the_steps_that_are_left_and_at_least_one(start):
    chat, work = start(max_steps=3), call("shell", command="true")
    await chat.send(say("480."), work, work, say("84."))
    stopped = await chat.ask_again(CORRECTION)
    await chat.send(work, work, say("480."), say("84."))
    corrected = await chat.ask_again(CORRECTION)

    assert (stopped.code, len(stopped.requests)) == ("step_limit", 3)
    assert (corrected.text, len(corrected.requests)) == ("84.", 4)


async def test_an_acp_agent_is_corrected_in_its_session_and_gets_a_new_one_after_a_cut(start):
    program = AcpConfig(command=[sys.executable, str(PILOT), LARGE], environment=ENVIRONMENT)
    chat = start(harness="acp", acp=program)
    replies = say("480 ships."), say("Eighty", stop_reason="error: Overloaded"), say("84 ships.")
    await chat.send(call("terminal", command="echo once"), *replies, text="Count.", state={"a": 1})

    broken = await chat.ask_again(CORRECTION)
    whole = await chat.ask_again(WAS_CUT)
    crashed = await chat.send(say("Then", stop_reason="error: No such file"))
    later = await chat.send(say("Aye."))

    assert (broken.code, broken.told("assistant")) == ("model_stream_cut", "480 ships.")
    assert (whole.text, whole.results, len(whole.sent["messages"])) == ("84 ships.", [], 1)
    assert all(each in whole.told("user") for each in ("Count.", "echo once", '{"a": 1}', WAS_CUT))
    assert crashed.code == "harness_failed"
    recap = later.told("user")
    assert [recap.count(each) for each in ("Count.", "echo once", "84 ships.")] == [1, 1, 1]
    assert not any(each in recap for each in ("480 ships.", "Eighty", FROM_PLATFORM))
