"""What real installations do to PostgreSQL: failovers, poolers, TLS, and options in the URL."""

import asyncio
import contextlib
import socket
import traceback
from functools import partial

import asyncpg
import pytest
import sqlalchemy as sa
import structlog

from mothership.api import Message
from mothership.broker import transitions
from mothership.errors import MothershipError, SetupError, Unavailable
from mothership.store import Store, notifications, urls
from mothership.store.database import Database
from mothership.store.records import Attachment, Change, new_id
from tests.support import certificates, postgresql
from tests.support.records import new_conversation
from tests.support.talking import eventually

pytestmark = pytest.mark.slow

ISSUED = certificates.issue("localhost")
PASSWORD = "Zq1#Zq2?Zq3@Zq4:Zq5"
START = partial(
    transitions.start_run, message=Message(type="message", id="m", text="hi"), fresh="x"
)


async def is_ready(store):
    try:
        await store.ping()
    except Unavailable:
        return False
    return True


async def hears(watch, last_seq):
    async with asyncio.timeout(60):
        while (await watch.current()).last_seq < last_seq:
            await watch.changed()


@pytest.fixture
def no_fallback(monkeypatch):
    """A watcher that is not told of a change then waits for ever."""

    async def wait_for_news(event, _seconds):
        await event.wait()
        event.clear()
        return True

    monkeypatch.setattr(notifications, "wait_briefly", wait_for_news)


# Failover


async def test_after_a_failover_it_is_not_ready_until_it_has_found_the_new_primary(
    no_fallback, monkeypatch
):
    monkeypatch.setattr(notifications, "POLL_SECONDS", 0.1)
    with postgresql.server() as old, postgresql.server(standby_of=old) as new:
        name = (await old.new_database()).rpartition("/")[2]
        url = f"{old.url},{new.url.rpartition('@')[2]}/{name}"
        async with Store.open(url) as store, Store.open(url) as other:
            await store.add(conversation := new_conversation())
            await asyncio.gather(*(store.ping() for _ in range(5)))  # Several connections are open.

            async def has_replicated():
                with contextlib.suppress(asyncpg.PostgresError):
                    async with contextlib.AsyncExitStack() as stack:
                        connection = await asyncpg.connect(f"{new.url}/{name}")
                        stack.push_async_callback(connection.close)
                        return await connection.fetchval("SELECT count(*) FROM conversations")

            async def is_unready():
                return not await is_ready(store)

            await eventually(has_replicated)
            # The old primary keeps its connections, and refuses their writes with 25006.
            await old.execute("ALTER SYSTEM SET default_transaction_read_only = on")
            await old.execute("SELECT pg_reload_conf()")
            await eventually(is_unready)
            assert [await is_ready(store) for _ in range(8)] == [False] * 8

            await new.execute("SELECT pg_promote()")
            assert [await is_ready(store) for _ in range(8)] == [True] * 8
            await eventually(partial(is_ready, other))

            with store.watch(conversation.id) as watch:
                await watch.current()
                heard = asyncio.create_task(hears(watch, 1))
                while not heard.done():  # Its listener needs a moment to move as well.
                    await other.change(conversation.id, lambda row, _: Change(row, ["1"]))
                    await asyncio.wait([heard], timeout=0.1)
                await heard


# PgBouncer


async def test_everything_works_through_pgbouncer_in_transaction_mode(
    postgresql_server, no_fallback
):
    async def converse(store, other):
        await store.add(conversation := new_conversation())
        with other.watch(conversation.id) as watch:
            await watch.current()
            await store.change(conversation.id, START)
            file = Attachment(new_id(), "a", b"a")
            await store.change(conversation.id, lambda row, _: Change(row, ["2", "3"], [file]))
            await hears(watch, 3)
            assert len(await other.events(conversation.id, 0, 9)) == 3
            assert await other.attachments(conversation.id) == [file]
            await store.erase.conversation(conversation.id)
            while await watch.current():
                await watch.changed()

    with postgresql.pgbouncer(postgresql_server) as through:
        url = through(await postgresql_server.new_database())
        async with Store.open(url) as one, Store.open(url) as two:
            await asyncio.gather(*(converse(*pair) for pair in [(one, two), (two, one)] * 10))
            assert await is_ready(one)


async def test_replicas_that_start_together_through_pgbouncer_migrate_once(postgresql_server):
    async def start(url):
        async with Store.open(url) as store:
            await store.add(new_conversation())

    with postgresql.pgbouncer(postgresql_server) as through:
        url = through(await postgresql_server.new_database())
        await asyncio.gather(*(start(url) for _ in range(4)))
        async with Store.open(url) as store:
            assert len(await store.with_sandbox()) == 4


async def test_statement_mode_is_refused_at_the_start_with_the_reason(postgresql_server):
    with postgresql.pgbouncer(postgresql_server, mode="statement") as through:
        with pytest.raises(Unavailable, match="not allowed in statement pooling mode"):
            async with Store.open(through(await postgresql_server.new_database())):
                pass


