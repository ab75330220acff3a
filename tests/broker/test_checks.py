"""Each message gets one check, and each answer at most one correction, whoever stores the run."""

import asyncio
import json
import threading
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest

from agent_runtime import protocol
from mothership import figures
from mothership.api import Message
from mothership.broker import checking, run_policy, transitions
from mothership.errors import TooManyRequests
from mothership.gateway.receipts import add_receipt
from mothership.limits import Pace
from mothership.receipts import Receipt
from mothership.resources import AgentProfileSpec
from mothership.store import Store, evidence
from mothership.store.records import Change, NotStored, OpenRun, new_id
from tests.support.records import ROOMY, change_and_settle, new_checker, new_conversation, pages
from tests.support.talking import Run
from tests.support.upstream import orders

SUCCESS = protocol.Ending()
CUT = transitions.failure("model_stream_cut", "It broke off.")
WRONG, RIGHT = [("480", "unsupported")], [("84", "verified")]
CITED = "[84](receipt:r1#count) orders."
RELEASED_FIELDS = {"id", "number", "started_at", "cursor", "size", "proposals"}
RELEASED_FIELDS |= {"open_messages", "open_calls"}


def said(text, *, ends=True):
    id = new_id()
    events = [
        protocol.TextMessageStart(message_id=id),
        protocol.TextMessageContent(message_id=id, delta=text),
    ]
    return [*events, protocol.TextMessageEnd(message_id=id)] if ends else events


def called(output):
    return [
        protocol.ToolCallStart(tool_call_id="c", tool_call_name="shell"),
        protocol.ToolCallEnd(tool_call_id="c"),
        protocol.ToolCallResult(message_id="r", tool_call_id="c", content=output),
    ]


class Scene:
    """One conversation in a store. Each `settle` is that of a replica that has just taken over."""

    def __init__(self, store, row):
        self.store, self.id, self.sandbox = store, row.id, row.sandbox
        self.pace = Pace(100)

    async def row(self):
        return await self.store.get(self.id)

    async def ask(self, text="How many?"):
        message = Message(type="message", id=new_id(), text=text)
        await self.store.change(self.id, transitions.start_run, "fresh", message)

    async def receipt(self, header):
        number, receipt = (await self.row()).run.number, Receipt.model_validate_json(header)
        return await self.store.change(self.id, add_receipt, number, "shop", receipt)

    async def append(self, *events, ending=None, limits=ROOMY, may_ask_again=True):
        batch, run = protocol.Batch(events=list(events), ending=ending), (await self.row()).run
        return await self.store.change(
            self.id, transitions.append, run, batch, limits, may_ask_again=may_ask_again
        )

    async def settle(self):
        row = await self.row()
        return await new_checker(self.store, self.pace).for_run(row).settle(row)

    async def answer(self, *events, ending=SUCCESS, **options):
        await self.append(*events, ending=ending, **options)
        return await self.settle()

    async def last_run(self):
        events = [json.loads(each.json) for page in await pages(self.store, self) for each in page]
        start = max(at for at, event in enumerate(events) if event["type"] == "RUN_STARTED")
        return Run(events[start:])


async def scene_in(store):
    await store.add(row := new_conversation())
    await (scene := Scene(store, row)).ask()
    return scene


@pytest.fixture
async def scene(tmp_path):
    async with Store.open(f"sqlite:///{tmp_path}/db", mebibytes_per_user=1) as store:
        yield await scene_in(store)


async def test_replicas_that_race_store_each_receipt_check_and_withdrawal_once(database_url):
    async with Store.open(database_url) as one, Store.open(database_url) as other:
        here = await scene_in(one)
        replicas = [here, Scene(other, await here.row())] * 2
        await asyncio.gather(*(each.receipt(orders(84)) for each in replicas))
        for answer in (said("Let me see.") + called("12") + said("480 orders."), said(CITED)):
            stopped = await here.append(*answer, ending=SUCCESS)
            checkers = [new_checker(each.store).for_run(stopped) for each in replicas]
            await asyncio.gather(*(each.settle(stopped) for each in checkers))
        run = await here.last_run()

    assert [each["id"] for each in run.custom("receipt")] == ["r1", "r2", "r3", "r4"]
    assert (run.verdicts, run.withdrawals) == ([[], WRONG, RIGHT], ["unsupported"])
    assert (run.answer, run.outcome) == (CITED, "success")


async def test_every_way_to_end_a_run_first_checks_its_open_message(scene, subtests):
    cases = {
        "cancelled": lambda row: (transitions.end_run, row.run.id, transitions.CANCELLED),
        "sandbox_failed": lambda row: (transitions.fail_sandbox, row.sandbox, "It crashed."),
        "sandbox_closed": lambda row: (transitions.close_sandbox, row.sandbox, "It expired."),
        "output_limit": lambda row: (
            *(transitions.append, row.run, protocol.Batch(events=called(""))),
            replace(ROOMY, events=3),
        ),
    }
    for outcome, transition in cases.items():
        with subtests.test(outcome):
            row = await scene.append(*said("480 orders", ends=False))
            await change_and_settle(scene.store, scene.id, *transition(row))
            run = await scene.last_run()
            assert (run.verdicts, run.withdrawals, run.outcome) == ([WRONG], [], outcome)
        await scene.ask()


