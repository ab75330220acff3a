"""Joins the days' pieces into events."""

import pyarrow as pa

from skylight_api import columns
from skylight_api.database import Connection
from skylight_api.detection import gaps, pieces, rules
from skylight_api.geometry import METRES_PER_NM

DESCRIBE = f"""
SELECT
    left(md5(concat_ws('/', rule.type, e.mmsi, e.other, e.start)), 20) AS id,
    rule.type, rule.label, rule.text AS rule,
    make_timestamp(e.start) AS start, make_timestamp(e.end) AS "end",
    round((e.end - e.start) / {rules.HOUR}, 3) AS hours,
    e.lon, e.lat, e.end_lon, e.end_lat, e.west, e.south, e.east, e.north,
    one.vessel, one.vessel_id, one.imo, two.imo AS other_imo,
    two.vessel AS other_vessel, two.vessel_id AS other_vessel_id,
    e.mmsi, one.name, one.flag, one.type AS vessel_type,
    two.mmsi AS other_mmsi, two.name AS other_name, two.flag AS other_flag,
    two.type AS other_vessel_type,
    one.synthetic OR coalesce(two.synthetic, false) AS synthetic,
    struct_pack(
        matching_hours := round(e.held / {rules.HOUR}, 3),
        mean_speed_kn := round(e.knot_time / e.held, 1),
        distance_nm := round(e.metres / {METRES_PER_NM}, 1),
        from_shore_nm := round(e.shore / {METRES_PER_NM}),
        closest_m := CASE WHEN rule.type = 'rendezvous' THEN round(e.apart) END,
        steps := CASE WHEN rule.type <> 'gap' THEN e.steps END,
        source_event := NULL::VARCHAR
    ) AS evidence
FROM found e
JOIN rule ON rule.number = e.type
JOIN vessels one ON one.mmsi = e.mmsi
LEFT JOIN vessels two ON two.mmsi = e.other
WHERE rule.type <> 'fishing' OR one.type = 'fishing'
ORDER BY e.start, id
"""


def events(
    db: Connection,
    day_pieces: pa.Table,
    stretches: pa.Table,
    vessels: pa.Table,
) -> pa.Table:
    """Build the table of events from the days' pieces and stretches, which must be sorted."""
    merged = pieces.merge(columns.of(day_pieces))
    lasting = columns.take(merged, pieces.long_enough(merged))
    described = [
        {"number": pieces.TYPES.index(name), "type": name, "label": rule.label, "text": rule.text}
        for name, rule in rules.RULES.items()
    ]
    db.register("found", pa.table(columns.join([lasting, gaps.find(columns.of(stretches))])))
    db.register("rule", pa.Table.from_pylist(described))
    db.register("vessels", vessels)
    return db.sql(DESCRIBE).to_arrow_table()
