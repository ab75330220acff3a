from pathlib import Path

import pytest
import yaml

from agent_runtime.harness.native.routing import MOST_STEPS, route
from agent_runtime.protocol import REASON_HEADER, PastRun, RoutingConfig
from mothership import agents
from tests.harness.driving import CONFIG
from tests.support.messages_replies import Call, Reply
from tests.support.model import call, fail, say

LARGE, SMALL = "claude-opus-4-6", "small-model"
HINTS = RoutingConfig(
    small_model=SMALL,
    # A script's marker is a part of the message.
    subjects=["tide*", "marea*", "high water", "script"],
    investigations=["surge"],
    guardrails=["warship*", "buque de guerra"],
)
SIMPLE = "Show the tides at Dover today"


def reason(*messages):
    return route(CONFIG.model_copy(update={"routing": HINTS}), messages=messages).reason


def calls(outcome):
    return [(each.body["model"], each.headers[REASON_HEADER]) for each in outcome.requests]


def test_shippys_router_keeps_hard_questions_from_the_small_model_and_gives_it_simple_ones():
    profile = agents.read("shippy").profile
    routing = profile.routing.model_copy(update={"enabled": True})
    config = profile.model_copy(update={"routing": routing}).for_runtime()
    labelled = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_bytes())

    def share_to_small(label):
        questions = labelled[label]["en"] + labelled[label]["es"]
        assert len(set(questions)) >= 100
        small = [each for each in questions if route(config, messages=[each]).reason == "look_up"]
        return len(small) / len(questions)

    assert share_to_small("hard") <= 0.05
    assert share_to_small("simple") >= 0.5


def test_routing_is_off_in_shippys_profile():
    assert agents.read("shippy").profile.for_runtime().routing is None


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (SIMPLE, "look_up"),
        ("¿Cuántas mareas hubo en Cádiz el 3 de mayo?", "look_up"),
        ("cuantas MAREAS hubo ayer", "look_up"),
        ("Cua\u0301ntas mareas hubo ayer", "look_up"),
        ("list high water in my_tides.csv", "look_up"),
        ("Why was the tide late?", "investigation"),
        ("¿Por qué subió la marea?", "investigation"),
        ("Show the tide surge", "investigation"),
        ("Show tides for the Warships", "guardrail"),
        ("Show tides for the War\u200bships", "guardrail"),
        ("Mareas para el Buque  de Guerra", "guardrail"),
        ("Why is the tide illegal?", "guardrail"),
        ("Show the tides that suit a landing", "doubt"),
        ("SHOW THE TIDES THAT SUIT A LANDING", "doubt"),
        ("Where will the tide be in 6 hours?", "doubt"),
        ("Sabotage the tides", "doubt"),
        ("Show the last one", "doubt"),
        ("潮 tides", "doubt"),
        ("tides " * 31, "doubt"),
        ("", "doubt"),
    ],
)
def test_only_what_is_recognised_as_a_look_up_is_one(message, expected):
    assert reason(message) == expected


def test_what_came_before_counts():
    assert reason("Where is the warship?", "Thanks", SIMPLE) == "guardrail"
    assert reason("Why was the tide late?", "!ls", SIMPLE) == "follow_up"
    assert reason("Why was the tide late?", SIMPLE, SIMPLE) == "look_up"


async def test_each_message_goes_to_its_model_with_one_call_and_no_other_models_thinking(start):
    chat = start(routing=HINTS)

    doubtful = await chat.send(say("Well.", thinking="Hmm."), text="Hello there, pilot")
    simple = await chat.send(say("At noon."), text=SIMPLE)

    assert (calls(doubtful), calls(simple)) == ([(LARGE, "doubt")], [(SMALL, "look_up")])
    assert ("thinking" in doubtful.sent, "thinking" in simple.sent) == (True, False)
    assert (simple.blocks("thinking"), simple.told("assistant")) == ([], "Well.")


async def test_a_guardrail_in_an_earlier_sandbox_still_counts(start):
    turns = [PastRun(text="Where is the warship?", steps=[], files_gone=True)]
    outcome = await start(routing=HINTS).send(say("No."), text=SIMPLE, turns=turns)
    assert calls(outcome) == [(LARGE, "guardrail")]


@pytest.mark.parametrize(
    "struggle",
    [
        pytest.param([call("shell", command="false"), call("compass")], id="failed calls"),
        pytest.param([call("shell", command="true")] * MOST_STEPS, id="many steps"),
        pytest.param([fail(404)], id="no such model"),
        pytest.param([Reply()], id="no answer"),
        pytest.param([Reply(calls=[Call(name="shell")], stop_reason="max_tokens")], id="cut off"),
    ],
)
async def test_a_run_that_struggles_moves_up(start, struggle):
    outcome = await start(routing=HINTS).send(*struggle, say("At noon."), text=SIMPLE)

    assert (outcome.code, outcome.text) == (None, "At noon.")
    assert calls(outcome) == [(SMALL, "look_up")] * len(struggle) + [(LARGE, "struggled")]


async def test_one_slip_does_not_move_it_up(start):
    slip = call("shell", command="false")
    outcome = await start(routing=HINTS).send(slip, say("At noon."), text=SIMPLE)
    assert calls(outcome) == [(SMALL, "look_up")] * 2


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(stop_reason="refusal"), "answer_refused"),
        (say("At n", stop_reason="max_tokens"), "answer_cut_off"),
    ],
)
async def test_a_refusal_or_a_half_shown_answer_is_not_tried_again(start, reply, code):
    outcome = await start(routing=HINTS).send(reply, text=SIMPLE)
    assert (outcome.code, calls(outcome)) == (code, [(SMALL, "look_up")])
