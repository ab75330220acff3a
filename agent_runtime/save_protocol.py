"""The messages with which the broker saves a sandbox's files, and restores them in another.

A *save* is a list of entries, and the contents of its files by hash. The runtime sends only what
differs from the broker's current save::

    broker: Save    runtime: Offer...    broker: Want...    runtime: contents, Changes...
    broker: Saved

Contents come before the list, because a file may change or vanish after it was offered. The
runtime then leaves that change out of the list, and the rest is still saved. To restore::

    broker: Restore, Entries..., contents    runtime: Done

A long list comes in pages, each of which says whether `more` follow. Contents are joined into one
stream of binary frames, which the announced sizes divide again.

A runtime of the first release knows none of this, and refuses unknown fields. So a runtime that can
save says so in `FEATURES_HEADER` of its WebSocket handshake, which a released broker ignores.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, ConfigDict, Field

from agent_runtime.protocol import FILE_CHUNK_BYTES, MAX_INTEGER, File, Model, listed_file

FEATURES_HEADER = "Mothership-Features"
SAVING = "saving"

WORKSPACE, HOME = b"workspace", b"home"
"""The first name of every entry's path. The two folders themselves have no entry."""

MAX_ENTRIES = 100_000
MAX_PATH_BYTES = 4200  # The longest path of an upload fits, in any script.
MAX_NAME_BYTES = 255
MAX_TARGET_BYTES = 4095
MAX_LIST_BYTES = 16 << 20
"""The most that the paths and link targets of one save may take together."""
MAX_PAGE_ITEMS = 1000
MAX_PAGE_BYTES = 128 << 10
"""The paths and link targets of one page. With this bound, a page fits `MAX_SAVE_FRAME_BYTES`."""
MAX_SAVE_FRAME_BYTES = 512 << 10
MAX_UNSAVED_PATHS = 10
MAX_SHOWN_PATH_CHARS = 200

T = TypeVar("T")


def _plain_path(path: bytes) -> bytes:
    root, *names = path.split(b"/")
    if root not in (WORKSPACE, HOME) or not names:
        raise ValueError("a path must be inside the workspace or the home folder")
    if b"\0" in path or not {b"", b".", b".."}.isdisjoint(names):
        raise ValueError("a path must be made of plain names")
    if max(map(len, names)) > MAX_NAME_BYTES:
        raise ValueError(f"a name may have {MAX_NAME_BYTES} bytes at most")
    return path


SavedPath = Annotated[bytes, Field(max_length=MAX_PATH_BYTES), AfterValidator(_plain_path)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=MAX_INTEGER)]
Kind = Literal["file", "folder", "link"]


class Entry(NamedTuple):
    """One name in a save. It is a tuple, and not a model, because a save may have 100,000."""

    path: SavedPath
    """Such as `workspace/data/a.csv`. A name need not be UTF-8."""
    kind: Kind
    mode: Annotated[int, Field(ge=0, le=0o7777)]
    mtime_ns: Annotated[int, Field(ge=-MAX_INTEGER, le=MAX_INTEGER)]
    size: Count = 0
    """Zero for a folder or a link."""
    sha256: Sha256 | None = None
    """Only a file that is not empty has one."""
    target: Annotated[bytes, Field(min_length=1, max_length=MAX_TARGET_BYTES)] | None = None
    """Only a link has one. It is text to the broker, and may point anywhere."""

    @property
    def list_bytes(self) -> int:
        """What it counts against `MAX_LIST_BYTES`."""
        return len(self.path) + len(self.target or b"")

    def listed(self) -> File | None:
        """Return it as a live workspace would list it, or None if that would leave it out."""
        root, _, path = self.path.partition(b"/")
        if root != WORKSPACE or self.kind != "file":
            return None
        return listed_file(path.decode(errors="surrogateescape"), self.size, self.mtime_ns)


def _fits_its_kind(entry: Entry) -> Entry:
    if (entry.sha256 is not None) != (entry.size > 0) or (entry.size and entry.kind != "file"):
        raise ValueError("a file that is not empty has a size and a hash, and nothing else has")
    if (entry.target is not None) != (entry.kind == "link") or b"\0" in (entry.target or b""):
        raise ValueError("a link has a target without NUL, and nothing else has one")
    return entry


class Content(NamedTuple):
    """The bytes of one or more files."""

    sha256: Sha256
    size: Annotated[int, Field(ge=1, le=MAX_INTEGER)]


CheckedEntry = Annotated[Entry, AfterValidator(_fits_its_kind)]
Page = Annotated[list[T], Field(max_length=MAX_PAGE_ITEMS, fail_fast=True)]


