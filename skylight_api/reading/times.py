"""Reads the many spellings of a time as UTC, and never guesses between day and month."""

import zoneinfo
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.errors import BadFile
from skylight_api.reading.findings import shown

DateOrder = Literal["dmy", "mdy"]

# A date that went through a spreadsheet has gained a midnight.
WHOLE_TIME = r"""
    CASE WHEN date IS NOT NULL AND regexp_matches(time, '^\d\d?:\d\d|^\d{6}Z?$')
    THEN regexp_replace(date, '[T ]0?0:00(:00(\.0+)?)?Z?$', '') || ' ' || time ELSE time END
    || CASE WHEN zone IS NULL OR regexp_matches(time, '(Z|UTC|:\d\d ?[+-]\d\d(:?\d\d)?)$') THEN ''
       ELSE ' ' || zone END
"""
NUMERIC_DATE = r"^\D*(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?:\D|$)"
DAY_NUMBER = r"[3-6]\d{4}([.,]\d+)?"
"""A spreadsheet's count of days, as it is saved from a cell that has lost its format."""

_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?"
_EPOCH = r"(\d{9,10}|[6-9]\d{11}|\d{13}|\d{15,16}|[6-9]\d{17}|[1-8]\d{18})([.,]\d+)?"
_PARTS = (
    r"^(.+?)(?:T|[\s,_-]+)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?"
    r"\s*(?:([AP])\.?\s?M\.?)?\s*(Z|UTC|GMT)?\s*(?:([+-])(\d\d?)(?::?([0-5]\d))?)?$"
)
_REWRITES = {
    r"[\s\x{a0}\x{202f}]+": " ",
    r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? ": "",
    r"^([A-Z]{3} \d\d?) (\d\d:.+) (\d{4})$": r"\1 \3 \2",
    r"^(\d{8}|[\d/.-]{8,10}\b)[T _]?(\d\d)(\d\d)(\d\d)?($|[.Z +-].*)": r"\1 \2:\3:\4\5",
    r":($|[Z +-])": r"\1",
}
_DATE_REWRITES = {
    r"(\d)(ST|ND|RD|TH)\b| DEL?\b| AT$": r"\1",
    r"([A-Z]{3})[A-Z]*": r"-\1-",
    r"[ ,./-]+": "-",
    r"^-|-$": "",
    "ENE": "JAN", "ABR": "APR", "AGO": "AUG", "SET": "SEP", "DIC": "DEC",
}  # fmt: skip
_DATES = {
    r"\d{4}-\d\d?-\d\d?": "%Y-%m-%d",
    r"\d{8}": "%Y%m%d",
    r"\d\d?-[A-Z]{3}-\d{4}": "%d-%b-%Y",
    r"\d\d?-[A-Z]{3}-\d\d": "%d-%b-%y",
    r"[A-Z]{3}-\d\d?-\d{4}": "%b-%d-%Y",
    r"\d{4}-[A-Z]{3}-\d\d?": "%Y-%b-%d",
}


def check_zone(zone: str) -> None:
    if zone != "UTC" and zone not in zoneinfo.available_timezones():
        raise BadFile(f"--tz {shown(zone)} is not a time zone. Give one such as America/Panama.")


@dataclass(frozen=True)
class Spelling:
    """How to read a time whose own text is ambiguous."""

    zone: str
    date_order: DateOrder | None
    day_numbers: bool


def parse(database: Connection, texts: pa.Array, spelling: Spelling) -> pa.Table:
    """Return each text's `moment` in UTC.

    It is `zoneless` if the text names no zone, and `uncertain` if a change of clocks affects it.
    """
    database.register("times", pa.table({"text": texts}))
    steps = f"""
        WITH quick AS ({_QUICK}), split AS ({_SPLIT}), tidied AS ({_TIDIED}),
            written AS ({_written(spelling.date_order)}), placed AS ({_PLACED})
    """
    parameters: dict[str, object] = {"day_numbers": spelling.day_numbers}
    if spelling.zone == "UTC":
        return database.sql(steps + _IN_UTC, params=parameters).to_arrow_table()
    parameters["zone"] = spelling.zone
    return database.sql(steps + _IN_ZONE, params=parameters).to_arrow_table()


