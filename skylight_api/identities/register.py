"""Joins the tracks of all days into vessels, and says which vessel had a track at a time."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from skylight_api import columns, countries, stopping
from skylight_api.columns import Columns
from skylight_api.database import Connection
from skylight_api.detection import rules
from skylight_api.identities import histories, separating, stations
from skylight_api.identities.details import FIELDS, IDENTIFIERS, Claim
from skylight_api.identities.tracks import PER_SENDER
from skylight_api.source import DETAILS, SUFFIX

ALWAYS = np.iinfo(np.int64)
ENTRIES = pa.schema(
    [
        *[(name, pa.int64()) for name in ("sender", "number", "start", "end")],
        *DETAILS,
        *[(f"{name}s", pa.list_(pa.string())) for name in IDENTIFIERS],
        *[("suffix", pa.string()), ("shared", pa.bool_())],
    ]
)
SENDERS = f"""
CREATE TABLE senders AS
SELECT sender, max(mmsi) AS mmsi, min(tracker) AS tracker, max(station) AS station,
    {", ".join(f"max({name}) AS {name}" for name in FIELDS)},
    min(first) AS first, max(last) AS last,
    bool_or(list_contains({{synthetic}}::BIGINT[], load)) AS synthetic,
    coalesce({" OR ".join(f"min({name}) <> max({name})" for name in FIELDS)}, false) AS changing
FROM {{details}} GROUP BY sender HAVING count(track) > 0
"""
CLAIMS = f"""
SELECT sender, track, {", ".join(FIELDS)}, min(first) AS first, max(last) AS last
FROM {{details}} SEMI JOIN intricate USING (sender)
WHERE coalesce({", ".join(f"{name}::TEXT" for name in FIELDS)}) IS NOT NULL
GROUP BY sender, track, {", ".join(FIELDS)}, first // {rules.DAY}
ORDER BY sender, min(first), max(last), track, {", ".join(FIELDS)}
"""
HISTORY = f"""
CREATE TABLE history AS
SELECT dense_rank() OVER (ORDER BY sender, number) - 1 AS vessel, * FROM (
    FROM entries
    UNION ALL BY NAME
    SELECT sender, 0 AS number, coalesce(start, first) AS start, coalesce("end", last) AS "end",
        {", ".join(FIELDS)}, false AS shared,
        {", ".join(f"list_distinct([{name}]) AS {name}s" for name in IDENTIFIERS)}
    FROM senders ANTI JOIN intricate USING (sender) LEFT JOIN heard USING (sender)
)
"""
VESSELS = f"""
SELECT * EXCLUDE (station, still, tracker, suffix),
    coalesce(lpad(mmsi::TEXT, 9, '0'), tracker) || coalesce(suffix, '') AS vessel_id,
    [each FOR each IN names IF each IS DISTINCT FROM name] AS other_names,
    {stations.IS_STATION} AS station
