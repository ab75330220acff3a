"""`mothership erase` reaches sandboxes and agents' services, or says what remains."""

import asyncio
import subprocess

import pytest
import yaml

from mothership.embedded.state import Instance, KnownUpstream, State
from skylight_api.scope import Owner
from skylight_api.store import Store
from skylight_api.store.disk import ACCOUNT
from tests.maritime.live.conftest import KEY, SECRET
from tests.maritime.live.mock import Skylight
from tests.maritime.support import serving_in_thread
from tests.support import processes
from tests.support.processes import MOTHERSHIP, ROOT, clean_environment

SKYLIGHT = "/v1/agents/shippy/upstreams/skylight"


def erase(state, *arguments):
    command = [MOTHERSHIP, "erase", "--yes", f"--state={state}", *arguments]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True)


@pytest.mark.slow
async def test_one_command_erases_a_user_of_shippy_everywhere_and_nobody_else(tmp_path):
    """The store is named only in the environment of `mothership dev`."""
    store = Store(tmp_path)
    with serving_in_thread(Skylight({SECRET}).app()) as live:
        variables = {"SKYLIGHT_DB": str(tmp_path), "SKYLIGHT_TOKEN_KEY": KEY}
        variables["SKYLIGHT_LIVE_URL"] = f"{live}/graphql"
        with processes.embedded(agent="shippy", variables=variables) as shippy:
            for user in ("-ana", "ben"):
                async with shippy.http(shippy.token(user)) as http:
                    linked = await http.put(f"{SKYLIGHT}/v1/account", json={"token": SECRET})
                    saved = await http.post(f"{SKYLIGHT}/v1/watchlists/add", json={"name": "Mine"})
                    assert (linked.status_code, saved.status_code) == (200, 200)
            sockets = State(shippy.state).instance().sandbox_sockets
            async with shippy.talk("-ana") as talk:
                await talk.command("true")
                before = set(sockets.glob("sbx-*"))
                done = await asyncio.to_thread(erase, shippy.state, "--", "-ana")
                assert len(before - set(sockets.glob("sbx-*"))) == 1
            mistyped = await asyncio.to_thread(erase, shippy.state, "Ben")

    assert done.returncode == 0, done.stderr
    for said in ("conversations: 1", "1 watch list", "1 linked Skylight account"):
        assert said in done.stdout
    assert not store.partition(Owner("user", "-ana")).folder.exists()
    assert store.partition(Owner("user", "ben")).find(ACCOUNT)
    assert (mistyped.returncode, "Nothing is stored about 'Ben'" in mistyped.stderr) == (1, True)


@pytest.fixture
def state(tmp_path):
    state = State(tmp_path / "state")
    with state.locked():
        state.publish(Instance(url="", issuer=""))
    return state


def remember(state, **commands):
    state.remember(
        KnownUpstream(agent="tides", name=name, erase=command, directory=state.folder)
        for name, command in commands.items()
    )


def test_each_service_that_was_not_erased_is_named_and_the_others_are_still_erased(state):
    remember(state, broken=["sh", "-c", "echo disk is full >&2; exit 9"], silent=None)
    remember(state, gone=["no-such-program"], stateless=[], good=["sh", "-c", "echo >erased.$0"])
    (state.services_folder / "tides" / "earlier").mkdir(parents=True)
    left = ["broken", "silent", "gone", "earlier"]

    done = erase(state.folder, "ana")
    skipping = erase(state.folder, "ana", *(f"--skip={name}" for name in left))

    remains = [line for line in done.stderr.splitlines() if line.startswith("- ")]
    assert [line.split()[4] for line in remains] == left
    assert "code 9. disk is full" in remains[0]
    assert (state.folder / "erased.ana").exists()
    assert (done.returncode, skipping.returncode) == (1, 0)


def test_the_demos_store_is_erased_and_a_store_that_is_away_is_named(state, tmp_path):
    contents = yaml.safe_load((ROOT / "agents/shippy/agent.yaml").read_text())
    remember(state, skylight=contents["services"]["skylight"]["erase"])
    folder = state.services_folder / "tides" / "skylight"
    partition = Store(folder / "beside-demo").partition(Owner("user", "ana"))
    partition.folder.mkdir(parents=True)
    partition.put(ACCOUNT, b"sealed")
    (folder / "served-stores").write_text(f"{tmp_path}/unmounted\n")

    done = erase(state.folder, "ana")

    assert not partition.folder.exists()
    assert done.returncode == 1
    assert f"The store {tmp_path}/unmounted was served once" in done.stderr