def _written(order: DateOrder | None) -> str:
    dates = dict(_DATES)
    if order:
        start = "%d-%m" if order == "dmy" else "%m-%d"
        dates |= {r"\d\d?-\d\d?-\d{4}": f"{start}-%Y", r"\d\d?-\d\d?-\d\d": f"{start}-%y"}
    by_shape = " ".join(
        f"WHEN regexp_full_match(day, '{shape}') THEN try_strptime(day, '{spelling}')"
        for shape, spelling in dates.items()
    )
    return f"SELECT *, (CASE {by_shape} END)::DATE + time_of_day AS clock FROM tidied"


def _rewritten(text: str, rewrites: dict[str, str]) -> str:
    for pattern, replacement in rewrites.items():
        text = f"regexp_replace({text}, '{pattern}', '{replacement}', 'g')"
    return text


# The spellings that machines write, which are spared the slower steps. Since 1990, the size of an
# epoch time tells seconds from their thousandths, and so on.
_QUICK = rf"""
    SELECT text,
        CASE WHEN regexp_full_match(text, '{_ISO}') THEN try_cast(text AS TIMESTAMP)
            WHEN $day_numbers AND regexp_full_match(text, '{DAY_NUMBER}')
            THEN TIMESTAMP '1899-12-30' + to_seconds(round(number(text) * 86400))
        END AS quick_wall,
        CASE WHEN regexp_full_match(text, '{_ISO}(Z| UTC|\+00(:?00)?)')
            THEN try_cast(text AS TIMESTAMP)
            WHEN regexp_full_match(text, '{_EPOCH}')
            THEN make_timestamp(try_cast(number(text) * CASE
                WHEN number(text) < 1e11 THEN 1e6 WHEN number(text) < 1e14 THEN 1e3
                WHEN number(text) < 1e17 THEN 1 ELSE 1e-3 END AS BIGINT))
        END AS quick_utc
    FROM times
"""
_SPLIT = f"""
    SELECT *, CASE WHEN quick_wall IS NULL AND quick_utc IS NULL THEN regexp_extract(
        {_rewritten("upper(text)", _REWRITES)}, '{_PARTS}',
        ['day', 'h', 'm', 's', 'half', 'utc', 'sign', 'zone_h', 'zone_m']) END AS part
    FROM quick
"""
_TIDIED = f"""
    SELECT *, {_rewritten("part.day", _DATE_REWRITES)} AS day,
        try_cast(part.h AS INT) AS h,
        try_cast(
            CASE WHEN part.half = '' OR (part.half = 'P' AND h > 12) THEN h
                 WHEN h <= 12 THEN h % 12 + if(part.half = 'P', 12, 0) END
            || ':' || part.m || ':' || coalesce(nullif(replace(part.s, ',', '.'), ''), '00')
        AS TIME) AS time_of_day,
        try_cast(part.sign || '1' AS INT) * (60 * try_cast(part.zone_h AS INT)
            + coalesce(try_cast(part.zone_m AS INT), 0)) AS minutes_east
    FROM split
"""
# `wall` is a time that names no zone.
_PLACED = """
    SELECT coalesce(quick_wall, if(part.utc || part.sign = '', clock, NULL)) AS wall,
        coalesce(quick_utc, CASE
            WHEN abs(minutes_east) <= 14 * 60 THEN clock - to_minutes(minutes_east)
            WHEN part.utc != '' AND part.sign = '' THEN clock END) AS utc
    FROM written
"""
_IN_UTC = """
    SELECT coalesce(utc, wall) AS moment, utc IS NULL AS zoneless, false AS uncertain FROM placed
"""
_IN_ZONE = """
    SELECT coalesce(utc, instant::TIMESTAMP) AS moment, utc IS NULL AS zoneless,
        timezone($zone, instant) != wall
        OR wall IN (timezone($zone, instant - INTERVAL 1 HOUR),
                    timezone($zone, instant + INTERVAL 1 HOUR)) AS uncertain
    FROM (SELECT *, timezone($zone, wall) AS instant FROM placed)
"""
