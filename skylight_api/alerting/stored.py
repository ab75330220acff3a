"""Alerts as the store keeps them, in files that their owner's manifest names.

An owner has one book of alerts, and a journal of matches for each alert. A change writes new files
and commits them, so replicas agree, and backups and erasure need nothing of their own.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self, TypeVar

import pyarrow as pa
from pyarrow.parquet import ParquetFile, write_table
from pydantic import ConfigDict, Field, ValidationError

from skylight_api.caching import Cache
from skylight_api.errors import BadStore, describe
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store
from skylight_api.store.manifest import Manifest, Stored
from skylight_api.store.partitions import Partition
from skylight_api.wording import Text

BOOK = "alerts"
MEMORY_PER_CHARACTER = 4


class Frozen(Stored):
    """Threads share what was read, so a change makes a copy."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Problem(Frozen):
    """Why an alert cannot fire."""

    code: str
    en: str
    es: str

    @classmethod
    def of(cls, text: Text) -> Self:
        return cls(code=text.code, en=text.en, es=text.es)

    @property
    def text(self) -> Text:
        return Text(self.en, self.es, self.code)


class Delivery(Frozen):
    """How far an alert's matches have been sent to its webhook."""

    webhook: str
    sent: int
    """The number of the last match that was delivered or given up."""
    told: str | None = None
    """The code of the problem that the receiver knows of."""
    notices: int = 0
    """How often it has been told that the alert stopped or resumed."""
    failures: int = 0
    """Attempts that have failed in a row."""
    not_before: datetime | None = None
    """The time of the next attempt. While a replica is sending, it keeps the others out."""
    given_up: int = 0


class Alert(Frozen):
    id: str
    name: str
    created_at: datetime
    search: str
    """JSON of an `EventSearch`, with ids for its regions and watch lists."""
    names: dict[str, str]
    """What each of those was called, by its id."""
    organisations: list[str] = Field(default_factory=list)
    """For a user's alert: those that the user was in, whose data it also searches."""
    last_number: int = 0
    """That of the newest match that has fired."""
    problem: Problem | None = None
    delivery: Delivery | None = None

    def sees(self, owner: Owner) -> tuple[Owner, ...]:
        """Return the owners whose data it searches, from the most public to the most private."""
        return (PUBLIC, *map(Owner.parse, self.organisations), owner)


class Book(Frozen):
    alerts: dict[str, Alert] = Field(default_factory=dict)
    """By id, oldest first."""
    read: dict[str, list[int]] = Field(default_factory=dict)
    """In a user's book: the numbers of the matches that they have read, by the alert's id."""


class Match(Frozen):
    """What an alert remembers of an event, to know it again when it has changed."""

    event_id: str
    type: str
    vessels: list[str]
    start: datetime
    end: datetime
    found_at: datetime
    number: int = 0
    """It counts from 1 as matches fire. One that was there before the alert has none."""
    event: str = ""
    """JSON of the event, if it fired."""


class Journal(Frozen):
    matches: list[Match] = Field(default_factory=list)
    """In the order in which they were found."""
    basis: list[tuple[int, str]] = Field(default_factory=list)
    """The loads that they were found in. See `withdrawing`."""
    forgotten_until: datetime | None = None
    """If its matches had to be deleted unchecked: when the last of them was found. An event that
    began by then may have fired, and so does not fire."""


Document = TypeVar("Document", Book, Journal)
_documents: Cache[Any] = Cache(64 << 20)


@dataclass(frozen=True)
class Shelf:
    """One owner's book and journals, at one version of their table."""

    partition: Partition
    manifest: Manifest

    @property
    def owner(self) -> Owner:
        return self.partition.owner

    @cached_property
    def book(self) -> Book:
        return self._read(BOOK, Book)

    def journal(self, alert: Alert) -> Journal:
        return self._read(alert.id, Journal)

    def _read(self, subject: str, kind: type[Document]) -> Document:
        name = self.manifest.alert_files.get(subject)
        if name is None:
            return kind()
        document: Document | None = _documents.get((self.partition, subject), name)
        if document is None:
            path = self.partition.path(name)
            try:
                with ParquetFile(path) as file:
                    text = file.read(use_threads=False)["record"][0].as_py()
                document = kind.model_validate_json(text)
            except ValidationError as error:
                raise BadStore(f"{path} is damaged: {describe(error)}") from None
            except (pa.ArrowInvalid, KeyError) as error:
                raise BadStore(f"{path} is damaged: {error}") from None
            size = MEMORY_PER_CHARACTER * len(text)
            _documents.put((self.partition, subject), document, size, self.owner, name)
        return document


class Draft:
    """A change to a shelf. It is committed whole, or not at all."""

    def __init__(self, before: Shelf) -> None:
        self.before = before
        self.alerts, self.read = dict(before.book.alerts), dict(before.book.read)
        self.journals: dict[str, Journal] = {}
        """The journals to replace, by their alert's id."""


@dataclass(frozen=True)
class Opened:
    """An alert with its journal, as they were at one moment."""

    owner: Owner
    alert: Alert
    journal: Journal

    def partitions(self, store: Store) -> list[Partition]:
        return [store.partition(each) for each in self.alert.sees(self.owner)]


def open_all(partition: Partition) -> tuple[Shelf, list[Opened]]:
    """Read an owner's book and each journal. A commit deletes the files that it replaces."""
    while True:
        shelf = Shelf(partition, partition.read())
        try:
            alerts = shelf.book.alerts.values()
            return shelf, [Opened(shelf.owner, each, shelf.journal(each)) for each in alerts]
        except FileNotFoundError as error:
            if partition.read().revision == shelf.manifest.revision:
                raise BadStore(f"A file of {partition.folder} is missing: {error}") from None


@contextlib.contextmanager
def changing(partition: Partition) -> Iterator[Draft]:
    """Edit an owner's alerts within the block. Use it with `retrying`."""
    with partition.changing() as manifest:
        draft = Draft(Shelf(partition, manifest))
        yield draft
        files = manifest.alert_files
        for id, journal in draft.journals.items():
            if journal != draft.before.journal(draft.alerts[id]):
                files[id] = _write(partition, journal)
        book = Book(alerts=draft.alerts, read=draft.read)
        if book != draft.before.book:
            files[BOOK] = _write(partition, book)
        kept = {*book.alerts, BOOK} if book != Book() else set()
        manifest.alert_files = {subject: files[subject] for subject in files.keys() & kept}


def _write(partition: Partition, document: Book | Journal) -> str:
    path = partition.new_file("alerts")
    table = pa.table({"record": [document.model_dump_json()]})
    write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)
    return path.name
