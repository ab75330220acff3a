"""The `services` of agent.yaml, under a real `mothership dev`."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from mothership import agents
from mothership.embedded import instance
from mothership.embedded.state import State
from mothership.errors import SetupError
from tests.support.index import WHEELS, build_wheel
from tests.support.installation import Installation
from tests.support.processes import MOTHERSHIP, clean_environment, copy_shippy, embedded
from tests.support.talking import eventually

TINY = ["python", str(Path(__file__).with_name("tiny_service.py"))]
KEYS = ("MOTHERSHIP_MODEL_KEY", "mothership_model_key", "ANTHROPIC_API_KEY")


def write_agent(folder, **commands):
    """An agent with one service for each command."""
    services = {name: {"command": each} for name, each in commands.items()}
    upstreams = [
        {"name": name, "url": "https://deployed.invalid", "paths": ["/whoami"]} for name in services
    ]
    return copy_shippy(folder / "agent", {"services": services}, upstreams=upstreams)


@contextlib.contextmanager
def started(folder, variables=None, **commands):
    write_agent(folder, **commands)
    with subprocess.Popen(
        [MOTHERSHIP, "dev", "--port=0", "--state=state", "--agent=agent"],
        cwd=folder,
        env=clean_environment(TMPDIR=str(folder), **variables or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


async def run_in_this_process(folder, **commands):
    """For an instance that never gets ready. It saves starting `mothership dev`."""
    agent = agents.read(write_agent(folder, **commands))
    async with instance.running(State(folder / "state"), agent, port=0):
        pytest.fail("The instance has started.")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """An instance with three services. One test kills `doomed`."""
    folder = tmp_path_factory.mktemp("services")
    variables = {"TIDE_DB": "tides", "HOST": "laptop"} | dict.fromkeys(KEYS, "decoy")
    with started(folder, variables, tiny=TINY, other=TINY, doomed=TINY) as dev:
        tiny, _, doomed = (how_it_started(dev) for _ in range(3))
        installation = when_ready(dev, folder)
        yield SimpleNamespace(
            dev=dev, folder=folder, installation=installation, tiny=tiny, doomed=doomed
        )


def next_line(stream, start):
    return next(line for line in stream if line.startswith(start))


def how_it_started(dev):
    return json.loads(next_line(dev.stderr, "tiny: {").removeprefix("tiny:"))


def when_ready(dev, folder):
    next_line(dev.stdout, "Mothership is running")
    state = State(folder / "state")
    return Installation(state.instance().url, state.issuer(), outside_url="")


def is_alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


async def all_end(pids):
    async def none_alive():
        return not any(map(is_alive, pids))

    await eventually(none_alive)


async def test_each_service_is_the_upstream_of_its_name_and_can_verify_the_user(shared):
    async with shared.installation.talk("ana") as talk:
        for name in ("tiny", "other"):
            assert await talk.request("GET", f"/upstreams/{name}/whoami") == (200, "ana")
        assert (await talk.request("GET", "/upstreams/tiny/admin"))[0] == 403


def test_a_service_gets_the_users_environment_and_folder_but_no_key(shared):
    url, own = shared.installation.url, shared.folder / "state" / "services" / "shippy" / "tiny"
    expected = {
        "TIDE_DB": "tides",
        "HOST": "127.0.0.1",
        "OIDC_ISSUER": f"{url}/oidc",
        "OIDC_AUDIENCE": "mothership",
        "PUBLIC_URL": url,
        "STATE_DIRECTORY": str(own),
    }
    assert shared.tiny["environment"].items() >= expected.items()
    assert "decoy" not in shared.tiny["environment"].values()
    assert (shared.tiny["cwd"], own.stat().st_mode & 0o777) == (str(shared.folder), 0o700)


async def test_a_later_death_is_reported_and_the_instance_goes_on(shared):
    os.kill(shared.doomed["pids"][0], signal.SIGKILL)
    assert "killed by signal 9" in next_line(shared.dev.stderr, "The service doomed")
    async with shared.installation.talk() as talk:
        assert (await talk.request("GET", "/upstreams/doomed/whoami"))[0] == 502


@pytest.mark.slow
def test_a_program_is_looked_for_beside_python_and_then_on_the_path(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("python", "only-on-path"):
        (tmp_path / "bin" / name).write_text("#!/bin/sh\nexit 9\n")
        (tmp_path / "bin" / name).chmod(0o755)
    path = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    with started(tmp_path, path, tiny=TINY, other=["only-on-path"]) as dev:
        assert Path(how_it_started(dev)["python"]).parent == Path(sys.executable).parent
        errors = dev.stderr.read()
        assert (dev.wait(), dev.stdout.read(), "Traceback" in errors) == (1, "", False)
    assert "The service other exited with code 9" in errors


GAUGE = """
import http.server, os, pathlib, sys
from moonphase import FULL

