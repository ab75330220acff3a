"""The entries of a watch list: how they are given, changed, stored and shown."""

import base64
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from skylight_api import records
from skylight_api.errors import BadRequest, NotFound, TooLarge
from skylight_api.queries import MAX_LISTED_VESSELS, ListFile, WatchlistChange
from skylight_api.reading import listings, registers
from skylight_api.reading.contents import Options
from skylight_api.reading.findings import listed, shown
from skylight_api.reading.listings import ListedVessel
from skylight_api.source import EARLIEST, LATEST, Entry
from skylight_api.store.manifest import Watchlist, as_text
from skylight_api.wording import Text

MAX_PERIODS = 100
"""The entries that one list may have for one identifier."""
_JSON = TypeAdapter(list[ListedVessel])

BOTH = Text(
    "Given as an MMSI, but a valid IMO number: {}. Each is listed as both. For the MMSI alone,"
    " remove it and write it with nine digits.",
    "Indicado como MMSI, pero es un número OMI válido: {}. Cada uno se incluye como ambos. Para"
    " solo el MMSI, elimínelo y escríbalo con nueve dígitos.",
    "mmsi_like_imo",
)
BAD_CHECK_DIGIT = Text(
    "These IMO numbers have a wrong check digit, and may be mistyped: {}.",
    "Estos números OMI tienen un dígito de control incorrecto y pueden estar mal escritos: {}.",
    "bad_check_digit",
)
TEXT_IDS = Text(
    "These match only a vessel with that id, and not one with that name or call sign: {}.",
    "Estos solo coinciden con un buque que tenga ese id, y no ese nombre o indicativo: {}.",
    "text_ids",
)
REDATED = Text(
    "The dates of listing were replaced for {}.",
    "Se reemplazaron las fechas de inclusión de {}.",
    "dates_replaced",
)
STILL_LISTED = Text(
    "An earlier entry with no end keeps these listed: {}. Remove them, and add them again.",
    "Una entrada anterior sin fin mantiene a estos en la lista: {}. Elimínelos y añádalos de"
    " nuevo.",
    "still_listed",
)


def read(stored: Watchlist) -> list[ListedVessel]:
    plain = [_from_number(mmsi) for mmsi in sorted(stored.vessels())]
    return plain + (_JSON.validate_json(stored.entries) if stored.entries else [])


def written(name: str, vessels: Sequence[ListedVessel]) -> Watchlist:
    """Make the stored form of a list. An entry that is only an MMSI takes ten bytes."""
    plain = {each for each in vessels if each.mmsi is not None and each == _from_number(each.mmsi)}
    others = [each for each in vessels if each not in plain]
    return Watchlist(
        name=name,
        mmsi=as_text(each.mmsi or 0 for each in plain),
        entries=_JSON.dump_json(others, exclude_none=True).decode() if others else "",
    )


def given(request: WatchlistChange) -> tuple[list[ListedVessel], list[Text]]:
    """Return the vessels that a request names, with warnings about its file."""
    vessels = [listings.by_any(text) for text in request.vessels]
    for texts, parse, what in (
        (request.mmsi, listings.by_mmsi, Text("an MMSI", "un MMSI")),
        (
            request.imo,
            listings.by_imo,
            Text("an IMO number, which has seven digits", "un número OMI, que tiene siete dígitos"),
        ),
    ):
        for text in texts:
            vessel = parse(text)
            if vessel is None:
                raise BadRequest(Text("{} is not {}.", "{} no es {}.").format(shown(text), what))
            vessels.append(vessel)
    warnings = []
    if request.file:
        register = _read_file(request.file, request)
        vessels, warnings = vessels + register.vessels, register.warnings
    start, end = _in_utc(request.start), _in_utc(request.end)
    vessels = [replace(each, start=each.start or start, end=each.end or end) for each in vessels]
    for each in vessels:
        if each.start and each.end and each.start > each.end:
            raise BadRequest(
                Text(
                    "The listing of {} ends before it starts.",
                    "La inclusión de {} termina antes de empezar.",
                ).format(shown(each.label))
            )
    return list(dict.fromkeys(vessels)), warnings


