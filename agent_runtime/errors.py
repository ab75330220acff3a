"""Every exception that the runtime raises on purpose."""

from agent_runtime.protocol import ExitCode, RefusalCode

ANSWER_REFUSED = "answer_refused"
"""The code of a run that the model refused. Harnesses leave such a run out of later requests."""


class RunError(Exception):
    """Ends the run as failed. The user sees the code and the message."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class WorkspaceError(Exception):
    """A file cannot be read or written. The message is for the user or the model."""

    def __init__(self, code: RefusalCode, message: str) -> None:
        super().__init__(message)
        self.code: RefusalCode = code


class StartError(Exception):
    """The sandbox must not become ready."""

    def __init__(self, exit_code: ExitCode, message: str) -> None:
        super().__init__(message)
        self.exit_code = exit_code
