"""Prepares one save: chooses the changes, hashes them, and reads the contents that are wanted.

Its methods block, so they run in a thread. Commands go on meanwhile, and a file may change at any
step. Such a file keeps its last saved version, and the others are saved.
"""

import contextlib
import hashlib
import itertools
import os
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

from agent_runtime.errors import WorkspaceError
from agent_runtime.protocol import FILE_CHUNK_BYTES
from agent_runtime.save_protocol import (
    Changes,
    Content,
    Entry,
    Framer,
    UnsavedCode,
    contents_of,
    pages,
)
from agent_runtime.saving.fitting import Limits, refuse, with_parents
from agent_runtime.saving.scanning import Baseline, Found, Scan, Scanner, cause_of, describe
from agent_runtime.saving.tree import Roots, Stamp, Tree

TICK_NS = 20_000_000
"""File times advance in steps of up to half of this. Two writes within one get the same stamp."""
MOST_REREAD_BYTES = 256 << 10
"""If more than this was written in the last tick, it is cheaper to wait than to hash it twice."""
# Small files are sent from memory, so one that is rewritten all the time can still be saved.
MOST_HELD_FILE_BYTES = 2 << 20
MOST_HELD_BYTES = 8 << 20
JOURNALS = (b"-wal", b"-journal")
"""What SQLite adds to a database's name for the file that holds its latest transactions."""


@dataclass(frozen=True)
class Upload:
    path: bytes
    draft: bytes
    """Where its bytes are until it is committed."""


