"""Says what a search for satellite detections rests on, and what its verdicts do not show.

Files of detections do not say where a satellite looked and saw nothing. So a place has data on a
day only if it has a detection then, and its coverage is never more than partial.
"""

from collections import Counter
from dataclasses import replace
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import records
from skylight_api.source import EARLIEST, LATEST, Basis, Selection, Vessels
from skylight_api.store import coverage
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

NO_DETECTIONS = Text(
    "No satellite detection has been loaded for this area and period, and it is not known whether"
    " a satellite looked.",
    "No se ha cargado ninguna detección por satélite de esta área y periodo, y no se sabe si algún"
    " satélite la observó.",
    "no_detections",
)
NO_AIS = Text(
    "There are satellite detections here, but the AIS data could check none of them.",
    "Aquí hay detecciones por satélite, pero los datos AIS no permiten comprobar ninguna.",
    "no_ais_for_detections",
)
GLIMPSES = Text(
    "Satellites see a place only as they pass, and miss many boats. One boat can be detected on"
    " every pass, so detections are not a count of vessels.",
    "Los satélites solo ven un lugar al pasar, y se les escapan muchos barcos. Un mismo barco puede"
    " detectarse en cada pasada, así que las detecciones no son un recuento de buques.",
    "satellite_passes",
)
UNMATCHED = Text(
    "An unmatched detection is no finding of wrongdoing. Many vessels need not carry AIS, a signal"
    " can be missed or not be in the data here, and a detection can be false.",
    "Una detección sin coincidencia no demuestra ninguna infracción. Muchos buques no están"
    " obligados a llevar AIS, una señal puede perderse o faltar en estos datos, y una detección"
    " puede ser falsa.",
    "unmatched_detections",
)
UNKNOWN = Text(
    "Detections in this area and period that the AIS data could not check: {:,}. They are neither"
    " matched nor unmatched.",
    "Detecciones de esta área y periodo que los datos AIS no permiten comprobar: {:,}. No cuentan"
    " como coincidentes ni como no coincidentes.",
    "unchecked_detections",
)
ONLY_MATCHED = Text(
    "A filter on vessels keeps only matched detections, since the others have no known vessel.",
    "Un filtro de buques solo conserva las detecciones con coincidencia, pues de las demás no se"
    " conoce el buque.",
    "only_matched_detections",
)


def assess(snapshot: Snapshot, selection: Selection, judged: pa.Table | None) -> Basis:
    """Return the basis of a search. `judged` has all the detections of its area and period."""
    loads = [load for _, load in snapshot.loads.values() if load.detections]
    cutoff = max((load.last for load in loads if load.last), default=None)
    if judged is None:
        return coverage.nothing([NO_DETECTIONS], cutoff)
    by_vessel = selection.vessels != Vessels()
    wanted = selection.verdicts or {"matched", "unmatched", "unknown"}
    counts = Counter(judged["verdict"].to_pylist())
    if by_vessel or "unknown" not in wanted:  # Only what AIS could check is then data.
        judged = judged.filter(pc.field("verdict") != "unknown")
        if not len(judged):
            return coverage.nothing([NO_AIS], cutoff)
    warnings = {
        UNMATCHED: counts["unmatched"] and "unmatched" in wanted and not by_vessel,
        UNKNOWN.format(counts["unknown"]): counts["unknown"],
        ONLY_MATCHED: by_vessel,
        GLIMPSES: True,
    }
    local = pc.local_timestamp(judged["time"].cast(pa.timestamp("us", selection.tz)))
    days = frozenset(local.cast(pa.date32()).unique().to_pylist())
    first, last = pc.min_max(judged["time"]).as_py().values()
    covered = records.Coverage(
        status="partial",
        days=_days_in_period(selection, first, last),
        days_with_data=len(days),
        first=first,
        last=last,
        cutoff=cutoff,
    )
    datasets = coverage.describe_loads(snapshot, judged["load"].unique().to_pylist())
    return Basis(covered, datasets, [each for each, holds in warnings.items() if holds], days)


def combine(own: Basis, others: Basis) -> Basis:
    """Return the basis of a search for detections and for other types of event.

    Its days are those of the other types, if they have any. It says so if either has no data.
    """
    leading = own if others.coverage.status == "none" else others
    covered = leading.coverage
    if covered.status == "covered":
        covered = covered.model_copy(update={"status": "partial"})
    datasets = [*others.datasets, *(each for each in own.datasets if each not in others.datasets)]
    warnings = [*others.warnings, *own.warnings]
    return replace(leading, coverage=covered, datasets=datasets, warnings=warnings)


def _days_in_period(selection: Selection, first: datetime, last: datetime) -> int:
    start = first if selection.start == EARLIEST else selection.start
    end = last if selection.end == LATEST else selection.end
    return (
        coverage.local_day(end, selection.tz) - coverage.local_day(start, selection.tz)
    ).days + 1
