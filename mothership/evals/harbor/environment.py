"""Harbor's environment. It is empty, since the broker provides the sandbox."""

from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

from mothership.errors import SetupError

NO_COMMANDS = "This environment runs no commands. Use the agent and the verifier of job.json."


class BrokerEnvironment(BaseEnvironment):
    """Does nothing. Harbor uses it to copy logs, which here are already on the host."""

    @staticmethod
    def type() -> str:
        return "mothership"

    def _validate_definition(self) -> None:
        pass

    async def start(self, force_build: bool) -> None:
        pass

    async def stop(self, delete: bool) -> None:
        pass

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        pass

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        pass

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        pass

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        pass

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        raise SetupError(NO_COMMANDS)
