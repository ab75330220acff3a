"""What a save holds, and what it sends."""

import asyncio
import mmap
import os
import random
import shutil
from pathlib import Path

import pytest

from agent_runtime import protocol
from agent_runtime.save_protocol import Framer, RemoveFile, Room
from agent_runtime.saving import outgoing, scanning, server, unpacking
from agent_runtime.saving.tree import Stamp, Tree, stamp_of
from mothership.errors import BadRequest, NotFound, Unreachable

LARGE = outgoing.MOST_HELD_FILE_BYTES + 1


def paths(delta):
    return sorted(entry.path.decode() for entry in delta.entries)


async def woken(shelf, new_sandbox, **options):
    sandbox = await new_sandbox(**options)
    await shelf.restore(sandbox)
    return sandbox


async def test_every_kind_of_name_comes_back_as_it_was(sandbox, shelf, new_sandbox):
    work = sandbox.workspace
    (work / "data/empty").mkdir(parents=True)
    (work / "data/a.csv").write_bytes(os.urandom(700_000))
    (work / "data-2").write_text("sorts between a folder and what is in it")
    (work / "hard").hardlink_to(work / "data/a.csv")
    (work / "nothing").touch()
    for name in (b"caf\xe9", b"line\nbreak", b" ", b"-rf", b"%2e", "船".encode() * 85):
        (work / os.fsdecode(name)).write_bytes(name)
    for number, target in enumerate(["data", "/etc/passwd", "../..", "missing", "\udcff" * 300]):
        (work / f"link-{number}").symlink_to(target)
    with (work / "sparse").open("wb") as file:
        file.write(b"start")
        file.truncate(3 << 20)
    (sandbox.home / ".profile").write_text("export A=1")
    os.utime(work / "nothing", ns=(0, -123_456_789_000))
    (work / "hard").chmod(0o4751)
    (work / "data").chmod(0o555)

    await shelf.save(sandbox)
    later = await woken(shelf, new_sandbox)

    assert later.files() == sandbox.files()
    assert (later.workspace / "sparse").stat().st_blocks * 512 < 1 << 20
    assert (await shelf.save(later)).changes_nothing


async def test_a_tree_is_saved_as_deep_as_a_path_can_go(sandbox, shelf, new_sandbox):
    fd = os.open(sandbox.workspace, os.O_RDONLY)
    for _ in range(450):
        os.mkdir("123456789", dir_fd=fd)
        parent, fd = fd, os.open("123456789", os.O_RDONLY, dir_fd=fd)
        os.close(parent)
    os.close(fd)

    unsaved = (await shelf.save(sandbox)).unsaved
    later = await woken(shelf, new_sandbox)

    assert (unsaved.code, unsaved.count, len(shelf.entries)) == ("path_too_long", 1, 419)
    assert len(later.files()["workspace"]) == 419


