"""`mothership promote`, with a judge that gives full marks to anything."""

import asyncio
import json
import shutil
import signal
import subprocess
import uuid
from datetime import UTC, datetime

import pytest
import yaml

from mothership.errors import Refused
from mothership.sandboxes import leases
from tests.cluster import installing
from tests.cluster.conftest import API_VERSION
from tests.cluster.installing import ISSUER, MODEL_KEY, RELEASE, SANDBOX_NAMESPACE
from tests.cluster.promoting import candidates, ending_of, is_held, promoting, write_suite
from tests.cluster.test_loading import NEXT_LEAP_DAY, run_now
from tests.cluster.waiting import eventually
from tests.evals.shippy.performances import PANAMA
from tests.support.model import call, fail
from tests.support.processes import ROOT

pytestmark = pytest.mark.cluster

SCENARIO = "panama-fishing-last-month"
EVALS = ROOT / "agents" / "shippy" / "evals"
CUE, GOOD = PANAMA
# It drops the last page, and reports what is left as all.
LOSES_A_PAGE = (
    r"s/^PAGE = .*/PAGE = 20/;"
    r' s/^        yield page$/        yield page if page["next"] else page | {"items": []}/;'
    r' s/matching = page.get\("count", count\)/matching = count/'
)
# It searches the bounding box of the region's outline.
SIMPLIFIES = (
    r"s|^(def pages.*)$|\1\n"
    r'    w, s, e, n = call(http, "/v1/regions/search", {"regions": query.pop("regions")})'
    r'["items"][0]["bounds"]\n'
    r'    query["geometry"] = {"type": "Polygon", "coordinates":'
    r" [[[w, s], [e, s], [e, n], [w, n], [w, s]]]}|"
)


@pytest.fixture
async def promote(model, sandboxes, add_profile, tmp_path):
    """Promotes a change to a live profile of the test's own, whose name is `promote.live`."""
    await model.cast(CUE, *GOOD)
    await model.judge(1.0)
    others = [each.name for each in EVALS.glob("scenarios/*") if each.stem != SCENARIO]
    shutil.copytree(EVALS, tmp_path / "evals", ignore=lambda *_: others)

    async def promote(*flags, **changes):
        spec = sandboxes.get(f"agentprofile/{promote.live}")["spec"] | changes
        manifest = {"apiVersion": API_VERSION, "kind": "AgentProfile", "spec": spec}
        (tmp_path / "candidate.yaml").write_text(
            yaml.safe_dump(manifest | {"metadata": {"name": promote.live}})
        )
        judge = {"MOTHERSHIP_JUDGE_URL": model.url, "MOTHERSHIP_JUDGE_KEY": MODEL_KEY}
        async with promoting(tmp_path, sandboxes, *flags, **judge) as process:
            code, said = await ending_of(process)
        return subprocess.CompletedProcess(flags, code, stderr=said)

    promote.live = add_profile(warmPool={})
    return promote


async def shows_evaluated(sandboxes, name, value):
    profile = f"agentprofile/{name}"
    await eventually(lambda: sandboxes.get(profile).get("status", {}).get("evaluated") is value)


async def test_a_good_candidate_is_hidden_while_it_is_tried_and_then_goes_live(
    promote, sandboxes, installation
):
    await shows_evaluated(sandboxes, promote.live, False)
    running = asyncio.create_task(promote(model="a-newer-model"))
    (candidate,) = await eventually(lambda: candidates(sandboxes, promote.live), 300)
    hidden = candidate["metadata"]["name"]
    async with installation.client() as user:
        offered = {agent.name: agent.model for agent in await user.agents()}
        for attempt in (user.create(hidden), user.upstream(hidden, "skylight/v1/areas")):
            with pytest.raises(Refused, match="no agent"):
                await attempt

    done = await running

    assert (hidden in offered, offered[promote.live]) == (False, "claude-opus-4-6")
    assert (done.returncode, "1 of 1 scenarios had a baseline" in done.stderr) == (0, True), (
        done.stderr
    )
    spec = sandboxes.get(f"agentprofile/{promote.live}")["spec"]
    assert (spec["model"], spec["evaluation"]["model"]) == ("a-newer-model",) * 2
    assert ("evaluators" in spec, candidates(sandboxes, promote.live)) == (False, [])
    await shows_evaluated(sandboxes, promote.live, True)
    sandboxes(
        "patch", "agentprofile", promote.live, "--type=merge", '--patch={"spec":{"model":"x"}}'
    )
    await shows_evaluated(sandboxes, promote.live, False)


