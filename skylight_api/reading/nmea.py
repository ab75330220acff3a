"""Decodes an NMEA log into a table with a row for each message."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyais.exceptions import AISBaseException
from pyais.messages import AISSentence, GatehouseSentence, NMEASentenceFactory, TagBlock

from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, read_line
from skylight_api.reading.findings import Tally, shown
from skylight_api.reading.headings import DETAILS, Columns, Layout
from skylight_api.reading.tables import Batch, Table

COLUMNS = Columns(Layout("NMEA", bounded_longitudes=True), indexes={}, in_utc=False)
BATCH_MESSAGES = 50_000

POSITION_REPORTS = (1, 2, 3, 18, 19, 27)
DETAIL_REPORTS = (5, 19, 24)
# pyais decodes whatever bits there are, so a message that is cut short gives wrong numbers.
MIN_BITS = {1: 168, 2: 168, 3: 168, 5: 420, 18: 168, 19: 312, 24: 160, 27: 96}
MIN_BITS |= {4: 168, 9: 168, 21: 272}  # Those of stations.

NOT_A_REPORT = "The message has neither a position nor a vessel's details"

_ROWS = pa.schema(
    [
        *((field, pa.int64()) for field in ("place", "message", "mmsi")),
        *((field, pa.float64()) for field in ("lon", "lat", "sog", "cog")),
        *((field, pa.string()) for field in ("time", *DETAILS)),
    ]
)

NOT_AIS = "The line is not an AIS message"
DAMAGED = "The message is damaged"
INCOMPLETE = "A part of the message is missing"
MAX_LINES_BETWEEN_PARTS = 50
"""Sequence numbers run only from 0 to 9, so a later part would be another vessel's."""
MAX_LINE_CHARACTERS = 2000
"""A sentence has at most 82, and a logger adds a few. The search takes the square of this."""
MAX_WAITING = 10_000

_SENTENCE = re.compile(r"(?:!..VD[MO]|\$PGHP),[^*]*\*[0-9A-Fa-f]{2}")
_TAG_BLOCK = re.compile(r"\\([^\\]+)\\")
_PADDING = ' \t\n,;"[]\ufeff'


@dataclass
class Message:
    line: int
    time: str | None
    parts: list[AISSentence] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}: {shown(self.parts[0].raw.decode())}"


def table(file: File, options: Options, folder: Path, advance: Callable[[float], None]) -> Table:
    unusable, staged, size = Tally(), folder / "decoded.parquet", file.path.stat().st_size
    # Line noise spoils only its own line, which then fails its checksum.
    with file.text(options, errors="replace") as text, pq.ParquetWriter(staged, _ROWS) as writer:
        rows = _rows(iter(partial(read_line, text), ""), unusable)
        while batch := list(itertools.islice(rows, BATCH_MESSAGES)):
            writer.write_table(pa.Table.from_pylist(batch, _ROWS))
            advance(text.buffer.tell() / size)
    return Table(file.name, "NMEA", COLUMNS, "line", partial(_batches, staged, unusable))


def _rows(lines: Iterator[str], unusable: Tally) -> Iterator[dict[str, object]]:
    """Yield a row for each message that places or describes its sender."""
    latest = None
    for message in _messages(lines, unusable):
        kind, latest = message.parts[0].ais_id, message.time or latest
        if kind not in MIN_BITS:
            unusable.add(NOT_A_REPORT, message.where)
            continue
        if (report := _decode(message.parts)) is None:
            unusable.add(DAMAGED, message.where)
            continue
        # Loggers often stamp only positions. Details are just as true a moment earlier.
        time = message.time if kind in POSITION_REPORTS else latest
        row = {"place": message.line, "message": kind, "mmsi": report.mmsi, "time": time}
        if kind in POSITION_REPORTS:
            row |= {"lon": report.lon, "lat": report.lat, "sog": report.speed, "cog": report.course}
        if kind in DETAIL_REPORTS:
            row |= _details(report)
        yield row


