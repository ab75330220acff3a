"""The tools that the model may call. A tool's docstring is the description that it is given."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agent_runtime.agent_folder import Skill
from agent_runtime.errors import WorkspaceError
from agent_runtime.harness import HarnessSetup
from agent_runtime.harness.native.context import Block, ToolResult
from agent_runtime.harness.text import clip
from agent_runtime.protocol import MAX_FILE_BYTES, SHELL_TOOL, CommandResult
from agent_runtime.workspace import Workspace

MAX_EDIT_BYTES = 4 * 1024 * 1024
CHUNK_BYTES = 256 * 1024
FOOTER_BYTES = 100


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

    async def run(self, box: Toolbox) -> str:
        workspace = box.setup.workspace
        # A model often copies an absolute path from a command's output.
        path = self.path.removeprefix(f"{workspace.root}/")
        return clip(await asyncio.to_thread(self.apply, workspace, path, box.limit), box.limit)

    @abstractmethod
    def apply(self, workspace: Workspace, path: str, limit: int) -> str:
        """Do the work, in a thread. It must read only a bounded amount."""


class ReadFile(FileTool):
    """Read a text file in the workspace, or a range of its lines. Each line comes after its number
    and a tab."""

    start_line: int = Field(default=1, ge=1)
    end_line: int | None = Field(default=None, ge=1, description="The last line to include.")

    def apply(self, workspace: Workspace, path: str, limit: int) -> str:
        first, last = self.start_line, self.end_line
        if last is not None and last < first:
            raise ValueError("end_line comes before start_line.")
        with workspace.reading(path) as file:
            _skip_lines(file, first - 1)
            data = file.read(limit)
        if not data:
            return "[The file is empty.]" if first == 1 else f"[The file has no line {first}.]"
        if b"\0" in data:
            raise ValueError(f"{self.path!r} is not text. Examine it with a command.")
        lines = data.decode(errors="replace").removesuffix("\n").split("\n")
        return _numbered(lines if last is None else lines[: last - first + 1], first, limit)


class WriteFile(FileTool):
    """Create or replace a file in the workspace, and any folders that it needs."""

    content: str

    def apply(self, workspace: Workspace, path: str, limit: int) -> str:
        with workspace.writing(path) as file:
            size = file.write(self.content.encode())
        return f"Wrote {size} bytes to {self.path}."


class EditFile(FileTool):
    """Replace one passage of a file in the workspace."""

    old_text: str = Field(min_length=1, description="It must occur exactly once in the file.")
    new_text: str

    def apply(self, workspace: Workspace, path: str, limit: int) -> str:
        old, new = self.old_text.encode(), self.new_text.encode()
        with workspace.reading(path) as file:
            data = file.read(MAX_EDIT_BYTES + 1)
        if len(data) > MAX_EDIT_BYTES:
            size = f"{MAX_EDIT_BYTES >> 20} MiB"
            raise ValueError(f"{self.path!r} is over {size}. Change it with a command.")
        start = data.find(old)
        if start < 0:
            raise ValueError(f"old_text does not occur in {self.path!r}.")
        if data.find(old, start + 1) >= 0:
            raise ValueError(
                f"old_text occurs more than once in {self.path!r}. Give more of what is near."
            )
        with workspace.writing(path) as file:
            file.write(data.replace(old, new))
        return f"Edited {self.path}."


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


def _skip_lines(file: BinaryIO, count: int) -> None:
    while count and (chunk := file.read(CHUNK_BYTES)):
        if file.tell() > MAX_FILE_BYTES:
            size = f"{MAX_FILE_BYTES >> 20} MiB"
            raise ValueError(f"That line lies beyond {size}. Use a command.")
        found = chunk.count(b"\n")
        if found >= count:
            file.seek(-len(chunk.split(b"\n", count)[-1]), os.SEEK_CUR)
            return
        count -= found


def _numbered(lines: list[str], first: int, limit: int) -> str:
    page = b""
    room = limit - FOOTER_BYTES
    for number, line in enumerate(lines, first):
        entry = f"{number}\t{line}\n".encode()
        if len(page) + len(entry) <= room:
            page += entry
        elif page:
            return f"{page.decode()}[There is more. Continue with start_line={number}.]"
        else:
            start = entry[:room].decode(errors="ignore")
            return f"{start}\n[Line {number} is cut here. Read the rest of it with a command.]"
    return page.decode()
