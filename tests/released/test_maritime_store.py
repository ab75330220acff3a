import io
import json
import subprocess

import pytest

from skylight_api import backup
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from tests.maritime.live.mock import Skylight
from tests.maritime.support import serving_api, serving_in_thread, serving_issuer
from tests.released import FOLDER, narrowed

THEN = json.loads((FOLDER / "maritime.json").read_text())


def unpack(folder):
    subprocess.run(["tar", "-xzf", FOLDER / "maritime-store.tar.gz"], cwd=folder, check=True)


def restore(folder):
    (folder / "store").mkdir()
    with (FOLDER / "maritime-backup.tar.gz").open("rb") as saved:
        backup.restore(folder / "store", saved)


def expected(item):
    """A rule's wording is that of today's rule. Areas are now measured exactly, not in pieces."""
    kept = {key: value for key, value in item.items() if key != "rule"}
    if "area_km2" in kept:
        kept["area_km2"] = pytest.approx(kept["area_km2"], rel=1e-6)
    return kept


@pytest.mark.parametrize("bring_back", [unpack, restore])
def test_it_answers_as_it_did_and_its_linked_account_works(bring_back, tmp_path):
    bring_back(tmp_path)
    skylight = Skylight({THEN["token"]})
    with (
        serving_issuer() as jwks_url,
        serving_in_thread(skylight.app()) as live,
        serving_api(
            Store(tmp_path / "store"),
            jwks_url,
            tmp_path,
            skylight_live_url=f"{live}/graphql",
            skylight_token_key=THEN["key"],
        ) as api,
    ):
        for then in THEN["answers"]:
            asked = then["method"], then["path"], then["user"], then["claims"]
            now = api.request(*asked, json=then["body"]).raise_for_status().json()["items"]
            items = list(map(expected, then["items"]))
            assert narrowed(now, items) == items, asked

        assert api.request("GET", "/v1/account", "bo").json()["linked"] is False
        assert api.skylight("events search --period yesterday").code == 0
        assert THEN["token"] in skylight.seen[-1]

        added = api.post("/v1/watchlists/add", {"name": "Mine", "mmsi": ["351000009"]})
        assert added.json()["mmsi"] == ["351000001", "351000002", "351000009"]


def test_one_damaged_partition_does_not_keep_the_others_from_being_restored(tmp_path):
    unpack(tmp_path)
    damaged = next((tmp_path / "store").glob("[uo]*/files/2*.parquet"))
    damaged.write_bytes(b"cut short")
    saved, restored = io.BytesIO(), tmp_path / "restored"
    backup.save(tmp_path / "store", saved)
    restored.mkdir()

    backup.restore(restored, io.BytesIO(saved.getvalue()))

    assert (restored / damaged.relative_to(tmp_path / "store")).read_bytes() == b"cut short"
    assert Store(restored).partition(PUBLIC).read().loads
