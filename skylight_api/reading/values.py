"""SQL macros that read a cell's text as a value, or as null. None of them guesses."""

import contextlib
from collections.abc import Iterator

from skylight_api import database

CONTROLS = r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f]"
"""A terminal's colour codes, and control characters other than white space."""

MACROS = r"""
CREATE MACRO says_nothing(t) AS
    t IS NULL OR lower(t) IN ('unknown', 'undefined', 'na', 'n/a', '#n/a', 'nan', 'null', 'none',
                              '-', '\n');

-- No field reaches a thousand, so a comma is always a decimal mark.
CREATE MACRO number(t) AS
    coalesce(try_cast(t AS DOUBLE),
             try_cast(replace(replace(t, ',', '.'), chr(8722), '-') AS DOUBLE));

-- Spreadsheets guard digits as '0123 or ="0123", and group them as 367,000,140.
CREATE MACRO digits(t) AS CASE
    WHEN regexp_full_match(t, '\d+') THEN t
    WHEN regexp_full_match(t, '\d{1,3}([,.'' \x{a0}\x{202f}]\d{3}){2}([.,]00?)?')
        THEN regexp_replace(t, '[.,]00?$|\D', '', 'g')
    WHEN regexp_full_match(t, '''\d+|="\d+"|\d+[.,]0|\d{4,}[.,]0+') THEN regexp_extract(t, '\d+')
    END;

CREATE MACRO sexagesimal(part) AS CASE
    WHEN coalesce(number(part.m), 0) < 60 AND coalesce(number(part.s), 0) < 60
    THEN number(part.d) + coalesce(number(part.m), 0) / 60 + coalesce(number(part.s), 0) / 3600
    END;
CREATE MACRO unsigned_degrees(t) AS CASE
    WHEN regexp_full_match(t, '\d+([.,]\d+)?\s*[°º]?') THEN number(rtrim(t, '°º '))
    ELSE sexagesimal(regexp_extract(
        t, '^(\d+)[°º:\s]+(\d+(?:[.,]\d+)?)[''\x{2032}\x{2019}:\s]*'
            || '(?:\b(\d+(?:[.,]\d+)?)["″”''\s]*)?$',
        ['d', 'm', 's']))
    END;
CREATE MACRO signed_degrees(part, positive, negative) AS unsigned_degrees(part.size) * CASE
    WHEN part.before || part.after IN ('', '+', positive) THEN 1
    WHEN list_contains(negative || ['-', chr(8722)], part.before || part.after) THEN -1
    END;
CREATE MACRO degrees_in(t, side, positive, negative) AS CASE
    WHEN side IS NULL AND number(t) IS NOT NULL THEN number(t)
    ELSE signed_degrees(
        regexp_extract(upper(t || coalesce(side, '')), '^([A-Z+\x{2212}-]?)\s*(\d.*?)\s*([A-Z]?)$',
                       ['before', 'size', 'after']),
        positive, negative)
    END;
CREATE MACRO latitude(t, side) AS degrees_in(t, upper(side)[1], 'N', ['S']);
CREATE MACRO longitude(t, side) AS degrees_in(t, upper(side)[1], 'E', ['W', 'O']);

CREATE MACRO imo_number(t) AS CASE
    WHEN regexp_matches(t, '^\D*0{7}') THEN NULL
    WHEN regexp_full_match(t, '(IMO)?\d{7}') THEN t[-7:]
    ELSE nullif(regexp_extract(digits(ltrim(t, 'IMOimo :')), '^\d{7}$'), '')
    END;
"""
MACROS += rf"""
CREATE MACRO unpadded(t) AS nullif(rtrim(regexp_replace(t, '{CONTROLS}', '', 'g'), '@ '), '');

-- A column of numbers writes the id 280 as 280.0, and a spreadsheet guards 007 as '007 or ="007".
CREATE MACRO text_id(t) AS CASE
    WHEN regexp_full_match(t, '\d+[.,]0|''\d+|="\d+"') THEN regexp_extract(t, '\d+')
    ELSE unpadded(regexp_replace(nfc_normalize(t), '[\s\xa0]+', ' ', 'g')) END;
"""


@contextlib.contextmanager
def connect() -> Iterator[database.Connection]:
    """Open a database that has the macros and can open no file.

    Cells reach it from memory, and no path or heading enters its SQL.
    """
    with database.connect(files=False) as connection:
        connection.execute(MACROS)
        yield connection
