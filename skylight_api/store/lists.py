"""Areas of interest and watch lists, which users add, remove and restore themselves.

Removed ones stay in their owner's manifest and folder, so erasure and backup cover them.
"""

import contextlib
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import shapely

from skylight_api import records
from skylight_api.errors import BadRequest, Conflict, NotFound, TooLarge, Unresolved
from skylight_api.geometry import from_geojson
from skylight_api.queries import NewArea, Owned, Restoration, WatchlistChange
from skylight_api.reading.listings import ListedVessel
from skylight_api.regions import Region, qualified, whose
from skylight_api.store import outlines, watching
from skylight_api.store.manifest import Manifest, Removed, Watchlist
from skylight_api.store.partitions import Partition, retrying
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

Kind = Literal["area", "watchlist"]
KINDS = {"area": Text("area", "área"), "watchlist": Text("watchlist", "lista de vigilancia")}
AREAS, WATCHLISTS = Text("areas", "áreas"), Text("watch lists", "listas de vigilancia")

MAX_OF_EACH = 200
"""An owner may have this many areas and watch lists, and as many removed ones of each."""
MAX_AREA_VERTICES = 200_000

KEPT_FOR = timedelta(days=30)
MAX_VERSIONS = 10
"""The removed versions kept for one name, so that editing one area does not evict the others."""


@dataclass(frozen=True)
class Listed:
    """A stored watch list. Its vessels are read only if they are asked for."""

    partition: Partition
    key: str
    content: Watchlist

    @property
    def id(self) -> str:
        return qualified(self.key, self.partition.owner)

    def describe(self) -> dict[str, str]:
        return {"id": self.id, "name": self.content.name, "owner": str(self.partition.owner)}

    def entries(self) -> list[ListedVessel]:
        return watching.read(self.content)

    def as_record(self, warnings: Sequence[Text] = ()) -> records.Watchlist:
        entries = self.entries()
        numbers = sorted({each.mmsi for each in entries if each.mmsi is not None})
        fields: dict[str, Any] = {
            **self.describe(),
            "mmsi": [f"{each:09d}" for each in numbers],
            "entries": [watching.as_record(each) for each in entries],
            "warnings": list(warnings),
            "warning_codes": [each.code for each in warnings],
        }
        return records.Watchlist.model_construct(None, **fields)


def areas(snapshot: Snapshot) -> list[Region]:
    return [
        region
        for partition, manifest in snapshot.manifests.items()
        if manifest.areas
        for region in outlines.current(partition, manifest).values()
        if region.key in manifest.areas
    ]


def watchlists(snapshot: Snapshot) -> list[Listed]:
    return [
        Listed(partition, key, each)
        for partition, manifest in snapshot.manifests.items()
        for key, each in manifest.watchlists.items()
    ]


def restorable(snapshot: Snapshot, kind: Kind) -> list[records.Removed]:
    """The removed areas or watch lists of each owner, newest first."""
    return [
        records.Removed(
            id=each.id,
            name=each.name,
            owner=str(partition.owner),
            removed_at=each.at,
            kept_until=each.at + KEPT_FOR,
            vessels=None if isinstance(each.content, str) else len(watching.read(each.content)),
        )
        for partition, manifest in snapshot.manifests.items()
        for each in _unexpired(manifest)
        if each.key.startswith(f"{kind}:")
    ]


def find_watchlist(field: str, text: str, known: Sequence[Listed]) -> Listed:
    key = f"watchlist:{outlines.slug(text)}"
    found = [each for each in known if each.id == text] or [e for e in known if e.key == key]
    if len(found) == 1:
        return found[0]
    candidates = [
        each.describe() | {"detail": whose(each.partition.owner)} for each in (found or known)[:20]
    ]
    if found:
        problem, code = (
            Text(
                "{} watch lists are called {!r}. Choose by id.",
                "Hay {} listas de vigilancia llamadas {!r}. Elija una.",
            ).format(len(found), text),
            "ambiguous",
        )
    else:
        problem, code = (
            Text(
                "No watch list is called {!r}.", "Ninguna lista de vigilancia se llama {!r}."
            ).format(text),
            "unknown",
        )
    raise Unresolved(
        problem, code=f"{code}_watchlist", field=field, given=text, candidates=candidates
    )


