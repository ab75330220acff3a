"""A conversation's files outlive its sandbox, until the user closes it or their time is up."""

import hashlib
import signal
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from mothership import api
from mothership.broker import sleeping
from mothership.broker.saving import Saver
from mothership.errors import Refused
from mothership.store.records import Change
from tests.support.rig import QUICK_SWEEP, signal_sandbox
from tests.support.saving import Gate, asleep, saved, shown
from tests.support.talking import eventually


def used_long_ago(conversation, _now):
    return Change(
        replace(conversation, attended_at=datetime(2001, 1, 1, tzinfo=UTC)), is_quiet=True
    )


async def test_an_open_tab_sleeps_unnoticed_and_wakes_with_its_files(rig):
    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:
        await talk.client.write_file(talk.id, "data.csv", b"1,2\n")
        await talk.command("echo note > ~/note")
        awake = await talk.client.get(talk.id)
        kept = (await saved(talk)).files_kept_until
        assert timedelta(days=29, hours=23) < kept - datetime.now(UTC) <= timedelta(days=30)

        await rig.store.change(talk.id, used_long_ago)
        frame = await talk.chat.receive()
        while not (isinstance(frame, api.Status) and frame.sandbox == "closed"):
            frame = await talk.chat.receive()

        assert (frame.reason, frame.unsaved) == ("idle", None)
        assert frame.files_kept_until == kept
        assert (await talk.client.get(talk.id)).updated_at == awake.updated_at
        assert await talk.output("cat data.csv ~/note") == "1,2\nnote\n"
        assert (await saved(talk)).files_kept_until > kept


async def test_a_conversation_without_files_has_no_save_and_so_nothing_to_restore(rig):
    async with (await rig.broker()).talk() as talk:
        await talk.command("echo nothing")
        assert (await saved(talk)).files_kept_until is None
        await talk.client.write_file(talk.id, "a", b"a")
        assert (await talk.client.get(talk.id)).files_kept_until is not None

        await talk.client.delete_file(talk.id, "a")

        assert (await asleep(talk)).files_kept_until is None
        assert await talk.output("ls -A; touch b") == ""
        await asleep(talk)
        assert await talk.output("ls -A") == "b\n"


async def test_sleeping_gives_the_same_listing_and_downloads_and_starts_nothing(rig):
    paths = ["d/a", "empty", "big", "d", "link", "link/a", "d/a/b/c", "d/none", "none/x", "é"]

    async def answers(http):
        listing = await http.get(f"/v1/conversations/{talk.id}/files")
        reads = [await http.get(f"/v1/conversations/{talk.id}/files/{each}") for each in paths]
        return [(each.status_code, each.content) for each in [listing, *reads]]

    broker = await rig.broker()
    async with broker.talk() as talk, broker.http(talk.client.token) as http:
        await talk.output(
            "mkdir d; echo a > d/a; touch empty é ~/private; ln -s d link;"
            " head -c 5000000 /dev/urandom > big"
        )
        live = await answers(http)
        assert [code for code, _ in live] == [200, 200, 200, 200, 400, 400, 400, 400, 404, 404, 200]
        await asleep(talk)

        assert await answers(http) == live
        assert (await talk.client.get(talk.id)).sandbox == "closed"


@pytest.mark.parametrize("is_asleep", [False, True])
async def test_closing_removes_the_files(rig, is_asleep):
    async with (await rig.broker()).talk() as talk:
        await talk.client.write_file(talk.id, "a", b"secret")
        if is_asleep:
            await asleep(talk)

        closed = await talk.client.close(talk.id)

        assert (closed.reason, closed.files_kept_until) == ("closed", None)
        assert await rig.store.saves.entries(talk.id) == []
        assert await talk.client.files(talk.id) == []
        assert await talk.output("ls -A") == ""


async def test_a_killed_sandbox_keeps_what_its_ended_runs_and_uploads_wrote(rig):
    async with (await rig.broker()).talk() as talk:
        await talk.command("echo run > one")
        await saved(talk)
        await talk.begin("sleep 600")
        await talk.client.write_file(talk.id, "two", b"upload\n")
        signal_sandbox(await rig.sandbox_of(talk), signal.SIGKILL)
        assert (await talk.finish()).outcome == "sandbox_failed"

        assert await talk.client.read_file(talk.id, "two") == b"upload\n"
        assert await talk.output("cat one two") == "run\nupload\n"


