"""What an answer must say about how its events, visits and hours were found and measured."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import records
from skylight_api.answering.routes import LONGEST_SILENCE_IN_A_VISIT, SILENCE
from skylight_api.detection import rules
from skylight_api.geometry import Mask
from skylight_api.regions import Region
from skylight_api.wording import Text, joined

APPARENT = Text(
    "Fishing is inferred from movement, so it is only apparent fishing.",
    "La pesca se infiere del movimiento, así que solo es pesca aparente.",
    "apparent_fishing",
)
INFERRED = Text(
    "{} that sent no position in the area, and are placed there by a straight line between two"
    " positions: {:,}. They are marked as inferred, and may have gone another way.",
    "{} que no enviaron ninguna posición en el área y se sitúan en ella por una línea recta entre"
    " dos posiciones: {:,}. Se marcan como inferidos y pudieron ir por otro camino.",
    "inferred",
)
INFERRED_IN_REGIONS = Text(
    "Some events are placed in a region only by a straight line between two positions. `inferred`"
    " counts them.",
    "Algunos eventos se sitúan en una región solo por una línea recta entre dos posiciones. Se"
    " cuentan como inferidos.",
    "inferred_in_regions",
)
SILENT = Text(
    "Visits that go on through a silence of {} h or more, with both of its ends in the area: {:,}."
    " They are marked as inferred. {:,.2f} of the hours inside lie in those silences, when the"
    " vessel may have left and come back.",
    "Visitas que abarcan un silencio de {} h o más, con ambos extremos en el área: {:,}. Se marcan"
    " como inferidas. {:,.2f} de las horas en el área caen en esos silencios, cuando el buque pudo"
    " salir y volver.",
    "silent_visits",
)
SILENCES = Text(
    "A silence of {} h or more is part of a visit only if it begins and ends in the area, and"
    " lasts at most {} h.",
    "Un silencio de {} h o más forma parte de una visita solo si empieza y termina en el área y"
    " dura como máximo {} h.",
).format(SILENCE // rules.HOUR, LONGEST_SILENCE_IN_A_VISIT // rules.HOUR)
BROKEN = Text(
    "Visits that begin or end where a track does, so that no entry or no exit was seen: {:,}. The"
    " vessel may have stayed longer. {}",
    "Visitas que empiezan o terminan con la trayectoria, sin que se viera la entrada o la salida:"
    " {:,}. El buque pudo quedarse más tiempo. {}",
    "unseen_ends",
)
RESUMED = Text(
    "Times that a vessel was lost in the area and next heard in it: {:,}. That time is not in its"
    " hours, and it may not have left between the two visits. {}",
    "Veces que un buque se perdió en el área y volvió a captarse en ella: {:,}. Ese tiempo no está"
    " en sus horas, y puede que no saliera entre las dos visitas. {}",
    "resumed_visits",
)
ONGOING = Text(
    "Events that are still going on: {:,}. Their end is only the latest moment in the data, and"
    " their hours are those so far.",
    "Eventos aún en curso: {:,}. Su fin es solo el último momento de los datos, y sus horas son las"
    " transcurridas hasta ahora.",
    "ongoing",
)
STILL_SILENT = Text(
    "Gaps that have not ended: {:,} of {:,}. The vessel has not been heard again, and may only have"
    " left the feed's range. Its last position is all that is known.",
    "Interrupciones que no han terminado: {:,} de {:,}. El buque no ha vuelto a captarse, y puede"
    " que solo saliera del alcance de la fuente. Solo se conoce su última posición.",
    "ongoing_gaps",
)
REPEATED = Text(
    "The groups add up to more than the total. A rendezvous counts in full for each of its two"
    " vessels or flags, and once in the total.",
    "Los grupos suman más que el total. Un encuentro cuenta entero para cada uno de sus dos buques"
    " o banderas, y una vez en el total.",
    "groups_overlap",
)
NOT_COVERED = Text(
    "Nothing could have been found in these regions, so they have no zero: {}. {}",
    "En estas regiones no podía hallarse nada, así que no tienen cero: {}. {}",
    "regions_not_covered",
)
PARTLY_COVERED = Text(
    "The data covers only part of the search in: {}. Ask for each alone to see why.",
    "Los datos solo cubren parte de la búsqueda en: {}. Consulte cada una para ver por qué.",
    "regions_partly_covered",
)
ONLY_WITH_FINDINGS = Text(
    "A region with no record had nothing found, or no data. Name regions to tell which.",
    "En una región sin registro no se halló nada, o no había datos. Nómbrela para saberlo.",
    "only_regions_with_findings",
)
ENDS_INSIDE = Text(
    "Skylight gives only an event's two ends. With both in the area, all of its time is counted as"
    " inside, so hours are an upper bound.",
    "Skylight solo da los dos extremos de un evento. Si ambos están en el área, todo su tiempo"
    " cuenta como dentro, así que las horas son un valor máximo.",
    "live_hours_at_most",
)
UNMEASURED = Text(
    "Events that Skylight does not show to start and end in the area: {:,}. Their hours inside are"
    " unknown, so `hours_inside` is null, and so is the `hours` of any group that has one.",
    "Eventos que, según Skylight, no empiezan y terminan en el área: {:,}. Se desconocen sus horas"
    " dentro de ella, y las de todo grupo que tenga alguno.",
    "live_hours_unknown",
)


def of_events(events: pa.Table, *, by_their_ends: bool) -> Iterator[Text]:
    """Yield the caveats of placed events. The live source places them `by_their_ends`."""
    if "fishing" in events["type"].unique().to_pylist():
        yield APPARENT
    if unheard := int(_unheard(events).sum()):
        yield INFERRED.format(Text("Events", "Eventos"), unheard)
    yield from _of_ongoing(events)
    yield from _of_silences(events)
    if broken := len(events.filter(pc.invert(pc.and_(*_ends_seen(events))))):
        yield BROKEN.format(broken, SILENCES)
    if by_their_ends and pc.max(events["hours_inside"]).as_py():
        yield ENDS_INSIDE
    if unmeasured := _count(events, "unmeasured"):
        yield UNMEASURED.format(unmeasured)


def of_groups(groups: pa.Table, events: pa.Table, parts: pa.Table) -> Iterator[Text]:
    """Yield the caveats of an aggregate that those of its events leave out."""
    if _count(groups, "inferred") and not _count(events, "inferred"):
        yield INFERRED_IN_REGIONS
    if _count(parts, "repeated"):
        yield REPEATED


def of_regions(coverage: Mapping[Region, records.Coverage], found: set[str]) -> Iterator[Text]:
    """Name the regions that were not wholly covered. `found` has the ids of those with groups."""
    blind: defaultdict[str, list[str]] = defaultdict(list)
    partly = []
    for region, each in coverage.items():
        if each.status == "none" and region.id not in found:
            blind[each.reason or ""].append(region.name)
        elif each.status != "covered":
            partly.append(region.name)
    for reason, names in blind.items():
        yield NOT_COVERED.format(joined(names, "; "), reason)
    if partly:
        yield PARTLY_COVERED.format(joined(partly, "; "))


def of_visitors(visits: pa.Table) -> Iterator[Text]:
    """Yield the caveats of the vessels that made these visits, which are in order of vessel."""
    vessel, inferred = visits["vessel"].to_numpy(), _unheard(visits)
    if unheard := len(set(vessel[inferred]) - set(vessel[~inferred])):
        yield INFERRED.format(Text("Vessels", "Buques"), unheard)
    yield from _of_silences(visits)
    entered, left = (each.to_numpy().astype(bool) for each in _ends_seen(visits))
    if resumed := int(((vessel[1:] == vessel[:-1]) & ~left[:-1] & ~entered[1:]).sum()):
        yield RESUMED.format(resumed, SILENCES)


def _of_ongoing(events: pa.Table) -> Iterator[Text]:
    """Say how many events are still going on. The live source does so for those with no end."""
    going_on = events.filter(pc.field("ongoing") & pc.field("end").is_valid())
    if len(going_on):
        yield ONGOING.format(len(going_on))
    is_gap = pc.field("type") == "gap"
    if silent := len(going_on.filter(is_gap)):
        yield STILL_SILENT.format(silent, len(events.filter(is_gap)))


def _of_silences(events: pa.Table) -> Iterator[Text]:
    hours = events["silent_hours"].to_numpy()
    if count := int((hours > 0).sum()):
        yield SILENT.format(SILENCE // rules.HOUR, count, np.nansum(hours))


def _unheard(events: pa.Table) -> Mask:
    """Mark the events that are inferred for another reason than a silence inside."""
    return np.asarray(events["inferred"].to_numpy() & ~(events["silent_hours"].to_numpy() > 0))


def _ends_seen(events: pa.Table) -> list[pa.ChunkedArray]:
    return [pc.struct_field(events["evidence"], name) for name in ("entry_seen", "exit_seen")]


def _count(rows: pa.Table, column: str) -> int:
    return int(pc.sum(rows[column], min_count=0).as_py())
