"""However a database is brought back, a message that waited in it does not run a second time."""

import asyncio
import contextlib
import subprocess
from functools import partial

import pytest

from mothership.api import Message
from mothership.broker import transitions
from mothership.sandboxes import Binding, new_name, new_warm_name
from mothership.store import Store, epochs
from tests.support import postgresql
from tests.support.records import new_conversation
from tests.support.rig import open_rig
from tests.support.talking import Talk

pytestmark = pytest.mark.slow


async def leave_waiting(url, *sandboxes):
    """Store a message for each sandbox, as a broker does before it creates or claims that."""
    message = Message(type="message", id="m", text="!echo ran")
    waiting = []
    async with Store.open(url) as store:
        for name in sandboxes:
            await store.add(conversation := new_conversation(sandbox=None, sandbox_state="closed"))
            start = partial(transitions.start_run, message=message, fresh=name)
            waiting.append(await store.change(conversation.id, start))
    return waiting


async def outcome(broker, conversation):
    async with broker.client("alice") as client, client.chat(conversation.id, 0) as chat:
        return (await Talk(client, conversation.id, chat).finish()).outcome


@contextlib.asynccontextmanager
async def from_a_dump(server, url, _monkeypatch):
    copy, programs = await server.new_database(), postgresql.programs()
    script = f"{programs}/pg_dump -Fc {url} | {programs}/pg_restore --single-transaction -d {copy}"
    await asyncio.to_thread(subprocess.run, ["sh", "-ec", script], check=True)
    yield copy


@contextlib.asynccontextmanager
async def from_a_snapshot(server, url, _monkeypatch):
    with postgresql.server(standby_of=server) as copy:
        await copy.execute("SELECT pg_promote()")
        yield url.replace(server.url, copy.url)


@contextlib.asynccontextmanager
async def from_sqlites_file(_server, url, monkeypatch):
    monkeypatch.setattr(epochs, "SQLITE", "that of a later process")
    yield url


@pytest.mark.parametrize("restored", [from_a_dump, from_a_snapshot, from_sqlites_file])
async def test_a_waiting_run_goes_on_only_if_its_own_sandbox_is_there(
    restored, postgresql_server, tmp_path, monkeypatch
):
    with contextlib.ExitStack() as stack:
        server, url = postgresql_server, f"sqlite:///{tmp_path}/db"
        if restored is from_a_snapshot:  # It would copy every other test's database too.
            server = stack.enter_context(postgresql.server())
        if restored is not from_sqlites_file:
            url = await server.new_database()
        cold, warm, kept = await leave_waiting(url, new_name(), new_warm_name(), new_name())

        async with restored(server, url, monkeypatch) as copy, open_rig(tmp_path, copy) as rig:
            await rig.sandboxes.create(kept.sandbox, Binding("shippy", "alice", kept.id))
            (since,) = await leave_waiting(copy, new_name())
            broker = await rig.broker(sweep_seconds=0.2)  # A takeover waits for two sweeps.

            outcomes = [await outcome(broker, each) for each in (cold, warm, kept, since)]

    assert outcomes == ["sandbox_closed", "sandbox_closed", "success", "success"]
