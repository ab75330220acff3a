"""Decodes NMEA, from a log or a live stream, into a row for each message."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyais.exceptions import AISBaseException
from pyais.messages import AISSentence, GatehouseSentence, NMEASentenceFactory, TagBlock

from skylight_api.reading import usual_lines
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, read_line
from skylight_api.reading.findings import Tally, shown
from skylight_api.reading.headings import DETAILS, Columns, Layout
from skylight_api.reading.tables import Batch, Table

COLUMNS = Columns(Layout("NMEA", bounded_longitudes=True), indexes={}, in_utc=False)
BATCH_MESSAGES = 50_000
LOOSE_ROWS = 4000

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
_PADDING = ' \t\r\n,;"[]\ufeff'
_PLAIN_TIME = re.compile(r"\d{9}|\d{4}-\d\d-\d\d")
_ANY_TIME = re.compile(r"\d{8}|\d:\d\d|\*\w\w\\")
"""Part of a time, or the end of a tag block that may have held one."""

LOST = ""
"""The time of a message whose stamp was damaged. It may have been sent long before it arrived."""

Row = dict[str, object]
"""The fields of `_ROWS`. That of a usual line has only `place`, `time` and its `payload`."""


@dataclass
class Message:
    line: int
    time: str | None
    parts: list[AISSentence] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}: {shown(self.parts[0].raw.decode())}"


def table(file: File, options: Options, folder: Path, advance: Callable[[float], None]) -> Table:
    decoder, staged, size = Decoder(), folder / "decoded.parquet", file.path.stat().st_size
    # Line noise spoils only its own line, which then fails its checksum.
    with file.text(options, errors="replace") as text, pq.ParquetWriter(staged, _ROWS) as writer:
        rows = filter(None, map(decoder.read, iter(partial(read_line, text), "")))
        while batch := list(itertools.islice(rows, BATCH_MESSAGES)):
            writer.write_table(_as_arrow(batch))
            advance(text.buffer.tell() / size)
    decoder.finish()
    return Table(file.name, "NMEA", COLUMNS, "line", partial(_batches, staged, decoder.unusable))


class Gathered:
    """The rows of a live stream since its last commit.

    They are packed into Arrow as they come, where they take a fifth of the memory.
    """

    def __init__(self) -> None:
        self.count = 0
        self._packed: list[pa.Table] = []
        self._loose: list[Row] = []

    def add(self, rows: list[Row]) -> None:
        self.count += len(rows)
        self._loose += rows
        if len(self._loose) >= LOOSE_ROWS:
            self._packed.append(_as_arrow(self._loose))
            self._loose = []

    def table(self) -> Table:
        cells = pa.concat_tables([*self._packed, _as_arrow(self._loose)]).combine_chunks()
        return Table("", "NMEA", COLUMNS, "line", lambda _: iter([Batch(cells, 1)]))


class Decoder:
    """Takes lines one at a time, and puts them together into messages with their times."""

    def __init__(self) -> None:
        self.unusable = Tally()
        self._line = 0
        self._stamp: str | None = None
        """The time from a $PGHP line. It is for the next line alone, or it would invent times."""
        self._latest: str | None = None
        self._waiting: dict[object, Message] = {}

    def read(self, line: str, arrival: str | None = None) -> Row | None:
        """Return a row, if the line completes a message that places or describes its sender.

        A live stream gives the line's `arrival`, as the time of a message that never had one.
        """
        self._line += 1
        if usual := usual_lines.split(line):
            payload, tagged = usual
            stamp, self._stamp = self._stamp, None
            time = self._time(tagged or stamp, arrival, is_position=True)
            return {"place": self._line, "time": time, "payload": payload}
        message = self._message(line) if line.strip() else None
        if message is None:
            return None
        kind = message.parts[0].ais_id
        time = self._time(message.time, arrival, is_position=kind in POSITION_REPORTS)
        if kind not in MIN_BITS:
            self.unusable.add(NOT_A_REPORT, message.where)
            return None
        report = _decode(message.parts)
        if report is None:
            self.unusable.add(DAMAGED, message.where)
            return None
        row = {"place": message.line, "message": kind, "mmsi": report.mmsi, "time": time}
        if kind in POSITION_REPORTS:
            row |= {"lon": report.lon, "lat": report.lat, "sog": report.speed, "cog": report.course}
        if kind in DETAIL_REPORTS:
            row |= _details(report)
        return row

    def finish(self) -> None:
        """Give up on the messages that still lack a part, and on a stamp that has none."""
        for message in self._waiting.values():
            self.unusable.add(INCOMPLETE, message.where)
        self._waiting, self._stamp, self._latest = {}, None, None

    def _time(self, time: str | None, arrival: str | None, *, is_position: bool) -> str | None:
        if arrival and time and not _PLAIN_TIME.match(time):
            # A stream has no whole file to tell day from month by. Other text is only noise.
            time = LOST if _ANY_TIME.search(time) else None
        self._latest = time or self._latest
        if not is_position:
            # Loggers often stamp only positions. Details are just as true a moment earlier.
            return self._latest or arrival
        if time is None and arrival:
            self._latest = None
            return arrival
        return time

    def _message(self, line: str) -> Message | None:
        stamp, self._stamp = self._stamp, None
        found = _SENTENCE.search(line) if len(line) <= MAX_LINE_CHARACTERS else None
        sentence = _parse(found[0]) if found else None
        if isinstance(sentence, GatehouseSentence):
            self._stamp = f"{sentence.timestamp.isoformat()}Z"
            return None
        if not (found and isinstance(sentence, AISSentence)):
            reason = DAMAGED if re.search(r"VD[MO],|PGHP,1,", line) else NOT_AIS
            self.unusable.add(reason, f"line {self._line}: {shown(line.strip())}")
            if "PGHP,1," in line or (stamp is not None and reason == NOT_AIS):
                self._stamp = LOST
            return None
        time, group = _surroundings(line[: found.start()], line[found.end() :], stamp)
        if sentence.frag_cnt == 1:
            return Message(self._line, time, [sentence])
        return self._joined(sentence, time, group)

    def _joined(self, sentence: AISSentence, time: str | None, group: int | None) -> Message | None:
        """Add a part to its message, and return the message if it is now whole."""
        key = (sentence.talker_id, sentence.channel, sentence.seq_id, sentence.frag_cnt, group)
        message = self._waiting.pop(key, None)
        if message and not _continues(message, sentence, self._line):
            self.unusable.add(INCOMPLETE, message.where)
            message = None
        message = message or Message(self._line, time)
        message.parts.append(sentence)
        message.time = message.time or time or message.time
        if len(message.parts) == sentence.frag_cnt:
            return message
        self._waiting[key] = message
        if len(self._waiting) > MAX_WAITING:  # The oldest is far past being continued.
            self.unusable.add(INCOMPLETE, self._waiting.pop(next(iter(self._waiting))).where)
        return None


def _batches(staged: Path, undecoded: Tally, unusable: Tally) -> Iterator[Batch]:
    for finding in undecoded.findings():
        unusable.add(finding.reason, *finding.examples, count=finding.count)
    with pq.ParquetFile(staged) as source:
        for n in range(source.num_row_groups):
            yield Batch(source.read_row_group(n), (n + 1) / source.num_row_groups)


def _as_arrow(rows: list[Row]) -> pa.Table:
    """Make a table with the schema `_ROWS`, and unpack the usual lines' payloads into it."""
    fields = pa.struct([*_ROWS, ("payload", pa.string())])
    table = pa.RecordBatch.from_struct_array(pa.array(rows, fields))
    cells = {name: table[name] for name in _ROWS.names}
    payloads = table["payload"]
    for name, values in usual_lines.unpack(payloads.drop_null().to_pylist()).items():
        cells[name] = pc.replace_with_mask(cells[name], payloads.is_valid(), values)
    return pa.table(cells)


