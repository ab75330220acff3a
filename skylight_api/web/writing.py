"""Writes an answer as JSON, in the request's own thread and turn.

FastAPI would do it on the event loop and in one call, and nobody else would be served meanwhile.
"""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from fastapi import Response

from skylight_api import stopping
from skylight_api.answering.answers import Answer, Outlines
from skylight_api.describing import event_rules
from skylight_api.errors import ResultsChanged
from skylight_api.queries import Model
from skylight_api.records import Listing, Page
from skylight_api.wording import Language, Text

ROWS_AT_ONCE = 20
"""Few, because no other thread runs while Arrow turns a batch into Python objects."""
REGION_REMOVED = Text(
    "A region was removed while the result was being sent. Start again.",
    "Se eliminó una región mientras se enviaba el resultado. Empiece de nuevo.",
)


def records(rows: pa.Table | Outlines, record: type[Model], language: Language) -> Iterator[Model]:
    """Turn an answer's rows into records, a few at a time."""
    if isinstance(rows, pa.Table):
        public = [name for name in rows.column_names if name in record.model_fields]
        for batch in rows.select(public).to_batches(ROWS_AT_ONCE):
            for row in batch.to_pylist():
                yield record.model_validate(event_rules.reword(row, language))
        return
    try:
        yield from rows.as_records()
    except FileNotFoundError:  # An outline is read only now, for its own page.
        raise ResultsChanged(REGION_REMOVED) from None


def page_without_items(answer: Answer, next: str | None) -> Page[Model]:
    return Page[Model](
        items=[],
        next=next,
        count=len(answer.rows),
        total=answer.total,
        query=answer.query,
        provenance=answer.provenance,
        link=answer.link,
        link_readers=answer.link_readers,
        names=answer.names,
    )


def one(record: Model, language: Language) -> Response:
    body = record.model_dump_json(context=language)
    return Response(body, headers=headers(language), media_type="application/json")


def headers(language: Language) -> dict[str, str]:
    return {"Content-Language": language.name, "Vary": "Accept-Language"}


def listing(
    items: Iterable[Model], language: Language, rest: Listing[Model] | None = None
) -> Response:
    """Write the items one at a time, and then the other fields of `rest`.

    Fields that were not set are left out: a group has only the keys and figures that apply to it.
    """
    written = []
    for item in items:
        stopping.check()
        written.append(item.model_dump_json(exclude_unset=True, context=language).encode())
    rest = rest or Listing(items=[], next=None)
    fields = rest.model_dump_json(exclude={"items"}, exclude_unset=True, context=language).encode()
    body = b'{"items":[%b],%b' % (b",".join(written), fields.removeprefix(b"{"))
    return Response(body, headers=headers(language), media_type="application/json")
