"""Reads each animal's track from a file, and records why any row was left out."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from . import times
from .fixes import BadFile, Fix
from .outliers import find_outliers
from .table import Row, read_table


@dataclass(frozen=True)
class Reading:
    tracks: dict[str, list[Fix]]
    """Each animal's fixes, oldest first."""
    rows: int
    left_out: dict[str, list[int]]
    """The line numbers of the rows that were not used, by reason."""
    without_fixes: list[str]
    """Animals that are in the file but have no usable row."""
    last_rows: dict[str, datetime]
    """The time of each animal's latest row, whether or not that could be used."""
    headings: list[str]
    zone_assumed: bool


class _Unusable(Exception):
    """A row must be left out. The message is the reason."""


def read(path: Path, zone: tzinfo, dates: str | None, max_kmh: float) -> Reading:
    table = read_table(path)
    stamps = [_stamp(row) for row in table.rows]
    order = dates or times.date_order(stamps)
    found: dict[str, list[Fix]] = defaultdict(list)
    left_out: dict[str, list[int]] = defaultdict(list)
    last_rows: dict[str, datetime] = {}
    for row, stamp in zip(table.rows, stamps, strict=True):
        time = times.read_time(stamp, order, zone)
        if time:
            last_rows[row.cells["animal"]] = max(time, last_rows.get(row.cells["animal"], time))
        try:
            fix = _fix(row, time)
        except _Unusable as reason:
            left_out[str(reason)].append(row.line)
        else:
            found[row.cells["animal"]].append(fix)
    cleaned = {animal: _clean(found[animal], max_kmh, left_out) for animal in sorted(found)}
    tracks = {animal: fixes for animal, fixes in cleaned.items() if fixes}
    if not tracks:
        reasons = "".join(f" Line {lines[0]}: {reason}." for reason, lines in left_out.items())
        raise BadFile(f"It has no row that can be used.{reasons}")
    named = {row.cells["animal"] for row in table.rows if times.DATE_AND_CLOCK.match(_stamp(row))}
    return Reading(
        tracks=tracks,
        rows=len(table.rows),
        left_out={reason: sorted(lines) for reason, lines in sorted(left_out.items())},
        without_fixes=sorted(named - tracks.keys() - {""}),
        last_rows=last_rows,
        headings=table.headings,
        zone_assumed=any(map(times.lacks_zone, stamps)),
    )


def _stamp(row: Row) -> str:
    """Return a row's date and time as one text. Some files have a column for each."""
    date, time = row.cells["date"], row.cells["time"]
    return time if times.DATE_AND_CLOCK.match(time) else f"{date} {time}".strip()


def _fix(row: Row, time: datetime | None) -> Fix:
    if row.overflows:
        raise _Unusable("more cells than the header has")
    if row.cells["visible"].casefold() in ("false", "falso", "0"):
        raise _Unusable("marked as an outlier in the file")
    if not row.cells["animal"]:
        raise _Unusable("no animal named")
    if time is None:
        raise _Unusable("no clear date and time, such as 2026-03-01 14:00")
    lat, lon = _degrees(row.cells["lat"]), _degrees(row.cells["lon"])
    if lat is None or lon is None or lat == lon == 0:
        raise _Unusable("no position in decimal degrees")
    if abs(lat) > 90 or not -180 <= lon <= 360:
        raise _Unusable("a position that is not on Earth")
    return Fix(time, lat, lon - 360 if lon > 180 else lon, row.line)


def _degrees(text: str) -> float | None:
    text = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").removesuffix("°")
    return float(text) if re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", text) else None


def _clean(fixes: list[Fix], max_kmh: float, left_out: dict[str, list[int]]) -> list[Fix]:
    """Sort an animal's fixes. Move repeats, contradictions and outliers to `left_out`."""
    by_time: dict[datetime, list[Fix]] = defaultdict(list)
    for fix in fixes:
        by_time[fix.time].append(fix)
    track = []
    for _, (first, *others) in sorted(by_time.items()):
        if any((other.lat, other.lon) != (first.lat, first.lon) for other in others):
            left_out["two positions at one time"] += [fix.line for fix in (first, *others)]
            continue
        track.append(first)
        for other in others:
            left_out["a repeat of another row"].append(other.line)
    outliers = find_outliers(track, max_kmh)
    if outliers:
        left_out[f"a jump at over {max_kmh:g} km/h"] += [fix.line for fix in outliers]
        track = [fix for fix in track if fix not in outliers]
    return track
