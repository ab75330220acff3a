"""Gives each of the agent's messages its `check` event, and then lets a stopped run end.

A check needs the message's text and the conversation's evidence, which a transition cannot read.
So a run that has messages ends in two steps. A transition *stops* it, after which nothing more is
added to it. `RunChecker.settle` then stores the checks that are missing, together with the run's
last event or the withdrawal of its answer. Any replica can take the second step.

What has been checked or withdrawn is read from the transcript, and the result is stored only if
the transcript has not grown since. So nothing happens twice, whichever replicas take part.
"""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

import structlog

from agent_runtime import protocol
from mothership import figures, metrics, shares
from mothership.broker import transitions, withdrawing
from mothership.broker.pictures import Pictures
from mothership.broker.transitions import Reason, Withdrawal
from mothership.errors import MothershipError
from mothership.figures import Check, Evidence
from mothership.limits import Pace
from mothership.store import Store
from mothership.store.evidence import StoredEvidence
from mothership.store.records import Change, Conversation, NotStored
from mothership.tasks import Background
from mothership.transcript import Bounds, Event, FoldedRun, StreamedText
from mothership.turns import Turns

logger = structlog.get_logger()

THREADS = 2
COST_PER_SECOND = 200  # In requests, for a second of a thread's time.
OUTLINE = Bounds(message_chars=2, tool_chars=2, parts=32)
"""Of an answer with more messages, only the last can be withdrawn. All of them are checked."""
# A longer text loses its middle. It keeps more of its start than a check reads, so the check both
# finds each figure in its true place and reports that it is incomplete.
KEPT_CHARS = 2 * (figures.MAX_ANSWER_CHARS + 1)
MAX_CHARS_AT_ONCE = KEPT_CHARS
MAX_FIGURES_AT_ONCE = figures.MAX_CHECKED_FIGURES
"""Only a hostile runtime ends many long messages at once. Past these, the rest go unchecked."""
FOLLOWED = tuple(
    f'{{"type":"{start}'
    for start in ("TEXT_", "TOOL_CALL_START", 'CUSTOM","name":"check', 'CUSTOM","name":"withdrawn')
)
"""How the JSON starts of the events that `RunMessages` needs. Others are not even parsed."""

