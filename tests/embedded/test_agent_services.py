"""The `services` of agent.yaml, under a real `mothership dev`."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from mothership.embedded.state import State
from tests.support.index import WHEELS, build_wheel
from tests.support.installation import Installation
from tests.support.processes import MOTHERSHIP, clean_environment, copy_shippy, embedded
from tests.support.talking import eventually

TINY = ["python", str(Path(__file__).with_name("tiny_service.py"))]


@pytest.fixture
def start(tmp_path):
    """Starts an instance with one service, by default `tiny`, for each command."""
    with contextlib.ExitStack() as stack:

        def start(tiny, variables=None, **others):
            services = {name: {"command": each} for name, each in {"tiny": tiny, **others}.items()}
            upstreams = [
                {"name": name, "url": "https://deployed.invalid", "paths": ["/whoami"]}
                for name in services
            ]
            copy_shippy(tmp_path / "agent", {"services": services}, upstreams=upstreams)
            process = subprocess.Popen(
                [MOTHERSHIP, "dev", "--port=0", "--state=state", "--agent=agent"],
                cwd=tmp_path,
                env=clean_environment(TMPDIR=str(tmp_path), **variables or {}),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        yield start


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


async def test_each_service_is_the_upstream_of_its_name_and_can_verify_the_user(start, tmp_path):
    installation = when_ready(start(TINY, other=TINY), tmp_path)
    async with installation.talk("ana") as talk:
        for name in ("tiny", "other"):
            assert await talk.request("GET", f"/upstreams/{name}/whoami") == (200, "ana")
        assert (await talk.request("GET", "/upstreams/tiny/admin"))[0] == 403


def test_a_service_gets_the_users_environment_and_folder_but_no_key(start, tmp_path):
    keys = ("MOTHERSHIP_MODEL_KEY", "mothership_model_key", "ANTHROPIC_API_KEY")
    dev = start(TINY, {"TIDE_DB": "tides", "HOST": "laptop"} | dict.fromkeys(keys, "decoy"))
    started, url = how_it_started(dev), when_ready(dev, tmp_path).url

    own = tmp_path / "state" / "services" / "shippy" / "tiny"
    expected = {
        "TIDE_DB": "tides",
        "HOST": "127.0.0.1",
        "OIDC_ISSUER": f"{url}/oidc",
        "OIDC_AUDIENCE": "mothership",
        "PUBLIC_URL": url,
        "STATE_DIRECTORY": str(own),
    }
    assert started["environment"].items() >= expected.items()
    assert "decoy" not in started["environment"].values()
    assert (started["cwd"], own.stat().st_mode & 0o777) == (str(tmp_path), 0o700)


def test_a_program_is_looked_for_beside_python_and_then_on_the_path(start, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("python", "only-on-path"):
        (tmp_path / "bin" / name).write_text("#!/bin/sh\nexit 9\n")
        (tmp_path / "bin" / name).chmod(0o755)
    dev = start(TINY, {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}, other=["only-on-path"])
    assert Path(how_it_started(dev)["python"]).parent == Path(sys.executable).parent
    assert "The service other exited with code 9" in dev.stderr.read()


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
def test_a_service_that_does_not_start_fails_the_instance(start, command, causes):
    dev = start(TINY, other=command)
    output, errors = dev.communicate()
    assert (dev.returncode, output, "Traceback" in errors) == (1, "", False)
    assert [cause for cause in causes if cause not in errors] == []


async def test_a_later_death_is_reported_and_the_instance_goes_on(start, tmp_path):
    dev = start(TINY)
    started, installation = how_it_started(dev), when_ready(dev, tmp_path)
    os.kill(started["pids"][0], signal.SIGKILL)
    assert "killed by signal 9" in next_line(dev.stderr, "The service tiny")
    async with installation.talk() as talk:
        assert (await talk.request("GET", "/upstreams/tiny/whoami"))[0] == 502


def test_until_its_service_listens_an_instance_is_not_ready_and_says_why(start):
    url = how_it_started(start([*TINY, "slow"]))["environment"]["PUBLIC_URL"]
    for answer in (httpx.get(f"{url}/healthz"), httpx.post(f"{url}/v1/conversations")):
        assert answer.status_code == 503
        assert "still starting its service tiny" in answer.json()["detail"]


@pytest.mark.parametrize("manner", ["prompt", "slow", "stubborn"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
async def test_a_service_and_its_children_end_with_the_instance(start, tmp_path, manner, ending):
    dev = start([*TINY, manner])
    pids = how_it_started(dev)["pids"]
    if manner != "slow":
        when_ready(dev, tmp_path)
    assert all(map(is_alive, pids))

    os.killpg(dev.pid, ending)

    await all_end(pids)
    if ending == signal.SIGINT:
        farewell = "" if manner == "stubborn" else "tiny: stopped in good order\n"
        assert (dev.wait(), dev.stderr.read()) == (0, farewell)
