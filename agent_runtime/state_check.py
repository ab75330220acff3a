"""Runs an agent's own check of its state, which `stateCheck` in `agent.yaml` names.

The check is part of the agent's read-only folder, so it is trusted like the runtime's own code.
"""

import importlib.util
import sys
from functools import cached_property
from pathlib import Path
from types import ModuleType

from pydantic import JsonValue

STATE_CHECK_FILE = "lib/state-check.py"
MOST_PROBLEMS = 10
MOST_CHARS = 400


class StateCheck:
    def __init__(self, agent_dir: Path) -> None:
        self._path = agent_dir / STATE_CHECK_FILE

    def problems(self, state: dict[str, JsonValue], before: dict[str, JsonValue]) -> list[str]:
        """Return the first reasons why `state` may not replace `before`.

        If the check itself fails, that is the reason: an unchecked state could break the user's
        application.
        """
        if not self._path.is_file():
            return []
        try:
            found = list(self._module.problems(state, before))
        except (Exception, SystemExit) as error:
            found = [f"The agent's check of the state failed: {error!r}"]
        return [str(problem)[:MOST_CHARS] for problem in found[:MOST_PROBLEMS]]

    @cached_property
    def _module(self) -> ModuleType:
        """Import the check at the first patch, since most sandboxes never make one."""
        spec = importlib.util.spec_from_file_location("state_check", self._path)
        assert spec and spec.loader
        # Dataclasses and pydantic look up a class's module to resolve its annotations.
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
