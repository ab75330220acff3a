"""Copies a Buildah image to containerd, without the layers that containerd already has.

A full export and import would take as long for a one-line change as for a new image.
"""

import gzip
import io
import json
import shutil
import tarfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tests.cluster.providers.buildah import BUILDAH
from tests.cluster.providers.host import CACHE, call, locked

LAYOUT = CACHE / "exports"
"""An OCI image layout that keeps every exported layer, uncompressed."""
INDEX = LAYOUT / "index.json"
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Export:
    """An image whose blobs are in the layout."""

    index: bytes
    digests: list[str]

    def write_archive(self, stream: IO[bytes], without: Collection[str] = ()) -> None:
        """Writes the image as an OCI archive, less the blobs whose digests are in `without`."""
        sizes = {"bufsize": CHUNK_BYTES, "copybufsize": CHUNK_BYTES}
        with tarfile.open(fileobj=stream, mode="w|", **sizes) as tar:
            tar.add(LAYOUT / "oci-layout", "oci-layout")
            entry = tarfile.TarInfo(INDEX.name)
            entry.size = len(self.index)
            tar.addfile(entry, io.BytesIO(self.index))
            for path in (_blob(digest) for digest in self.digests if digest not in without):
                tar.add(path, path.relative_to(LAYOUT))


def export(reference: str) -> Export:
    """Adds the image's new layers to the layout.

    Buildah wraps each layer that it writes in gzip, but skips only those that it finds plain.
    So the new layers are unwrapped, and a second push writes a manifest that names the plain ones.
    """
    with locked("exports"):
        _, manifest = _push(reference)
        plain_digests = _read(_blob(manifest["config"]["digest"]))["rootfs"]["diff_ids"]
        for layer, plain_digest in zip(manifest["layers"], plain_digests, strict=True):
            if not _blob(plain_digest).exists():
                _decompress(_blob(layer["digest"]), _blob(plain_digest))
        digest, manifest = _push(reference)
        blobs = [manifest["config"], *manifest["layers"]]
        return Export(INDEX.read_bytes(), [digest, *(blob["digest"] for blob in blobs)])


def _push(reference: str) -> tuple[str, Any]:
    """Makes this the only image in the index. Returns the manifest's digest and the manifest."""
    INDEX.unlink(missing_ok=True)
    no_compression = ("--compression-format=gzip", "--compression-level=0")
    call(*BUILDAH, "push", *no_compression, reference, f"oci:{LAYOUT}:{reference}")
    digest = _read(INDEX)["manifests"][0]["digest"]
    return digest, _read(_blob(digest))


def _decompress(source: Path, target: Path) -> None:
    partial = target.with_suffix(".partial")
    with gzip.open(source) as compressed, partial.open("wb") as plain:
        shutil.copyfileobj(compressed, plain, CHUNK_BYTES)
    partial.rename(target)
    source.unlink()


def _blob(digest: str) -> Path:
    return LAYOUT.joinpath("blobs", *digest.split(":"))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())
