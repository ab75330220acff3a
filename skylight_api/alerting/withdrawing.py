"""Takes back the matches that rested on data which has been removed or erased.

A journal copies events, also from other owners' positions. So it notes the loads that it was found
in. Once one of them is gone, nobody is shown the journal until it has been checked again.
"""

from dataclasses import replace
from datetime import UTC, datetime

from skylight_api.alerting import matching, searching, stored
from skylight_api.alerting.stored import Journal, Opened
from skylight_api.answering import placing
from skylight_api.errors import BadStore, MothershipError
from skylight_api.regions import qualified
from skylight_api.scope import Owner
from skylight_api.source import Vessels
from skylight_api.store import Store, erasing
from skylight_api.store.manifest import Manifest, hashed
from skylight_api.store.partitions import Partition, retrying
from skylight_api.store.snapshots import Snapshot


class Loads:
    """Names a snapshot's loads in a way that later loads do not change, and a removal does."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._manifests = list(snapshot.manifests.values())
        self._named: dict[tuple[int, int], str] = {}

    def basis(self) -> list[tuple[int, str]]:
        """Return each owner's last load number, with a hash of their loads up to it."""
        numbers = (each.last_number for each in self._manifests)
        return [(number, self._name(owner, number)) for owner, number in enumerate(numbers)]

    def support(self, journal: Journal) -> bool:
        """Whether every load that the journal's matches were found in is here."""
        return not journal.matches or all(
            self._name(owner, number) == name for owner, (number, name) in enumerate(journal.basis)
        )

    def _name(self, owner: int, number: int) -> str:
        if (owner, number) not in self._named:
            self._named[owner, number] = _hash_up_to(self._manifests[owner], number)
        return self._named[owner, number]


def everywhere(store: Store, erased: Owner | None = None) -> None:
    """Check every owner's alerts, so that an erasure is complete even while no API runs."""
    for partition in store.private_partitions():
        try:
            opened = stored.open_all(partition)[1]
        except BadStore:
            continue  # Its owner's requests report the damage.
        for each in opened:
            if erased is not None and str(erased) in each.alert.organisations:
                _leave(store, partition, each.alert.id, erased)
            else:
                check(store, partition, each)
    erasing.clear_caches(store)


def check(store: Store, partition: Partition, opened: Opened) -> None:
    """If a load has gone, keep only the matches that the remaining data still shows.

    The snapshot is taken after the journal was read, so it cannot lack a load that is only newer.
    """
    snapshot = Snapshot.take(opened.partitions(store))
    if not Loads(snapshot).support(opened.journal):
        _replace(partition, opened, _checked(opened, snapshot))


def _checked(opened: Opened, snapshot: Snapshot) -> Journal:
    """If the search cannot be made, nothing can be confirmed, and nothing is kept."""
    journal = opened.journal.but(basis=Loads(snapshot).basis())
    try:
        matches = journal.matches and _still_shown(opened, searching.View(snapshot))
    except BadStore:
        raise
    except MothershipError:
        last_found = max(each.found_at for each in journal.matches)
        return journal.but(matches=[], forgotten_until=last_found)
    return journal.but(matches=matches)


def _still_shown(opened: Opened, view: searching.View) -> list[stored.Match]:
    """Find the matches again, with the details that they have now.

    A vessel counts even if it has left the alert's watch list since.
    """
    old = opened.journal.matches
    first, last = min(each.start for each in old), max(each.end for each in old)
    vessels = frozenset(id for each in old for id in each.vessels)
    # A detection stays when the positions that matched it with a vessel have gone.
    by_vessel = all(each.vessels and each.type != "detection" for each in old)
    selection = replace(
        searching.Selections().of(view.meaning(opened.alert), view, opened.owner),
        start=first.replace(tzinfo=None),
        end=last.replace(tzinfo=None),
        vessels=Vessels(ids=vessels) if by_vessel else Vessels(),
    )
    found = searching.as_matches(placing.search(view.source, selection), datetime.now(UTC))
    known = matching.Known(found)
    return [
        found[row].but(
            number=each.number, found_at=each.found_at, event=each.event and found[row].event
        )
        for each in old
        if (row := known.row_of(each)) is not None
    ]


@retrying
def _replace(partition: Partition, opened: Opened, journal: Journal) -> None:
    with stored.changing(partition) as draft:
        alert = draft.alerts.get(opened.alert.id)
        if alert and draft.before.journal(alert) == opened.journal:
            draft.journals[alert.id] = journal


@retrying
def _leave(store: Store, partition: Partition, id: str, erased: Owner) -> None:
    """Take an erased organisation out of a member's alert, with its areas' and lists' names."""
    with stored.changing(partition) as draft:
        if (before := draft.alerts.get(id)) is None:
            return
        alert = before.but(organisations=[e for e in before.organisations if e != str(erased)])
        if any(each.endswith(qualified("", erased)) for each in alert.names):
            alert = alert.but(search="{}", names={searching.ERASED_ID: ""}, problem=None)
        opened = Opened(partition.owner, alert, draft.before.journal(before))
        draft.alerts[id] = alert
        draft.journals[id] = _checked(opened, Snapshot.take(opened.partitions(store)))


def _hash_up_to(manifest: Manifest, number: int) -> str:
    return hashed([e.key for e in manifest.loads if e.number <= number and not e.regions])
