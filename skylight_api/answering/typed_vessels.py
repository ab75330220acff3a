"""Finds the vessels that an analyst's typed names and numbers stand for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from skylight_api import records, stopping
from skylight_api.countries import holds_name, squeeze
from skylight_api.reading.listings import plain_number
from skylight_api.source import Source, Vessels, known_as, readings
from skylight_api.wording import Text, joined

Vessel = dict[str, Any]

MAX_NAMED = 50
"""So many values are named in the answer, and may be parts of names."""
MAX_QUOTED = 5
"""So many unknown values are quoted in the warning, and get suggestions."""
MAX_CANDIDATES = 5
SIMILAR = 75
COLUMNS = ["vessel_id", "mmsi", "name", "names", "imos", "call_signs", "flag"]

UNKNOWN = Text(
    "No such vessel is in the AIS data: {}.",
    "Ese buque no figura en los datos AIS: {}.",
    "unknown_vessel",
)
QUOTED = Text("“{}”", "“{}”")
AND_MORE = Text("{:,} more", "{:,} más")
SIMILAR_NAMES = Text("Similar names: {}.", "Nombres parecidos: {}.")


@dataclass
class Typed:
    """What the values of a query's `vessels` stand for."""

    ids: set[str]
    """For `Vessels.ids`."""
    names: list[records.Name] = field(default_factory=list)
    unknown: Text | None = None
    """A warning about the values that fit no vessel."""
    none_known: bool = False


def resolve(source: Source, texts: Sequence[str], *, partial_names: bool) -> Typed:
    """Look each text up. A near miss is only suggested, since it would be another vessel."""
    texts = list(dict.fromkeys(texts))
    typed = Typed(set(texts))
    matching = source.register(Vessels(ids=frozenset(texts))) if texts else None
    if matching is None:
        return typed
    fitting = _fitting(texts, matching)
    everyone = None if all(fitting.values()) else _Everyone(source.register(Vessels()))
    if everyone and partial_names:
        for text in texts[:MAX_NAMED]:
            # A number that is no vessel's was mistyped, and is no part of a name.
            if not fitting[text] and plain_number(text) is None:
                fitting[text] = everyone.holding(text)
                typed.ids.update(each["vessel_id"] for each in fitting[text])
    unknown = [text for text in texts if not fitting[text]]
    similar = {text: everyone.similar(text) for text in unknown[:MAX_QUOTED]} if everyone else {}
    typed.names = [
        _name("vessels", text, fitting[text], similar.get(text, [])) for text in texts[:MAX_NAMED]
    ]
    typed.unknown = _warning(unknown, similar) if unknown else None
    typed.none_known = len(unknown) == len(texts)
    return typed


def name_numbers(source: Source, mmsis: Sequence[str]) -> list[records.Name]:
    """Name the vessels that have used each MMSI."""
    mmsis = list(dict.fromkeys(mmsis))[:MAX_NAMED]
    matching = source.register(Vessels(mmsi=frozenset(map(int, mmsis)))) if mmsis else None
    if matching is None:
        return []
    rows = matching.select(COLUMNS).to_pylist()
    return [_name("mmsi", each, [e for e in rows if e["mmsi"] == int(each)], []) for each in mmsis]


def _fitting(texts: Sequence[str], vessels: pa.Table) -> dict[str, list[Vessel]]:
    """Return the vessels that each text identifies."""
    index: defaultdict[object, list[Vessel]] = defaultdict(list)
    for each in vessels.select(COLUMNS).to_pylist():
        labels = [*each["names"], *each["call_signs"]]
        for key in known_as(each["mmsi"], each["imos"], each["vessel_id"], labels):
            index[key].append(each)
    found = {
        text: {each["vessel_id"]: each for key in readings(text) for each in index.get(key, ())}
        for text in texts
    }
    return {text: [by_id[each] for each in sorted(by_id)] for text, by_id in found.items()}


class _Everyone:
    """Searches all the names that vessels have sent. A buoy, often named for its boat, is none."""

    def __init__(self, senders: pa.Table) -> None:
        vessels = senders.filter(pc.invert(senders["station"]))
        self._vessels = vessels.select(COLUMNS)
        self._names: list[tuple[int, str]] = []
        facts = (vessels[name].to_pylist() for name in ("names", "mmsi", "vessel_id"))
        for row, (names, mmsi, vessel_id) in enumerate(zip(*facts, strict=True)):
            # A tracker's id is often the only name that its boat has.
            self._names += [(row, each) for each in (*names, mmsi is None and vessel_id) if each]
        self._squeezed = [squeeze(name) for _, name in self._names]

    def holding(self, text: str) -> list[Vessel]:
        stopping.check()
        sought = squeeze(text)
        return self._take(
            [
                row
                for (row, name), squeezed in zip(self._names, self._squeezed, strict=True)
                if sought in squeezed and holds_name(name, text)
            ]
        )

    def similar(self, text: str) -> list[Vessel]:
        """Return the vessels whose name has the text in it, or else is spelt nearly like it."""
        if plain_number(text) is not None:
            return []
        close = process.extract(
            squeeze(text), self._squeezed, scorer=fuzz.ratio, score_cutoff=SIMILAR
        )
        found = self.holding(text) or self._take([self._names[at][0] for _, _, at in close])
        return found[:MAX_CANDIDATES]

    def _take(self, rows: list[int]) -> list[Vessel]:
        return list(self._vessels.take(pa.array(dict.fromkeys(rows), pa.int64())).to_pylist())


def _name(
    field: records.NamedField, given: str, fitting: list[Vessel], similar: list[Vessel]
) -> records.Name:
    if len(fitting) == 1:
        only = _candidate(fitting[0])
        return records.Name(field=field, given=given, id=only.id, name=only.name, candidates=[])
    candidates = [_candidate(each) for each in (fitting or similar)[:MAX_CANDIDATES]]
    name = given if fitting else None
    return records.Name(field=field, given=given, id=None, name=name, candidates=candidates)


def _candidate(vessel: Vessel) -> records.Candidate:
    vessel_id = vessel["vessel_id"]
    detail = ", ".join(filter(None, [vessel_id, vessel["flag"]]))
    return records.Candidate(id=vessel_id, name=vessel["name"] or vessel_id, detail=detail)


def _warning(unknown: list[str], similar: dict[str, list[Vessel]]) -> Text:
    quoted = [QUOTED.format(each) for each in unknown[:MAX_QUOTED]]
    if len(unknown) > MAX_QUOTED:
        quoted.append(AND_MORE.format(len(unknown) - MAX_QUOTED))
    warning = UNKNOWN.format(joined(quoted))
    names = dict.fromkeys(_candidate(each).name for some in similar.values() for each in some)
    if not names:
        return warning
    return joined([warning, SIMILAR_NAMES.format("; ".join(list(names)[:MAX_CANDIDATES]))], " ")