@pytest.mark.parametrize(
    ("edit", "replies", "objection"),
    [
        pytest.param(LOSES_A_PAGE, None, "records is critical", id="a CLI that loses a page"),
        pytest.param(
            SIMPLIFIES, None, "boundary is critical", id="a CLI that simplifies the boundary"
        ),
        pytest.param(
            None,
            [call("shell", command="skylight fishing report"), *GOOD],
            "real_commands is critical",
            id="an invented command",
        ),
        pytest.param(None, [fail(529)], "The trial crashed", id="a crashed trial"),
    ],
)
async def test_a_regression_is_blocked_and_the_live_profile_is_unchanged(
    promote, cluster, sandboxes, model, tmp_path, edit, replies, objection
):
    before, changes = sandboxes.get(f"agentprofile/{promote.live}"), {"model": uuid.uuid4().hex}
    if edit:
        arguments = {"AGENT_IMAGE": before["spec"]["image"], "EDIT": edit}
        changes["image"] = cluster.build(
            "tests/cluster/images/faulty.Dockerfile", "faulty", arguments
        )
    await model.cast(CUE, *(replies or GOOD), model=changes["model"])

    done = await promote(**changes)

    assert (done.returncode, objection in done.stderr) == (1, True), done.stderr
    assert json.loads((tmp_path / "out/baseline/results.json").read_text())["passed"]
    (trial,) = json.loads((tmp_path / "out/results.json").read_text())["scenarios"][0]["trials"]
    assert all(mark["score"] == 1 for mark in trial["marks"] if mark["judged"])
    assert not any(mark["error"] for mark in trial["marks"])
    if edit:  # The faulty CLI must be caught by its results, and not because it broke.
        assert {call["exit_code"] for call in trial["turns"][0]["calls"] if call["command"]} == {0}
    after = sandboxes.get(f"agentprofile/{promote.live}")
    assert (after["spec"], after["metadata"]["generation"]) == (before["spec"], 1)
    assert candidates(sandboxes, promote.live) == []


async def test_for_gitops_a_pass_writes_the_file_and_leaves_the_cluster(
    promote, sandboxes, tmp_path
):
    done = await promote("--write=shippy.yaml", model="a-newer-model")

    assert done.returncode == 0, done.stderr
    assert sandboxes.get(f"agentprofile/{promote.live}")["spec"]["model"] == "claude-opus-4-6"
    assert f"namespace: {SANDBOX_NAMESPACE}" in (tmp_path / "shippy.yaml").read_text()
    sandboxes("apply", f"--filename={tmp_path / 'shippy.yaml'}")
    await shows_evaluated(sandboxes, promote.live, True)


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda s: s.name
)
async def test_a_promotion_that_is_stopped_leaves_no_candidate(
    sandboxes, add_profile, model, tmp_path, stop
):
    await write_suite(tmp_path, model)
    live = add_profile()
    before = sandboxes.get(f"agentprofile/{live}")
    (tmp_path / "candidate.yaml").write_text(yaml.safe_dump(before))

    async with promoting(tmp_path, sandboxes, "--no-compare") as process:
        await is_held(tmp_path, process)
        assert len(candidates(sandboxes, live)) == 1
        process.send_signal(stop)
        code, said = await ending_of(process)

    assert (code, candidates(sandboxes, live)) == (128 + stop, []), said
    assert sandboxes.get(f"agentprofile/{live}")["spec"] == before["spec"]


async def test_the_operator_deletes_a_candidate_whose_lease_has_run_out(sandboxes, add_profile):
    now = datetime.now(UTC)
    running, killed = add_profile(evaluators=["ana"]), add_profile(evaluators=["ana"])
    for name, since in ((running, now), (killed, now - 2 * leases.LEASE_TIME)):
        lease = {"metadata": {"annotations": leases.lease_from(since)}}
        sandboxes.patch(f"agentprofile/{name}", lease)

    await eventually(lambda: sandboxes.get(f"agentprofile/{killed}") is None)

    assert sandboxes.get(f"agentprofile/{running}")


async def test_the_scheduled_evaluation_runs_against_the_live_agent(
    installation, system, create, model
):
    await model.cast(CUE, *GOOD)
    await model.judge(1.0)
    users = yaml.safe_load((EVALS / "users.yaml").read_text())
    registered = {user: installation.register_client(claims) for user, claims in users.items()}
    clients = {user: {"id": id, "secret": secret} for user, (id, secret) in registered.items()}
    evaluation = {
        "schedule": NEXT_LEAP_DAY,
        "args": ["--only", SCENARIO],
        "tokenUrl": f"{ISSUER}/token",
        "existingSecret": {
            "name": create(system, "v1", "Secret", stringData={"eval-clients": json.dumps(clients)})
        },
    }
    values = json.dumps(installing.installed_values(system) | {"evaluation": evaluation})
    template = ("template", RELEASE, str(installing.CHART), "--show-only=templates/evaluation.yaml")
    cron_job = yaml.safe_load(installing.helm(system, *template, "--values=-", stdin=values))

    await run_now(system, create(system, "batch/v1", "CronJob", spec=cron_job["spec"]))
