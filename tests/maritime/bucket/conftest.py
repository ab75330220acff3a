"""A store on a real S3 server, SeaweedFS, and replicas of the API that share it."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

import obstore
import pytest

from skylight_api.store import opening
from tests.maritime.stored import paths_with
from tests.maritime.support import serving_api
from tests.store import seaweedfs


@dataclass(frozen=True)
class Place:
    """One test's part of the bucket."""

    folder: seaweedfs.Folder
    scratch: Path

    @property
    def url(self):
        return f"s3://{seaweedfs.BUCKET}/{self.folder.prefix}"

    def names(self, prefix=""):
        return [name for name in self.folder.sizes() if name.startswith(prefix)]

    def objects_with(self, *words):
        """The objects with any of the words in their name or contents."""
        copy, client = self.scratch / os.urandom(4).hex(), self.folder.client()
        for name in self.names():
            with contextlib.suppress(FileNotFoundError):  # Leases come and go.
                content = obstore.get(client, name).bytes()
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
        return [str(path.relative_to(copy)) for path in paths_with(copy, *words)]


@pytest.fixture(scope="package")
def new_folder():
    with seaweedfs.server() as new_folder:
        yield new_folder


@pytest.fixture
def place(new_folder, monkeypatch, tmp_path):
    """An empty store. The environment has the settings that open it, and no others."""
    folder = new_folder()
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SKYLIGHT_BUCKET_ENDPOINT", folder.endpoint)
    monkeypatch.setenv("SKYLIGHT_BUCKET_KEY_ID", seaweedfs.KEY_ID)
    monkeypatch.setenv("SKYLIGHT_BUCKET_SECRET", seaweedfs.SECRET)
    return Place(folder, tmp_path)


@pytest.fixture
def open_store(place):
    """Opens the store as one more process would: with a cache of its own."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(opening.open_store(place.url, **options))


@pytest.fixture
def start_replica(open_store, jwks_url, tmp_path):
    """Starts one more API on the store, with those settings."""
    with contextlib.ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            serving_api(open_store(is_served=True), jwks_url, tmp_path, **settings)
        )


@pytest.fixture
def replicas(start_replica):
    return start_replica(), start_replica()
