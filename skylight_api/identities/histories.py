"""Works out the vessels of one sender that is not simply one vessel with unchanging details."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skylight_api import columns, stopping
from skylight_api.columns import Columns, Indices
from skylight_api.detection import rules
from skylight_api.identities import details, separating
from skylight_api.identities.details import FIELDS, IDENTIFIERS, Claim, Holder, identifiers

Entry = dict[str, Any]
"""The `FIELDS` that held from `start` to `end`. A vessel's first lists all its identifiers."""
NEARBY = rules.HOUR
NO_ROWS = np.zeros(0, dtype=np.intp)


def of_sender(stretches: Columns, claims: Sequence[Claim]) -> tuple[list[list[Entry]], np.ndarray]:
    """Return each vessel's history, the earliest vessel first, and each stretch's vessel.

    The stretches are in order of time. A claim has the `track` of the positions that it came
    with, or None if it came alone.
    """
    carried = _carriers(stretches, claims)
    names = np.full(len(stretches["start"]), None, dtype=object)
    for claim, rows in zip(claims, carried, strict=True):
        if claim["name"]:
            names[rows] = claim["name"]
    parts = stretches | {"name": names}
    simple = not _overlap_or_jump(parts) and len(set(names) - {None}) < 2
    boats = (
        np.zeros(len(names), dtype=np.intp) if simple else separating.boats(parts, detailed=False)
    )
    found: list[tuple[np.ndarray, list[Entry]]] = []
    for boat, own in enumerate(_share_out(claims, carried, stretches, boats)):
        rows = np.flatnonzero(boats == boat)
        spans = columns.take(stretches, rows)
        holders, owner = details.holders(own, spans | {"jump": separating.links(spans)[1]})
        for number, held in _groups(owner).items():
            found.append((rows[held], _history(holders[number], columns.take(spans, held))))
    found.sort(key=lambda each: each[0][0])
    vessel = np.zeros(len(boats), dtype=np.int64)
    for number, (rows, _) in enumerate(found):
        vessel[rows] = number
    return [history for _, history in found], vessel


def _overlap_or_jump(parts: Columns) -> bool:
    return bool(np.any(parts["start"][1:] < parts["end"][:-1]) or separating.links(parts)[1].any())


def _groups(keys: np.ndarray) -> dict[int, Indices]:
    """Map each key to its rows, in order."""
    order = np.argsort(keys, kind="stable")
    distinct, first = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, first[1:]), strict=True))


def _carriers(stretches: Columns, claims: Sequence[Claim]) -> list[Indices]:
    """Find for each claim the stretches whose positions it came with."""
    tracks = {
        track: (rows, stretches["start"][rows], stretches["end"][rows])
        for track, rows in _groups(stretches["track"]).items()
    }
    found = []
    for claim in claims:
        rows, start, end = tracks.get(claim["track"], (NO_ROWS,) * 3)
        found.append(
            rows[end.searchsorted(claim["first"]) : start.searchsorted(claim["last"], "right")]
        )
    return found


def _share_out(
    claims: Sequence[Claim], carried: list[Indices], stretches: Columns, boats: np.ndarray
) -> list[list[Claim]]:
    """Give each boat its claims.

    One that came with no position goes to the boat that has its name or number, or else to the
    only boat that was heard then. Of the rest, the boats with no name get what they all agree on.
    """
    if not boats.any():
        return [list(claims)]
    owned: list[list[Claim]] = [[] for _ in range(boats.max() + 1)]
    loose = []
    for claim, rows in zip(claims, carried, strict=True):
        for boat in set(boats[rows]):
            owned[boat].append(claim)
        if claim["track"] is None:
            loose.append(claim)
    known = [set().union(*map(identifiers, own)) for own in owned]
    unclear = []
    for claim in loose:
        stopping.check()
        heard = (stretches["start"] <= claim["last"] + NEARBY) & (
            stretches["end"] >= claim["first"] - NEARBY
        )
        present = set(boats[heard].tolist())
        matching = [boat for boat, own in enumerate(known) if own & identifiers(claim)]
        for boat in matching or (present if len(present) == 1 else ()):
            owned[boat].append(claim)
        if not matching and len(present) != 1:
            unclear.append(claim)
    disputed = {name: None for name in FIELDS if len({c[name] for c in unclear} - {None}) > 1}
    for own, identified in zip(owned, known, strict=True):
        if not identified:
            own += [claim | disputed | {"doubtful": identifiers(claim)} for claim in unclear]
    return owned


def _history(holder: Holder, spans: Columns) -> list[Entry]:
    """List a vessel's details by date. A blank field takes the value before it, or else after."""
    values: dict[str, Any] = dict.fromkeys(FIELDS)
    for statement in reversed(holder.statements):
        values |= statement.values
    entries: list[Entry] = [values | {"start": int(spans["start"][0])}]
    for statement in holder.statements:
        values = values | statement.values
        if any(values[name] != entries[-1][name] for name in FIELDS):
            if statement.since <= entries[-1]["start"]:
                entries[-1] |= values
            else:
                entries.append(values | {"start": statement.since})
    seen = set().union(*(statement.seen for statement in holder.statements))
    lists = {f"{name}s": sorted(v for kind, v in seen if kind == name) for name in IDENTIFIERS}
    untils = [*(each["start"] for each in entries[1:]), int(spans["end"][-1]) + 1]
    for entry, until in zip(entries, untils, strict=True):
        last = spans["end"][max(np.searchsorted(spans["start"], until) - 1, 0)]
        entry["end"] = max(entry["start"], min(int(last), until))
        entry |= lists if entry is entries[0] else dict.fromkeys(lists)
    return entries
