"""The broker's decisions depend on their arguments alone, so these need no broker and no clock."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from agent_runtime import protocol
from mothership.api import Message
from mothership.broker import run_policy, transitions
from mothership.errors import Unavailable, Unreachable
from mothership.resources import AgentProfileSpec
from tests.support.records import ROOMY, new_conversation

THEN = datetime(2001, 2, 3, tzinfo=UTC)
MESSAGE = Message(type="message", id="m", text="hi")


def profile(**fields):
    return AgentProfileSpec(image="a:1", model="m", **fields)


def test_a_run_starts_and_ends_at_the_times_that_it_is_given():
    later, last = THEN + timedelta(seconds=7), protocol.Batch(events=[], ending=protocol.Ending())
    started = transitions.start_run(new_conversation(), THEN, None, MESSAGE)
    running = started.conversation
    ended = transitions.append(running, later, running.run, last, ROOMY)

    stamps = [json.loads(event)["timestamp"] for event in started.events + ended.events]
    assert stamps == [THEN.timestamp() * 1000, later.timestamp() * 1000]
    assert (running.run.started_at, ended.conversation.attended_at) == (THEN, later)


@pytest.mark.parametrize(
    ("state", "fresh", "gets"),
    [
        ("ready", None, "own"),
        ("starting", "fresh", "own"),
        ("failed", "fresh", "fresh"),
        ("failed", None, None),
    ],
)
def test_a_message_gets_the_live_sandbox_or_else_the_fresh_one(state, fresh, gets):
    conversation = new_conversation(sandbox="own", sandbox_state=state)
    change = transitions.start_run(conversation, THEN, fresh, MESSAGE)
    assert (change and change.conversation.sandbox) == gets


@pytest.mark.parametrize(
    ("text", "has_model", "commands", "code"),
    [
        ("hi", True, False, None),
        ("hi", False, True, "no_model"),
        ("!ls", False, True, None),
        ("!ls", True, False, "commands_off"),
    ],
)
def test_a_question_needs_a_model_and_a_command_needs_permission(text, has_model, commands, code):
    refusal = run_policy.refusal(text, profile(directCommands=commands), has_model=has_model)
    assert (refusal and refusal.failure.code) == code


def test_a_run_is_overdue_after_the_time_to_start_and_the_time_to_run():
    run = transitions.start_run(new_conversation(), THEN, None, MESSAGE).conversation.run
    limited = profile(timeouts={"startSeconds": 10, "runSeconds": 20})
    overdue = [run_policy.is_overdue(run, limited, THEN + timedelta(seconds=s)) for s in (30, 31)]
    assert overdue == [False, True]


def test_a_silent_runtime_is_retried_for_a_minute_and_an_outage_for_fifteen():
    waits = [run_policy.retry_seconds(kind("")) for kind in (Unreachable, Unavailable)]
    assert waits == [60, 900]
