"""Formats the agent's messages as HTML, and marks their figures as their checks say.

Markdown can write no HTML, class or link within the report here, so it can imitate no mark.
"""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from mothership.broker.report import labels
from mothership.broker.report.links import Links
from mothership.broker.report.words import WORDS
from mothership.cards import Wording
from mothership.figures import CheckedFigure
from mothership.numerals import Numerals
from mothership.transcript import AgentMessage

MAX_FORMATTED_CHARS = 250_000
MAX_TABLE_CELLS = 50_000

# The row of dashes under a table's headings, also within a quotation.
_TABLE_RULE = re.compile(r"[>\s|:-]+")
# These could reorder a line, and so put a mark beside another number.
_DIRECTIONS = re.compile("[\u202a-\u202e\u2066-\u2069]")
# The same dialect as the page's. A footnote stays where it was written, so none can be dropped.
_markdown = (
    MarkdownIt("js-default", {"tasklists": True})
    .use(gfm_autolink_plugin)
    .use(footnote_plugin, inline=False, move_to_end=False)
)
_OWN_HTML = {
    "table_open": '<div class="wide"><table>',
    "table_close": "</table></div>",
    "footnote_ref": "<sup>[{label}]</sup>",
    "footnote_reference_open": '<div class="footnote"><span>[{label}]</span><div>',
    "footnote_reference_close": "</div></div>",
}


@dataclass
class MessageFormatter:
    links: Links
    numerals: Numerals
    wordings: dict[str, Wording] = field(default_factory=dict)
    """Those of the receipts so far, by id."""

    @property
    def language(self) -> str:
        return self.links.language

    def as_html(self, message: AgentMessage) -> Markup:
        """Format a message, with a mark on each figure.

        A marker is put at both ends of each figure before the Markdown is parsed, and turned into
        HTML afterwards. It is random, because Markdown can write any fixed one, as `&#xE000;`.
        """
        figures = message.check.figures if message.check else []
        marker = f"\ue000{secrets.token_hex(8)}"
        html, cells = self._format(_with_markers(str(message.text), figures, marker), marker)
        html = _DIRECTIONS.sub("\ufffd", html)
        return Markup("".join(self._with_marks(html, figures, cells, marker)))

    def _format(self, text: str, marker: str) -> tuple[str, dict[int, labels.Cell]]:
        """Format Markdown, or show it as it was written if that would take too much memory.

        Also return the cell of each figure that is in a table, by the figure's number.
        """
        if len(text) > MAX_FORMATTED_CHARS or _cells(text) > min(len(text), MAX_TABLE_CELLS):
            return str(Markup("<pre>{}</pre>").format(text)), {}
        parsed = _markdown.parse(text)
        cells = dict(_cells_of_figures(parsed, marker))
        blocks = list(map(_in_own_html, parsed))
        for block in blocks:
            if block.children:
                block.children = list(self._with_safe_links(block.children, marker))
        html: str = _markdown.renderer.render(blocks, _markdown.options, {})
        return html, cells

    def _with_safe_links(self, tokens: Sequence[Token], marker: str) -> Iterator[Token]:
        """Keep the links to panels, and follow the text of one to another site with its address.

        Any other, such as a citation or a file in the workspace, is reduced to its text. An image
        is reduced to its description.
        """
        in_address = re.compile(rf"{quote(marker)}\d+[se]%EE%80%81")
        opened: list[tuple[str, int]] = []
        for position, token in enumerate(tokens):
            if token.type == "link_open":
                address = in_address.sub("", str(token.attrs["href"]))
                opened.append((address, position))
                if panel := self.links.to_panel(address):
                    yield _html(Markup('<a href="{}">').format(panel))
            elif token.type == "link_close":
                address, start = opened.pop()
                if self.links.to_panel(address):
                    yield token
                elif question := self.links.to_other_site(address):
                    inside = tokens[start + 1 : position]
                    if [each.content for each in inside] == [address]:
                        inside[0].content = ""  # The button says the same.
                    yield _html(Markup(" ") + question)
            elif token.type == "image":
                shown = ": ".join(filter(None, [WORDS[self.language]["no_image"], token.content]))
                yield _html(Markup('<span class="note">{}</span>').format(shown))
            else:
                yield _in_own_html(token)

    def _with_marks(
        self,
        html: str,
        figures: Sequence[CheckedFigure],
        cells: dict[int, labels.Cell],
        marker: str,
    ) -> Iterator[str]:
        """Yield the HTML in pieces, with marks in place of the markers."""
        markers = re.compile(rf"{marker}(\d+)([se])\ue001")
        unplaced, current = dict(enumerate(figures)), None
        just_said = ""
        # Text is escaped by now, so each `<` starts a tag. A figure may span several.
        for piece in re.split(rf"(<[^>]*>|{marker}\d+[se]\ue001)", html):
            found = markers.fullmatch(piece)
            if just_said and piece not in ("", "</strong>", "</em>"):
                piece, just_said = labels.without_repeat(just_said, piece), ""
            if piece.startswith("<"):
                yield markers.sub("", piece)
            elif found and found[2] == "s":
                current = figures[int(found[1])]
            elif found:
                current = None
                number = int(found[1])
                if number in unplaced:
                    figure = unplaced.pop(number)
                    yield self._label(figure, cells.get(number))
                    if figure.verdict == "verified" and number not in cells:
                        just_said = escapeHtml(self._wording(figure).label(figure))
            elif current and piece:
                yield f'<span class="figure {current.verdict}">{piece}</span>'
            else:
                yield piece
        # Markdown drops some text, such as a row's extra cells. No objection may go with it.
        for figure in unplaced.values():
            if figure.verdict == "unsupported":
                yield Markup("<p>{}{}</p>").format(figure.text, self._label(figure))

    def _wording(self, figure: CheckedFigure) -> Wording:
        return self.wordings.get(figure.receipt or "") or Wording(self.language, {}, self.numerals)

    def _label(self, figure: CheckedFigure, cell: labels.Cell | None = None) -> Markup:
        """Return what follows a figure. One that is only found has nothing."""
        if figure.verdict == "found":
            return Markup()
        wording = self._wording(figure)
        if figure.verdict != "verified":
            text = f"✗ {wording.objection(figure)}"
        elif cell:
            unsaid = labels.in_cell(wording.label(figure), wording.text(figure.unit or ""), cell)
            text = f"✓ {unsaid}".rstrip()
        else:
            text = wording.confirmation(figure)
        if figure.receipt not in self.wordings:
            return Markup('<span class="mark {}">{}</span>').format(figure.verdict, text)
        link = Markup('<a class="mark {}" href="#receipt-{}">{}</a>')
        return link.format(figure.verdict, figure.receipt, text)