def _batches(staged: Path, undecoded: Tally, unusable: Tally) -> Iterator[Batch]:
    for finding in undecoded.findings():
        unusable.add(finding.reason, *finding.examples, count=finding.count)
    with pq.ParquetFile(staged) as source:
        for n in range(source.num_row_groups):
            yield Batch(source.read_row_group(n), (n + 1) / source.num_row_groups)


def _decode(parts: list[AISSentence]) -> Any:
    if 6 * sum(len(part.payload) for part in parts) < MIN_BITS[parts[0].ais_id]:
        return None
    try:
        return AISSentence.assemble_from_iterable(parts).decode()
    except (AISBaseException, ValueError):
        return None


def _details(report: Any) -> dict[str, str]:
    """Return a vessel's known details. AIS sends zero or nothing for an unknown one."""
    sent = report.asdict(enum_as_int=True)
    details = {
        "name": sent.get("shipname"),
        "imo": sent.get("imo"),
        "call_sign": sent.get("callsign"),
        "vessel_type": sent.get("ship_type"),
        "length_m": (sent.get("to_bow") or 0) + (sent.get("to_stern") or 0),
    }
    return {field: str(value) for field, value in details.items() if value}


def _messages(lines: Iterable[str], unusable: Tally) -> Iterator[Message]:
    """Put the lines together into AIS messages, each with the time at which it was logged."""
    waiting: dict[object, Message] = {}
    for number, sentence, time, source in _sentences(lines, unusable):
        if sentence.frag_cnt == 1:
            yield Message(number, time, [sentence])
            continue
        key = (sentence.talker_id, sentence.channel, sentence.seq_id, sentence.frag_cnt, source)
        message = waiting.pop(key, None)
        if message and not _continues(message, sentence, number):
            unusable.add(INCOMPLETE, message.where)
            message = None
        message = message or Message(number, time)
        message.parts.append(sentence)
        message.time = message.time or time
        if len(message.parts) == sentence.frag_cnt:
            yield message
        else:
            waiting[key] = message
        if len(waiting) > MAX_WAITING:  # The oldest is far past being continued.
            unusable.add(INCOMPLETE, waiting.pop(next(iter(waiting))).where)
    for message in waiting.values():
        unusable.add(INCOMPLETE, message.where)


def _continues(message: Message, sentence: AISSentence, line: int) -> bool:
    in_turn = sentence.frag_num == message.parts[-1].frag_num + 1
    return in_turn and line - message.line <= MAX_LINES_BETWEEN_PARTS


def _sentences(
    lines: Iterable[str], unusable: Tally
) -> Iterator[tuple[int, AISSentence, str | None, int | None]]:
    """Yield each AIS sentence with its line number and time.

    A $PGHP stamp is for the next line alone. Carried further, it would invent times.
    """
    stamp = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        stamped, stamp = stamp, None
        found = _SENTENCE.search(line) if len(line) <= MAX_LINE_CHARACTERS else None
        sentence = _parse(found[0]) if found else None
        if isinstance(sentence, GatehouseSentence):
            stamp = f"{sentence.timestamp.isoformat()}Z"
        elif found and isinstance(sentence, AISSentence):
            time, group = _surroundings(line[: found.start()], line[found.end() :], stamped)
            yield number, sentence, time, group
        else:
            reason = DAMAGED if re.search(r"VD[MO],|PGHP,1,", line) else NOT_AIS
            unusable.add(reason, f"line {number}: {shown(line.strip())}")


def _parse(text: str) -> object:
    try:
        sentence = NMEASentenceFactory.produce(text.encode())
    except (AISBaseException, ValueError):
        return None
    return sentence if sentence.is_valid else None


def _surroundings(before: str, after: str, stamp: str | None) -> tuple[str | None, int | None]:
    """Read a sentence's time, wherever the logger put it, and the group in its tag block."""
    time = group = None
    for text in _TAG_BLOCK.findall(before):
        tags = TagBlock(text.encode())
        tags.init()
        if tags.is_valid:
            time = tags.receiver_timestamp or time
            group = tags.group.group_id if tags.group else group
    prefix = _TAG_BLOCK.sub("", before).strip(_PADDING)
    suffix = after.strip(_PADDING).rpartition(",")[2]
    return time or stamp or prefix or suffix or None, group
