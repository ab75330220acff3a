"""What a receipt says of the search behind its figures: period, place, filters and sources."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from mothership.receipts import Period
from skylight_api import queries
from skylight_api.answering.answers import Answer, Outlines
from skylight_api.describing import words
from skylight_api.regions import AREA_OF
from skylight_api.wording import Text, joined

LISTED = 10
AND_MORE = Text("{} and {} more", "{} y {} más")
BOUNDARY = Text("{}. Source: {}", "{}. Fuente: {}")
COARSE_BOUNDARY = Text("{}. Coarse outline. Source: {}", "{}. Contorno poco preciso. Fuente: {}")

SAVED_BY_USER = Text("Saved by the user", "Guardada por el usuario")

ALL_DATES = Text("All dates", "Todas las fechas")
NOT_ASKED_FOR = Text(
    "Without area visits, port visits and satellite detections",
    "Sin visitas a áreas, escalas en puerto ni detecciones por satélite",
)
VERDICTS = Text("Only {}", "Solo {}")
EVENT_TYPES = Text("Event types: {}", "Tipos de evento: {}")
VESSEL_TYPES = Text("Vessel type: {}", "Tipo de buque: {}")
REGION_TYPES = Text("Region type: {}", "Tipo de región: {}")
FLAGS = Text("Flag: {}", "Bandera: {}")
HOLDS = Text("Contains longitude {}, latitude {}", "Contiene la longitud {}, latitud {}")
GRID = Text("Grid squares of {}°", "Celdas de {}°")
AS_GIVEN = {
    "vessels": Text("Vessel: {}", "Buque: {}"),
    "mmsi": Text("MMSI: {}", "MMSI: {}"),
    "imo": Text("IMO number: {}", "Número OMI: {}"),
    "name": Text("Name contains: {}", "El nombre contiene: {}"),
    "watchlist": Text("On the watch list: {}", "En la lista de vigilancia: {}"),
    "not_on": Text("Not on the watch list: {}", "Fuera de la lista de vigilancia: {}"),
}
"""The filters that are shown in the query's own words, by the name of their field."""


def period(query: queries.Query) -> Period | None:
    if not isinstance(query, queries.ActivityQuery) or not (query.start or query.end):
        return None
    start, end = (each and _in_zone(each, query.tz) for each in (query.start, query.end))
    return Period(start=start, end=end, timezone=query.tz)


def _in_zone(moment: datetime, tz: str) -> datetime:
    """Convert to the zone, unless it then kept local mean time, which ISO 8601 cannot write."""
    local = moment.astimezone(ZoneInfo(tz))
    has_seconds = (local.utcoffset() or timedelta()) % timedelta(minutes=1)
    # Two times of one `ZoneInfo` compare by their clocks, which go back each autumn.
    return moment.astimezone(UTC) if has_seconds else datetime.fromisoformat(local.isoformat())


def boundaries(answer: Answer) -> list[Text]:
    return [
        (COARSE_BOUNDARY if each.coarse else BOUNDARY).format(
            words.place(each.id, each.name), _source(each.source)
        )
        for each in answer.provenance.boundaries
    ]


def sources(answer: Answer) -> list[Text]:
    """Return the credits of the data, or of the outlines that a search for regions found."""
    credits = [each.credit or each.name for each in answer.provenance.datasets]
    if isinstance(answer.rows, Outlines):
        credits += [region.source for region in answer.rows.regions]
    return [_source(each) for each in dict.fromkeys(credits)]


def _source(credit: str) -> Text:
    """Leave out a user's id, which means nothing to the reader of a report."""
    return SAVED_BY_USER if credit.startswith(AREA_OF.format("user:")) else Text.of(credit)


def filters(query: queries.Query, answer: Answer) -> Iterator[Text]:
    """Yield each condition of the query that its title, period and boundaries do not show."""
    if isinstance(query, queries.ActivityQuery) and not (query.start or query.end):
        yield ALL_DATES
    yield from _types(query, is_local=answer.provenance.source == "local")
    if flags := answer.query.get("flags"):
        yield FLAGS.format(_listed(flags))
    for name, text in AS_GIVEN.items():
        if given := getattr(query, name, None):
            yield text.format(_listed(given) if isinstance(given, list) else given)
    if isinstance(query, queries.RegionQuery) and query.at:
        yield HOLDS.format(*query.at)
    if isinstance(query, queries.Grouped) and query.cell:
        yield GRID.format(query.cell)


def _types(query: queries.Query, *, is_local: bool) -> Iterator[Text]:
    if isinstance(query, queries.EventSearch):
        if len(set(query.types)) > 1:
            yield EVENT_TYPES.format(_named(query.types, words.ACTIVITIES))
        if is_local and not query.types:
            yield NOT_ASKED_FOR
        if len(set(query.verdicts)) > 1:  # A single one is in the title.
            yield VERDICTS.format(_named(query.verdicts, words.VERDICTS))
        if query.vessel_types:
            yield VESSEL_TYPES.format(_named(query.vessel_types, words.TYPES))
    if isinstance(query, queries.PresenceSearch) and query.types:
        yield VESSEL_TYPES.format(_named(query.types, words.TYPES))
    if isinstance(query, queries.RegionQuery) and query.types:
        yield REGION_TYPES.format(_named(query.types, words.TYPES))


def _named(types: Sequence[str], names: words.Labels) -> Text:
    return joined(names[each].lower() for each in dict.fromkeys(types))


def _listed(values: Sequence[str]) -> Text:
    first = Text.untranslated(", ".join(values[:LISTED]))
    return AND_MORE.format(first, len(values) - LISTED) if len(values) > LISTED else first
