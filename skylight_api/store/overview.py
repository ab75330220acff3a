"""All the vessels, events and legs of a snapshot. Unlike its positions, they stay in memory."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from skylight_api import columns, database
from skylight_api.caching import Cache
from skylight_api.columns import Columns
from skylight_api.database import Connection
from skylight_api.detection import (
    alongside,
    conversions,
    ongoing,
    pieces,
    port_list,
    rules,
    stitching,
)
from skylight_api.detection.listening import Feed
from skylight_api.geometry import METRES_PER_NM
from skylight_api.identities import hearsay, register
from skylight_api.identities.register import Register
from skylight_api.identities.tracks import PER_SENDER
from skylight_api.reading.contents import UNDATED
from skylight_api.store import outages
from skylight_api.store.snapshots import Snapshot

# An id has a vessel's sender and not its own id, which gains a suffix when a second one is found.
DESCRIBE = f"""
SELECT
    left(md5(concat_ws('/', rule.type, one.sender, coalesce(two.sender, -1), e.start, twin)), 20)
        AS id,
    rule.type, rule.label, rule.text AS rule,
    make_timestamp(e.start) AS start, make_timestamp(e.end) AS "end",
    round((e.end - e.start) / {rules.HOUR}, 3) AS hours,
    e.lon, e.lat, if(silent, NULL, e.end_lon) AS end_lon, if(silent, NULL, e.end_lat) AS end_lat,
    e.west, e.south, e.east, e.north, e.unfinished,
    one.vessel, one.vessel_id, one.mmsi, one.flag, e.name, e.imo, e.vessel_type,
    two.vessel AS other_vessel, two.vessel_id AS other_vessel_id, two.mmsi AS other_mmsi,
    two.flag AS other_flag, e.other_name, e.other_imo, e.other_vessel_type,
    one.synthetic OR coalesce(two.synthetic, false) AS synthetic,
    struct_pack(
        matching_hours := round(e.held / {rules.HOUR}, 3),
        mean_speed_kn := if(silent, NULL, round(e.knot_time / nullif(e.held, 0), 1)),
        distance_nm := if(silent, NULL, round(e.metres / {METRES_PER_NM}, 1)),
        from_shore_nm := round(nullif(e.shore, 'NaN') / {METRES_PER_NM}),
        closest_m := round(nullif(e.apart, 'NaN')),
        steps := CASE WHEN rule.type NOT IN ('gap', 'port_visit') THEN e.steps END,
        min_speed_kn := round(nullif(e.low_kn, 'NaN'), 1),
        max_speed_kn := round(nullif(e.high_kn, 'NaN'), 1),
        port := port.name,
        port_country := port.country
    ) AS evidence
FROM (
    SELECT *, nullif(row_number() OVER (
        PARTITION BY type, sender, other_sender, start ORDER BY track, other
    ), 1) AS twin, unfinished AND type = {pieces.TYPES.index("gap")} AS silent
    FROM found
) e
JOIN rule ON rule.number = e.type
JOIN vessels one ON one.vessel = e.track
LEFT JOIN vessels two ON two.vessel = e.other
LEFT JOIN port USING (port)
WHERE rule.type <> 'fishing' OR e.vessel_type = 'fishing'
ORDER BY e.start, id
"""


@dataclass(frozen=True)
class Overview:
    register: Register
    events: pa.Table
    """Each is marked `unfinished` if nothing in the data has ended it."""
    legs: pa.Table
    """Sorted by `vessel` and `start`."""

    @property
    def holders(self) -> pa.Table:
        """The register's `holders`, without the senders that are no vessel."""
        held = self.register.holders
        return held.filter(self.register.is_vessel(held["vessel"].to_numpy()))


_overviews: Cache[Overview] = Cache(128 << 20)


def of(snapshot: Snapshot) -> Overview:
    """Find or make the overview of a snapshot, which must have rows.

    All who see the positions of the same partitions share it, and a load replaces it.
    """
    partitions = tuple(
        partition for partition, manifest in snapshot.manifests.items() if manifest.days
    )
    # A silence grows while its feed is heard, even if that brings no rows.
    heard = tuple(load.heard[-1].end for _, load in snapshot.loads.values() if load.heard)
    version = snapshot.rows_version, heard
    overview = _overviews.get(partitions, version)
    if overview is None:
        overview = _make(snapshot)
        size = overview.register.nbytes + overview.events.get_total_buffer_size()
        size += overview.legs.get_total_buffer_size()
        _overviews.put(partitions, overview, size, partitions[-1].holder, version)
    return overview


