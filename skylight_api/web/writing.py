"""Writes an answer as JSON, in the request's own thread and turn.

FastAPI would do it on the event loop and in one call, and nobody else would be served meanwhile.
"""

from collections.abc import Iterable

from fastapi import Response

from skylight_api import stopping
from skylight_api.queries import Model
from skylight_api.records import Listing
from skylight_api.wording import Language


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
