"""Turns a receipt into citations that the model can copy into its answer."""

from typing import Any

from skylight_cli.client import Json


def offered(receipt: Json | None) -> Json:
    """Return the summary's fields about a receipt. Only one that the gateway stored has an id."""
    if receipt is None or "id" not in receipt:
        return {}
    figures, table = receipt.get("figures", {}), receipt.get("table")
    fields = {
        "receipt": receipt["id"],
        "cite": {
            _heading(figure): _citation(figure["value"], receipt["id"], name)
            for name, figure in figures.items()
        },
    }
    if table:
        fields["cite_rows"] = _rows(table, receipt["id"])
        fields["cite_rows_are"] = table.get("caption")
    return {name: value for name, value in fields.items() if value}


def _rows(table: Json, receipt: str) -> list[list[Any]]:
    """Return a row of headings, and then the table's rows."""
    names = [column["name"] for column in table["columns"]]
    rows = [
        [
            _citation(cell, receipt, f"{name}.{number}")
            for name, cell in zip(names, row, strict=True)
        ]
        for number, row in enumerate(table["rows"], start=1)
    ]
    return [[_heading(column) for column in table["columns"]], *rows]


def _heading(about: Json) -> str:
    return f"{about['label']} ({about['unit']})" if about.get("unit") else str(about["label"])


def _citation(value: float | str | None, receipt: str, name: str) -> str | None:
    """Cite a number, or an identifier made of digits. Other text is no figure, and stays as is."""
    if value is None or (isinstance(value, str) and not value.isdecimal()):
        return value
    # Python would write a small number with an exponent.
    text = f"{value:.6f}".rstrip("0").rstrip(".") if isinstance(value, float) else value
    return f"[{text}](receipt:{receipt}#{name})"
