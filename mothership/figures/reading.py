"""Reads a message as its user sees it: its numbers, dates and citations."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from mothership.figures.markdown import Citation, Visible, visible
from mothership.figures.moments import BLANK, Moment, read_moments
from mothership.figures.numbers import Notation, Number, read_numbers, without_links
from mothership.figures.units import THINGS, unit_named
from mothership.figures.words import Language, fold, leading_plural, stem
from mothership.receipts import MAX_LABEL_CHARS

_LIST_NUMBER = re.compile(
    r"(?:^[ \t>#+-]*+\(?|(?:[:;,]| and| or| y| o) \()(?P<number>\d{1,3})[.)] ++\S", re.MULTILINE
)
_FIRST_CELL = re.compile(r"^[ >]*+\| *+(?P<cell>[^|\n]*+)\|", re.MULTILINE)
_CELL = re.compile(r"\| *+([^|]*+)")
_RANK_HEADINGS = ("#", "no", "no.", "n°", "n.°", "rank", "puesto")
_REFERENCE = re.compile(
    r"""
    (?: \b(?:lines?|lineas?|articles?|articulos?|wgs|iso|rfc|http|error)\ \d{1,4}
      | \bepsg[:\ ]\d{4,5}
      | (?:(?<![^\s(])\#|\b(?:steps?|row|option|table|section|annex|appendix|page|chapter|item|rule
            |paragraph|version|channel|python|exit\ code|pasos?|fila|opcion|tabla|seccion|anexo
            |pagina|capitulo|parrafo|regla)\ )\d\d?
    )
    (?:\.\d\d?)?(?:(?:\ ?-\ ?|\ (?:to|and|a|y)\ )\d{1,3})?(?![,.]?\d)
    | \b24/7\b | \b\d\d?\.[°ª]
    """,
    re.VERBOSE,
)
_ONLY_A_NUMBER = re.compile(r"[\d.,]+")


@dataclass(frozen=True)
class Reading:
    """What a message says. All positions are in `text`, which has no markup."""

    visible: Visible
    numbers: list[Number]
    moments: list[Moment]
    folded: str
    """`text` in the form that words are compared in."""

    @property
    def text(self) -> str:
        return self.visible.text

    def citation(self, part: Number | Moment) -> Citation | None:
        """Return the citation that holds it, or any of it."""
        citations = self.visible.citations
        index = bisect_right(citations, part.start, key=lambda citation: citation.end)
        overlaps = index < len(citations) and citations[index].start < part.end
        return citations[index] if overlaps else None

    def place(self, start: int, end: int) -> tuple[int, int]:
        """Return where a stretch of `text` is in the Markdown."""
        return self.visible.starts[start], self.visible.ends[end - 1]


def read(markdown: str, language: Language | None = None) -> Reading:
    """Find the numbers and dates, leaving out list numbers and parts of names and links.

    `language` is assumed if the message is too short to show its own.
    """
    seen = visible(markdown)
    text, folded = seen.text, fold(seen.text)
    unread = without_links(folded)
    notation = Notation.of(unread, language)

    # A cited number is a figure, even where it looks like a day or a list's number.
    cited = [
        (citation.start, citation.end)
        for citation in seen.citations
        if _ONLY_A_NUMBER.fullmatch(unread, citation.start, citation.end)
    ]
    moments, rest = read_moments(text, _blank(unread, cited))
    characters = list(_blank(rest, list(_labels(rest))))
    for start, end in cited:
        characters[start:end] = unread[start:end]
    return Reading(seen, read_numbers(text, folded, "".join(characters), notation), moments, folded)


def counting_cells(folded: str, counted: set[str]) -> dict[int, str]:
    """Return the start of each cell's text under a heading such as "Orders", with that noun."""
    cells = {}
    nouns: list[str | None] = []
    for line in re.finditer(r"^.*$", folded, re.MULTILINE):
        row = list(_CELL.finditer(folded, *line.span()))
        if not row or not nouns:
            headings = [cell[1][:MAX_LABEL_CHARS] for cell in row]
            nouns = [leading_plural(h) if unit_named(h, True) == THINGS else None for h in headings]
        for cell, noun in zip(row, nouns, strict=False):
            if noun and stem(noun) in counted:
                cells[cell.start(1)] = noun
    return cells


def _blank(text: str, stretches: list[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in stretches:
        characters[start:end] = BLANK * (end - start)
    return "".join(characters)


def _labels(folded: str) -> Iterator[tuple[int, int]]:
    """Yield the numbers that label something and count nothing: "2." in a list, or "line 3"."""
    for reference in _REFERENCE.finditer(folded):
        yield reference.span()

    # Only one that continues a list is a list's number, so "480. That is the total" is a figure.
    expected = {1}
    for item in _LIST_NUMBER.finditer(folded):
        if int(item["number"]) in expected:
            expected.add(int(item["number"]) + 1)
            yield item.span("number")

    rank = None
    for row in _FIRST_CELL.finditer(folded):
        cell = row["cell"].strip()
        if cell in _RANK_HEADINGS:
            rank = 1
        elif rank and cell == str(rank):
            rank += 1
            yield row.span("cell")