async def test_every_file_is_read_again_when_a_sandbox_is_about_to_expire(rig, monkeypatch):
    async def is_saved():
        entry = await rig.store.saves.entry(talk.id, b"workspace/a")
        return entry.sha256 == hashlib.sha256(b"10").hexdigest()

    # A write through a memory map leaves the file's times as they were.
    write = "import mmap; f = open('a', 'r+b'); mmap.mmap(f.fileno(), 0)[0] += 1"
    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:
        await talk.client.write_file(talk.id, "a", b"00")
        await talk.command("sleep 0.1")
        await saved(talk)
        await talk.begin(f'python -c "{write}"; sleep 600')
        with monkeypatch.context() as patch:
            patch.setattr("mothership.broker.sweep.LAST_SWEEPS", 10**6)
            await eventually(is_saved)
        rig.alter(await rig.sandbox_of(talk), expires_at=datetime.now(UTC))

        assert (await talk.finish()).outcome == "sandbox_closed"
        assert await talk.output("cat a") == "10"


async def test_a_long_run_is_saved_now_and_then(rig, monkeypatch):
    monkeypatch.setattr("mothership.broker.relay.SAVE_EVERY_SECONDS", 0)
    async with (await rig.broker(sweep_seconds=3600)).talk() as talk:
        await talk.command("true")
        await saved(talk)
        await talk.begin("touch early; sleep 600")
        assert (await shown(talk, lambda each: each.files_kept_until)).open_run


async def test_at_the_limit_the_longest_idle_sandbox_sleeps_and_a_busy_one_never_does(rig):
    broker = await rig.broker(sandboxes_per_user=2)
    async with broker.talk("ana") as newer, broker.talk("ana") as older:
        await older.command("echo kept > a")
        await newer.begin("until [ -e go ]; do sleep 0.05; done")
        await newer.client.write_file(newer.id, "go", b"")
        await newer.finish()
        async with broker.talk("ana") as third:
            assert (await older.client.get(older.id)).reason == "idle"
            assert (await newer.client.get(newer.id)).sandbox == "ready"

            await newer.begin("sleep 600")
            assert await older.output("cat a") == "kept\n"
            assert (await third.client.get(third.id)).sandbox == "closed"

            await older.begin("sleep 600")
            with pytest.raises(Refused) as refused:
                await third.ask("!true")
            assert refused.value.code == "too_many_sandboxes"


async def test_a_sandbox_that_is_slow_to_save_is_passed_over_and_its_runs_do_not_pile_up(
    rig, monkeypatch
):
    monkeypatch.setattr(sleeping, "SLOW_SECONDS", 0.05)
    broker = await rig.broker(sandboxes_per_user=2, sweep_seconds=3600)
    async with broker.talk("ana") as slow, broker.talk("ana") as other:
        gate = Gate.before(monkeypatch, Saver, "_exchange")
        await slow.command("touch 0")
        await gate.reached()
        with mock.patch.object(Saver, "save", autospec=True, side_effect=Saver.save) as save:
            for name in "123":
                await slow.command(f"touch {name}")
            assert save.call_count <= 1
        await other.command("true")

        await other.client.create("shippy")

        assert (await other.client.get(other.id)).reason == "idle"
        await gate.open()
        await saved(slow)
        assert len(await rig.store.saves.entries(slow.id)) == 4


async def test_files_are_deleted_at_their_date_and_the_transcript_stays(rig):
    def overdue(conversation, now):
        return Change(replace(conversation, files_kept_until=now), is_quiet=True)

    async with (await rig.broker(transcript_days=7, **QUICK_SWEEP)).talk() as talk:
        await talk.command("echo a > a")
        slept = await asleep(talk)
        assert timedelta(days=6) < slept.files_kept_until - datetime.now(UTC) <= timedelta(days=7)

        await rig.store.change(talk.id, overdue)

        expired = await shown(talk, lambda each: each.files_kept_until is None)
        assert expired.reason == "files_expired"
        assert (expired.updated_at, expired.last_seq) == (slept.updated_at, slept.last_seq)
        assert await rig.store.saves.entries(talk.id) == []
        assert await talk.output("ls -A") == ""