async def test_a_link_is_never_followed_and_a_pipe_is_skipped(sandbox, shelf, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_text("secret")
    (sandbox.workspace / "folder").symlink_to(tmp_path / "outside")
    (sandbox.workspace / "file").symlink_to(tmp_path / "outside/secret")
    os.mkfifo(sandbox.workspace / "pipe")

    delta = await shelf.save(sandbox)

    assert (paths(delta), delta.unsaved) == (["workspace/file", "workspace/folder"], None)
    assert shelf.contents == {}


async def test_what_every_sandbox_has_is_saved_only_once_it_is_changed(new_sandbox, shelf):
    sandbox = await new_sandbox(with_python=True)
    (sandbox.home / ".harness").mkdir()
    (sandbox.home / ".harness/token").write_text("private")
    assert (await shelf.save(sandbox)).changes_nothing

    (sandbox.home / "python/bin/pip").write_text("newer")
    (sandbox.home / "python/lib64").unlink()
    (sandbox.home / "python/lib64").mkdir()
    (sandbox.home / "python/include").chmod(0o700)
    shutil.rmtree(sandbox.home / "python/lib")
    (sandbox.home / "python/lib").symlink_to("lib64")
    changed = ["", "/bin", "/bin/pip", "/include", "/lib", "/lib64"]
    assert paths(await shelf.save(sandbox)) == [f"home/python{each}" for each in changed]

    later = await woken(shelf, new_sandbox, with_python=True)
    before, after = sandbox.files()["home"], later.files()["home"]
    assert all(before[f"python{each}"] == after[f"python{each}"] for each in changed)
    assert (later.home / "python/bin/agent").exists()
    assert (await shelf.save(later)).changes_nothing


async def test_a_large_file_is_not_open_while_it_is_sent(sandbox, shelf, monkeypatch):
    """Or deleting it would not make room on a full disk until the save had ended."""
    large = sandbox.workspace / "large"
    large.write_bytes(os.urandom(LARGE))
    add, was_open = Framer.add, []

    def noting_if_open(framer, chunk):
        was_open.append(large in (fd.resolve() for fd in Path("/proc/self/fd").iterdir()))
        return add(framer, chunk)

    monkeypatch.setattr(Framer, "add", noting_if_open)
    await shelf.save(sandbox)

    assert shelf.holds("workspace/large") == large.read_bytes()
    assert set(was_open) == {False}


async def test_only_what_changed_is_read_and_sent(sandbox, shelf, new_sandbox, monkeypatch):
    (sandbox.workspace / "large").write_bytes(os.urandom(LARGE))
    await shelf.save(sandbox)
    await shelf.upload(sandbox, "upload", os.urandom(500_000))
    read, sizes = Tree.read, []

    def noting_size(tree, path):
        fd = read(tree, path)
        sizes.append(os.fstat(fd).st_size)
        return fd

    monkeypatch.setattr(Tree, "read", noting_size)

    (sandbox.workspace / "small").write_text("12345")
    assert paths(await shelf.save(sandbox)) == ["workspace/small"]
    later = await woken(shelf, new_sandbox)
    (later.workspace / "small").write_text("123456")
    assert paths(await shelf.save(later)) == ["workspace/small"]
    assert sizes == [5, 6]

    (later.workspace / "large").rename(later.workspace / "moved")
    assert ((await shelf.save(later)).removed, shelf.received) == ([b"workspace/large"], 0)


async def test_a_write_that_keeps_size_and_time_is_noticed(sandbox, shelf, monkeypatch):
    """With the change time hidden, this is a second write within one tick of the clock."""
    monkeypatch.setattr(scanning.Watcher, "start", lambda _: False)
    monkeypatch.setattr("agent_runtime.saving.scanning.stamp_of", lambda _: Stamp(2**62, 0, 0, 0))
    for text in ("one", "two"):
        (sandbox.workspace / "a").write_text(text)
        os.utime(sandbox.workspace / "a", (1, 1))
        await shelf.save(sandbox)
        assert shelf.holds("workspace/a") == text.encode()


async def test_a_thorough_save_finds_a_write_through_a_memory_map(sandbox, shelf):
    (sandbox.workspace / "a").write_bytes(bytes(LARGE))
    with (sandbox.workspace / "a").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[0] = 1
        await shelf.save(sandbox)
        memory[0] = 2
        await shelf.save(sandbox, thorough=True)
    assert shelf.holds("workspace/a")[0] == 2


async def test_a_file_that_changes_during_a_save_does_not_hold_up_the_rest(sandbox, shelf):
    work = sandbox.workspace
    (work / "rewritten").write_text("first")
    await shelf.save(sandbox)
    for name in ("rewritten", "deleted", "shortened", "now-a-link", "log", "steady"):
        (work / name).write_bytes(name.encode().ljust(LARGE))
    (work / "counter").write_text("1")

    def meddle():
        (work / "rewritten").write_bytes(b"x" * LARGE)
        (work / "shortened").write_text("x")
        (work / "now-a-link").rename(work / "elsewhere")
        (work / "now-a-link").symlink_to("elsewhere")
        (work / "deleted").unlink()
        (work / "counter").write_text("2")
        with (work / "log").open("a") as log:
            log.write("more")

    delta = await shelf.save(sandbox, after_offer=meddle)

    assert paths(delta) == ["workspace/counter", "workspace/log", "workspace/steady"]
    assert (delta.unsaved.code, delta.unsaved.count) == ("changing", 4)
    assert shelf.holds("workspace/rewritten") == b"first"
    assert (await shelf.save(sandbox)).unsaved is None
    assert shelf.holds("workspace/rewritten") == b"x" * LARGE


@pytest.mark.parametrize("busy", ["live.db", "live.db-wal"])
async def test_a_database_and_its_journal_are_saved_together_or_not_at_all(sandbox, shelf, busy):
    names = ("live.db", "live.db-wal", "other")
    for name in names:
        (sandbox.workspace / name).write_text("old")
    await shelf.save(sandbox)
    for name in names:
        (sandbox.workspace / name).write_bytes(name.encode().ljust(LARGE))

    delta = await shelf.save(
        sandbox, after_offer=lambda: (sandbox.workspace / busy).write_text("x")
    )

    assert (paths(delta), delta.unsaved.paths) == (["workspace/other"], [busy])
    assert paths(await shelf.save(sandbox)) == ["workspace/live.db", "workspace/live.db-wal"]


async def test_after_a_lost_acknowledgement_the_whole_list_is_sent(sandbox, shelf, new_sandbox):
    (sandbox.workspace / "kept").write_text("kept")
    await shelf.save(sandbox)
    (sandbox.workspace / "brief").write_text("brief")
    await shelf.save(sandbox, acknowledge=False)
    (sandbox.workspace / "brief").unlink()

    delta = await shelf.save(sandbox)

    assert (delta.whole, paths(delta), shelf.received) == (True, ["workspace/kept"], 0)
    assert (await shelf.save(sandbox)).changes_nothing


async def test_a_stalled_broker_is_given_up_on_and_the_next_is_kept_waiting(
    sandbox, shelf, monkeypatch
):
    monkeypatch.setattr(server, "HEARTBEAT_SECONDS", 0.05)
    (sandbox.workspace / "a").write_text("a")
    request = server.Save(base=0, room=shelf.room)
    async with sandbox.connect() as stalled:
        await stalled.ping()
        with monkeypatch.context() as impatient:
            impatient.setattr(server, "SILENCE_SECONDS", 0.1)
            await stalled.send(request)
            while (await stalled.receive(server.Offer)).more:
                pass
        await shelf.save(sandbox)
        with pytest.raises(Unreachable):
            await stalled.ping()
    assert shelf.holds("workspace/a") == b"a"


@pytest.mark.parametrize("after_waking", [False, True])
async def test_a_closed_memory_map_is_saved_though_no_time_shows_it(
    sandbox, shelf, new_sandbox, monkeypatch, after_waking
):
    """In a tmpfs, a write to a page that was read first leaves the file's times as they were."""

    def timeless(found):
        return Stamp(0, 0, found.st_size, found.st_ino)

    monkeypatch.setattr(scanning, "stamp_of", timeless)
    monkeypatch.setattr(unpacking, "stamp_of", timeless)
    (sandbox.workspace / "a").write_text("old")
    (sandbox.workspace / "twin").hardlink_to(sandbox.workspace / "a")
    await shelf.save(sandbox)
    sandbox = await woken(shelf, new_sandbox) if after_waking else sandbox
    with (sandbox.workspace / "a").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:] = b"new"

    await shelf.save(sandbox)

    assert shelf.holds("workspace/a") == b"new"
    assert shelf.holds("workspace/twin") == (sandbox.workspace / "twin").read_bytes()


