"""Saves and reads files through the store, as a broker does."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock

import sqlalchemy as sa

from agent_runtime.save_protocol import Entry, contents_of
from mothership.sandboxes.transfers import Delta
from mothership.store import tables
from mothership.store.blobs import NewBlobs
from mothership.store.records import Attachment, Change, new_id
from mothership.store.save_limits import SaveLimits
from tests.support.records import new_conversation

MIB = 1 << 20
ROOMY = SaveLimits(conversation_bytes=512 * MIB, user_bytes=5120 * MIB, entries=100_000)
NOTHING = {"saved_blobs": 0, "saved_pieces": 0, "saved_entries": 0, "saved_totals": 0}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def file(name, content):
    path = b"workspace/" + name.encode() if isinstance(name, str) else name
    return Entry(path, "file", 0o644, 10**18, len(content), sha256(content) if content else None)


async def chunks(content, size=300_000):
    for start in range(0, len(content), size):
        yield content[start : start + size]


def committing(seen):
    """Returns the transition of a save that began with that row."""

    def transition(conversation, now, totals):
        if (conversation.live_sandbox, conversation.save_id) != (seen.sandbox, seen.save_id):
            return None
        saved = replace(
            conversation, save_id=(seen.save_id or 0) + 1, files_kept_until=now + timedelta(30)
        )
        return Change(saved if totals.entries else without_files(saved), is_quiet=True)

    return transition


def without_files(conversation):
    return replace(conversation, save_id=None, files_kept_until=None)


def sleep(conversation, _now):
    return Change(replace(conversation, sandbox=None, sandbox_state="closed"))


def close(conversation, now):
    return sleep(without_files(conversation), now)


async def started(store, **fields):
    return await store.add(new_conversation(**fields))


async def write(draft, files):
    """Stores the contents that the store lacks, and returns the entries of the files."""
    entries = [file(name, content) for name, content in files.items()]
    by_hash = {sha256(content): content for content in files.values()}
    for content in await draft.reserve(contents_of(entries)):
        await draft.write(content, chunks(by_hash[content.sha256]))
    return entries


def delta(entries=(), removed=(), whole=False):
    return Delta(list(entries), [file(name, b"").path for name in removed], whole, None)


async def save(store, conversation, files, removed=(), whole=False, others=(), limits=ROOMY):
    async with store.saves.draft(conversation, limits, 60) as draft:
        entries = [*await write(draft, files), *others]
        return await draft.commit(delta(entries, removed, whole), committing(conversation))


async def saved(store, conversation):
    """Returns the bytes of each file in the workspace, read in one stream as for a restore."""
    entries = await store.saves.entries(conversation.id)
    contents = contents_of(entries)
    stream = b"".join([piece async for piece in store.saves.contents(conversation.id, contents)])
    by_hash, start = {None: b""}, 0
    for content in contents:
        by_hash[content.sha256] = stream[start : start + content.size]
        start += content.size
    assert start == len(stream)
    files = (entry for entry in entries if entry.listed())
    return {entry.listed().path: by_hash[entry.sha256] for entry in files}


async def count(store, table):
    query = sa.select(sa.func.count().label("rows")).select_from(tables.metadata.tables[table])
    return (await store.saves.database.execute(query))[0]["rows"]


async def rows(store):
    return {name: await count(store, name) for name in NOTHING}


async def abandon(store, conversation, files, limits=ROOMY):
    """Writes contents and returns their draft, whose block never ends, as in a killed broker."""
    with mock.patch.object(NewBlobs, "delete_unused"):
        async with store.saves.draft(conversation, limits, 60) as draft:
            await write(draft, files)
            await draft._new.flush()
    return draft


async def let_deadlines_pass(store):
    for table in (tables.saved_blobs, tables.attached_blobs):
        pending = table.update().where(table.c.writable_until.is_not(None))
        await store.saves.database.execute(pending.values(writable_until=datetime.now(UTC)))


async def attach(store, conversation, *contents):
    files = [Attachment(new_id(), "plot.png", content) for content in contents]
    await store.change(conversation.id, lambda row, _now: Change(row, attachments=files))
    return files
