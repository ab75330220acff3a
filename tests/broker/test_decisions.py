"""The broker's decisions depend on their arguments alone, so these need no broker and no clock."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from agent_runtime import protocol
from mothership.api import Message
from mothership.broker import details, file_transitions, run_policy, transitions
from mothership.errors import Unavailable, Unreachable
from mothership.resources import AgentProfileSpec
from mothership.store.file_state import FileState
from mothership.store.records import Stop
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


def with_save(**fields):
    until, files = THEN + timedelta(days=30), FileState(holder="own", entries=1)
    saved = {"sandbox": "own", "save_id": 7, "files_kept_until": until, "files": files}
    return new_conversation(**saved | fields)


@pytest.mark.parametrize(
    ("last_seq", "is_running", "code", "lost_changes"),
    [(0, False, None, False), (5, False, "save_failed", True), (0, True, None, True)],
)
def test_a_lost_sandbox_keeps_its_save_and_says_what_that_may_lack(
    last_seq, is_running, code, lost_changes
):
    row = with_save(last_seq=last_seq)
    if is_running:  # The run's own error tells the user.
        row = transitions.start_run(row, THEN, None, MESSAGE).conversation
    lost = transitions.fail_sandbox(row, THEN, "own", "Evicted.").conversation
    assert (lost.save_id, lost.files.lost_changes) == (7, lost_changes)
    assert (lost.files.unsaved and lost.files.unsaved.code) == code


@pytest.mark.parametrize("has_spoken", [False, True])
def test_lost_changes_are_remembered_until_the_model_has_been_told(has_spoken):
    row = with_save(sandbox_state="starting", files=FileState(lost_changes=True))
    row = transitions.record_ready(row, THEN, "own", None, 7, timedelta(1)).conversation
    row = transitions.start_run(row, THEN, None, MESSAGE).conversation
    stop = Stop(ending=protocol.Ending())
    row = replace(row, run=row.run.model_copy(update={"has_messages": has_spoken, "stop": stop}))
    ended = transitions.settle(row, THEN, row, [], stop.ending).conversation
    assert ended.files.lost_changes is not has_spoken


def test_a_save_that_a_released_broker_left_at_a_close_is_removed_and_never_restored():
    left = with_save(sandbox=None, sandbox_state="closed", sandbox_detail=details.CLOSED)
    assert file_transitions.expire_files(left, THEN).conversation.save_id is None
    assert transitions.start_run(left, THEN, "fresh", MESSAGE).conversation.save_id is None


def test_the_lease_of_a_dead_replica_runs_out():
    row = file_transitions.begin_upload(with_save(), THEN, None, "upload").conversation
    idle = [file_transitions.is_idle(row, THEN + timedelta(seconds=s)) for s in (29, 31)]
    assert idle == [False, True]
