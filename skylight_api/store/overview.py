"""All the vessels and events of a snapshot. Unlike its positions, they stay in memory."""

from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from skylight_api import countries, database
from skylight_api.caching import Cache
from skylight_api.database import Connection
from skylight_api.detection import stitching
from skylight_api.store.snapshots import Snapshot

IDENTIFY = """
SELECT *, list_filter(names, lambda each: each <> name) AS other_names,
    mmsi::BIGINT AS vessel, lpad(mmsi::VARCHAR, 9, '0') AS vessel_id, false AS shared,
    [struct_pack(start := last, "end" := last, name, imo, call_sign, type, length_m)] AS history
FROM (
    SELECT
        mmsi, max(last) AS last,
        arg_max(name, (last, name)) AS name,
        arg_max(imo, (last, imo)) AS imo,
        arg_max(call_sign, (last, call_sign)) AS call_sign,
        arg_max(length_m, (last, length_m)) AS length_m,
        arg_max(vessel_type, (vessel_type = 'fishing', last, vessel_type)) AS type,
        list_sort(list_distinct(list(DISTINCT name))) AS names,
        list_distinct(list(DISTINCT imo)) AS imos,
        bool_or(list_contains({synthetic}::BIGINT[], load)) AS synthetic
    FROM {identities}
    GROUP BY mmsi
)
ORDER BY mmsi
"""


@dataclass(frozen=True)
class Overview:
    vessels: pa.Table
    events: pa.Table


_overviews: Cache[Overview] = Cache(128 << 20)


def of(snapshot: Snapshot) -> Overview:
    """Find or make the overview of a snapshot, which must have positions.

    All who see the positions of the same partitions share it, and a load replaces it.
    """
    partitions = tuple(
        partition for partition, manifest in snapshot.manifests.items() if manifest.days
    )
    version = tuple(snapshot.files(*snapshot.days))  # A file of positions never changes.
    overview = _overviews.get(partitions, version)
    if overview is None:
        overview = _make(snapshot)
        size = overview.vessels.get_total_buffer_size() + overview.events.get_total_buffer_size()
        _overviews.put(partitions, overview, size, partitions[-1].holder, version)
    return overview


def _make(snapshot: Snapshot) -> Overview:
    with database.connect() as db:
        rows = partial(snapshot.derived_rows, db, days=snapshot.days)
        vessels = _identify(db, rows("identities"), synthetic_keys(snapshot))
        pieces = db.sql(f"FROM {rows('pieces')} ORDER BY type, mmsi, other, start").to_arrow_table()
        stretches = db.sql(f"FROM {rows('stretches')} ORDER BY mmsi, start").to_arrow_table()
        return Overview(vessels, stitching.events(db, pieces, stretches, vessels))


def synthetic_keys(snapshot: Snapshot) -> list[int]:
    return [key for key, (_, load) in snapshot.loads.items() if load.synthetic]


def _identify(db: Connection, identities: str, synthetic: list[int]) -> pa.Table:
    vessels = db.sql(IDENTIFY.format(identities=identities, synthetic=synthetic)).to_arrow_table()
    flags = [countries.flag(mmsi) for mmsi in vessels["mmsi"].to_pylist()]
    return vessels.append_column("flag", pa.array(flags, pa.string()))
