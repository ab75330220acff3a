"""Saved files and attachments in a bucket, on a real S3 server.

All tests of the bucket are in this file, so that one worker starts the server once.
"""

import asyncio
import contextlib
import gzip
import io
import os
import random
import ssl
from unittest import mock

import httpx
import obstore
import pytest

from mothership.erasure import in_store
from mothership.errors import Refused, SetupError, Unavailable
from mothership.jobs import bucket as bucket_job
from mothership.jobs import sqlite
from mothership.settings import DatabaseSettings
from mothership.store import Store, tables
from mothership.store import bucket as bucket_module
from mothership.store.blobs import ContentMissing
from mothership.store.bucket import BucketBackend
from mothership.store.pieces import Piece
from mothership.store.records import Attachment, Change, new_id
from tests.released import FOLDER
from tests.store import seaweedfs, test_deleting_files, test_saves
from tests.store.saving import (
    MIB,
    NOTHING,
    abandon,
    attach,
    close,
    count,
    let_deadlines_pass,
    rows,
    save,
    saved,
    started,
)
from tests.support import certificates
from tests.support.saving import asleep

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def new_folder():
    with seaweedfs.server() as new_folder:
        yield new_folder


@pytest.fixture(autouse=True)
def _nothing_from_the_machine(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def folder(new_folder):
    return new_folder()


@pytest.fixture
def bucket(folder):
    return folder.settings()


@pytest.fixture
def saves_url(shared_postgresql):
    return shared_postgresql


@pytest.fixture
def store(saving_store):
    return saving_store


@pytest.mark.parametrize(
    "as_in_the_database",
    [
        test_saves.test_contents_and_entries_come_back,
        test_saves.test_changes_apply_to_the_current_save_and_a_whole_list_replaces_it,
        test_saves.test_a_content_that_fails_its_check_is_dropped_and_the_rest_is_saved,
        test_saves.test_of_two_saves_on_one_base_only_one_commits,
        test_deleting_files.test_each_way_of_deleting_leaves_nothing_and_spares_others,
        test_deleting_files.test_a_deletion_that_was_killed_is_finished,
        test_deleting_files.test_what_a_killed_save_wrote_goes_after_its_deadline_or_with_its_sandbox,
        test_deleting_files.test_a_save_that_is_overtaken_by_a_close_leaves_nothing,
        test_deleting_files.test_a_commit_whose_answer_is_lost_keeps_its_contents,
    ],
)
async def test_it_behaves_alike_and_holds_just_what_the_rows_record(
    store, folder, as_in_the_database
):
    await as_in_the_database(store)
    await store.erase.discarded_blobs()
    recorded = [
        row["size"]
        for table in (tables.saved_blobs, tables.attached_blobs)
        for row in await store.saves.database.execute(table.select())
    ]
    assert (sum(folder.sizes().values()), await count(store, "saved_pieces")) == (sum(recorded), 0)


async def test_a_users_files_sleep_in_the_bucket_and_outlast_its_outage(rig, bucket, folder):
    broker = await rig.broker(**dict(bucket))
    async with broker.talk() as talk:
        await talk.client.write_file(talk.id, "catch.csv", b"hake,4\n")
        down = mock.patch.object(obstore, "put_async", side_effect=OSError("No route to host"))
        with down, pytest.raises(Refused, match="store for files is not available"):
            await talk.client.write_file(talk.id, "catch.csv", b"lost")
        events = (await talk.ask("!echo plot >plot.txt && agent attach plot.txt")).events
        (about,) = (each["value"] for each in events if each.get("name") == "attachment")
        await asleep(talk)

        assert await talk.client.read_file(talk.id, "catch.csv") == b"hake,4\n"
        assert await talk.output("cat catch.csv plot.txt") == "hake,4\nplot\n"
        await talk.client.close(talk.id)
        assert [name.partition("/")[0] for name in folder.sizes()] == ["attachments"]
        assert await talk.client.read_attachment(talk.id, about["id"]) == b"plot\n"
        await talk.client.delete(talk.id)
        assert folder.sizes() == {}


async def test_attachments_are_stored_once_and_go_with_their_conversation(store, folder):
    picture, conversation = random.randbytes(2 * MIB + 1), await started(store)
    files = await attach(store, conversation, picture, picture, b"")
    files += await attach(store, conversation, picture)
    await store.change(conversation.id, close)
    await store.erase.discarded_blobs()

    assert set(await store.attachments(conversation.id)) == set(files)
    assert await store.attachments(conversation.id, files[1].id) == [files[1]]
    assert sum(folder.sizes().values()) == len(picture)
    stored = await store.saves.database.execute(tables.attachments.select())
    assert {row["content"] for row in stored} == {b""}
    await store.erase.conversation(conversation.id)
    assert folder.sizes() == {}


async def test_while_the_bucket_is_down_the_database_takes_attachments(store, folder):
    conversation = await started(store)
    with mock.patch.object(obstore, "put_async", side_effect=OSError("No route to host")):
        files = await attach(store, conversation, b"picture")
    files += await attach(store, conversation, b"picture")
    await let_deadlines_pass(store)
    await store.erase.discarded_blobs()
    assert set(await store.attachments(conversation.id)) == set(files)
    assert (len(folder.sizes()), await count(store, "attached_blobs")) == (1, 1)


async def test_an_attachment_whose_event_is_not_stored_is_not_kept(store, folder, saves_url):
    conversation = await started(store)
    async with Store.open(saves_url) as other:
        await other.change(conversation.id, lambda row, _now: Change(row))

    def only_on_the_stale_row(row, _now):
        file = Attachment(new_id(), "a", b"picture")
        return Change(row, attachments=[file]) if row == conversation else None

    with mock.patch.object(obstore, "put_async", wraps=obstore.put_async) as put:
        assert not await store.change(conversation.id, only_on_the_stale_row)
    assert (put.call_count, folder.sizes(), await count(store, "attached_blobs")) == (1, {}, 0)


async def test_a_write_that_lands_after_the_close_is_deleted_too(store, folder):
    conversation = await started(store)
    with mock.patch.object(BucketBackend, "write", side_effect=Unavailable("timed out")) as write:
        with pytest.raises(Unavailable):
            await save(store, conversation, {"a": b"late"})
    await abandon(store, conversation, {"b": b"killed"})
    await store.erase.conversation(conversation.id)
    assert folder.sizes() == {}

    await store.saves.blobs.bucket.write(*write.call_args.args)
    assert list(folder.sizes().values()) == [4]
    await let_deadlines_pass(store)
    await store.erase.discarded_blobs()
    assert (folder.sizes(), await rows(store)) == ({}, NOTHING)


async def test_what_the_database_held_stays_readable_once_a_bucket_is_set(tmp_path, bucket, folder):
    (tmp_path / "db").write_bytes(gzip.decompress((FOLDER / "sqlite.db.gz").read_bytes()))
    url, old, new = f"sqlite:///{tmp_path}/db", {"a": b"1", "c": b"3"}, {"b": b"2", "d": b"1"}
    async with Store.open(url) as store:
        conversation = await save(store, await started(store), old)
    async with Store.open(url, bucket=bucket) as store:
        (released,) = await store.saves.database.execute(tables.attachments.select())
        (attachment,) = await store.attachments(released["conversation_id"])
        assert attachment.content == "año\n".encode()
        conversation = await save(store, conversation, new)
        assert (await saved(store, conversation), len(folder.sizes())) == (old | new, 1)
        await store.erase.conversation(conversation.id)
        assert (folder.sizes(), await rows(store)) == ({}, NOTHING)


async def test_a_lost_object_is_an_error_and_not_a_shorter_file(store, folder):
    conversation = await save(store, await started(store), {"a": bytes(MIB + 1)})
    obstore.delete(folder.client(), max(folder.sizes()))
    with pytest.raises(ContentMissing):
        await saved(store, conversation)


async def test_erase_says_what_it_could_not_delete_and_may_be_repeated(store, saves_url, folder):
    await attach(store, await save(store, await started(store), {"a": b"1"}), b"picture")
    for changes, cause in [
        ({"bucket_url": None}, "MOTHERSHIP_BUCKET_URL is not set"),
        ({"bucket_secret": "wrong"}, "the bucket failed"),
    ]:
        report, _ = await in_store.erase(saves_url, folder.settings(**changes), "alice")
        (remains,) = report.remains
        assert ("2 deleted files" in remains, cause in remains) == (True, True)
    report, _ = await in_store.erase(saves_url, folder.settings(), "alice")
    assert (report.remains, folder.sizes()) == ([], {})


async def test_after_a_restore_pruning_leaves_what_the_backup_knows(tmp_path, bucket, folder):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    async with Store.open(f"sqlite:///{old}", bucket=bucket) as store:
        conversation = await save(store, await started(store), {"a": b"saved"})
        attachments = await attach(store, conversation, b"before")
        sqlite.save(old, backup := io.BytesIO())
        await attach(store, conversation, b"after")
    obstore.put(folder.client(), "files/notes.txt", b"someone else's")
    async with Store.open(f"sqlite:///{new}", bucket=bucket) as store:
        sqlite.restore(new, io.BytesIO(backup.getvalue()))
        later = await save(store, await started(store), {"b": b"new"})
        settings = DatabaseSettings(database_url=f"sqlite:///{new}", **dict(bucket))
        assert await bucket_job.prune(settings) == 2
        assert await store.attachments(conversation.id) == attachments
        assert (await saved(store, later), len(folder.sizes())) == ({"b": b"new"}, 3)


@pytest.mark.parametrize("missing", [["key_id"], ["secret"], ["key_id", "secret"]])
def test_without_credentials_no_client_is_made(folder, missing):
    settings = folder.settings(**{f"bucket_{name}": None for name in missing})
    with pytest.raises(SetupError, match="needs credentials"):
        bucket_module.connect(settings.bucket_url, settings)


async def write_a_piece(settings):
    client = bucket_module.connect(settings.bucket_url, settings)
    await BucketBackend(client, "files").write({Piece("key", 0): b"1"})


@contextlib.asynccontextmanager
async def relay_to(folder, tls=None):
    """Yields a port that leads to the server, and a list of the first line of each request."""
    seen, writers = [], []

    async def copy(reader, writer):
        with contextlib.suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)
        writer.close()

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", port)
        writers.extend([writer, requests])
        seen.append(await reader.readline())
        requests.write(seen[-1])
        await asyncio.gather(copy(reader, requests), copy(answers, writer))

    port = httpx.URL(folder.endpoint).port
    async with await asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls) as server:
        try:
            yield server.sockets[0].getsockname()[1], seen
        finally:
            for writer in writers:
                writer.transport.abort()


async def test_a_private_ca_is_trusted_only_if_it_is_named(folder, tmp_path, monkeypatch):
    issued = certificates.issue("localhost")
    (tmp_path / "ca").write_text(issued.ca)
    (tmp_path / "server").write_text(issued.server)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server")
    async with relay_to(folder, tls) as (port, _):
        settings = folder.settings(bucket_endpoint=f"https://localhost:{port}")
        with pytest.raises(Unavailable, match="not available"):
            await write_a_piece(settings)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca"))
        await write_a_piece(settings)
    assert folder.sizes() == {"files/key.0": 1}


async def test_only_a_server_outside_is_reached_through_the_proxy(folder, monkeypatch):
    async with relay_to(folder) as (port, seen):
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{port}")
        await write_a_piece(folder.settings())
        assert seen == []
        await write_a_piece(folder.settings(bucket_endpoint="http://bucket.invalid"))
        assert [line.partition(b"/mothership/")[0] for line in seen] == [
            b"PUT http://bucket.invalid"
        ]