@dataclass(frozen=True)
class Editor:
    """Changes one owner's areas and watch lists, within a quota of bytes."""

    partition: Partition
    quota: int

    @retrying
    def add_area(self, request: NewArea) -> records.Region:
        outline = from_geojson(request.geometry)
        partition, name, geometry = self.partition, request.name, outline.geometry
        if shapely.get_num_coordinates(geometry) > MAX_AREA_VERTICES:
            raise TooLarge(
                Text(
                    "An area may have {:,} vertices. Load it as a file.",
                    "Un área puede tener {:,} vértices. Cárguela como archivo.",
                ).format(MAX_AREA_VERTICES)
            )
        key = _key("area", name)
        with self._changing() as manifest:
            old = outlines.current(partition, manifest).get(key)
            redrawn = old is not None and old.geometry != geometry
            if old and not redrawn and old.name == name:
                return old.as_record()
            if old and redrawn and not request.replace:
                raise Conflict(
                    Text(
                        "{} has another area called {!r}. Ask to replace it.",
                        "{} tiene otra área llamada {!r}. Pida reemplazarla.",
                    ).format(partition.owner, old.name)
                )
            if redrawn:
                self._discard(manifest, key)
            _check_room(key, manifest.areas, AREAS)
            area = Region.drawn(key, name, partition.owner, "", outline)
            manifest.areas[key] = outlines.write([area], partition)
            return outlines.current(partition, manifest)[key].as_record()

    @retrying
    def remove_area(self, request: Owned) -> records.Region:
        """Remove an area, and return it with its outline."""
        with self._changing() as manifest:
            key = self._existing("area", request.name, manifest.areas)
            record = outlines.current(self.partition, manifest)[key].as_record(with_geometry=True)
            self._discard(manifest, key)
            return record

    @retrying
    def restore_area(self, request: Restoration) -> records.Region:
        with self._changing() as manifest:
            key = self._restore(manifest, "area", request)
            return outlines.current(self.partition, manifest)[key].as_record()

    @retrying
    def watch(self, request: WatchlistChange) -> records.Watchlist:
        key = _key("watchlist", request.name)
        new, warnings = watching.given(request)
        with self._changing() as manifest:
            _check_room(key, manifest.watchlists, WATCHLISTS)
            old = manifest.watchlists.get(key) or watching.written(request.name, [])
            vessels, cautions = watching.add(watching.read(old), new)
            watchlist = manifest.watchlists[key] = watching.written(old.name, vessels)
        return Listed(self.partition, key, watchlist).as_record(warnings + cautions)

    @retrying
    def unwatch(self, request: WatchlistChange) -> records.Watchlist:
        """Take vessels off a list, and return the list.

        A list that is removed whole is returned as it was.
        """
        if request.start or request.end:
            raise BadRequest(
                Text(
                    "Removing takes no dates. To end a listing, add it with its dates.",
                    "Para eliminar no se indican fechas. Para terminar una inclusión, añádala con"
                    " sus fechas.",
                )
            )
        gone, warnings = watching.given(request)
        with self._changing() as manifest:
            key = self._existing("watchlist", request.name, manifest.watchlists)
            watchlist = manifest.watchlists[key]
            if gone:
                left = watching.remove(watchlist.name, watching.read(watchlist), gone)
                watchlist = manifest.watchlists[key] = watching.written(watchlist.name, left)
            else:
                self._discard(manifest, key)
        return Listed(self.partition, key, watchlist).as_record(warnings)

    @retrying
    def restore_watchlist(self, request: Restoration) -> records.Watchlist:
        with self._changing() as manifest:
            key = self._restore(manifest, "watchlist", request)
        return Listed(self.partition, key, manifest.watchlists[key]).as_record()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Manifest]:
        """Edit the manifest. An owner who is over the quota can still shrink."""
        with self.partition.changing() as manifest:
            before = self._used(manifest)
            yield manifest
            if self._used(manifest) > max(before, self.quota):
                raise TooLarge(
                    Text(
                        "An owner's areas and watch lists may take {} MiB, and those of {} would"
                        " take more. Remove one first.",
                        "Las áreas y listas de un propietario pueden ocupar {} MiB, y las de {}"
                        " ocuparían más. Elimine una antes.",
                    ).format(self.quota >> 20, self.partition.owner),
                    code="quota_exceeded",
                )
            _trim_removed(self.partition, manifest, self.quota)

    def _used(self, manifest: Manifest) -> int:
        contents: list[str | Watchlist] = [*manifest.areas.values(), *manifest.watchlists.values()]
        return sum(_size(self.partition, each) for each in contents)

    def _discard(self, manifest: Manifest, key: str) -> None:
        """Move the area or the watch list with that key, if there is one, to the removed ones."""
        content: str | Watchlist
        if key in manifest.areas:
            name = outlines.current(self.partition, manifest)[key].name
            content = manifest.areas.pop(key)
        elif key in manifest.watchlists:
            content = manifest.watchlists.pop(key)
            name = content.name
        else:
            return
        version, at = f"removed:{secrets.token_hex(6)}", datetime.now(UTC).replace(microsecond=0)
        manifest.removed.append(Removed(id=version, key=key, name=name, at=at, content=content))

    def _restore(self, manifest: Manifest, kind: Kind, request: Restoration) -> str:
        """Move a removed area or watch list back, and return its key."""
        found = self._find_removed(manifest, kind, request.name)
        if found.key in (*manifest.areas, *manifest.watchlists) and not request.replace:
            raise Conflict(
                Text(
                    "{} has another {} called {!r} now. Ask to replace it; that one can then be"
                    " restored.",
                    "{} ya tiene otra {} con el nombre {!r}. Pida reemplazarlo;"
                    " ese podrá restaurarse después.",
                ).format(self.partition.owner, KINDS[kind], found.name)
            )
        manifest.removed.remove(found)
        self._discard(manifest, found.key)
        if isinstance(found.content, Watchlist):
            _check_room(found.key, manifest.watchlists, WATCHLISTS)
            manifest.watchlists[found.key] = found.content
        else:
            _check_room(found.key, manifest.areas, AREAS)
            manifest.areas[found.key] = found.content
        return found.key

    def _find_removed(self, manifest: Manifest, kind: Kind, name: str) -> Removed:
        for each in _unexpired(manifest):
            names = (each.id, qualified(each.key, self.partition.owner))
            if each.key.startswith(f"{kind}:") and (name in names or _key(kind, name) == each.key):
                return each
        raise NotFound(
            Text(
                "{} has no removed {} called {!r}. Is it another owner's, or was it removed more"
                " than {} days ago?",
                "{} no tiene ninguna {} eliminada con el nombre {!r}. ¿Es de otro propietario, o se"
                " eliminó hace más de {} días?",
            ).format(self.partition.owner, KINDS[kind], name, KEPT_FOR.days)
        )

    def _existing(self, kind: Kind, name: str, keys: Iterable[str]) -> str:
        owner, named = self.partition.owner, _key(kind, name)
        for key in keys:
            if name == qualified(key, owner) or named == key:
                return key
        raise NotFound(
            Text(
                "{} has no {} called {!r}. Is it another owner's?",
                "{} no tiene ninguna {} con el nombre {!r}. ¿Es de otro propietario?",
            ).format(owner, KINDS[kind], name)
        )