class OutgoingSave:
    def __init__(
        self, roots: Roots, base: Baseline, limits: Limits, upload: Upload | None, *, whole: bool
    ) -> None:
        self._roots, self._base, self._limits, self._upload = roots, base, limits, upload
        self._whole = whole
        self._scan = Scan()
        self._stamps: dict[bytes, Stamp] = {}
        self._held: dict[str, bytes] = {}
        self._held_bytes = 0
        self._offered: dict[str, Entry] = {}
        self._given_up: list[bytes] = []
        """Paths that were left out, until `_hold_back_databases` has seen them."""

    @property
    def is_complete(self) -> bool:
        return not self._scan.left_out.count

    def prepare(self, scanner: Scanner, *, thorough: bool) -> list[Content]:
        """Find and hash the changes that fit, and return the contents to offer."""
        with Tree(self._roots) as tree:
            scanned_at = time.time_ns()
            self._scan = scanner.scan(tree, self._base, thorough=thorough)
            if self._upload:
                self._add_upload(tree, self._upload)
            self._fit()  # Before hashing, which would never end for a huge sparse file.
            self._hash(tree, scanned_at)
        self._fit()
        listed = self._listed()
        self._offered = {entry.sha256: entry for entry in listed if entry.sha256}
        return contents_of(listed)

    def frames(self, wanted: Iterable[str]) -> Generator[bytes, None, None]:
        """Yield the wanted contents as one stream, and leave out the files that have changed."""
        failed: set[str] = set()
        framer = Framer()
        with Tree(self._roots) as tree:
            for sha256 in wanted:
                for chunk in self._chunks(tree, sha256, failed):
                    yield from framer.add(chunk)
        yield from framer.flush()
        if failed:
            self._leave_out_contents(failed)

    def changes(self) -> Iterator[Changes]:
        removed = () if self._whole else self._scan.removed
        items: Iterable[Entry | bytes] = itertools.chain(self._listed(), removed)
        for page, more in pages(items, lambda e: len(e) if isinstance(e, bytes) else e.list_bytes):
            yield Changes.model_construct(
                entries=[each for each in page if isinstance(each, Entry)],
                removed=[each for each in page if isinstance(each, bytes)],
                more=more,
                whole=self._whole,
                unsaved=None if more else self._scan.left_out.report(),
            )

    def note_committed(self, number: int) -> None:
        """Make the baseline match the save that the broker has committed."""
        base, changed = self._base, self._scan.changed
        replaced = [path for path in (*self._scan.removed, *changed) if path in base.entries]
        base.usage = base.usage.minus(self._limits.total(map(base.entries.pop, replaced)))
        base.usage = base.usage.plus(self._limits.total(self._entries()))
        for path in replaced:
            base.stamps.pop(path, None)
        base.entries.update((path, found.entry) for path, found in changed.items())
        base.stamps.update((p, stamp) for p, stamp in self._stamps.items() if p in base.entries)
        base.number = number

    def _add_upload(self, tree: Tree, upload: Upload) -> None:
        """Add the upload and its folders, which a scan that has met its bounds may have passed."""
        for path in sorted(with_parents([upload.path])):
            folder, name = tree.parent(self._source(path))
            found = os.stat(name, dir_fd=folder, follow_symlinks=False)
            self._scan.changed[path] = describe(path, found)
            self._scan.removed.discard(path)

    def _fit(self) -> None:
        self._refuse_excess()
        while self._hold_back_databases():  # Their older versions may be larger.
            self._refuse_excess()

    def _hold_back_databases(self) -> bool:
        """Keep a saved database and its journals at one version, if any of them was left out.

        SQLite would apply an older journal to a newer database, and destroy rows. Return whether
        any change was taken back.
        """
        given_up, self._given_up = self._given_up, []
        changed, removed, has_held = self._scan.changed, self._scan.removed, False
        for database in {_database_of(path) for path in given_up} & self._base.entries.keys():
            group = {database, *(database + suffix for suffix in JOURNALS)}
            has_upload = self._upload is not None and self._upload.path in group
            for path in () if has_upload else group:
                now, before = changed.get(path), self._base.entries.get(path)
                is_file = all(e.kind == "file" for e in (now and now.entry, before) if e)
                if is_file and (now or path in removed):
                    removed.discard(path)
                    changed.pop(path, None)
                    self._stamps.pop(path, None)
                    self._base.stamps.pop(path, None)
                    has_held = True
        return has_held

    def _refuse_excess(self) -> None:
        base = self._base
        used = base.usage.minus(self._limits.total(base.entries[p] for p in self._scan.removed))
        upload = [self._upload.path] if self._upload else []
        refused = refuse(self._entries(), base.entries, used, self._limits, self._moved(), upload)
        for path, code in refused.items():
            self._leave_out(path, code)

    def _moved(self) -> list[bytes]:
        """Return the new paths of saved files that were moved, which must not lose their room."""
        saved = self._base.entries
        replaced = (saved[p] for p in (*self._scan.removed, *self._scan.changed) if p in saved)
        was_at = {(e.size, e.mtime_ns): e.path for e in replaced if e.kind == "file"}
        return [
            e.path for e in self._entries() if was_at.get((e.size, e.mtime_ns), e.path) != e.path
        ]

    def _hash(self, tree: Tree, scanned_at: int) -> None:
        """Give each file its hash, note the stamps to trust, and drop what proves unchanged."""
        changed = self._scan.changed
        fresh = (found for found in changed.values() if not _is_settled(found, time.time_ns()))
        if sum(found.entry.size for found in fresh) > MOST_REREAD_BYTES:
            time.sleep(TICK_NS / 1e9)
        for path, scanned in list(changed.items()):
            read_at = time.time_ns() if scanned.entry.size else scanned_at
            try:
                found = self._hashed(tree, scanned) if scanned.entry.size else scanned
            except OSError as error:
                self._leave_out(path, cause_of(error))
                continue
            if found is None:
                self._leave_out(path, "changing")
                continue
            changed[path] = found
            if _is_settled(found, read_at):
                self._stamps[path] = found.stamp
            if found.entry == self._base.entries.get(path):
                del changed[path]

    def _hashed(self, tree: Tree, scanned: Found) -> Found | None:
        """Read a file as it is now. Return None if it shrinks meanwhile, or has grown too large."""
        path, source = scanned.entry.path, self._source(scanned.entry.path)
        with os.fdopen(tree.read(source), "rb", buffering=0) as file:
            found = describe(path, os.fstat(file.fileno()))
            size = found.entry.size
            if size > max(self._limits.most.size, scanned.entry.size):
                return None
            holds = size <= min(MOST_HELD_FILE_BYTES, MOST_HELD_BYTES - self._held_bytes)
            held = file.read(size) if holds else b""
        digest, left = hashlib.sha256(), size
        for chunk in [held] if holds else _read(tree, source, size):
            digest.update(chunk)
            left -= len(chunk)
        if left:
            return None
        sha256 = digest.hexdigest() if size else None
        if sha256 and holds and sha256 != self._saved_hash(path):
            self._held[sha256] = held
            self._held_bytes += size
        return Found(found.entry._replace(sha256=sha256), found.stamp)

    def _chunks(self, tree: Tree, sha256: str, failed: set[str]) -> Iterator[bytes]:
        """Yield exactly as many bytes as were offered, with zeros for any that cannot be read."""
        if sha256 in self._held:
            yield self._held.pop(sha256)
            return
        entry = self._offered[sha256]
        digest, left = hashlib.sha256(), entry.size
        with contextlib.suppress(OSError):
            for chunk in _read(tree, self._source(entry.path), entry.size):
                digest.update(chunk)
                left -= len(chunk)
                yield chunk
        if left or digest.hexdigest() != sha256:
            failed.add(sha256)
        for start in range(0, left, FILE_CHUNK_BYTES):
            yield bytes(min(left - start, FILE_CHUNK_BYTES))

    def _leave_out_contents(self, failed: set[str]) -> None:
        lacking = [entry.path for entry in self._listed() if entry.sha256 in failed]
        for path in lacking:
            self._leave_out(path, "changing")
        self._fit()  # An older version may be larger.
        if self._whole:  # The base is unknown, so only what was offered is known to be stored.
            stored = self._offered.keys() - failed
            older = (entry for entry in self._listed() if entry.sha256)
            self._scan.removed.update([e.path for e in older if e.sha256 not in stored])

    def _leave_out(self, path: bytes, code: UnsavedCode) -> None:
        """Give up one change. The path keeps its saved entry, unless that is of another kind."""
        if self._upload and path == self._upload.path:
            raise _refusal(code)
        found, saved = self._scan.changed.pop(path, None), self._base.entries.get(path)
        self._stamps.pop(path, None)
        self._base.stamps.pop(path, None)  # A thorough save may find a change that no stamp shows.
        if found and saved and saved.kind != found.entry.kind:
            self._scan.removed.add(path)
        self._scan.left_out.add(path, code)
        self._given_up.append(path)

    def _entries(self) -> list[Entry]:
        return [found.entry for found in self._scan.changed.values()]

    def _listed(self) -> list[Entry]:
        """Return the entries to send: the changed ones, or all if the broker's base is unknown."""
        if not self._whole:
            return self._entries()
        replaced = self._scan.removed | self._scan.changed.keys()
        kept = [entry for path, entry in self._base.entries.items() if path not in replaced]
        return kept + self._entries()

    def _source(self, path: bytes) -> bytes:
        return self._upload.draft if self._upload and path == self._upload.path else path

    def _saved_hash(self, path: bytes) -> str | None:
        saved = self._base.entries.get(path)
        return saved.sha256 if saved else None


def _database_of(path: bytes) -> bytes:
    return next((path.removesuffix(each) for each in JOURNALS if path.endswith(each)), path)


def _is_settled(found: Found, read_at: int) -> bool:
    """Say whether any write after this moment would give the name another stamp."""
    return found.stamp.ctime_ns + TICK_NS <= read_at


def _read(tree: Tree, path: bytes, size: int) -> Iterator[bytes]:
    """Yield the file's first bytes. One that is being appended to keeps the same first bytes.

    The file is opened for each chunk, since deleting an open file would not free its room. If it is
    replaced in between, the hashes of the two readings differ, and it counts as changing.
    """
    position = 0
    while position < size:
        with os.fdopen(tree.read(path), "rb", buffering=0) as file:
            chunk = os.pread(file.fileno(), min(size - position, FILE_CHUNK_BYTES), position)
        if not chunk:
            return
        position += len(chunk)
        yield chunk


def _refusal(code: UnsavedCode) -> WorkspaceError:
    if code == "no_room":
        return WorkspaceError("no_room_to_save", "There is no room to save the file.")
    if code == "too_many_files":
        return WorkspaceError("too_many_to_save", "There are too many files to save another.")
    return WorkspaceError("bad_path", "A command changed the file while it was being saved.")
