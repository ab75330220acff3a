"""Adds loads to an owner's partition, grows those of feeds, and removes them."""

import contextlib
import hashlib
import itertools
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import database, reading, stopping
from skylight_api.database import Connection
from skylight_api.errors import BadFile, NotFound, TooLarge
from skylight_api.reading.contents import (
    Boundaries,
    Contents,
    Detections,
    Labels,
    Options,
    Positions,
    Progress,
)
from skylight_api.reports import FileReport
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, delta, derived, detections, disk, outages, outlines
from skylight_api.store.manifest import Load, Manifest, Span
from skylight_api.store.merging import Arrival, Merger
from skylight_api.store.partitions import Partition, retrying
from skylight_api.store.snapshots import Snapshot

PLAIN, UNLABELLED = Options(), Labels()

MAX_BOUNDARY_BYTES = outlines.CATALOGUE_BYTES * 9 // 10
"""The names of an owner's boundaries must fit the cache. An EEZ has hundreds of spellings."""
MAX_LIST_BYTES = 32 << 20
"""About 80,000 loads. Every query of the owner's reads their list."""
BYTES_OF_A_DATE = len('"2024-01-01":0,')
FEW_ROWS = 16_000
"""Files under this size are merged first. Those of a million rows or more never are."""


def quietly(step: str, done: float) -> None:
    pass


def fingerprint(path: Path, options: Options, labels: Labels) -> str:
    """Hash a file with its options, to recognise it when it is loaded again.

    A bare Shapefile is several files, and has no fingerprint.
    """
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise BadFile(f"{path} cannot be read: {error.strerror}.") from None
    settings = asdict(replace(options, max_unpacked_bytes=None)) | asdict(labels)
    digest.update(json.dumps({k: v for k, v in settings.items() if v}, sort_keys=True).encode())
    return "" if path.suffix.lower() == ".shp" else digest.hexdigest()


def loaded_files(loads: Sequence[Load]) -> dict[str, int]:
    """Map each fingerprint to its load's number, unless a part of that archive was removed."""
    present = Counter(load.digest for load in loads)
    return {e.digest: e.number for e in loads if e.digest and present[e.digest] >= e.parts}


@dataclass(frozen=True)
class Batch:
    """What a feed has brought since its last commit."""

    feed: str
    """The feed's name. The time between two loads of one name is an outage."""
    rows: pa.Table
    """With the schema `POSITIONS`. There may be none."""
    heard: Sequence[Span]
    """When the feed was heard. There is at least one."""
    labels: Labels = UNLABELLED
    id: str = ""
    """With one, the batch can be tried again after a failure that may have followed its commit."""


