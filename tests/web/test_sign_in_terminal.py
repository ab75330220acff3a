"""`mothership login` and the commands that follow it, with a real provider and a real broker."""

import asyncio
import contextlib
import json
import re
import signal
import stat
import time
from asyncio.subprocess import PIPE
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from mothership.errors import Refused
from mothership.login.access import find_access
from tests.support.processes import MOTHERSHIP, clean_environment
from tests.support.rig import NO_POOL
from tests.support.talking import Talk, eventually
from tests.web.provider import broker_with_provider

pytestmark = pytest.mark.slow

SHORT_LIVED = pytest.mark.parametrize("provider_options", [{"seconds": 8}])


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


@dataclass(frozen=True)
class Terminal:
    url: str
    state: Path
    provider: object

    @contextlib.asynccontextmanager
    async def running(self, *words):
        variables = clean_environment(MOTHERSHIP_URL=self.url, MOTHERSHIP_STATE=str(self.state))
        with_open_umask = ("sh", "-c", 'umask 0; exec "$@"', "sh", MOTHERSHIP)
        process = await asyncio.create_subprocess_exec(
            *with_open_umask, *words, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=variables
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.communicate()

    async def run(self, *words):
        async with self.running(*words) as process:
            return await outcome(process)

    async def log_in(self, **answer):
        """The browser's part is a matter of three forms."""
        async with self.running("login") as login, httpx.AsyncClient() as browser:
            _, link, code = [(await login.stderr.readline()).decode().strip() for _ in range(3)]
            page = await browser.get(link)
            assert httpx.URL(link).params["user_code"] in code
            for step in ({}, {"confirm": "yes"}):
                form = dict(re.findall(r'name="(xsrf|user_code)" value="([^"]+)"', page.text))
                page = await browser.post(
                    httpx.URL(link).copy_with(query=None), data=form | step, follow_redirects=True
                )
            await browser.get(page.url, params=answer or {"user": "ana"}, follow_redirects=True)
            return await outcome(login)

    @property
    def files(self):
        return list(self.state.glob("logins/*.json"))

    @property
    def kept(self):
        (file,) = self.files
        return json.loads(file.read_text())

    def make_due(self, **more):
        self.files[0].write_text(json.dumps(self.kept | {"renew_at": 0} | more))

    async def outlive(self):
        """Wait until the token that is kept now has expired."""
        expires_at = self.kept["expires_at"]

        async def has_expired():
            return time.time() > expires_at + 1

        await eventually(has_expired)


async def outcome(process):
    # uvloop refuses to write to a process that has ended.
    out, err = await process.communicate(b"" if process.returncode is None else None)
    return Outcome(process.returncode, out.decode(), err.decode())


@pytest.fixture
def profile():
    """Most of these tests use no sandbox, and none uses a second, so spares would go to waste."""
    return NO_POOL


@pytest.fixture
def provider_options():
    return {}


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def terminal(rig, tmp_path, provider_options, settings):
    options = {"deviceCodeSeconds": 600} | provider_options
    async with broker_with_provider(rig, options, **settings) as (broker, provider):
        yield Terminal(broker.url, tmp_path / "terminal", provider)


async def test_a_login_is_private_serves_its_address_alone_and_ends_with_logout(terminal, rig):
    login = await terminal.log_in(user="ana")
    assert (login.code, login.err) == (0, f"Signed in to {terminal.url} as ana.\n")
    modes = {stat.S_IMODE(p.stat().st_mode) for p in (terminal.state, *terminal.state.rglob("*"))}
    assert modes == {0o700, 0o600}

    assert await terminal.run("chat", "--url", f"{terminal.url}/", "!echo hi") == Outcome(
        0, "hi\n", ""
    )
    assert len(await rig.store.listing.of_user("ana", None, 9)) == 1
    elsewhere = await terminal.run("chat", "--url", (await rig.broker()).url, "!true")
    assert (elsewhere.code, "`mothership login` first" in elsewhere.err) == (1, True)

    (file,), copy = terminal.files, terminal.kept
    assert await terminal.run("logout") == Outcome(0, "", f"Signed out of {terminal.url}.\n")
    assert terminal.files == []
    file.write_text(json.dumps(copy | {"renew_at": 0}))
    revoked = await terminal.run("memory")
    assert revoked.code == 1
    assert re.search("has ended.*invalid_grant.*mothership login", revoked.err)


async def test_commands_side_by_side_use_a_refresh_token_once(terminal):
    """The provider revokes the whole sign-in if it sees one twice."""
    await terminal.log_in()
    first = terminal.kept
    terminal.make_due()

    accesses = [
        await asyncio.to_thread(find_access, terminal.url, None, terminal.state) for _ in range(8)
    ]
    tokens = await asyncio.gather(*(asyncio.to_thread(each.token) for each in accesses))

    assert set(tokens) == {terminal.kept["access_token"]} != {first["access_token"]}
    assert terminal.kept["refresh_token"] != first["refresh_token"]
    terminal.make_due()
    assert (await terminal.run("memory")).code == 0


@SHORT_LIVED
async def test_a_chat_outlives_its_tokens_in_a_run_between_runs_and_asleep(terminal, rig):
    await terminal.log_in()
    async with terminal.running("chat") as chat:

        async def say(line):
            chat.stdin.write(f"{line}\n".encode())
            return await chat.stdout.readline()

        assert await say("!echo one") == b"one\n"
        (conversation,) = await rig.store.listing.of_user("ana", None, 9)
        answer = asyncio.create_task(say("!until [ -e go ]; do sleep 0.1; done; echo two"))
        await terminal.outlive()

        async def gateway_can_act():
            given = (await rig.sandboxes.credentials(conversation.sandbox)).user_token
            return given.expires_at.timestamp() > time.time()

        await eventually(gateway_can_act)
        access = await asyncio.to_thread(find_access, terminal.url, None, terminal.state)
        async with access.client() as client:
            await client.write_file(conversation.id, "go", b"")
        assert await answer == b"two\n"

        chat.send_signal(signal.SIGSTOP)
        await terminal.outlive()
        chat.send_signal(signal.SIGCONT)
        assert await say("!ls") == b"go\n"
        assert (await outcome(chat)).code == 0
    assert (await rig.store.get(conversation.id)).sandbox is None


@SHORT_LIVED
async def test_a_chat_whose_sign_in_has_ended_says_so(terminal):
    await terminal.log_in()
    async with terminal.running("chat") as chat:
        chat.stdin.write(b"!echo one\n")
        assert await chat.stdout.readline() == b"one\n"
        await terminal.run("logout")

        assert await chat.wait() == 1
        assert "Your sign-in has ended. Run `mothership login" in (await outcome(chat)).err


async def test_a_socket_gets_each_new_token_and_a_bad_one_is_not_tried_for_ever(rig):
    broker = await rig.broker()
    async with broker.client("ana") as client:
        tokens = [client.token]

        async def renew():
            return tokens[-1]

        client.renew = renew
        conversation = await client.create("shippy")
        async with client.chat(conversation.id) as chat:
            talk = Talk(client, conversation.id, chat)
            sandbox = await rig.sandbox_of(talk)
            tokens.append(broker.token("ana", 7200))

            async def gateway_has_it():
                return (await rig.sandboxes.credentials(sandbox)).user_token.value == tokens[-1]

            await eventually(gateway_has_it)
            tokens.append("nonsense")
            with pytest.raises(Refused, match="not a JWT"):
                await talk.finish()


async def test_while_the_provider_is_away_a_token_serves_until_it_expires(terminal):
    await terminal.log_in()
    terminal.provider.terminate()
    terminal.provider.wait()

    terminal.make_due()
    assert (await terminal.run("memory")).code == 0
    terminal.make_due(expires_at=0)
    assert "No issuer answers" in (await terminal.run("memory")).err
    assert "was not revoked" in (await terminal.run("logout")).err
    assert terminal.files == []


async def test_a_denial_and_a_client_without_the_grant_are_explained(terminal):
    denied = await terminal.log_in(refuse="yes")
    assert (denied.code, denied.err.count("\n")) == (1, 1)
    assert re.search("was denied.*The user said no", denied.err)
    unfit = await terminal.run("login", "--client-id", "browser-only")
    assert (unfit.code, "must be public and have the device grant" in unfit.err) == (1, True)
    assert terminal.files == []


@pytest.mark.parametrize(
    ("provider_options", "cause"),
    [
        ({"deviceCodeSeconds": 1}, "The code expired"),
        ({"deviceCodeSeconds": None}, "does not offer sign-in by device code"),
    ],
)
async def test_a_login_that_cannot_succeed_ends_and_says_why(terminal, cause):
    login = await terminal.run("login")
    assert (login.code, cause in login.err, terminal.files) == (1, True, [])


@pytest.mark.parametrize("settings", [{"oidc_audience": "another"}])
async def test_a_token_that_the_broker_refuses_is_not_kept(terminal):
    login = await terminal.log_in()
    assert (login.code, "refuses its token" in login.err, terminal.files) == (1, True, [])


async def test_a_run_starts_with_a_new_token_though_the_old_one_is_not_due(terminal, rig):
    await terminal.log_in()
    access = await asyncio.to_thread(find_access, terminal.url, None, terminal.state)
    async with access.client() as client:
        conversation = await client.create("shippy")
        async with client.chat(conversation.id) as chat:
            talk = Talk(client, conversation.id, chat)
            sandbox = await rig.sandbox_of(talk)
            old = terminal.kept
            terminal.files[0].write_text(json.dumps(old | {"obtained_at": time.time() - 10}))

            await talk.begin("sleep 600")

            given = (await rig.sandboxes.credentials(sandbox)).user_token.value
            assert given == terminal.kept["access_token"] != old["access_token"]
