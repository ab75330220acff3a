"""Adds loads to an owner's partition, and removes them."""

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

from skylight_api import database, reading
from skylight_api.database import Connection
from skylight_api.errors import BadFile, NotFound, TooLarge
from skylight_api.reading.contents import (
    Boundaries,
    Contents,
    Finding,
    Labels,
    Options,
    Positions,
    Progress,
)
from skylight_api.reports import FileReport
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, outlines, scanning
from skylight_api.store.manifest import Load, Manifest
from skylight_api.store.merging import Merger
from skylight_api.store.partitions import Partition
from skylight_api.store.snapshots import Snapshot

PLAIN, UNLABELLED = Options(), Labels()

MAX_BOUNDARY_BYTES = outlines.CATALOGUE_BYTES * 9 // 10
"""The names of an owner's boundaries must fit the cache. An EEZ has hundreds of spellings."""
MAX_LIST_BYTES = 32 << 20
"""About 80,000 loads. Every query of the owner's reads their list."""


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

    def load(
        self,
        paths: Sequence[Path],
        options: Options = PLAIN,
        labels: Labels = UNLABELLED,
        progress: Progress = quietly,
    ) -> list[FileReport]:
        """Load all of the files, or none. A file that was loaded before is only reported."""
        with self.partition.changing() as manifest:
            known = loaded_files(manifest.loads)
            keys = _keys(manifest)
            reports: list[FileReport] = []
            arrivals: list[tuple[Load, Positions]] = []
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
                        reports.append(self._add_boundaries(load, contents, manifest))
                    else:
                        arrivals.append((load, contents))
            with _step() as db:
                reports += _add_positions(Merger(db, self.partition, manifest, progress), arrivals)
            grown = any(report.number for report in reports)
            if grown:
                self._check_quota(manifest)  # Before detection too, which takes long.
            with _step() as db:
                derived = self._detect(db, manifest, progress)
            if grown:
                self._check_quota(manifest, derived)
        return reports

    def clean_up(self) -> None:
        """Delete what a killed change has left: unpacked archives, and files that nothing uses."""
        if self.partition.scratch.exists():
            with self.partition.changing(erase=True):
                pass

    def remove(self, number: int) -> Load:
        """Remove a load. A position that another load also holds stays."""
        with self.partition.changing(erase=True) as manifest:
            load = next((each for each in manifest.loads if each.number == number), None)
            if load is None:
                raise NotFound(f"{self.owner} has no load {number}.")
            manifest.loads.remove(load)
            with _step() as db:
                Merger(db, self.partition, manifest, quietly).remove(load)
            with _step() as db:
                self._detect(db, manifest, quietly)
        return load

    def _add_boundaries(self, load: Load, contents: Boundaries, manifest: Manifest) -> FileReport:
        source = outlines.cite(load.name, load.credit)
        regions = outlines.keyed(contents.boundaries, self.owner, source, load.coarse)
        before = outlines.current(self.partition, manifest)
        load.regions = outlines.write(regions, self.partition)
        _enter(load, manifest)
        new = [each for each in regions if not each.is_drawn_like(before.get(each.key))]
        rivals = [each for each in new if each.key in before]
        replacing = [each.name for each in rivals if each.coarse <= before[each.key].coarse]
        replaced = Finding("It takes the place of an older outline", len(replacing), replacing[:10])
        return replace(
            FileReport.of(contents, load, "boundaries", added=len(new)),
            adjusted=[*contents.adjusted, replaced] if replacing else contents.adjusted,
            outranked=len(rivals) - len(replacing),
            coarse=sum(each.coarse for each in new),
        )

    def _detect(self, db: Connection, manifest: Manifest, progress: Progress) -> list[Path]:
        """Derive each day's events, and return their folders.

        It is done before the commit, so that no query of this owner's has to wait for it.
        """
        public = self.store.partition(PUBLIC)
        snapshot = Snapshot({public: public.read()} | {self.partition: manifest})
        folders = []
        for index, day in enumerate(snapshot.days):
            progress("Detecting events", index / len(snapshot.days))
            folders.append(snapshot.derived(db, day))
        return folders

    def _check_quota(self, manifest: Manifest, derived: Sequence[Path] = ()) -> None:
        """Raise if the loads in the manifest, with what was derived from them, are over a limit."""
        if self.quota_bytes is None:
            return
        of_boundaries = {load.regions for load in manifest.loads if load.regions}
        files = [self.partition.path(name) for name in (*manifest.days.values(), *of_boundaries)]
        own = [folder for folder in derived if folder.is_relative_to(self.partition.folder)]
        files += [path for folder in own for path in folder.iterdir()]
        if sum(path.stat().st_size for path in files) > self.quota_bytes:
            limit = f"{self.quota_bytes / 2**20:,.0f} MiB of loaded data"
        elif outlines.catalogue_bytes(self.partition, manifest) > MAX_BOUNDARY_BYTES:
            limit = "about 30,000 loaded boundaries, or 1,800 EEZs"
        elif len(manifest.model_dump_json(include={"loads"})) > MAX_LIST_BYTES:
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
    )


def _add_positions(merger: Merger, arrivals: list[tuple[Load, Positions]]) -> list[FileReport]:
    """Merge the new positions into the day files.

    A log that has grown replaces its earlier load, or the store would grow quadratically.
    """
    manifest = merger.manifest
    outgrown = {
        old.key: (old, load)
        for load, contents in arrivals
        for old in manifest.loads
        if old.first and old.name == load.name and merger.is_within(old, contents.parquet)
    }
    added = merger.add({load.key: contents.parquet for load, contents in arrivals}, outgrown)
    manifest.loads = [each for each in manifest.loads if each.key not in outgrown]
    for load, contents in arrivals:
        span = f"SELECT min(time), max(time) FROM {scanning.parquet([contents.parquet])}"
        ((load.first, load.last),) = merger.db.sql(span).fetchall()
        _enter(load, manifest)
    return [
        replace(
            FileReport.of(contents, load, "positions", added=added[load.key]),
            replaces=[old.number for old, by in outgrown.values() if by is load],
        )
        for load, contents in arrivals
    ]


def _enter(load: Load, manifest: Manifest) -> None:
    manifest.last_number += 1
    load.number = manifest.last_number
    manifest.loads.append(load)
