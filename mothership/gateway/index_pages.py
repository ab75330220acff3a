"""Turns an index's page for one project, in JSON or HTML, into the gateway's own.

A large page is converted in a worker process, so this module has few imports. It reads
HTML itself because `pypi_simple` drops upload times and sizes there.
"""

import gzip
import json
import re
import zlib
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit

from mothership.errors import BadGateway

Json = dict[str, Any]

KEPT_FIELDS = ("requires-python", "yanked", "size", "upload-time", "core-metadata")
NEW_API_FIELDS = ("versions", "project-status")
DAMAGED = (gzip.BadGzipFile, zlib.error, EOFError)
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, AssertionError)
WEB_ADDRESS = re.compile(r"https?://[^\x00-\x1f]+", re.IGNORECASE)


@dataclass(frozen=True)
class Download:
    """A page as the index sent it."""

    project: str
    url: str
    path: Path
    is_json: bool
    is_gzipped: bool


@dataclass(frozen=True)
class Page:
    """A converted page, as two byte strings, so its size is known and it is quick to pickle."""

    listing: bytes
    """What a sandbox is sent: JSON, gzipped."""
    addresses: bytes
    """A line for each file: its quoted name, a space, and where the index keeps it."""

    @property
    def size(self) -> int:
        return len(self.listing) + len(self.addresses)

    def address_of(self, filename: str) -> str | None:
        key = f"\n{quote(filename, safe='')} ".encode()
        start = self.addresses.find(key)
        if start < 0:
            return None
        return self.addresses[start + len(key) : self.addresses.index(b"\n", start + 1)].decode()


def convert(download: Download, most_bytes: int) -> Page | None:
    """Return the page, or None if it is over that size."""
    try:
        with gzip.open(download.path) if download.is_gzipped else download.path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            return None
        text = content.decode("utf-8-sig", errors="replace")
        del content
        document = json.loads(text) if download.is_json else _Anchors.read(text, download.url)
        del text
        return _rewrite(document, download)
    except (*DAMAGED, *MALFORMED):
        raise BadGateway("The package index sent a page that cannot be read.") from None


def _rewrite(document: Json, download: Download) -> Page:
    if not document["meta"]["api-version"].startswith("1."):
        raise ValueError("The page is in a later version of the API.")
    files, addresses = [], {}
    for file in document["files"]:
        name, address = quote(file["filename"], safe=""), _absolute(download.url, file["url"])
        if name in addresses or not WEB_ADDRESS.fullmatch(address):
            continue
        addresses[name] = address
        file.setdefault("core-metadata", file.get("dist-info-metadata"))  # Its earlier name.
        entry = {
            "filename": file["filename"],
            "url": f"/packages/simple/{download.project}/{name}",
            "hashes": file.get("hashes") or {},
        }
        files.append(entry | {key: file[key] for key in KEPT_FIELDS if file.get(key) is not None})
    # Version 1.1 promises a list of versions and every file's size, which HTML does not have.
    is_complete = "versions" in document and all("size" in file for file in files)
    meta = {"api-version": "1.1" if is_complete else "1.0"}
    listing = {"meta": meta, "name": download.project, "files": files}
    listing |= {key: document[key] for key in NEW_API_FIELDS if key in document}
    lines = "".join(f"{name} {address}\n" for name, address in addresses.items())
    return Page(gzip.compress(json.dumps(listing).encode(), 1), f"\n{lines}".encode())


def _absolute(base: str, link: str) -> str:
    link = link.partition("#")[0]
    return link if link.startswith(("https://", "http://")) else urljoin(base, link)


class _Anchors(HTMLParser):
    """Reads an HTML page into the shape of a JSON one."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._base = url
        self._version = "1.0"
        self._files: list[Json] = []
        self._open: Json | None = None

    @classmethod
    def read(cls, text: str, url: str) -> Json:
        parser = cls(url)
        parser.feed(text)
        parser.close()
        for file in parser._files:
            name = file["filename"].strip() or unquote(urlsplit(file["url"]).path)
            file["filename"] = name.rpartition("/")[2]
        return {"meta": {"api-version": parser._version}, "files": parser._files}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "base":
            self._base = urljoin(self._base, given.get("href", ""))
        elif tag == "meta" and given.get("name") == "pypi:repository-version":
            self._version = given.get("content", self._version)
        elif tag == "a" and given.get("href"):
            self._open = self._file(given)
            self._files.append(self._open)

    def handle_data(self, data: str) -> None:
        if self._open is not None:
            self._open["filename"] += data

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._open = None

    def _file(self, given: dict[str, str]) -> Json:
        link, fragment = urldefrag(given["href"])
        metadata = given.get("data-core-metadata", given.get("data-dist-info-metadata"))
        size = given.get("data-size", "")
        return {
            "filename": "",
            "url": _absolute(self._base, link),
            "hashes": _hashes(fragment),
            "requires-python": given.get("data-requires-python"),
            "yanked": "data-yanked" in given and (given["data-yanked"] or True),
            "size": int(size) if size.isdecimal() else None,
            "upload-time": given.get("data-upload-time") or None,
            "core-metadata": None if metadata in (None, "false") else _hashes(metadata) or True,
        }


def _hashes(text: str | None) -> dict[str, str]:
    found = re.fullmatch(r"(\w+)=([0-9a-fA-F]+)", text or "")
    return {found[1]: found[2]} if found else {}
