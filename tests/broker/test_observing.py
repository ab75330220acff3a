"""The log, the audit log and the metrics tell what happened, and nothing of what was said."""

import json
import subprocess
import sys

import httpx
import pytest
from prometheus_client import REGISTRY, generate_latest
from structlog.testing import capture_logs

from mothership import metrics
from mothership.errors import SetupError
from mothership.serving import listen
from tests.support.model import call, say
from tests.support.processes import MODEL_KEY
from tests.support.rig import QUICK_SWEEP
from tests.support.talking import eventually

SECRET = "Albatross"


@pytest.fixture
def lines():
    with capture_logs() as lines:
        yield lines


def audited(lines, *fields):
    return [tuple(line.get(field) for field in fields) for line in lines if line.get("audit")]


async def test_a_run_can_be_followed_and_nothing_said_in_it_is_logged_or_counted(rig, lines):
    broker = await rig.broker()
    async with broker.talk("ana") as talk:
        await talk.client.write_file(talk.id, f"{SECRET}.txt", SECRET.encode())
        await talk.request("POST", f"/upstreams/directory/echo?name={SECRET}", body=SECRET)
        marker = await broker.model.script(call("shell", command=f"echo {SECRET}"), say(SECRET))
        await talk.ask(f"{SECRET} {marker}", message_id=SECRET, state={SECRET: 1})
        sandbox = await rig.sandbox_of(talk)
        credentials = await rig.sandboxes.credentials(sandbox)

        async def story():
            found = [line for line in lines if line.get("run") == 7]
            return len(found) == 4 and found

        found = await eventually(story)

    assert sorted(line["event"] for line in found) == [
        *("model called", "model called", "run ended", "run started")
    ]
    assert {(line["conversation"], line["sandbox"]) for line in found} == {(talk.id, sandbox)}
    told = repr(lines) + generate_latest().decode()
    for secret in (SECRET, talk.client.token, MODEL_KEY, credentials.sandbox_token):
        assert secret not in told


async def test_the_audit_log_says_who_opened_what_and_what_was_called_for_them(rig, lines):
    broker = await rig.broker()
    async with broker.talk("ana") as talk, broker.http(broker.token("ben")) as ben:
        await talk.request("GET", "/upstreams/directory/whoami")
        await talk.request("DELETE", "/upstreams/directory/whoami")
        await talk.request("GET", "/upstreams/unknown/guess")
        await talk.transcript()
        await ben.get(f"/v1/conversations/{talk.id}/events")
        await ben.get("/v1/agents/shippy/upstreams/directory/settings")

    assert audited(lines, "event", "user", "conversation", "call", "method", "path") == [
        ("conversation created", "ana", talk.id, None, None, None),
        ("conversation opened", "ana", talk.id, "get_conversation", None, None),
        ("conversation opened", "ana", talk.id, "socket", None, None),
        ("upstream called", "ana", talk.id, None, "GET", "/whoami"),
        ("upstream refused", "ana", talk.id, None, "DELETE", "/whoami"),
        ("upstream refused", "ana", talk.id, None, "GET", "/guess"),
        ("conversation opened", "ana", talk.id, "list_events", None, None),
        ("conversation refused", "ben", talk.id, None, None, None),
        ("upstream called", "ben", None, None, "GET", "/settings"),
        ("conversation opened", "ana", talk.id, "delete_conversation", None, None),
    ]


async def test_two_replicas_count_each_thing_once(rig):
    watched = {
        ("runs_started_total", ("agent", "shippy")): 3,
        ("runs_ended_total", ("agent", "shippy"), ("outcome", "success")): 1,
        ("runs_ended_total", ("agent", "shippy"), ("outcome", "cancelled")): 1,
        ("runs_ended_total", ("agent", "shippy"), ("outcome", "sandbox_closed")): 1,
        ("run_seconds_count", ("agent", "shippy")): 3,
        ("sandbox_start_seconds_count", ("agent", "shippy"), ("source", "pool")): 1,
        ("forwarded_total", ("to", "model server"), ("status", "200")): 1,
        ("model_tokens_total", ("model", "claude-opus-4-6"), ("kind", "output_tokens")): 7,
        ("sockets",): 1,
    }

    def read():
        values = (REGISTRY.get_sample_value(f"mothership_{n}", dict(by)) for n, *by in watched)
        return [value or 0 for value in values]

    # It is by sweeping that the second replica comes to follow the same runs.
    before, broker, _ = read(), await rig.broker(), await rig.broker(**QUICK_SWEEP)
    async with broker.talk() as talk:
        await talk.ask(await broker.model.script(say("Aye.", usage={"output_tokens": 7})))
        await eventually(lambda: talk.client.usage(talk.id))
        await talk.chat.cancel(await talk.begin("sleep 600"))
        await talk.finish()
        await talk.begin("sleep 600")
        await talk.client.close(talk.id)
        grown = [now - then for now, then in zip(read(), before, strict=True)]

    assert dict(zip(watched, grown, strict=True)) == watched


async def test_metrics_have_a_port_of_their_own(rig):
    broker = await rig.broker()
    with listen(0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SetupError, match=f"port {port}"), metrics.serving(port):
            pass
    with metrics.serving(port):
        async with httpx.AsyncClient(trust_env=False) as http:
            assert "mothership_sockets" in (await http.get(f"http://127.0.0.1:{port}/metrics")).text
            assert "mothership_sockets" not in (await http.get(f"{broker.url}/metrics")).text


def test_a_traceback_tells_where_and_what_kind_but_quotes_nobody():
    program = """if True:
        import logging, sys, structlog
        from mothership import logs
        logs.configure(discreet=True)
        try:
            try:
                int(sys.argv[1])
            except ValueError as error:
                raise ExceptionGroup(sys.argv[1], [KeyError(sys.argv[1])]) from error
        except Exception:
            structlog.get_logger().exception("ours")
            logging.getLogger("uvicorn.error").exception("a library's")
    """
    logged = subprocess.run([sys.executable, "-c", program, SECRET], capture_output=True).stderr

    assert SECRET.encode() not in logged
    ours, theirs = (json.loads(line)["exception"] for line in logged.splitlines())
    assert ours == theirs
    assert all(word in ours for word in ("line 7", "ValueError", "KeyError", "ExceptionGroup"))
