"""Words the warnings about who a result's vessels are."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.source import BOUNDS, SUFFIX, Selection
from skylight_api.wording import Text, joined

MOST_SENDERS = 3
MOST_VESSELS = 4
SHARED = Text(
    "{} vessels share the {}: {}. Their tracks were separated by position and name, and can be"
    " confused where they pass close.",
    "{} buques comparten el {}: {}. Sus trayectorias se separaron por posición y nombre, y pueden"
    " confundirse donde pasan cerca.",
    "shared_identifier",
)
REASSIGNED = Text(
    "The {1} has belonged to {0} vessels in turn: {2}.",
    "El {1} ha pertenecido a {0} buques sucesivamente: {2}.",
    "reassigned_identifier",
)
MORE = Text(
    "{:,} more MMSIs or ids in this search are used by several vessels each.",
    "En esta búsqueda hay {:,} MMSI o ids más que usan varios buques.",
    "more_shared_identifiers",
)
STATION = Text(
    "{} is a net buoy, a beacon or a fixed station. It is no vessel, and has no events.",
    "{} es una boya de red, una baliza o una estación fija. No es un buque y no tiene eventos.",
    "station",
)


def of(selection: Selection, chosen: pa.Table, everyone: pa.Table, legs: pa.Table) -> list[Text]:
    """Warn of senders that are several vessels, and of stations that were asked for.

    `chosen` are the rows of the register that the selection admits, out of `everyone`.
    """
    asked = selection.vessels.particular
    stations = chosen.filter(chosen["station"]) if asked else chosen.slice(0, 0)
    warnings = [STATION.format(_label(each)) for each in stations[:MOST_SENDERS].to_pylist()]
    doubtful = chosen.filter(pc.match_substring(chosen["vessel_id"], SUFFIX))
    if not len(doubtful):
        return warnings
    present = doubtful.filter(np.isin(doubtful["vessel"], _present(selection, doubtful, legs)))
    senders, counts = np.unique(present["sender"], return_counts=True)
    # An earlier holder matters only if the result could mix the two, or was asked for by vessel.
    shared = np.isin(senders, present.filter(present["shared"])["sender"])
    senders = senders[shared | (counts > 1) | asked]
    users: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    kept = np.isin(everyone["sender"], senders) & ~everyone["station"].to_numpy()
    for vessel in (
        everyone.filter(kept).select(["sender", "vessel_id", "mmsi", "name", "shared"]).to_pylist()
    ):
        users[vessel["sender"]].append(vessel)
    several = [each for each in users.values() if len(each) > 1]
    warnings += map(_describe, several[:MOST_SENDERS])
    if len(several) > MOST_SENDERS:
        warnings.append(MORE.format(len(several) - MOST_SENDERS))
    return warnings


def _present(selection: Selection, vessels: pa.Table, legs: pa.Table) -> np.ndarray:
    """Find which of the vessels may have been in the area in the period."""
    own = columns.of(legs.filter(pc.is_in(legs["vessel"], vessels["vessel"])))
    start, end = np.array([selection.start, selection.end], "datetime64[us]").view(np.int64)
    own = columns.take(own, (own["end"] >= start) & (own["start"] <= end))
    if selection.area and not selection.vessels.particular:
        own = columns.take(own, selection.area.meets(**{name: own[name] for name in BOUNDS}))
    return own["vessel"]


def _describe(vessels: list[dict[str, Any]]) -> Text:
    first = vessels[0]
    kind = "id" if first["mmsi"] is None else "MMSI"
    labels = [_label(each) for each in vessels[:MOST_VESSELS]]
    return (SHARED if any(each["shared"] for each in vessels) else REASSIGNED).format(
        len(vessels),
        f"{kind} {first['vessel_id'].rpartition(SUFFIX)[0]}",
        joined(labels + [Text("and others", "y otros")] * (len(vessels) > MOST_VESSELS)),
    )


def _label(vessel: dict[str, Any]) -> str:
    return str(
        f"{vessel['name']} ({vessel['vessel_id']})" if vessel["name"] else vessel["vessel_id"]
    )