def add(
    old: Sequence[ListedVessel], new: Sequence[ListedVessel]
) -> tuple[list[ListedVessel], list[Text]]:
    """Return a list with more entries, and warnings.

    A new entry is a further period of listing. It replaces an entry of its vessel only if that has
    the same start, or no dates at all.
    """
    _check_size(new)
    by_identifier = defaultdict(list)
    for each in new:
        for identifier in each.identifiers:
            by_identifier[identifier].append(each)
    kept, redated, still_listed = [], [], []
    for entry in old:
        own = entry.identifiers
        same = [each for each in by_identifier[min(own)] if own <= each.identifiers]
        undated = entry.start is None and entry.end is None
        successors = [each for each in same if undated or each.start == entry.start]
        if not successors:
            kept.append(entry)
            ends = (each.end for identifier in own for each in by_identifier[identifier])
            if entry.end is None and any(end and end > (entry.start or EARLIEST) for end in ends):
                still_listed.append(entry)
        elif all((each.start, each.end) != (entry.start, entry.end) for each in successors):
            redated.append(entry)
    _check_size([*kept, *new])
    notable = {
        BOTH: [each for each in new if each.has_one_number_as_both],
        BAD_CHECK_DIGIT: [each for each in new if each.imo and not listings.is_imo(each.imo)],
        TEXT_IDS: [each for each in new if each.mmsi is None and each.imo is None],
        REDATED: redated,
        STILL_LISTED: still_listed,
    }
    return [*kept, *new], [text.format(_labels(some)) for text, some in notable.items() if some]


def remove(
    name: str, old: Sequence[ListedVessel], gone: Sequence[ListedVessel]
) -> list[ListedVessel]:
    """Return a list without any entry of those vessels. Each of them must be on it."""
    present = {identifier for each in old for identifier in each.identifiers}
    for each in gone:
        if present.isdisjoint(each.identifiers):
            raise NotFound(
                Text(
                    "{} is not on {!r}. Nothing was removed.",
                    "{} no está en {!r}. No se eliminó nada.",
                ).format(each.label, name)
            )
    unwanted = {identifier for each in gone for identifier in each.identifiers}
    return [each for each in old if unwanted.isdisjoint(each.identifiers)]


def as_condition(vessel: ListedVessel) -> Entry:
    start, end = vessel.start or EARLIEST, vessel.end or LATEST
    return Entry(vessel.mmsi, vessel.imo, vessel.tracker, start, end)


def as_record(vessel: ListedVessel) -> records.WatchlistEntry:
    """Make an entry's record. What it lacks stays unset, so that a listing leaves it out."""
    fields = {"vessel_id" if k == "tracker" else k: v for k, v in vars(vessel).items()}
    return records.WatchlistEntry(**{k: v for k, v in fields.items() if v is not None})


def _check_size(vessels: Sequence[ListedVessel]) -> None:
    if len(vessels) > MAX_LISTED_VESSELS:
        raise TooLarge(
            Text(
                "A watch list may have {:,} vessels.",
                "Una lista de vigilancia puede tener {:,} buques.",
            ).format(MAX_LISTED_VESSELS)
        )
    uses = Counter(identifier for each in vessels for identifier in each.identifiers)
    for (_, value), count in uses.most_common(1):
        if count > MAX_PERIODS:
            raise TooLarge(
                Text(
                    "{} would have {:,} entries, and may have {}.",
                    "{} tendría {:,} entradas, y puede tener {}.",
                ).format(shown(value), count, MAX_PERIODS)
            )


def _from_number(mmsi: int) -> ListedVessel:
    """Read a stored number. Lists from before IMO numbers were taken hold some as MMSIs."""
    return ListedVessel(mmsi=mmsi, imo=str(mmsi) if listings.is_imo(str(mmsi)) else None)


def _read_file(file: ListFile, request: WatchlistChange) -> registers.Register:
    try:
        content = base64.b64decode("".join(file.content.split()), validate=True)
    except ValueError:
        raise BadRequest(
            Text(
                "The file's content is not valid base64.",
                "El contenido del archivo no es base64 válido.",
            )
        ) from None
    options = Options(date_order=request.date_order, tz=request.tz, encoding=request.encoding)
    name = "".join(filter(str.isprintable, file.name))
    with tempfile.TemporaryDirectory(prefix="skylight-") as folder:
        path = Path(folder, "list")
        path.write_bytes(content)
        return registers.read(path, name, options, MAX_LISTED_VESSELS)


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.astimezone(UTC).replace(tzinfo=None)


def _labels(vessels: Iterable[ListedVessel]) -> str:
    return listed(dict.fromkeys(each.label for each in vessels), most=5)