@dataclass(frozen=True)
class Loader:
    store: Store
    owner: Owner
    quota_bytes: int | None = None
    """The most that a load may bring the owner's data to."""

    @property
    def partition(self) -> Partition:
        return self.store.partition(self.owner)

    def loads(self) -> list[Load]:
        return self.partition.read().loads

    @retrying
    def load(
        self,
        paths: Sequence[Path],
        options: Options = PLAIN,
        labels: Labels = UNLABELLED,
        progress: Progress = quietly,
    ) -> list[FileReport]:
        """Load all of the files, or none. A file that was loaded before is only reported."""
        with self.partition.writing():
            self._compact(progress)
            before = self.partition.read()
            draft = before.draft()
            reports = self._add(paths, options, labels, progress, draft)
            if draft == before:
                self._detect(draft, progress)
                return reports
            committed = self._detect_and_commit(before, draft, progress)
        overtaken_by = committed.last_number - draft.last_number
        return [_renumbered(report, overtaken_by) for report in reports]

    @retrying
    def append(self, batch: Batch, to: Load | None = None) -> Load:
        """Add a batch to the load that the last call returned, and return the load as it is now.

        A new load is begun on each UTC day, and if that one has been removed. Events are left to
        the next query, which catches up with all the batches since the last.
        """
        with self.partition.writing():
            self._compact(quietly)
            before = self.partition.read()
            for stored in before.loads:
                if batch.id and stored.last_batch == batch.id:
                    return stored
            draft = before.draft()
            load = _grown(_open_load(draft, batch, to), batch)
            draft.put(load)
            with _step() as db:
                Merger(db, self.partition, draft).add_batch(load.key, batch.rows)
            self._check_quota(draft)
            committed = self._commit(before, draft)
        return next(each for each in committed.loads if each.key == load.key)

    def clean_up(self) -> None:
        """Delete what a killed change has left: unpacked archives, and files that nothing uses."""
        self.partition.clean_up()

    def remove(self, number: int) -> Load:
        """Remove a load, and each trace of it. A position that another load also holds stays."""
        self._find(number)  # A mistake should not wait for other writers.
        with self.partition.writing(erase=True), self.partition.changing() as manifest:
            load = self._find(number)
            with _step() as db:
                Merger(db, self.partition, manifest).remove([load.key])
            self._detect(manifest, quietly)
        return load

    def _find(self, number: int) -> Load:
        for load in self.loads():
            if load.number == number:
                return load
        raise NotFound(f"{self.owner} has no load {number}.")

    def _compact(self, progress: Progress) -> None:
        """Merge each day's small files, where they have become many.

        It comes before a load, so that one which fails here has loaded nothing. Each day has its
        own commit, so that an interrupted attempt is not wasted.
        """
        before = self.partition.read()
        crowds = [delta.crowded(files, FEW_ROWS) for files in before.row_files.values()]
        crowds = [files for files in crowds if files]
        for index, files in enumerate(crowds):
            progress("Merging small files", index / len(crowds))
            draft = before.draft()
            with _step() as db:
                Merger(db, self.partition, draft).rewrite(files)
            with contextlib.suppress(delta.Overtaken):  # Another writer has merged them.
                self._commit(before, draft)

    def _add(
        self,
        paths: Sequence[Path],
        options: Options,
        labels: Labels,
        progress: Progress,
        draft: Manifest,
    ) -> list[FileReport]:
        """Read the files, write what they hold, and enter it in the draft."""
        known, keys = loaded_files(draft.loads), _keys(draft)
        reports: list[FileReport] = []
        positions: list[tuple[Load, Positions]] = []
        for index, path in enumerate(paths):
            if (digest := fingerprint(path, options, labels)) in known:
                reports.append(FileReport(path.name, same_as=known[digest]))
                continue
            (scratch := self.partition.scratch / str(index)).mkdir()
            found = reading.read(path, options, scratch, progress)
            for contents in found:
                load = _describe(contents, next(keys), digest, labels)
                load.parts = len(found)
                if isinstance(contents, Boundaries):
                    reports.append(self._add_boundaries(load, contents, draft))
                elif isinstance(contents, Detections):
                    with _step() as db:
                        added = detections.add(db, self.partition, draft, load, contents.parquet)
                    reports.append(FileReport.of(contents, load, "detections", added=added))
                else:
                    positions.append((load, contents))
        if positions:
            with _step() as db:
                reports += _add_positions(Merger(db, self.partition, draft), positions, progress)
        return reports

    def _detect_and_commit(self, before: Manifest, draft: Manifest, progress: Progress) -> Manifest:
        self._check_quota(draft)  # Before detection too, which takes long.
        committed = before
        try:
            committed = self._commit(before, draft, self._detect(draft, progress))
        finally:
            # No query needs the draft's digests if it failed, or another load came first.
            new = derived.outdated(draft, before).items()
            unused = new & derived.outdated(draft, committed).items()
            derived.forget(self.partition.folder, dict(unused))
        return committed

    def _commit(self, before: Manifest, draft: Manifest, derived_bytes: int = 0) -> Manifest:
        """Commit what a draft changed, on top of what others have committed since it was begun.

        It raises `Overtaken` if the two clash, and the work must be done again.
        """

        @retrying
        def attempt() -> Manifest | None:
            with self.partition.changing() as manifest:
                if _clash(before, draft, manifest):
                    return None
                _carry_over(before, draft, manifest)
                if draft.loads_since(before):
                    self._check_quota(manifest, derived_bytes)
            return manifest

        committed = attempt()
        if committed is None:
            raise delta.Overtaken
        return committed

    def _add_boundaries(self, load: Load, contents: Boundaries, manifest: Manifest) -> FileReport:
        source = outlines.cite(load.name, load.credit)
        regions = outlines.keyed(contents.boundaries, self.owner, source, load.coarse)
        before = outlines.current(self.partition, manifest)
        load.regions = outlines.write(regions, self.partition)
        manifest.put(load)
        change = outlines.compare(regions, before, outlines.current(self.partition, manifest))
        report = FileReport.of(contents, load, "boundaries", added=change.added)
        adjusted = [*report.adjusted, *change.findings]
        return replace(report, adjusted=adjusted, outranked=change.outranked, coarse=change.coarse)

    def _detect(self, manifest: Manifest, progress: Progress) -> int:
        """Derive each day's events, and return the bytes of them that count against the quota.

        It is done before the commit, so that no query of this owner's has to wait for it.
        """
        public = self.store.partition(PUBLIC)
        snapshot = Snapshot({public: public.read()} | {self.partition: manifest})
        size = 0
        with _step() as db:
            for index, day in enumerate(snapshot.days):
                progress("Detecting events", index / len(snapshot.days))
                stopping.check()
                folder = snapshot.day(day).prepare(db, self.partition)
                if self.quota_bytes is not None and folder.is_relative_to(self.partition.folder):
                    size += sum(path.stat().st_size for path in disk.entries(folder))
        return size

    def _check_quota(self, manifest: Manifest, derived_bytes: int = 0) -> None:
        """Raise if the loads in the manifest, with what was derived from them, are over a limit."""
        if self.quota_bytes is None:
            return
        size = derived_bytes + sum(file.size for file in manifest.all_row_files())
        names = manifest.boundary_files() | manifest.detection_files()
        size += sum(self.partition.path(name).stat().st_size for name in names)
        if size > self.quota_bytes:
            limit = f"{self.quota_bytes / 2**20:,.0f} MiB of loaded data"
        elif outlines.catalogue_bytes(self.partition, manifest) > MAX_BOUNDARY_BYTES:
            limit = "about 30,000 loaded boundaries, or 1,800 EEZs"
        elif _list_bytes(manifest) > MAX_LIST_BYTES:
            limit = f"a list of loads of {MAX_LIST_BYTES >> 20} MiB"
        else:
            return
        raise TooLarge(
            f"An owner may have {limit}, and {self.owner} would have more. Nothing was loaded."
            " Make room with `skylight-api remove`.",
            code="quota_exceeded",
        )


