"""The tools that the model may call. A tool's docstring is the description that it is given."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agent_runtime.errors import WorkspaceError
from agent_runtime.harness import HarnessSetup
from agent_runtime.harness.native import file_tools
from agent_runtime.harness.native.context import Block, ToolResult
from agent_runtime.harness.text import clip
from agent_runtime.protocol import SHELL_TOOL, CommandResult
from agent_runtime.skills import Skill


@dataclass(frozen=True)
class Toolbox:
    setup: HarnessSetup
    skills: Sequence[Skill]

    @property
    def limit(self) -> int:
        return self.setup.config.max_output_bytes

    @property
    def definitions(self) -> list[Block]:
        return [_definition(name, tool) for name, tool in self._tools.items()]

    async def run(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a tool. A mistake is returned as an error result, so the model can correct it."""
        if name not in self._tools:
            return self._error(f"There is no tool {name!r}. Use one of: {', '.join(self._tools)}.")
        try:
            return ToolResult(await self._tools[name].model_validate(arguments).run(self))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return self._error(f"The input for {name} is not valid. {'; '.join(problems)}.")
        except (WorkspaceError, ValueError, OSError) as error:
            return self._error(str(error))

    @property
    def _tools(self) -> Mapping[str, type["Tool"]]:
        return {name: tool for name, tool in TOOLS.items() if self.skills or tool is not ReadSkill}

    def _error(self, message: str) -> ToolResult:
        return ToolResult(clip(message, self.limit), is_error=True)


class Tool(BaseModel, ABC):
    model_config = ConfigDict(extra="forbid", strict=True)

    @abstractmethod
    async def run(self, box: Toolbox) -> str:
        """Return output within `box.limit`, or raise an error whose message is for the model."""


class RunCommand(Tool):
    """Run a bash command, and get its exit code and its output, errors included, as JSON. Each
    call is a new shell that starts in the workspace and has no input. A command that takes too
    long is stopped, and the middle of long output is left out."""

    command: str = Field(min_length=1)

    async def run(self, box: Toolbox) -> str:
        return (await box.setup.shell.run(self.command)).to_json()


class FileTool(Tool):
    path: str = Field(description="Relative to the workspace. Symbolic links are not followed.")


class ReadFile(FileTool):
    """Read a text file in the workspace, or a range of its lines. Each line comes after its number
    and a tab."""

    start_line: int = Field(default=1, ge=1)
    end_line: int | None = Field(default=None, ge=1, description="The last line to include.")

    async def run(self, box: Toolbox) -> str:
        workspace = box.setup.workspace
        return await asyncio.to_thread(
            file_tools.read, workspace, self.path, self.start_line, self.end_line, box.limit
        )


class WriteFile(FileTool):
    """Create or replace a file in the workspace, and any folders that it needs."""

    content: str

    async def run(self, box: Toolbox) -> str:
        workspace = box.setup.workspace
        report = await asyncio.to_thread(file_tools.write, workspace, self.path, self.content)
        return clip(report, box.limit)


class EditFile(FileTool):
    """Replace one passage of a file in the workspace."""

    old_text: str = Field(min_length=1, description="It must occur exactly once in the file.")
    new_text: str

    async def run(self, box: Toolbox) -> str:
        workspace = box.setup.workspace
        report = await asyncio.to_thread(
            file_tools.edit, workspace, self.path, self.old_text, self.new_text
        )
        return clip(report, box.limit)


class ReadSkill(Tool):
    """Read the instructions of one of your skills."""

    name: str

    async def run(self, box: Toolbox) -> str:
        for skill in box.skills:
            if skill.name == self.name:
                place = f"[This is {skill.folder}/SKILL.md. Commands can read that folder.]"
                return clip(f"{place}\n\n{skill.instructions}", box.limit)
        names = ", ".join(skill.name for skill in box.skills)
        raise ValueError(f"There is no skill {self.name!r}. Use one of: {names}.")


TOOLS: Mapping[str, type[Tool]] = {
    SHELL_TOOL: RunCommand,
    "read_file": ReadFile,
    "write_file": WriteFile,
    "edit_file": EditFile,
    "read_skill": ReadSkill,
}


def has_failed(tool: str, result: ToolResult) -> bool:
    """Say whether a call was invalid, or was a command that exited with an error."""
    command = CommandResult.parse(result.content) if tool == SHELL_TOOL else None
    return result.is_error or (command is not None and command.exit_code != 0)


def _definition(name: str, tool: type[Tool]) -> Block:
    schema = tool.model_json_schema()
    description = " ".join(schema.pop("description").split())
    for titled in (schema, *schema["properties"].values()):
        del titled["title"]
    return {"name": name, "description": description, "input_schema": schema}
