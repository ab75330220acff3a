"""Thinking goes back as the API wants it, and no refused history ends a conversation."""

import json

import pytest

from agent_runtime.harness import models
from agent_runtime.protocol import Called, PastRun, Said
from tests.support.model import Reply, call, fail, say

LOOK = call("shell", command="true").calls
MODIFIED = (
    "messages.1.content.1: `thinking` or `redacted_thinking` blocks in the latest assistant message"
    " cannot be modified."
)


@pytest.mark.parametrize(("blank", "sent"), [("", " "), (" ", " "), ("\n\n", "\n\n")])
async def test_blank_text_between_thoughts_keeps_its_place(chat, blank, sent):
    step = Reply(thinking="Hm.", interleaved=[(blank, "So.")], calls=LOOK)

    outcome = await chat.send(step, say("Done"))

    assert (outcome.text, outcome.error, len(outcome.requests)) == ("Done", None, 2)
    assert len(outcome.of_type("TEXT_MESSAGE_START")) == 1
    first, between, second, _ = outcome.sent["messages"][1]["content"]
    assert (first["thinking"], between["text"], second["thinking"]) == ("Hm.", sent, "So.")
    assert len((await chat.send(say("Hi"))).blocks("thinking")) == 2


async def test_a_refusal_about_thinking_is_sent_again_without_any(chat):
    step = Reply(thinking="Hm.", interleaved=[(" ", "So.")], calls=LOOK)

    outcome = await chat.send(step, fail(400, MODIFIED), say("Done"))

    assert (outcome.text, outcome.error, outcome.blocks("thinking")) == ("Done", None, [])
    assert len(outcome.blocks("tool_result")) == 1
    assert (await chat.send(say("Hi"))).blocks("thinking") == []


async def test_it_is_sent_again_only_once(chat):
    outcome = await chat.send(Reply(thinking="Hm.", calls=LOOK), fail(400, MODIFIED))

    assert (outcome.code, len(outcome.requests)) == ("model_rejected", 3)


async def test_a_run_that_the_server_refuses_is_left_out_of_the_next(chat):
    await chat.send(Reply(calls=LOOK), say("Aye"), text="Always use knots.")

    refused = await chat.send(call("shell", command="echo poison"), refuses="poison")
    after = await chat.send(say("Hi"), refuses="poison")
    later = await chat.send(say("Hi"), refuses="poison")

    assert (refused.code, after.text, len(later.requests)) == ("model_rejected", "Hi", 1)
    assert "Always use knots." in later.told("user")
    assert len(later.blocks("tool_result")) == 1


@pytest.mark.parametrize(
    ("turn", "keeps_the_rest"),
    [
        (PastRun(text="poison", steps=[], interruption="No.", error_code="model_rejected"), True),
        (PastRun(text="Look", steps=[Called(tool="shell", arguments="{}", result="poison")]), True),
        (PastRun(text="Talk", steps=[Said(text="poison")]), False),
    ],
)
async def test_refused_history_from_an_earlier_sandbox_is_left_out(chat, turn, keeps_the_rest):
    turns = [PastRun(text="Always use knots.", steps=[Said(text="Aye")]), turn]

    outcome = await chat.send(say("Hi"), turns=turns, refuses="poison")

    assert outcome.text == "Hi"
    assert "left out" in outcome.told("user")
    assert ("Always use knots." in outcome.told("user")) == keeps_the_rest


async def test_a_refusal_with_another_cause_costs_no_memory(chat):
    await chat.send(Reply(thinking="Hm.", calls=LOOK), say("Aye"), text="Always use knots.")

    unpaid = await chat.send(fail(400, "Your credit balance is too low."), text="And now?")
    after = await chat.send(say("Hi"))

    assert str(unpaid.error).endswith("Your credit balance is too low.")
    assert "Always use knots." in after.told("user")
    assert "And now?" in after.told("user")
    assert (len(after.blocks("thinking")), len(after.blocks("tool_result"))) == (1, 1)


@pytest.mark.parametrize("thinking", [True, False])
@pytest.mark.parametrize("name", ["claude-opus-4-6", "claude-opus-5-5", "claude-fable-5-2"])
async def test_progress_is_shown_and_reasoning_is_not(start, name, thinking):
    step = Reply(thinking="Private.", progress="Checking the tides.", calls=LOOK)

    outcome = await start(model=name, thinking=thinking).send(step, say(" At noon."))

    assert (outcome.text, len(outcome.requests)) == ("Checking the tides. At noon.", 2)
    assert json.dumps(outcome.sent).count("Checking the tides.") == 1


async def test_progress_is_no_answer(start):
    outcome = await start(model="claude-opus-5-5").send(Reply(progress="Checking."))

    assert (outcome.text, outcome.code) == ("Checking.", "answer_empty")


async def test_a_server_without_the_beta_for_progress_is_not_asked_again(start):
    chat = start(model="claude-opus-5-5")
    unknown = fail(400, "thinking.adaptive.display: Input should be 'summarized' or 'omitted'")

    assert (await chat.send(unknown, say("Aye"))).text == "Aye"
    (request,) = (await chat.send(say("Hi"))).requests
    assert request.body["thinking"] == {"type": "adaptive"}
    assert "anthropic-beta" not in request.headers


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-opus-5-6", True),
        ("claude-sonnet-6", True),
        ("us.anthropic.claude-opus-5-5-v1:0", True),
        ("anthropic/claude-opus-5.5", True),
        ("claude-opus-5-20260724", False),
        ("claude-haiku-5-5", False),
        ("qwen3", False),
    ],
)
def test_a_model_is_known_by_its_family_and_version(name, expected):
    assert models.writes_progress_in_thinking(name) == expected