def synthetic_keys(snapshot: Snapshot) -> list[int]:
    return [key for key, (_, load) in snapshot.loads.items() if load.synthetic]


def _make(snapshot: Snapshot) -> Overview:
    with database.connect() as db:
        rows = partial(snapshot.derived_rows, db, days=snapshot.days)

        def read(table: str, order: str = "") -> Columns:
            return columns.of(db.sql(f"FROM {rows(table)} {order}").to_arrow_table())

        stretches = read("stretches", f'ORDER BY track // {PER_SENDER}, start, "end", track')
        loads = snapshot.loads.items()
        assumed = {key: load.assumed_type for key, (_, load) in loads if load.assumed_type}
        details = rows("identities")
        if assumed or UNDATED.date() in snapshot.days:
            details = hearsay.overrule(db, details, assumed)
        known = register.make(db, details, stretches, synthetic_keys(snapshot))
        heard = _by_vessel(stretches, known)
        found = stitching.events(
            _by_pair(columns.join([read("pieces"), read("meetings")]), known),
            heard,
            _by_vessel(read("port_stays"), known),
            _feeds(snapshot),
        )
        found = conversions.divide(found, known.history)
        found = alongside.cut_out(found, known.details_at)
        found["unfinished"] = ongoing.unfinished(found, heard)
        senders = columns.of(known.vessels, "sender", "shared")
        found = columns.without(found, ongoing.handed_on(found, senders))
        legs = _by_vessel(read("legs"), known)
        legs = {"vessel": legs.pop("track"), **legs}
        return Overview(known, _describe(db, found, known), pa.table(legs))


def _feeds(snapshot: Snapshot) -> list[Feed]:
    feeds, everything = [], [load for _, load in snapshot.loads.values()]
    for manifest in snapshot.manifests.values():
        for loads, own in groupby(outages.of(manifest.loads), key=lambda outage: outage.loads):
            spans = [*outages.before(loads, everything), *((e.start, e.end) for e in own)]
            edges = np.array(spans, "datetime64[us]").view(int)  # The last outage has no end.
            feeds.append(Feed(sorted(loads), edges[:-1], last_heard=int(edges[-1, 0])))
    return feeds


def _by_vessel(spans: Columns, known: Register) -> Columns:
    """Replace each span's track by its vessel's key, drop those of stations, and sort the rest."""
    vessel = known.vessel_of(spans["track"], spans["start"])
    order = np.lexsort((spans["end"], spans["start"], vessel))
    return columns.take(spans | {"track": vessel}, order[known.is_vessel(vessel[order])])


def _by_pair(found: Columns, known: Register) -> Columns:
    """Do as `_by_vessel` for pieces, which can have a second vessel."""
    paired = found["other"] != pieces.NOBODY
    one, two = (known.vessel_of(found[name], found["start"]) for name in ("track", "other"))
    real = known.is_vessel(one) & (known.is_vessel(two) | ~paired) & (one != two)
    # Two boats that share an MMSI can have their tracks in either order from day to day.
    one, two = np.where(paired & (two < one), (two, one), (one, two))
    order = np.lexsort((found["start"], two, one, found["type"]))
    return columns.take(found | {"track": one, "other": two}, order[real[order]])


def _describe(db: Connection, found: Columns, known: Register) -> pa.Table:
    """Make the table of events, each with the details that its vessels had at its start."""
    table = pa.table(found)
    senders = np.append(known.vessels["sender"].to_numpy(), pieces.NOBODY)
    for prefix, key in (("", "track"), ("other_", "other")):
        details = known.details_at(found[key], found["start"])
        table = table.append_column(f"{prefix}sender", pa.array(senders[found[key]]))
        for name, source in (("name", "name"), ("imo", "imo"), ("vessel_type", "type")):
            table = table.append_column(prefix + name, details[source])
    described = [
        {"number": pieces.TYPES.index(name), "type": name, "label": rule.label, "text": rule.text}
        for name, rule in rules.RULES.items()
    ]
    db.register("found", table)
    db.register("rule", pa.Table.from_pylist(described))
    db.register("vessels", known.vessels)
    db.register("port", port_list.read())
    return db.sql(DESCRIBE).to_arrow_table()
