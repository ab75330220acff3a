"""`mothership agent new` and `mothership agent check`."""

import subprocess
import sys

import pytest
import skills_ref
import yaml

from agent_runtime import protocol
from agent_runtime.agent_folder import read_skills
from mothership import agents
from mothership.agents.scaffolding import scaffold
from mothership.cli.agent import check_folder
from mothership.errors import SetupError
from tests.support import processes
from tests.support.model import call, say
from tests.support.processes import MOTHERSHIP, ROOT, clean_environment

SKILL = "skills/describe-files/SKILL.md"
SCENARIO = "evals/scenarios/counts-lines.yaml"
NAMED = "name: describe-files\n"
DESCRIBED = f"{NAMED}description: Lists files.\n"


def run(*command):
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True)


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def problems(folder):
    try:
        check_folder(folder)
    except SetupError as error:
        return str(error).replace(f"{folder}/", "").splitlines()
    return []


@pytest.fixture
def folder(tmp_path):
    scaffold(tmp_path / "tides")
    return tmp_path / "tides"


@pytest.mark.slow
async def test_a_new_agent_passes_the_check_and_runs(tmp_path):
    folder = tmp_path / "Tide_Guide"
    assert run(MOTHERSHIP, "agent", "new", folder).returncode == 0
    assert run(MOTHERSHIP, "agent", "check", folder).returncode == 0
    with processes.embedded(agent=folder) as dev:
        marker = await dev.model.script(call("shell", command="cat /agent/SOUL.md"), say("Done."))
        async with dev.talk(agent="tide-guide") as talk:
            answer = await talk.ask(marker)
    assert "You are tide-guide" in answer.results[0]["output"]
    assert answer.text == "Done."


def test_new_never_overwrites(tmp_path):
    write(tmp_path, "tides/SOUL.md", "Mine.")
    with pytest.raises(SetupError, match="is not empty"):
        scaffold(tmp_path / "tides")
    with pytest.raises(SetupError, match="cannot be made"):
        scaffold(tmp_path / "tides" / "SOUL.md")
    assert [path.read_text() for path in (tmp_path / "tides").iterdir()] == ["Mine."]


def test_a_folders_name_is_checked_before_anything_is_written(tmp_path):
    with pytest.raises(SetupError, match="cannot be a name"):
        scaffold(tmp_path / "tides!")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["007", "no"])
def test_a_name_that_yaml_would_misread_stays_text(tmp_path, name):
    scaffold(tmp_path / name)
    assert agents.read(tmp_path / name).name == name


@pytest.mark.parametrize("name", ["ranger", "shippy"])
def test_the_bundled_agents_pass(name):
    assert problems(ROOT / "agents" / name) == []


