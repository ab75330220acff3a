"""Satellite detections in the local store, from loading to the receipt."""

import csv
import io
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest
import shapely

from skylight_api import backup
from skylight_api.errors import TooLarge
from skylight_api.geometry import Area
from skylight_api.reading.contents import POSITIONS
from skylight_api.scope import PUBLIC, Owner
from skylight_api.source import Selection
from skylight_api.store import Store, detections, erasing
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Span
from skylight_api.store.snapshots import Snapshot
from skylight_api.store.source import LocalSource
from tests.maritime.fed import feed
from tests.maritime.support import (
    MIDNIGHT,
    Track,
    at,
    box,
    feature,
    polygon,
    serving_api,
    write_csv,
)
from tests.maritime.test_pictures import fetch, marks_in, words_in
from tests.maritime.test_receipts import ask, labelled, values
from tests.maritime.test_uploads import LOADER, run

METRES_PER_DEGREE = 111_195
ALL = Selection(event_types=frozenset(["detection"]))


def seen(hours, east=0, north=0, origin=(-100, 0), sensor="sar", **fields):
    """A detection that many metres from a point on the equator."""
    lon, lat = np.add(origin, np.divide([east, north], METRES_PER_DEGREE))
    place = {"lon": (lon + 180) % 360 - 180, "lat": lat}
    return {"time": at(hours), **place, "sensor": sensor, "scene_id": "one", **fields}


def anchored(mmsi, east=0, north=0, hour=0, hours=4):
    place = seen(0, east, north)
    return Track(mmsi, (place["lon"], place["lat"]), hour).sail(hours, 0)


class Sea:
    """A store that is asked directly, with no API."""

    def __init__(self, folder):
        self.folder, self.store = folder, Store(folder / "store")
        self.loader = Loader(self.store, PUBLIC)

    def load(self, *rows):
        rows = [row for each in rows for row in getattr(each, "rows", [each])]
        return self.loader.load([write_csv(self.folder, rows)])[0]

    def source(self):
        return LocalSource(Snapshot.take([self.store.partition(PUBLIC)]))

    def verdicts(self, **selection):
        """Each detection's MMSI or else its verdict, in order of time and longitude."""
        events = self.source().events(replace(ALL, **selection))
        events = events.sort_by([("start", "ascending"), ("lon", "ascending")]).to_pylist()
        words = {"dark": "unmatched", None: "unknown"}
        return [each["mmsi"] or words[each["evidence"]["detection_type"]] for each in events]


@pytest.fixture
def sea(tmp_path):
    return Sea(tmp_path)


def test_a_vessel_is_matched_between_its_positions_even_across_midnight_and_180_degrees(sea):
    sea.load(Track(1, (179.9, 0), hour=23.5, minutes=60).sail(1, 12))
    sea.load(seen(24, 200, origin=(180, 0)), seen(24, origin=(179.9, 0)))

    assert sea.verdicts() == [1, "unmatched"]
    (match,) = [each for each in sea.source().events(ALL).to_pylist() if each["mmsi"]]
    assert match["evidence"]["match_distance_m"] == pytest.approx(200, abs=15)
    assert (match["name"], match["evidence"]["match_minutes"]) == ("ALBATROSS", 30)


def test_each_rule_of_a_verdict(sea):
    expected = [
        (seen(1, 1400), 1),
        (seen(1.1, 1900), "unmatched"),
        (seen(1.2, 19_000), "unmatched"),
        (seen(1.3, 21_000), "unknown"),  # AIS may not reach that far.
        (seen(1.4, 5000, mmsi=9), "unknown"),  # Its provider has AIS that we lack.
        (seen(1.5, mmsi=9), 1),
        (seen(2.1, 0, 10_000), 2),  # Its track has just ended.
        (seen(2.15, 0, 14_000), "unknown"),  # It may have sailed there since.
        (seen(2.5, 0, 10_000), "unmatched"),
        (seen(6, 0, 0), "unknown"),  # A silence is too long to interpolate.
        (seen(30, 0, 0), "unknown"),
    ]
    sea.load(anchored(1).sail(4, 0, heard=False), anchored(2, 0, 10_000, hours=2))
    rows = [{"mmsi": "", "presence_score": 1} | row for row, _ in expected]
    sea.load(*rows)

    assert sea.verdicts() == [verdict for _, verdict in expected]