@contextlib.contextmanager
def _step() -> Iterator[Connection]:
    """Open a database for one step of a change, and give its memory back before the next."""
    pa.default_memory_pool().release_unused()
    try:
        with database.connect() as db:
            yield db
    except duckdb.OutOfMemoryException:
        raise TooLarge("The change needs too much memory or disk. Load fewer files.") from None


def _keys(manifest: Manifest) -> Iterator[int]:
    newest = max((load.key for load in manifest.loads), default=0)
    return itertools.count(max(time.time_ns(), newest + 1))


def _describe(contents: Contents, key: int, digest: str, labels: Labels) -> Load:
    return Load(
        number=0,
        key=key,
        at=datetime.now(UTC),
        name=contents.name,
        layout=contents.layout,
        credit=labels.credit or contents.credit,
        digest=digest,
        rows=contents.usable,
        synthetic=labels.synthetic,
        coarse=labels.coarse,
        assumed_type=contents.assumed_type if isinstance(contents, Positions) else None,
    )


def _open_load(manifest: Manifest, batch: Batch, last: Load | None) -> Load:
    """Return the load that a batch belongs to, which may be a new one."""
    now = datetime.now(UTC)
    for load in manifest.loads:
        if last and load.key == last.key and load.at.date() == now.date():
            return load
    return Load(
        number=0,
        key=next(_keys(manifest)),
        at=now,
        name=batch.feed,
        layout="Feed",
        credit=batch.labels.credit,
        digest="",
        rows=0,
        synthetic=batch.labels.synthetic,
    )


