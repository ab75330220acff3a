import pytest

from agent_runtime.agent_folder import read_skills
from mothership import agents
from mothership.errors import SetupError
from tests.support.processes import copy_shippy


@pytest.fixture
def folder(tmp_path):
    return copy_shippy(tmp_path / "agent")


def test_an_agents_own_skill_comes_before_the_bundled_one(folder, tmp_path):
    own = folder / "skills" / "workspace-analysis"
    own.mkdir(parents=True, mode=0o700)
    mine = "---\nname: workspace-analysis\ndescription: Mine.\n---\n"
    (own / "SKILL.md").write_text(mine)

    agents.assemble(agents.read(str(folder)), tmp_path / "out")

    assembled = tmp_path / "out" / "skills" / "workspace-analysis"
    assert (assembled / "SKILL.md").read_text() == mine
    assert assembled.stat().st_mode & 0o777 == 0o755


def test_the_runtime_learns_which_skills_go_into_the_prompt(folder, tmp_path):
    agents.assemble(agents.read(str(folder)), tmp_path / "out")

    skills = read_skills(tmp_path / "out")
    assert [skill.name for skill in skills if skill.in_prompt] == ["events-and-vessels"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_like_clean_ones(folder, encoding):
    clean = agents.read(str(folder))
    for path in folder.glob("*.yaml"):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert agents.read(str(folder)) == clean


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("SOUL.md", None, "SOUL.md is missing"),
        ("profile.yaml", None, "profile.yaml cannot be read"),
        ("profile.yaml", "spec: [", "profile.yaml is not valid YAML"),
        ("profile.yaml", "spec: {image: x, modle: y}", "spec.modle: Extra inputs"),
        ("agent.yaml", "skills: [sailing]", "names the skill 'sailing'"),
        ("agent.yaml", "skills: [../../etc]", "skills.0"),
        ("agent.yaml", "promptSkills: [memory]", "promptSkills: .*'memory', which is not under"),
        ("agent.yaml", "packages: [--index-url=x]", "packages.0"),
        ("agent.yaml", "packages: ['Mothership[maritime]']", "packages.0: Only a service"),
        ("agent.yaml", "services: {tide: {command: [x], packages: [-e .]}}", "tide.packages.0"),
        ("agent.yaml", "commands: {tide: tide_cli}", "no .*agent/tide_cli/__main__.py"),
        ("agent.yaml", "commands: {tide: mothership}", "no .*mothership/__main__.py"),
        ("agent.yaml", "commands: {tide: ../tide_cli}", "commands.tide: String should match"),
        ("agent.yaml", "commands: {../tide: tide_cli}", "commands.../tide.*String should match"),
        ("agent.yaml", "services: {tide: {command: [x]}}", "service 'tide'.*no upstream"),
        ("agent.yaml", "services: {tide: {command: []}}", "services.tide.command"),
        ("agent.yaml", "services: {tide: {command: x serve}}", "command: .* a valid list"),
    ],
)
def test_a_broken_folder_names_the_file_and_the_field(folder, name, content, cause):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(SetupError, match=cause):
        agents.read(str(folder))
