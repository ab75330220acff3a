"""The distribution is complete: installed far from the checkout, it does what the checkout does.

The tests share one environment, with the platform's dependencies only, and one home folder. So
whichever starts Shippy first has `mothership dev` install the rest.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import platformdirs
import pytest

from mothership import agents
from mothership.embedded import packages
from tests.support import processes
from tests.support.model import call, say
from tests.support.processes import ROOT, clean_environment

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

PINS = ROOT / "constraints.txt"
MARITIME = {"duckdb", "matplotlib", "numpy", "pandas", "pyarrow", "scipy", "shapely"}
IMPORT_THE_PLATFORM = """
import importlib, pkgutil, sys, agent_runtime, mothership
for package in (agent_runtime, mothership):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__") and ".harbor." not in module.name:
            importlib.import_module(module.name)
print(*sys.modules)
"""


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the checkout as it is now, with the changes that are not committed."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}/.git", "-c", "user.name=Test", "-c", "user.email=test@test"]
    run("git", "init", "--quiet", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=Snapshot", cwd=ROOT)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """uv links the dependencies from its cache, and the bytecode is this environment's."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    install = ["scripts/install-python", f"--python={folder}/bin/python", f"--constraint={PINS}"]
    run(*install, "--requirement=pyproject.toml", cwd=ROOT)
    ours, theirs = Path(sysconfig.get_path("purelib")), site_packages(folder)
    for cache in ours.rglob("__pycache__"):
        if (theirs / cache.parent.relative_to(ours)).is_dir():
            shutil.copytree(cache, theirs / cache.relative_to(ours), dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


def site_packages(venv):
    return next(venv.glob("lib/python*/site-packages"))


def from_git(repository):
    return f"git+{repository.as_uri()}"


def from_wheel(repository):
    """Built from the source distribution, so that is complete too."""
    run(sys.executable, "-m", "build", "--installer=uv", "--outdir", repository / "dist", ROOT)
    (wheel,) = (repository / "dist").glob("*.whl")
    return wheel


@pytest.fixture(scope="module", params=[from_git, from_wheel])
def scripts(request, repository, venv):
    """The environment's folder of commands, with Mothership installed from one of the sources."""
    pip = [venv / "bin" / "python", "-m", "pip", "--quiet"]
    run(*pip, "install", f"--constraint={PINS}", request.param(repository), cwd=venv)
    yield venv / "bin"
    run(*pip, "uninstall", "--yes", "mothership", cwd=venv)


@pytest.mark.parametrize("scripts", [from_git], indirect=True)
def test_the_platform_alone_has_and_imports_no_maritime_library(scripts, venv):
    extra = {re.match(r"[\w-]+", line)[0] for line in packages.expand(["mothership[maritime]"])}
    installed = packages.installed_in([site_packages(venv)])
    # The platform's own dependencies bring these two.
    assert installed.keys() & (MARITIME | extra) <= {"rich", "tzdata"}

    modules = run(scripts / "python", "-I", "-c", IMPORT_THE_PLATFORM).split()

    assert "mothership.operator.main" in modules
    assert {name.partition(".")[0] for name in modules} & {*MARITIME, "skylight_api"} == set()


def test_skylight_api_says_what_to_install(scripts, tmp_path):
    command = [scripts / "skylight-api", "loads", f"--db={tmp_path}", "--public"]
    result = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "pip install '.[maritime]'" in result.stderr


def test_the_template_and_the_ranger_are_bundled(scripts, tmp_path):
    for arguments in (["new", "tides"], ["check", "tides"], ["check", "ranger"]):
        run(scripts / "mothership", "agent", *arguments, cwd=tmp_path)


async def test_an_installed_mothership_runs_its_bundled_agent(scripts, home):
    pip_settings = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    pip_settings |= {"PIP_CONSTRAINT": str(PINS), "PIP_COMPILE": "0"}
    pip_settings.setdefault("PIP_CACHE_DIR", platformdirs.user_cache_dir("pip"))
    if list(home.glob("state/packages-*")):  # A later start needs no index.
        pip_settings["PIP_NO_INDEX"] = "1"
    mothership = scripts / "mothership"

    with processes.embedded(
        executable=mothership, agent="shippy", home=home, variables=pip_settings
    ) as embedded:
        state = f"--state={embedded.state}"
        answer = run(mothership, "chat", state, '!python -c "print(6*7)"', env=clean_environment())
        marker = await embedded.model.script(
            call("shell", command="pip install -q tidetable && ls /agent/skills"), say("Done.")
        )
        async with embedded.http() as http:
            (script,) = re.findall(r'src="(/assets/[^"]+)"', (await http.get("/")).text)
            assert len((await http.get(script)).raise_for_status().content) > 100_000
        async with embedded.talk("ana") as talk:
            assert b"<!doctype html>" in await talk.client.report(talk.id)
            turn = await talk.ask(marker)
            regions = await talk.output("skylight regions search --region panama")
            await talk.output("python -c 'import matplotlib, pandas, shapely'")
        async with embedded.http(embedded.token("ana")) as http:
            watchlists = "/v1/agents/shippy/upstreams/skylight/v1/watchlists"
            (await http.post(f"{watchlists}/add", json={"name": "Mine"})).raise_for_status()
    erased = run(mothership, "erase", "--yes", state, "ana", env=clean_environment())

    assert answer == "42\n"
    (listing,) = turn.results
    assert set(listing["output"].split()) == {each.name for each in agents.read("shippy").skills}
    assert "Panamanian Exclusive" in regions
    assert turn.text == "Done."
    assert "1 watch list" in erased