def _decode(parts: list[AISSentence]) -> Any:
    if 6 * sum(len(part.payload) for part in parts) < MIN_BITS[parts[0].ais_id]:
        return None
    try:
        return AISSentence.assemble_from_iterable(parts).decode()
    except (AISBaseException, ValueError):
        return None


def _details(report: Any) -> dict[str, str]:
    """Return a vessel's known details. AIS sends zero or nothing for an unknown one."""

    def sent(name: str) -> Any:
        return getattr(report, name, None) or 0

    details = {
        "name": sent("shipname"),
        "imo": sent("imo"),
        "call_sign": sent("callsign"),
        "vessel_type": int(sent("ship_type")),
        "length_m": sent("to_bow") + sent("to_stern"),
    }
    return {field: str(value) for field, value in details.items() if value}


def _continues(message: Message, sentence: AISSentence, line: int) -> bool:
    in_turn = sentence.frag_num == message.parts[-1].frag_num + 1
    return in_turn and line - message.line <= MAX_LINES_BETWEEN_PARTS


def _parse(text: str) -> object:
    try:
        sentence = NMEASentenceFactory.produce(text.encode())
    except (AISBaseException, ValueError):
        return None
    return sentence if sentence.is_valid else None


def _surroundings(before: str, after: str, stamp: str | None) -> tuple[str | None, int | None]:
    """Read a sentence's time, wherever the logger put it, and the group in its tag block."""
    time, group = None, None
    for text in _TAG_BLOCK.findall(before):
        tags = TagBlock(text.encode())
        tags.init()
        if tags.is_valid:
            time = tags.receiver_timestamp or time
            group = tags.group.group_id if tags.group else group
        else:
            time = time or LOST
    prefix = _TAG_BLOCK.sub("", before).strip(_PADDING)
    suffix = after.strip(_PADDING).rpartition(",")[2]
    lost = LOST if LOST in (time, stamp) else None
    return time or stamp or prefix or suffix or lost, group
