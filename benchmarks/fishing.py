"""Scores apparent fishing on labelled tracks: `python -m benchmarks.fishing FOLDER`.

The rule as shipped is scored by loading the tracks into a store and searching it. For the held-out
scores, the rule's settings are chosen again without each fleet in turn.
"""

import argparse
import itertools
import statistics
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks import labelled
from benchmarks.labelled import Fleet
from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import fishing, pieces, rules, steps
from skylight_api.scope import PUBLIC
from skylight_api.source import Selection
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource

FIRST_MMSI = 351_000_000


@dataclass(frozen=True)
class Reporting:
    """A way in which a track could have been recorded."""

    name: str
    minutes: int = 0
    speeds: bool = True


AS_RECORDED = Reporting("As recorded")
REPORTINGS = (
    AS_RECORDED,
    Reporting("No speed", speeds=False),
    Reporting("10 min", 10),
    Reporting("1 h", 60),
    Reporting("2 h", 120),
    Reporting("2 h, no speed", 120, speeds=False),
)


@dataclass(frozen=True)
class Setting:
    """The values that are tuned. The others in `rules` were set by reasoning."""

    share: float
    pause_minutes: int
    least_minutes: int

    def __str__(self) -> str:
        return f"{self.share}, {self.pause_minutes} min, {self.least_minutes} min"


SHARES, PAUSES, LEASTS = (0.35, 0.5, 0.65, 0.8), (5, 15, 30), (10, 20, 60)


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float

    @classmethod
    def of(cls, labels: np.ndarray, found: np.ndarray) -> "Score":
        right = int((labels & found).sum())
        return cls(right / max(int(found.sum()), 1), right / max(int(labels.sum()), 1))

    @property
    def f1(self) -> float:
        return statistics.harmonic_mean([self.precision, self.recall])

    def cells(self) -> list[str]:
        return [f"{each:.2f}" for each in (self.precision, self.recall, self.f1)]


Scores = Mapping[tuple[str, Reporting], Score]
"""By the fleet's name and the way of reporting."""