def _grown(load: Load, batch: Batch) -> Load:
    times = batch.rows["time"].filter(batch.rows["lon"].is_valid())
    ends = [at for at in (load.first, load.last, *pc.min_max(times).as_py().values()) if at]
    changes = {
        "rows": load.rows + len(times),
        "first": min(ends, default=None),
        "last": max(ends, default=None),
        "heard": outages.joined([*load.heard, *batch.heard]),
        "last_batch": batch.id,
    }
    return load.model_copy(update=changes)


def _list_bytes(manifest: Manifest) -> int:
    days = sum(map(len, manifest.load_days.values()))
    return sum(len(load.model_dump_json()) for load in manifest.loads) + BYTES_OF_A_DATE * days


def _add_positions(
    merger: Merger, positions: list[tuple[Load, Positions]], progress: Progress
) -> list[FileReport]:
    """Store the rows of new loads.

    A log that has grown replaces its earlier load, or the store would grow quadratically.
    """
    manifest = merger.manifest
    arrivals = {load.key: Arrival.of(merger.db, contents.parquet) for load, contents in positions}
    outgrown = {
        old.key: (old, load)
        for load, _ in positions
        for old in manifest.loads
        if old.name == load.name
        and not (old.heard or old.detections)
        and merger.is_within(old, arrivals[load.key])
    }
    added = merger.add(arrivals, progress)
    if outgrown:
        merger.remove(outgrown)
    for load, _ in positions:
        load.first, load.last = arrivals[load.key].first, arrivals[load.key].last
        manifest.put(load)
    return [
        replace(
            FileReport.of(contents, load, "positions", added=added[load.key]),
            replaces=[old.number for old, by in outgrown.values() if by is load],
        )
        for load, contents in positions
    ]


def _clash(before: Manifest, draft: Manifest, latest: Manifest) -> bool:
    """Whether what others have committed since a draft was begun would have changed that draft.

    That is so if they replaced a file that it replaces, removed a load that it grows, loaded the
    same batch, the same file or one of the same name, or loaded boundaries as it does.
    """

    def marks(loads: list[Load]) -> set[object]:
        each = (
            (e.key, not e.heard and e.name, e.digest, e.last_batch, bool(e.regions)) for e in loads
        )
        return {(kind, mark) for marks in each for kind, mark in enumerate(marks) if mark}

    replaced = before.all_row_files() - draft.all_row_files()
    if not replaced <= latest.all_row_files():
        return True
    ours = draft.loads_since(before)
    removed = before.load_days.keys() - latest.load_days.keys()
    if any(load.key in removed for load in ours):
        return True
    return not marks(ours).isdisjoint(marks(latest.loads_since(before)))


def _carry_over(before: Manifest, draft: Manifest, latest: Manifest) -> None:
    """Make in the latest manifest the changes that turned `before` into the draft."""
    old_files, new_files = before.all_row_files(), draft.all_row_files()
    latest.change_files(new_files - old_files, drop=old_files - new_files)
    new = draft.loads_since(before)
    for load in new:
        latest.put(load.model_copy())
    days = {load.key: draft.load_days.get(load.key, {}) for load in new}
    latest.change_loads(days, drop=before.load_days.keys() - draft.load_days.keys())


def _renumbered(report: FileReport, overtaken_by: int) -> FileReport:
    return replace(report, number=report.number + overtaken_by) if report.number else report
