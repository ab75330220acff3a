"""What is saved when not everything fits, and what becomes of an upload that does not."""

import pytest

from agent_runtime import protocol
from agent_runtime.save_protocol import Entry, Offer, Room, Save
from agent_runtime.saving import scanning
from agent_runtime.saving.fitting import Limits, Usage, refuse
from mothership.errors import BadRequest, FileExists, TooLarge
from tests.support.talking import eventually


async def test_saved_files_keep_their_room_and_the_small_new_ones_get_the_rest(sandbox, shelf):
    shelf.room, work = Room(size=100, entries=100), sandbox.workspace
    (work / "outgrown").write_text("o" * 10)
    (work / "growing").write_text("g" * 10)
    await shelf.save(sandbox)
    for name, size in {"outgrown": 200, "growing": 70, "small": 5, "medium": 16}.items():
        (work / name).write_text("x" * size)
    with (sandbox.home / "huge\x1b").open("wb") as file:
        file.truncate(1 << 40)

    unsaved = (await shelf.save(sandbox)).unsaved

    sizes = {path: entry.size for path, entry in shelf.entries.items()}
    assert sizes == {b"workspace/outgrown": 10, b"workspace/growing": 70, b"workspace/small": 5}
    assert (unsaved.code, unsaved.count) == ("no_room", 3)
    assert sorted(unsaved.paths) == ["medium", "outgrown", "~/huge\ufffd"]

    (work / "outgrown").unlink()
    (sandbox.home / "huge\x1b").unlink()
    assert (await shelf.save(sandbox)).unsaved is None
    assert shelf.holds("workspace/medium") == b"x" * 16


async def test_a_moved_file_keeps_its_room(sandbox, shelf):
    shelf.room, work = Room(size=100, entries=100), sandbox.workspace
    await shelf.upload(sandbox, "upload", b"u" * 70)
    (work / "raw").mkdir()
    (work / "upload").rename(work / "raw/upload")
    (work / "scratch").write_text("s" * 50)

    with pytest.raises(TooLarge):
        await shelf.upload(sandbox, "another", b"a" * 40)
    assert (await shelf.save(sandbox)).unsaved.paths == ["scratch"]
    assert shelf.holds("workspace/raw/upload") == b"u" * 70


async def test_an_upload_has_its_folders_when_the_scan_takes_no_more(sandbox, shelf, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_NEW_NAMES", 1)
    await shelf.upload(sandbox, "a/b/c/d", b"d")
    assert len(shelf.entries) == 4


async def test_a_folder_that_became_a_file_without_room_does_not_come_back(sandbox, shelf):
    shelf.room = Room(size=10, entries=10)
    (sandbox.workspace / "a").mkdir()
    await shelf.save(sandbox)
    (sandbox.workspace / "a").rmdir()
    (sandbox.workspace / "a").write_text("x" * 11)

    assert (await shelf.save(sandbox)).unsaved.paths == ["a"]
    assert shelf.entries == {}


async def test_a_crowd_of_names_does_not_push_out_someones_work(sandbox, shelf, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_ENTRIES", 30)
    shelf.room = Room(size=1000, entries=20)
    for folder in ("cache", "results"):
        (sandbox.workspace / folder).mkdir()
    for number in range(100):
        (sandbox.workspace / f"cache/{number}").touch()
    (sandbox.workspace / "results/report.md").write_text("Findings")

    unsaved = (await shelf.save(sandbox)).unsaved

    assert shelf.holds("workspace/results/report.md") == b"Findings"
    assert (unsaved.code, unsaved.count, len(unsaved.paths)) == ("too_many_files", 83, 10)


def test_a_save_is_never_larger_than_the_disk_that_it_is_restored_to():
    """Hard links and sparse files come back as full copies."""
    files = [Entry(path, "file", 0o644, 0, 5000) for path in (b"workspace/a", b"home/b")]
    most = Usage(entries=9, list_bytes=99, size=99_999, workspace_disk=12_288, home_disk=12_288)
    assert refuse(files, {}, Usage(), Limits(most, one_disk=False)) == {}
    assert refuse(files, {}, Usage(), Limits(most, one_disk=True)) == {b"workspace/a": "no_room"}


async def test_an_upload_is_saved_before_other_new_files(sandbox, shelf, new_sandbox):
    shelf.room = Room(size=100, entries=100)
    (sandbox.workspace / "small").write_text("x" * 20)

    delta = await shelf.upload(sandbox, "in/a.csv", b"u" * 90)

    assert shelf.holds("workspace/in/a.csv") == (sandbox.workspace / "in/a.csv").read_bytes()
    assert sorted(shelf.entries) == [b"workspace/in", b"workspace/in/a.csv"]
    assert delta.unsaved.paths == ["small"]


@pytest.mark.parametrize(
    ("path", "size", "options", "error", "code"),
    [
        ("old", 101, {}, TooLarge, "no_room_to_save"),
        ("new/folders/a", 1, {}, TooLarge, "too_many_to_save"),
        ("old", 1, {"keep_existing": True}, FileExists, "file_exists"),
        ("folder", 1, {}, BadRequest, "bad_path"),
    ],
)
async def test_a_refused_upload_changes_nothing(sandbox, shelf, path, size, options, error, code):
    shelf.room = Room(size=100, entries=4)
    (sandbox.workspace / "folder").mkdir()
    await shelf.upload(sandbox, "old", b"old", keep_existing=True)
    before = sandbox.files()

    with pytest.raises(error) as refused:
        await shelf.upload(sandbox, path, b"x" * size, **options)

    assert refused.value.code == code
    assert (await shelf.save(sandbox)).changes_nothing
    assert (sandbox.files(), shelf.number) == (before, 1)


async def test_an_upload_is_hidden_until_it_is_committed_and_goes_if_it_is_not(sandbox, shelf):
    async def has_draft():
        return any(sandbox.workspace.glob("in/.partial-*"))

    async def is_empty():
        return not any(sandbox.workspace.iterdir())

    async with sandbox.connect() as upload, sandbox.connect() as listing:
        await upload.send(protocol.WriteFile(path="in/a"))
        await upload.send(b"a")
        await eventually(has_draft)
        await listing.send(protocol.ListFiles())
        assert (await listing.receive(protocol.Listing)).files == []
        await shelf.save(sandbox)
        assert shelf.contents == {}
        await upload.send(Save(base=shelf.number, room=shelf.room))
        await upload.receive(Offer)
    await eventually(is_empty)
