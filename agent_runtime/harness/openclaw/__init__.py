"""OpenClaw, on the ACP harness.

It has two processes: its own gateway does the work, and a bridge to that speaks ACP.
"""

import asyncio
import json
import re
import secrets
import shutil

from agent_runtime.errors import RunError
from agent_runtime.harness import Harness, HarnessSetup
from agent_runtime.harness.acp.launching import Launcher, own_folder, replace_file
from agent_runtime.harness.acp.loop import AcpHarness
from agent_runtime.harness.acp.programs import Program, Programs
from agent_runtime.harness.openclaw import settings
from agent_runtime.isolation import answers_ok
from agent_runtime.watchdog import Cgroup

PROGRAM = "openclaw"
LEAST_MEMORY_BYTES = 2 << 30
POLL_SECONDS = 0.25

FAILED_TURN = re.compile(r"message dispatch completed: .* outcome=error")
CAUSE = re.compile(r"embedded run agent end: .* isError=true .*? error=(.*)")


def create(setup: HarnessSetup) -> Harness:
    return AcpHarness(setup, OpenClawLauncher(setup))


class OpenClawLauncher(Launcher):
    _gateway: Program

    def __init__(self, setup: HarnessSetup) -> None:
        self._setup = setup
        self._folder = own_folder(setup) / PROGRAM

    async def launch(self, programs: Programs) -> Program:
        _check_installed(self._setup.shell.environment["PATH"])
        _check_memory()
        self._write_files()
        variables = settings.variables(self._setup.config, self._folder)
        self._gateway = programs.start([PROGRAM, "gateway", "run"], variables)
        await programs.watching(_until_ready())
        return programs.start([PROGRAM, "acp", "--no-prefix-cwd"], variables, interactive=True)

    def instruct(self, instructions: str) -> bool:
        self._gateway.log.clear()
        replace_file(self._folder / settings.INSTRUCTIONS_FILE, instructions)
        return True

    def hidden_failure(self) -> str | None:
        """Look for a failure in OpenClaw's log, since its bridge reports one as a success."""
        log = self._gateway.log.text()
        self._gateway.log.clear()
        if not FAILED_TURN.search(log):
            return None
        return f"OpenClaw could not answer. {''.join(CAUSE.findall(log)[-1:])}".strip()

    def _write_files(self) -> None:
        """Write a fresh configuration. Old state would resume work that a crash interrupted."""
        shutil.rmtree(self._folder, ignore_errors=True)
        shell = self._setup.shell
        config = settings.configuration(self._setup, self._folder, secrets.token_hex(24))
        replace_file(self._folder / settings.CONFIG_FILE, json.dumps(config))
        script = settings.shell_script(shell.environment, shell.seconds)
        replace_file(self._folder / settings.SHELL_FILE, script).chmod(0o700)


def _check_installed(path: str) -> None:
    if shutil.which(PROGRAM, path=path) is None:
        raise RunError(
            "harness_missing",
            "This sandbox has no OpenClaw. Give the profile an image that was built from"
            " Dockerfile.agent with --target openclaw, or set its harness to native."
            " Embedded mode uses no image, and cannot run OpenClaw.",
        )


def _check_memory() -> None:
    limit = Cgroup().memory_limit()
    if 0 < limit < LEAST_MEMORY_BYTES:
        raise RunError(
            "harness_memory",
            f"OpenClaw cannot run in this sandbox's {limit >> 20} MiB of memory and files."
            " Set resources.memory in the profile to 3Gi.",
        )


async def _until_ready() -> None:
    url = f"http://127.0.0.1:{settings.PORT}"
    # There is no event to wait for.
    while not await asyncio.to_thread(answers_ok, url, "/readyz", seconds=5):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)
