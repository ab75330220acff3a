"""Turns stored satellite detections into events, by matching them to the AIS that a viewer sees.

No verdict is stored. So AIS that arrives later, or is removed, changes it at once, and one owner's
positions never show in what another sees.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection.rules import LONGEST_STEP, MINUTE
from skylight_api.satellites import matching, rules, tracks
from skylight_api.source import DETECTION_TYPES, EVENTS, EVIDENCE, Basis, Selection, Source, Vessels
from skylight_api.store import detection_coverage, detections, outages, overview
from skylight_api.store.snapshots import Snapshot


@dataclass
class Matches:
    snapshot: Snapshot
    source: Source
    _last: tuple[object, pa.Table | None] = field(default=(None, None), init=False)
    """A query asks for the same area and period several times."""

    def events(self, selection: Selection) -> pa.Table:
        """Return the detections in the area and the period as `EVENTS`, whatever their vessels."""
        judged = self._judged(selection)
        return EVENTS.empty_table() if judged is None else self._describe(judged)

    def basis(self, selection: Selection) -> Basis:
        """Say what a search for detections rests on, and for any other types that it has."""
        judged = self._judged(selection)
        own = detection_coverage.assess(self.snapshot, selection, judged)
        if judged is not None and own.coverage.status != "none":
            own.datasets.extend(self._ais_behind(judged).datasets)
        if others := selection.event_types - {"detection"}:
            of_others = self.source.basis(replace(selection, event_types=others), for_events=True)
            return detection_coverage.combine(own, of_others)
        return own

    def _judged(self, selection: Selection) -> pa.Table | None:
        key = (selection.area, selection.start, selection.end)
        if self._last[0] != key:
            found = detections.read(self.snapshot.manifests, selection)
            self._last = key, None if found is None else self._judge(found)
        return self._last[1]

    def _judge(self, found: pa.Table) -> pa.Table:
        seen = columns.of(found, "time", "lon", "lat", "sensor")
        seen["claimed"] = found["provider_mmsi"].is_valid().to_numpy()
        legs, passing = tracks.passing(self.source.legs(Vessels()), seen)
        known = self.source.identities(Vessels(keys=frozenset(passing["vessel"].tolist())))
        trackers = known["vessel"].filter(known["mmsi"].is_null()).to_numpy()
        fixes = map(columns.of, self.source.fixes_of(legs))
        verdicts = matching.judge(seen, passing, fixes, trackers, self._outages())
        for name, column in verdicts.items():
            nobody = column == matching.NOBODY if name in ("vessel", "witness") else None
            found = found.append_column(name, pa.array(column, mask=nobody))
        return found.filter(found["asked"])

    def _outages(self) -> list[tuple[int, int]]:
        """Return the outages that have ended. In one that has not, no track goes on."""
        each = (e for m in self.snapshot.manifests.values() for e in outages.of(m.loads) if e.end)
        ends = np.array([(outage.start, outage.end) for outage in each], "datetime64[us]")
        return list(ends.astype(np.int64).tolist())

    def _ais_behind(self, judged: pa.Table) -> Basis:
        """Return the basis of the tracks that decided these verdicts."""
        keys = pc.coalesce(judged["vessel"], judged["witness"]).drop_null().unique().to_pylist()
        first, last = pc.min_max(judged["time"]).as_py().values()
        step = timedelta(microseconds=LONGEST_STEP)
        heard = Selection(
            start=first - step, end=last + step, vessels=Vessels(keys=frozenset(keys))
        )
        return self.source.basis(heard, for_events=False)

    def _describe(self, judged: pa.Table) -> pa.Table:
        count, verdict = (
            len(judged),
            pc.index_in(judged["verdict"], pa.array(DETECTION_TYPES.keys())),
        )
        made_up = pa.array(overview.synthetic_keys(self.snapshot), pa.int64())
        measured = columns.of(judged, "metres", "age")
        evidence = {
            "detection_type": pa.array(DETECTION_TYPES.values()).take(verdict),
            "estimated_length_m": pc.round(judged["length_m"], 1),
            "quality_flag": judged["quality"],
            "match_distance_m": pa.array(measured["metres"].round(), from_pandas=True),
            "match_minutes": pa.array((measured["age"] / MINUTE).round(1), from_pandas=True),
            **{name: judged[name] for name in ("score", "sensor", "scene", "provider_mmsi")},
        }
        vessels = self._vessels(judged)
        event = vessels | {
            "id": judged["id"],
            "type": pa.repeat("detection", count),
            "label": pa.repeat(str(rules.LABEL), count),
            "rule": pa.array([rules.RULES[each] for each in DETECTION_TYPES]).take(verdict),
            "hours": np.zeros(count),
            **dict.fromkeys(("start", "end"), judged["time"]),
            **dict.fromkeys(("lon", "end_lon", "west", "east"), judged["lon"]),
            **dict.fromkeys(("lat", "end_lat", "south", "north"), judged["lat"]),
            **dict.fromkeys(("partly_outside", "ongoing", "other_chosen"), np.zeros(count, bool)),
            "chosen": np.ones(count, bool),
            "synthetic": pc.or_(pc.is_in(judged["load"], made_up), vessels["synthetic"]),
            "evidence": _filled(evidence, pa.schema(EVIDENCE), count).to_struct_array(),
        }
        return _filled(event, EVENTS, count)

    def _vessels(self, judged: pa.Table) -> dict[str, pa.ChunkedArray]:
        """Describe each matched vessel as it was then, and say if a verdict rests on demo data."""
        if not self.snapshot.days:
            return {"synthetic": pa.repeat(False, len(judged))}
        register, keys = overview.of(self.snapshot).register, judged["vessel"]
        then = register.details_at(
            keys.fill_null(matching.NOBODY).to_numpy(), columns.of(judged, "time")["time"]
        )
        synthetic = register.vessels["synthetic"].take(pc.coalesce(keys, judged["witness"]))
        return {
            **{e: register.vessels[e].take(keys) for e in ("vessel", "vessel_id", "mmsi", "flag")},
            **{"name": then["name"], "imo": then["imo"], "vessel_type": then["type"]},
            "synthetic": synthetic.fill_null(False),
        }


def _filled(given: Columns, schema: pa.Schema, count: int) -> pa.Table:
    """Make a table of that schema, with nulls in the columns that are not given."""
    return pa.table({e.name: given.get(e.name, pa.nulls(count, e.type)) for e in schema}).cast(
        schema
    )
