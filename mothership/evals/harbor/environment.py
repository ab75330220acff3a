"""Harbor's environment. It is empty, since the broker provides the sandbox."""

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

    async def _do_nothing(self, *arguments: object, **options: object) -> None:
        pass

    start = stop = upload_file = upload_dir = download_file = download_dir = _do_nothing

    async def exec(self, *arguments: object, **options: object) -> ExecResult:
        raise SetupError(NO_COMMANDS)
