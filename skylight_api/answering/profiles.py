"""Gathers all that is known about a vessel."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import records, stopping
from skylight_api.answering import caveats, placing, presence
from skylight_api.errors import TooManyResults
from skylight_api.queries import Model
from skylight_api.source import EARLIEST, Basis, Selection, Source, Vessels
from skylight_api.store import watching
from skylight_api.store.lists import Listed
from skylight_api.wording import Text

MAX_PROFILES = 20
LATEST_EVENTS = 20
HISTORIES = {
    "local": {
        **{"ports": "port_visit", "meetings": "rendezvous", "gaps": "gap"},
        **{"fishing": "fishing", "loitering": "loitering"},
    },
    "live": {"meetings": "rendezvous", "fishing": "fishing"},
}
"""The parts of a profile that each source has, with their types of event."""
LIVE_TRACK = timedelta(days=30)
"""With no period, this much of a track is read from the live source, since all of it is slow."""
LIVE_NOTE = Text(
    "Skylight has no port visits, gaps or loitering, so those parts are unknown. With no period,"
    " the latest position is sought only in the last {} days.",
    "Skylight no tiene escalas, interrupciones ni merodeos, así que esas partes se desconocen. Sin"
    " periodo, la última posición solo se busca en los últimos {} días.",
    "live_profile",
).format(LIVE_TRACK.days)


def of(source: Source, selection: Selection, watchlists: Sequence[Listed]) -> list[records.Profile]:
    """Make a profile of each selected vessel. The one that was heard last comes first."""
    vessels = source.identities(selection.vessels)
    if len(vessels) > MAX_PROFILES:
        raise TooManyResults(
            Text(
                "{:,} vessels fit, and a profile is of one. Search for vessels first, and give a"
                " vessel_id.",
                "Coinciden {:,} buques, y un perfil es de uno solo. Busque primero los buques e"
                " indique el id de uno.",
            ).format(len(vessels))
        )
    if not len(vessels):
        return []
    events = placing.search(source, replace(selection, event_types=_event_types(source)))
    last_fixes = {fix["vessel"]: fix for fix in _last_fixes(source, selection)}
    profiles = []
    for vessel in vessels.to_pylist():
        key = vessel["vessel"]
        own = events.filter((pc.field("vessel") == key) | (pc.field("other_vessel") == key))
        histories: dict[str, records.History | None] = dict.fromkeys(HISTORIES["local"])
        for part, type in HISTORIES[source.kind].items():
            histories[part] = _history(own.filter(pc.field("type") == type))
        details = {
            "identities": _identities(source, vessel),
            "lists": _lists(source, vessel, watchlists),
            **histories,
            **_whereabouts(last_fixes.get(key)),
        }
        profiles.append(records.Profile(**_fields(records.Vessel, vessel) | details))
    never = EARLIEST.replace(tzinfo=UTC)
    return sorted(profiles, key=lambda each: each.last_seen or never, reverse=True)


def basis(source: Source, selection: Selection, found: Sequence[records.Profile]) -> Basis:
    """Return the coverage of the vessel's positions, with the warnings about its events too."""
    heard = source.basis(selection, for_events=False)
    if not found:
        return heard
    judged = source.basis(replace(selection, event_types=_event_types(source)), for_events=True)
    warnings = [*heard.warnings, *judged.warnings]
    if any(each.fishing and each.fishing.count for each in found):
        warnings.append(caveats.APPARENT)
    if source.kind == "live":
        warnings.append(LIVE_NOTE)
    return replace(heard, warnings=list(dict.fromkeys(warnings)))


def _event_types(source: Source) -> frozenset[str]:
    return frozenset(HISTORIES[source.kind].values())


def _last_fixes(source: Source, selection: Selection) -> list[dict[str, Any]]:
    if source.kind == "local" or selection.start != EARLIEST:
        return list(presence.last_fixes(source, selection).to_pylist())
    end = min(selection.end, datetime.now(UTC).replace(tzinfo=None))
    recent = presence.last_fixes(source, replace(selection, start=end - LIVE_TRACK))
    return [fix | {"first_seen": None} for fix in recent.to_pylist()]


def _whereabouts(fix: dict[str, Any] | None) -> dict[str, Any]:
    if fix is None:
        return {"latest_position": None}
    return {
        "latest_position": _fields(records.Position, fix),
        "last_seen": fix["time"],
        **{name: fix[name] for name in ("first_seen", "lon", "lat")},
    }


def _history(events: pa.Table) -> records.History:
    hours = events["hours_inside"]
    latest = events.slice(max(len(events) - LATEST_EVENTS, 0)).to_pylist()[::-1]
    return records.History(
        count=len(events),
        ongoing=len(events.filter(pc.field("ongoing"))),
        hours=None if hours.null_count else round(pc.sum(hours, min_count=0).as_py(), 2),
        latest=[records.Event(**_fields(records.Event, each)) for each in latest],
    )


def _identities(source: Source, vessel: dict[str, Any]) -> list[records.Identity]:
    """List by date the vessel's identities, and those of others with its MMSI or IMO number."""
    related = {vessel["vessel"]: vessel}
    if source.kind == "local":
        alike = [Vessels(imo=imo) for imo in (vessel["imos"] or ())[:MAX_PROFILES]]
        alike += [Vessels(mmsi=frozenset([vessel["mmsi"]]))] if vessel["mmsi"] else []
        for each in alike:
            related |= {e["vessel"]: e for e in source.identities(each)[:MAX_PROFILES].to_pylist()}
    dated = [each | held for each in related.values() for held in each["history"] or ()]
    dated.sort(key=lambda each: (each["start"] or EARLIEST, each["vessel_id"]))
    return [records.Identity(**_fields(records.Identity, each)) for each in dated]


def _lists(
    source: Source, vessel: dict[str, Any], watchlists: Sequence[Listed]
) -> list[records.ListedOn]:
    """Find the vessel's entries, by the rules with which a search matches a watch list."""
    mmsi, imos, vessel_id = vessel["mmsi"], vessel["imos"] or (), vessel["vessel_id"]
    is_shareable = mmsi and source.kind == "local"
    users = source.identities(Vessels(mmsi=frozenset([mmsi]))) if is_shareable else None
    found = []
    for watchlist in watchlists:
        stopping.check()
        for entry in watchlist.entries():
            # Most entries are ruled out at far less cost than the whole comparison.
            if not (entry.tracker or entry.imo in imos or (mmsi and entry.mmsi == mmsi)):
                continue
            listed = Vessels(listed=(watching.as_condition(entry),))
            listed = listed if users is None or not entry.imo else listed.pinned(users)
            if listed.admit(mmsi, imos, (), None, None, vessel_id):
                name, record = watchlist.content.name, watching.as_record(entry)
                found.append(records.ListedOn(id=watchlist.id, name=name, entry=record))
    return found


def _fields(record: type[Model], row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name in record.model_fields}
