"""Ways for a test to wait for a save, to bring on sleep, and to hold a broker at one step."""

import asyncio
from dataclasses import dataclass, field

from tests.support.talking import PATIENCE_SECONDS, eventually


async def shown(talk, condition):
    """Wait until the conversation, as its user sees it, meets the condition. Return it."""

    async def is_met():
        conversation = await talk.client.get(talk.id)
        return conversation if condition(conversation) else None

    return await eventually(is_met)


async def saved(talk):
    return await shown(talk, lambda each: each.open_run is None and not each.saving)


async def asleep(talk):
    conversation = await talk.client.sleep(talk.id)
    assert (conversation.sandbox, conversation.reason) == ("closed", "idle"), conversation
    return conversation


@dataclass
class Gate:
    """Holds the first call of an async method until the test opens it. Later calls pass."""

    _reached: asyncio.Event = field(default_factory=asyncio.Event)
    _opened: asyncio.Event = field(default_factory=asyncio.Event)
    _passed: asyncio.Event = field(default_factory=asyncio.Event)

    @classmethod
    def before(cls, monkeypatch, owner, name, when=lambda *_arguments: True):
        gate, original = cls(), getattr(owner, name)

        async def held(*arguments, **options):
            if gate._reached.is_set() or not when(*arguments):
                return await original(*arguments, **options)
            gate._reached.set()
            try:
                await gate._opened.wait()
                return await original(*arguments, **options)
            finally:
                gate._passed.set()

        monkeypatch.setattr(owner, name, held)
        return gate

    async def reached(self):
        await asyncio.wait_for(self._reached.wait(), PATIENCE_SECONDS)

    async def open(self):
        """Let the call go on, and wait for its end."""
        self._opened.set()
        await asyncio.wait_for(self._passed.wait(), PATIENCE_SECONDS)
