"""The objects under one prefix of an S3 bucket."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import S3Store

from mothership.buckets import RETRIES, describe
from skylight_api.errors import BucketFailed

if TYPE_CHECKING:
    from obstore import ObjectMeta

SCHEME = "s3://"
FILE_TIMEOUT = "900s"
"""For a request that carries a file. Any other has the client's 30 seconds."""
CHUNK_BYTES = 1 << 20

Options = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Bucket:
    """It holds no connection, so it can be sent to a worker. A missing object is a missing file."""

    name: str
    prefix: str
    """Empty, or it ends in a slash."""
    config: Options = field(repr=False)
    client_options: Options = field(repr=False)

    def __str__(self) -> str:
        return f"{SCHEME}{self.name}/{self.prefix}".removesuffix("/")

    def __truediv__(self, folder: str) -> "Bucket":
        return replace(self, prefix=f"{self.prefix}{folder}/")

    def find(self, name: str) -> bytes | None:
        """Read a small object, if it exists."""
        with contextlib.suppress(FileNotFoundError), self._client() as client:
            return bytes(obstore.get(client, self.prefix + name).bytes())
        return None

    def put(self, name: str, content: bytes) -> None:
        with self._client() as client:
            obstore.put(client, self.prefix + name, content, use_multipart=False)

    def put_if_absent(self, name: str, content: bytes) -> None:
        with self._client() as client, contextlib.suppress(AlreadyExistsError):
            obstore.put(client, self.prefix + name, content, mode="create")

    def upload(self, name: str, path: Path) -> None:
        """Send a file in one request. A killed upload in parts would leave bytes under no name."""
        with self._client(timeout=FILE_TIMEOUT) as client, path.open("rb") as file:
            obstore.put(client, self.prefix + name, file, use_multipart=False)

    def download(self, name: str, path: Path) -> None:
        with self._client(timeout=FILE_TIMEOUT) as client:
            response = obstore.get(client, self.prefix + name)
            with path.open("wb") as file:
                file.writelines(response.stream(CHUNK_BYTES))

    def delete(self, names: Iterable[str]) -> None:
        paths = [self.prefix + name for name in names]
        if paths:
            with self._client() as client:
                obstore.delete(client, paths)

    def objects(self) -> dict[str, "ObjectMeta"]:
        """List all objects, by their names within the prefix and in order."""
        with self._client() as client:
            found = obstore.list(client, self.prefix).collect()
        return dict(sorted((each["path"].removeprefix(self.prefix), each) for each in found))

    def folders(self) -> list[str]:
        with self._client() as client:
            found = obstore.list_with_delimiter(client, self.prefix)["common_prefixes"]
        return sorted(each.removeprefix(self.prefix) for each in found)

    @contextlib.contextmanager
    def _client(self, **more: str) -> Iterator[S3Store]:
        try:
            yield _connect(self.name, self.config, (*self.client_options, *more.items()))
        except BaseError as error:
            raise BucketFailed(f"{self} cannot be used: {describe(error)}") from None


@functools.cache
def _connect(name: str, config: Options, client_options: Options) -> S3Store:
    given: dict[str, Any] = {"config": dict(config), "client_options": dict(client_options)}
    return S3Store(name, retry_config=RETRIES, **given)
