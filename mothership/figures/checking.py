"""Gives each figure of a message its verdict."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from mothership.figures import exemptions, words
from mothership.figures.citations import Cited, as_share, compare, is_name
from mothership.figures.evidence import Evidence
from mothership.figures.known import Known
from mothership.figures.markdown import Citation
from mothership.figures.numbers import Number
from mothership.figures.reading import Reading, counting_cells, read
from mothership.figures.spelling import NUMBER_WORDS
from mothership.figures.verdicts import Check, CheckedFigure, Reason, Verdict
from mothership.receipts import Figure

MAX_ANSWER_CHARS = 100_000
MAX_CHECKED_FIGURES = 2000
MAX_TEXT_CHARS = 80
"""Of a figure's `text`, and of each part of its citation."""

_PUNCTUATION = str.maketrans(dict.fromkeys(".,;:!?'\"()-/", " "))
_PLAIN_PROSE = re.compile(r"""[A-Za-záéíóúñü \n.,;:!?'"()/-]*+""")
_MARKUP_AMONG_DIGITS = re.compile(r"[*_~`][.,]?\d")
_HOURS_AND_MINUTES = re.compile(r"(\d+)\s?h\D+(\d+)\s?min[a-z]*")
_DECREASE = words.word_set(
    "fell fall dropped drop down decrease decreased decline declined fewer less lower "
    "bajo bajaron cayo cayeron caida descenso disminuyo disminuyeron disminucion menos"
)

_Sources = dict[Citation, Figure | Reason]
"""What each citation cites, or why that does not exist."""


def check(text: str, evidence: Evidence, message_id: str = "") -> Check:
    """Check a message's Markdown against its conversation's evidence.

    The time is linear in the message and in the evidence that has not been read before, apart from
    sorting the values.
    """
    complete = len(text) <= MAX_ANSWER_CHARS
    if not complete:
        # The cut must not turn 480 into 48, nor "3 thousand" into 3.
        text = text[:MAX_ANSWER_CHARS].rpartition("\n")[0]
    reading = read(text, evidence.language)
    sources = _sources(reading, evidence)
    cited = list(_cited(text, reading, sources))
    uncited = list(_uncited(reading, sources, evidence))
    if not evidence.complete and any(figure.verdict == "unsupported" for figure in uncited):
        complete = False

    figures = [
        part for figure in _without_overlaps([*cited, *uncited]) for part in _parts(figure, reading)
    ]
    if len(figures) > MAX_CHECKED_FIGURES:
        # A wrong figure must not be able to hide behind many right ones.
        kept = sorted(figures, key=lambda figure: figure.verdict != "unsupported")
        figures, complete = _without_overlaps(kept[:MAX_CHECKED_FIGURES]), False
    return Check(message_id=message_id, figures=figures, complete=complete)


def needs_evidence(text: str) -> bool:
    """Tell quickly whether a message may have a figure. If not, it needs no check."""
    if len(text) > MAX_ANSWER_CHARS or not _PLAIN_PROSE.fullmatch(text):
        return True
    return not NUMBER_WORDS.isdisjoint(words.fold(text).translate(_PUNCTUATION).split())


def _without_overlaps(figures: list[CheckedFigure]) -> list[CheckedFigure]:
    """Put them in order. Of two that overlap, one that is unsupported is kept."""
    kept: list[CheckedFigure] = []
    for figure in sorted(figures, key=lambda figure: figure.start):
        if not kept or kept[-1].end <= figure.start:
            kept.append(figure)
        elif figure.verdict == "unsupported" and kept[-1].verdict != "unsupported":
            kept[-1] = figure
    return kept


def _parts(figure: CheckedFigure, reading: Reading) -> Iterator[CheckedFigure]:
    """Split "9 h 20 min" into its two numbers, since a figure's text has no unit."""
    if not (found := _HOURS_AND_MINUTES.fullmatch(figure.text)):
        yield figure
        return
    offset = bisect_left(reading.visible.starts, figure.start)
    for part in (1, 2):
        start, end = reading.place(offset + found.start(part), offset + found.end(part))
        yield figure.model_copy(update={"text": found[part], "start": start, "end": end})


