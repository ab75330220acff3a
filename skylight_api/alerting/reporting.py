"""Shows a user their alerts and their organisations', and what those have found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from skylight_api import geometry, records
from skylight_api.alerting import editing, matching, schemas, searching, stored, withdrawing
from skylight_api.alerting.stored import Match, Opened
from skylight_api.answering import links
from skylight_api.describing import event_rules
from skylight_api.errors import BadRequest, NotFound
from skylight_api.regions import for_clients
from skylight_api.scope import Viewer
from skylight_api.settings import Settings
from skylight_api.store import Store
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Language, Text

LONGEST_PAGE = 500

OF_ALERT = Text("Alert {!r}: {}", "Alerta {!r}: {}")
LEFT = Text(
    "It searches the data of {}, of which you are no longer a member, so its matches are hidden."
    " Remove it, and add it again.",
    "Busca en los datos de {}, de la que usted ya no es miembro, así que sus coincidencias están"
    " ocultas. Elimínela y añádala de nuevo.",
    "left_organisation",
)
JOINED = Text(
    "It does not search the data of {}, which you joined later. Remove it, and add it again.",
    "No busca en los datos de {}, a la que usted se unió después. Elimínela y añádala de nuevo.",
    "joined_organisation",
)
ENDED = Text("Its period has ended.", "Su periodo ha terminado.", "period_ended")
CHECKING = Text(
    "Data was removed, so its matches are hidden until they have been checked again.",
    "Se eliminaron datos, así que sus coincidencias están ocultas hasta que se comprueben de"
    " nuevo.",
    "being_checked",
)
NOT_ALLOWED = Text(
    "The operator no longer allows its webhook {!r}, so nothing is sent.",
    "El operador ya no permite su webhook {!r}, así que no se envía nada.",
    "webhook_not_allowed",
)
FAILING = Text(
    "Its webhook {!r} is not accepting messages. They will be sent again.",
    "Su webhook {!r} no acepta los mensajes. Se enviarán de nuevo.",
    "webhook_failing",
)
GIVEN_UP = Text(
    "Matches that never reached its webhook: {:,}.",
    "Coincidencias que nunca llegaron a su webhook: {:,}.",
    "webhook_gave_up",
)
OLD_VERDICT = Text(
    "A detection has the verdict that it had when it fired. Later AIS may have matched it, so"
    " search for it again. Unmatched is no finding of wrongdoing.",
    "Una detección conserva el resultado que tenía al activar la alerta. Puede que datos AIS"
    " posteriores coincidan con ella, así que búsquela de nuevo. La falta de coincidencia no"
    " demuestra ninguna infracción.",
)


@dataclass
class Shown:
    """An alert, with the data that it searches."""

    opened: Opened
    view: searching.View
    loads: withdrawing.Loads
    settings: Settings

    @classmethod
    def of(cls, opened: Opened, store: Store, settings: Settings) -> "Shown":
        snapshot = Snapshot.take(opened.partitions(store))
        return cls(opened, searching.View(snapshot), withdrawing.Loads(snapshot), settings)

    def matches(self, now: datetime) -> list[Match]:
        journal = self.opened.journal
        supported = journal.matches if self.loads.support(journal) else []
        return [each for each in supported if matching.is_shown(each, now)]

    def problem(self, now: datetime) -> Text | None:
        """Say why it cannot fire. An area or a list is looked up now, so its removal shows."""
        alert = self.opened.alert
        try:
            self.view.meaning(alert)
        except searching.CannotFire as error:
            return Text.of(error.args[0])
        if "to" in self.search and datetime.fromisoformat(str(self.search["to"])) < now:
            return ENDED
        is_current = alert.problem and not alert.problem.code.endswith("_gone")
        return alert.problem.text if alert.problem and is_current else None

    def cautions(self) -> list[Text]:
        found = [] if self.loads.support(self.opened.journal) else [CHECKING]
        found += self.view.silent_feeds
        if delivery := self.opened.alert.delivery:
            if delivery.webhook not in self.webhooks:
                found.append(NOT_ALLOWED.format(delivery.webhook))
            elif delivery.failures:
                found.append(FAILING.format(delivery.webhook))
            found += [GIVEN_UP.format(delivery.given_up)] if delivery.given_up else []
        return found

    @cached_property
    def search(self) -> dict[str, object]:
        return dict(json.loads(self.opened.alert.search))

    @property
    def webhooks(self) -> list[str]:
        allowed = self.settings.skylight_webhooks
        return editing.allowed_webhooks(self.opened.alert, self.opened.owner, allowed)

    def as_fired(self, match: Match, language: Language, *, unread: bool) -> schemas.Fired:
        row, alert = json.loads(match.event), self.opened.alert
        if row["rule"] in event_rules.LABELS:  # An earlier release's rule stays in its own words.
            event_rules.reword(row, language)
        event = records.Event.model_validate(row)
        return schemas.Fired(
            id=f"{alert.id}-{match.number}",
            alert=alert.name,
            alert_id=alert.id,
            owner=str(self.opened.owner),
            fired_at=match.found_at,
            unread=unread,
            event=event,
            link=self._link(event),
        )

    def _link(self, event: records.Event) -> str | None:
        """Link to the event, or to its vessel's track if the area cannot be put in a link."""
        start = event.start.replace(microsecond=0).isoformat().replace("+00:00", "Z")
        vessels = {"vessels": [event.vessel_id]} if event.vessel_id else {}
        query, base = vessels | {"from": start, "source": "local"}, self.settings.public_url
        link = None
        if self._place is not None:
            outline = self.search.get("geometry")
            drawn = for_clients(geometry.from_geojson(outline).geometry) if outline else None
            link = links.to_map(
                base, "events", self._place | query | {"types": [event.type]}, drawn
            )
        return link or (links.to_map(base, "tracks", query, None) if vessels else None)

    @cached_property
    def _place(self) -> dict[str, object] | None:
        """The search's area as a link names it, or None if a region is gone."""
        place = {k: v for k, v in self.search.items() if k in searching.PLACE - {"geometry"}}
        ids = place.get("regions", [])
        assert isinstance(ids, list)
        regions = [region for id in ids if (region := self.view.region(id))]
        if len(regions) < len(ids):
            return None
        link_ids = LinkIds({each.owner: each for each in self.view.snapshot.manifests})
        return links.without_names(place, {each.id: each.owner for each in regions}, link_ids)


