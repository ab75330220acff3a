"""Reads XML one record at a time, within limits, and with no entities or links.

KML and GPX come through here and not through GDAL, which picks its driver by a file's content,
has XML drivers that open other files, and drops the times along a KML track.
"""

from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from typing import IO, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from skylight_api.errors import BadFile
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File
from skylight_api.reading.layers import check_size

CHUNK = 2**20
MAX_DEPTH = 100
MAX_NODES = 5_000_000
"""Elements and attributes. One track can hold them all, at about 200 bytes each."""


def records(file: File, options: Options, tags: Collection[str]) -> Iterator[Element]:
    """Yield each outermost element that has one of the tags. Tags lose their namespace prefix."""
    check_size(0, size=file.path.stat().st_size)
    collector = _Collector(tags)
    # Namespaces are not processed, since many exports use prefixes that they never declare.
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.text
    stream: IO[str] | IO[bytes] = file.text(options) if options.encoding else file.path.open("rb")
    with stream:
        # Expat allows no blank line before the declaration.
        chunk = stream.read(CHUNK)
        chunk = (chunk if isinstance(chunk, str) else chunk.removeprefix(BOM_UTF8)).lstrip()
        while chunk:
            following, before = stream.read(CHUNK), parser.CurrentByteIndex
            _parse(parser, chunk, last=not following)
            # Expat reads an unfinished tag again with each chunk, which takes quadratic time.
            if following and parser.CurrentByteIndex <= max(before, 0):
                raise BadFile(f"An XML tag or comment is longer than {CHUNK >> 20} MiB.")
            yield from collector.take()
            chunk = following


def text_of(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _parse(parser: expat.XMLParserType, chunk: str | bytes, *, last: bool) -> None:
    try:
        parser.Parse(chunk, last)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise BadFile(
            f"The file is not valid XML: {str(error)[:200]}. If its text is not in the encoding"
            " that it declares, name the right one, as in --encoding cp1252."
        ) from None


def _refuse_doctype(*_: object) -> NoReturn:
    raise BadFile("The XML has a DOCTYPE, which can define entities and is refused. Remove it.")


class _Collector:
    """Builds a tree for each record, and drops whatever lies between records."""

    def __init__(self, tags: Collection[str]) -> None:
        self._tags = tags
        self._finished: list[Element] = []
        self._builder: TreeBuilder | None = None
        self._depth = self._record_depth = self._nodes = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._nodes += 1 + len(attributes)
        if self._depth > MAX_DEPTH:
            raise BadFile(f"The XML is nested more than {MAX_DEPTH} deep.")
        if self._nodes > MAX_NODES:
            raise BadFile(
                f"The XML has more than the limit of {MAX_NODES:,} elements and attributes."
                " Split it."
            )
        tag = name.rpartition(":")[2]
        if self._builder is None and tag in self._tags:
            self._builder, self._record_depth = TreeBuilder(), self._depth
        if self._builder is not None:
            self._builder.start(tag, attributes)

    def end(self, name: str) -> None:
        if self._builder is not None:
            element = self._builder.end(name.rpartition(":")[2])
            if self._depth == self._record_depth:
                self._finished.append(element)
                self._builder = None
        self._depth -= 1

    def text(self, text: str) -> None:
        if self._builder is not None:
            self._builder.data(text)

    def take(self) -> list[Element]:
        finished, self._finished = self._finished, []
        return finished
