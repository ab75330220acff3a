"""Writes a suite's scenarios as Harbor tasks, with the job that runs them.

A task only names its scenario: the scenario's file stays the source.
"""

import json
import shlex
import shutil
from pathlib import Path

from mothership.errors import SetupError
from mothership.evals.harbor.target import Target
from mothership.evals.scenarios import NONCE, Scenario, Suite, with_nonce

AGENT = f"{__package__}.agent:MothershipAgent"
ENVIRONMENT = f"{__package__}.environment:BrokerEnvironment"
VERIFIER = f"{__package__}.verifier:TrialVerifier"
JOB = "job.json"

# Harbor would report its use, and LiteLLM would fetch a price list.
OFFLINE = "HARBOR_TELEMETRY=off LITELLM_LOCAL_MODEL_COST_MAP=True"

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


def export(target: Target, out: Path) -> None:
    """Write the tasks and `job.json`. An earlier export's tasks go, and its jobs stay."""
    exported = {name: _task_files(target.suite, name) for name in target.suite.documents}
    try:
        _clear(out)
        (out / JOB).write_text(json.dumps(_job(target, out.resolve()), indent=2) + "\n")
        for name, files in exported.items():
            _write(out / "tasks" / name, files)
    except OSError as error:
        raise SetupError(f"{error.filename or out} cannot be written: {error.strerror}.") from None


def command(out: Path) -> str:
    config = shlex.quote(str(out.resolve() / JOB))
    return f"{OFFLINE} harbor run --config {config} --plugin mothership"


def _clear(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    ours = (out / JOB).is_file() and AGENT.encode() in (out / JOB).read_bytes()
    if not ours and any(out.iterdir()):
        raise SetupError(f"{out} is neither empty nor an earlier export.")
    if (out / "tasks").exists():
        shutil.rmtree(out / "tasks")


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    (folder / TEST).chmod(0o755)


def _job(target: Target, out: Path) -> dict[str, object]:
    options = target.model_dump(mode="json", exclude_defaults=True)
    return {
        "jobs_dir": str(out / "jobs"),
        "datasets": [{"path": str(out / "tasks")}],
        "agents": [{"import_path": AGENT, "kwargs": options}],
        "environment": {"import_path": ENVIRONMENT},
        "verifier": {"import_path": VERIFIER},
    }


def _task_files(suite: Suite, name: str) -> dict[str, str]:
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
    differs = with_nonce(text, "") != with_nonce(text, NONCE)
    text = with_nonce(text, NONCE)
    if differs:
        text += f"\n`{NONCE}` differs in each trial.\n"
    return text.replace("\r\n", "\n").replace("\r", "\n")  # Harbor reads it as text.


def require_current(suite: Suite, folder: Path) -> None:
    """Raise `StaleTask` if the scenario has changed since this task was exported."""
    if folder.name not in suite.documents:
        raise StaleTask(folder.name)
    expected = _task_files(suite, folder.name)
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
