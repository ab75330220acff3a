"""Describes each result as a receipt, which the analyst sees as a card and the model cites."""

from collections.abc import Iterator

from mothership.receipts import Receipt
from skylight_api import queries
from skylight_api.answering.answers import COARSE, SOME_COARSE, Answer, Resource
from skylight_api.describing import conditions, figures, fitting, tables, words
from skylight_api.describing.drafts import Draft, DraftPicture
from skylight_api.wording import Text, joined


def describe(
    resource: Resource, query: queries.Query, answer: Answer, picture: DraftPicture | None = None
) -> Receipt:
    """Return the receipt of a whole result, whichever page of it was asked for.

    Where nothing could have been found, it has no count, so that no answer can cite a zero.
    """
    coverage = answer.provenance.coverage
    is_blind = coverage is not None and coverage.status == "none"
    labels = words.labels(resource, query)
    title = _title(query, answer, labels["count"])
    table = None if is_blind else tables.of(query, answer, labels)
    draft = Draft(
        title=words.NO_COVERAGE.format(title) if is_blind else title,
        figures=figures.of(resource, query, answer, labels, is_blind=is_blind),
        table=table,
        period=conditions.period(query),
        boundaries=conditions.boundaries(answer),
        filters=list(conditions.filters(query, answer)),
        sources=conditions.sources(answer),
        warnings=[*_warnings(answer), *tables.overlap(query, answer)],
        cutoff=coverage.cutoff if coverage else None,
        link=answer.link,
        picture=picture,
    )
    return fitting.fit(draft)


def _title(query: queries.Query, answer: Answer, counted: Text) -> Text:
    if isinstance(query, queries.ProfileSearch):
        return words.PROFILE
    title = counted
    if isinstance(query, queries.Grouped | queries.RegionAggregate) and query.by:
        title = words.GROUPED.format(title, words.groupings(query.by).lower())
    places = [words.place(each.id, each.name) for each in answer.provenance.boundaries]
    return words.PLACED.format(title, joined(places, "; ")) if places else title


def _warnings(answer: Answer) -> Iterator[Text]:
    """Yield the result's warnings. Many about coarse outlines become one, to leave room."""
    coarse = {COARSE.format(e.name) for e in answer.provenance.boundaries if e.coarse}
    merged = coarse if len(coarse) > 2 else set()
    warnings = (SOME_COARSE if each in merged else each for each in answer.provenance.warnings)
    return map(Text.of, dict.fromkeys(warnings))
