"""Reading an agent's folder, and the skills that ship with the project."""

import re
import shutil
from pathlib import Path

import pytest
import skills_ref

from agent_runtime.agent_folder import PROMPT_SKILLS_FILE, read_skills
from agent_runtime.errors import RunError
from agent_runtime.harness.acp import prompt as acp_prompt
from agent_runtime.harness.native import prompt as native_prompt
from tests.harness.driving import CONFIG
from tests.support.model import say

ROOT = Path(__file__).parents[2]
BUNDLED = sorted([*ROOT.glob("skills/*/"), *ROOT.glob("agents/*/skills/*/")])


def test_there_are_bundled_skills():
    assert ROOT / "skills/workspace-analysis" in BUNDLED


@pytest.mark.parametrize("folder", BUNDLED, ids=lambda folder: folder.name)
def test_a_bundled_skill_follows_the_specification(folder):
    (ours,) = [skill for skill in read_skills(folder.parents[1]) if skill.folder == folder]
    reference = skills_ref.read_properties(folder)

    assert skills_ref.validate(folder) == []
    assert reference.metadata["version"]
    assert (ours.name, ours.description) == (reference.name, reference.description)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Only a body.", "front matter"),
        ("---\n- a list\n---\n", "front matter"),
        ("---\nname: [\n---\n", "while parsing"),
        ("---\nname: other\ndescription: Tides.\n---\n", "that of its folder"),
        ("---\nname: tides\n---\n", "needs a description"),
    ],
)
def test_a_broken_skill_is_named(agent_dir, text, complaint):
    (agent_dir / "skills/tides/SKILL.md").write_text(text)

    with pytest.raises(RunError, match=f"tides/SKILL.md.*{complaint}"):
        read_skills(agent_dir)


async def test_a_missing_soul_is_named(start, agent_dir):
    (agent_dir / "SOUL.md").unlink()

    with pytest.raises(RunError, match=r"SOUL\.md cannot be read"):
        start()


async def test_an_agent_without_skills_hears_nothing_of_them(start, agent_dir):
    shutil.rmtree(agent_dir / "skills")

    assert "read_skill" not in str((await start().send(say("Hi"))).sent)


@pytest.mark.parametrize("harness", ["native", "acp"])
def test_a_skill_that_is_in_the_prompt_is_there_whole_and_not_listed(agent_dir, harness):
    (agent_dir / "skills/knots").mkdir()
    (agent_dir / "skills/knots/SKILL.md").write_text(
        "---\nname: knots\ndescription: Tie.\n---\nHitch"
    )
    (agent_dir / PROMPT_SKILLS_FILE).write_text("tides\n")
    skills = read_skills(agent_dir)

    if harness == "native":
        prompt = native_prompt.system_prompt("Soul.", skills, CONFIG)
    else:
        prompt = acp_prompt.instructions("Soul.", skills, [], CONFIG)

    assert re.findall(r"^- (\w+)", prompt, re.MULTILINE) == ["knots"]
    assert ("Use the rule of twelfths." in prompt, "Hitch" in prompt) == (True, False)
    assert "[NUMBER](receipt:ID#NAME)" in prompt
