"""Reads a table of vessels, such as a register of licences, as the entries of a watch list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

from skylight_api.countries import fold
from skylight_api.errors import BadFile
from skylight_api.reading import cells, listings
from skylight_api.reading.contents import Options
from skylight_api.reading.files import blaming
from skylight_api.reading.findings import Tally, listed, nothing_usable, shown
from skylight_api.reading.listings import ListedVessel
from skylight_api.reading.values import CONTROLS
from skylight_api.wording import Text

MAX_TITLE_ROWS = 20
MAX_COLUMNS = 500
MAX_CHARACTERS = 200

# Patterns for a folded heading. A later one counts only where no heading fits an earlier one.
HEADINGS = {
    "end": [
        r"(.* )?(to|until|till|through|end|hasta|fin)( date| utc)?|valid(to|until)|(end|to)date",
        r".*\b(expir|delist|de list|removed|vencim|caducid).*",
    ],
    "start": [
        r"(.* )?(from|since|start|begin|desde|inicio)( date| utc)?|validfrom|(start|from)date",
        r".*\b(listed|listing date|date of listing|added|issued?|effective|emision)\b.*",
    ],
    "mmsi": [r"mmsi|ssvid", r"(?!.*\b(previous|former|old)\b).*\bmmsi(no|number)?\b.*"],
    "imo": [
        r"imo|omi",
        r"(?!.*\b(owner|company|operator|previous|former)\b).*\b(imo(no|number)?|omi)\b.*",
    ],
    "tracker": [r"(vessel|boat|tracker|device|unit) ?id|tracker|id (de )?embarcacion"],
    "name": [
        r"((vessel|ship|boat) ?)?name|name of vessel|nombre( del?( la)? (buque|embarcacion))?"
    ],
    # With no other column of identifiers, this one holds them.
    "vessel": [r"vessel|boat|ship|buque|embarcacion", r"id|identifier"],
}
IDENTIFYING = ("mmsi", "imo", "tracker")
BLANKS = {"", "0", "0000000", "n a", "na", "nan", "null", "none", "unknown", "not known", "s n"}
OPEN_ENDS = {"open", "present", "current", "ongoing", "indefinite", "permanent", "vigente"}
LIKE_A_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}([T ].*)?")
NAMES_ITS_ZONE = re.compile(r":\d\d.*(Z|UTC|GMT|[+-]\d\d?(:?\d\d)?)$", re.IGNORECASE)

NO_IDENTIFIER = "Rows with no MMSI, IMO number or vessel id were left out"
UNREADABLE = "Cells that hold no MMSI or IMO number were left out"

Row = dict[str, str]
"""The cells that are not blank, by their field in `HEADINGS`."""


@dataclass(frozen=True)
class Register:
    vessels: list[ListedVessel]
    warnings: list[Text]


def read(path: Path, name: str, options: Options, most: int) -> Register:
    """Read a CSV or Excel file of up to `most` rows. A last day of listing counts in full."""
    table = cells.rows(path, options, name)
    with blaming(name):
        headings, body = _split(table[: MAX_TITLE_ROWS + most + 1])
        if len(body) > most or len(table) > MAX_TITLE_ROWS + most:
            raise BadFile(f"It has more rows than the {most:,} that a watch list may have.")
        columns = _columns(headings)
        rows = [_row(each, columns) for each in body]
        left_out = Tally()
        found = [(row, vessel) for row in rows if (vessel := _vessel(row, left_out))]
        if not found:
            raise nothing_usable(left_out.findings())
        vessels = _dated(found, options)
    warnings = [
        Text(
            "{} ({:,}, such as {}).",
            "Filas omitidas. Motivo, en inglés: {} ({:,}, como {}).",
            "rows_left_out",
        ).format(each.reason, each.count, "; ".join(each.examples))
        for each in left_out.findings()
    ]
    return Register(vessels, warnings + _unused_dates(headings, columns, body))


def _split(table: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Find the headings, under any title, and the rows below. A bare column needs none."""
    if not table:
        raise BadFile("The file has no rows.")
    if max(map(len, table)) > MAX_COLUMNS:
        raise BadFile(f"The table has more than the limit of {MAX_COLUMNS} columns.")
    if all(listings.by_mmsi(row[0]) and not any(row[1:]) for row in table):
        return ["vessel"], table

    def likeness(n: int) -> tuple[bool, int]:
        # A title can name a field too, but it has no row of identifiers right below it.
        fields = _candidates(table[n])
        below = table[n + 1] if n + 1 < len(table) else []
        is_title = sum(map(bool, table[n])) == 1 and bool(_candidates(below).keys() & IDENTIFYING)
        return bool(fields.keys() & {*IDENTIFYING, "vessel"}) and not is_title, len(fields)

    top = max(range(min(len(table), MAX_TITLE_ROWS)), key=likeness)
    if not likeness(top)[0]:
        raise BadFile(
            f"No column is headed MMSI, IMO or vessel id. The headings are {listed(table[top])}."
            " A name alone does not identify a vessel."
        )
    return table[top], [row for row in table[top + 1 :] if row != table[top]]


