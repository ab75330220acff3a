"""Two replicas change one conversation in any order, with stale views and a failing database."""

import contextlib
import json
from collections import Counter
from datetime import timedelta
from functools import partial
from unittest import mock

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agent_runtime import protocol
from mothership import api
from mothership.broker import file_transitions, transitions
from mothership.errors import MothershipError, Unavailable
from mothership.sandboxes import new_name
from mothership.store import Store
from mothership.store.records import new_id
from tests.properties import transcripts
from tests.properties.drawing import seeded, strict_json
from tests.properties.transcripts import endings, in_order, open_after, outline, runtime_events
from tests.support.records import new_checker, new_conversation

pytestmark = pytest.mark.slow

LIMITS = transitions.OutputLimits(events=7, mebibytes=1)
WITHOUT_FILES = {"token_digest": None, "restored": None, "keep_for": timedelta(days=1)}
run_ids = st.integers(1, 12).map(str)
# Pending facts have a limit of their own, across conversations.
batches = st.lists(runtime_events.filter(lambda e: e["type"] != "PROPOSAL"), min_size=3, max_size=9)
ways = st.tuples(st.sampled_from([0, 1]), st.sampled_from([None, None, None, "before", "after"]))
ages = st.sampled_from([0, 0, 0, 1, 2])


