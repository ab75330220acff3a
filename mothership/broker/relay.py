"""Sends a run to its sandbox and stores the events that come back, with or without a client.

In the sandbox, a program called the *runtime* receives the run and hands it to the *harness*,
the agent's loop. The harness calls the model through the gateway, runs tools, and appends events to
the run's log. The relay opens a *runtime connection*, an authenticated WebSocket, and fetches that
log in *batches*. The run's *cursor*, in the row, counts the events that are already stored.

Any replica may relay any run, and several may at once. That is safe, because the runtime starts a
run only once, and a batch is stored only if the cursor has not moved since it was requested.

If the run's answer is withdrawn, the relay sends the runtime a *further request* for a new one. The
runtime treats that as another run with a higher number, so the same two rules make it safe.

Once the run has ended, the relay hands its connection to `saving`, which saves the changed files.
"""

import asyncio
import contextlib
import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import structlog

from agent_runtime import protocol
from mothership import api
from mothership.broker import events, history, run_policy, transitions
from mothership.broker.checking import Checker, RunChecker, wait_until_settled
from mothership.broker.provisioning import Provisioner
from mothership.broker.saving import Saver
from mothership.errors import MothershipError, SandboxFailed, Unavailable
from mothership.limits import Pace
from mothership.resources import AgentProfileSpec
from mothership.sandboxes import Sandbox, Sandboxes
from mothership.sandboxes.connection import RuntimeConnection, connect_to_runtime
from mothership.store import Store
from mothership.store.facts import MAX_PENDING
from mothership.store.records import Conversation, OpenRun
from mothership.tasks import Background, logging_outages

logger = structlog.get_logger()

RETRY_SECONDS = 0.5
BATCH_COST = 0.5  # In requests. A user who exceeds their rate of requests is slowed down.
SAVE_EVERY_SECONDS = 60.0  # During a long run.
CANCEL_SECONDS = 3.0
"""How long a runtime may take to send a cancelled run's last events."""

GiveUpTimes = dict[float, float]
"""When to stop retrying, by how long each kind of outage is tolerated. Empty while all is well."""


@dataclass(frozen=True)
class Relaying:
    """What stays the same through all of one run's requests."""

    sandbox: Sandbox
    profile: AgentProfileSpec
    message: api.Message
    checker: RunChecker
    give_up_at: GiveUpTimes

    def may_ask_again(self, run: OpenRun) -> bool:
        """Say whether the model may be asked for another answer. A command never calls it."""
        has_time = run_policy.has_time_left(run, self.profile, datetime.now(UTC))
        return has_time and not run_policy.is_command(self.message.text)


