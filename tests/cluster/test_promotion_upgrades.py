"""A promotion on the real API server, and what `helm upgrade` then does with it.

The chart is cut down to its profiles and the trials are left out, so that each case is quick.
"""

import json
import shutil
import uuid
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from mothership.agents import Manifest
from mothership.errors import Conflict
from mothership.evals.candidates import candidate_of
from mothership.evals.promoting import Promotion
from mothership.evals.results import Results, Subject
from mothership.sandboxes.kube_api import KubeApi
from tests.chart.values import OIDC
from tests.cluster.installing import CHART, helm
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import ClusterError

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

CLIENT_SIDE, SERVER_SIDE = ["--server-side=false"], ["--server-side=true"]
FORCED = [*SERVER_SIDE, "--force-conflicts"]
EVERY_WAY = {"client-side": CLIENT_SIDE, "server-side": SERVER_SIDE, "forced": FORCED}
SHIPPY = {"resources": {"cpu": 2}, "runtimeClassName": "old"}


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    folder = shutil.copytree(CHART, tmp_path_factory.mktemp("chart") / "mothership")
    shutil.rmtree(folder / "crds")
    for template in (folder / "templates").iterdir():
        if template.suffix != ".tpl" and template.name != "profiles.yaml":
            template.unlink()
    return folder


@pytest.fixture
def scratch(cluster):
    kubectl = Kubectl(cluster, f"test-{uuid.uuid4().hex[:12]}")
    kubectl("create", "namespace", kubectl.namespace)
    yield kubectl
    kubectl("delete", "namespace", kubectl.namespace, "--wait=false")


@pytest.fixture
def upgrade(chart, scratch):
    def upgrade(options, **shippy):
        """Installs or upgrades with these fields in the profile's values, and returns its spec."""
        values = {"oidc": OIDC, "sandboxes": {"namespace": scratch.namespace}}
        values["profiles"] = {"shippy": SHIPPY | shippy}
        command = ("upgrade", "--install", "mothership", str(chart), "--values=-", *options)
        helm(scratch, *command, stdin=json.dumps(values))
        return spec_in(scratch)

    return upgrade


@pytest.fixture
async def promote(scratch):
    days = iter(range(100))

    async def promote(*, meanwhile=lambda: None, write=None, **changes):
        printed = scratch.get("agentprofile/shippy")
        printed["spec"] = {k: v for k, v in (printed["spec"] | changes).items() if v is not None}
        manifest = Manifest.model_validate(printed)
        subject = manifest.spec.model_dump(include={"image", "model", "harness"})
        results = Results.model_construct(
            started_at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(next(days)),
            subject=Subject(agent="shippy", **subject),
        )
        promotion = await Promotion.begin(api, manifest)
        async with candidate_of(api, "shippy", promotion._spec() | {"evaluators": ["a"]}) as tried:
            meanwhile()
        if write:
            promotion.write(tried, results, write)
        else:
            await promotion.apply(tried, results)
        return spec_in(scratch)

    async with KubeApi.of_kubeconfig(scratch.namespace) as api:
        yield promote


def spec_in(scratch):
    return scratch.get("agentprofile/shippy")["spec"]


@pytest.mark.parametrize("options", EVERY_WAY.values(), ids=EVERY_WAY)
async def test_an_upgrade_keeps_a_promotion_and_stops_rather_than_undo_it(
    scratch, upgrade, promote, options
):
    budgets = upgrade(options)["budgets"]
    await promote(image="shippy:new", budgets=budgets | {"steps": 60}, runtimeClassName=None)
    promoted = await promote(model="newer")
    assert (promoted["image"], "runtimeClassName" in promoted) == ("shippy:new", False)

    assert upgrade(options) == promoted

    # Other fields follow the values, even in the same section.
    others = {"description": "Changed.", "budgets": {"outputBytes": 999}}
    expected = promoted | others | {"budgets": budgets | {"steps": 60, "outputBytes": 999}}
    assert upgrade(options, **others) == expected

    # A later chart's default image is such a change of the values.
    with pytest.raises(ClusterError, match=r"undo a promotion: profiles\.shippy\.image is"):
        upgrade(options, **others, image="shippy:other")
    assert spec_in(scratch) == expected

    assert upgrade(options, **others, image="shippy:new") == expected


@pytest.mark.parametrize("options", [CLIENT_SIDE, FORCED], ids=["client-side", "server-side"])
async def test_the_values_can_take_a_profile_back(scratch, upgrade, promote, options):
    upgrade(options)
    promoted = await promote(image="shippy:new", model="newer")

    upgrade(options, model="newer")
    assert upgrade(options, model="newest") == promoted | {"model": "newest"}

    with pytest.raises(ClusterError, match="annotate") as refusal:
        upgrade(options, image="shippy:other")
    advice = str(refusal.value).split("`")[1]
    scratch.cluster.run(*advice.split()).check_returncode()
    spec = upgrade(options, image="shippy:other")
    assert (spec["image"], spec["evaluation"]) == ("shippy:other", promoted["evaluation"])


async def test_an_edit_that_was_promoted_afterwards_is_kept(scratch, upgrade, promote):
    upgrade(FORCED)
    scratch.patch("agentprofile/shippy", {"spec": {"model": "edited"}})
    promoted = await promote()
    assert (upgrade(FORCED), promoted["model"]) == (promoted, "edited")


async def test_a_promotion_by_the_first_release_is_kept(scratch, upgrade):
    spec = upgrade(FORCED) | {"model": "newer"}
    passed = {name: spec[name] for name in ("image", "model", "harness")}
    changes = {"model": "newer", "evaluation": passed | {"at": "2026-01-01T00:00:00Z"}}
    scratch.patch("agentprofile/shippy", {"spec": changes})
    promoted = spec_in(scratch)
    assert upgrade(FORCED) == promoted


async def test_a_written_file_is_kept_whether_it_is_applied_or_copied_into_the_values(
    scratch, upgrade, promote, tmp_path
):
    upgrade(FORCED)
    await promote(model="newer", write=tmp_path / "first.yaml")
    scratch("apply", f"--filename={tmp_path / 'first.yaml'}")
    assert upgrade(FORCED)["model"] == "newer"

    await promote(model="newest", write=tmp_path / "second.yaml")
    written = yaml.safe_load((tmp_path / "second.yaml").read_text())
    assert written["metadata"].keys() == {"name", "namespace", "labels", "annotations"}
    spec = upgrade(FORCED, **written["spec"])
    assert (spec["model"], spec["evaluation"]["model"]) == ("newest", "newest")


@pytest.mark.parametrize("change", ["edited", "made anew", "deleted"])
async def test_a_profile_that_changed_during_the_trials_is_left_alone(
    scratch, upgrade, promote, change
):
    spec = upgrade(CLIENT_SIDE)

    def meanwhile():
        if change == "edited":
            scratch.patch("agentprofile/shippy", {"spec": {"description": "Edited."}})
            return
        manifest = scratch.get("agentprofile/shippy") | {"metadata": {"name": "shippy"}}
        scratch("delete", "agentprofile/shippy")
        if change == "made anew":  # Its generation is 1 again.
            scratch.apply(manifest)

    with pytest.raises(Conflict, match="somebody else changed it"):
        await promote(model="newer", meanwhile=meanwhile)

    models = [each["spec"]["model"] for each in scratch.items("agentprofiles")]
    assert models == ([] if change == "deleted" else [spec["model"]])
