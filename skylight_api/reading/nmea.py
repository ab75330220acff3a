"""Decodes an NMEA log into positions, each with the details that its vessel sent separately."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyais.exceptions import AISBaseException
from pyais.messages import AISSentence

from skylight_api.reading import sentences
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, read_line
from skylight_api.reading.findings import Tally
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
        for message in sentences.messages(lines, self.unusable):
            kind = message.parts[0].ais_id
            if kind not in MIN_BITS:
                self.unusable.add(NOT_A_POSITION, message.where)
                continue
            if (report := _decode(message.parts)) is None:
                self.unusable.add(sentences.DAMAGED, message.where)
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


def _position(message: sentences.Message, report: Any) -> dict[str, object]:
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
