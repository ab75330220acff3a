"""Remembers what the pictures of recent results show, until they are drawn or room is needed."""

from dataclasses import dataclass, replace

from skylight_api.caching import Cache
from skylight_api.drawing.subjects import Subject
from skylight_api.scope import Viewer
from skylight_api.store.results import SharedResults

KEPT_BYTES = 128 << 20
LEAST_BYTES = 32 << 10
"""The least size charged for a note, which bounds their number."""


@dataclass(frozen=True)
class Note:
    subject: Subject | None
    """`None` if the result has no places, and the recipe must find them."""
    recipe: bytes
    """A query that gives the subject. The live source has none."""


class Notes:
    def __init__(self, shared: SharedResults) -> None:
        self._shared = shared
        self._kept: Cache[Note] = Cache(KEPT_BYTES)

    def keep(self, viewer: Viewer, id: str, note: Note) -> None:
        size = len(note.recipe) + (note.subject.nbytes if note.subject else 0)
        if size > KEPT_BYTES * 3 // 4:
            note, size = replace(note, subject=None), len(note.recipe)
        self._kept.put((viewer, id), note, max(size, LEAST_BYTES), viewer.user)
        self._shared.put(viewer, id, note)

    def find(self, viewer: Viewer, id: str) -> Note | None:
        return self._kept.get((viewer, id)) or self._shared.find(viewer, id)