def main():
    if sys.argv[1] == "erase":
        return print("erased", sys.argv[2], FULL)
    os.chdir(os.environ["STATE_DIRECTORY"])
    pathlib.Path("phase").write_text(str(FULL))
    address = os.environ["HOST"], int(os.environ["PORT"])
    http.server.HTTPServer(address, http.server.SimpleHTTPRequestHandler).serve_forever()
"""


@pytest.mark.slow
async def test_a_service_and_its_erase_command_get_its_packages_and_a_sandbox_does_not(tmp_path):
    gauge = build_wheel("gauge", GAUGE, "moonphase", script=True)
    for name, wheel in {"gauge": gauge, "moonphase": WHEELS["moonphase"]}.items():
        (tmp_path / f"{name}-1.0-py3-none-any.whl").write_bytes(wheel)
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    service = {"command": ["gauge", "serve"], "erase": ["gauge", "erase"], "packages": ["gauge"]}
    upstream = {"name": "gauge", "url": "https://deployed.invalid", "paths": ["/phase"]}
    agent = copy_shippy(tmp_path / "agent", {"services": {"gauge": service}}, upstreams=[upstream])

    with embedded(agent=agent, variables=pip, home=tmp_path) as dev:
        async with dev.talk() as talk:
            assert await talk.request("GET", "/upstreams/gauge/phase") == (200, "41")
            assert (await talk.command("python -c 'import moonphase'"))["exit_code"] == 1
    (folder,) = dev.state.glob("packages-*")
    shutil.rmtree(folder)  # So `erase` has to install them again.

    erase = [MOTHERSHIP, "erase", "--yes", f"--state={dev.state}", "ana"]
    assert b"erased ana 41" in subprocess.check_output(erase, env=clean_environment(**pip))


@pytest.mark.parametrize(
    ("command", "causes"),
    [
        ([*TINY, "failing"], ["tide table is missing", "service other exited with code 1 while"]),
        (["sh", "-c", "kill -9 $$"], ["service other was killed by signal 9 while"]),
        (["true"], ["service other exited with code 0 while"]),
        (["no-such-program"], ["service other needs the program 'no-such-program'"]),
    ],
)
def test_a_service_that_does_not_start_fails_the_instance(tmp_path, capfd, command, causes):
    with pytest.raises(SetupError) as failure:
        # As in `mothership dev`. The tests' uvloop cannot start a process in a given group.
        asyncio.run(run_in_this_process(tmp_path, tiny=TINY, other=command))
    errors = f"{capfd.readouterr().err}{failure.value}"
    assert "Traceback" not in errors
    assert [cause for cause in causes if cause not in errors] == []


def assert_is_not_ready_and_says_why(url):
    for answer in (httpx.get(f"{url}/healthz"), httpx.post(f"{url}/v1/conversations")):
        assert answer.status_code == 503
        assert "still starting its service tiny" in answer.json()["detail"]


@pytest.mark.parametrize("manner", ["prompt", "slow", "stubborn"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
@pytest.mark.slow
async def test_a_service_and_its_children_end_with_the_instance(tmp_path, manner, ending):
    with started(tmp_path, tiny=[*TINY, manner]) as dev:
        tiny = how_it_started(dev)
        if manner == "slow":
            assert_is_not_ready_and_says_why(tiny["environment"]["PUBLIC_URL"])
        else:
            when_ready(dev, tmp_path)
        assert all(map(is_alive, tiny["pids"]))

        os.killpg(dev.pid, ending)

        await all_end(tiny["pids"])
        if ending == signal.SIGINT:
            farewell = "" if manner == "stubborn" else "tiny: stopped in good order\n"
            assert (dev.wait(), dev.stderr.read()) == (0, farewell)
