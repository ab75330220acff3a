"""An alert sees only what its owner may, and leaves nothing behind."""

import io
import re

from pyarrow.parquet import read_table
from typer.testing import CliRunner

from skylight_api import backup, cli
from skylight_api.alerting.evaluating import Evaluator
from skylight_api.store import Store
from tests.maritime.alerts.conftest import RESERVE, VISITS, Watch, boat, crossing
from tests.maritime.support import serving_api

PUBLIC, NAVY, ANA, BO = 353000001, 353000002, 353000003, 353000004
ANA_IN_NAVY, BO_IN_NAVY = {"user": "ana", "org": "navy"}, {"user": "bo", "org": "navy"}


def kept_by_alerts(watch):
    files = watch.api.store.folder.glob("*/files/alerts.*")
    return " ".join(read_table(each)["record"][0].as_py() for each in files)


def command(watch, *words):
    outcome = CliRunner().invoke(cli.app, [*words, "--db", str(watch.api.store.folder)])
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def test_each_alert_sees_only_its_owners_data(watch):
    watch.api.skylight("watchlists add Secret --mmsi", PUBLIC)
    refused = watch.api.skylight("alerts add X --owner org --watchlist Secret", **ANA_IN_NAVY)
    assert refused.error["code"] == "unknown_watchlist"
    assert watch.api.skylight("alerts add X --owner org:navy").error["code"] == "forbidden"
    watch.add("Ours", *VISITS, "--owner", "org", **ANA_IN_NAVY)
    watch.add("Mine", *VISITS, **ANA_IN_NAVY)
    watch.add("Mine", *VISITS, user="cy")
    for mmsi, owner in ((PUBLIC, "public"), (NAVY, "org:navy"), (ANA, "user:ana")):
        watch.api.load(crossing(mmsi), owner=owner)

    assert sorted(watch.fired("Mine", **ANA_IN_NAVY)) == [PUBLIC, NAVY, ANA]
    assert sorted(watch.fired("Ours", **ANA_IN_NAVY)) == [PUBLIC, NAVY]
    assert sorted(watch.fired(**BO_IN_NAVY)) == [PUBLIC, NAVY]
    assert watch.fired(user="cy") == [PUBLIC]

    assert watch.fired(user="ana") == []  # She has left the navy.
    assert watch.listed(user="ana")["Mine"]["warning_codes"] == ["left_organisation"]
    assert watch.listed(user="cy", org="navy")["Mine"]["warning_codes"] == ["joined_organisation"]


def test_unread_is_per_user_and_pages_miss_nothing(watch):
    watch.add("Ours", *VISITS, "--owner", "org", **ANA_IN_NAVY)
    watch.api.load(crossing(PUBLIC), crossing(NAVY, later=1))
    watch.evaluator.run_round()
    first = watch.api.post("/v1/alerts/fired", {"limit": 1}, **ANA_IN_NAVY).json()
    (newest,) = first["items"]
    watch.api.load(crossing(BO))
    watch.evaluator.run_round()
    rest = watch.api.post("/v1/alerts/fired", {"cursor": first["next"]}, **ANA_IN_NAVY).json()
    assert ([e["event"]["mmsi"] for e in rest["items"]], rest["count"]) == ([str(PUBLIC)], 2)

    watch.api.post("/v1/alerts/read", {"ids": [newest["id"]]}, **ANA_IN_NAVY)
    assert watch.fired("--unread", **ANA_IN_NAVY) == [PUBLIC, BO]
    watch.api.post("/v1/alerts/read", {"through": newest["fired_at"]}, **ANA_IN_NAVY)
    assert watch.fired("--unread", **ANA_IN_NAVY) == [BO]
    assert [watch.listed(**who)["Ours"]["unread"] for who in (ANA_IN_NAVY, BO_IN_NAVY)] == [1, 3]


def test_removal_and_erasure_leave_nothing_in_anyones_alerts(watch):
    watch.add("Hers", *VISITS, **ANA_IN_NAVY)
    watch.add("His", *VISITS, user="bo")
    watch.api.load(crossing(PUBLIC))
    watch.api.load(crossing(BO))
    watch.api.load(crossing(NAVY), owner="org:navy")
    assert sorted(watch.fired(**ANA_IN_NAVY)) == [PUBLIC, NAVY, BO]

    watch.api.loader().remove(watch.api.loader().loads()[-1].number)
    assert watch.api.skylight("alerts fired", **ANA_IN_NAVY).records == []  # Until it is checked.
    assert sorted(watch.fired(**ANA_IN_NAVY)) == [PUBLIC, NAVY]
    assert str(BO) not in kept_by_alerts(watch)

    command(watch, "erase", "--owner", "org:navy")
    assert (str(PUBLIC) in kept_by_alerts(watch), str(NAVY) in kept_by_alerts(watch)) == (
        True,
        False,
    )
    assert "1 alert" in command(watch, "erase", "--owner", "user:ana")
    assert "undo" not in watch.api.skylight("alerts remove His", user="bo").summary
    watch.evaluator.run_round()
    assert kept_by_alerts(watch) == ""
    assert len(list(watch.api.store.private_partitions())) == 1


def test_a_backup_restores_alerts_and_what_has_fired(watch, jwks_url, tmp_path):
    watch.add("Entries", *VISITS)
    watch.api.load(crossing(PUBLIC))
    assert watch.fired() == [PUBLIC]
    before, saved = watch.api.skylight("alerts fired").records, io.BytesIO()
    backup.save(watch.api.store.folder, saved)
    (tmp_path / "restored").mkdir()
    backup.restore(tmp_path / "restored", io.BytesIO(saved.getvalue()))

    with serving_api(Store(tmp_path / "restored"), jwks_url, tmp_path) as api:
        assert Watch(api, Evaluator(api.store)).fired() == [PUBLIC]
        assert api.skylight("alerts fired").records == before


def test_an_erased_organisation_leaves_no_name_in_a_members_alert(watch):
    area = {"name": "Patrol box", "geometry": RESERVE, "owner": "org"}
    watch.api.post("/v1/areas/add", area, **ANA_IN_NAVY).raise_for_status()
    watch.add("Theirs", "--type", "area_visit", "--region", "Patrol box", **ANA_IN_NAVY)
    watch.add("Public", *VISITS, **ANA_IN_NAVY)
    watch.api.load(crossing(PUBLIC))
    assert watch.fired(**ANA_IN_NAVY) == [PUBLIC, PUBLIC]

    command(watch, "erase", "--owner", "org:navy")

    assert not re.search("navy|patrol", kept_by_alerts(watch), re.IGNORECASE)
    watch.api.load(crossing(BO))
    assert watch.fired() == [PUBLIC, BO]
    theirs = watch.listed()["Theirs"]
    assert (theirs["active"], theirs["warning_codes"]) == (False, ["organisation_gone"])


def test_a_match_that_could_not_be_checked_does_not_fire_again(watch):
    area = {"name": "Mine", "geometry": RESERVE}
    watch.api.post("/v1/areas/add", area).raise_for_status()
    watch.add("Entries", "--type", "area_visit", "--region", "Mine")
    unrelated = watch.api.load(boat(BO, position=(-110, 0)).sail(1, 8))
    watch.api.load(crossing(PUBLIC))
    assert watch.fired() == [PUBLIC]

    assert watch.api.skylight("areas remove Mine").code == 0
    watch.api.loader().remove(unrelated.number)
    assert watch.fired() == []
    watch.api.post("/v1/areas/add", area).raise_for_status()

    assert watch.fired() == []
    assert watch.listed()["Entries"]["active"]
