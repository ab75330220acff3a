"""Finds an agent's folder, reads it, and reports every problem in it."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, model_validator
from pydantic_core import PydanticCustomError

from agent_runtime import protocol
from mothership.agents.documents import Problems, from_yaml, load, read_text, valid_part, validate
from mothership.errors import SetupError
from mothership.resources import AgentProfileSpec, Model, Name

# A wheel carries agents/ and skills/ inside the package. In a checkout they lie beside it.
_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

# The opening dashes are YAML too. With them, an error's line number is the file's.
FRONT_MATTER = re.compile(r"(---[ \t]*\n.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)

Requirement = Annotated[str, Field(pattern=r"^[A-Za-z0-9][^\n]*$")]
Word = Annotated[str, Field(coerce_numbers_to_str=True)]
PackageName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


def _not_mothership(requirement: str) -> str:
    """Refuse Mothership itself, which the image's build would look for on a package index."""
    if re.match(r"mothership(?![\w./-])", requirement, re.IGNORECASE):
        raise PydanticCustomError("own_name", "Only a service can name mothership and its extras")
    return requirement


SandboxRequirement = Annotated[Requirement, AfterValidator(_not_mothership)]


class ServiceSpec(Model):
    """A program that embedded mode starts, to be the profile's upstream of the same name."""

    command: Annotated[list[Word], Field(min_length=1)]
    packages: list[Requirement] = Field(default_factory=list)
    """What `command` and `erase` import. `mothership[EXTRA]` stands for that extra's list."""
    erase: list[Word] | None = None
    """The command that erases the user whose id follows it. Empty if the service keeps nothing."""


class AgentYaml(Model):
    """`agent.yaml`: what goes into the agent's image, and what runs beside it in embedded mode."""

    skills: list[Name] = Field(default_factory=list, max_length=protocol.MAX_SKILLS)
    prompt_skills: list[Name] = Field(default_factory=list, max_length=protocol.MAX_SKILLS)
    """Those of `skills` whose whole text goes into the system prompt."""
    packages: list[SandboxRequirement] = Field(default_factory=list)
    commands: dict[Name, PackageName] = Field(default_factory=dict)
    services: dict[Name, ServiceSpec] = Field(default_factory=dict)
    state_check: Annotated[str, Field(pattern=r"^[\w-]+\.py$")] | None = None
    """A file of the folder. Its function `problems` can refuse the agent's patch of the state."""


class ProfileMetadata(BaseModel, extra="allow"):
    name: Name


class Manifest(Model):
    """`profile.yaml`: an AgentProfile, as kubectl would apply it."""

    api_version: Literal["mothership.dev/v1alpha1"]
    kind: Literal["AgentProfile"]
    metadata: ProfileMetadata
    spec: AgentProfileSpec

    @model_validator(mode="before")
    @classmethod
    def _accept_kubectl_output(cls, document: Any) -> Any:
        """Unwrap a list of one and drop the status, as `kubectl get -o yaml` prints them."""
        if isinstance(document, dict) and document.get("kind") == "List":
            items = document.get("items")
            if not isinstance(items, list) or len(items) != 1:
                raise ValueError("a List must hold exactly one AgentProfile")
            document = items[0]
        if isinstance(document, dict):
            return {name: value for name, value in document.items() if name != "status"}
        return document


def _not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "Say what the skill does, and when to use it")
    return text


class SkillMetadata(BaseModel, extra="allow", coerce_numbers_to_str=True):
    version: protocol.Id | None = None
    """Recorded in the trace of each run."""


class FrontMatter(BaseModel, extra="forbid"):
    """The head of a SKILL.md, in the Agent Skills format."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", coerce_numbers_to_str=True)]
    description: Annotated[str, Field(max_length=1024), AfterValidator(_not_blank)]
    license: str | None = None
    compatibility: Annotated[str, Field(max_length=500)] | None = None
    metadata: SkillMetadata | None = None
    allowed_tools: Annotated[object, Field(alias="allowed-tools")] = None


@dataclass(frozen=True)
class Agent:
    """An agent's folder, read and checked."""

    name: str
    profile: AgentProfileSpec
    soul: Path
    """SOUL.md, the system prompt."""
    skills: list[Path]
    prompt_skills: list[str]
    packages: list[str]
    commands: dict[str, Path]
    """The folder of each command's Python package."""
    services: dict[str, ServiceSpec]
    state_check: Path | None


def find(name_or_dir: str | Path) -> Path:
    """Return an agent's folder. A string is first tried as the name of a bundled agent."""
    bundled = {path.parent.name: path.parent for path in BUNDLED.glob("agents/*/agent.yaml")}
    folder = Path(name_or_dir)
    if isinstance(name_or_dir, str):
        folder = bundled.get(name_or_dir, folder)
    if not folder.is_dir():
        names = ", ".join(sorted(bundled))
        raise SetupError(f"{name_or_dir!r} is neither a folder nor a bundled agent ({names}).")
    return folder