P = ParamSpec("P")
T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class RunMessages:
    """Follows a run's events, to know its answer and which messages still need their check.

    It keeps a message's text only until then, so a long run takes little memory.
    """

    def __init__(self) -> None:
        self.run = FoldedRun(OUTLINE)
        """The run since its last withdrawal."""
        self.unchecked: dict[str, str | Check] = {}
        """Each ended message with no stored check, by its id: its text, and later its check."""
        self.withdrawals: list[Reason] = []
        """The reason for each withdrawn answer, however many messages it had."""
        self._open: dict[str, StreamedText] = {}

    def add(self, event: Event) -> None:
        self.run.add(event)
        match event:
            case {"type": "TEXT_MESSAGE_START", "messageId": id}:
                self._open[id] = StreamedText(KEPT_CHARS)
                # Only a broker of an earlier release lets an id return before its check.
                self.unchecked.pop(id, None)
            case {"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta}:
                self.add_text(id, delta)
            case {"type": "TEXT_MESSAGE_END", "messageId": id}:
                self.unchecked[id] = str(self._open.pop(id))
            case {"name": "check", "value": {"messageId": id}}:
                self.unchecked.pop(id, None)
            case {"name": "withdrawn", "value": {"reason": reason}} if self.run.parts:
                self.withdrawals.append(reason)
                self.run = FoldedRun(OUTLINE)

    def add_text(self, message_id: str, delta: str) -> None:
        self._open[message_id].add(delta)


@dataclass(frozen=True)
class Checker:
    """What all the checks of one replica share."""

    store: Store
    pace: Pace
    background: Background
    pictures: Pictures | None = None
    _runs: "WeakValueDictionary[tuple[str, int], RunChecker]" = field(
        default_factory=WeakValueDictionary
    )
    _threads: Turns = field(
        default_factory=lambda: Turns("checks", THREADS, 1, waiting=shares.REQUESTS_WAITING)
    )

    def for_run(self, conversation: Conversation) -> "RunChecker":
        """Return the open run's checker. Tasks share it, so no message is checked twice here."""
        assert conversation.run is not None
        key = conversation.id, conversation.run.number
        return self._runs.setdefault(key, RunChecker(self, conversation.run.number))

    async def stop(
        self,
        conversation_id: str,
        transition: Callable[Concatenate[Conversation, datetime, P], Change | None],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Conversation | NotStored:
        """Store a transition that may stop the run, and then settle the run in the background.

        A sandbox's text decides how long its checks take. So they must not hold up the deletion of
        that sandbox, nor the sweep, which serves every user.
        """
        changed = await self.store.change(conversation_id, transition, *args, **kwargs)
        if changed and changed.run and changed.run.stop:

            async def settle() -> None:
                await self.for_run(changed).settle(changed)

            self.background.start(("settle", conversation_id, changed.run.number), settle)
        return changed

    async def in_thread(self, user_id: str, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Do work off the event loop, and charge its time to the user.

        This does not wait for their debt, since closing a sandbox may depend on it. The relay
        waits before its next batch.
        """

        def timed() -> tuple[T, float]:
            began = time.thread_time()
            return work(*arguments), time.thread_time() - began

        async with self._threads.take(user_id):
            result, seconds = await asyncio.to_thread(timed)
        self.pace.charge(user_id, COST_PER_SECOND * seconds)
        return result


class RunChecker:
    """Checks the messages of one run. It keeps what it has read for as long as a task uses it."""

    def __init__(self, checker: Checker, number: int) -> None:
        self._checker, self._store = checker, checker.store
        self._number = number
        self._lock = asyncio.Lock()
        self._messages = RunMessages()
        self._messages_until = self._number
        self._evidence = Evidence()
        self._evidence_until = 0

    async def follow(self, stored: Conversation, events: list[protocol.RuntimeEvent]) -> None:
        """Take in events that have just been stored, so that they need not be read back."""
        async with self._lock:
            if stored.run and not stored.run.has_messages:
                self._messages_until = max(self._messages_until, stored.last_seq)
            elif stored.last_seq != self._messages_until + len(events):
                await self._read_messages(stored)  # Something else came too, such as a receipt.
            else:
                for event in events:
                    if isinstance(event, protocol.TextMessageContent):
                        self._messages.add_text(event.message_id, event.delta)
                    elif event.type.startswith(("TEXT_", "TOOL_CALL_START")):
                        self._messages.add(event.model_dump())
                self._messages_until = stored.last_seq

    async def settle(self, conversation: Conversation) -> Conversation | None:
        """Store the missing checks. If the run has stopped, also end it or withdraw its answer.

        Return the new row if the run goes on.
        """
        current: Conversation | None = conversation
        while current and current.is_running(self._number):
            async with self._lock:
                result = await self._settle_once(current)
            if result:
                return result if result.is_running(self._number) else None
            current = await self._store.get(conversation.id)
        return None

    async def _settle_once(self, seen: Conversation) -> Conversation | NotStored:
        run = seen.run
        assert run is not None
        if not run.has_messages:
            return seen
        await self._read_messages(seen)
        checks = await self._check_all(seen)
        if run.stop is None and not checks:
            return seen

        decision = None
        if run.stop:
            answer, fresh = self._messages.run.answer, {each.message_id: each for each in checks}
            for message in answer:
                message.check = message.check or fresh.get(message.id)
            decision = withdrawing.decide(run.stop, answer, self._messages.withdrawals)
        result = await self._store.change(seen.id, transitions.settle, seen, checks, decision)
        if result:
            _count(seen, checks, decision if isinstance(decision, Withdrawal) else None)
            self._keep_pictures(seen, checks)
        return result

    def _keep_pictures(self, conversation: Conversation, checks: list[Check]) -> None:
        """Start fetching the pictures of the receipts that these checks cite."""
        ids = dict.fromkeys(figure.receipt for check in checks for figure in check.figures)
        known = self._evidence.receipts
        if self._checker.pictures:
            cited = [known[id] for id in ids if id and id in known]
            self._checker.pictures.start(conversation, cited, self._evidence.language or "en")

    async def _read_messages(self, conversation: Conversation) -> None:
        while self._messages_until < conversation.last_seq:
            page = await self._store.events(
                conversation.id, self._messages_until, conversation.last_seq
            )
            if not page:  # The conversation was deleted.
                return
            for event in page:
                if event.json.startswith(FOLLOWED):
                    self._messages.add(json.loads(event.json))
            self._messages_until = page[-1].seq
            cost = shares.cost_of_parsing(sum(len(event.json) for event in page), 4 * len(page))
            self._checker.pace.charge(conversation.user_id, cost)

    async def _check_all(self, conversation: Conversation) -> list[Check]:
        """Return the checks that are not stored yet.

        Each is made only once. A sandbox can make an attempt to store them fail at will, by
        fetching a receipt, and would otherwise get all the work done again.
        """
        unchecked, chars, listed = self._messages.unchecked, 0, 0
        for id, text in unchecked.items():
            if isinstance(text, str):
                has_room = chars < MAX_CHARS_AT_ONCE and listed < MAX_FIGURES_AT_ONCE
                check = await self._check(conversation, id, text) if has_room else _incomplete(id)
                unchecked[id] = check
                chars, listed = chars + len(text), listed + len(check.figures)
        return [each for each in unchecked.values() if isinstance(each, Check)]

    async def _check(self, conversation: Conversation, message_id: str, text: str) -> Check:
        """Check one message. The evidence is read only if the message has a figure."""
        in_thread, user_id = self._checker.in_thread, conversation.user_id
        try:
            if not await in_thread(user_id, figures.needs_evidence, text):
                return Check(message_id=message_id, figures=[])
            await self._read_evidence(conversation)
            return await in_thread(user_id, figures.check, text, self._evidence, message_id)
        except MothershipError:
            raise
        except Exception as error:
            # A run cannot end without its checks, so a text that exposes a bug must not hold it.
            # The error's own text could quote the message, which does not belong in a log.
            logger.error("a check failed", **conversation.log_fields, error=type(error).__name__)
            return _incomplete(message_id)

    async def _read_evidence(self, conversation: Conversation) -> None:
        after, until = self._evidence_until, conversation.last_seq
        if after < until:
            stored = await self._store.evidence.between(conversation.id, after, until)
            await self._checker.in_thread(conversation.user_id, _add_all, self._evidence, stored)
            self._evidence_until = until


def _incomplete(message_id: str) -> Check:
    return Check(message_id=message_id, figures=[], complete=False)


async def wait_until_settled(store: Store, conversation_id: str) -> None:
    """Wait while the conversation has a run that has stopped and not yet ended."""
    with store.watch(conversation_id) as watch:
        await watch.wait_while(lambda current: bool(current.run and current.run.stop))


def _add_all(evidence: Evidence, stored: StoredEvidence) -> None:
    evidence.complete &= stored.complete
    for event in stored.events:
        evidence.add(json.loads(event))


def _count(conversation: Conversation, checks: list[Check], withdrawal: Withdrawal | None) -> None:
    for check in checks:
        metrics.CHECKS.labels(conversation.agent, str(check.complete).lower()).inc()
        for figure in check.figures:
            metrics.FIGURES.labels(conversation.agent, figure.verdict).inc()
    if withdrawal:
        metrics.WITHDRAWALS.labels(conversation.agent, withdrawal.reason).inc()
        logger.info("answer withdrawn", **conversation.log_fields, reason=withdrawal.reason)