class SaveModel(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Room(SaveModel):
    """What the whole new save may hold, with all that is saved already."""

    size: Count
    """The sum of its files' sizes. Equal contents count each time, as they do once restored."""
    entries: Annotated[int, Field(ge=0, le=MAX_ENTRIES)]


UnsavedCode = Literal["no_room", "too_many_files", "path_too_long", "unreadable", "changing"]


class Unsaved(SaveModel):
    """What a save lacks, or holds in an older version."""

    code: UnsavedCode
    """If there are several causes, the one that comes first in `UnsavedCode`."""
    count: Annotated[int, Field(ge=1, lt=2**31)]
    paths: Annotated[
        list[Annotated[str, Field(pattern=r"^\P{C}+$", max_length=MAX_SHOWN_PATH_CHARS)]],
        Field(max_length=MAX_UNSAVED_PATHS, fail_fast=True),
    ]
    """Some of them, for people to read: `data/a.csv` in the workspace, `~/a.csv` in home."""


# Saving


class Save(SaveModel):
    """Send what differs from the save `base`. Answered by `Offer`.

    It may take the place of a `Poll`, so that the save after a run needs no new connection.

    It may also end a `WriteFile` in place of `Done`. The upload is then part of the save, and
    appears in the workspace only after `Saved`, which the runtime answers with `Done`. If the path
    is taken and must be kept, that `Done` comes at once, in place of the `Offer`.
    """

    type: Literal["save"] = "save"
    base: Count
    """The number of the conversation's current save, or 0 if it has none."""
    room: Room
    thorough: bool = False
    """Read every file. A write through a memory map may leave a file's times as they were."""
    keep_existing: bool = False
    """At the end of a `WriteFile`: do not replace a file."""


class Offer(SaveModel):
    """Contents that the broker may lack, each once. Unless it is empty, `Want` answers it."""

    type: Literal["offer"] = "offer"
    contents: Page[Content]
    more: bool = False


class Want(SaveModel):
    """The offered contents to send, in this order.

    Each takes exactly its offered size. If its file has changed since, the hash does not match.
    """

    type: Literal["want"] = "want"
    hashes: Page[Sha256]
    more: bool = False


class Changes(SaveModel):
    """How the new save differs from the base. `whole` and `unsaved` count on the last page."""

    type: Literal["changes"] = "changes"
    entries: Page[CheckedEntry]
    removed: Page[SavedPath]
    """Every path that is gone, also each of those inside a folder that is gone."""
    more: bool = False
    whole: bool = False
    """The runtime does not know the base, so the entries replace all of it."""
    unsaved: Unsaved | None = None


class Saved(SaveModel):
    """The changes are committed. If this is lost, the runtime's next list is `whole`."""

    type: Literal["saved"] = "saved"
    number: Count


# Restoring


class Restore(SaveModel):
    """Unpack a save, before the sandbox's first run or upload. Answered by `Done`.

    `Entries` follow, and then the contents in the order of `contents_of`. It may be repeated, in
    case a broker died during or after the first.
    """

    type: Literal["restore"] = "restore"
    number: Count
    incomplete: bool = False
    """Some files of the last sandbox were not saved. The model is told."""


class Entries(SaveModel):
    """A page of a save's entries, which may come in any order."""

    type: Literal["entries"] = "entries"
    entries: Page[CheckedEntry]
    more: bool = False


class RemoveFile(SaveModel):
    """Delete one file of the workspace. Answered by `Done`."""

    type: Literal["remove"] = "remove"
    path: str


def workspace_path(path: str) -> bytes:
    """Return the path that a file of the workspace has in a save."""
    return WORKSPACE + b"/" + path.encode()


def contents_of(entries: Iterable[Entry]) -> list[Content]:
    """List each content once, in the order in which the entries first name it."""
    return list(dict.fromkeys(Content(each.sha256, each.size) for each in entries if each.sha256))


def pages(
    items: Iterable[T], list_bytes: Callable[[T], int] = lambda _item: 0
) -> Iterator[tuple[list[T], bool]]:
    """Yield at least one page of the items, each with whether more follow."""
    page: list[T] = []
    size = 0
    for item in items:
        if len(page) == MAX_PAGE_ITEMS or size + list_bytes(item) > MAX_PAGE_BYTES:
            yield page, True
            page, size = [], 0
        page.append(item)
        size += list_bytes(item)
    yield page, False


class Framer:
    """Cuts a stream of contents into full frames, so that many small files take few."""

    def __init__(self) -> None:
        self._pieces: list[memoryview] = []
        self._room = FILE_CHUNK_BYTES

    def add(self, chunk: bytes) -> Iterator[bytes]:
        """Yield the frames that this chunk completes."""
        rest = memoryview(chunk)
        while rest:
            piece, rest = rest[: self._room], rest[self._room :]
            self._pieces.append(piece)
            self._room -= len(piece)
            if not self._room:
                yield from self.flush()

    def flush(self) -> Iterator[bytes]:
        """Yield what is left as a frame, if anything is."""
        pieces, self._pieces, self._room = self._pieces, [], FILE_CHUNK_BYTES
        if pieces:
            yield b"".join(pieces)
