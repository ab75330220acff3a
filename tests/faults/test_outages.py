"""What a conversation depends on goes away in mid-run, and comes back."""

import asyncio
import contextlib
import shlex
from urllib.parse import urlsplit

import pytest

from agent_runtime.harness.native.failures import BACK_OFF_SECONDS
from mothership.client import Client
from mothership.embedded.instance import issuer_app
from mothership.errors import Refused
from mothership.gateway import model as gateway_model
from tests.support.guarantees import RAN_ONCE, Witness
from tests.support.model import call, cut, fail, fail_midway, say
from tests.support.rig import open_rig, shared_issuer
from tests.support.serving import serving
from tests.support.talking import Talk, eventually, raw_socket

pytestmark = pytest.mark.slow

AWAIT_STATUS = """\
import http.client, os, sys, time
from urllib.parse import urlsplit
while True:
    gateway = http.client.HTTPConnection(urlsplit(os.environ["MOTHERSHIP_GATEWAY_URL"]).netloc)
    key = {"x-api-key": os.environ["MOTHERSHIP_SANDBOX_TOKEN"]}
    gateway.request("GET", "/upstreams/directory/whoami", headers=key)
    response = gateway.getresponse()
    body = response.read().decode()
    # A token can expire between the gateway and the upstream, whose own refusal does not count.
    if response.status == int(sys.argv[1]) and "Signature has expired" not in body:
        sys.exit(print(body))
    gateway.close()
    time.sleep(0.3)
"""


def await_status(status):
    """A command that asks an upstream until the gateway answers so, and prints that answer."""
    return shlex.join(["python", "-c", AWAIT_STATUS, str(status)])


async def nothing_is_left(rig):
    async def is_empty():
        return not rig.sandboxes.all_seen()

    await eventually(is_empty)


@pytest.fixture
def model_calls_refused(monkeypatch):
    refused, render = [], gateway_model.error_response
    monkeypatch.setattr(
        gateway_model, "error_response", lambda problem: refused.append(problem) or render(problem)
    )
    return refused


async def test_the_database_crashes_and_returns(tmp_path, postgresql_server, model_calls_refused):
    async def has_outlasted_the_usual_retries():
        return len(model_calls_refused) > len(BACK_OFF_SECONDS)

    async with open_rig(tmp_path, await postgresql_server.new_database()) as rig:
        broker = await rig.broker()
        async with broker.talk() as one, broker.talk() as other, broker.http() as http:
            busy, idle = Witness(one), Witness(other)
            await idle.output("echo kept >file")
            # It ends only in the outage, so its result and the next model call fall into that.
            command = f"echo ran >>count; {await_status(503)} >/dev/null; cat count"
            await busy.send(await broker.model.script(call("shell", command=command), say("Done.")))
            await busy.until("TOOL_CALL_END")

            await asyncio.to_thread(postgresql_server.crash)
            try:
                assert (await http.get("/healthz")).status_code == 200
                assert (await http.get("/readyz")).status_code == 503
                with pytest.raises(Refused, match="database is not available"):
                    await one.client.create("shippy")
                await other.chat.connect()
                await idle.send("!echo ran >>count; cat count")
                await eventually(has_outlasted_the_usual_retries)
            finally:
                await asyncio.to_thread(postgresql_server.start)

            run = await busy.finish()
            assert (run.outcome, run.results, run.text) == ("success", RAN_ONCE, "Done.")
            assert (await idle.finish()).results == RAN_ONCE
            assert await idle.output("cat file") == "kept\n"
            await busy.verify()
            await idle.verify()
        await nothing_is_left(rig)


async def test_the_issuer_goes_away_and_returns(rig):
    issuer = issuer_app(shared_issuer().url, shared_issuer().jwks())
    async with contextlib.AsyncExitStack() as issuing:
        url = await issuing.enter_async_context(serving(issuer))
        old = await rig.broker(oidc_jwks_url=f"{url}/jwks.json")
        async with old.talk() as talk:
            user = Witness(talk)
            await user.hold()
            await issuing.aclose()

            await talk.chat.connect()
            assert (await user.release()).results == RAN_ONCE

            # A broker that starts now has no keys. It must not call a good token bad.
            new = await rig.broker(oidc_jwks_url=f"{url}/jwks.json")
            async with Client(new.url, talk.client.token) as client:
                with pytest.raises(Refused, match="sign-in service") as refusal:
                    await client.get(talk.id)
                assert refusal.value.status == 503
                async with client.chat(talk.id, talk.chat.last_seq) as chat:
                    user.talk = Talk(client, talk.id, chat)
                    await user.send("!echo again >>count; cat count")
                    await issuing.enter_async_context(serving(issuer, urlsplit(url).port))
                    assert (await user.finish()).results[0]["output"] == "ran\nagain\n"
                    await user.verify()
    await nothing_is_left(rig)


async def test_a_failing_model_never_has_a_command_run_twice(rig):
    cases = [
        ([fail(429), fail(529), cut(None), say("Done.")], "success", "Done."),
        ([fail(429)], "model_rate_limited", ""),
        ([fail(529)], "model_overloaded", ""),
        ([cut("It is"), fail_midway("It was"), say("It is whole.")], "success", "It is whole."),
        ([cut("It is")], "model_stream_cut", "It is"),
        ([say("Back.")], "success", "Back."),
    ]
    broker = await rig.broker()
    async with broker.talk() as talk:
        user = Witness(talk)
        for number, (replies, outcome, text) in enumerate(cases):
            counting = call("shell", command=f"echo {number} >>count")
            run = await user.ask(await broker.model.script(counting, *replies))
            assert (run.outcome, run.answer) == (outcome, text)
            assert run.types.count("TEXT_MESSAGE_START") == run.types.count("TEXT_MESSAGE_END")
        assert await user.output("cat count") == "0\n1\n2\n3\n4\n5\n"
        await user.verify()
    await nothing_is_left(rig)


async def test_a_token_that_expires_in_mid_run_says_so_and_a_fresh_one_carries_on(rig):
    broker = await rig.broker()
    steps = [call("shell", command=await_status(status)) for status in (401, 200)]
    marker = await broker.model.script(*steps, say("Done."))
    async with broker.talk("ana") as talk:
        await talk.client.close(talk.id)  # The next sandbox gets only the short token.
        await talk.chat.aclose()

        async def is_refused_upstream():
            return (await talk.transcript()).results

        async def send_with_a_short_token():
            """On a busy machine the token can expire before the message is taken."""
            async with raw_socket(broker.url, talk.id, broker.token("ana", 4)) as socket:
                await socket.send(type="message", id="long", text=marker)
                closed = await socket.closed()
            assert (closed.code, closed.reason) == (4401, "The token has expired.")
            return (await talk.client.get(talk.id)).open_run

        await eventually(send_with_a_short_token)
        (refused,) = await eventually(is_refused_upstream)
        assert "user_token_expired" in refused["output"]
        assert "sign in again" in refused["output"]

        await talk.chat.connect()
        user = Witness(talk, sent=["long"])
        run = await user.finish()
        assert (run.outcome, run.text) == ("success", "Done.")
        assert '"ana"' in run.results[1]["output"]
        await user.verify()
    await nothing_is_left(rig)