# The URL


@pytest.fixture(scope="module")
def secured():
    """The port of a server with TLS, on which `ana` needs a password."""
    files = {
        "both.pem": ISSUED.server,
        "postgresql.auto.conf": "ssl = on\nssl_cert_file = 'both.pem'\nssl_key_file = 'both.pem'\n",
        "pg_hba.conf": "host all test 127.0.0.1/32 trust\nhost all ana all scram-sha-256\n",
    }
    with postgresql.server(files=files) as server:
        asyncio.run(server.execute(f"CREATE USER ana SUPERUSER PASSWORD '{PASSWORD}'"))
        yield server.url.rpartition(":")[2]


async def ask(url, query):
    async with contextlib.aclosing(Database(url)) as database:
        await database.migrate()
        return next(iter((await database.execute(sa.text(query)))[0].values()))


async def is_encrypted(url):
    return await ask(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


async def test_ordinary_options_and_a_password_with_a_hash_work(secured):
    options = (
        "connect_timeout=10&channel_binding=prefer&gssencmode=disable&sslsni=1&sslmode=require"
        "&target_session_attrs=read-write&client_encoding=UTF8&keepalives=1&keepalives_idle=30"
        "&fallback_application_name=tide&options=-c%20lock_timeout%3D7s"
    )
    url = f"postgresql://ana:{PASSWORD}@127.0.0.1:{secured}/postgres?{options}"
    settings = "SELECT current_setting('application_name') || current_setting('lock_timeout')"
    assert await ask(url, settings) == "tide7s"
    assert await is_encrypted(url)

    async with contextlib.aclosing(Database(url)) as database:
        connection = await database.connector.connect()
        link = connection._transport.get_extra_info("socket")
        idle = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE)
        await connection.close()
    assert idle == 30


async def test_connect_timeout_is_for_each_host(secured):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"127.0.0.1:{silent.getsockname()[1]},127.0.0.1:{secured}"
        async with asyncio.timeout(60):
            url = f"postgresql://test@{hosts}/postgres?connect_timeout=2"
            async with contextlib.aclosing(Database(url)) as database:
                assert await database.execute(sa.select(1))


async def test_the_systems_roots_check_both_the_issuer_and_the_name(secured, tmp_path, monkeypatch):
    url = f"postgresql://test@localhost:{secured}/postgres?sslrootcert=system"
    monkeypatch.setenv("SSL_CERT_FILE", str(roots := tmp_path / "roots.pem"))

    roots.write_text(certificates.issue("localhost").ca)
    with pytest.raises(Unavailable, match="certificate verify failed"):
        await is_encrypted(url)
    roots.write_text(ISSUED.ca)
    assert await is_encrypted(url)
    with pytest.raises(Unavailable, match="mismatch"):
        await is_encrypted(url.replace("localhost", "127.0.0.1"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("sslmode=require&channel_binding=require", "no channel binding.*verify-full"),
        ("gssencmode=require", "no GSSAPI encryption"),
        ("require_auth=scram-sha-256", "cannot insist"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
        ("sslmode=verify-full&sslrootcert=/no/such/file", "sslrootcert names cannot be read"),
        ("sslmode=", "sslmode has no value"),
        ("sslmode=required", "must be one of"),
        ("target_session_attrs=standby", "need to write"),
        ("connect_timeout=soon", "whole number"),
        ("sslmode=disable&ssl_mode=require", 'unrecognized configuration parameter "ssl_mode"'),
    ],
)
async def test_an_option_that_cannot_be_honoured_is_refused_with_why(secured, options, reason):
    with pytest.raises(MothershipError, match=reason):
        await is_encrypted(f"postgresql://test@127.0.0.1:{secured}/postgres?{options}")


async def ask_only_the_test_server(url, port):
    assert urls.parse(url).addresses == [urls.Address("127.0.0.1", int(port))]
    await is_encrypted(url)


def test_a_variable_that_cannot_be_honoured_is_refused_too(monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with pytest.raises(SetupError, match="no channel binding"):
        Database("postgresql://127.0.0.1/x")


@pytest.mark.parametrize(
    "password",
    [
        *(f"Zq1{mark}Zq2" for mark in "#?/@[]%& \n"),
        "Zq1/Zq2?Zq3=Zq4",
        "Zq1@Zq2/Zq3",
        "Zq1@Zq2/Zq3?sslmode=Zq4",
        "Zq1&Zq2=Zq3",
        "Zq1\uff0fZq2",
    ],
)
@pytest.mark.parametrize(
    "form", ["ana:{password}@127.0.0.1:{port}/postgres", "ana@127.0.0.1:{port}?password={password}"]
)
async def test_no_part_of_a_wrong_password_is_shown(secured, form, password):
    url = "postgresql://" + form.format(password=password, port=secured)
    with structlog.testing.capture_logs() as logs, pytest.raises(MothershipError) as caught:
        await ask_only_the_test_server(url, secured)
    assert "zq" not in f"{traceback.format_exception(caught.value)} {logs}".lower()