async def test_a_file_that_moves_under_a_scan_is_not_lost(sandbox, shelf, monkeypatch):
    await shelf.upload(sandbox, "in/a", b"a")
    list_folder = scanning._Walk._list

    def move_first(walk, folder):
        if folder == b"workspace/in" and (sandbox.workspace / "in/a").exists():
            (sandbox.workspace / "in/a").rename(sandbox.workspace / "a")
        return list_folder(walk, folder)

    monkeypatch.setattr(scanning._Walk, "_list", move_first)
    delta = await shelf.save(sandbox, thorough=True)

    assert (delta.removed, shelf.holds("workspace/a")) == ([b"workspace/in/a"], b"a")


async def test_without_a_watcher_every_name_is_scanned(sandbox, shelf, monkeypatch):
    monkeypatch.setattr(scanning.Watcher, "start", lambda _: False)
    for text in ("first", "second"):
        (sandbox.workspace / "a").write_text(text)
        await shelf.save(sandbox)
        assert shelf.holds("workspace/a") == text.encode()


async def test_a_small_change_among_many_files_looks_at_few(sandbox, shelf, monkeypatch):
    work = sandbox.workspace
    (work / "many").mkdir()
    for number in range(300):
        (work / f"many/{number}").touch()
    await shelf.save(sandbox)
    looked_at = []
    monkeypatch.setattr(scanning, "stamp_of", lambda found: looked_at.append(1) or stamp_of(found))

    (work / "many/1").write_text("changed")
    (work / "many/2").unlink()
    (work / "many/3").rename(work / "moved")
    (work / "new/inner").mkdir(parents=True)
    await shelf.upload(sandbox, "many/up", b"up", keep_existing=True)
    (work / "new/inner/late").write_text("late")
    await shelf.save(sandbox)

    assert len(looked_at) < 100
    assert {path.decode() for path in shelf.entries} == {
        f"workspace/{path}" for path in sandbox.files()["workspace"]
    }
    assert (await shelf.save(sandbox, thorough=True)).changes_nothing


