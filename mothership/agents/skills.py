"""Checks a skill's front matter against the Agent Skills format."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field
from pydantic_core import PydanticCustomError

from agent_runtime import protocol
from mothership.agents.documents import Problems, from_yaml, read_text, validate

# The opening dashes are YAML too. With them, an error's line number is the file's.
FRONT_MATTER = re.compile(r"(---[ \t]*\n.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "Say what the skill does, and when to use it")
    return text


class SkillMetadata(BaseModel, extra="allow", coerce_numbers_to_str=True):
    version: protocol.Id | None = None
    """Recorded in the trace of each run."""


class FrontMatter(BaseModel, extra="forbid"):
    name: Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", coerce_numbers_to_str=True)]
    description: Annotated[str, Field(max_length=1024), AfterValidator(_not_blank)]
    license: str | None = None
    compatibility: Annotated[str, Field(max_length=500)] | None = None
    metadata: SkillMetadata | None = None
    allowed_tools: Annotated[object, Field(alias="allowed-tools")] = None


def check(folder: Path, problems: Problems) -> None:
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