def read(name_or_dir: str | Path) -> Agent:
    """Read an agent's folder, or raise a SetupError with a line for each problem."""
    folder, problems = find(name_or_dir), Problems()
    problems.attempt(_check_soul, folder / "SOUL.md")
    profile = load(folder / "profile.yaml", problems)
    manifest = validate(profile, Manifest, folder / "profile.yaml", problems)
    contents = valid_part(folder / "agent.yaml", AgentYaml, problems)
    if profile is not None:
        _check_upstreams(_upstream_names(profile), contents, folder, problems)
    found = [problems.attempt(_find_skill, name, folder) for name in dict.fromkeys(contents.skills)]
    for skill in filter(None, found):
        _check_skill(skill, problems)
    _check_prompt_skills(contents, folder, problems)
    commands = {
        name: problems.attempt(_find_package, package, folder)
        for name, package in contents.commands.items()
    }
    state_check = folder / contents.state_check if contents.state_check else None
    if state_check:
        problems.attempt(_check_state_check, state_check)
    problems.raise_any()
    assert manifest is not None
    return Agent(
        name=manifest.metadata.name,
        profile=manifest.spec,
        soul=folder / "SOUL.md",
        skills=list(filter(None, found)),
        prompt_skills=contents.prompt_skills,
        packages=contents.packages,
        commands={name: package for name, package in commands.items() if package},
        services=contents.services,
        state_check=state_check,
    )


def _check_soul(path: Path) -> None:
    if not path.exists():
        raise SetupError(f"{path} is missing.")
    if not read_text(path).strip():
        raise SetupError(f"{path} is empty. It is the agent's system prompt.")


def _check_state_check(path: Path) -> None:
    """Check the file without running it, since its packages may not be installed here."""
    if not path.exists():
        raise SetupError(f"{path.parent / 'agent.yaml'}: stateCheck: there is no {path}.")
    try:
        module = ast.parse(read_text(path))
    except (SyntaxError, ValueError) as error:
        raise SetupError(f"{path} is not valid Python: {error}") from None
    functions = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
    if "problems" not in functions or len(functions["problems"].args.args) != 2:
        raise SetupError(f"{path} must define the function problems(state, before).")


def _upstream_names(profile: dict[str, Any]) -> list[object]:
    """List the upstreams' names from the raw document, since the rest of it may be invalid."""
    match profile:
        case {"spec": {"upstreams": [*upstreams]}}:
            return [each["name"] for each in upstreams if isinstance(each, dict) and "name" in each]
    return []


def _check_upstreams(
    names: list[object], contents: AgentYaml, folder: Path, problems: Problems
) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            problems.add(f"{folder / 'profile.yaml'}: spec.upstreams: two are named {name!r}.")
    for service in contents.services:
        if service not in names:
            problems.add(
                f"{folder / 'agent.yaml'}: services: it names the service {service!r}, but"
                f" {folder / 'profile.yaml'} has no upstream of that name."
            )


def _check_prompt_skills(contents: AgentYaml, folder: Path, problems: Problems) -> None:
    for name in contents.prompt_skills:
        if name not in contents.skills:
            problems.add(
                f"{folder / 'agent.yaml'}: promptSkills: it names {name!r}, which is not under"
                " skills. Add it there too."
            )


def _find_skill(name: str, folder: Path) -> Path:
    for place in (folder / "skills", BUNDLED / "skills"):
        if (place / name / "SKILL.md").is_file():
            return place / name
    raise SetupError(
        f"{folder / 'agent.yaml'}: skills: it names the skill {name!r}, but there is no"
        f" {folder / 'skills' / name / 'SKILL.md'} and no bundled skill of that name."
    )


def _check_skill(folder: Path, problems: Problems) -> None:
    path = folder / "SKILL.md"
    text = problems.attempt(read_text, path)
    if text is None:
        return
    parts = FRONT_MATTER.match(text)
    if parts is None:
        problems.add(f"{path}: it must start with YAML front matter, between two lines of ---.")
        return
    fields = from_yaml(parts[1], path, problems)
    validate(fields, FrontMatter, path, problems)
    if fields and str(fields.get("name", folder.name)) != folder.name:
        problems.add(f"{path}: name: it must be that of its folder, {folder.name!r}.")


def _find_package(name: str, folder: Path) -> Path:
    for package in (folder / name, _PACKAGE.parent / name):
        if (package / "__main__.py").is_file():
            return package
    raise SetupError(
        f"{folder / 'agent.yaml'}: commands: it names the package {name!r}, but there is no"
        f" {folder / name / '__main__.py'} and no {_PACKAGE.parent / name / '__main__.py'}."
    )