def test_files_with_a_bom_and_crlf_pass(folder):
    for path in folder.rglob("*.*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert problems(folder) == []


def test_every_problem_is_reported_at_once_with_its_file_and_field(folder):
    upstream = {"name": "tides", "url": "https://tides.invalid", "paths": ["/"]}
    profile = yaml.safe_load((folder / "profile.yaml").read_text())
    profile["spec"] |= {"harness": "lasso", "modle": "x", "upstreams": [upstream, upstream]}
    write(folder, "profile.yaml", yaml.safe_dump(profile))
    write(folder, "SOUL.md", "\ufeff \n")
    contents = "skills: []\nskills: [describe-files, sailing]\nskils: []\n"
    contents += "services: {tides: {command: [tides], packages: [flask 3]}}\n"
    write(folder, "agent.yaml", f"{contents}packages: [pandas 3]\ncommands: {{tide: tide_cli}}")
    write(folder, SKILL, "---\nname: other\n---\n")
    write(folder, SCENARIO, (folder / SCENARIO).read_text().replace("turns:", "turn:"))

    result = run(MOTHERSHIP, "agent", "check", folder)

    expected = [
        "SOUL.md is empty",
        "profile.yaml: spec.harness: Input should be 'native'",
        "profile.yaml: spec.modle: Extra inputs",
        "profile.yaml: spec.upstreams: two are named 'tides'",
        "agent.yaml: skills: given again on line 2",
        "agent.yaml: skils: Extra inputs",
        "agent.yaml: skills: it names the skill 'sailing'",
        "agent.yaml: commands: it names the package 'tide_cli'",
        "agent.yaml: packages: 'pandas 3' is not",
        "agent.yaml: services.tides.packages: 'flask 3' is not",
        f"{SKILL}: description: Field required",
        f"{SKILL}: name: it must be that of its folder",
        f"{SCENARIO}: turns: Field required",
    ]
    assert [each for each in expected if f"\n{folder}/{each}" not in result.stderr] == []
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        (
            "agent.yaml",
            f"skills: {[f's{n}' for n in range(protocol.MAX_SKILLS + 1)]}",
            "agent.yaml: skills: List should have at most",
        ),
        ("agent.yaml", "- describe-files", "agent.yaml: it must be a mapping"),
        ("agent.yaml", "skills: []", f"{SKILL}: agent.yaml does not list this skill"),
        (SKILL, "# Files", f"{SKILL}: it must start with YAML front matter"),
        (
            SKILL,
            f"---\n{NAMED}description: Use: always\n---\n",
            f"{SKILL} is not valid YAML: line 3",
        ),
        (
            SKILL,
            f"---\n{DESCRIBED}metadata:\n  version: 1 beta\n---\n",
            f"{SKILL}: metadata.version",
        ),
        ("evals/checks.py", "import absent", "evals cannot be loaded: ModuleNotFoundError"),
    ],
    ids=lambda value: value[:30],
)
def test_one_mistake_is_one_line(folder, name, text, problem):
    write(folder, name, text)
    (line,) = problems(folder)
    assert line.startswith(problem)


@pytest.mark.parametrize(
    ("name", "front_matter", "valid"),
    [
        ("describe-files", DESCRIBED, True),
        (
            "describe-files",
            f"{DESCRIBED}license: MIT\nallowed-tools: Read\ncompatibility: Linux\n",
            True,
        ),
        ("describe-files", f"{DESCRIBED}metadata:\n  version: 1.0\n  author: parks\n", True),
        ("describe-files", f"{NAMED}description: {'x' * 1024}\n", True),
        ("describe-files", f"{NAMED}description: {'x' * 1025}\n", False),
        ("describe-files", f"{NAMED}description: ' '\n", False),
        ("describe-files", NAMED, False),
        ("describe-files", "description: Lists files.\n", False),
        ("describe-files", f"{DESCRIBED}version: '1'\n", False),
        ("describe-files", f"{DESCRIBED}description: Again.\n", False),
        ("describe-files", f"{DESCRIBED}compatibility: {'x' * 501}\n", False),
        ("describe-files", DESCRIBED.replace("describe", "Describe"), False),
        ("describe-files", "- a list\n", False),
        ("elsewhere", DESCRIBED, False),
        ("two--hyphens", "name: two--hyphens\ndescription: Lists files.\n", False),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_front_matter_is_judged_as_the_reference_judges_it(folder, name, front_matter, valid):
    write(folder, "agent.yaml", f"skills: {sorted({name, 'describe-files'})}")
    write(folder, f"skills/{name}/SKILL.md", f"---\n{front_matter}---\nBody.\n")
    assert (not skills_ref.validate(folder / "skills" / name), not problems(folder)) == (
        valid,
        valid,
    )
    if valid:
        assert [skill.name for skill in read_skills(folder)] == [name]


@pytest.mark.slow
def test_invalid_front_matter_stops_dev_and_the_images_build(folder, tmp_path):
    write(folder, SKILL, f"---\n{NAMED}---\n")
    for command in (
        [MOTHERSHIP, "dev", "--port=0", f"--state={tmp_path / 'state'}", f"--agent={folder}"],
        [sys.executable, "-m", "mothership.agents", folder, tmp_path / "out"],
    ):
        result = run(*command)
        assert result.returncode == 1
        assert result.stderr.endswith(f"{SKILL}: description: Field required.\n")
