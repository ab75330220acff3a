"""What a user can do with a conversation, over HTTP or the WebSocket.

A conversation is one *row* in the database, and a *transcript* of numbered events. The row holds
the name of the conversation's sandbox, if it has one, and the run in progress. Several broker
processes, called *replicas*, may serve one conversation at once, so a `Conversation` that is
passed in here may already be out of date.

So every change is a *transition*: a pure function from the current row to a new row and its new
events. `Store.change` calls it and stores the result, and calls it again if another replica changed
the row in between. A transition *declines* if it no longer applies. If nothing was stored, the
result is a `NotStored` reason, which is falsy.

`submit` is where a message is stored, and `_change_with_sandbox` picks its sandbox.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVarTuple

from mothership import audit
from mothership.api import Message, NewConversation
from mothership.auth import User
from mothership.broker import file_transitions, transitions
from mothership.broker.admission import Admission
from mothership.broker.checking import Checker, wait_until_settled
from mothership.broker.provisioning import Provisioner
from mothership.broker.relay import RunRelay
from mothership.broker.sleeping import Sleeper
from mothership.errors import Conflict, Duplicate, Forbidden, NotFound, TooManyRequests, Unavailable
from mothership.resources import AgentProfileSpec
from mothership.sandboxes import Sandbox, Sandboxes, is_from_pool
from mothership.store import Store, Watch
from mothership.store.records import Change, Conversation, NotStored, is_id, new_id

CLUSTER_WAIT_SECONDS = 2
"""How long checking a sandbox, or storing a token, may delay a message."""
NO_SUCH_CONVERSATION = "There is no such conversation."

Ts = TypeVarTuple("Ts")


@dataclass(frozen=True)
class Conversations:
    store: Store
    sandboxes: Sandboxes
    provisioner: Provisioner
    checker: Checker
    relay: RunRelay
    sleeper: Sleeper
    admission: Admission
    """Enforces the limits on a user's messages per minute, and on the number of sandboxes."""
    evaluation_required: bool
    """If true, users get only the version of a profile that has passed the agent's test suite."""

    async def submit(self, user: User, conversation: Conversation, message: Message) -> None:
        """Store a message as the start of a run, and start relaying that run in the background.

        Once the message is stored, the run ends in the transcript even if this broker stops.
        """
        try:
            self.admission.messages.count(user.id)
            running = await self._change_with_sandbox(
                user, conversation, transitions.start_run, message
            )
        except (Conflict, TooManyRequests):
            # A client resends a message if it missed the acknowledgement. It must then hear
            # "duplicate", since "busy" or "rate limited" would say that the message was lost.
            if await self.store.has_run(conversation.id, message.id):
                raise Duplicate from None
            raise
        self.relay.start(running, message)

    async def _change_with_sandbox(
        self,
        user: User,
        conversation: Conversation,
        transition: Callable[[Conversation, datetime, str | None, *Ts], Change | None],
        *arguments: *Ts,
    ) -> Conversation:
        """Apply a transition that needs a sandbox: the conversation's own, or else a fresh one.

        The transition is given the fresh sandbox's name, or None to keep the current sandbox.
        """
        await self._require_access(user, conversation.agent)

        if conversation.live_sandbox:
            await self._notice_lost_sandbox(conversation)
            result = await self.store.change(conversation.id, transition, None, *arguments)
            if result is not NotStored.DECLINED:  # It declines if the sandbox is gone by now.
                return _existing(result)

        async with self.admission.room_for_sandbox(conversation):
            # Two replicas can pick the same sandbox from the warm pool. A unique index lets only
            # one row store its name, and the other replica picks again.
            result = NotStored.SANDBOX_TAKEN
            while result is NotStored.SANDBOX_TAKEN:
                with self.provisioner.pick_sandbox(conversation) as fresh:
                    result = await self.store.change(conversation.id, transition, fresh, *arguments)

        changed = _existing(result)
        # If the names differ, a concurrent request stored its own sandbox and will start it.
        if changed.sandbox == fresh:
            self.provisioner.start(changed, user)
        return changed

    async def _notice_lost_sandbox(self, conversation: Conversation) -> None:
        """Record it if the sandbox has been lost, so that the next message gets a fresh one."""
        if self.provisioner.cached(conversation) is None:
            with contextlib.suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(CLUSTER_WAIT_SECONDS):
                    await self.provisioner.reconcile(conversation)
                    if conversation.run:
                        await wait_until_settled(self.store, conversation.id)

    async def create(self, user: User, request: NewConversation) -> Conversation:
        """Store a new conversation, and start its sandbox in the background."""
        await self.require_agent(user, request.agent)
        self.admission.messages.count(user.id)
        new = transitions.new_conversation(new_id(), datetime.now(UTC), user.id, request)
        async with self.admission.room_for_sandbox(new):
            result: Conversation | NotStored = NotStored.SANDBOX_TAKEN
            while result is NotStored.SANDBOX_TAKEN:
                with self.provisioner.pick_sandbox(new) as fresh:
                    result = await self.store.add(replace(new, sandbox=fresh))
        added = _existing(result)
        self.provisioner.start(added, user)
        audit.record("conversation created", user=user.id, agent=added.agent, **added.log_fields)
        return added

    async def owned(self, user: User, conversation_id: str) -> Conversation:
        """Return the user's conversation. Requests get theirs only here or through `watch`."""
        _require_valid_id(conversation_id)
        return _require_owner(user, await self.store.get(conversation_id))

    @contextlib.asynccontextmanager
    async def watch(self, user: User, conversation_id: str) -> AsyncIterator[Watch]:
        """Watch the user's conversation for changes, on any replica."""
        _require_valid_id(conversation_id)
        with self.store.watch(conversation_id) as watch:
            _require_owner(user, await watch.current())
            yield watch

    async def rename(self, conversation: Conversation, title: str) -> Conversation:
        return _existing(await self.store.change(conversation.id, transitions.rename, title))

    async def cancel(self, conversation: Conversation, run_id: str) -> None:
        run = conversation.run
        if run is None or run.id != run_id:
            raise Conflict("No run with this id is in progress.", code="not_running")
        await self.relay.cancel(conversation, run)

    async def close(self, conversation: Conversation) -> None:
        """Destroy the sandbox, if there is one, and the saved files."""
        stop, close = self.checker.stop, file_transitions.close_for_user
        # The conversation may have gone to sleep or woken since it was read.
        while await stop(conversation.id, close, conversation.sandbox) is NotStored.DECLINED:
            conversation = _existing(await self.store.get(conversation.id) or NotStored.DELETED)
        audit.record("conversation closed", user=conversation.user_id, **conversation.log_fields)
        await self.provisioner.release(conversation)
        if conversation.save_id:
            await self.store.erase.discarded_blobs_briefly(conversation.id)
        await wait_until_settled(self.store, conversation.id)

    async def sleep(self, conversation: Conversation) -> None:
        """Put the conversation to sleep now, unless it is in use or has files that are unsaved."""
        await self.sleeper.sleep(conversation, "asked")

    async def delete(self, conversation: Conversation) -> None:
        await self.store.erase.conversation(conversation.id)
        await self.provisioner.release(conversation)

    async def give_token(self, user: User, conversation: Conversation) -> bool:
        """Store the user's token for the gateway, which calls services as the user with it.

        Return whether the token was stored. If it was not, the caller can try again later.
        """
        name = conversation.live_sandbox
        # Until the row says ready, the claim may fail and the sandbox go to another user.
        if name is None or (is_from_pool(name) and conversation.sandbox_state != "ready"):
            return False
        try:
            async with asyncio.timeout(CLUSTER_WAIT_SECONDS):
                return await self.provisioner.give_token(name, user)
        except (Unavailable, TimeoutError):
            return False

    @contextlib.asynccontextmanager
    async def changing_files(
        self, user: User, conversation: Conversation
    ) -> AsyncIterator[tuple[Conversation, Sandbox]]:
        """Yield the row and its sandbox, once one is ready. It stays awake until the block ends."""
        if conversation.live_sandbox is None:
            self.admission.messages.count(user.id)
        transfer = new_id()
        leased = await self._change_with_sandbox(
            user, conversation, file_transitions.begin_upload, transfer
        )
        async with self.sleeper.uploading(conversation.id, transfer):
            ready = await self.provisioner.wait_until_ready(leased)
            sandbox = await self.provisioner.reconcile(ready)
            if sandbox is None:
                raise Conflict("The sandbox was closed before the file arrived.", code="no_sandbox")
            await self.provisioner.extend(sandbox)
            yield ready, sandbox

    async def profiles(self, user: User) -> dict[str, AgentProfileSpec]:
        """Return the profiles of the agents that this user may use, by name."""
        profiles = await self.sandboxes.profiles()
        served = {name: self._served(profile, user) for name, profile in profiles.items()}
        return {name: profile for name, profile in served.items() if profile}

    async def require_agent(self, user: User, agent: str) -> None:
        """Raise unless the user may use this agent. A forbidden agent looks like a missing one."""
        if self._served(self.sandboxes.seen_profile(agent), user):
            return
        profiles = await self.profiles(user)  # The cache may not have a new profile yet.
        if agent not in profiles:
            known = ", ".join(sorted(profiles)) or "none"
            message = f"There is no agent {agent[:100]!r}. The agents are: {known}."
            raise NotFound(message, code="no_such_agent")

    async def _require_access(self, user: User, agent: str) -> None:
        """Refuse new work if the user has lost access to the agent. Transcripts stay readable."""
        profile = self.sandboxes.seen_profile(agent) or (await self.sandboxes.profiles()).get(agent)
        if profile and not profile.admits(user.claims):
            raise Forbidden(f"Your sign-in no longer lets you use the agent {agent}.")

    def _served(self, profile: AgentProfileSpec | None, user: User) -> AgentProfileSpec | None:
        """Return the version of the profile that this user gets, or None if they get none."""
        if profile is None or not profile.admits(user.claims):
            return None
        return profile.serving(user.id, evaluation_required=self.evaluation_required)


def _existing(result: Conversation | NotStored) -> Conversation:
    if isinstance(result, NotStored):
        raise NotFound(NO_SUCH_CONVERSATION)
    return result


def _require_valid_id(conversation_id: str) -> None:
    if not is_id(conversation_id):
        raise NotFound(NO_SUCH_CONVERSATION)


def _require_owner(user: User, conversation: Conversation | None) -> Conversation:
    """Return the conversation if it is the user's. Another user's looks like a missing one."""
    if conversation and conversation.user_id == user.id:
        return conversation
    if conversation:
        audit.record("conversation refused", user=user.id, conversation=conversation.id)
    raise NotFound(NO_SUCH_CONVERSATION)
