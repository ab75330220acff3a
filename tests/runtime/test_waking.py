"""What an agent finds, and is told, in the sandbox that follows a sleep or a close."""

import json

import pytest

from tests.support.index import build_wheel
from tests.support.model import say
from tests.support.saving import asleep

WHEEL = "tides-1.0-py3-none-any.whl"


@pytest.mark.slow
async def test_packages_are_back_and_the_model_is_told_even_after_a_direct_command(rig):
    broker = await rig.broker()

    async def told():
        marker = await broker.model.script(say("Aye."))
        assert (await talk.ask(marker)).outcome == "success"
        return json.dumps((await broker.model.requests(marker))[-1].body["messages"])

    async with broker.talk() as talk:
        wheel = build_wheel("tides", "def main(): print('high')", script=True)
        await talk.client.write_file(talk.id, WHEEL, wheel)
        await talk.output(f"pip install -q {WHEEL}; touch /tmp/scratch")
        await asleep(talk)

        assert await talk.output("tides; ls /tmp") == "high\n"
        after_sleep = await told()
        await talk.client.close(talk.id)
        after_close = await told()

    assert after_sleep.index("pip install") < after_sleep.index("were restored")
    assert after_sleep.index("were restored") < after_sleep.index("ls /tmp")
    assert "destroyed" not in after_sleep
    assert ("destroyed" in after_close, "restored" in after_close) == (True, False)
