"""Starts a conversation's sandbox, notices when it is lost, and deletes it.

A *warm* sandbox was started in advance and waits in a pool, with no user. The broker *claims* it
by binding it to a conversation. If the pool is empty, the broker creates a *cold* one. If the
conversation has saved files, they are restored before the row says that the sandbox is ready.

The conversation's row always changes first: it names a sandbox before that is claimed or created,
and marks it closed or failed before a broker deletes it. So if a broker dies between two steps, the
*sweep*, a periodic task of every replica, can tell from the row what is left to do.

`Sandboxes` is the interface to the cluster. Its `get` asks the API server. Its `seen` and
`seen_profile` read this replica's cache, which can lag. Its `offer` picks a warm sandbox.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from cachetools import TTLCache

from mothership import metrics
from mothership.auth import User
from mothership.broker import details, transitions
from mothership.broker.checking import Checker
from mothership.broker.restoring import Restorer
from mothership.errors import (
    Conflict,
    NotFound,
    RestoreFailed,
    SandboxFailed,
    TooManyRequests,
    Unavailable,
    Unreachable,
)
from mothership.resources import AgentProfileSpec, Timeouts
from mothership.sandboxes import Binding, Sandbox, Sandboxes, UserToken, is_from_pool, new_name
from mothership.sandboxes.connection import connect_to_runtime
from mothership.sandboxes.offers import HOLD_SECONDS
from mothership.store import Store
from mothership.store.records import Conversation, NotStored
from mothership.tasks import Background, first_of, logging_outages

logger = structlog.get_logger()

POLL_SECONDS = 0.03
REREAD_SECONDS = 1.0
CONNECT_SECONDS = 0.5  # Until a network policy allows it, a connection is silently dropped.
RETRY_SECONDS = 1.0
GIVE_UP_SECONDS = 300.0
RESTORE_PROGRESS_SECONDS = 3.0
START_GRACE = timedelta(seconds=15)  # Lets the operator report a timeout first, with its cause.


@dataclass(frozen=True)
class Provisioner:
    store: Store
    sandboxes: Sandboxes
    checker: Checker
    restorer: Restorer
    background: Background
    evaluation_required: bool
    keep_files_for: timedelta
    _put_back: TTLCache[str, tuple[str, AgentProfileSpec]] = field(
        default_factory=lambda: TTLCache(math.inf, HOLD_SECONDS)
    )
    """The warm sandboxes that were picked for a refused request, with their agent and profile."""
    _starting: set[tuple[str, str]] = field(default_factory=set)
    """The sandboxes that this replica's tasks are starting, as (conversation id, name)."""

    # Picking a sandbox

    @contextlib.contextmanager
    def pick_sandbox(self, conversation: Conversation) -> Iterator[str]:
        """Yield a name for the row: that of a warm sandbox if there is one, or else a new one.

        This replica does not pick the same warm sandbox again for `HOLD_SECONDS`. If the caller
        refuses the request, the sandbox is put back, so refused messages cannot drain the pool.
        """
        agent, user_id = conversation.agent, conversation.user_id
        profile = self.sandboxes.seen_profile(agent)
        # Where evaluation is required, users get the profile's last version that passed one.
        served = profile and profile.serving(user_id, evaluation_required=self.evaluation_required)
        warm = self._next_warm(agent, served) if served else None
        try:
            yield warm or new_name()
        except (Conflict, TooManyRequests):
            if warm and served:
                self._put_back[warm] = agent, served
            raise

    def _next_warm(self, agent: str, profile: AgentProfileSpec) -> str | None:
        for name in list(self._put_back):
            if self._put_back.get(name) == (agent, profile):
                self._put_back.pop(name, None)
                return name
        return self.sandboxes.offer(agent, profile)

    # Starting it

    def start(self, conversation: Conversation, user: User | None) -> None:
        """Start the sandbox that the row names, in the background, unless that is under way.

        `user` is None when the sweep takes over. A socket then supplies the user's token.
        """
        name = conversation.sandbox
        is_under_way = (conversation.id, name) in self._starting
        if conversation.sandbox_state == "starting" and not is_under_way:
            work = partial(self._start_with_retries, conversation, user)
            self.background.start(("start", conversation.id, name), work)

    async def _start_with_retries(self, conversation: Conversation, user: User | None) -> None:
        """Try until the sandbox is ready or has failed, or the row no longer waits for it."""
        give_up_at = None
        while name := conversation.sandbox:
            self._starting.add((conversation.id, name))
            try:
                retry_with = await self._try_to_start(conversation, name, user)
                if retry_with is None:
                    return
                conversation = retry_with
            except RestoreFailed as error:
                await self.fail(conversation, str(error))
                await self.release(conversation)  # It may hold some of the files.
                return
            except SandboxFailed as error:
                await self.fail(conversation, str(error))
                return
            except Unavailable as error:
                give_up_at = give_up_at or time.monotonic() + GIVE_UP_SECONDS
                if time.monotonic() > give_up_at:
                    await self.fail(conversation, f"Unavailable: {error}")
                    return
                if not await self._record_progress(conversation, name, str(error)):
                    return
                await asyncio.sleep(RETRY_SECONDS)
            finally:
                self._starting.discard((conversation.id, name))

    async def _try_to_start(
        self, conversation: Conversation, name: str, user: User | None
    ) -> Conversation | None:
        """Create or claim the sandbox. Return the row to retry with, or None when done."""
        if user is None and await self._may_have_run(conversation):
            await self._resume_after_restore(conversation, name)
            return None

        if not is_from_pool(name):
            await self.sandboxes.create(name, _binding(conversation))
            await self._wait_for_runtime(conversation, name, user)
            return None

        token = _token(user) if user else None
        if claimed := await self.sandboxes.claim(name, _binding(conversation), token):
            await self._make_ready(conversation, claimed, user)
            return None
        # It is gone, or already claimed. Even if an interrupted attempt claimed it for this
        # conversation, it is skipped, so a closed sandbox never returns. The sweep deletes it.
        return await self._pick_another(conversation, name)

    async def _resume_after_restore(self, conversation: Conversation, name: str) -> None:
        """Go on only with the original sandbox, which alone knows if it has started this run."""
        if not is_from_pool(name) and await self.sandboxes.get(name):
            await self._wait_for_runtime(conversation, name, None)
        else:
            await self.close(conversation, details.LOST_IN_RESTART)

    async def _pick_another(self, conversation: Conversation, lost: str) -> Conversation | None:
        result: Conversation | NotStored = NotStored.SANDBOX_TAKEN
        while result is NotStored.SANDBOX_TAKEN:
            with self.pick_sandbox(conversation) as fresh:
                result = await self.store.change(
                    conversation.id, transitions.replace_sandbox, lost, fresh
                )
        return None if isinstance(result, NotStored) else result

    async def _may_have_run(self, conversation: Conversation) -> bool:
        """Say whether the waiting run may come from a backup, and have run since the backup."""
        run = conversation.run
        return run is not None and await self.store.may_be_restored(conversation.id, run.number)

    async def _wait_for_runtime(
        self, conversation: Conversation, name: str, user: User | None
    ) -> None:
        """Wait for a cold sandbox, and record its progress in the row until it is ready."""
        detail, has_token = conversation.sandbox_detail, False
        while True:
            cached = self.sandboxes.seen(name)
            sandbox = await self.sandboxes.get(name)
            if sandbox is None:
                raise SandboxFailed("Deleted: it was deleted before it became ready.")
            _raise_if_start_failed(sandbox, datetime.now(UTC))
            if user and sandbox.profile and not has_token:
                has_token = await self.give_token(name, user)
            if sandbox.phase == "Pending" and detail != sandbox.detail:
                detail = sandbox.detail
                if not await self._record_progress(conversation, name, detail):
                    return
            if sandbox.phase == "Ready" or await self._runtime_answers(sandbox, cached):
                await self._make_ready(conversation, sandbox, user if has_token else None)
                return

    async def _runtime_answers(self, sandbox: Sandbox, cached: Sandbox | None) -> bool:
        """Try to connect to the runtime, until the cache has news of the sandbox or time is up.

        Kubernetes calls a pod ready about a second after its runtime listens. Connecting saves
        that second, and is safe, because a runtime listens only once its network is isolated.
        """
        reread_at = time.monotonic() + REREAD_SECONDS
        while self.sandboxes.seen(sandbox.name) is cached and time.monotonic() < reread_at:
            if sandbox.address:
                with contextlib.suppress(Unreachable, TimeoutError):
                    async with (
                        asyncio.timeout(CONNECT_SECONDS),
                        connect_to_runtime(self.sandboxes, sandbox),
                    ):
                        return True
            await asyncio.sleep(POLL_SECONDS)
        return False

    async def _record_progress(self, conversation: Conversation, name: str, detail: str) -> bool:
        """Tell clients why the sandbox is not ready. Return whether the row still waits for it."""
        if await self.store.change(conversation.id, transitions.record_progress, name, detail):
            return True
        await self._release_if_closed(conversation)
        return False

    async def _make_ready(
        self, conversation: Conversation, sandbox: Sandbox, user: User | None
    ) -> None:
        """Restore the saved files, if there are any, and then mark the row as ready."""
        name, restored = sandbox.name, conversation.save_id
        if restored is not None and not await first_of(
            self.restorer.restore(conversation, sandbox), self._report_restoring(conversation, name)
        ):
            await self._release_if_closed(conversation)
            return
        digest = user.token_digest if user else None
        if await self.store.change(
            conversation.id, transitions.record_ready, name, digest, restored, self.keep_files_for
        ):
            source = "pool" if is_from_pool(name) else "cold"
            seconds = (datetime.now(UTC) - conversation.updated_at).total_seconds()
            metrics.START_SECONDS.labels(conversation.agent, source).observe(seconds)
        else:
            await self._release_if_closed(conversation)

    async def _report_restoring(self, conversation: Conversation, name: str) -> bool:
        """Show that a long restore is alive. Return False once the row no longer waits for it."""
        while True:
            await asyncio.sleep(RESTORE_PROGRESS_SECONDS)
            with logging_outages("progress was not recorded", **conversation.log_fields):
                if not await self.store.change(
                    conversation.id, transitions.record_progress, name, details.RESTORING
                ):
                    return False

    async def _release_if_closed(self, conversation: Conversation) -> None:
        """Delete a sandbox that was closed while it started, perhaps before it even existed."""
        current = await self.store.get(conversation.id)
        if current is None or current.sandbox != conversation.sandbox:
            await self.release(conversation)

    async def wait_until_ready(self, conversation: Conversation) -> Conversation:
        """Return the row once its sandbox is ready. Raise if that fails or is closed first."""
        with self.store.watch(conversation.id) as watch:
            while current := await watch.current():
                if current.sandbox is None:
                    raise Conflict("The sandbox was closed while it started.", code="no_sandbox")
                if current.sandbox_state == "failed":
                    raise transitions.sandbox_error(current.sandbox_detail)
                if current.sandbox_state == "ready":
                    return current
                await watch.changed()
        raise NotFound("The conversation was deleted.")

    # Using it

    def cached(self, conversation: Conversation) -> Sandbox | None:
        """Return the row's ready sandbox if this replica's cache of the cluster shows it healthy.

        The cache can lag, so None does not mean that the sandbox is lost. `reconcile` decides that.
        """
        if conversation.ready_sandbox is None:
            return None
        sandbox = self.sandboxes.seen(conversation.ready_sandbox)
        if sandbox and sandbox.address and not sandbox.expired and sandbox.phase != "Failed":
            return sandbox
        return None

    async def reconcile(self, conversation: Conversation) -> Sandbox | None:
        """Read the row's ready sandbox from the cluster, and close or fail it if it is lost.

        Return the sandbox if it is healthy. Closing or failing it also ends the open run.
        """
        if conversation.ready_sandbox is None:
            return None
        sandbox = await self.sandboxes.get(conversation.ready_sandbox)
        if sandbox is None:
            await self.close(conversation, details.VANISHED)
        elif sandbox.expired:
            await self.close(conversation, details.EXPIRED)
        elif sandbox.phase == "Failed":
            await self.fail(conversation, sandbox.detail)
        else:
            return sandbox
        return None

    async def give_token(self, name: str, user: User) -> bool:
        """Store the user's token where the gateway can read it and the sandbox cannot."""
        return await self.sandboxes.give_user_token(name, _token(user))

    async def extend(self, sandbox: Sandbox) -> None:
        """Restart the sandbox's idle timeout, unless that gains too little to be worth a write."""
        assert sandbox.profile is not None
        timeouts = sandbox.profile.timeouts
        until = timeouts.expiry(sandbox.claimed_at, datetime.now(UTC))
        known = self.sandboxes.seen(sandbox.name) or sandbox
        if until - known.expires_at > timedelta(seconds=timeouts.idle_seconds / 30):
            await self.sandboxes.extend(sandbox.name, until)

    # Ending it. If its run has messages, the row shows this only once they have been checked.

    async def fail(self, conversation: Conversation, detail: str) -> None:
        """Mark the sandbox as failed, and end its run. This does not delete the sandbox."""
        name = conversation.sandbox
        if name:
            await self.checker.stop(conversation.id, transitions.fail_sandbox, name, detail)

    async def close(self, conversation: Conversation, detail: str) -> None:
        """Remove the sandbox from the row, end its run, and delete it."""
        name = conversation.sandbox
        if name:
            await self.checker.stop(conversation.id, transitions.close_sandbox, name, detail)
            await self.release(conversation)

    async def release(self, conversation: Conversation) -> None:
        """Delete the sandbox that the row named, unless it is a warm one that it never claimed."""
        name = conversation.sandbox
        if name is None:
            return
        if is_from_pool(name):
            try:
                sandbox = await self.sandboxes.get(name)
            except Unavailable:
                return  # The sweep will find it.
            if sandbox is None or sandbox.binding != _binding(conversation):
                return
        await self.destroy(name)

    async def destroy(self, name: str) -> None:
        """Delete a sandbox that no row names. The gateway already refuses it, so this can wait."""
        with logging_outages("sandbox left for the sweep", sandbox=name):
            await self.sandboxes.delete(name)
            logger.info("sandbox deleted", sandbox=name)


def _binding(conversation: Conversation) -> Binding:
    return Binding(conversation.agent, conversation.user_id, conversation.id)


def _token(user: User) -> UserToken:
    return UserToken(user.token, user.expires_at)


def _raise_if_start_failed(sandbox: Sandbox, now: datetime) -> None:
    if sandbox.phase == "Failed":
        raise SandboxFailed(sandbox.detail)
    seconds = (sandbox.profile.timeouts if sandbox.profile else Timeouts()).start_seconds
    # A cold sandbox counts as claimed when it is created.
    deadline = sandbox.claimed_at + timedelta(seconds=seconds) + START_GRACE
    if sandbox.phase == "Pending" and now > deadline:
        cause = sandbox.detail or "Is the operator running?"
        raise SandboxFailed(f"StartTimeout: it was not ready after {seconds} seconds. {cause}")
