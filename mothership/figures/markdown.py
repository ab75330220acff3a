"""Turns Markdown into the text that its reader sees, and remembers where each character was.

A Markdown parser would not do: none gives positions inside a paragraph, and they are slow on some
hostile texts. This is one pass. Where renderers might disagree, it joins digits rather than
separating them, so that `4**8**0` is never taken for three small numbers.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5

from mothership.receipts import CITATION_SCHEME

# A fence inside a list or a quotation may end without a mark, so its code is read as prose.
_FENCE = re.compile(r"^(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>[^\n]*)", re.MULTILINE)
_DEFINITION = re.compile(
    r"^ {0,3}\[(?P<label>[^\[\]\n^]{1,200})\]:[ \t]*<?(?P<target>[a-z]+:[^\s>]+)>?[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)
_INLINE = re.compile(
    r"""
      (?P<escape>\\[!-/:-@\[-`{-~])
    | (?P<entity>&(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});)
    | (?P<code>(?<!`)(?P<ticks>`{1,3})(?!`)(?:[^`\n]++|(?!(?P=ticks)(?!`))`++){1,20}(?P=ticks))
    | (?P<footnote>\[\^\d\])
    | (?P<emphasis>\*++|~~++|`++|(?<!\w)_++|(?<!_)_++(?!\w))
    | (?P<open>!?\[)
    | (?P<close>\])
    | (?P<blank>\n[ \t\r]*+(?=\n))
    """,
    re.VERBOSE,
)
_TARGET = re.compile(
    r"""
    \(\s*+(?:<(?P<bracketed>[^<>\n]*+)>|(?P<plain>(?:[^\s()]++|\([^\s()]*+\))*))
    (?:\s++(?P<title>"[^"\n]*+"|'[^'\n]*+'|\([^()\n]*+\)))?\s*+\)
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(r"\[([^\[\]\n]{0,200})\]")
_MAX_LABEL_CHARS = 200
_RIGHT_TO_LEFT = frozenset("\u061c\u200f\u202b\u202e\u2067")
_BLANK_LETTERS = frozenset("\u115f\u1160\u3164\uffa0")


@dataclass(frozen=True)
class Citation:
    """A link to a receipt's figure. `start` and `end` are in the visible text."""

    receipt: str
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Visible:
    text: str
    starts: list[int]
    ends: list[int]
    """With `starts`, where each character of `text` is in the Markdown."""
    citations: list[Citation]
    reordered_from: int
    """From here on in the Markdown, a control character may have reversed the digits."""


@dataclass(frozen=True)
class _Markup:
    """A piece of the Markdown that is shown as something else, usually as nothing."""

    start: int
    end: int
    shown: str = ""
    opens_link: bool = False
    target: str | None = None
    """Set on the piece that closes a link."""


def visible(markdown: str) -> Visible:
    """Remove the markup and the invisible characters, and write all digits in ASCII."""
    characters: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    citations: list[Citation] = []
    reordered_from = len(markdown)

    def show(character: str, start: int, end: int) -> None:
        nonlocal reordered_from
        if character in _RIGHT_TO_LEFT:
            reordered_from = min(reordered_from, start)
        if seen := _as_seen(character):
            characters.append(seen)
            starts.append(start)
            ends.append(end)

    position = link_start = 0
    for markup in [*_all_markup(markdown), _Markup(len(markdown), len(markdown))]:
        for index in range(position, markup.start):
            show(markdown[index], index, index + 1)
        for character in markup.shown:
            show(character, markup.start, markup.end)
        position = markup.end
        if markup.opens_link:
            link_start = len(characters)
        elif markup.target and markup.target.lower().startswith(CITATION_SCHEME):
            receipt, _, name = markup.target[len(CITATION_SCHEME) :].partition("#")
            citations.append(Citation(receipt, name, link_start, len(characters)))
    return Visible("".join(characters), starts, ends, citations, reordered_from)


def _as_seen(character: str) -> str:
    """Return the plain character that this one looks like, or nothing if it is invisible."""
    if " " <= character <= "~" or character in "\n\t":
        return character
    if character == "\r":
        return "\n"
    category = unicodedata.category(character)
    if category in ("Cc", "Cf", "Co", "Cs", "Mn", "Me") or character in _BLANK_LETTERS:
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category in ("Po", "Pd", "Sm"):  # Such as a full-width comma.
        plain = unicodedata.normalize("NFKC", character)
        return plain if len(plain) == 1 else character
    return character


def _all_markup(markdown: str) -> list[_Markup]:
    """Find the markup, in order."""
    definitions = {
        found["label"].lower(): found["target"] for found in _DEFINITION.finditer(markdown)
    }
    markup: list[_Markup] = []
    for start, end in _outside_fences(markdown):
        for definition in _DEFINITION.finditer(markdown, start, end):
            markup += _inline_markup(markdown, start, definition.start(), definitions)
            # In the middle of a paragraph it is no definition, and is shown.
            is_hidden = definition.start() <= start + 1 or markdown.endswith(
                "\n\n", 0, definition.start()
            )
            markup += [_Markup(*definition.span())] if is_hidden else []
            start = definition.end()
        markup += _inline_markup(markdown, start, end, definitions)
    return sorted(markup, key=lambda piece: piece.start)


def _outside_fences(markdown: str) -> Iterator[tuple[int, int]]:
    """Yield the stretches that are not blocks of code, where everything is shown as written."""
    start, opening = 0, ""
    for line in _FENCE.finditer(markdown):
        if not opening:
            yield start, line.start()
            opening = line["fence"]
        elif line["fence"].startswith(opening) and not line["info"].strip():
            start, opening = line.end(), ""
    if not opening:
        yield start, len(markdown)


def _inline_markup(
    markdown: str, position: int, end: int, definitions: dict[str, str]
) -> Iterator[_Markup]:
    brackets: list[tuple[int, int]] = []
    while found := _INLINE.search(markdown, position, end):
        start, position = found.span()
        match found.lastgroup:
            case "escape":
                yield _Markup(start, start + 1)
            case "entity" if found[0][1] == "#" or found[0][1:] in html5:
                yield _Markup(start, position, html.unescape(found[0]))
            case "code":
                yield _Markup(*found.span("ticks"))
                yield _Markup(position - len(found["ticks"]), position)
            case "footnote":
                yield _Markup(start, position, " ")
            case "emphasis":
                yield _Markup(start, position)
            case "open":
                brackets.append((start, position))
            case "blank":
                brackets.clear()
            case "close" if brackets:
                opening = brackets.pop()
                if closing := _link_end(markdown, opening[1], start, end, definitions):
                    yield _Markup(*opening, opens_link=True)
                    yield closing
                    position = closing.end
                    brackets.clear()  # A link cannot hold another.


def _link_end(
    markdown: str, text_start: int, bracket: int, end: int, definitions: dict[str, str]
) -> _Markup | None:
    """Read the rest of a link from its closing bracket on, if it is a link."""
    if inline := _TARGET.match(markdown, bracket + 1, end):
        target = inline["bracketed"] or inline["plain"] or ""
        # A title is seen on pointing at the link. A citation shows its receipt's label instead.
        title = "" if target.lower().startswith(CITATION_SCHEME) else inline["title"] or ""
        return _Markup(bracket, inline.end(), title, target=target)
    reference = _REFERENCE.match(markdown, bracket + 1, end)
    own_text = markdown[text_start : min(bracket, text_start + _MAX_LABEL_CHARS + 1)]
    label = (reference and reference[1]) or own_text
    if target := definitions.get(label.lower()):
        return _Markup(bracket, reference.end() if reference else bracket + 1, target=target)
    return None
