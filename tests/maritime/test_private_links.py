"""A link to the map that uses a private area or watch list."""

import io
from urllib.parse import parse_qs

import pytest

from skylight_api import backup
from skylight_api.store import Store
from tests.maritime.support import Track, box, feature, polygon, serving_api
from tests.maritime.test_receipts import ask

NAME = "Operation Heron"


def save_and_search(api, owner="user", user="ana", **claims):
    """Return the result of a search by an area and a list, and the query that its link holds."""
    saved = {"name": NAME, "owner": owner}
    area = saved | {"geometry": polygon(box(-101, -1, -99, 1))}
    api.post("/v1/areas/add", area, user, **claims).raise_for_status()
    api.post("/v1/watchlists/add", saved | {"mmsi": ["351000001"]}, user, **claims)
    query = {"regions": [NAME], "watchlist": NAME}
    page = api.post("/v1/vessels/search", query, user, **claims).json()
    fields = parse_qs(page["link"].partition("#")[2])
    return page, {"regions": fields["regions"], "watchlist": fields["watchlist"][0]}


@pytest.fixture
def api(api):
    api.load(Track(351000001).sail(2, 3), Track(351000002, (-100, 0.5)).sail(2, 3))
    return api


def test_it_hides_the_names_and_opens_only_for_its_owner(api):
    page, linked = save_and_search(api)
    _, bos = save_and_search(api, user="bo")

    assert ("heron" in page["link"].lower(), page["link_readers"]) == (False, "you")
    opened = api.post("/v1/vessels/search", linked).json()
    assert (opened["count"], [each["name"] for each in opened["names"]]) == (1, [NAME, NAME])
    for field in linked:
        assert linked[field] != bos[field]  # So a guess at the name cannot be confirmed.
        refused = api.post("/v1/vessels/search", {field: linked[field]}, "bo")
        assert (refused.json()["code"], "heron" in refused.text.lower()) == ("not_shared", False)


def test_a_search_for_a_private_area_by_name_is_linked_without_the_name(api):
    save_and_search(api)
    api.load_regions(feature(polygon(box(0, 0, 1, 1)), name="Operation Bay"))

    private, public = (
        api.post("/v1/regions/search", {"name": each}).json() for each in ("heron", "operation")
    )

    assert ("heron" in private["link"].lower(), private["link_readers"]) == (False, "you")
    linked = {"regions": parse_qs(private["link"].partition("#")[2])["regions"]}
    assert api.post("/v1/regions/search", linked).json()["items"] == private["items"]
    assert ("name=operation" in public["link"], public["link_readers"]) == (True, "everyone")


def test_a_receipt_does_not_name_the_user(api):
    save_and_search(api)
    _, receipt = ask(api, "regions/search", {"regions": [NAME]})
    assert (receipt.sources, "user:" in receipt.to_header()) == (["Saved by the user"], False)


def test_an_organisations_link_opens_for_its_members(api):
    page, linked = save_and_search(api, "org", org="navy")

    assert page["link_readers"] == "organisation"
    assert api.post("/v1/vessels/search", linked, "bo", org="navy").json()["count"] == 1
    assert api.post("/v1/vessels/search", linked, "bo", org="port").json()["code"] == "not_shared"


def test_the_command_says_who_can_open_it(api):
    save_and_search(api)
    assert api.skylight("vessels search --not-on", NAME).summary["link_readers"] == "you"
    assert "link_readers" not in api.skylight("vessels search").summary


def test_it_outlasts_later_changes_and_a_restore_from_backup(api, jwks_url, tmp_path):
    _, linked = save_and_search(api)
    api.load(Track(351000003).sail(2, 3), owner="user:ana")
    saved = io.BytesIO()
    backup.save(api.store.folder, saved)
    (tmp_path / "restored").mkdir()
    backup.restore(tmp_path / "restored", io.BytesIO(saved.getvalue()))

    with serving_api(Store(tmp_path / "restored"), jwks_url, tmp_path) as restored:
        assert restored.post("/v1/vessels/search", linked).json()["count"] == 1
