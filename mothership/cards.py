"""Puts receipts and verdicts into a reader's words, for the terminal and the report."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from mothership.figures import CheckedFigure
from mothership.numerals import USUAL, Numerals
from mothership.receipts import Period, StoredReceipt, Table

WORDS = {
    "en": {
        "receipt": "Receipt",
        "period": "Period",
        "from": "from",
        "to": "to",
        "boundaries": "Boundary",
        "filters": "Filters",
        "cutoff": "Data up to",
        "sources": "Sources",
        "warning": "Warning",
        "link": "Link",
        "more_rows": "The result has more rows than these.",
        "unsupported": "unsupported",
        "receipt_has": "the receipt has",
        "withdrawn": "This message was withdrawn.",
        "withdrawn_unsupported": "This answer was withdrawn, because it had unsupported figures.",
        "withdrawn_cut": "This answer was withdrawn, because it was cut off.",
        "incomplete": "The check of this message is incomplete. Do not rely on unmarked figures.",
        "unchecked": "The figures in this message were not checked.",
    },
    "es": {
        "receipt": "Comprobante",
        "period": "Periodo",
        "from": "desde",
        "to": "hasta",
        "boundaries": "Límite",
        "filters": "Filtros",
        "cutoff": "Datos hasta",
        "sources": "Fuentes",
        "warning": "Advertencia",
        "link": "Enlace",
        "more_rows": "El resultado tiene más filas que estas.",
        "unsupported": "sin respaldo",
        "receipt_has": "el comprobante indica",
        "withdrawn": "Este mensaje se retiró.",
        "withdrawn_unsupported": "Esta respuesta se retiró porque tenía cifras sin respaldo.",
        "withdrawn_cut": "Esta respuesta se retiró porque quedó cortada.",
        "incomplete": "La comprobación de este mensaje está incompleta. No confíe en las cifras"
        " sin marca.",
        "unchecked": "Las cifras de este mensaje no se comprobaron.",
    },
}


@dataclass(frozen=True)
class Card:
    """A receipt as texts in one language."""

    id: str
    title: str
    upstream: str
    figures: list[tuple[str, str]]
    """Each label, with its value and unit."""
    headings: list[str]
    rows: list[list[str]]
    about_rows: str
    """Which rows these are, if the receipt says so or has left some out."""
    details: list[tuple[str, list[str]]]
    """The period, boundaries, filters, cutoff and sources, each under its heading."""
    warnings: list[str]
    link: str | None
    picture: str | None
    """The description of its picture."""


@dataclass(frozen=True)
class Wording:
    """Writes what one receipt says in one language. A text with no translation stays as it is."""

    language: str
    translations: Mapping[str, str]
    numerals: Numerals = USUAL["en"]

    @classmethod
    def of(cls, receipt: StoredReceipt, language: str, numerals: Numerals) -> "Wording":
        return cls(language, receipt.translations.get(language, {}), numerals)

    def text(self, text: str) -> str:
        if text not in self.translations:
            return text
        translated = self.translations[text]
        return self.numerals.in_spanish(translated, text) if self.language == "es" else translated

    def label(self, figure: CheckedFigure) -> str:
        """Return the receipt's label for a cited figure. A cell's has two parts to translate."""
        label = figure.label or ""
        if label in self.translations:
            return self.text(label)
        return ": ".join(map(self.text, label.split(": ", 1)))

    def confirmation(self, figure: CheckedFigure) -> str:
        """Say what a verified figure is, in its receipt's words and with its unit."""
        unit = f" ({self.text(figure.unit)})" if figure.unit else ""
        return f"✓ {self.label(figure)}{unit}"

    def value(self, value: int | float | str | None, unit: str | None = None) -> str:
        """Write a value with all of its digits, and its unit."""
        if value is None:
            return ""
        written = self.text(value) if isinstance(value, str) else self.numerals.write(value)
        return f"{written} {self.text(unit)}" if unit else written

    def objection(self, figure: CheckedFigure) -> str:
        """Say that a figure is unsupported, and what the receipt that it cites has instead."""
        words = WORDS[self.language]
        if figure.value is None:
            return words["unsupported"]
        instead = f"{self.value(figure.value, figure.unit)} ({self.label(figure)})"
        return f"{words['unsupported']}: {words['receipt_has']} {instead}"


def card(receipt: StoredReceipt, language: str, numerals: Numerals | None = None) -> Card:
    wording = Wording.of(receipt, language, numerals or USUAL[language])
    words, table = WORDS[language], receipt.table
    details = {
        "period": _period(receipt.period, words) if receipt.period else [],
        "boundaries": list(map(wording.text, receipt.boundaries)),
        "filters": list(map(wording.text, receipt.filters)),
        "cutoff": [_moment(receipt.cutoff)] if receipt.cutoff else [],
        "sources": list(map(wording.text, receipt.sources)),
    }
    return Card(
        id=receipt.id,
        title=wording.text(receipt.title),
        upstream=receipt.upstream,
        figures=[
            (wording.text(each.label), wording.value(each.value, each.unit))
            for each in receipt.figures.values()
        ],
        headings=[
            wording.text(each.label) + (f" ({wording.text(each.unit)})" if each.unit else "")
            for each in (table.columns if table else [])
        ],
        rows=[list(map(wording.value, row)) for row in (table.rows if table else [])],
        about_rows=_about_rows(table, wording) if table else "",
        details=[(words[name], texts) for name, texts in details.items() if texts],
        warnings=list(map(wording.text, receipt.warnings)),
        link=receipt.link,
        picture=wording.text(receipt.picture.description) if receipt.picture else None,
    )


def withdrawal(reason: str, language: str) -> str:
    """Return the notice over a withdrawn message. A newer broker may have further reasons."""
    return WORDS[language].get(f"withdrawn_{reason}", WORDS[language]["withdrawn"])


def _about_rows(table: Table, wording: Wording) -> str:
    caption = wording.text(table.caption or "")
    if table.complete:
        return caption
    more = WORDS[wording.language]["more_rows"]
    return f"{caption.removesuffix('.')}. {more}" if caption else more


def _period(period: Period, words: Mapping[str, str]) -> list[str]:
    ends = {"from": period.start, "to": period.end}
    parts = [f"{words[name]} {_moment(end)}" for name, end in ends.items() if end]
    if parts and period.timezone not in (None, "UTC"):
        parts.append(f"({period.timezone})")
    return [" ".join(parts)] if parts else []


def _moment(at: datetime) -> str:
    """Write a time with its offset, and with seconds only if it has any."""
    clock = at.time().isoformat("seconds" if at.second else "minutes")
    offset = f"{at:%z}"
    return f"{at.date()} {clock} UTC" + (f"{offset[:3]}:{offset[3:5]}" if at.utcoffset() else "")
