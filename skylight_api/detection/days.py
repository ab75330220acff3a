"""Reduces one UTC day of positions to a small digest, from which events and coverage are made."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import fishing, legs, meetings, pieces, ports, presence, rules, steps
from skylight_api.detection.shore import shore
from skylight_api.geometry import Mask


def of_tracks(batches: Iterable[Columns], midnight: int) -> dict[str, pa.Table]:
    """Make the tables about single tracks from at least one batch of fixes, none of them suspect.

    Each batch holds whole tracks, with some fixes of the days on either side. Its `station`
    column marks the senders that this day's rows show to be no vessel.
    """
    parts = [_digest(fixes, midnight) for fixes in batches]
    return {name: pa.table(columns.join([part[name] for part in parts])) for name in parts[0]}


def of_pairs(pairs: Columns, midnight: int) -> dict[str, pa.Table]:
    """Make the tables about two tracks, from the day's `meetings.close_pairs`."""
    together = meetings.steps_together(pairs)
    clear = shore().past_approaches(together["lon"], together["lat"])
    met = pieces.of_steps("rendezvous", columns.take(together, clear))
    return {"pairs": pa.table(pairs), "meetings": pa.table(_may_count(met, midnight))}


def _digest(fixes: Columns, midnight: int) -> dict[str, Columns]:
    length, impossible = steps.arriving(fixes)
    moves = steps.between(fixes, length, impossible)
    today = on_day(fixes["time"], midnight)
    heard = columns.without(fixes, ~today)
    jump = impossible[today] & ~columns.changes(heard["track"])
    slow = _slow_at_sea(moves)
    loitering = columns.take(slow, slow["open"] & on_day(slow["start"], midnight))
    found = [fishing.pieces_of(moves, midnight), pieces.of_steps("loitering", loitering)]
    # A vessel's own buoys would make a crowd around it, and so hide its meetings.
    traceable = (slow["end"] - slow["start"] <= rules.MEETING_STEP) & ~fixes["station"][slow["fix"]]
    return {
        "pieces": _may_count(columns.join(found), midnight),
        "samples": meetings.samples(columns.take(slow, traceable), midnight),
        "stretches": _stretches(heard, jump),
        "legs": legs.of(heard, "track", jump),
        "port_stays": ports.stays(fixes, midnight),
        "presence": presence.of_day(fixes, moves, heard["track"][jump], midnight),
    }


def on_day(times: np.ndarray, midnight: int) -> Mask:
    """Mark the times that fall on the day."""
    return np.asarray((times >= midnight) & (times < midnight + rules.DAY))


def _slow_at_sea(moves: Columns) -> Columns:
    brief = moves["end"] - moves["start"] <= rules.LONGEST_STEP
    slow = columns.take(moves, brief & (moves["knots"] < rules.SLOW_KN))
    at_sea, slow["open"] = shore().zones(slow["lon"], slow["lat"])
    return columns.take(slow, at_sea)


def _may_count(found: Columns, midnight: int) -> Columns:
    """Keep the pieces that are long enough, or that a piece of an adjacent day could join."""
    merged = pieces.merge(found)
    early = merged["start"] <= midnight + rules.LONGEST_JUDGED_STEP + rules.PAUSE
    late = merged["end"] >= midnight + rules.DAY - rules.PAUSE
    kept = columns.take(merged, pieces.long_enough(merged) | early | late)
    return kept | {"shore": shore().metres(kept["lon"], kept["lat"])}


def _stretches(fixes: Columns, jump: Mask) -> Columns:
    """Find the parts of each track that have no gap and no jump in them."""
    silence = np.diff(fixes["time"], prepend=0) >= rules.RULES["gap"].least
    first, last = columns.runs(columns.changes(fixes["track"]) | silence | jump)
    one, two = columns.take(fixes, first), columns.take(fixes, last)
    at_sea, _ = shore().zones(two["lon"], two["lat"])
    from_shore = np.full(len(last), np.nan)
    from_shore[at_sea] = shore().metres(two["lon"][at_sea], two["lat"][at_sea])
    lon, lat = fixes["lon"], fixes["lat"]
    return steps.spans(one, two) | {
        **{"shore": from_shore, "fixes": last - first + 1},
        **{"load": one["load"], "end_load": two["load"]},
        **{"west": np.minimum.reduceat(lon, first), "east": np.maximum.reduceat(lon, first)},
        **{"south": np.minimum.reduceat(lat, first), "north": np.maximum.reduceat(lat, first)},
    }
