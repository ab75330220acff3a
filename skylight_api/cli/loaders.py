"""An owner's loads, in a folder or behind a running API."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import typer

from skylight_api.cli.remote import RemoteLoader, connect
from skylight_api.errors import BadStore
from skylight_api.labels import Labels
from skylight_api.reading.contents import Options, Progress
from skylight_api.reports import FileReport
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.store.manifest import Load


class Loads(Protocol):
    def load(
        self, paths: Sequence[Path], options: Options, labels: Labels, progress: Progress
    ) -> list[FileReport]: ...

    def loads(self) -> list[Load]: ...

    def remove(self, number: int) -> Load: ...


@contextlib.contextmanager
def open_loader(
    db: Path | None,
    url: str | None,
    token: str | None,
    public: bool,
    owner_text: str | None,
    *,
    existing: bool = False,
) -> Iterator[Loads]:
    if public == (owner_text is not None):
        raise typer.BadParameter("Say who may see the data: either --public or --owner.")
    owner = PUBLIC if owner_text is None else Owner.parse(owner_text)
    if url and not db:
        with connect(url, token) as http:
            yield RemoteLoader(http, owner)
    elif db and not url:
        if existing and not db.exists():
            raise BadStore(f"There is no store at {db}.")
        yield Loader(Store(db), owner)
    else:
        raise typer.BadParameter("Say where the store is: either --db or --url.")
