"""What an erasure did, and what it left."""

import subprocess
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from mothership.store.erasing import Erased

HAD_NOTHING = 3
"""The exit code of a service's command that found nothing to erase."""
COMMAND_SECONDS = 3600
"""The time limit of that command. It may have to wait for a long write by the user."""


class Upstream(BaseModel):
    agent: str
    name: str
    url: str

    def __str__(self) -> str:
        return f"the upstream {self.name} of {self.agent}"


class Report(BaseModel):
    erased: Erased
    services: dict[str, str] = {}
    """The output of each service that erased something."""
    remains: list[str] = []
    """A sentence for each place that may still hold something."""
    upstreams: list[Upstream] = []
    """The upstreams that a broker's pod found. The caller with kubectl erases from them."""

    @property
    def found_anything(self) -> bool:
        return any(vars(self.erased).values()) or bool(self.services)

    def leave(self, service: object, reason: str) -> None:
        """Record that a service may still hold the user's data, and why."""
        self.remains.append(f"Whatever {service} keeps: {reason}")

    def run_command(self, service: str, command: Sequence[str], **options: Any) -> None:
        """Run a service's erase command, and record the outcome."""
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=COMMAND_SECONDS,
                **options,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            self.leave(service, f"its command could not be run to its end. {error}")
            return
        if done.returncode == 0:
            self.services[service] = done.stdout.strip()
        elif done.returncode != HAD_NOTHING:
            output = f"{done.stdout}{done.stderr}".strip()[-2000:]
            self.leave(service, f"its command ended with code {done.returncode}. {output}")
