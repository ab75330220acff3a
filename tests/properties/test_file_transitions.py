"""Saves, uploads, sleep and closing interleave in any order, each acting on what it saw earlier.

The model follows the files themselves. Each write to a sandbox adds a number to its set, and a save
is a copy of such a set.
"""

import itertools
from collections import Counter
from dataclasses import replace
from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agent_runtime import protocol
from mothership import api
from mothership.broker import file_transitions, transitions
from mothership.broker.file_transitions import Attempt
from mothership.broker.unsaved_files import OLD_IMAGE
from mothership.store.file_state import FileState
from tests.properties.drawing import seeded
from tests.support.records import new_conversation

KEEP_FOR = timedelta(days=30)
picks = st.integers(0, 2)


class Files(RuleBasedStateMachine):
    def __init__(self, seen):
        super().__init__()
        self.seen, self.numbers = seen, itertools.count(1)
        self.row = new_conversation(sandbox="first", files=FileState(holder="first"))
        self.now = self.row.attended_at
        self.disks = {self.row.sandbox: set()}
        self.saves = {None: frozenset()}
        self.owed = set()
        """What was committed, and has been neither closed nor expired since."""
        self.removed = set()
        self.attempts, self.uploads = [], []

    def change(self, transition, *arguments):
        self.now += timedelta(milliseconds=1)
        change = transition(self.row, self.now, *arguments)
        if change:
            last_seq = self.row.last_seq + len(change.events)
            self.row = replace(change.conversation, last_seq=last_seq)
        self.seen[transition.__name__, bool(change)] += 1
        return change

    def fresh(self):
        return f"sandbox-{next(self.numbers)}"

    @precondition(lambda self: not self.row.run)
    @rule()
    def send(self):
        message = api.Message(type="message", id=str(next(self.numbers)), text="Hello")
        self.change(transitions.start_run, self.fresh(), message)

    @precondition(lambda self: self.row.sandbox_state == "starting")
    @rule()
    def restore(self):
        name, number = self.row.sandbox, self.row.save_id
        self.disks[name] = set(self.saves[number])
        assert self.change(transitions.record_ready, name, None, number, KEEP_FOR)

    @precondition(lambda self: self.row.run)
    @rule()
    def write_and_finish(self):
        if self.row.sandbox_state == "starting":
            self.restore()
        self.disks[self.row.sandbox].add(next(self.numbers))
        self.change(transitions.end_run, self.row.run.id, protocol.Ending())

    @rule()
    def begin_upload(self):
        self.uploads.append(self.fresh())
        self.change(file_transitions.begin_upload, self.fresh(), self.uploads[-1])

    @precondition(lambda self: self.uploads)
    @rule()
    def end_uploads(self):
        while self.uploads:
            transfer = self.uploads.pop()
            if self.row.ready_sandbox and transfer in self.row.files.transfers:
                self.disks[self.row.sandbox].add(next(self.numbers))
                self.begin_save()
                assert self.commit(*self.attempts.pop())
            self.change(file_transitions.end_upload, transfer, KEEP_FOR)

    @precondition(lambda self: self.row.ready_sandbox)
    @rule()
    def begin_save(self):
        row = self.row
        attempt = Attempt(row.sandbox, row.save_id, transitions.ended_seq(row), KEEP_FOR)
        self.attempts.append((row, attempt, frozenset(self.disks[row.sandbox])))

    @precondition(lambda self: self.attempts)
    @rule(pick=picks)
    def fail_save(self, pick):
        _, attempt, _ = self.attempts[-1 - pick % len(self.attempts)]
        unsaved = OLD_IMAGE.model_copy(update={"until": self.now})
        self.change(file_transitions.record_failed_save, attempt, unsaved)

    @precondition(lambda self: self.attempts)
    @rule(pick=picks, then=st.sampled_from(["stop", "sleep"]))
    def end_save(self, pick, then):
        seen, attempt, files = self.attempts.pop(-1 - pick % len(self.attempts))
        self.commit(seen, attempt, files)
        # A replica tries to sleep even if its own save was overtaken.
        if then == "sleep" and file_transitions.is_idle(seen, self.now):
            has_upload = any(each in self.row.files.transfers for each in self.uploads)
            if self.change(file_transitions.fall_asleep, seen):
                assert not has_upload
                assert self.saves[self.row.save_id] == self.disks[seen.sandbox]
                assert self.row.files.unsaved is None

    @precondition(lambda self: self.row.ready_sandbox)
    @rule()
    def finish_everything_and_sleep(self):
        if self.row.run:
            self.write_and_finish()
        self.end_uploads()
        self.begin_save()
        self.end_save(0, "sleep")
        assert self.row.sandbox is None

    @precondition(lambda self: self.row.ready_sandbox and not self.row.run)
    @rule()
    def send_during_the_last_save(self):
        self.begin_save()
        self.send()
        self.end_save(0, "sleep")
        assert self.row.ready_sandbox

    def commit(self, _seen, attempt, files):
        number = next(self.numbers)
        self.saves[number] = files
        if self.change(file_transitions.commit_save, attempt, None, number, len(files)):
            self.owed |= files
            return True
        return False

    @precondition(lambda self: self.row.ready_sandbox and not self.row.run)
    @rule(lose=st.sampled_from([transitions.fail_sandbox, transitions.close_sandbox]))
    def lose_an_idle_sandbox(self, lose):
        disk = self.disks[self.row.sandbox]
        self.change(lose, self.row.sandbox, "Lost.")
        if disk != self.saves[self.row.save_id]:
            assert self.row.files.unsaved.until is None

    @rule(really=picks)
    def close(self, really):
        if not really:
            assert self.change(file_transitions.close_for_user, self.row.sandbox)
            self.forget()

    @precondition(lambda self: self.row.save_id and not self.row.files.transfers)
    @rule(days=st.sampled_from([1, 31]))
    def wait(self, days):
        self.now, until = self.now + timedelta(days), self.row.files_kept_until
        if self.change(file_transitions.expire_files):
            assert self.now >= until
            assert self.row.live_sandbox is None
            self.forget()

    def forget(self):
        self.removed = self.removed.union(*self.disks.values())
        self.owed = set()

    @invariant()
    def nothing_committed_is_lost_and_nothing_removed_returns(self):
        current = self.saves[self.row.save_id]
        assert current >= self.owed
        assert not current & self.removed
        assert (self.row.files_kept_until is None) == (self.row.save_id is None)


def test_whatever_happens_saved_files_stay_until_they_are_closed_or_expire():
    seen = Counter()
    run_state_machine_as_test(lambda: Files(seen), settings=seeded(100, stateful_step_count=50))
    decisions = ("commit_save", "fall_asleep", "expire_files", "record_failed_save")
    assert seen.keys() >= set(itertools.product(decisions, (False, True)))