FROM (
    SELECT vessel, sender, bool_or(shared) AS shared, max(suffix) AS suffix,
        {", ".join(f"arg_max({name}, start) AS {name}" for name in FIELDS if name != "type")},
        arg_max(type, (type = 'fishing', start)) AS type,
        {", ".join(f"any_value({name}s) AS {name}s" for name in IDENTIFIERS)},
        list_sort(list(struct_pack(
            start := make_timestamp(start), "end" := make_timestamp("end"), {", ".join(FIELDS)}
        ))) AS history
    FROM history GROUP BY vessel, sender
)
JOIN (SELECT sender, mmsi, tracker, station, synthetic FROM senders) USING (sender)
LEFT JOIN (SELECT sender, still FROM heard) USING (sender)
ORDER BY vessel
"""


@dataclass(frozen=True)
class Register:
    vessels: pa.Table
    """`IDENTITIES` with `sender`, `names`, `call_signs` and `station`. A key is its row's index.

    Senders that are no vessel are here too, marked by `station`.
    """
    history: pa.Table
    """Each `vessel`'s `name`, `imo` and `type` from `start` on, sorted."""
    holders: pa.Table
    """The `vessel` that had each `track` from `since` to just before `until`, sorted."""

    @property
    def nbytes(self) -> int:
        tables = (self.vessels, self.history, self.holders)
        return sum(table.get_total_buffer_size() for table in tables)

    def vessel_of(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Find the vessel that had each track at each time, or -1 for an unknown sender."""
        held = columns.of(self.holders)
        rows = columns.latest(held["track"], held["since"], track, time)
        lost = rows < 0  # A track whose fixes are all suspect. Its sender's first one stands in.
        first = track[lost] // PER_SENDER * PER_SENDER
        rows[lost] = columns.latest(held["track"], held["since"], first, time[lost])
        return np.asarray(np.append(held["vessel"], -1)[rows])

    def is_vessel(self, keys: np.ndarray) -> np.ndarray:
        """Mark the keys that stand for a vessel, and not for a station or for nothing."""
        return np.asarray(np.append(~self.vessels["station"].to_numpy(), False)[keys])

    def details_at(self, vessel: np.ndarray, time: np.ndarray) -> pa.Table:
        """Return a row of `history` for each vessel and time. It is null for a key of -1."""
        known = columns.of(self.history, "vessel", "start")
        rows = columns.latest(known["vessel"], known["start"], vessel, time)
        rows = np.maximum(rows, np.searchsorted(known["vessel"], vessel))
        return self.history.take(pa.array(rows, mask=vessel < 0))


def make(db: Connection, details: str, stretches: Columns, synthetic: list[int]) -> Register:
    """Make the register from SQL for the days' details, and their stretches.

    The stretches are in order of sender and start. `synthetic` lists the loads that are made up.
    """
    db.execute(SENDERS.format(details=details, synthetic=synthetic))
    sender = stretches["track"] // PER_SENDER
    opens = columns.changes(sender)
    first, last = columns.runs(opens)
    changing = db.sql("SELECT sender FROM senders WHERE changing").fetchnumpy()["sender"]
    odd = (separating.links(stretches)[1] & ~opens) | (stretches["track"] % PER_SENDER > 0)
    intricate = np.isin(sender[first], np.union1d(changing, sender[odd]))
    db.register("intricate", pa.table({"sender": sender[first[intricate]]}))
    claims: defaultdict[int, list[Claim]] = defaultdict(list)
    for claim in db.sql(CLAIMS.format(details=details)).to_arrow_table().to_pylist():
        claims[claim["sender"]].append(claim)

    number = np.zeros(len(sender), dtype=np.int64)
    entries: list[dict[str, Any]] = []
    for low, high in zip(first[intricate], last[intricate] + 1, strict=True):
        stopping.check()
        own = columns.take(stretches, slice(low, high))
        found, number[low:high] = histories.of_sender(own, claims[sender[low]])
        entries += _entries(int(sender[low]), found)

    db.register("entries", pa.Table.from_pylist(entries, ENTRIES))
    db.register("heard", _heard(stretches | {"sender": sender}, opens))
    db.execute(HISTORY)
    vessels = db.sql(VESSELS).to_arrow_table()
    flags = [mmsi and countries.flag(mmsi) for mmsi in vessels["mmsi"].to_pylist()]
    senders = vessels["sender"].to_numpy()
    return Register(
        vessels.append_column("flag", pa.array(flags, pa.string())).combine_chunks(),
        db.sql("SELECT vessel, start, name, imo, type FROM history ORDER BY 1, 2").to_arrow_table(),
        _holders(stretches, np.searchsorted(senders, sender) + number, senders),
    )


def _entries(sender: int, vessels: list[list[histories.Entry]]) -> list[dict[str, Any]]:
    """Flatten the histories of a sender's vessels, and give each its suffix if there are several.

    A suffix is made from the vessel's own details, so that another vessel's data does not move it.
    """
    start = np.array([history[0]["start"] for history in vessels])
    end = np.array([history[-1]["end"] for history in vessels])
    shared = np.zeros(len(vessels), dtype=bool)  # They are in order of their start.
    shared[1:] = start[1:] <= np.maximum.accumulate(end)[:-1]
    shared[:-1] |= end[:-1] >= start[1:]
    used: Counter[str] = Counter()
    rows = []
    for number, history in enumerate(vessels):
        day = rules.EPOCH + timedelta(days=history[0]["start"] // rules.DAY)
        label = countries.squeeze(history[0]["name"] or "").upper()
        label = label or history[0]["imo"] or f"{day:%Y%m%d}"
        used[label] += 1
        suffix = SUFFIX + label + (f"-{used[label]}" if used[label] > 1 else "")
        own = {
            "sender": sender,
            "number": number,
            "suffix": suffix if len(vessels) > 1 else None,
            "shared": bool(shared[number]),
        }
        rows += [entry | own for entry in history]
    return rows


def _heard(stretches: Columns, opens: np.ndarray) -> pa.Table:
    """Say for each sender when it was first and last heard, and whether it lay still throughout."""
    ways: dict[str, np.ufunc | str] = {
        **dict.fromkeys(("west", "south"), np.minimum),
        **dict.fromkeys(("east", "north", "end"), np.maximum),
        "fixes": np.add,
    }
    whole = columns.reduce(stretches, opens, ways)
    extent = np.maximum(whole["east"] - whole["west"], whole["north"] - whole["south"])
    still = (extent <= stations.STILL_DEGREES) & (whole["fixes"] > rules.STRAY_FIXES)
    return pa.table({name: whole[name] for name in ("sender", "start", "end")} | {"still": still})


def _holders(stretches: Columns, vessel: np.ndarray, senders: np.ndarray) -> pa.Table:
    """Say who had each track when. `senders` has the sender of each vessel's key.

    A track's first stretch on a day holds from midnight, where a step from the day before ends.
    """
    # A sender whose fixes are all suspect has no stretch, and its first vessel stands in.
    known, first_vessel = np.unique(senders, return_index=True)
    unheard = np.isin(known * PER_SENDER, stretches["track"], invert=True)
    track = np.append(stretches["track"], known[unheard] * PER_SENDER)
    start = np.append(stretches["start"], np.zeros(unheard.sum(), dtype=np.int64))
    held = {"track": track, "since": start, "vessel": np.append(vessel, first_vessel[unheard])}
    held = columns.take(held, np.lexsort((start, track)))
    day = held["since"] // rules.DAY
    held["since"] = np.where(columns.changes(held["track"], day), day * rules.DAY, held["since"])
    held = columns.take(held, columns.changes(held["track"], held["vessel"]))
    opening = columns.changes(held["track"])
    held["since"][opening] = ALWAYS.min
    return pa.table(
        held | {"until": np.where(np.roll(opening, -1), ALWAYS.max, np.roll(held["since"], -1))}
    )
