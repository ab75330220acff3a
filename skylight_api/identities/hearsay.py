"""Ranks what others say about a vessel below what it sends itself.

A table of vessels with no times only fills blanks, and a type that was assumed for a whole file
comes after that.
"""

from collections.abc import Mapping

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.identities.details import FIELDS, LONG_ABSENCE
from skylight_api.reading.contents import UNDATED

_UNDATED = (UNDATED.date() - rules.EPOCH).days * rules.DAY
_LABEL = r"regexp_replace(upper(strip_accents(name)), '[^\pL\pN]', '', 'g')"
_MARKED = f"""
CREATE TABLE marked AS
SELECT d.*, {_LABEL} AS label, first = {_UNDATED} AND track IS NULL AS tabled,
    coalesce(d.type = a.type, false) AND track IS NULL AND NOT tabled
        AND coalesce(name, imo, call_sign) IS NULL AS assumed
FROM {{details}} d LEFT JOIN assumed_types a USING (load)
"""
# A table's row goes to the user of the MMSI that has its IMO number or name, by taking the time at
# which that was first sent. With neither to go by, the MMSI must show no sign of a second user.
_RANKED = f"""
CREATE TABLE ranked AS
WITH lines AS (
    SELECT *, rowid AS line FROM marked WHERE tabled
), sent AS (
    SELECT sender, label, name, imo, call_sign, nullif(type, 'other') AS type, length_m,
        min(first) AS since
    FROM marked SEMI JOIN lines USING (sender) WHERE NOT tabled AND NOT assumed GROUP BY ALL
), compared AS (
    SELECT line, s.*, coalesce(s.imo = t.imo, s.label = t.label) AS same
    FROM lines t LEFT JOIN sent s USING (sender)
), own AS (
    SELECT line, min(since) FILTER (same) AS heard,
        arg_min(name, (since, name)) FILTER (same) AS its_name,
        arg_min(imo, (since, imo)) FILTER (same) AS its_imo,
        {", ".join(f"count({name}) FILTER (same IS NOT false) > 0 AS {name}" for name in FIELDS)}
    FROM compared GROUP BY line
    HAVING coalesce(bool_or(same), greatest(count(DISTINCT label), count(DISTINCT imo)) < 2)
)
FROM marked WHERE NOT tabled
UNION ALL
SELECT t.* EXCLUDE (line) REPLACE (
    coalesce(heard, t.first) AS first, coalesce(heard, t.last) AS last,
    if(own.name, its_name, t.name) AS name, if(own.imo, its_imo, t.imo) AS imo,
    {", ".join(f"if(own.{name}, NULL, t.{name}) AS {name}" for name in FIELDS[2:])}
)
FROM lines t JOIN own USING (line)
"""
# A declared type may be that of another user of the MMSI, if its name differs or it is long ago.
_BELIEVED = f"""
CREATE TABLE believed AS
WITH declared AS (
    SELECT sender, label, tabled, min(first) - {LONG_ABSENCE} AS since,
        max(last) + {LONG_ABSENCE} AS until
    FROM ranked WHERE type IS NOT NULL AND NOT assumed GROUP BY ALL
), labels AS (
    SELECT sender, load, max(label) AS label FROM ranked GROUP BY ALL
)
FROM ranked WHERE NOT assumed
UNION ALL
SELECT r.* FROM ranked r JOIN labels own USING (sender, load)
ANTI JOIN declared d ON d.sender = r.sender
    AND coalesce(d.label = own.label, d.tabled OR r.first BETWEEN d.since AND d.until)
WHERE r.assumed
"""


def overrule(db: Connection, details: str, assumed: Mapping[int, str]) -> str:
    """Take SQL for the days' details, and return SQL for those that are to be believed.

    `assumed` maps a load's key to the type that was given with it.
    """
    keys, types = pa.array(list(assumed), pa.int64()), pa.array(assumed.values(), pa.string())
    db.register("assumed_types", pa.table({"load": keys, "type": types}))
    for statement in (_MARKED.format(details=details), _RANKED, _BELIEVED):
        db.execute(statement)
    return "believed"