def _candidates(headings: Sequence[str]) -> dict[str, list[int]]:
    """Return the columns that could hold each field. A column counts for one field only."""
    free = {n: fold(heading[:MAX_CHARACTERS]) for n, heading in enumerate(headings)}
    found = {}
    for field, patterns in HEADINGS.items():
        ranks = ([n for n, text in free.items() if re.fullmatch(each, text)] for each in patterns)
        if fitting := next(filter(None, ranks), None):
            found[field] = fitting
            free = {n: text for n, text in free.items() if n not in fitting}
    return found


def _columns(headings: Sequence[str]) -> dict[str, int]:
    found = _candidates(headings)
    if found.keys() & IDENTIFYING:
        # Beside identifiers, "Vessel" is a name, and "ID" the number of a row.
        named = [n for n in found.pop("vessel", []) if not fold(headings[n]).startswith("id")]
        found = ({"name": named} if named else {}) | found
    if found.keys().isdisjoint({"mmsi", "imo"}) and "tracker" in found:
        found["vessel"] = found.pop("tracker")
    for field, rivals in found.items():
        if len(rivals) > 1 and field != "name":
            raise BadFile(
                f"The columns {listed(headings[n] for n in rivals)} could each be the {field}."
                " Rename or remove all but one."
            )
    return {field: places[0] for field, places in found.items()}


def _row(row: Sequence[str], columns: dict[str, int]) -> Row:
    texts = {
        field: re.sub(CONTROLS, "", row[n][:MAX_CHARACTERS])
        for field, n in columns.items()
        if n < len(row)
    }
    return {field: text for field, text in texts.items() if fold(text) not in BLANKS}


def _vessel(row: Row, left_out: Tally) -> ListedVessel | None:
    found = [listings.by_any(row["vessel"])] if "vessel" in row else []
    for field, parse in (("imo", listings.by_imo), ("mmsi", listings.by_mmsi)):
        if field in row and (each := parse(row[field])):
            found.append(each)
        elif field in row:
            left_out.add(UNREADABLE, shown(row[field]))
    vessel = ListedVessel(
        mmsi=next((each.mmsi for each in found if each.mmsi), None),
        imo=next((each.imo for each in found if each.imo), None),
        tracker=next((each.tracker for each in found if each.tracker), row.get("tracker")),
        name=row.get("name"),
    )
    if not vessel.identifiers:
        left_out.add(NO_IDENTIFIER, shown(row.get("name") or " ".join(row.values())))
        return None
    return vessel


def _dated(found: list[tuple[Row, ListedVessel]], options: Options) -> list[ListedVessel]:
    """Give each vessel its row's dates. Either column can show whether day or month is first."""
    texts = [row.get(field, "") for row, _ in found for field in ("start", "end")]
    texts = ["" if fold(text) in OPEN_ENDS else text for text in texts]
    if not any(texts):
        return [vessel for _, vessel in found]
    written = list(zip(texts, cells.dates(texts, options.date_order), strict=True))
    vessels = []
    for (_, vessel), first, last in zip(found, written[::2], written[1::2], strict=True):
        start, end = _moment(*first, options.tz, time.min), _moment(*last, options.tz, time.max)
        if start and end and start > end:
            raise BadFile(
                f"The listing of {shown(vessel.label)} ends on {shown(last[0])}, before it starts"
                f" on {shown(first[0])}."
            )
        vessels.append(replace(vessel, start=start, end=end))
    return vessels


def _moment(text: str, read: datetime | None, zone: str, time_of_day: time) -> datetime | None:
    """Convert a cell's moment to UTC. A date alone gets `time_of_day`.

    Databases write "no date" as one that is centuries away.
    """
    if read is None or not 1900 < read.year < 2200:
        return None
    if NAMES_ITS_ZONE.search(text):
        return read
    local = datetime.combine(read, time_of_day if read.time() == time.min else read.time())
    return local.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)


def _unused_dates(
    headings: list[str], columns: dict[str, int], body: list[list[str]]
) -> list[Text]:
    """Warn of dates that may be those of listing, under a heading that was not recognised."""
    unused = [
        heading
        for n, heading in enumerate(headings)
        if n not in columns.values()
        and any(LIKE_A_DATE.fullmatch(cell) for row in body[:100] for cell in row[n : n + 1])
    ]
    if not unused or {"start", "end"} <= columns.keys():
        return []
    return [
        Text(
            'The dates under {} were not used. Head dates of listing "from" and "to".',
            "No se usaron las fechas de {}. Titule las fechas de inclusión “from” y “to”.",
            "dates_not_used",
        ).format(listed(unused))
    ]