def test_a_vessel_matches_one_detection_of_each_look(sea):
    sea.load(anchored(1))
    sea.load(
        *(seen(1, 100), seen(1, 300)),
        seen(1.005, 600, scene_id="the next slice"),
        seen(1.01, 700, sensor="viirs"),
        seen(2, 700),
    )

    assert sea.verdicts() == [1, "unmatched", "unmatched", 1, 1]


def test_a_crowd_is_matched_as_a_whole_whatever_area_is_searched(sea):
    """Each detection but the last is nearer to its neighbour's vessel than to its own."""
    sea.load(*(anchored(n, 1000 * n, hours=1) for n in range(1, 4)))
    sea.load(seen(0.5, 1550), seen(0.5, 2550), seen(0.5, 3100))
    around_the_first = Area(shapely.Point(-100 + 1550 / METRES_PER_DEGREE, 0).buffer(0.001))

    assert sea.verdicts() == [1, 2, 3]
    assert sea.verdicts(area=around_the_first) == [1]


def test_a_repeat_counts_once_and_two_boats_side_by_side_twice(sea):
    sea.load(anchored(1))
    first = sea.load(seen(1), seen(1), seen(1, 60))
    again = sea.load(seen(1), seen(2))
    sea.load(*(seen(1.004, east, scene_id="another provider's") for east in (10, 75)))

    assert [(each.added, each.repeated) for each in (first, again)] == [(2, 1), (1, 1)]
    assert sea.verdicts() == [1, "unmatched", 1]
    sea.loader.remove(first.number)
    assert sea.verdicts() == [1, "unmatched", 1]


def test_a_feeds_outage_is_unknown_until_a_file_fills_it_and_the_id_stays(sea):
    def moment(hours):
        return MIDNIGHT + timedelta(hours=hours)

    heard = [(0, 1), (1.5, 3)]
    fixes = [
        {"mmsi": 1, "time": moment(hours), "lon": -100, "lat": 0}
        for start, end in heard
        for hours in np.arange(start, end + 0.1, 0.25)
    ]
    spans = [Span(start=moment(start), end=moment(end)) for start, end in heard]
    sea.loader.append(Batch("receiver", pa.Table.from_pylist(fixes, POSITIONS), spans))
    sea.load(*(seen(hours, 9000) for hours in (0.6, 1.2, 2.1, 3.5)))
    ids = sea.source().events(ALL)["id"]
    assert sea.verdicts() == ["unmatched", "unknown", "unmatched", "unknown"]

    late = sea.load(anchored(2, 9000, hour=1, hours=0.5))
    assert sea.verdicts() == ["unmatched", 2, "unmatched", "unknown"]
    assert sea.source().events(ALL)["id"] == ids
    sea.loader.remove(late.number)
    assert sea.verdicts()[1] == "unknown"


def test_a_tracker_can_match_but_does_not_show_that_ais_was_received(sea):
    sea.load(*({"vessel_id": "Panga", "time": at(h), "lon": -100, "lat": 0} for h in (0, 1)))
    sea.load(seen(0.5), seen(0.5, 5000))

    events = sea.source().events(ALL).sort_by("lon").to_pylist()
    assert [(each["vessel_id"], each["rule"][:8]) for each in events] == [
        *(("Panga", "Matched:"), (None, "Unknown:"))
    ]


def test_matching_reads_only_the_tracks_near_the_detections_asked_for(sea, monkeypatch):
    sea.load(anchored(1, hours=72), *(anchored(n, 100_000 * n, hours=2) for n in range(2, 9)))
    sea.load(seen(1), seen(1, 200_000), seen(50))
    read, fixes_of = [], LocalSource.fixes_of

    def counting(source, legs):
        for fixes in fixes_of(source, legs):
            read.extend(fixes["lon"].to_pylist())
            yield fixes

    monkeypatch.setattr(LocalSource, "fixes_of", counting)
    here = Area(shapely.box(-100.1, -0.1, -99.9, 0.1))

    assert sea.verdicts(area=here, end=MIDNIGHT + timedelta(hours=2)) == [1]
    assert set(read) == {-100} and len(read) < 12 * 24