def _key(kind: Kind, name: str) -> str:
    if not outlines.slug(name):
        raise BadRequest(
            Text("A name needs a letter or a digit.", "Un nombre necesita una letra o un dígito.")
        )
    return f"{kind}:{outlines.slug(name)}"


def _check_room(key: str, keys: Iterable[str], what: str) -> None:
    if len({key, *keys}) > MAX_OF_EACH:
        raise TooLarge(
            Text(
                "An owner may have {} {}. Remove one first.",
                "Un propietario puede tener {} {}. Elimine una antes.",
            ).format(MAX_OF_EACH, what)
        )


def _size(partition: Partition, content: str | Watchlist) -> int:
    """The bytes that an area's file or a watch list takes in the store."""
    if isinstance(content, Watchlist):
        return len((content.name + content.mmsi + content.entries).encode())
    return partition.path(content).stat().st_size


def _unexpired(manifest: Manifest) -> list[Removed]:
    """Return the removed items that have not expired, newest first."""
    now = datetime.now(UTC)
    return [each for each in reversed(manifest.removed) if each.at + KEPT_FOR > now]


def _trim_removed(partition: Partition, manifest: Manifest, budget: int) -> None:
    """Drop what has expired, and the oldest of what is past a limit. The newest always stays."""
    kept: list[Removed] = []
    counts: Counter[str] = Counter()
    used = 0
    for each in _unexpired(manifest):
        kind, needed = each.key.partition(":")[0], _size(partition, each.content)
        full = counts[kind] >= MAX_OF_EACH or counts[each.key] >= MAX_VERSIONS
        if kept and (full or used + needed > budget):
            continue
        kept.append(each)
        counts.update([kind, each.key])
        used += needed
    manifest.removed = kept[::-1]


@retrying
def delete_expired(partition: Partition) -> None:
    """Delete the removed items that have expired. A partition with none is not written to."""
    current = partition.read()
    if len(_unexpired(current)) < len(current.removed):
        with partition.changing() as manifest:
            manifest.removed = _unexpired(manifest)[::-1]
