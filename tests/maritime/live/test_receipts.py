"""Receipts of results from Skylight, whose hours and vessels may be unknown."""

from tests.maritime.live.mock import event, stamp
from tests.maritime.live.test_queries import ALBATROSS, CARRIER, HOUR, START
from tests.maritime.support import box, polygon
from tests.maritime.test_pictures import fetch, marks_in, path_of
from tests.maritime.test_receipts import ask, labelled, values


def test_what_is_unknown_is_not_offered_and_a_bound_is_called_one(api, skylight):
    leaving = (START + 3 * HOUR, 1.5, 0.5)
    skylight.events = [
        event("fished", START, 0.5, 0.5, end=leaving, vessels=(ALBATROSS, None)),
        event("met", START + HOUR, 0.5, 0.5, "standard_rendezvous", vessels=(CARRIER, ALBATROSS)),
        event("seen", START + 2 * HOUR, 0.5, 0.5, "sar_sentinel1"),
    ]
    period = {"from": stamp(START), "to": stamp(START + 24 * HOUR)}
    query = period | {"geometry": polygon(box(0, 0, 1, 1))}

    _, searched = ask(api, "events/search", query)
    _, panamanian = ask(api, "events/search", query | {"flags": ["PAN"]})
    _, counted = ask(api, "events/aggregate", query | {"types": ["fishing"]})

    of_each_type = {"fishing": 1, "rendezvous": 1, "detection": 1}
    of_each_type |= {"unknown": 1}  # Skylight did not say whether the detection matched AIS.
    assert values(searched) == {"count": 3, "vessels": 2, "partly_outside": 1} | of_each_type
    assert "vessels" not in panamanian.figures  # The carrier that it met is Chinese.
    assert labelled(counted)["Hours of apparent fishing, at most"] == 3
    assert ("hours" in counted.figures, counted.sources) == (False, ["Skylight (Ai2)"])
    assert set(searched.warnings) <= searched.translations["es"].keys()


def test_a_picture_shows_what_was_found_and_asks_skylight_nothing_more(api, skylight):
    skylight.events = [event("fished", START, 0.5, 0.5, vessels=(ALBATROSS, None))]
    query = {"from": stamp(START), "to": stamp(START + 24 * HOUR), "by": ["flag"]}
    path = path_of(api, "events/aggregate", query | {"geometry": polygon(box(0, 0, 1, 1))})

    skylight.events = []

    assert [kind for kind, *_ in marks_in(fetch(api, path).text)] == ["fishing"]
    assert fetch(api, path, user="bo").status_code == 404