def _figure(reading: Reading, start: int, end: int, outcome: Verdict | Reason) -> CheckedFigure:
    text = reading.text[start : min(end, start + MAX_TEXT_CHARS)]
    first, last = reading.place(start, end)
    if outcome in ("verified", "found") and last > reading.visible.reordered_from:
        outcome = "unreadable"
    if outcome == "verified" or outcome == "found" or outcome == "unsupported":
        return CheckedFigure(text=text, verdict=outcome, start=first, end=last)
    return CheckedFigure(text=text, verdict="unsupported", start=first, end=last, reason=outcome)


def _sources(reading: Reading, evidence: Evidence) -> _Sources:
    citations = reading.visible.citations
    citable = {
        id: dict(evidence.receipts[id].citable())
        for id in {citation.receipt for citation in citations} & evidence.receipts.keys()
    }
    sources: _Sources = dict.fromkeys(citations, "no_such_receipt")
    for citation in citations:
        if citation.receipt in citable:
            sources[citation] = citable[citation.receipt].get(citation.name, "no_such_figure")
    return sources


def _cited(markdown: str, reading: Reading, sources: _Sources) -> Iterator[CheckedFigure]:
    groups = {citation: Cited(citation) for citation in reading.visible.citations}
    for number in reading.numbers:
        if citation := reading.citation(number):
            groups[citation].numbers.append(number)
    for moment in reading.moments:
        if moment.has_digits and (citation := reading.citation(moment)):
            groups[citation].moments.append(moment)

    for citation, cited in groups.items():
        figure = sources[citation]
        source = {
            "receipt": citation.receipt[:MAX_TEXT_CHARS],
            "name": citation.name[:MAX_TEXT_CHARS],
            **(dict(figure) if isinstance(figure, Figure) else {}),
        }
        for start, end, reason in compare(cited, reading.text, figure):
            # Whether "8*4" shows its asterisk depends on the rest of the paragraph.
            is_number = isinstance(figure, Figure) and not isinstance(figure.value, str)
            split = is_number and _MARKUP_AMONG_DIGITS.search(markdown, *reading.place(start, end))
            outcome: Verdict | Reason = reason or ("unreadable" if split else "verified")
            yield _figure(reading, start, end, outcome).model_copy(update=source)


def _uncited(reading: Reading, sources: _Sources, evidence: Evidence) -> Iterator[CheckedFigure]:
    for moment in reading.moments:
        is_month = moment.day is None and moment.hour is None
        if is_month and exemptions.is_offered(reading.folded, moment.start):
            continue
        if moment.has_digits and not evidence.known().calendar.has(moment):
            yield _figure(reading, moment.start, moment.end, "unknown_date")

    numbers = [
        number
        for number in reading.numbers
        if not (citation := reading.citation(number)) or is_name(sources[citation])
    ]
    known = evidence.known() if numbers else Known()
    cells = counting_cells(reading.folded, known.counted)
    in_digits = [replace(n, column=cells.get(n.start)) for n in numbers if not n.spelled]
    for index, number in enumerate(in_digits):
        neighbours = in_digits[max(0, index - 1) : index] + in_digits[index + 1 : index + 2]
        if outcome := _judge(number, neighbours, reading.text, known):
            yield _figure(reading, number.start, number.end, outcome)
    for number in numbers:
        is_figure = number.spelled and exemptions.states_a_count(number, known)
        if is_figure and (outcome := _judge(number, [], reading.text, known)):
            yield _figure(reading, number.start, number.end, outcome)


def _judge(
    number: Number, neighbours: list[Number], text: str, known: Known
) -> Verdict | Reason | None:
    """Return "found" or why it is not, or None if it is no figure."""
    if not number.readable:
        return "unreadable"
    if known.is_part_of_a_name(number, text) or exemptions.describes_the_query(number, known):
        return None
    if any(map(known.has_value, _meanings(number))):
        return "found"
    if known.notes.are_repeated_by(number, neighbours, set() if number.unit else known.subjects):
        return "found"
    if exemptions.selects_rows(number):
        return None
    if known.warnings.are_repeated_by(number, neighbours, known.subjects):
        return None
    in_a_sentence = number.value in known.warnings.values or number.value in known.notes.values
    return "only_in_warning" if in_a_sentence else "not_found"


def _meanings(number: Number) -> Iterator[Number]:
    """Yield it, and the values that it may stand for: 0.45 for "45%", and -12 for "fell by 12"."""
    yield number
    if number.unit == "%" and abs(number.value) < 100:
        yield as_share(number)
    if _DECREASE.intersection((*number.before[-3:], *number.after[:2])):
        yield replace(number, value=-number.value, as_count=None)
