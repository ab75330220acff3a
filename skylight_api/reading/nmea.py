"""Decodes an NMEA log into positions, each with the details that its vessel sent separately."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyais.exceptions import AISBaseException
from pyais.messages import AISSentence, GatehouseSentence, NMEASentenceFactory, TagBlock

from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, read_line
from skylight_api.reading.findings import Tally, shown
from skylight_api.reading.headings import Columns, Layout
from skylight_api.reading.tables import Batch, Table

COLUMNS = Columns(Layout("NMEA", bounded_longitudes=True), indexes={}, in_utc=False)
BATCH_MESSAGES = 50_000

POSITION_REPORTS = (1, 2, 3, 18, 19, 27)
DETAIL_REPORTS = (5, 19, 24)
# pyais decodes whatever bits there are, so a message that is cut short gives wrong numbers.
MIN_BITS = {1: 168, 2: 168, 3: 168, 5: 420, 18: 168, 19: 312, 24: 160, 27: 96}
LONG_RANGE, LONG_RANGE_NO_SPEED = 27, 63

ONLY_DETAILS = "The message has no position, only details that were added to its vessel's"
LOST_DETAILS = "The message has only details, of a vessel that has no position in this file"
NOT_A_POSITION = "The message is not a vessel's position report"

DETAILS = ("name", "imo", "call_sign", "vessel_type", "length_m")
_ROWS = pa.schema(
    [
        *((field, pa.int64()) for field in ("place", "mmsi")),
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
    log, staged, size = _Log(), folder / "decoded.parquet", file.path.stat().st_size
    # Line noise spoils only its own line, which then fails its checksum.
    with file.text(options, errors="replace") as text, pq.ParquetWriter(staged, _ROWS) as writer:
        rows = log.positions(iter(partial(read_line, text), ""))
        while batch := list(itertools.islice(rows, BATCH_MESSAGES)):
            writer.write_table(pa.Table.from_pylist(batch, _ROWS))
            advance(text.buffer.tell() / size)
    return Table(file.name, "NMEA", COLUMNS, "line", partial(log.batches, staged))


class _Log:
    """A position gets the details last heard before it, or else the first heard after it."""

    def __init__(self) -> None:
        self.unusable = Tally()
        self.placed: set[int] = set()
        self.describing: dict[int, str] = {}
        self.described: Counter[int] = Counter()
        self.first: defaultdict[int, dict[str, str]] = defaultdict(dict)
        self.latest: defaultdict[int, dict[str, str]] = defaultdict(dict)

    def positions(self, lines: Iterator[str]) -> Iterator[dict[str, object]]:
        for message in _messages(lines, self.unusable):
            kind = message.parts[0].ais_id
            if kind not in MIN_BITS:
                self.unusable.add(NOT_A_POSITION, message.where)
                continue
            if (report := _decode(message.parts)) is None:
                self.unusable.add(DAMAGED, message.where)
                continue
            if kind in DETAIL_REPORTS:
                details = _details(report)
                self.first[report.mmsi] = details | self.first[report.mmsi]
                self.latest[report.mmsi] |= details
            if kind in POSITION_REPORTS:
                self.placed.add(report.mmsi)
                yield _position(message, report) | self.latest.get(report.mmsi, {})
            else:
                self.described[report.mmsi] += 1
                self.describing.setdefault(report.mmsi, message.where)
        for mmsi, count in self.described.items():
            reason = ONLY_DETAILS if mmsi in self.placed else LOST_DETAILS
            self.unusable.add(reason, self.describing[mmsi], count=count)

    def batches(self, staged: Path, unusable: Tally) -> Iterator[Batch]:
        for finding in self.unusable.findings():
            unusable.add(finding.reason, *finding.examples, count=finding.count)
        vessels = pa.Table.from_pylist(
            [{"mmsi": m} | each for m, each in self.first.items()], _ROWS
        )
        with pq.ParquetFile(staged) as source:
            for n in range(source.num_row_groups):
                rows = source.read_row_group(n)
                known = vessels.take(pc.index_in(rows["mmsi"], vessels["mmsi"]))
                cells = {field: rows[field] for field in _ROWS.names}
                cells |= {field: pc.coalesce(rows[field], known[field]) for field in DETAILS}
                yield Batch(pa.table(cells), (n + 1) / source.num_row_groups)


def _decode(parts: list[AISSentence]) -> Any:
    if 6 * sum(len(part.payload) for part in parts) < MIN_BITS[parts[0].ais_id]:
        return None
    try:
        return AISSentence.assemble_from_iterable(parts).decode()
    except (AISBaseException, ValueError):
        return None


def _position(message: Message, report: Any) -> dict[str, object]:
    no_speed = report.msg_type == LONG_RANGE and report.speed == LONG_RANGE_NO_SPEED
    return {
        "place": message.line,
        "time": message.time,
        "mmsi": report.mmsi,
        "lon": report.lon,
        "lat": report.lat,
        "sog": None if no_speed else report.speed,
        "cog": report.course,
    }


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
