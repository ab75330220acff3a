"""A sandbox's save is bounded, and harms neither the broker nor another conversation."""

import asyncio
import contextlib
import hashlib
import itertools
import json

import pytest
import sqlalchemy as sa
from websockets import ConnectionClosed
from websockets.asyncio.server import serve

from agent_runtime import protocol
from agent_runtime.connection import announce_features
from agent_runtime.save_protocol import MAX_PAGE_ITEMS, MAX_SAVE_FRAME_BYTES
from mothership.broker import copying
from mothership.sandboxes import transfers
from mothership.store.tables import saved_blobs
from tests.support.save_frames import changes, entry, offer
from tests.support.saving import asleep, saved
from tests.support.talking import PATIENCE_SECONDS

NONCE = "ab" * 16
OWN, SECRET, FORGED = b"my own file", b"the neighbour's secret", b"x" * 22
# One user sends all of the cases, and would be slowed down for their size.
UNHURRIED = {"sweep_seconds": 3600, "requests_per_second": 10**6}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def offer_of(content):
    return offer([sha256(content), len(content)])


def file_of(content, path=b"workspace/new", size=None):
    return entry(path, size=size or len(content), sha256=sha256(content))


class Subverted:
    """Stands in for a conversation's runtime, and answers a request to save with a script."""

    def __init__(self, key, script):
        self._key, self._script = key, script
        self.received = []

    async def handle(self, link):
        with contextlib.suppress(ConnectionClosed):
            challenge = json.loads(await link.recv())["nonce"]
            proof = protocol.prove(self._key, "runtime", challenge, NONCE)
            await link.send(json.dumps({"nonce": NONCE, "proof": proof, "knownRun": 0}))
            await link.recv()
            await link.recv()
            for step in self._script:
                if callable(step):
                    await step()
                else:
                    await link.send(step)
                    await asyncio.sleep(0)
            async for frame in link:
                self.received.append(json.loads(frame))


