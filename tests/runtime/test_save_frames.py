"""The broker's end of a save refuses each list that is malformed or past its bounds."""

import itertools

import pytest

from agent_runtime import save_protocol
from agent_runtime.save_protocol import Changes, Entry, Room, Save, pages
from mothership.errors import SandboxFailed
from mothership.limits import FrameAllowance
from mothership.sandboxes import transfers
from mothership.sandboxes.connection import RuntimeConnection
from tests.runtime.saving import free
from tests.support.save_frames import changes, entry, offer

HASH = "a" * 64


class Socket:
    def __init__(self, frames):
        self.frames, self._sent = FrameAllowance(), iter(frames)

    async def send(self, _frame):
        pass

    async def recv(self):
        return next(self._sent)


async def receive(frames, entries=3):
    request = Save(base=0, room=Room(size=100, entries=entries))
    incoming = transfers.IncomingSave(RuntimeConnection(Socket(frames)), request, free)
    async for _content, _chunks in incoming.contents(await incoming.offer()):
        pass
    return await incoming.delta()


BAD_CHANGES = {
    "a path that climbs": (changes(entry(b"workspace/../etc")), "plain names"),
    "an absolute path": (changes(entry(b"/etc/passwd")), "inside the workspace"),
    "a root": (changes(entry(b"home", "folder")), "inside the workspace"),
    "a NUL": (changes(removed=[b"workspace/a\0"]), "plain names"),
    "a long name": (changes(entry(b"home/" + b"a" * 256)), "255 bytes"),
    "a long path": (changes(entry(b"home" + b"/a" * 2100)), "at most 4200"),
    "a device": (changes(entry(kind="device")), "'file', 'folder' or 'link'"),
    "a mode with a type": (changes(entry(mode=0o20644)), "4095"),
    "a size without a hash": (changes(entry(size=1)), "a size and a hash"),
    "a folder with contents": (changes(entry(kind="folder", size=1, sha256=HASH)), "and a hash"),
    "a negative size": (changes(entry(size=-1)), "greater than or equal"),
    "a link without a target": (changes(entry(kind="link")), "a link has a target"),
    "a path twice": (changes(entry(), removed=[b"workspace/a"]), "twice"),
    "too many bytes": (changes(entry(size=101, sha256=HASH)), "room"),
    "too many names": (changes(*(entry(b"home/%d" % n) for n in range(4))), "room"),
    "too many removed": (changes(removed=[b"home/%d" % n for n in range(4)]), "room"),
    "an escape for the user's terminal": (
        changes(unsaved={"code": "no_room", "count": 1, "paths": ["\x1b[2J"]}),
        "pattern",
    ),
}
BAD_SAVES = {
    **{case: ([offer(), frame], cause) for case, (frame, cause) in BAD_CHANGES.items()},
    "a huge file": ([offer([HASH, 1 << 60])], "room"),
    "a hash that is a path": ([offer(["../" * 21 + "a", 1])], "pattern"),
    "one hash at two sizes": ([offer([HASH, 1], [HASH, 2])], "twice"),
    "more bytes than offered": ([offer([HASH, 1]), b"ab"], "size that was announced"),
    "fewer bytes than offered": ([offer([HASH, 2]), b"a", changes()], "out of turn"),
    "empty frames": ([offer([HASH, 1]), b""], "size that was announced"),
    "an endless offer": (itertools.repeat(offer(more=True)), "does not end"),
    "endless changes": (
        itertools.chain([offer()], itertools.repeat(changes(more=True))),
        "does not end",
    ),
    "a file said to exist, unasked": (['{"type": "done", "existed": true}'], "out of turn"),
}


@pytest.mark.parametrize("case", BAD_SAVES)
async def test_a_malformed_save_is_refused_with_its_cause(case):
    frames, cause = BAD_SAVES[case]
    with pytest.raises(SandboxFailed, match="BrokenProtocol") as refused:
        await receive(frames)
    assert cause in str(refused.value)


async def test_long_paths_are_cut_off_at_their_total(monkeypatch):
    monkeypatch.setattr(transfers, "MAX_LIST_BYTES", 10_000)
    links = (
        changes(entry(b"home/%d" % n, "link", target=b"t" * 4000), more=True) for n in range(3)
    )
    with pytest.raises(SandboxFailed, match="room"):
        await receive([offer(), *links], entries=100)


@pytest.mark.parametrize("names", [1, 2, 16])
async def test_the_fullest_honest_page_fits_a_frame(names):
    most = save_protocol.MAX_INTEGER
    paths = (
        b"workspace/%04d" % n + (b"/" + b"n" * 116 * min(names, 2)) * names for n in range(1001)
    )
    entries = [Entry(path, "file", 0o7777, -most, most, HASH) for path in paths]
    page, _ = next(pages(entries, lambda each: each.list_bytes))
    frame = Changes(entries=page, removed=[]).model_dump_json()

    assert len(frame) <= save_protocol.MAX_SAVE_FRAME_BYTES
    assert (await RuntimeConnection(Socket([frame])).receive(Changes)).entries == page
