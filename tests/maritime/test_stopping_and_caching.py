"""The two mechanisms under the API's fairness: work that can be stopped, and caches of bytes."""

import httpx
import numpy as np
import pytest
import shapely

from skylight_api import stopping
from skylight_api.caching import Cache
from skylight_api.geometry import Area
from skylight_api.settings import Settings
from skylight_api.web.context import Backend

MIB = 1 << 20


def test_a_new_version_takes_the_place_of_the_old():
    cache = Cache(10 * MIB)
    cache.put("other", "stays", 4 * MIB, "ana")
    for version in range(5):
        cache.put("key", f"value {version}", 4 * MIB, "ana", version)

    assert [cache.get("key", 3), cache.get("key", 4)] == [None, "value 4"]
    assert cache.get("other") == "stays"


def test_whoever_holds_most_loses_what_they_used_longest_ago():
    cache = Cache(10 * MIB)
    cache.put("public", "kept", 50 * MIB, None)
    cache.put("small", "kept", MIB, "bo")
    for n in range(20):
        cache.get(0)
        cache.put(n, "kept", 2 * MIB, "ana")
    cache.put("too large", "kept", 11 * MIB, "cy")

    kept = [key for key in ("public", "small", "too large", *range(20)) if cache.get(key)]
    assert kept == ["public", "small", 0, 17, 18, 19]


def test_an_area_answers_the_same_in_batches_and_stops_between_them(monkeypatch):
    outline = shapely.Point(0, 0).buffer(1)
    lon, lat = np.random.default_rng(1).uniform(-2, 2, (2, 120_000))
    assert (Area(outline).holds(lon, lat) == shapely.intersects_xy(outline, lon, lat)).all()
    job, asked = stopping.Job(), []

    def stop_after_one(self, lon, lat):
        asked.append(len(lon))
        job.stop()
        return False

    monkeypatch.setattr(Area, "_holds", stop_after_one)
    with pytest.raises(stopping.Stopped):
        job.run(lambda: Area(outline).holds(lon, lat))
    assert sum(asked) < len(lon)


def test_a_stopped_live_query_makes_no_further_call():
    job, calls = stopping.Job(), []

    def answer(request):
        calls.append(request)
        job.stop()
        return httpx.Response(200)

    with httpx.Client(transport=httpx.MockTransport(answer)) as http:
        Backend(Settings(oidc_issuer="issuer", oidc_audience="audience"), None, http)
        with pytest.raises(stopping.Stopped):
            job.run(lambda: [http.post("http://skylight.test") for _ in range(3)])
    assert len(calls) == 1