def _cells_of_figures(blocks: Sequence[Token], marker: str) -> Iterator[tuple[int, labels.Cell]]:
    """Yield the number of each cell's first figure, and that cell without the figure."""
    markers = re.compile(rf"{marker}\d+[se]\ue001")
    for cell in labels.cells_in(blocks):
        if found := re.search(rf"{marker}(\d+)s\ue001[^\ue000]*{marker}\1e\ue001", cell.text):
            text = cell.text[: found.start()] + cell.text[found.end() :]
            yield int(found[1]), replace(cell, text=text, row=markers.sub("", cell.row))


def _in_own_html(token: Token) -> Token:
    """Replace a token whose usual HTML would widen the page, or link within the report."""
    if token.type not in _OWN_HTML:
        return token
    return _html(Markup(_OWN_HTML[token.type]).format(label=token.meta.get("label")))


def _html(content: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(content))


def _with_markers(text: str, figures: Sequence[CheckedFigure], marker: str) -> str:
    pieces, done = [], 0
    for number, figure in enumerate(figures):
        pieces += [text[done : figure.start], f"{marker}{number}s\ue001"]
        done = figure.end + text.startswith(("%", "°"), figure.end)  # The sign stays with it.
        pieces += [text[figure.start : done], f"{marker}{number}e\ue001"]
    return "".join([*pieces, text[done:]])


def _cells(answer: str) -> int:
    """Return an upper bound on the cells of its tables. Markdown pads rows that are too short."""
    cells = columns = 0
    for line in re.split(r"\r\n?|\n", answer):
        if not line.strip(" \t"):
            columns = 0
        elif _TABLE_RULE.fullmatch(line):
            columns = max(columns, len(re.findall("-+", line)))
        cells += columns
    return cells
