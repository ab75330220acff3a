"""Tells vessels from other senders: net buoys, beacons, base stations and aids to navigation."""

import re

BUOY_READING = (
    r"(?i)([^0-9](100|[0-9]{1,2}) ?%|[0-9][.,][0-9]{1,2} ?V|[0-9]V[0-9]|[ _(\[-][0-9]{1,2}V)"
    r"[ )\]>]*$"
)
"""A net buoy ends its name with its battery's charge or voltage: 87%, 7.6V, 8V2 or 12V."""
BUOY_WORDS = (
    r"(?i)(^|[^a-z])((nets?|buoys?|bouys?|boya|boia|bouee)[ _#.(\[-]*(no[ .]*)?[0-9]"
    r"|(net|ais|fish|fishing|(long[ _-]*)?line|gill[ _-]*net|drift|gear|fad|marker)[ _-]*b(uo|ou)y"
    r"|net[ _-]*mark(er)?($|[^a-z])|fishing[ _-]*net)"
    r"|(^|[^0-9])[0-9]{1,2} ?%"
)
"""Weaker signs. A word alone is none: YEAH BUOY, NET PROFIT and 100% FUN are boats."""
STILL_DEGREES = 0.002

IS_STATION = f"""coalesce(
    mmsi // 1000000 BETWEEN 940 AND 949  -- Net buoys.
    OR mmsi // 1000000 BETWEEN 970 AND 979  -- Distress beacons.
    OR mmsi // 1000000 BETWEEN 992 AND 997  -- Aids to navigation: 99 and a country's digits.
    OR mmsi // 1000 BETWEEN 111201 AND 111775  -- Rescue aircraft: 111 and a country's digits.
    -- A coast station has 00 and a country's digits. So does a ship whose number was cut short.
    OR mmsi // 10000 BETWEEN 201 AND 775 AND still
        AND coalesce(names[1], imo, call_sign, type) IS NULL
    OR imo IS NULL AND coalesce(type, 'other') IN ('fishing', 'other') AND (
        list_bool_and([regexp_matches(each, '{BUOY_READING}') FOR each IN names])
        OR call_sign IS NULL AND (
            list_bool_and(
                [regexp_matches(each, '{BUOY_READING}|{BUOY_WORDS}') FOR each IN names]
            )
            OR station = 'buoy'
            OR station IS NOT NULL AND type IS DISTINCT FROM 'fishing'
        )
    ),
    false
)"""
"""SQL that says whether a sender is no vessel.

It reads `mmsi`, `names`, `imo`, `call_sign`, `type`, `station` (what a file called it), and
`still` (it sent several fixes, all within `STILL_DEGREES`). Details that only a vessel has
outweigh an odd name or a garbled message.
"""


def names_a_buoy(name: str) -> bool:
    return any(re.search(pattern, name) for pattern in (BUOY_READING, BUOY_WORDS))
