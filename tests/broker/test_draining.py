"""A broker that is told to stop lets its calls in flight finish, but not for ever."""

import asyncio

import httpx
import pytest

from tests.support.messages_replies import Reply
from tests.support.model import stall
from tests.support.talking import raw_socket

pytestmark = pytest.mark.slow


async def test_an_answer_that_is_passing_through_the_gateway_is_not_cut(rig):
    leaving = await rig.broker(drain_seconds=120)
    staying = await rig.broker(gateway_on_loopback=True)
    async with staying.talk() as talk, raw_socket(leaving.url, talk.id, talk.client.token) as tab:
        # Six seconds, which is more than a broker's default in embedded mode.
        await talk.chat.send(await staying.model.script(Reply(text="", ticks=300)))
        await talk.until("TEXT_MESSAGE_CONTENT")
        stopping = asyncio.create_task(leaving.stop())

        assert (await tab.closed()).code == 1012
        assert (await talk.finish()).outcome == "success"
        await stopping


async def test_a_call_that_never_ends_is_cut_at_the_end_of_the_drain(rig):
    leaving = await rig.broker(gateway_on_loopback=True, drain_seconds=1)
    async with (await rig.broker()).talk() as talk:
        gateway = await rig.as_sandbox(leaving, talk)
        await talk.begin("sleep 600")
        messages = [{"role": "user", "content": await leaving.model.script(stall("So far"))}]
        body = {"model": "claude-opus-4-6", "max_tokens": 9, "messages": messages, "stream": True}
        async with gateway.stream("POST", "/model/v1/messages", json=body) as response:
            await leaving.stop()
            with pytest.raises(httpx.RemoteProtocolError):
                await response.aread()
