"""The requests and responses of alerts. Each docstring here becomes a description in OpenAPI."""

from typing import Annotated, Any

from pydantic import Field

from skylight_api import queries, records
from skylight_api.queries import Body, Model, OwnerName, Words
from skylight_api.records import Time, Worded


class NewAlert(queries.Owned):
    """A standing search."""

    search: queries.EventSearch
    """What to look for in the local store. A period limits when the alert applies."""


class FiredQuery(Body):
    """What your alerts and your organisations' have found, newest first."""

    name: Words | None = None
    """Only what the alerts with this name or id have found."""
    owner: OwnerName | None = None
    """Only this owner's alerts: `user`, `org` or `org:ID`."""
    unread: bool = False
    """Only what you have not marked as read."""
    limit: Annotated[int, Field(ge=1, le=queries.MAX_PAGE)] = 100
    """The most items in this page."""
    cursor: Annotated[str, Field(max_length=200)] | None = None
    """The `next` of the page before, sent with the same query."""


class ReadMarks(Body):
    """What you have read. It stays unread for the other members of an organisation."""

    ids: queries.Many[Words] = Field(default_factory=list)
    """The ids of what has fired."""
    through: queries.Moment | None = None
    """Also all that fired at this moment or before."""


class WebhookChoice(queries.Owned):
    """Where to send what an alert finds from now on."""

    webhook: Words | None
    """The name of a webhook that the operator has allowed, or null for none."""


class Alert(Model):
    """A standing search for events."""

    id: str
    """It differs for each alert, even for one that is removed and added again."""
    name: str
    """What its owner calls it."""
    owner: str
    """Whose it is: `user:ID` or `org:ID`."""
    created_at: Time
    """When it was added. What matched already does not fire."""
    search: dict[str, Any]
    """The search as it was understood, with ids and codes in place of names."""
    names: dict[str, str]
    """What each region and watch list of the search was called, by its id."""
    sees: list[str]
    """The owners whose data it searches."""
    active: bool
    """False if it cannot fire, so that its silence says nothing. `warnings` then says why."""
    warnings: list[Worded]
    """What would mislead if an answer left it out."""
    warning_codes: list[str]
    """The code of each warning, in the same order."""
    fired: int
    """How many of its matches are kept."""
    unread: int
    """How many of those you have not marked as read."""
    webhook: str | None
    """The name of the webhook to which it sends."""
    webhooks_allowed: list[str]
    """The names of those to which it may."""


class AlertList(records.Listing[Alert]):
    """Your alerts and your organisations'."""

    organisations: list[str] = Field(description="The other owners for whom you can add one.")


class Fired(Model):
    """One match of an alert."""

    id: str
    """It never changes. A webhook's message has the same."""
    alert: str
    """The alert's name."""
    alert_id: str
    """The alert's id."""
    owner: str
    """Whose alert it is."""
    fired_at: Time
    """When the match was found, which can be long after the event."""
    unread: bool
    """Whether you have yet to mark it as read."""
    event: records.Event
    """The event as it was when it fired. It may have grown or ended since."""
    link: str | None
    """The vessel's events of that type on the map, from the event's start."""


class FiredPage(records.Listing[Fired]):
    """One page of what has fired."""

    count: int = Field(description="The number of items in all pages.")
    warnings: list[Worded] = Field(description="The warnings of the alerts that were asked about.")
