"""Adds and removes alerts, chooses their webhooks, and marks their matches as read."""

import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from skylight_api.alerting import matching, schemas, searching, stored, withdrawing
from skylight_api.alerting.stored import Alert, Delivery, Journal, Opened
from skylight_api.answering import selecting
from skylight_api.answering.answers import Answerer
from skylight_api.errors import BadRequest, Conflict, Forbidden, NotFound, TooLarge
from skylight_api.queries import EventSearch
from skylight_api.scope import Owner, Viewer
from skylight_api.settings import Webhook
from skylight_api.store import Store, outlines
from skylight_api.store.link_ids import LinkIds
from skylight_api.store.partitions import Partition, retrying
from skylight_api.store.snapshots import Snapshot
from skylight_api.wording import Text

MAX_ALERTS = 100
MAX_SEARCH_BYTES = 64 << 10
NAMED = ("regions", "watchlist", "not_on")

ABOUT_FINDINGS = {
    *("inferred", "silent_visits", "unseen_ends", "resumed_visits"),
    *("ongoing", "ongoing_gaps", "starts_late", "some_days", "no_link"),
}
"""Warnings on what a search has found so far, which say nothing of what an alert will."""

ALREADY = Text(
    "Events of the last {} days that match already, and will not fire: {:,}.",
    "Eventos de los últimos {} días que ya coinciden, y que no la activarán: {:,}.",
    "matched_already",
)
NO_RECENT_DATA = Text(
    "There is no data for this search in the last {} days. It can fire only once some is loaded.",
    "No hay datos para esta búsqueda en los últimos {} días. Solo podrá activarse cuando se"
    " carguen.",
    "no_recent_data",
).format(matching.WINDOW.days)


def add(store: Store, viewer: Viewer, request: schemas.NewAlert) -> tuple[str, list[Text]]:
    """Add an alert. Return its id, and the warnings of its first search.

    That search refuses what could never fire, and finds what matches already.
    """
    owner, now = viewer.acting_for(request.owner), datetime.now(UTC)
    _check_request(request, now)
    organisations = list(map(str, viewer.organisations)) if owner == viewer.user else []
    alert = Alert(
        id=secrets.token_hex(8),
        name=request.name,
        created_at=now.replace(microsecond=0),
        search="",
        names={},
        organisations=organisations,
    )
    view = searching.View(Snapshot.take(map(store.partition, alert.sees(owner))))
    alert = _settled(alert, request.search, view)
    selection = searching.Selections().of(view.meaning(alert), view, owner)
    found = searching.recent(view.source, selection, now)
    if len(found) > matching.MAX_MATCHES:
        raise searching.CannotFire(searching.TOO_MANY)
    warnings = _warnings(request.search, view, now)
    warnings += [ALREADY.format(matching.WINDOW.days, len(found))] if found else []
    basis = withdrawing.Loads(view.snapshot).basis()
    journal = Journal(matches=[each.but(event="") for each in found], basis=basis)
    id = _insert(store.partition(owner), alert, journal)
    return id, warnings if id == alert.id else []


@retrying
def remove(partition: Partition, name: str) -> None:
    """Remove an alert, with all that it has found."""
    with stored.changing(partition) as draft:
        alert = find(draft.alerts.values(), name, partition.owner)
        if alert.delivery:  # Otherwise a sandbox could end the sending.
            raise Conflict(
                Text(
                    "The alert {!r} sends to a webhook. Remove it in the map's list of alerts.",
                    "La alerta {!r} envía a un webhook. Elimínela en la lista de alertas del mapa.",
                ).format(alert.name),
                code="has_webhook",
            )
        del draft.alerts[alert.id]


@retrying
def choose_webhook(
    partition: Partition, choice: schemas.WebhookChoice, webhooks: Mapping[str, Webhook]
) -> str:
    """Set or clear an alert's webhook, and return the alert's id."""
    with stored.changing(partition) as draft:
        alert = find(draft.alerts.values(), choice.name, partition.owner)
        allowed = allowed_webhooks(alert, partition.owner, webhooks)
        if choice.webhook is None:
            draft.alerts[alert.id] = alert.but(delivery=None)
        elif choice.webhook not in allowed:
            raise Forbidden(
                Text(
                    "The operator has not allowed the webhook {!r} for this alert. Allowed: {}.",
                    "El operador no ha permitido el webhook {!r} para esta alerta. Permitidos: {}.",
                ).format(choice.webhook, ", ".join(allowed) or Text("none", "ninguno"))
            )
        elif not alert.delivery or alert.delivery.webhook != choice.webhook:
            delivery = Delivery(webhook=choice.webhook, sent=alert.last_number)
            draft.alerts[alert.id] = alert.but(delivery=delivery)
    return alert.id


def allowed_webhooks(alert: Alert, owner: Owner, webhooks: Mapping[str, Webhook]) -> list[str]:
    """Name the webhooks that may receive what an alert finds.

    A user's alert that searches an organisation's data can go only where that data may. So a member
    who has left cannot go on receiving it.
    """
    needed = set(alert.organisations or [str(owner)])
    return [name for name, webhook in webhooks.items() if needed <= set(webhook.owners)]


