"""A restore is whole and verified, or the sandbox can never replace the save."""

import pytest

from agent_runtime.harness import Restoration
from agent_runtime.save_protocol import Entries, Entry, Restore
from mothership.errors import SandboxFailed
from tests.support.talking import eventually


@pytest.fixture
async def saved(new_sandbox, shelf):
    first = await new_sandbox()
    (first.workspace / "data").mkdir()
    (first.workspace / "data/a").write_text("alpha")
    (first.workspace / "link").symlink_to("data")
    await shelf.save(first)
    return first.files()


async def test_a_sandbox_that_has_not_restored_cannot_replace_the_save(saved, sandbox, shelf):
    with pytest.raises(SandboxFailed, match="must not replace"):
        await shelf.save(sandbox)


async def test_damaged_contents_fail_the_restore_and_every_save(saved, sandbox, shelf):
    shelf.contents = dict.fromkeys(shelf.contents, b"alpho")

    with pytest.raises(SandboxFailed, match="checksum") as failure:
        await shelf.restore(sandbox)

    assert (failure.value.code, sandbox.restoration) == ("restore_failed", Restoration())
    shelf.number = 0
    with pytest.raises(SandboxFailed, match="must not replace"):
        await shelf.save(sandbox)


async def test_another_broker_finishes_a_restore_and_a_late_one_changes_nothing(
    saved, sandbox, shelf
):
    async def has_begun():
        return (sandbox.workspace / "data/a").exists()

    async with sandbox.connect() as dying:
        await dying.send(Restore(number=shelf.number))
        await dying.send(Entries(entries=list(shelf.entries.values())))
        await dying.send(b"al")
        await eventually(has_begun)
    await shelf.restore(sandbox, incomplete=True)
    assert sandbox.files() == saved
    assert sandbox.restoration == Restoration(has_files=True, incomplete=True)

    (sandbox.workspace / "data/a").write_text("newer")
    await shelf.restore(sandbox)
    assert (sandbox.workspace / "data/a").read_text() == "newer"


async def test_a_sandbox_in_use_is_not_overwritten(saved, sandbox, shelf):
    await type(shelf)().upload(sandbox, "data/a", b"newer")
    shelf.number = 7
    with pytest.raises(SandboxFailed, match="already in use"):
        await shelf.restore(sandbox)
    assert (sandbox.workspace / "data/a").read_text() == "newer"


async def test_a_folder_that_the_list_lacks_is_made(saved, sandbox, shelf):
    del shelf.entries[b"workspace/data"]
    await shelf.restore(sandbox)
    assert (sandbox.workspace / "data/a").read_text() == "alpha"


async def test_nothing_is_written_through_a_link(sandbox, shelf, tmp_path):
    (tmp_path / "outside").mkdir()
    link = Entry(b"workspace/out", "link", 0o777, 0, target=bytes(tmp_path / "outside"))
    shelf.number = 1
    shelf.entries = {e.path: e for e in (link, Entry(b"workspace/out/planted", "file", 0o644, 0))}

    with pytest.raises(SandboxFailed, match="could not be written"):
        await shelf.restore(sandbox)

    assert list((tmp_path / "outside").iterdir()) == []
