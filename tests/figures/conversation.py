"""One conversation's evidence, and short ways to check an answer against it."""

import json

from mothership.figures import Evidence, check
from mothership.receipts import StoredReceipt

WARNING = "Positions were heard in only 6 of the 197 one-degree squares that the area touches."
RECEIPT = {
    "id": "r1",
    "upstream": "maritime",
    "title": "Fishing events",
    "figures": {
        "count": {"label": "Fishing events", "value": 84},
        "vessels": {"label": "Vessels", "value": 4},
        "outside": {"label": "Partly outside", "value": 0},
        "positions": {"label": "Positions", "value": 3214},
        "hours": {"label": "Time fishing", "value": 263.67, "unit": "h"},
        "distance": {"label": "Distance", "value": 1425.7, "unit": "nm"},
        "share": {"label": "At night", "value": 0.452},
        "last_seen": {"label": "Last heard", "value": "2026-12-29T14:05:00Z"},
    },
    "table": {
        "columns": [
            {"name": "name", "label": "Vessel"},
            {"name": "mmsi", "label": "MMSI"},
            {"name": "lat", "label": "Latitude", "unit": "degrees"},
            {"name": "lon", "label": "Longitude", "unit": "degrees"},
        ],
        "rows": [["HAI FENG 718", "412999013", 7.9123, -85.7041], ["FISHER A2", None, None, None]],
    },
    "period": {"start": "2026-12-01T00:00:00-05:00", "end": "2027-01-01T00:00:00-05:00"},
    "cutoff": "2026-12-31T23:50:00Z",
    "boundaries": ["Zone 9; coarse: 15 vertices, typically 223 km apart"],
    "warnings": [WARNING, "17 fishing events were left out, since their positions are suspect."],
    "translations": {"es": {"Vessels": "Buques"}},
}


def with_receipt(receipt=RECEIPT):
    evidence = Evidence()
    evidence.add_receipt(StoredReceipt.model_validate(receipt))
    return evidence


def with_value(value, unit=None):
    """Return evidence in which `receipt:r1#a` has this value."""
    figures = {"a": {"label": "Amount", "value": value, "unit": unit}}
    return with_receipt({"id": "r1", "upstream": "shop", "title": "Sales", "figures": figures})


def with_result(result):
    evidence = Evidence()
    evidence.add_result(result)
    return evidence


def from_shell(output):
    return json.dumps({"exit_code": 0, "output": output})


def outcomes(answer, evidence=None):
    """Return each figure's text, with its reason if it has one, or else its verdict."""
    figures = check(answer, evidence or with_receipt()).figures
    return [(figure.text, figure.reason or figure.verdict) for figure in figures]
