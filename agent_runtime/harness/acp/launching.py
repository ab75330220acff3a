"""Launchers, which hold what differs from one ACP agent to the next, and the files they write."""

from abc import ABC, abstractmethod
from pathlib import Path
from string import Template

from agent_runtime import protocol
from agent_runtime.environment import HARNESS_FOLDER
from agent_runtime.harness import HarnessSetup
from agent_runtime.harness.acp.programs import Program, Programs


class Launcher(ABC):
    @abstractmethod
    async def launch(self, programs: Programs) -> Program:
        """Start the agent afresh, and return the program that speaks the protocol."""

    def instruct(self, instructions: str) -> bool:
        """Set the next session's system prompt outside ACP. Return False if there is no way to."""
        return False

    def hidden_failure(self) -> str | None:
        """Return why the last prompt failed, for an agent that does not report it over ACP."""
        return None


class ProfileLauncher(Launcher):
    """Starts the command that the profile gives in `acp.command`."""

    def __init__(self, setup: HarnessSetup) -> None:
        config = setup.config
        assert config.acp is not None, "A profile cannot name this harness without it."
        given = {
            protocol.GATEWAY_URL_VARIABLE: setup.gateway_url,
            protocol.SANDBOX_TOKEN_VARIABLE: setup.sandbox_token,
            "MOTHERSHIP_MODEL": config.model,
            "MOTHERSHIP_RESPONSE_TOKENS": str(config.max_response_tokens),
            "MOTHERSHIP_CONTEXT_TOKENS": str(config.max_context_tokens),
            "MOTHERSHIP_COMMAND_SECONDS": str(config.command_seconds),
            "MOTHERSHIP_OUTPUT_BYTES": str(config.max_output_bytes),
        }

        def expanded(text: str) -> str:
            return Template(text).safe_substitute(setup.shell.environment, **given)

        self._argv = [expanded(word) for word in config.acp.command]
        self._variables = given | {
            name: expanded(value) for name, value in config.acp.environment.items()
        }

    async def launch(self, programs: Programs) -> Program:
        return programs.start(self._argv, self._variables, interactive=True)


def own_folder(setup: HarnessSetup) -> Path:
    """Return the folder for the harness's files, which is outside the user's workspace."""
    return Path(setup.shell.environment["HOME"], HARNESS_FOLDER)


def replace_file(path: Path, text: str) -> Path:
    """Write a new file. A command may have left a link or a pipe there, so remove that first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path
