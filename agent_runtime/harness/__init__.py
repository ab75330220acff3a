"""The interface of a harness, the part of the runtime that turns a message into an answer."""

import asyncio
import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from agent_runtime.protocol import AgentConfig, Run, RuntimeEvent
from agent_runtime.shell import Shell
from agent_runtime.workspace import Workspace

Emit = Callable[[RuntimeEvent], None]


@dataclass
class Restoration:
    """What came back from an earlier sandbox. The runtime fills it in before the first run."""

    has_files: bool = False
    incomplete: bool = False
    """Some of that sandbox's files were not saved."""


@dataclass(frozen=True)
class HarnessSetup:
    """Everything that a harness is given when it is created."""

    config: AgentConfig
    agent_dir: Path
    """Holds `SOUL.md` and `skills/NAME/SKILL.md`."""
    shell: Shell
    workspace: Workspace
    gateway_url: str
    sandbox_token: str = field(repr=False)
    restoration: Restoration = field(default_factory=Restoration)


class Harness(Protocol):
    async def answer(self, run: Run, emit: Emit) -> None:
        """Answer one message, or raise `RunError`.

        A harness remembers the runs that it took part in, however they ended. `run.history` holds
        only the runs that it has not seen: those of earlier sandboxes, and `!` commands.

        A run with the `id` of the last one asks for a new answer, in place of one that the broker
        has withdrawn. A harness may treat it like any other message, since its text explains that.

        The task is cancelled when the user cancels or time runs out. The broker then ends any
        message or tool call that is still open.
        """


@runtime_checkable
class SlowStarter(Protocol):
    def warm_up(self) -> None:
        """Start slow preparations ahead of the first run, which reports any failure."""


def load(setup: HarnessSetup) -> Harness:
    """Import and create the profile's harness. An SDK takes seconds to import, so use a thread."""
    module = importlib.import_module(f"{__name__}.{setup.config.harness}")
    harness: Harness = module.create(setup)
    return harness


async def warm_up(loading: asyncio.Future[Harness]) -> None:
    """Let the harness prepare, once it has loaded.

    Call this only after the isolation check, since it may start a third party's program.
    """
    await asyncio.wait([loading])
    harness = None if loading.exception() else loading.result()
    if isinstance(harness, SlowStarter):
        harness.warm_up()
