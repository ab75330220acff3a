"""Pages of an answer. A cursor names the state of the data, so no record is skipped or repeated."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa

from skylight_api.answering.answers import Answer, Outlines
from skylight_api.caching import Cache
from skylight_api.errors import BadRequest, ResultsChanged
from skylight_api.queries import Query
from skylight_api.scope import Viewer
from skylight_api.store.results import SharedResults
from skylight_api.wording import Text

KEPT_BYTES = 160 << 20
KEPT_SECONDS = 600
LEAST_BYTES = 256 << 10
"""The least size charged for a cached answer, which bounds the number of answers."""


@dataclass(frozen=True)
class Page:
    answer: Answer
    rows: pa.Table | Outlines
    next: str | None


class Pager:
    """Caches answers that have several pages. An answer that was evicted is computed again."""

    def __init__(self, shared: SharedResults) -> None:
        self._shared = shared
        self._kept: Cache[tuple[float, Answer]] = Cache(KEPT_BYTES)

    def page(
        self, viewer: Viewer, route: str, query: Query, version: str, compute: Callable[[], Answer]
    ) -> Page:
        asked = query.model_dump_json(exclude={"cursor", "limit"})
        question = hashlib.sha256(f"{route} {asked}".encode()).hexdigest()[:16]
        began_with, offset = _parse(query.cursor, question) if query.cursor else (version, 0)
        key = (viewer, question, began_with)
        self._kept.drop_where(lambda _, kept: time.monotonic() - kept[0] >= KEPT_SECONDS)
        kept = self._find(*key) if query.cursor else None
        if kept is None and began_with != version:
            raise ResultsChanged(
                Text(
                    "The data has changed since the first page. Start again.",
                    "Los datos han cambiado desde la primera página. Empiece de nuevo.",
                )
            )
        answer = kept or compute()
        rows = answer.rows.slice(min(offset, len(answer.rows)), query.limit)
        end = offset + len(rows)
        if len(rows) < len(answer.rows):
            bare = replace(answer, boundaries=(), counted=None)  # Later pages have no picture.
            self._kept.put(key, (time.monotonic(), bare), _size(bare), viewer.user)
            if kept is None:
                self._shared.put(viewer, (question, began_with), bare)
        more = end < len(answer.rows)
        return Page(answer, rows, f"{question}.{began_with}.{end}" if more else None)

    def _find(self, viewer: Viewer, question: str, version: str) -> Answer | None:
        kept = self._kept.get((viewer, question, version))
        return kept[1] if kept else self._shared.find(viewer, (question, version))


def _size(answer: Answer) -> int:
    text = json.dumps([answer.query, answer.link]) + answer.provenance.model_dump_json()
    return max(LEAST_BYTES, int(answer.rows.get_total_buffer_size()) + 8 * len(text))


def _parse(cursor: str, question: str) -> tuple[str, int]:
    match cursor.split("."):
        case [asked, version, offset] if (
            asked == question and offset.isascii() and offset.isdigit()
        ):
            return version, int(offset)
    raise BadRequest(
        Text("The cursor is not from this query.", "El cursor no es de esta consulta."),
        code="bad_cursor",
    )