def test_matching_agrees_with_where_each_vessel_truly_was(sea):
    """Winding tracks of many legs, sampled at moments that fall anywhere between their fixes."""
    dice, tracks, rows = np.random.default_rng(1), [], []
    for mmsi in range(1, 13):
        track = Track(mmsi, (-100 + mmsi, 60), 20, minutes=dice.choice([1, 2, 10]))
        for _ in range(16):
            track.sail(0.5, dice.uniform(0, 14), dice.uniform(0, 360))
        tracks.append(track)
        hours = np.linspace(20, 28, len(track.rows))
        for hour in 20.1 + np.arange(40) * 0.19 + mmsi / 100:
            place = [
                np.interp(hour, hours, [e[axis] for e in track.rows]) for axis in ("LON", "LAT")
            ]
            rows.append((hour, place[0], mmsi, seen(hour, origin=place)))
    sea.load(*tracks)
    sea.load(*(row for *_, row in rows))

    assert sea.verdicts() == [mmsi for _, _, mmsi, _ in sorted(rows, key=lambda row: row[:2])]


def test_quota_backups_removal_and_erasure_cover_detections(sea, tmp_path):
    ana, path = Owner.parse("user:ana"), write_csv(tmp_path, [seen(1)])

    def files(store):
        return list(store.folder.rglob("detections.*"))

    with pytest.raises(TooLarge, match="would have more"):
        Loader(sea.store, ana, quota_bytes=100).load([path])
    assert not files(sea.store)
    sea.loader.load([path])
    Loader(sea.store, ana).load([path])
    saved, restored = io.BytesIO(), Sea(tmp_path / "restored")
    backup.save(sea.store.folder, saved)
    restored.store.folder.mkdir(parents=True)
    backup.restore(restored.store.folder, io.BytesIO(saved.getvalue()))
    assert (restored.verdicts(), len(files(restored.store))) == (["unknown"], 2)

    sea.loader.remove(1)
    assert (sea.verdicts(), len(files(sea.store))) == ([], 1)
    erasing.erase(sea.store, ana)
    assert not files(sea.store)


def test_positions_do_not_replace_detections_of_the_same_file_name(sea):
    path = write_csv(sea.folder, [seen(1)])
    sea.loader.load([path])
    write_csv(sea.folder, anchored(1).rows).replace(path)

    assert sea.loader.load([path])[0].replaces == []
    assert sea.verdicts() == [1]


@pytest.fixture(scope="module")
def shore(jwks_url, tmp_path_factory):
    """An API with a matched and two unmatched detections, and one on a day with no AIS."""
    folder = tmp_path_factory.mktemp("satellites")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(anchored(351000001, hours=5))
        api.load([seen(1), seen(1, 5000), seen(2, -5000), seen(30, 5000)])
        api.load(anchored(412000002, 5000), owner="user:bo")
        api.load([seen(3, 9000)], owner="user:bo")
        zones = {"East": (-99.99, -1, -99, 1), "Far": (0, 0, 1, 1)}
        api.load_regions(*(feature(polygon(box(*e)), name=name) for name, e in zones.items()))
        yield api


def counts(api, flags, **who):
    records = api.skylight(f"events aggregate {flags}", **who).records
    keys = ("region_name", "day", "verdict", "type", "cell_lon")
    return [(*(each[key] for key in keys if key in each), each["count"]) for each in records]


def test_detections_are_filtered_and_grouped_like_other_events(shore):
    assert counts(shore, "--by verdict") == [("matched", 1), ("unknown", 1), ("unmatched", 2)]
    assert counts(shore, "--verdict unmatched --region East") == [(1,)]
    assert counts(shore, "--type detection --by day") == [("2024-03-10", 3), ("2024-03-11", 1)]
    assert counts(shore, "--type detection --by region") == [("East", 2)]
    assert counts(shore, "--type detection --by cell --cell 1") == [(-101, 1), (-100, 3)]
    assert counts(shore, "--type detection --flag PAN") == [(1,)]
    assert counts(shore, "--type detection,loitering --by type") == [
        *(("detection", 4), ("loitering", 1))
    ]
    assert counts(shore, "--by type") == [("loitering", 1)]
    for flags in (
        "events search --verdict matched --type gap",
        "events aggregate --by verdict --type gap",
    ):
        assert "only satellite detections have a verdict" in shore.skylight(flags).error["message"]
    assert shore.post("/v1/tracks/aggregate", {"by": ["verdict"]}).is_client_error


def test_a_viewers_own_ais_and_detections_change_only_what_they_see(shore):
    assert counts(shore, "--by verdict", user="bo") == [
        *(("matched", 2), ("unknown", 1), ("unmatched", 2))
    ]
    public = shore.skylight("events search --type detection").result
    assert {each["mmsi"] for each in public["records"]} == {"351000001", None}
    assert {each["owner"] for each in public["provenance"]["datasets"]} == {"public"}


