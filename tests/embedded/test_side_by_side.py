"""Shippy and the ranger under one `mothership dev`."""

import shutil
import subprocess
from pathlib import Path

import pytest

from mothership import agents
from mothership.client import Client
from mothership.embedded import instance
from mothership.embedded.state import State
from mothership.errors import SetupError
from mothership.resources import AgentProfileSpec
from tests.support import processes
from tests.support.index import WHEELS
from tests.support.processes import MOTHERSHIP, clean_environment, copy_agent

TINY = {"command": ["python", str(Path(__file__).with_name("tiny_service.py"))]}
RANGERS = {"groups": ["rangers"]}


def upstream(name):
    return {"name": name, "url": "https://deployed.invalid", "paths": ["/whoami"]}


@pytest.fixture(scope="module")
def dev(tmp_path_factory, demo_folder):
    """Shippy as it ships. The ranger gains an upstream, a package and a required claim."""
    folder = tmp_path_factory.mktemp("side-by-side")
    (folder / "moonphase-1.0-py3-none-any.whl").write_bytes(WHEELS["moonphase"])
    ranger = copy_agent(
        "ranger",
        folder / "ranger",
        {"services": {"patrols": TINY}, "packages": [*agents.read("ranger").packages, "moonphase"]},
        upstreams=[upstream("patrols")],
        requiredClaim={"name": "groups", "values": ["rangers"]},
    )
    store = shutil.copytree(demo_folder, folder / "store")
    variables = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "SKYLIGHT_DB": str(store)}
    with processes.embedded(agent="shippy", beside=[ranger], variables=variables) as dev:
        yield dev


@pytest.fixture
async def both(dev):
    async with (
        dev.talk("ana", "shippy", claims=RANGERS) as shippy,
        dev.talk("ana", "ranger", claims=RANGERS) as ranger,
    ):
        yield shippy, ranger


@pytest.mark.slow
async def test_neither_agent_can_use_the_others_upstreams(both):
    shippy, ranger = both
    skylight, patrols = "/upstreams/skylight/v1/watchlists", "/upstreams/patrols/whoami"
    assert "Panamanian" in await shippy.output("skylight regions search --region panama")
    assert (await shippy.request("GET", skylight))[0] == 200
    assert await ranger.request("GET", patrols) == (200, "ana")
    for talk, path in ((ranger, skylight), (shippy, patrols)):
        status, body = await talk.request("GET", path)
        assert (status, "This agent has no upstream" in body) == (404, True)


@pytest.mark.slow
async def test_each_sandbox_has_only_its_own_agents_folder_and_packages(both):
    for talk, name, has_package in zip(both, ("shippy", "ranger"), (False, True), strict=True):
        agent = agents.read(name)
        assert await talk.output("cat /agent/SOUL.md") == agent.soul.read_text()
        assert (await talk.output("ls /agent/bin")).split() == sorted(agent.commands)
        assert set((await talk.output("ls /agent/skills")).split()) == {
            s.name for s in agent.skills
        }
        imported = await talk.command("python -c 'import moonphase'")
        assert (imported["exit_code"] == 0) == has_package


@pytest.mark.slow
async def test_the_rangers_examples_work_with_no_model(both):
    _, ranger = both
    for example in agents.read("ranger").profile.examples:
        output = await ranger.output(example.command)
        assert output.startswith("This sample is MADE UP")
        assert "(24.0 h), 9 fixes, NOT ENDED" in output
    events = (await ranger.transcript()).events
    (plot,) = [event["value"] for event in events if event.get("name") == "attachment"]
    assert (await ranger.client.read_attachment(ranger.id, plot["id"])).startswith(b"\x89PNG")


@pytest.mark.slow
async def test_the_sign_in_link_and_chat_have_the_required_claim_and_a_token_does_not(dev):
    def mothership(*arguments):
        command = [MOTHERSHIP, *arguments, f"--state={dev.state}"]
        return subprocess.check_output(command, env=clean_environment(), text=True).strip()

    async def offered(token):
        async with Client(dev.url, token) as client:
            return {agent.name for agent in await client.agents()}

    link = next(line for line in dev.process.stdout if line.startswith("Sign in"))
    assert await offered(link.strip().partition("#token=")[2]) == {"ranger", "shippy"}
    assert await offered(mothership("token", "dev")) == {"shippy"}
    assert mothership("chat", "--agent=ranger", "!ls /agent/bin") == "collars"


def test_one_token_meets_every_agents_claim():
    needs = [("groups", ["a", "b"]), ("groups", ["c"]), ("realm.roles", ["d"]), ("groups", ["a"])]
    profiles = [
        AgentProfileSpec(image="x", required_claim={"name": name, "values": values})
        for name, values in needs
    ]
    found = instance.required_claims([*profiles, AgentProfileSpec(image="x")])
    assert found == {"groups": ["a", "c"], "realm.roles": "d"}
    assert all(profile.admits(found) for profile in profiles)


@pytest.mark.slow
async def test_services_of_the_same_name_stay_apart(tmp_path):
    """Each serves its own state folder, where the test puts its agent's name."""
    serve = 'exec python3 -m http.server -b "$HOST" -d "$STATE_DIRECTORY" "$PORT"'
    contents = {"services": {"files": {"command": ["sh", "-c", serve]}}}
    names = ("shippy", "ranger")
    first, second = (
        copy_agent(name, tmp_path / name, contents, upstreams=[upstream("files")]) for name in names
    )
    with processes.embedded(agent=first, beside=[second]) as dev:
        for name in names:
            (dev.state / "services" / name / "files" / "whoami").write_text(name)
        for name in names:
            async with dev.talk(agent=name) as talk:
                assert await talk.request("GET", "/upstreams/files/whoami") == (200, name)


async def test_two_agents_cannot_share_a_name(tmp_path):
    twins = agents.read("ranger"), agents.read(copy_agent("ranger", tmp_path / "twin"))
    with pytest.raises(SetupError, match="twin are both named 'ranger'"):
        async with instance.running(State(tmp_path / "state"), *twins, port=0):
            pass