class Trial:
    """Every trip, in every way of reporting, as a vessel of its own."""

    def __init__(self, fleets: Sequence[Fleet]) -> None:
        self.fleets = fleets
        self._labels: dict[tuple[str, Reporting], Columns] = {}
        reported = []
        for number, (fleet, way) in enumerate(itertools.product(fleets, REPORTINGS)):
            rows = fleet.positions.assign(mmsi=FIRST_MMSI + 1000 * number + fleet.positions["trip"])
            kept = _thinned(rows, way.minutes)
            reported.append(kept if way.speeds else kept.assign(sog=np.nan))
            # All labels up to a trip's last kept position count, so thinning hides no error.
            last = rows["mmsi"].map(kept.groupby("mmsi")["time"].max())
            self._labels[fleet.name, way] = _columns(
                rows[rows["time"] <= last].dropna(subset="fishing")
            )
        self.positions = pd.concat(reported)[["mmsi", "time", "lon", "lat", "sog"]]

    def everything(self, fleet: str) -> Score:
        """Score the rule that calls every position fishing."""
        labels = self._labels[fleet, AS_RECORDED]["fishing"] == 1
        return Score.of(labels, np.ones_like(labels))

    def shipped(self) -> Scores:
        """Score what a search of a store finds."""
        with tempfile.TemporaryDirectory() as scratch:
            path, store = Path(scratch) / "tracks.parquet", Store(Path(scratch) / "store")
            self.positions.assign(vessel_type="fishing").to_parquet(path, index=False)
            Loader(store, PUBLIC).load([path])
            source = LocalSource(Snapshot.take([store.partition(PUBLIC)]))
            events = source.events(Selection(event_types=frozenset({"fishing"})))
        found = columns.of(
            events.sort_by([("mmsi", "ascending"), ("start", "ascending")]), "mmsi", "start", "end"
        )
        return self._scores(found["mmsi"], found)

    def alternatives(self) -> Iterator[tuple[Setting, Scores]]:
        """Score the detection with each setting. These skip the store, which takes far longer."""
        fixes = _columns(self.positions.rename(columns={"mmsi": "track"}))
        sound = columns.take(fixes, ~steps.suspect(fixes))
        moves = steps.between(sound, *steps.arriving(sound))
        midnights = np.unique(fixes["time"] // rules.DAY) * rules.DAY
        for share in SHARES:
            with mock.patch.object(rules, "CEILING_SHARE", share):
                found = columns.join(
                    [fishing.pieces_of(_around(moves, each), each) for each in midnights]
                )
            found = columns.take(found, np.lexsort((found["start"], found["track"])))
            for pause, least in itertools.product(PAUSES, LEASTS):
                rule = replace(
                    rules.RULES["fishing"], pause=pause * rules.MINUTE, least=least * rules.MINUTE
                )
                with mock.patch.dict(rules.RULES, fishing=rule):
                    merged = pieces.merge(found)
                    events = columns.take(merged, pieces.long_enough(merged))
                yield Setting(share, pause, least), self._scores(events["track"], events)

    def _scores(self, mmsi: np.ndarray, events: Columns) -> Scores:
        """Compare each label with whether an event holds it. Events are sorted by MMSI and time."""
        starts, ends = _moments(mmsi, events["start"]), _moments(mmsi, events["end"])
        scores = {}
        for key, rows in self._labels.items():
            moments = _moments(rows["mmsi"], rows["time"])
            found = np.searchsorted(starts, moments, "right") > np.searchsorted(ends, moments)
            scores[key] = Score.of(rows["fishing"] == 1, found)
        return scores


def _thinned(rows: pd.DataFrame, minutes: int) -> pd.DataFrame:
    """Keep each trip's first position in every so many minutes from its start."""
    if not minutes:
        return rows
    since = rows["time"] - rows.groupby("mmsi")["time"].transform("min")
    return rows.assign(slot=since // pd.Timedelta(minutes=minutes)).drop_duplicates(
        ["mmsi", "slot"]
    )


def _columns(rows: pd.DataFrame) -> Columns:
    return {str(name): each.to_numpy() for name, each in rows.astype({"time": "int64"}).items()}


def _around(moves: Columns, midnight: int) -> Columns:
    """Take the steps that a store would give to a day's digest."""
    near = moves["end"] >= midnight - rules.CONTEXT
    return columns.take(moves, near & (moves["start"] <= midnight + rules.DAY + rules.CONTEXT))


def _moments(mmsi: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Lay the vessels' times end to end, in seconds."""
    return np.asarray(mmsi.astype(np.int64) * 2**32 + time // rules.SECOND)


def best(alternatives: Mapping[Setting, Scores], fleets: Iterable[Fleet]) -> Setting:
    """Choose the setting with the highest mean F1 over those fleets and all ways of reporting."""
    keys = [(fleet.name, way) for fleet in fleets for way in REPORTINGS]
    return max(alternatives, key=lambda each: sum(alternatives[each][key].f1 for key in keys))


def report(folder: Path) -> list[str]:
    """Return the tables, in Markdown, and then the sentence that results state."""
    trial = Trial(list(labelled.read(folder)))
    alternatives, shipped = dict(trial.alternatives()), trial.shipped()
    small = [fleet for fleet in trial.fleets if fleet.small_boats]
    chosen = {
        fleet.name: best(alternatives, (each for each in small if each is not fleet))
        for fleet in trial.fleets
    }
    held_out = {
        (name, way): alternatives[setting][name, way]
        for name, setting in chosen.items()
        for way in REPORTINGS
    }
    main = _table(
        ["Held-out fleet", "Precision", "Recall", "F1", "F1 of calling everything fishing",
         "Setting chosen without it", "F1 as shipped"],
        (
            [name, *held_out[name, AS_RECORDED].cells(), f"{trial.everything(name).f1:.2f}",
             str(setting), f"{shipped[name, AS_RECORDED].f1:.2f}"]
            for name, setting in chosen.items()
        ),
    )  # fmt: skip
    thinned = _table(
        ["Held-out F1", *(way.name for way in REPORTINGS)],
        ([name, *(f"{held_out[name, way].f1:.2f}" for way in REPORTINGS)] for name in chosen),
    )
    best_of_all = f"The best setting for all small boats is {best(alternatives, small)}."
    return [main, thinned, best_of_all, _sentence(held_out, trial.fleets)]


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _sentence(held_out: Scores, fleets: Sequence[Fleet]) -> str:
    def span(way: Reporting) -> str:
        scores = [held_out[fleet.name, way].f1 for fleet in fleets if fleet.small_boats]
        return f"{min(scores):.2f} to {max(scores):.2f}"

    return (
        f"On labelled tracks, apparent fishing has an F1 of {span(AS_RECORDED)} for small pot and"
        f" dredge boats ({span(Reporting('2 h', 120))} at a position every 2 h), and"
        f" {held_out['Purse seiners', AS_RECORDED].f1:.2f} for purse seiners. Trawlers and"
        " longliners are unscored."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of labelled tracks")
    print(*report(parser.parse_args().folder), sep="\n\n")


if __name__ == "__main__":
    main()
