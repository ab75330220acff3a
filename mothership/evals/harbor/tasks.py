"""A scenario as a Harbor task. The task only names it: the scenario's file stays the source."""

import json
from pathlib import Path

from mothership.errors import SetupError
from mothership.evals.scenarios import NONCE, Scenario, Suite

CONFIG, INSTRUCTION, TEST = "task.toml", "instruction.md", "tests/test.sh"

# Harbor silently drops a task that lacks this script.
REFUSAL = """\
#!/bin/sh
echo "Only Mothership's verifier can score this task. Use the export's job.json." >&2
exit 1
"""


class StaleTask(SetupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The task {name} does not match a scenario. Export the tasks again.")


def files(suite: Suite, name: str) -> dict[str, str]:
    scenario = suite.scenario(name)
    return {
        CONFIG: _config(scenario, suite.digest(name)),
        INSTRUCTION: instruction(suite, name),
        TEST: REFUSAL,
        # Harbor drops a task without this folder too, and git keeps no empty one.
        "environment/README.md": "The broker provides the sandbox.\n",
    }


def instruction(suite: Suite, name: str) -> str:
    """Write the turns for people to read. What is sent comes from the scenario itself."""
    turns = enumerate(json.loads(suite.documents[name])["turns"], start=1)
    text = "\n".join(f"## Turn {number}\n\n{turn}\n" for number, turn in turns)
    if NONCE in text:
        text += f"\n`{NONCE}` differs in each trial.\n"
    return text.replace("\r\n", "\n").replace("\r", "\n")  # Harbor reads it as text.


def require_current(suite: Suite, folder: Path) -> None:
    """Raise `StaleTask` if the scenario has changed since this task was exported."""
    if folder.name not in suite.documents:
        raise StaleTask(folder.name)
    expected = files(suite, folder.name)
    for name in (CONFIG, INSTRUCTION):
        if (folder / name).is_file() and (folder / name).read_bytes() != expected[name].encode():
            raise StaleTask(folder.name)


def _config(scenario: Scenario, digest: str) -> str:
    metadata = {
        "description": scenario.description,
        "author": scenario.author,
        "digest": digest,
        "threshold": scenario.threshold,
        "criteria": [criterion.name for criterion in scenario.criteria],
    }
    return "[metadata]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in metadata.items())


def _toml(value: object) -> str:
    """Write a TOML value. That is JSON, but without surrogate pairs or a bare DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