@contextlib.asynccontextmanager
async def subverted(rig, talk, script):
    name = await rig.sandbox_of(talk)
    own_address = (await rig.sandboxes.get(name)).address
    runtime = Subverted((await rig.sandboxes.credentials(name)).connection_key, script)
    options = {"process_response": announce_features, "close_timeout": 0}
    async with serve(runtime.handle, "127.0.0.1", 0, **options) as server:
        rig.alter(name, address=f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        yield runtime
    if rig.sandboxes.seen(name):
        rig.alter(name, address=own_address)


async def failed_save(talk):
    """Ask for sleep, which needs a save. Return what the user is told of its failure."""
    conversation = await asyncio.wait_for(talk.client.sleep(talk.id), PATIENCE_SECONDS)
    assert conversation.sandbox == "ready"
    return conversation.unsaved


async def stored(rig, *talks):
    """Return the conversations' entries, and every blob in the store."""
    blobs = await rig.store.saves.database.execute(sa.select(saved_blobs).order_by("key"))
    return [await rig.store.saves.entries(talk.id) for talk in talks], list(map(dict, blobs))


def pages_of(page):
    numbers = iter(range(1_000_000))
    while batch := list(itertools.islice(numbers, MAX_PAGE_ITEMS)):
        yield page(batch)


def bad_saves():
    names = pages_of(lambda batch: changes(*(entry(b"home/%d" % n) for n in batch), more=True))
    gone = pages_of(lambda batch: changes(removed=[b"home/%d" % n for n in batch], more=True))
    hashes = pages_of(lambda batch: offer(*([f"{n:064x}", 1] for n in batch), more=True))
    copies = (file_of(OWN * 40_000, b"home/%d" % n) for n in range(5))
    return {
        "a path that leads out": [offer(), changes(entry(b"workspace/../../etc/passwd"))],
        "a huge file": [offer([sha256(b""), 1 << 50])],
        "copies that are huge together": [offer_of(OWN * 40_000), OWN * 40_000, changes(*copies)],
        "names that are too many with those saved before": [
            offer(),
            changes(*(entry(b"home/%d" % n) for n in range(MAX_PAGE_ITEMS)), more=True),
            changes(*(entry(b"workspace/%d" % n) for n in range(MAX_PAGE_ITEMS))),
        ],
        "a million names": itertools.chain([offer()], names),
        "a million removed names": itertools.chain([offer()], gone),
        "a million hashes": hashes,
        "contents that never end": itertools.chain(
            [offer([sha256(b""), 1 << 20])], itertools.repeat(b"x" * 100_000)
        ),
        "an offer that never ends": itertools.repeat(offer(more=True)),
        "a huge frame": [offer_of(FORGED), b"x" * (MAX_SAVE_FRAME_BYTES + 1)],
        "a wrong hash": [offer_of(b"y" * 22), FORGED, changes(file_of(b"y" * 22))],
        "a held hash at another size": [offer(), changes(file_of(OWN, size=1))],
        "another conversation's hash": [offer(), changes(file_of(SECRET))],
        "other bytes under that hash": [offer_of(SECRET), FORGED, changes(file_of(SECRET))],
        "a bad entry after good contents": [offer_of(FORGED), FORGED, changes(entry(b"home/."))],
    }


@pytest.mark.slow
async def test_a_bad_save_is_cut_short_and_changes_nothing_that_is_stored(rig, subtests):
    limits = {"saved_mebibytes_per_conversation": 2, "saved_files_per_conversation": 2000}
    broker = await rig.broker(**UNHURRIED, **limits)
    async with broker.talk("ana") as neighbour, broker.talk("ana") as talk:
        await neighbour.client.write_file(neighbour.id, "secret", SECRET)
        await asleep(neighbour)
        await talk.client.write_file(talk.id, "own", OWN)
        before = await stored(rig, talk, neighbour)

        for case, script in bad_saves().items():
            with subtests.test(case):
                async with subverted(rig, talk, script):
                    unsaved = await failed_save(talk)
                assert isinstance(script, list) or next(script, None), "It was read to its end."
                assert unsaved.code in ("save_failed", "too_many_files")
                assert await stored(rig, talk, neighbour) == before

        with subtests.test("the answer to an offer does not reveal what others hold"):
            script = [offer([sha256(SECRET), len(SECRET)], [sha256(OWN), len(OWN)]), "{}"]
            async with subverted(rig, talk, script) as runtime:
                await failed_save(talk)
            assert runtime.received[0]["hashes"] == [sha256(SECRET)]

        assert (await asleep(talk)).unsaved is None
        assert await talk.client.read_file(talk.id, "own") == OWN
        assert await neighbour.output("cat secret") == SECRET.decode()


async def test_a_save_that_trickles_or_stalls_ends_and_others_go_on_meanwhile(rig, monkeypatch):
    broker = await rig.broker(**UNHURRIED)
    async with broker.talk("ana") as neighbour, broker.talk("ana") as talk:
        await talk.client.write_file(talk.id, "own", OWN)
        has_begun, may_go_on = asyncio.Event(), asyncio.Event()

        async def hold():
            has_begun.set()
            await may_go_on.wait()

        monkeypatch.setattr(transfers, "MOST_LAG_SECONDS", PATIENCE_SECONDS)
        async with subverted(rig, talk, [offer_of(FORGED), b"x", hold, "{}"]):
            failing = asyncio.create_task(failed_save(talk))
            await has_begun.wait()
            await neighbour.client.write_file(neighbour.id, "secret", SECRET)
            may_go_on.set()
            await failing
        before = await stored(rig, talk, neighbour)

        # Each frame comes well within the patience for one, and the whole would take hours.
        drip = itertools.cycle([b"x", lambda: asyncio.sleep(0.02)])
        monkeypatch.setattr(transfers, "MOST_LAG_SECONDS", 0.2)
        async with subverted(rig, talk, itertools.chain([offer([sha256(b""), 1 << 20])], drip)):
            assert "too slowly" in (await failed_save(talk)).message

        waiting = itertools.cycle([offer(more=True), lambda: asyncio.sleep(0.25)])
        monkeypatch.setattr(transfers, "MOST_LAG_SECONDS", PATIENCE_SECONDS)
        monkeypatch.setattr(copying, "COPY_SECONDS", 0.2)
        async with subverted(rig, talk, waiting):
            assert "took over" in (await failed_save(talk)).message

        assert await stored(rig, talk, neighbour) == before


async def test_a_forged_save_fails_only_its_own_restore(rig):
    """The broker takes any well-formed list. Only the new sandbox's runtime unpacks it."""
    link = entry(b"workspace/out", "link", target=b"/tmp")
    script = [offer_of(FORGED), FORGED, changes(link, file_of(FORGED, b"workspace/out/planted"))]
    async with (await rig.broker(**UNHURRIED)).talk() as talk:
        await talk.client.write_file(talk.id, "own", OWN)
        async with subverted(rig, talk, script):
            await asleep(talk)

        assert (await talk.ask("!true")).outcome == "restore_failed"
        assert await talk.client.read_file(talk.id, "own") == OWN


async def test_commands_cannot_get_the_runtimes_secrets_or_endless_files_into_a_save(rig):
    async with (await rig.broker(saved_files_per_conversation=50)).talk() as talk:
        await talk.output(
            "ln -s /proc/1/environ key; ln -s / root; ln -s /dev/zero zero; mkfifo pipe;"
            " truncate -s 1T sparse; echo work > report"
        )
        unsaved = (await saved(talk)).unsaved
        assert (unsaved.code, unsaved.paths) == ("conversation_full", ["sparse"])
        (entries,), blobs = await stored(rig, talk)
        assert [blob["sha256"] for blob in blobs] == [sha256(b"work\n")]
        assert {each.target for each in entries} == {b"/proc/1/environ", b"/", b"/dev/zero", None}

        await talk.output("rm sparse; mkdir many; cd many; seq 3000 | xargs touch")
        unsaved = (await saved(talk)).unsaved
        assert (unsaved.code, unsaved.count) == ("too_many_files", 3005 - 50)


async def test_files_and_folders_that_their_owner_cannot_read_come_back(rig):
    """It needs a real sandbox, whose runtime has no privileges."""
    modes = "stat -c '%n %a' locked blind secret"
    async with (await rig.broker()).talk() as talk:
        await talk.output(
            "mkdir -p locked/inner blind; echo a | tee locked/inner/a blind/b secret;"
            " chmod 0 locked/inner/a locked/inner locked; chmod 400 blind; chmod 200 secret"
        )
        assert (await saved(talk)).unsaved is None
        assert await talk.output(modes) == "locked 0\nblind 400\nsecret 200\n"
        await saved(talk)
        await asleep(talk)

        assert await talk.output(
            f"{modes}; chmod 700 locked; stat -c %a locked/inner; chmod -R u+rX *;"
            " cat locked/inner/a blind/b secret"
        ) == ("locked 0\nblind 400\nsecret 200\n0\na\na\na\n")