class Inbox:
    """The alerts that one user sees, at one moment."""

    def __init__(self, store: Store, settings: Settings, viewer: Viewer) -> None:
        self._viewer, self._now = viewer, datetime.now(UTC)
        shelves = {owner: stored.open_all(store.partition(owner)) for owner in viewer.owners[1:]}
        self._read = {id: set(each) for id, each in shelves[viewer.user][0].book.read.items()}
        self.opened = [each for _, alerts in shelves.values() for each in alerts]
        self._shown: list[Shown] = []
        shared: dict[object, Shown] = {}
        for each in self.opened:
            sees = each.alert.sees(each.owner)
            if sees not in shared:
                shared[sees] = Shown.of(each, store, settings)
            self._shown.append(Shown(each, shared[sees].view, shared[sees].loads, settings))

    def alerts(self) -> schemas.AlertList:
        return schemas.AlertList(
            items=[self._as_record(each) for each in self._shown],
            organisations=list(map(str, self._viewer.organisations)),
        )

    def alert(self, id: str, more_warnings: Sequence[Text] = ()) -> schemas.Alert:
        for each in self._shown:
            if each.opened.alert.id == id:
                return self._as_record(each, more_warnings)
        raise NotFound(Text("The alert was removed.", "La alerta se eliminó."))

    def fired(self, query: schemas.FiredQuery, language: Language) -> schemas.FiredPage:
        """Return a page. What fires meanwhile is left for the next first page."""
        chosen = self._chosen(query)
        sent, after = _parse(query.cursor) if query.cursor else (0, None)
        rows = [
            (key, each, match)
            for each in chosen
            for match in self._matches(each)
            if not query.unread or self._is_unread(each, match)
            if (key := _sort_key(each, match)) and (after is None or key < after)
        ]
        rows.sort(key=lambda row: row[0], reverse=True)
        page = rows[: min(query.limit, LONGEST_PAGE)]
        items = [
            each.as_fired(match, language, unread=self._is_unread(each, match))
            for _, each, match in page
        ]
        warnings = [
            OF_ALERT.format(each.opened.alert.name, warning)
            for each in chosen
            for warning in self._warnings(each)
        ]
        if any(each.event.verdict in ("unmatched", "unknown") for each in items):
            warnings.append(OLD_VERDICT)
        return schemas.FiredPage(
            items=items,
            next=f"{sent + len(page)}.{page[-1][0]}" if len(page) < len(rows) else None,
            count=sent + len(rows),
            warnings=list(warnings),
        )

    def _chosen(self, query: schemas.FiredQuery) -> list[Shown]:
        owner = self._viewer.acting_for(query.owner) if query.owner else None
        chosen = [each for each in self._shown if owner in (None, each.opened.owner)]
        if query.name:
            editing.find((e.opened.alert for e in chosen), query.name, owner or self._viewer.user)
            return [each for each in chosen if editing.is_called(each.opened.alert, query.name)]
        return chosen

    def _left(self, shown: Shown) -> list[str]:
        current = set(map(str, self._viewer.organisations))
        return [each for each in shown.opened.alert.organisations if each not in current]

    def _matches(self, shown: Shown) -> list[Match]:
        return [] if self._left(shown) else shown.matches(self._now)

    def _is_unread(self, shown: Shown, match: Match) -> bool:
        return match.number not in self._read.get(shown.opened.alert.id, ())

    def _warnings(self, shown: Shown) -> list[Text]:
        if left := self._left(shown):
            return [LEFT.format(", ".join(left))]
        warnings = [*filter(None, [shown.problem(self._now)]), *shown.cautions()]
        sees = shown.opened.alert.sees(shown.opened.owner)
        unseen = [str(each) for each in self._viewer.organisations if each not in sees]
        if unseen and shown.opened.owner == self._viewer.user:
            warnings.append(JOINED.format(", ".join(unseen)))
        return warnings

    def _as_record(self, shown: Shown, more_warnings: Sequence[Text] = ()) -> schemas.Alert:
        alert, owner, matches = shown.opened.alert, shown.opened.owner, self._matches(shown)
        warnings = list(dict.fromkeys([*self._warnings(shown), *more_warnings]))
        return schemas.Alert(
            id=alert.id,
            name=alert.name,
            owner=str(owner),
            created_at=alert.created_at,
            search=shown.search,
            names=alert.names,
            sees=list(map(str, alert.sees(owner))),
            active=not (self._left(shown) or shown.problem(self._now)),
            warnings=list(warnings),
            warning_codes=[each.code for each in warnings],
            fired=len(matches),
            unread=sum(self._is_unread(shown, each) for each in matches),
            webhook=alert.delivery.webhook if alert.delivery else None,
            webhooks_allowed=shown.webhooks,
        )


def _sort_key(shown: Shown, match: Match) -> str:
    return f"{match.found_at:%Y%m%d%H%M%S%f}-{shown.opened.alert.id}-{match.number:012d}"


def _parse(cursor: str) -> tuple[int, str]:
    """Read a cursor: how many items were sent, and the sort key of the last."""
    sent, _, key = cursor.partition(".")
    if not (sent.isascii() and sent.isdigit() and key):
        raise BadRequest(
            Text("The cursor is not from this query.", "El cursor no es de esta consulta."),
            code="bad_cursor",
        )
    return int(sent), key
