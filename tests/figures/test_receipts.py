"""The format of a receipt is closed and bounded, and survives a header."""

import pytest
from pydantic import ValidationError

from mothership.receipts import MAX_FIGURES, Receipt, StoredReceipt
from tests.figures.conversation import RECEIPT

COLUMN = {"name": "a", "label": "A"}


def with_figure(value, name="a"):
    return {"figures": {name: {"label": "A", "value": value}}}


def test_a_header_is_ascii_and_keeps_counts_measures_and_offsets():
    figures = {"a": {"label": "Año", "value": 62}, "b": {"label": "B", "value": 62.0}}
    header = StoredReceipt.model_validate(RECEIPT | {"figures": figures}).to_header()
    assert header.isascii()
    read = StoredReceipt.model_validate_json(header)
    assert [type(figure.value) for figure in read.figures.values()] == [int, float]
    assert read.to_value()["period"] == RECEIPT["period"]
    assert read.to_value()["table"]["rows"] == RECEIPT["table"]["rows"]


@pytest.mark.parametrize(
    "fault",
    [
        {"id": "r1"},
        {"upstream": "another"},
        {"title": "Red \x1b[31m"},
        {"title": "Line\n"},
        {"warnings": ["\u202e48"]},
        {"link": "javascript:alert(1)"},
        {"link": "//elsewhere.test/map#a"},
        {"cutoff": "2026-12-31T23:50:00"},
        {"period": {"start": "2026-12-02T00:00:00Z", "end": "2026-12-01T00:00:00Z"}},
        {"table": {"columns": [COLUMN], "rows": [[1, 2]]}},
        {"table": {"columns": [COLUMN, COLUMN], "rows": []}},
        {"figures": {f"a{n}": {"label": "A", "value": n} for n in range(MAX_FIGURES + 1)}},
        with_figure(True),
        with_figure(float("nan")),
        with_figure(2**53),
        with_figure(1, name="a.1"),
    ],
    ids=str,
)
def test_an_invalid_receipt_is_refused(fault):
    Receipt.model_validate({"title": "Sales"})
    with pytest.raises(ValidationError):
        Receipt.model_validate({"title": "Sales"} | fault)
