"""The `mothership` command, run as its users run it."""

import signal
import socket
import subprocess
import tempfile

import httpx
import jwt
import pytest

from mothership.embedded import preflight
from mothership.errors import SetupError
from tests.support.model import call, say
from tests.support.processes import MOTHERSHIP, clean_environment, serving_process
from tests.support.rig import open_rig
from tests.support.upstream import fetch_receipt, orders

SIX_SEVENS = '!python -c "print(6*7)"'
FIND_PANAMA = "!skylight regions search --region panama"


def mothership(*arguments, stdin="", **variables):
    return subprocess.run(
        [MOTHERSHIP, *map(str, arguments)],
        env=clean_environment(**variables),
        input=stdin,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def chat(embedded_as_user):
    return lambda *arguments, **options: mothership(
        "chat", "--state", embedded_as_user.state, *arguments, **options
    )


@pytest.mark.slow
def test_with_defaults_it_answers_ignores_ambient_keys_and_keeps_transcripts(tmp_path, demo_cache):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(demo_cache)}
    ambient = {"ANTHROPIC_API_KEY": "decoy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:0"}
    dev = [MOTHERSHIP, "dev", "--port=0"]
    offline = {"PIP_NO_INDEX": "1"}
    with serving_process(dev, env=clean_environment(**home, **ambient, **offline)) as (process, _):
        assert process.stdout.readline().startswith("No model is set.")
        link = next(line for line in process.stdout if "Sign in" in line).split()[-1]
        answer = mothership("chat", SIX_SEVENS, **home)
        assert (answer.returncode, answer.stdout, answer.stderr) == (0, "42\n", "")
        variables = mothership("chat", "--url", link, "!env").stdout
        assert ("MOTHERSHIP_GATEWAY_URL=" in variables, "ANTHROPIC" in variables) == (True, False)
        assert "Panamanian Exclusive" in mothership("chat", FIND_PANAMA, **home).stdout
        refusal = mothership("chat", "Hello?", **home)
        assert (refusal.returncode, "MOTHERSHIP_MODEL_KEY" in refusal.stderr) == (1, True)
        assert "Another `mothership dev`" in mothership("dev", "--port=0", **home).stderr
    assert process.returncode == 0

    with serving_process(dev, env=clean_environment(**home)) as (_, url):
        headers = {"Authorization": f"Bearer {mothership('token', 'dev', **home).stdout.strip()}"}
        kept = httpx.get(f"{url}/v1/conversations", headers=headers).json()["items"]
    assert [(c["title"], c["sandbox"]) for c in kept] == [
        (title, "closed") for title in ("Hello?", FIND_PANAMA, "!env", SIX_SEVENS)
    ]


def test_a_token_verifies_through_discovery_and_has_its_claims(embedded_as_user):
    options = ["--ttl", 90, "--claim", "org=007", "--claim", 'roles=["a=b"]']
    token = mothership("token", "ana", "--state", embedded_as_user.state, *options).stdout.strip()

    issuer = httpx.get(f"{embedded_as_user.url}/v1/config").json()["issuer"]
    discovery = httpx.get(f"{issuer}/.well-known/openid-configuration").json()
    (key,) = jwt.PyJWKSet.from_dict(httpx.get(discovery["jwks_uri"]).json()).keys
    claims = jwt.decode(token, key, ["RS256"], audience="mothership", issuer=discovery["issuer"])
    assert (claims["sub"], claims["org"], claims["roles"]) == ("ana", "007", ["a=b"])
    assert claims["exp"] - claims["iat"] == 90


def test_chat_exits_with_the_commands_code_and_disarms_its_output(chat):
    result = chat(r"!printf '\033]0;title\007'; exit 7")
    assert (result.returncode, result.stdout) == (7, "\ufffd]0;title\ufffd\n")


def test_chat_without_a_message_holds_one_conversation(chat):
    result = chat(stdin="!echo kept > a\n\n!cat a; exit 3\r\n")
    assert (result.returncode, result.stdout) == (3, "kept\n")