async def test_a_stopped_run_takes_nothing_more_and_a_close_outlives_its_replica(scene):
    row = await scene.append(*said("480 orders", ends=False))
    await scene.store.change(scene.id, transitions.close_sandbox, scene.sandbox, "Closed.")

    cancel = transitions.end_run, row.run.id, transitions.CANCELLED
    assert await scene.store.change(scene.id, *cancel) is NotStored.DECLINED
    assert not (await scene.row()).admits(scene.sandbox)
    assert await scene.append(*said("More")) is NotStored.DECLINED
    assert await scene.receipt(orders(480)) is NotStored.DECLINED
    assert await scene.settle() is None
    assert ((await scene.row()).sandbox, (await scene.last_run()).outcome) == (
        None,
        "sandbox_closed",
    )


async def test_a_cancel_between_an_answer_and_its_check_prevents_the_correction(scene):
    row = await scene.append(*said("480 orders."), ending=SUCCESS)
    await change_and_settle(
        scene.store, scene.id, transitions.end_run, row.run.id, transitions.CANCELLED
    )
    run = await scene.last_run()
    assert (run.verdicts, run.withdrawals, run.outcome) == ([WRONG], [], "cancelled")


async def test_the_row_holds_the_further_request_and_the_limits_span_both_answers(scene):
    row = await scene.answer(*said("First,"), *said("480 orders."))

    assert (await scene.last_run()).withdrawals == ["unsupported"] * 2
    assert (row.run.request_number, row.run.log_position) == (row.last_seq, 0)
    assert '"480"' in row.run.further.text
    await scene.answer(*said("Some."), limits=replace(ROOMY, events=8))
    assert (await scene.last_run()).outcome == "output_limit"


async def test_a_run_has_one_correction_and_two_retries_in_any_order(scene):
    for ending in (CUT, SUCCESS, CUT):
        assert await scene.answer(*said("480 orders"), ending=ending)
    assert await scene.answer(*said("480 orders."), ending=SUCCESS) is None

    run = await scene.last_run()
    assert (run.withdrawals, run.verdicts) == (["cut", "unsupported", "cut"], [WRONG] * 4)
    assert (run.answer, run.outcome) == ("480 orders.", "success")


async def test_what_is_not_withdrawn(scene, subtests):
    too_long = transitions.failure("answer_cut_off", "It is too long.")
    cases = {
        "text before a call": ([*said("480?"), *called(""), *said("None.")], {}),
        "a cut after a call": ([*said("480?"), *called("")], {"ending": CUT}),
        "a failure that would recur": (said("480 orders"), {"ending": too_long}),
        "a command, or no time left": (said("480 orders."), {"may_ask_again": False}),
    }
    for case, (events, options) in cases.items():
        with subtests.test(case):
            assert await scene.answer(*events, **options) is None
            run = await scene.last_run()
            assert (run.verdicts[0], run.withdrawals) == (WRONG, [])
        await scene.ask()


async def test_a_run_left_without_an_answer_says_why(scene):
    for ending, code in ((SUCCESS, "answer_empty"), (CUT, "model_stream_cut")):
        await scene.answer(*said("480 orders."))
        await scene.answer(ending=ending)
        last = (await scene.last_run()).last
        assert last["code"] == code
        assert last["message"].startswith("The answer was withdrawn for an unsupported figure")
        await scene.ask()


def test_the_time_limit_covers_all_of_a_runs_answers():
    profile = AgentProfileSpec(image="a:1", model="m", timeouts={"runSeconds": 20})
    run = OpenRun(id="m", number=1, started_at=new_conversation().created_at)
    later = [run.started_at + timedelta(seconds=seconds) for seconds in (19, 20)]
    assert [run_policy.has_time_left(run, profile, now) for now in later] == [True, False]


async def test_a_row_rewritten_by_the_first_release_is_checked_and_not_corrected_again(scene):
    def as_the_first_release_writes_it(row, _now):
        return Change(replace(row, run=OpenRun(**row.run.model_dump(include=RELEASED_FIELDS))))

    corrected = await scene.answer(*said("480 orders."))
    # That release polls from the cursor in the first log, where it must find nothing to repeat.
    assert corrected.run.cursor == 3
    await scene.append(*said("480 orders."))
    await scene.store.change(scene.id, as_the_first_release_writes_it)

    assert await scene.answer() is None
    run = await scene.last_run()
    assert (run.verdicts, run.withdrawals) == ([WRONG, WRONG], ["unsupported"])


