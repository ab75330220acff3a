"""The chart on its own values: a user's question, and a promotion while users come and go."""

import asyncio
import json
import sys
import uuid

import pytest
import yaml

from mothership.embedded.issuer import AUDIENCE
from mothership.evals.scenarios import DEFAULT_USER
from mothership.sandboxes import is_from_pool
from tests.cluster import installing, releases
from tests.cluster.installing import ISSUER, MODEL_KEY, NAMESPACE, OUTSIDE
from tests.cluster.kubectl import Kubectl
from tests.cluster.promoting import candidates, ending_of, is_held, promoting, write_suite
from tests.cluster.test_loading import MMSI, POSITIONS
from tests.cluster.waiting import eventually
from tests.support.model import call, say

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

NAME = "mothership-default"
SERVER_SIDE = "--server-side=true"  # Helm's own default, which the test equipment turns off.

PLUGIN = """\
import json, pathlib, sys
status = {"token": pathlib.Path(sys.argv[1]).read_text()}
print(json.dumps({"apiVersion": sys.argv[2], "kind": "ExecCredential", "status": status}))
"""


@pytest.fixture(scope="module")
def values(cluster):
    """Only what the test node forces: the images, the issuer and the model."""
    built = installing.installed_values(Kubectl(cluster, NAMESPACE))
    return {
        "image": built["image"],
        "profiles": {"shippy": {"image": built["profiles"]["shippy"]["image"]}},
        "oidc": {"issuer": ISSUER, "audience": AUDIENCE},
        "model": {"url": f"{OUTSIDE}/model", "key": MODEL_KEY},
    }


@pytest.fixture(scope="module")
def its_sandboxes(cluster, values):
    system = Kubectl(cluster, NAMESPACE)
    for _ in ("database", "maritime store"):
        releases.add_volume(system)
    with releases.installed(system, NAME, values, SERVER_SIDE) as its_sandboxes:
        yield its_sandboxes


@pytest.fixture
async def release(system, installation, its_sandboxes):
    async with releases.serving(system, installation, NAME) as release:
        yield release


async def has_a_warm_sandbox(its_sandboxes):
    def look():
        return its_sandboxes.get("agentprofile/shippy").get("status", {}).get("warm")

    await eventually(look, 180)


async def test_shippy_answers_a_question_through_the_skylight_command(
    system, release, its_sandboxes, model
):
    user = f"ana-{uuid.uuid4().hex}"
    load = f"cat >/tmp/a.csv && skylight-api load --db /data --owner user:{user} /tmp/a.csv"
    system("exec", "-i", f"deployment/{NAME}-skylight", "--", "sh", "-c", load, stdin=POSITIONS)
    question = f"How many positions did {MMSI} report on 1 March 2024? ({user})"
    search = f"skylight tracks search --mmsi {MMSI} --from 2024-03-01 --to 2024-03-01"
    # The scripted model takes its figure from the command's output.
    await model.cast(question, call("shell", command=search), say("It reported {{count}}."))
    await has_a_warm_sandbox(its_sandboxes)

    async with release.talk(user) as talk:
        run = await talk.ask(question)
        (trace,) = await talk.client.runs(talk.id)

    assert (run.outcome, run.text) == ("success", "It reported 3."), run.events
    assert is_from_pool(trace.sandbox)


@pytest.fixture
def short_login(cluster, create, its_sandboxes, tmp_path):
    """A kubeconfig whose exec plugin gives tokens that `short_login.expire()` ends."""
    account = create(its_sandboxes, "v1", "ServiceAccount")
    verbs = "--verb=get,list,create,update,delete"
    its_sandboxes("create", "role", account, verbs, "--resource=agentprofiles")
    subject = f"--serviceaccount={its_sandboxes.namespace}:{account}"
    its_sandboxes("create", "rolebinding", account, f"--role={account}", subject)
    token_file, version = tmp_path / "token", "client.authentication.k8s.io/v1"
    plugin = {"command": sys.executable, "args": ["-c", PLUGIN, str(token_file), version]}
    config = json.loads(its_sandboxes("config", "view", "--minify", "--flatten", "--output=json"))
    config["users"][0]["user"] = {
        "exec": plugin | {"apiVersion": version, "interactiveMode": "Never"}
    }

    class Login:
        kubeconfig = tmp_path / "kubeconfig"

        def issue(self):
            """Issues a token bound to a Secret. It lasts ten minutes, or until that is deleted."""
            self.secret = create(its_sandboxes, "v1", "Secret")
            bound = ("--bound-object-kind=Secret", f"--bound-object-name={self.secret}")
            token_file.write_text(its_sandboxes("create", "token", account, *bound))

        async def expire(self):
            its_sandboxes("delete", "secret", self.secret)
            who = ("kubectl", f"--kubeconfig={self.kubeconfig}", "auth", "whoami")
            await eventually(lambda: "Unauthorized" in cluster.run(*who).stderr)
            self.issue()

    login = Login()
    login.kubeconfig.write_text(yaml.safe_dump(config))
    login.issue()
    return login


async def test_promote_succeeds_while_users_claim_warm_sandboxes_and_an_upgrade_keeps_it(
    system, release, its_sandboxes, installation, model, values, short_login, tmp_path
):
    async def converse():
        await has_a_warm_sandbox(its_sandboxes)
        async with release.talk() as talk:
            assert (await talk.ask(await model.script(say("Aye.")))).text == "Aye."
            (trace,) = await talk.client.runs(talk.id)
        return trace

    async def keep_conversing():
        while process.returncode is None:
            await converse()

    await write_suite(tmp_path, model)
    printed = its_sandboxes("get", "agentprofile/shippy", "--output=yaml")
    edited = printed.replace("\n  model: claude-opus-4-6\n", "\n  model: a-newer-model\n")
    (tmp_path / "candidate.yaml").write_text(edited)
    id, secret = installation.register_client({})
    variables = {
        "KUBECONFIG": str(short_login.kubeconfig),
        "MOTHERSHIP_URL": release.url,
        "MOTHERSHIP_EVAL_TOKEN_URL": f"{installation.outside_url}/issuer/token",
        "MOTHERSHIP_EVAL_CLIENTS": json.dumps({DEFAULT_USER: {"id": id, "secret": secret}}),
    }

    async with promoting(tmp_path, its_sandboxes, **variables) as process:
        await is_held(tmp_path, process)
        await short_login.expire()
        during = await converse()
        (tmp_path / "held").unlink()
        (code, said), _ = await asyncio.gather(ending_of(process), keep_conversing())

    assert (code, "Promoted shippy." in said) == (0, True), said
    assert candidates(its_sandboxes, "shippy") == []
    assert (is_from_pool(during.sandbox), during.origin.model) == (True, "claude-opus-4-6")

    changed = values | {"profiles": {"shippy": values["profiles"]["shippy"] | {"examples": []}}}
    options = ("--skip-crds", "--no-hooks", SERVER_SIDE)
    installing.install_release(system, NAME, changed, *options)

    assert its_sandboxes.get("agentprofile/shippy")["spec"]["examples"] == []
    await eventually(lambda: its_sandboxes.get("agentprofile/shippy")["status"]["evaluated"])
    assert (await converse()).origin.model == "a-newer-model"