async def test_chat_shows_the_agents_commands_beside_its_answer(embedded_as_user, chat):
    marker = await embedded_as_user.model.script(call("shell", command="echo 42"), say("It is 42."))
    result = chat(marker)
    assert (result.stdout, result.stderr) == ("42\nIt is 42.\n", "$ echo 42\n")


async def test_chat_gives_a_script_the_corrected_answer_alone(embedded_as_user, chat):
    answers = say("480 orders."), say("[84](receipt:r1#count) orders.")
    fetch = call("shell", command=fetch_receipt(orders(84)))
    result = chat(await embedded_as_user.model.script(fetch, *answers))
    assert (result.returncode, result.stdout) == (0, "84 orders.\n")
    for expected in ("⟦r1⟧   Orders shipped: 84", "| 480 ⟦unsupported⟧", "84 ⟦✓ Orders shipped"):
        assert expected in result.stderr


async def test_ctrl_c_cancels_the_run(embedded_as_user):
    async with embedded_as_user.talk() as talk:
        options = [f"--url={embedded_as_user.url}", f"--conversation={talk.id}"]
        environment = clean_environment(MOTHERSHIP_TOKEN=talk.client.token)
        with subprocess.Popen(
            [MOTHERSHIP, "chat", *options, "!sleep 600"], env=environment
        ) as chat:
            await talk.until("TOOL_CALL_END")
            chat.send_signal(signal.SIGINT)
            assert (await talk.finish()).outcome == "cancelled"
        assert chat.returncode == 130


@pytest.mark.slow
def test_each_mistake_gets_one_line_that_names_it(embedded_as_user, chat, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        in_use = mothership("dev", "--port", port, "--state", tmp_path / "state")
    results = {
        f"Cannot listen on port {port}": in_use,
        "Start one with `mothership dev`": mothership("token", "ana", "--state", tmp_path),
        "nor a bundled agent (ranger, shippy)": mothership("dev", "--agent", "skippy"),
        "needs --token": chat("--url", "http://127.0.0.1:0", "hi"),
        "No broker answers": chat("--url", "http://127.0.0.1:0", "--token", "t", "hi"),
        "not a JWT": chat("--token", "nonsense", "hi"),
        "non-ASCII": chat("--token", "tök", "hi"),
        "invalid port": chat("--url", "http://127.0.0.1:80a", "hi"),
        "no agent 'skippy'": chat("--agent", "skippy", "hi"),
        "no such conversation": chat("--conversation", "none", "hi"),
    }
    for cause, result in results.items():
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert cause in result.stderr


def test_a_broker_without_auth_settings_does_not_start():
    result = mothership("broker", MOTHERSHIP_DATABASE_URL="sqlite:///x")
    assert result.returncode == 1
    assert "MOTHERSHIP_OIDC_ISSUER: Field required" in result.stderr
    assert "MOTHERSHIP_OIDC_AUDIENCE: Field required" in result.stderr


@pytest.mark.slow
def test_where_no_sandbox_can_start_it_does_not_run_and_prints_the_fix(tmp_path):
    missing = mothership("dev", "--port=0", "--state", tmp_path / "state", PATH=str(tmp_path))
    assert (missing.returncode, "apt-get install bubblewrap" in missing.stderr) == (1, True)

    refusal = "bwrap: No permissions to create a new namespace"
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho '{refusal}' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    refused = mothership("dev", "--port=0", "--state", tmp_path / "state", PATH=str(tmp_path))
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refusal in refused.stderr
    assert "sudo " in refused.stderr


def test_ubuntu_is_given_its_apparmor_rule():
    error = "bwrap: setting up uid map: Permission denied"
    assert "userns," in preflight.advise(error, apparmor_restricts=True)


def test_macos_is_sent_to_a_linux_vm(monkeypatch):
    monkeypatch.setattr(preflight.sys, "platform", "darwin")
    with pytest.raises(SetupError, match="Linux VM"):
        preflight.check_machine()


async def test_a_long_temporary_folder_does_not_keep_sandboxes_from_starting(tmp_path, monkeypatch):
    (folder := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    async with open_rig(tmp_path, f"sqlite:///{tmp_path}/db") as rig:
        async with (await rig.broker()).talk() as talk:
            assert await talk.output("echo up") == "up\n"
