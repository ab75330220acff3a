"""The `packages` of agent.yaml, of which embedded mode installs only what is missing."""

import json
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement

from mothership import agents
from mothership.embedded import packages
from mothership.errors import SetupError
from tests.support.index import WHEELS, build_wheel
from tests.support.processes import ROOT
from tests.support.rig import open_rig


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """All that pip can find."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    (folder / "moonphase-1.0-py3-none-any.whl").write_bytes(WHEELS["moonphase"])
    (folder / "tenacity-1.0-py3-none-any.whl").write_bytes(build_wheel("tenacity", "OLD = True"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


@pytest.fixture
def installed(tmp_path):
    described = {
        "Tide_Table": ["moon>=1", 'chart; extra == "plot"', 'moon; extra == "sky"'],
        "moon": ["tide-table"],
        "broken": ["moon>=3"],
        "editable": [],
    }
    for name, requirements in described.items():
        info = tmp_path / "site" / f"{name}-2.0.dist-info"
        info.mkdir(parents=True)
        lines = [f"Name: {name}", "Version: 2.0", *(f"Requires-Dist: {r}" for r in requirements)]
        (info / "METADATA").write_text("\n".join(lines))
        origin = {"dir_info": {"editable": name == "editable"}}
        (info / "direct_url.json").write_text(json.dumps(origin))
    return packages.installed_in([tmp_path / "site"])


@pytest.mark.parametrize(
    ("requirement", "satisfied"),
    [
        ("tide-table", True),
        ("TIDE.table >=1.5, <3", True),
        ("tide-table[sky]", True),
        ("absent; python_version < '3'", True),
        ("absent", False),
        ("tide-table==1.0", False),
        ("tide-table[plot]", False),
        ("tide-table @ file:///tide_table-2.0-py3-none-any.whl", False),
        ("wheels/tide_table-2.0-py3-none-any.whl", False),
        ("broken", False),
        ("editable", False),
    ],
)
def test_what_counts_as_already_there(installed, requirement, satisfied):
    assert packages.is_satisfied(requirement, installed) == satisfied


def test_shippy_needs_nothing_installed(tmp_path):
    shippy = agents.read("shippy")
    for requirements in (shippy.packages, shippy.services["skylight"].packages):
        assert packages.provide(requirements, tmp_path) is None


def test_an_extra_of_mothership_stands_for_its_list():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = ["moonphase", *project["optional-dependencies"]["maritime"]]
    expanded = packages.expand(["moonphase", "Mothership[maritime]", "mothership"])
    assert set(map(Requirement, expanded)) == set(map(Requirement, listed))


def test_a_package_named_mothership_never_comes_from_an_index(tmp_path, wheels):
    (wheels / "mothership-1.0-py3-none-any.whl").write_bytes(build_wheel("mothership", ""))
    (wheels / "addon-1.0-py3-none-any.whl").write_bytes(build_wheel("addon", "", "mothership"))
    with pytest.raises(SetupError, match="cannot be installed"):
        packages.provide(["addon"], tmp_path)


def test_only_what_is_missing_is_installed_and_only_once(tmp_path, wheels):
    folder = packages.provide(["httpx", "moonphase"], tmp_path)
    assert [path.name for path in folder.glob("*.dist-info")] == ["moonphase-1.0.dist-info"]
    (wheels / "moonphase-1.0-py3-none-any.whl").unlink()
    assert packages.provide(["httpx", "moonphase"], tmp_path) == folder


def test_a_folder_is_replaced_when_the_environment_changes(tmp_path, installed, monkeypatch):
    (another_agents := tmp_path / "packages-other").mkdir()
    old = packages.provide(["moonphase"], tmp_path)
    monkeypatch.setattr(packages, "site_folders", lambda: [tmp_path / "site"])
    new = packages.provide(["moonphase"], tmp_path)
    assert new != old
    assert set(tmp_path.glob("packages-*")) == {new, another_agents}


def test_a_dependency_cannot_replace_one_of_the_environments_packages(tmp_path, wheels, capfd):
    (wheels / "dated-1.0-py3-none-any.whl").write_bytes(build_wheel("dated", "", "tenacity<2"))
    with pytest.raises(SetupError, match="cannot be installed"):
        packages.provide(["dated"], tmp_path)
    assert "conflict" in capfd.readouterr().err
    assert list(tmp_path.iterdir()) == [wheels]


async def test_a_sandbox_has_each_package_in_the_version_that_the_agent_names(tmp_path):
    (tmp_path / "state").mkdir()
    contents = {"packages": ["httpx", "moonphase", "tenacity==1.0"]}
    program = (
        "import httpx, moonphase, tenacity as t; print(httpx.__version__, moonphase.FULL, t.OLD)"
    )
    async with open_rig(tmp_path, f"sqlite:///{tmp_path}/db", contents=contents) as rig:
        async with (await rig.broker()).talk() as talk:
            assert await talk.output(f"python -c '{program}'") == f"{version('httpx')} 41 True\n"