@retrying
def mark_read(partition: Partition, alerts: list[Opened], marks: schemas.ReadMarks) -> None:
    """Note in a user's own book what they have read of the alerts that they see."""
    ids = set(marks.ids)
    with stored.changing(partition) as draft:
        before, draft.read = draft.read, {}
        for each in alerts:
            id = each.alert.id
            read = set(before.get(id, ()))
            numbers = {
                match.number
                for match in each.journal.matches
                if match.number in read
                or f"{id}-{match.number}" in ids
                or (marks.through and match.found_at <= marks.through)
            }
            numbers.update(number for number in read if number > each.alert.last_number)
            if numbers - {0}:
                draft.read[id] = sorted(numbers - {0})


def is_called(alert: Alert, name: str) -> bool:
    return name == alert.id or outlines.slug(name) == outlines.slug(alert.name)


def find(alerts: Iterable[Alert], name: str, owner: Owner) -> Alert:
    for alert in alerts:
        if is_called(alert, name):
            return alert
    raise NotFound(
        Text(
            "{} has no alert called {!r}. Is it another owner's?",
            "{} no tiene ninguna alerta con el nombre {!r}. ¿Es de otro propietario?",
        ).format(owner, name)
    )


def _check_request(request: schemas.NewAlert, now: datetime) -> None:
    search = request.search
    if not outlines.slug(request.name):
        raise BadRequest(
            Text("A name needs a letter or a digit.", "Un nombre necesita una letra o un dígito.")
        )
    if search.source == "live" or search.partial_names:
        raise BadRequest(
            Text(
                "An alert searches only the local store, and takes vessels by whole names or ids.",
                "Una alerta solo busca en el almacén local, y toma los buques por su nombre"
                " completo o su id.",
            )
        )
    if search.end and search.end <= now:
        raise BadRequest(
            Text(
                "The period has ended, and an alert looks ahead. Leave the period out, or search"
                " for events.",
                "El periodo ya terminó, y una alerta mira hacia adelante. Omita el periodo o busque"
                " eventos.",
            )
        )
    if len(search.model_dump_json()) > MAX_SEARCH_BYTES:
        raise TooLarge(
            Text(
                "An alert's search may take {} KiB. Save its outline as an area, or its vessels as"
                " a watch list, and name that.",
                "La búsqueda de una alerta puede ocupar {} KiB. Guarde su contorno como área, o sus"
                " buques como lista de vigilancia, e indique ese nombre.",
            ).format(MAX_SEARCH_BYTES >> 10)
        )


def _settled(alert: Alert, search: EventSearch, view: searching.View) -> Alert:
    """Give an alert its search, with ids, so that no later area or list can take a name's place."""
    link_ids = LinkIds({each.owner: each for each in view.snapshot.manifests})
    understood = selecting.understand(search, view.source, link_ids)
    selecting.select(search, understood, view.source, list(view.watchlists.values()), link_ids)
    ids = {name: understood.echo[name] for name in (*NAMED, "flags") if name in understood.echo}
    settled = search.model_copy(update=ids).model_dump_json(
        exclude={"limit", "cursor", "source"}, exclude_defaults=True
    )
    names = {e.id: str(e.name) for e in understood.names if e.id and e.field in NAMED}
    return alert.but(search=settled, names=names)


def _warnings(search: EventSearch, view: searching.View, now: datetime) -> list[Text]:
    """Return what `events search` would warn of for the recent past, such as a coarse outline."""
    link_ids = LinkIds({each.owner: each for each in view.snapshot.manifests})
    answerer = Answerer(view.source, list(view.watchlists.values()), "", link_ids)
    recent = search.model_copy(update={"start": now - matching.WINDOW, "end": now})
    provenance = answerer.events(recent).provenance
    has_none = provenance.coverage and provenance.coverage.status == "none"
    warnings = [e for e in map(Text.of, provenance.warnings) if e.code not in ABOUT_FINDINGS]
    return [*warnings, NO_RECENT_DATA] if has_none else warnings


@retrying
def _insert(partition: Partition, alert: Alert, journal: Journal) -> str:
    with stored.changing(partition) as draft:
        for other in draft.alerts.values():
            if not is_called(other, alert.name):
                continue
            if (other.search, other.organisations) == (alert.search, alert.organisations):
                return other.id
            raise Conflict(
                Text(
                    "{} has another alert called {!r}. Remove it first, or choose another name.",
                    "{} tiene otra alerta llamada {!r}. Elimínela antes o elija otro nombre.",
                ).format(partition.owner, other.name)
            )
        if len(draft.alerts) >= MAX_ALERTS:
            raise TooLarge(
                Text(
                    "An owner may have {} alerts. Remove one first.",
                    "Un propietario puede tener {} alertas. Elimine una antes.",
                ).format(MAX_ALERTS)
            )
        draft.alerts[alert.id], draft.journals[alert.id] = alert, journal
    return alert.id
