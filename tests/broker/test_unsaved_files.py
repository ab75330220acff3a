"""What cannot be saved is told to the user in time, and its sandbox does not sleep."""

from dataclasses import replace

import pytest

from mothership.errors import Refused, Unavailable
from mothership.sandboxes.connection import RuntimeConnection
from mothership.store.drafts import Draft
from mothership.store.records import Change
from tests.support.rig import QUICK_SWEEP
from tests.support.saving import saved, shown

MIB = 1 << 20


async def refusal(talk, path, size):
    with pytest.raises(Refused) as refused:
        await talk.client.write_file(talk.id, path, bytes(size))
    return refused.value.status, refused.value.code


async def test_what_does_not_fit_is_named_and_the_rest_is_saved(rig):
    limits = {"saved_mebibytes_per_conversation": 1, "saved_files_per_conversation": 5}
    async with (await rig.broker(**limits)).talk() as talk:
        await talk.client.write_file(talk.id, "a", b"old")
        assert await refusal(talk, "a", MIB + 1) == (413, "conversation_full")
        assert await talk.output(f"cat a; head -c {2 * MIB} /dev/zero > big; touch b") == "old"

        unsaved = (await saved(talk)).unsaved
        sandbox = await rig.sandboxes.get(await rig.sandbox_of(talk))
        assert (unsaved.code, unsaved.count, unsaved.paths) == ("conversation_full", 1, ["big"])
        assert unsaved.until == sandbox.expires_at
        assert (await talk.client.sleep(talk.id)).sandbox == "ready"

        await talk.client.delete_file(talk.id, "big")
        assert (await talk.client.get(talk.id)).unsaved is None

        await talk.command("touch c d e f")
        assert (await saved(talk)).unsaved.code == "too_many_files"
        await rig.sandboxes.delete(sandbox.name)
        assert len(await talk.client.files(talk.id)) == 5
        assert (await talk.client.get(talk.id)).unsaved.until is None


async def test_a_users_limit_covers_all_their_conversations_and_closing_one_makes_room(rig):
    broker = await rig.broker(saved_mebibytes_per_user=1, **QUICK_SWEEP)  # The sweep tries again.
    async with broker.talk("ana") as one, broker.talk("ana") as two:
        await one.client.write_file(one.id, "a", bytes(700_000))
        assert await refusal(two, "a", 700_000) == (413, "user_full")
        await two.command("head -c 700000 /dev/zero > b")
        await shown(two, lambda each: each.unsaved and each.unsaved.code == "user_full")

        await one.client.close(one.id)

        await shown(two, lambda each: each.unsaved is None and each.files_kept_until)


async def test_while_the_store_is_down_uploads_are_refused_and_runs_are_saved_later(
    rig, monkeypatch
):
    async def down(*_arguments):
        raise Unavailable("The bucket does not answer.")

    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:  # The sweep tries again.
        await talk.client.write_file(talk.id, "old", b"")
        with monkeypatch.context() as patch:
            patch.setattr(Draft, "write", down)
            assert await refusal(talk, "folder/upload", 1) == (503, "unavailable")
            await talk.command("echo a > a")
            unsaved = (await shown(talk, lambda each: each.unsaved)).unsaved
            assert (unsaved.code, unsaved.count) == ("save_failed", None)
            assert "The bucket does not answer." in unsaved.message
            assert (await talk.client.sleep(talk.id)).sandbox == "ready"
            with pytest.raises(Refused, match="its saved copy could not be deleted"):
                await talk.client.delete_file(talk.id, "old")

        await shown(talk, lambda each: each.unsaved is None and not each.saving)
        assert [entry.path for entry in await rig.store.saves.entries(talk.id)] == [b"workspace/a"]
        assert await talk.output("ls -A") == "a\n"


async def test_a_runtime_that_cannot_save_still_takes_uploads_and_stays_awake(rig, monkeypatch):
    monkeypatch.setattr(RuntimeConnection, "can_save", False)
    async with (await rig.broker()).talk() as talk:
        await talk.client.write_file(talk.id, "a", b"here")
        assert await talk.output("cat a") == "here"

        awake = await talk.client.sleep(talk.id)

        assert (awake.sandbox, awake.files_kept_until) == ("ready", None)
        assert awake.unsaved.code == "cannot_save"


async def test_a_sandbox_that_was_not_given_the_save_never_replaces_it(rig):
    def as_by_a_released_broker(conversation, _now):
        files = conversation.files.model_copy(update={"holder": "an-earlier-sandbox"})
        return Change(replace(conversation, files=files))

    async with (await rig.broker()).talk() as talk:
        await talk.client.write_file(talk.id, "a", b"precious")
        await rig.store.change(talk.id, as_by_a_released_broker)

        await talk.command("rm a")

        assert (await saved(talk)).unsaved.code == "cannot_save"
        assert await rig.store.saves.entry(talk.id, b"workspace/a")
