"""Hours inside and visits for random tracks and outlines, against a densely sampled reference.

The reference shares no code with the product. It places each vessel every two seconds, in
longitudes that run on past 180 degrees, and counts a ray's crossings of the rings.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, timedelta
from itertools import pairwise

import numpy as np
import pytest

from skylight_api import queries
from skylight_api.answering.answers import Answerer
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from tests.maritime.support import MIDNIGHT, polygon, write_csv

SEED = 14
CENTRES = [(-120, -20), (180, 5), (-140, 40), (179.9, -55), (-30, -40), (180.1, 35)]
VESSELS = 6
SAMPLE = 2
SILENCE = 6 * 3600
LONGEST_SILENCE_IN_A_VISIT = 72 * 3600
TZ, TZ_SECONDS = "Asia/Kathmandu", 20_700
CELL = 0.07


@dataclass
class Samples:
    mmsi: str
    second: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    inside: np.ndarray
    watched: np.ndarray
    """Whether the fixes on either side are less than a silence apart."""
    assumed: np.ndarray
    """Whether they are further apart, but not too far, and both inside."""

    @property
    def visiting(self):
        return (self.inside & self.watched) | self.assumed


@dataclass
class Scene:
    rings: list[np.ndarray]
    rows: list[dict]
    tracks: list[Samples]
    start: int
    end: int

    @property
    def query(self):
        drawn = [np.column_stack([wrap(ring[:, 0]), ring[:, 1]]).tolist() for ring in self.rings]
        period = {"from": moment(self.start), "to": moment(self.end), "tz": TZ}
        return period | {"geometry": polygon(*drawn)}

    def in_period(self, track):
        return (track.second >= self.start) & (track.second <= self.end)


def wrap(lon):
    return (lon + 180) % 360 - 180


def moment(second):
    return (MIDNIGHT + timedelta(seconds=int(second))).replace(tzinfo=UTC)


def second(time):
    return (time - MIDNIGHT).total_seconds()


def star(dice, centre, least, most):
    corners = dice.integers(8, 20)
    turn = (np.arange(corners) + dice.uniform(0, 0.8, corners)) * 2 * np.pi / corners
    reach = dice.uniform(least, most, corners)[:, None]
    ring = centre + reach * np.column_stack([np.cos(turn), np.sin(turn)])
    return np.vstack([ring, ring[:1]])[:: dice.choice([1, -1])]


def within(rings, lon, lat):
    odd = np.zeros(len(lon), dtype=bool)
    for ring in rings:
        for (x1, y1), (x2, y2) in pairwise(ring):
            odd ^= ((y1 > lat) != (y2 > lat)) & (lon < x1 + (lat - y1) * (x2 - x1) / (y2 - y1))
    return odd


def wander(dice, centre):
    """Return the seconds and places of fixes that go from one random waypoint to the next."""
    usual = dice.choice([60, 600, 5000])
    waits = dice.integers(usual // 2, usual * 2, 110_000 // usual)
    waits[dice.integers(len(waits), size=dice.integers(3))] = dice.integers(SILENCE, 2 * SILENCE)
    seconds = dice.integers(20_000) + np.append(0, np.cumsum(waits))
    waypoints = centre + dice.uniform(-0.3, 0.3, (40, 2))
    knots = dice.choice([3, 3, 4, 9], 39)
    hours = 60 * np.hypot(*np.diff(waypoints, axis=0).T) / knots
    reached = np.append(0, np.cumsum(hours)) * 3600
    lon, lat = (np.interp(seconds, reached, axis).round(5) for axis in waypoints.T)
    return seconds, lon, lat


def make_scene(number):
    dice, centre = np.random.default_rng([SEED, number]), np.array(CENTRES[number])
    rings = [star(dice, centre, 0.13, 0.3), star(dice, centre, 0.02, 0.09)]
    rows, tracks = [], []
    for mmsi in 351_000_000 + 100 * number + np.arange(VESSELS):
        seconds, lon, lat = wander(dice, centre)
        rows += [
            {"mmsi": mmsi, "time": moment(at).isoformat(), "lon": f"{wrap(x):.5f}", "lat": y}
            | {"vessel_type": 30}
            for at, x, y in zip(seconds, lon, lat, strict=True)
        ]
        dense = np.arange(seconds[0] + 0.5, seconds[-1], SAMPLE)
        x, y = np.interp(dense, seconds, lon), np.interp(dense, seconds, lat)
        watched = (np.diff(seconds) < SILENCE)[np.searchsorted(seconds, dense) - 1]
        following, fix_inside = np.searchsorted(seconds, dense), within(rings, lon, lat)
        brief = seconds[following] - seconds[following - 1] <= LONGEST_SILENCE_IN_A_VISIT
        assumed = ~watched & brief & fix_inside[following - 1] & fix_inside[following]
        tracks.append(Samples(str(mmsi), dense, x, y, within(rings, x, y), watched, assumed))
    return Scene(rings, rows, tracks, dice.integers(40_000), dice.integers(90_000, 140_000))


@pytest.fixture(scope="module")
def scenes():
    return [make_scene(number) for number in range(len(CENTRES))]


@pytest.fixture(scope="module")
def answerer(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    store = Store(folder / "store")
    Loader(store, PUBLIC).load([write_csv(folder, [row for e in scenes for row in e.rows])])
    return Answerer(LocalSource(Snapshot.take([store.partition(PUBLIC)])), [], "")


@pytest.fixture(params=range(len(CENTRES)))
def scene(request, scenes):
    return scenes[request.param]


def search(answerer, **query):
    return answerer.events(queries.EventSearch(**query)).rows.to_pylist()


def aggregate(answerer, **query):
    answer = answerer.events(queries.EventAggregate(**query))
    return answer.rows.to_pylist(), answer.total


def hours(marks):
    return marks.sum() * SAMPLE / 3600


def about(marks):
    """The hours of the marked samples, to within a sample at each end of each run of them."""
    ends = np.count_nonzero(np.diff(marks, prepend=False, append=False))
    return pytest.approx(hours(marks), abs=0.0005 + ends * SAMPLE / 3600)


def test_the_scenes_have_silences_inside_whose_lines_leave_the_area(scenes):
    tracks = [track for scene in scenes for track in scene.tracks]

    assert any((track.assumed & ~track.inside).any() for track in tracks)


def test_each_entry_and_exit_is_that_of_the_samples(answerer, scene):
    found = search(answerer, types=["area_visit"], **scene.query)

    assert len(found) > VESSELS
    for track in scene.tracks:
        counted = track.inside & scene.in_period(track)
        edges = np.diff(track.visiting, prepend=False, append=False).nonzero()[0]
        runs = [slice(*each) for each in edges.reshape(-1, 2)]
        runs = [run for run in runs if counted[run].any()]
        visits = [each for each in found if each["vessel_id"] == track.mmsi]
        assert len(visits) == len(runs)
        watched = np.pad(track.watched | track.assumed, 1)
        for visit, run in zip(visits, runs, strict=True):
            times = (second(visit["start"]), second(visit["end"]))
            assert times == pytest.approx(track.second[run][[0, -1]], abs=SAMPLE)
            assert visit["hours_inside"] == about(counted[run])
            assert visit["silent_hours"] == about((counted & track.assumed)[run])
            seen = (visit["evidence"]["entry_seen"], visit["evidence"]["exit_seen"])
            assert seen == (watched[run.start], watched[run.stop + 1])


def test_each_events_hours_inside_are_those_of_the_samples(answerer, scene):
    types = ["fishing", "gap", "loitering"]
    found = {each["id"]: each for each in search(answerer, types=types, **scene.query)}

    assert any(0 < each["hours_inside"] < each["hours"] for each in found.values())
    tracks = {track.mmsi: track for track in scene.tracks}
    for event in search(answerer, types=types, mmsi=list(tracks)):
        track = tracks[event["vessel_id"]]
        during = (track.second > second(event["start"])) & (track.second < second(event["end"]))
        counted = during & track.inside & scene.in_period(track)
        assert found.pop(event["id"], {"hours_inside": 0})["hours_inside"] == about(counted)
    assert not found


def test_hours_by_day_and_cell_are_those_of_the_samples(answerer, scene):
    expected = Counter()
    for track in scene.tracks:
        counted = track.inside & track.visiting & scene.in_period(track)
        day = (track.second[counted] + TZ_SECONDS) // 86_400
        cells = np.floor(np.array([wrap(track.lon[counted]), track.lat[counted]]) / CELL)
        keys, samples = np.unique(np.vstack([day, cells]).astype(int), axis=1, return_counts=True)
        expected.update(dict(zip(map(tuple, keys.T.tolist()), samples.tolist(), strict=True)))

    groups, _ = aggregate(
        answerer, types=["area_visit"], by=["day", "cell"], cell=CELL, **scene.query
    )

    found = {
        (
            (each["day"] - MIDNIGHT.date()).days,
            *(round(each[name] / CELL) for name in ("cell_lon", "cell_lat")),
        ): each["hours"]
        for each in groups
    }
    assert found.keys() >= expected.keys()
    assert found == {key: pytest.approx(expected[key] * SAMPLE / 3600, abs=0.013) for key in found}


@pytest.mark.parametrize(("number", "types"), [(0, ["area_visit"]), (1, ["fishing"]), (3, [])])
def test_hours_by_day_by_cell_and_by_vessel_add_up_to_the_total(answerer, scenes, number, types):
    scene = scenes[number]
    each_event = sum(e["hours_inside"] for e in search(answerer, types=types, **scene.query))

    for by in (["day"], ["cell"], ["vessel"]):
        groups, total = aggregate(answerer, types=types, by=by, **scene.query)

        assert sum(each["hours"] for each in groups) == pytest.approx(total.hours, abs=1e-6)
        assert total.hours == pytest.approx(each_event, abs=0.02)