@pytest.mark.parametrize("link_stays", [True, False])
async def test_a_write_through_a_hard_link_is_noticed(sandbox, shelf, link_stays):
    (sandbox.workspace / "a").write_text("old")
    await shelf.save(sandbox)
    (sandbox.workspace / "b").hardlink_to(sandbox.workspace / "a")
    (sandbox.workspace / "b").write_text("new")
    if not link_stays:
        (sandbox.workspace / "b").unlink()

    await shelf.save(sandbox)

    assert shelf.holds("workspace/a") == b"new"


async def test_no_change_is_missed_when_the_kernel_drops_events(sandbox, shelf):
    await shelf.upload(sandbox, "first", b"first")
    most = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with (sandbox.home / "a").open("wb", 0) as a, (sandbox.home / "b").open("wb", 0) as b:
        for file in (a, b) * (most // 2):
            file.write(b"x")
    (sandbox.workspace / "late").write_text("late")

    await shelf.save(sandbox)

    assert shelf.holds("workspace/late") == b"late"


async def test_what_was_left_out_is_saved_once_there_is_room(sandbox, shelf):
    (sandbox.workspace / "a").write_text("12345")
    roomy, shelf.room = shelf.room, Room(size=4, entries=9)
    assert (await shelf.save(sandbox)).unsaved.paths == ["a"]
    shelf.room = roomy
    assert paths(await shelf.save(sandbox)) == ["workspace/a"]


async def test_random_changes_and_failures_always_restore_exactly(new_sandbox, shelf):
    """A sandbox's first save scans everything, and later ones only what was touched."""
    chance = random.Random(16)
    sandbox = await new_sandbox()
    for _ in range(30):
        for _ in range(3):
            await asyncio.to_thread(change_something, sandbox, chance)
        await shelf.save(sandbox, acknowledge=chance.random() < 0.8)
        later = await woken(shelf, new_sandbox)
        assert later.files() == sandbox.files()
        sandbox = later if chance.random() < 0.15 else sandbox


def change_something(sandbox, chance):
    """Remove or replace one of a few names, so that paths often change their kind."""
    path = chance.choice([sandbox.workspace, sandbox.home]) / chance.choice("ab")
    while path.is_dir() and not path.is_symlink() and chance.random() < 0.8:
        path /= chance.choice("abc")
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    match chance.choice(["file", "file", "folder", "folder", "link", "nothing"]):
        case "file":
            path.write_text(chance.choice(["", "x", "y", "zz"]))
        case "folder":
            path.mkdir()
        case "link":
            path.symlink_to(chance.choice(["a", "..", "nowhere"]))


async def test_a_sleeping_workspace_lists_what_a_live_one_does(sandbox, shelf):
    (sandbox.workspace / "a").mkdir()
    for name in ("a/b", "a-b", "é", "\udcff", "new\nline", "z"):
        (sandbox.workspace / name).write_text("x")
    (sandbox.workspace / "link").symlink_to("z")
    (sandbox.home / "private").write_text("x")
    await shelf.save(sandbox)

    async with sandbox.connect() as runtime:
        await runtime.send(protocol.ListFiles())
        live = (await runtime.receive(protocol.Listing)).files

    assert [file.path for file in live] == ["a-b", "a/b", "z", "é"]
    assert list(filter(None, (entry.listed() for entry in sorted(shelf.entries.values())))) == live


async def test_a_file_is_removed_but_never_through_a_link(sandbox):
    (sandbox.workspace / "a").write_text("a")
    (sandbox.home / "b").write_text("b")
    (sandbox.workspace / "home").symlink_to(sandbox.home)

    async def remove(path):
        async with sandbox.connect() as runtime:
            await runtime.send(RemoveFile(path=path))
            await runtime.receive(protocol.Done)

    await remove("a")
    with pytest.raises(NotFound):
        await remove("a")
    with pytest.raises(BadRequest, match="not followed"):
        await remove("home/b")
    assert (sandbox.home / "b").exists()