@dataclass(frozen=True)
class RunRelay:
    store: Store
    sandboxes: Sandboxes
    provisioner: Provisioner
    checker: Checker
    saver: Saver
    background: Background
    has_model: bool
    limits: transitions.OutputLimits
    pace: Pace

    def start(self, conversation: Conversation, message: api.Message | None = None) -> None:
        """Relay the open run in the background, unless this replica already does.

        A replica that takes over a run passes no message, and reads it from the transcript.
        """
        if conversation.run:
            work = partial(self._relay_with_retries, conversation.id, conversation.run, message)
            self.background.start(("relay", conversation.id, conversation.run.number), work)

    async def _relay_with_retries(
        self, conversation_id: str, run: OpenRun, message: api.Message | None
    ) -> None:
        """Wait until the sandbox is ready and relay the run, reconnecting after any outage."""
        give_up_at: GiveUpTimes = {}
        with self.store.watch(conversation_id) as watch:
            while (current := await watch.current()) and current.is_running(run.number):
                try:
                    if current.is_losing_sandbox:
                        await self.checker.for_run(current).settle(current)
                        return
                    # After a failure the cache is not trusted, since the sandbox may be gone.
                    cached = None if give_up_at else self.provisioner.cached(current)
                    sandbox = cached or await self.provisioner.reconcile(current)
                    if sandbox:
                        await self._relay(current, sandbox, message, give_up_at)
                        return
                    await watch.changed()
                except SandboxFailed as error:
                    await self._abandon(current, str(error))
                    return
                except Unavailable as error:
                    seconds, now = run_policy.retry_seconds(error), time.monotonic()
                    if now > give_up_at.setdefault(seconds, now + seconds):
                        await self._abandon(current, f"Unavailable: {error}")
                        return
                    logger.info("run is waiting", **current.log_fields, error=str(error))
                    await asyncio.sleep(RETRY_SECONDS)

    async def _relay(
        self,
        conversation: Conversation,
        sandbox: Sandbox,
        message: api.Message | None,
        give_up_at: GiveUpTimes,
    ) -> None:
        """Send each of the run's requests over a new connection, and store their events."""
        run, profile = conversation.run, sandbox.profile
        assert run is not None
        assert profile is not None
        message = message or await self._stored_message(conversation, run)
        # A message is refused if no model is set, and a command if the profile allows none.
        refusal = run_policy.refusal(message.text, profile, has_model=self.has_model)
        if refusal:
            await self.checker.stop(conversation.id, transitions.end_run, run.id, refusal)
            # Nothing ran, but the row says that a save is due until one has found that.
            await self.saver.save_after_run(conversation, sandbox, None)
            return

        checker = self.checker.for_run(conversation)
        relaying = Relaying(sandbox, profile, message, checker, give_up_at)
        # The replica before this one may have died between storing a message and checking it.
        current = await checker.settle(conversation)
        if current is None:
            await self._stop_if_ended(conversation.id, run)
        while current:
            connecting = connect_to_runtime(self.sandboxes, sandbox, protocol.MAX_FRAME_BYTES)
            async with connecting as runtime:
                await runtime.send(await self._request(current, message, runtime.known_run))
                origin = _origin(sandbox, profile, runtime.versions)
                await self.store.traces.set_origin(current.id, run.number, sandbox.name, origin)
                current = await self._store_batches(current, runtime, relaying)
                if current is None:
                    with logging_outages("sandbox was not extended", **conversation.log_fields):
                        await self.provisioner.extend(sandbox)
                    await self.saver.save_after_run(conversation, sandbox, runtime)

    async def _request(
        self, conversation: Conversation, message: api.Message, known_run: int
    ) -> protocol.Run:
        """Build what the runtime is sent: the message, the facts and the missing history.

        The *facts* are what the agent remembers about the user. The agent *proposes* one, and it
        counts once the user accepts it. The history is the runs after `known_run`, the last that
        this harness took part in. `state` is JSON from the client, such as what its screen shows.
        The two `_room` fields say how many more bytes the agent may attach as files, and how many
        more facts it may propose.
        """
        run = conversation.run
        assert run is not None
        recalled = await self.store.facts.recall(conversation)
        room = recalled.proposal_room
        request = protocol.Run(
            number=run.request_number,
            id=run.id,
            text=message.text,
            state=message.state,
            attachment_room=protocol.ATTACHMENT_QUOTA_BYTES - conversation.attached,
            facts=recalled.facts,
            proposal_room=room and min(room, MAX_PENDING - run.proposals),
        )
        if run.further:
            # Without a state, the runtime keeps the one that it has, with the agent's changes.
            return request.model_copy(update={"text": run.further.text, "state": None})
        if run_policy.is_command(message.text):
            return request
        unseen = await history.read(self.store, conversation, run, known_run, self.pace)
        return request.model_copy(update={"history": unseen})

    async def _store_batches(
        self, conversation: Conversation, runtime: RuntimeConnection, relaying: Relaying
    ) -> Conversation | None:
        """Fetch and store one request's batches of events. Storing one wakes the sockets.

        Return the row if the answer was withdrawn, so that a further request is to be sent.

        The next batch is requested only once the last is stored. So under load the batches grow,
        and the number of commits does not.
        """
        run, sandbox, profile = conversation.run, relaying.sandbox, relaying.profile
        assert run is not None
        extend_every = min(60, profile.timeouts.idle_seconds / 4)
        began, extended_at = time.monotonic(), float("-inf")
        saved_at = began
        while True:
            asked_at = time.monotonic()
            if asked_at - extended_at > extend_every:  # A long run must not count as idle.
                extended_at = asked_at
                extend = partial(self.provisioner.extend, sandbox)
                self.background.start(("extend", sandbox.name), extend)
            if asked_at - saved_at > SAVE_EVERY_SECONDS:
                saved_at = asked_at
                self.saver.start(conversation, sandbox)

            await runtime.send(protocol.Poll(after=run.log_position))
            batch = await runtime.receive(protocol.Batch)
            if batch.events or batch.ending:
                stored = await self._store_batch(conversation, run, batch, relaying)
            else:  # An empty batch is the runtime's heartbeat.
                stored = await self.store.get(conversation.id)
                stored = stored and await relaying.checker.settle(stored)

            # Either the run has ended, or another replica stored this batch and relays the rest.
            if stored is None or stored.run is None:
                if batch.ending is None:
                    await self._stop_if_ended(conversation.id, run)
                return None

            # `runtime.cost` is that of receiving and parsing the batch.
            await self.pace.spend(conversation.user_id, BATCH_COST + runtime.cost)
            if stored.run.request_number != run.request_number:
                return stored
            run, now = stored.run, datetime.now(UTC)
            if run.further and not run_policy.has_time_left(run, profile, now):
                await self._end_without_runtime(conversation, run, run_policy.out_of_time(profile))
                return None
            if not run_policy.is_overdue(run, profile, now):
                relaying.give_up_at.clear()
            # A replica that took over late first gets time to read the rest of the log.
            elif time.monotonic() - began > run_policy.CATCH_UP_SECONDS:
                raise SandboxFailed("Overrun: its runtime did not end a run at the time limit.")
            if not batch.events:  # A hostile runtime could send heartbeats in a tight loop.
                await asyncio.sleep(asked_at + 1 - time.monotonic())

    async def _store_batch(
        self, conversation: Conversation, run: OpenRun, batch: protocol.Batch, relaying: Relaying
    ) -> Conversation | None:
        """Store a batch, and check the messages that it ends. Return the row if this relay goes on.

        Text is stored before it is checked, so the check never delays it.
        """
        may_ask_again = relaying.may_ask_again(run)
        current: Conversation | None = None
        for piece in events.split_for_checks(batch):
            if current:  # Each piece is a commit, and costs as much as a batch.
                await self.pace.spend(conversation.user_id, BATCH_COST)
            stored = await self.store.change(
                conversation.id,
                transitions.append,
                run,
                piece,
                self.limits,
                may_ask_again=may_ask_again,
            )
            if not stored or stored.run is None:
                return None
            if stored.run.cursor > run.cursor:  # A piece that exceeds a limit is not stored.
                await relaying.checker.follow(stored, piece.events)
            ends_a_message = any(isinstance(each, protocol.TextMessageEnd) for each in piece.events)
            needs_settling = ends_a_message or stored.run.stop
            current = await relaying.checker.settle(stored) if needs_settling else stored
            if current is None or current.run is None:
                return None
            if (current.run.cursor, current.run.further) != (stored.run.cursor, stored.run.further):
                break  # Another replica has gone ahead, so the other pieces may be stored already.
            run = current.run
        return current

    async def _stored_message(self, conversation: Conversation, run: OpenRun) -> api.Message:
        (started,) = await self.store.events(conversation.id, run.number - 1, run.number)
        given = json.loads(started.json)["input"]
        text = given["messages"][0]["content"]
        return api.Message(type="message", id=run.id, text=text, state=given.get("state"))

    async def _abandon(self, conversation: Conversation, detail: str) -> None:
        """Fail the run and delete its sandbox, whose runtime cannot be trusted to stop it."""
        await self.provisioner.fail(conversation, detail)
        await self.provisioner.release(conversation)

    # Cancelling

    async def cancel(self, conversation: Conversation, run: OpenRun) -> None:
        """End a run as cancelled.

        The runtime is asked first, so that the output so far is stored like any other batch. If it
        does not end the run in time, the broker ends it in the transcript without that output.
        """
        if conversation.sandbox_state == "ready":
            with contextlib.suppress(TimeoutError, MothershipError):
                async with asyncio.timeout(CANCEL_SECONDS):
                    await self._cancel_in_runtime(conversation, run.number)
                    return
        await self._end_without_runtime(conversation, run, transitions.CANCELLED)

    async def _cancel_in_runtime(self, conversation: Conversation, number: int) -> None:
        """Ask the runtime to stop the run, and wait for its end.

        The answer may be withdrawn in the meantime, and the further request needs its own cancel.
        """
        cancelled = None
        with self.store.watch(conversation.id) as watch:
            while (current := await watch.current()) and current.is_running(number):
                assert current.run is not None
                if cancelled != current.run.request_number:
                    cancelled = current.run.request_number
                    await self._send_cancel(current, cancelled)
                self.start(current)  # The replica that was relaying it may have died.
                await watch.changed()

    async def _end_without_runtime(
        self, conversation: Conversation, run: OpenRun, ending: protocol.Ending
    ) -> None:
        """Stop a run in the transcript, and only then tell the runtime. Wait for the run's end."""
        stopped = await self.checker.stop(conversation.id, transitions.end_run, run.id, ending)
        if stopped:
            self._cancel_in_background(stopped, (stopped.run or run).request_number)
            await wait_until_settled(self.store, conversation.id)

    async def _stop_if_ended(self, conversation_id: str, run: OpenRun) -> None:
        """Stop a run that has ended in the transcript, but may still be going in the sandbox."""
        conversation = await self.store.get(conversation_id)
        if conversation and not conversation.is_running(run.number):
            self._cancel_in_background(conversation, run.request_number)

    def _cancel_in_background(self, conversation: Conversation, number: int) -> None:
        async def send() -> None:
            # If this fails the run still stops: at its time limit, or when the next one starts.
            with contextlib.suppress(MothershipError):
                await self._send_cancel(conversation, number)

        self.background.start(("stop", conversation.id, number), send)

    async def _send_cancel(self, conversation: Conversation, number: int) -> None:
        sandbox = await self.provisioner.reconcile(conversation)
        if sandbox:
            async with connect_to_runtime(self.sandboxes, sandbox) as runtime:
                await runtime.send(protocol.Cancel(number=number))
                await runtime.receive(protocol.Done)


def _origin(sandbox: Sandbox, profile: AgentProfileSpec, versions: protocol.Versions) -> api.Origin:
    """Describe what a run runs on, for its trace. `versions` are hashes of the agent's files."""
    return api.Origin(
        image=profile.image if sandbox.image_id else None,
        image_id=sandbox.image_id,
        harness=profile.harness,
        model=profile.model,
        small_model=profile.small_model,
        **versions.model_dump(),
    )
