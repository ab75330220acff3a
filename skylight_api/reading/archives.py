"""Unpacks archives and workbooks within limits. Members get generated names, never their own."""

import bz2
import contextlib
import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from skylight_api.errors import BadFile
from skylight_api.reading import workbooks
from skylight_api.reading.contents import Options, Progress
from skylight_api.reading.files import File, NotData, blaming
from skylight_api.reading.findings import printable

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_EXPANSION = 200
"""Times the archive's own size. AIS packs to about a fifth, and a bomb to a thousandth."""
ALWAYS_ALLOWED_BYTES = 128 * 2**20
MAX_MEMBERS = 1000
MAX_NESTING = 3
CHUNK_BYTES = 2**20

Stream = IO[bytes] | io.BufferedIOBase
ZSTANDARD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
"""The second starts a frame with no data, which parallel compressors write first."""
COMPRESSIONS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Stream]] = {
    (b"\x1f\x8b",): lambda packed: gzip.GzipFile(fileobj=packed),
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.BZ2File,
    ZSTANDARD: lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
SHAPEFILE_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")
NEVER_DATA = {
    ".sbn", ".sbx", ".qix", ".qpj", ".qmd", ".qml", ".lyr", ".xml",
    ".pdf", ".htm", ".html", ".md", ".doc", ".docx", ".rtf", ".png", ".jpg",
    ".jpeg", ".gif", ".bmp", ".tif", ".svg", ".xsl", ".dae",
}  # fmt: skip


def unpack(file: File, options: Options, scratch: Path, progress: Progress) -> list[File]:
    """Return the file itself, or all its members. None is read until all are within the limits."""
    with blaming(file.name):
        if file.path.is_dir():
            raise BadFile("This is a folder. Name the files in it.")
        in_proportion = most_expanded(file)
    limit = min(in_proportion, MAX_UNPACKED_BYTES, options.max_unpacked_bytes or MAX_UNPACKED_BYTES)
    return list(_Unpacker(scratch, progress, limit, options.layer).files(file, depth=0))


def most_expanded(file: File) -> int:
    """The most bytes that a compressed file of that size may stand for."""
    return max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * file.path.stat().st_size)


@dataclass
class _Unpacker:
    scratch: Path
    progress: Progress
    max_bytes: int
    sheet: str | None
    written: int = 0
    members: int = 0

    def files(self, file: File, depth: int) -> Iterator[File]:
        with blaming(file.name), reporting_damage():
            inner = None if file.is_sheet or file.unreadable else self._inside(file, depth)
        if inner is None:
            yield file
        for each in inner or ():
            yield from self.files(each, depth + 1)

    def _inside(self, file: File, depth: int) -> list[File] | None:
        """Unpack one level, or return None for a file that holds no others."""
        if workbooks.is_workbook(file):
            return self._sheets(file)
        opener = next(
            (each for marks, each in COMPRESSIONS.items() if file.starts_with(*marks)), None
        )
        if not opener and not file.starts_with(*ZIP):
            return None
        if depth == MAX_NESTING:
            raise BadFile(f"Archives are nested more than {MAX_NESTING} deep. Unpack it first.")
        return [self._decompress(file, opener)] if opener else self._unzip(file)

    def _sheets(self, file: File) -> list[File]:
        self.progress(f"Unpacking {file.name}", 0)
        if file.starts_with(*ZIP):
            with zipfile.ZipFile(file.path) as archive:
                self._allow(sum(member.file_size for member in archive.infolist()))
        room = self.max_bytes - self.written
        try:
            sheets = workbooks.sheets(file, self.sheet, self._folder(), room)
        except NotData as error:
            return [replace(file, unreadable=str(error))]
        self.written += sum(sheet.path.stat().st_size for sheet in sheets if not sheet.unreadable)
        return sheets

    def _decompress(self, file: File, opener: Callable[[IO[bytes]], Stream]) -> File:
        target = self._folder() / "unpacked"
        size = file.path.stat().st_size
        with file.path.open("rb") as packed, opener(packed) as stream:
            for _ in self._copy(stream, target):
                self.progress(f"Unpacking {file.name}", packed.tell() / size)
        return replace(file, path=target)

    def _unzip(self, file: File) -> list[File]:
        with zipfile.ZipFile(file.path) as archive:
            members = self._wanted(archive)
            size, start = sum(member.file_size for member in members), self.written
            self._allow(size)
            files = []
            for member, target in zip(members, self._targets(members), strict=True):
                with archive.open(member) as stream:
                    for _ in self._copy(stream, target):
                        self.progress(f"Unpacking {file.name}", (self.written - start) / size)
                if target.suffix not in SHAPEFILE_COMPANIONS:
                    files.append(File(target, f"{file.name}/{_path(member)}", in_zip=True))
        return files

    def _wanted(self, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        self.members += len(archive.infolist())
        if self.members > MAX_MEMBERS:
            raise BadFile(f"The archive has more than the limit of {MAX_MEMBERS:,} members.")
        members = sorted(filter(_may_be_data, archive.infolist()), key=_path)
        if any(member.flag_bits & 1 for member in members):
            raise BadFile("The archive needs a password. Unpack it first.")
        # The zipfile module bounds the memory of no other method.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise BadFile("The archive is packed by a method other than Deflate. Unpack it first.")
        return members

    def _targets(self, members: list[zipfile.ZipInfo]) -> Iterator[Path]:
        """Choose a path for each member. The parts of a Shapefile share a folder."""
        shapefiles: dict[str, Path] = {}
        for member in members:
            name = _path(member)
            suffix = name.suffix.lower()
            if suffix in (".shp", *SHAPEFILE_COMPANIONS):
                stem = str(name)[: -len(suffix)].lower()
                shapefiles[stem] = shapefiles.get(stem) or self._folder()
                yield shapefiles[stem] / f"unpacked{suffix}"
            else:
                yield self._folder() / "unpacked"

    def _copy(self, stream: Stream, target: Path) -> Iterator[None]:
        with target.open("xb") as output:
            while chunk := stream.read(CHUNK_BYTES):
                self._allow(len(chunk))
                self.written += output.write(chunk)
                yield

    def _allow(self, more_bytes: int) -> None:
        if self.written + more_bytes > self.max_bytes:
            raise BadFile(
                f"The archive unpacks to more than {self.max_bytes / 2**20:,.0f} MiB, "
                "which is the limit for one of its size. Unpack or split it first."
            )

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


def _path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(printable(member.filename).replace("\\", "/").lstrip("/"))


def _may_be_data(member: zipfile.ZipInfo) -> bool:
    name = _path(member)
    hidden = "__MACOSX" in name.parts or name.name.startswith(("._", ".DS_Store"))
    return not (member.filename.endswith("/") or hidden or name.suffix.lower() in NEVER_DATA)


@contextlib.contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise BadFile("The archive has two members with one name.") from None
    except (
        zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError
    ) as error:  # fmt: skip
        if getattr(error, "errno", None):  # The decompressors' errors have none, unlike the disk's.
            raise
        raise BadFile(f"The archive is damaged or incomplete: {error}") from None