async def test_old_receipts_count_and_older_results_make_the_check_incomplete(scene, monkeypatch):
    await scene.receipt(orders(84))
    await scene.answer(*called("12 late"), *said("Done."))
    await scene.ask("And the 7 others?")
    await scene.answer(*said(f"{CITED} 12 late, 7 others."))
    monkeypatch.setattr(evidence, "MAX_BYTES", 1000)
    whole = await scene.last_run()
    await scene.ask("And the 7 others?")
    await scene.answer(*said(f"{CITED} 12 late, 7 others."), may_ask_again=False)
    recent = await scene.last_run()

    assert whole.verdicts == [[*RIGHT, ("12", "found"), ("7", "found")]]
    assert recent.verdicts == [[*RIGHT, ("12", "unsupported"), ("7", "found")]]
    assert [run.custom("check")[0]["complete"] for run in (whole, recent)] == [True, False]


async def test_a_message_longer_than_a_check_reads_is_incomplete(scene):
    await scene.answer(*said("480\n" + "x" * 3 * figures.MAX_ANSWER_CHARS), may_ask_again=False)
    (check,) = (await scene.last_run()).custom("check")
    assert (check["figures"][0]["start"], check["complete"]) == (0, False)


async def test_many_messages_that_end_at_once_are_checked_only_up_to_a_bound(scene, monkeypatch):
    monkeypatch.setattr(checking, "MAX_FIGURES_AT_ONCE", 3)
    await scene.answer(*(event for _ in range(3) for event in said("12 or 480", ends=False)))
    checks = (await scene.last_run()).custom("check")
    assert [(len(each["figures"]), each["complete"]) for each in checks] == [
        *((2, True), (2, True), (0, False))
    ]


async def test_text_that_was_followed_is_not_read_back_unless_a_receipt_came_between(scene):
    start = protocol.TextMessageStart(message_id="m")
    pieces = [
        protocol.TextMessageContent(message_id=start.message_id, delta=each)
        for each in ("[8", "4](receipt:r1#count)")
    ]
    checker = new_checker(scene.store).for_run(await scene.row())

    with mock.patch.object(scene.store, "events", wraps=scene.store.events) as read:
        for events in (called(""), [start, pieces[0]]):
            await checker.follow(await scene.append(*events), events)
        assert read.call_count == 0
        await scene.receipt(orders(84))
        for events in (pieces[1:], [protocol.TextMessageEnd(message_id=start.message_id)]):
            await checker.follow(await scene.append(*events), events)
        await checker.settle(await scene.row())
        assert read.call_count == 1

    assert (await scene.last_run()).verdicts == [RIGHT]


async def test_neither_receipts_nor_many_callers_get_a_message_checked_again(scene):
    stale, checker = await scene.append(*said("480 orders.")), new_checker(scene.store)
    await scene.receipt(orders(84))

    with mock.patch.object(figures, "check", wraps=figures.check) as check:
        await asyncio.gather(*(checker.for_run(stale).settle(stale) for _ in range(5)))

    assert (check.call_count, (await scene.last_run()).verdicts) == (1, [WRONG])


async def test_a_wrong_figure_is_corrected_even_if_its_id_is_used_again(scene):
    wrong, harmless = said("480 orders."), said("Anything else?")
    await scene.answer(*wrong, ending=None)
    await scene.answer(
        *(e.model_copy(update={"message_id": wrong[0].message_id}) for e in harmless)
    )
    assert '"480"' in (await scene.row()).run.further.text


async def test_a_run_whose_sandbox_failed_says_so_although_that_is_then_closed(scene):
    await scene.append(*said("Half", ends=False))
    await scene.store.change(scene.id, transitions.fail_sandbox, scene.sandbox, "It crashed.")
    row = await change_and_settle(
        scene.store, scene.id, transitions.close_sandbox, scene.sandbox, "It was deleted."
    )
    assert (row.sandbox_state, (await scene.last_run()).outcome) == ("closed", "sandbox_failed")


async def test_checks_count_towards_the_limit_on_output(scene):
    before = await scene.append(*said("7 " * 500))
    after = await scene.settle()
    assert after.run.size - before.run.size > 20 * before.run.size


async def test_a_full_store_refuses_a_receipt_but_no_check(scene):
    await scene.append(*said("480 orders."))
    await scene.store.change(scene.id, lambda row, _: Change(row, [json.dumps("x" * 2**20)]))

    with pytest.raises(TooManyRequests, match="does not fit"):
        await scene.receipt(orders(84))
    row = await scene.settle()

    (check,) = await scene.store.events(scene.id, row.last_seq - 1, row.last_seq)
    assert (row.receipts, json.loads(check.json)["name"]) == (0, "check")


async def test_a_check_runs_off_the_loop_is_charged_and_cannot_keep_a_run_open(scene, monkeypatch):
    threads, charged = [], []

    def broken(*_):
        threads.append(threading.current_thread())
        raise ValueError

    monkeypatch.setattr(figures, "check", broken)
    monkeypatch.setattr(scene.pace, "charge", lambda user, cost: charged.append((user, cost > 0)))

    assert await scene.answer(*said("480 orders.")) is None

    (check,) = (await scene.last_run()).custom("check")
    assert (check["figures"], check["complete"]) == ([], False)
    assert threads[0] is not threading.current_thread()
    assert set(charged) == {("alice", True)}
    assert len(charged) > 1  # One is for reading the message.
