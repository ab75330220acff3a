"""Reads an agent's folder: its soul, its skills, and their versions.

The *soul* is `SOUL.md`, which every harness puts first in the system prompt. A *skill* is a folder
of instructions in the Agent Skills format.
"""

import contextlib
import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from pydantic import ValidationError

from agent_runtime.errors import RunError
from agent_runtime.protocol import MAX_SKILLS, Version, Versions

FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
MAX_DESCRIPTION_CHARS = 1024
PROMPT_SKILLS_FILE = "prompt-skills.txt"
"""The names of the skills that `agent.yaml` puts in the prompt, one to a line."""


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    folder: Path
    version: str | None
    in_prompt: bool = False
    """Whether the system prompt has its instructions, which saves the call that would read them."""


def read_soul(agent_dir: Path) -> str:
    path = agent_dir / "SOUL.md"
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise RunError("bad_agent", f"The soul {path} cannot be read: {error}") from None


def read_skills(agent_dir: Path) -> list[Skill]:
    """Read the skills in order of name, so that a prompt that lists them is stable."""
    skills = [_read_skill(path) for path in sorted(agent_dir.glob("skills/*/SKILL.md"))]
    listed = agent_dir / PROMPT_SKILLS_FILE
    names = listed.read_text(encoding="utf-8").split() if listed.is_file() else []
    return [replace(skill, in_prompt=skill.name in names) for skill in skills]


def _read_skill(path: Path) -> Skill:
    try:
        return _parse_skill(path.read_text(encoding="utf-8-sig"), path.parent)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise RunError("bad_agent", f"The skill {path} cannot be used: {error}") from None


def _parse_skill(text: str, folder: Path) -> Skill:
    """Parse a `SKILL.md`. YAML values are read as text, so that version 1.10 is not 1.1."""
    parts = FRONT_MATTER.match(text)
    fields = yaml.load(parts[1], yaml.BaseLoader) if parts else None
    if parts is None or not isinstance(fields, dict):
        raise ValueError("it does not start with YAML front matter.")
    if fields.get("name") != folder.name:
        raise ValueError(f"its name must be that of its folder, {folder.name!r}.")
    description = fields.get("description")
    if not isinstance(description, str) or not 0 < len(description) <= MAX_DESCRIPTION_CHARS:
        raise ValueError(f"it needs a description of at most {MAX_DESCRIPTION_CHARS} characters.")
    metadata = fields.get("metadata")
    version = metadata.get("version") if isinstance(metadata, dict) else None
    return Skill(folder.name, " ".join(description.split()), parts[2].strip(), folder, version)


def read_versions(agent_dir: Path) -> Versions:
    """Return digests of the soul and the skills, which the broker records with each run.

    Unreadable files are skipped here. The harness reports them when a run needs them.
    """
    soul, skills = None, []
    with contextlib.suppress(OSError):
        soul = _digest(agent_dir / "SOUL.md")
    with contextlib.suppress(RunError, OSError, ValidationError):
        skills = [_version(skill) for skill in read_skills(agent_dir)[:MAX_SKILLS]]
    return Versions(soul=soul, skills=skills)


def _version(skill: Skill) -> Version:
    """Compute a skill's digest: that of `sha256sum`'s output for its files, sorted by path."""
    files = (path for path in skill.folder.rglob("*") if path.is_file())
    names = sorted(str(path.relative_to(skill.folder)) for path in files)
    listing = "".join(f"{_digest(skill.folder / name)}  {name}\n" for name in names)
    digest = hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    return Version(name=skill.name, version=skill.version and skill.version[:64], digest=digest)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