class Conversation(RuleBasedStateMachine):
    """The model is `expected`, the transcript in brief, and the few fields beside it."""

    def __init__(self, portal, stores, outcomes):
        super().__init__()
        self.portal, self.stores, self.outcomes = portal, stores, outcomes
        self.row = new_conversation(user_id=new_id())
        portal.call(stores[0].add, self.row)
        self.sandboxes, self.state = [new_name(), self.row.sandbox], "ready"
        self.expected, self.stored, self.views = [], [], []
        self.run, self.relayed = None, []

    def change(self, way, decide, **arguments):
        """Returns a refusal's code. After a fault it tries again, as the broker's callers do."""
        replica, fault = way
        store, write = self.stores[replica], self.stores[replica]._writer.write

        async def failing(_writer, change):
            if fault == "after" and not await write(change):
                return
            raise Unavailable("The connection to the database was lost.")

        async def change_and_settle():
            await store.change(self.row.id, decide, **arguments)
            # If that declined, an attempt that seemed to fail may have left the run stopped.
            row = await self.stores[2].get(self.row.id)
            if row.run and row.run.stop:
                await new_checker(store).for_run(row).settle(row)

        attempt = partial(self.portal.call, change_and_settle)
        try:
            if fault:
                patched = mock.patch.object(type(store._writer), "write", failing)
                with patched, contextlib.suppress(Unavailable):
                    attempt()
            attempt()
        except MothershipError as error:
            return error.code
        return None

    def aged(self, things, age):
        return things[max(0, len(things) - 1 - age)]

    def end(self, outcome):
        if self.run:
            self.expected += [("closing", part) for part in sorted(open_after(self.relayed))]
            self.expected.append(("end", outcome))
            self.run, self.relayed = None, []
            self.outcomes[outcome] += 1

    @initialize(way=ways)
    def begin(self, way):
        self.send(way, "1")
        self.the_store_agrees_with_the_model()

    @precondition(lambda self: not self.run)
    @rule(way=ways)
    def send_the_next(self, way):
        self.send(way, str(len(self.expected)))

    @rule(way=ways, run=run_ids)
    def send(self, way, run):
        message, fresh = api.Message(type="message", id=run, text="Hello"), new_name()
        refusal = self.change(way, transitions.start_run, message=message, fresh=fresh)
        if self.run or ("RUN_STARTED", run) in self.expected:
            assert refusal == ("busy" if self.run not in (None, run) else "duplicate")
            return
        assert refusal == ("duplicate" if way[1] == "after" else None)
        self.expected.append(("RUN_STARTED", run))
        self.run = run
        if self.state in ("closed", "failed"):
            self.sandboxes.append(fresh)
            self.state = "starting"

    @rule(way=ways, age=ages, events=batches, honest=st.sampled_from([True, True, True, False]))
    def relay(self, way, age, events, honest):
        self.append(way, age, events, honest, None)

    @rule(way=ways, events=batches)
    def relay_what_is_next(self, way, events):
        self.append(way, 0, events, True, None)

    @rule(way=ways, age=ages, events=batches, ending=endings)
    def relay_to_the_end(self, way, age, events, ending):
        self.append(way, age, events, True, ending)

    @precondition(lambda self: self.run)
    @rule(way=ways, ending=endings)
    def finish(self, way, ending):
        self.append(way, 0, [], True, ending)

    def append(self, way, age, events, honest, ending):
        """A relay stores the batch that follows what it last saw, which may be long ago."""
        seen, position = self.aged(self.views, age)
        if honest:
            events = in_order(events, open_after(self.relayed))
        batch = protocol.Batch.model_validate_json(json.dumps({"events": events, "ending": ending}))

        refusal = self.change(way, transitions.append, seen=seen, batch=batch, limits=LIMITS)

        if position != (self.run, len(self.relayed)):
            assert refusal is None
        elif len(self.relayed + events) > LIMITS.events:
            self.end("output_limit")
        elif open_after(self.relayed + events) is None:
            assert refusal == "sandbox_failed"
        else:
            assert refusal is None
            self.relayed += events
            self.expected += map(outline, events)
            if ending is not None:
                usual = "cancelled" if ending.get("cancelled") else "success"
                self.end(ending["failure"]["code"] if "failure" in ending else usual)

    @rule(way=ways, late=st.booleans())
    def cancel(self, way, late):
        run = "1" if late else self.run
        self.change(way, transitions.end_run, run_id=run, ending=transitions.CANCELLED)
        if run == self.run:
            self.end("cancelled")

    @rule(way=ways, age=ages, news=st.sampled_from(["taken", "ready"]))
    def hear_of_a_start(self, way, age, news):
        self.hear(way, age, news)

    @rule(way=ways, age=ages, news=st.sampled_from(["failed", "closed"]))
    def hear_of_a_loss(self, way, age, news):
        self.hear(way, age, news)

    @rule(way=ways)
    def hear_of_an_earlier_sandbox(self, way):
        for news in ("taken", "ready", "failed", "closed"):
            self.hear(way, 1, news)

    def hear(self, way, age, news):
        sandbox, fresh = self.aged(self.sandboxes, age), new_name()
        decide, possible_in = {
            "ready": (partial(transitions.record_ready, **WITHOUT_FILES), ["starting"]),
            "taken": (partial(transitions.replace_sandbox, fresh=fresh), ["starting"]),
            "failed": (partial(transitions.fail_sandbox, detail=""), ["starting", "ready"]),
            "closed": (
                partial(transitions.close_sandbox, detail=""),
                ["starting", "ready", "failed"],
            ),
        }[news]
        self.change(way, decide, sandbox=sandbox)
        if sandbox != self.sandboxes[-1] or self.state not in possible_in:
            return
        if news == "taken":
            self.sandboxes.append(fresh)
            return
        self.state = news
        if news != "ready":
            self.end(f"sandbox_{news}")

    @rule(way=ways)
    def sleep(self, way):
        seen, _ = self.portal.call(self.read)
        attempt = file_transitions.Attempt(self.sandboxes[-1], None, seen.last_seq, timedelta(1))
        self.change(way, file_transitions.record_no_change, attempt=attempt, unsaved=None)
        self.change(way, file_transitions.fall_asleep, seen=seen)
        if not self.run:
            self.state = "closed"

    @invariant()
    def the_store_agrees_with_the_model(self):
        row, stored = self.portal.call(self.read)
        assert [each.seq for each in stored] == list(range(1, row.last_seq + 1))
        assert stored[: len(self.stored)] == self.stored
        self.stored = stored
        transcripts.check(events := [strict_json(each.json) for each in stored])
        transcripts.check_checks(events)
        events = [event for event in events if event.get("name") != "check"]
        assert len(events) == len(self.expected)
        for event, expected in zip(events, self.expected, strict=True):
            if isinstance(expected, tuple) and expected[0] == "closing":
                assert event["type"].endswith("_END")
            else:
                assert outline(event) == expected
        assert (row.run and row.run.id, row.sandbox_state) == (self.run, self.state)
        assert row.sandbox == (None if self.state == "closed" else self.sandboxes[-1])
        view = row.run, (self.run, len(self.relayed))
        if row.run and view not in self.views:
            assert row.run.cursor == len(self.relayed)
            self.views.append(view)

    async def read(self):
        """Through a third replica, so that what the two remember stays stale."""
        reader = self.stores[2]
        return await reader.get(self.row.id), await reader.events(self.row.id, 0, 10**6)


@pytest.fixture
def stores(portal, database_kind, tmp_path):
    url = portal.call(database_kind.new_database) if database_kind else f"sqlite:///{tmp_path}/db"
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(portal.wrap_async_context_manager(Store.open(url))) for _ in "abc"
        ]


def test_whatever_happens_the_transcript_is_valid_and_each_run_ends_once(portal, stores):
    outcomes = Counter()
    run_state_machine_as_test(
        lambda: Conversation(portal, stores, outcomes), settings=seeded(60, stateful_step_count=40)
    )
    assert outcomes.keys() == {
        "success",
        "cancelled",
        "model_overloaded",
        "output_limit",
        "sandbox_failed",
        "sandbox_closed",
    }
