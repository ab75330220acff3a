"""Long conversations and long runs stay within the context window."""

from itertools import pairwise

from agent_runtime.harness.native.context import ModelContext, RunRecord, Step, text_block
from agent_runtime.harness.native.trimming import TokenEstimate, fit
from agent_runtime.protocol import PastRun, Said
from tests.harness.driving import without_cache_marks
from tests.support.messages_rules import count_tokens
from tests.support.model import Reply, call, say

WINDOW = 10_000
PROSE = "The tide rises and the tide falls. " * 60
NOISY = call("shell", command="seq 700").calls


def fits(request, window=WINDOW):
    return count_tokens(request.body) + request.body["max_tokens"] <= window


def cache_losses(requests):
    lists = [without_cache_marks(request.body["messages"]) for request in requests]
    return sum(new[: len(old)] != old for old, new in pairwise(lists))


async def test_a_long_conversation_loses_its_oldest_turns_in_few_steps(start):
    chat = start(max_context_tokens=WINDOW)

    outcomes = [
        await chat.send(say("Aye", thinking="Hm."), text=f"Turn {n}. {PROSE}") for n in range(30)
    ]

    requests = [request for outcome in outcomes for request in outcome.requests]
    assert all(map(fits, requests))
    assert 1 <= cache_losses(requests) <= 3
    told = outcomes[-1].told("user")
    assert "left out to fit" in told
    assert "Turn 0." not in told
    assert "Turn 28." in told


async def test_a_long_run_loses_old_output_before_anything_that_was_said(start):
    chat = start(max_context_tokens=WINDOW)
    await chat.send(say("Aye"), text="Always use knots.")

    outcome = await chat.send(*[Reply(thinking="Hm.", calls=NOISY)] * 12, say("Done"))

    assert all(map(fits, outcome.requests))
    assert "Always use knots." in outcome.told("user")
    first, *_, last = outcome.blocks("tool_result")
    assert "no room in the context window" in first["content"]
    assert last["content"] == outcome.results[-1]


async def test_a_very_long_run_loses_its_first_steps_and_keeps_its_task(start):
    steps = [say("x" * 2000, calls=NOISY)] * 20

    outcome = await start(max_context_tokens=WINDOW).send(*steps, say("Done"), text="The task.")

    assert outcome.error is None
    assert all(map(fits, outcome.requests))
    assert "The task." in outcome.told("user")
    assert "steps on this message are left out" in outcome.told("user")


async def test_one_step_larger_than_the_window_is_shortened(start):
    outcome = await start(max_context_tokens=WINDOW).send(Reply(calls=NOISY * 20), say("Done"))

    assert fits(outcome.requests[-1])
    assert len(outcome.blocks("tool_result")) == 20


async def test_a_long_history_is_trimmed_too(start):
    turns = [PastRun(text=f"Turn {n}.", steps=[Said(text=PROSE)]) for n in range(100)]

    outcome = await start(max_context_tokens=WINDOW).send(say("Hi"), turns=turns)

    assert fits(outcome.requests[0])
    assert "Turn 99." in outcome.told("user")


async def test_reported_usage_counts_cached_tokens_and_beats_the_estimate(chat):
    await chat.send(say("Aye", usage={"cache_read_input_tokens": 199_000}), text=PROSE)

    assert PROSE not in (await chat.send(say("Hi"))).told("user")


async def test_a_prompt_that_the_api_finds_too_long_is_trimmed_and_sent_again(chat):
    turns = [PastRun(text=f"Turn {n}.", steps=[Said(text=PROSE)]) for n in range(40)]

    outcome = await chat.send(say("Hi"), turns=turns, window=5000)

    assert outcome.requests[0].rejection is not None
    assert (outcome.text, outcome.error) == ("Hi", None)
    assert "Turn 39." in outcome.told("user")


async def test_a_message_that_can_never_fit_fails_and_costs_no_memory(start):
    chat = start(max_context_tokens=WINDOW)
    await chat.send(say("Aye"), text="Always use knots.")

    by_estimate = await chat.send(say("Hi"), text=PROSE * 30)
    by_the_api = await chat.send(say("Hi"), text=PROSE * 5, window=2000)

    assert (by_estimate.code, by_estimate.requests) == ("context_exceeded", [])
    assert by_the_api.code == "context_exceeded"
    told = (await chat.send(say("Hi"))).told("user")
    assert "Always use knots." in told
    assert PROSE not in told


async def test_a_response_gets_at_most_half_the_window(start):
    outcome = await start(max_context_tokens=WINDOW, max_response_tokens=16_000).send(say("Hi"))

    assert outcome.sent["max_tokens"] == WINDOW // 2


def test_fitting_frees_half_the_room_and_then_changes_nothing():
    context = ModelContext((RunRecord(("Question",), (Step((text_block("x" * 900),)),)),) * 100)

    smaller = fit(context, 50_000)

    assert 24_000 < smaller.size < 26_000
    assert fit(smaller, 50_000) is smaller


def test_the_estimate_covers_only_what_is_new():
    assert TokenEstimate.reported(4000, 1000).capacity(1100) == 4300
    assert TokenEstimate.reported(4000, 1000).capacity(500) == 2000
    assert TokenEstimate.reported(6000, 0).capacity(1000) == 6000