@pytest.mark.parametrize(
    ("flags", "status", "warning"),
    [
        ("--type detection --region Far", "no_coverage", "no_coverage"),
        (
            "--type detection --from 2024-03-10T03:00 --to 2024-03-10T04:00",
            "no_coverage",
            "no_coverage",
        ),
        ("--verdict unmatched --period 2024-03-11", "no_coverage", "no_coverage"),
        ("--verdict matched --region East", "nothing_found", "unchecked_detections"),
        ("--verdict unmatched", "found", "unmatched_detections"),
        ("--type detection --flag CHN", "nothing_found", "only_matched_detections"),
    ],
)
def test_a_zero_needs_detections_that_could_have_counted(shore, flags, status, warning):
    result = shore.skylight(f"events search {flags}").result

    assert result["status"] == status
    assert warning in result["provenance"]["warning_codes"]


def test_an_export_has_each_verdict_and_its_evidence(shore):
    text = shore.post("/v1/events/export", {"verdicts": ["matched", "unknown"]}).text

    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(e["verdict"], e["mmsi"], e["evidence_sensor"], e["rule_code"]) for e in rows] == [
        ("matched", "351000001", "sar", "detection_matched"),
        ("unknown", "", "sar", "detection_unknown"),
    ]


@pytest.mark.parametrize("action", ["search", "aggregate"])
def test_a_receipt_has_a_figure_and_a_mark_for_each_verdict(shore, action):
    _, receipt = ask(shore, f"events/{action}", {"types": ["detection"], "tz": "UTC"})
    picture = fetch(shore, receipt.picture.path).text

    assert values(receipt) == {"count": 4, "vessels": 1, "matched": 1, "unmatched": 2, "unknown": 1}
    assert any("no finding of wrongdoing" in each for each in receipt.warnings)
    assert sorted(kind for kind, *_ in marks_in(picture)) == [
        *("matched", "unknown", "unmatched", "unmatched")
    ]
    assert marks_in(picture)[0][0] == "matched"  # It is drawn first, under the others.
    assert "Detections not matched to AIS: 2" in words_in(picture)


def test_a_receipt_offers_no_zero_for_what_was_not_checked_or_not_asked_for(shore):
    no_ais = {"types": ["detection"], "from": at(24), "to": at(47)}
    _, unchecked = ask(shore, "events/search", no_ais)
    _, unmatched = ask(shore, "events/aggregate", {"verdicts": ["unmatched"]})
    _, grid = ask(shore, "events/aggregate", {"types": ["detection"], "by": ["cell"]})

    assert values(unchecked) == {"count": 1, "unknown": 1}
    assert labelled(unmatched) == {"Detections not matched to AIS": 2}
    assert "Satellite detections, in each cell of 0.1°" in words_in(
        fetch(shore, grid.picture.path).text
    )


def test_too_many_detections_are_refused(shore, monkeypatch):
    monkeypatch.setattr(detections, "MAX_DETECTIONS", 3)

    assert (
        shore.skylight("events search --type detection --tz Asia/Tokyo").error["code"]
        == "too_many_results"
    )
    assert shore.skylight("events search --type detection --region East").summary["count"] == 2


def test_an_upload_says_its_sensor_and_is_only_its_owners(shore):
    point = {"type": "Point", "coordinates": [-100, 0]}
    path = shore.geojson(feature(point, time=at(4)))
    load = ["load", path, "--owner", "org:navy"]

    assert "For satellite detections give --sensor" in run(shore, *load, **LOADER)
    assert "1 detections added" in run(shore, *load, "--sensor", "optical", **LOADER)
    assert counts(shore, "--verdict matched", org="navy") == [(2,)]
    assert counts(shore, "--verdict matched") == [(1,)]


def test_verdicts_follow_a_feed_as_it_catches_up(sea):
    near, late = anchored(1), anchored(2, 9000)
    sea.load(seen(1.5, 9000))
    verdicts = []
    for tracks, heard in (([near], (0, 1)), ([near], (1, 2)), ([late], (1, 2))):
        feed(sea.loader, tracks, heard)
        verdicts += sea.verdicts()

    assert verdicts == ["unknown", "unmatched", 2]
