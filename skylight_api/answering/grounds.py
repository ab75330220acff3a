"""Gives a basis to records that were found where coverage saw nothing to search.

A gap is found in an area that it crosses, or a period that it spans, with no position there.
"""

from dataclasses import replace

import pyarrow as pa

from skylight_api.source import Basis, Selection, Source
from skylight_api.wording import Text

ONLY_THESE = Text(
    "Apart from what these records show, this area and period have too few usable positions to"
    " tell what happened.",
    "Aparte de lo que muestran estos registros, esta área y periodo tienen muy pocas posiciones"
    " útiles para saber qué pasó.",
    "only_these_records",
)


def of_records(source: Source, selection: Selection, basis: Basis, rows: pa.Table) -> Basis:
    """Return the basis of a result that has records. Its coverage is at least partial."""
    reason = basis.coverage.reason
    if basis.coverage.status != "none" or not reason:
        return basis
    if "gaps" in rows.column_names and not any(e and e["count"] for e in rows["gaps"].to_pylist()):
        return basis  # A vessel has a profile even for a period of which nothing is known.
    vessels = selection.vessels
    if "vessel" in rows.column_names:
        vessels = replace(vessels, keys=frozenset(rows["vessel"].unique().to_pylist()))
    return replace(
        basis,
        coverage=basis.coverage.model_copy(
            update={"status": "partial", "reason": None, "reason_code": None}
        ),
        datasets=source.basis(Selection(vessels=vessels), for_events=False).datasets,
        warnings=[ONLY_THESE if each.startswith(reason) else each for each in basis.warnings],
    )
