"""Writes a suite's tasks, and the job that runs them."""

import json
import shlex
import shutil
from pathlib import Path

from mothership.errors import SetupError
from mothership.evals.harbor import tasks
from mothership.evals.harbor.target import Target

AGENT = f"{__package__}.agent:MothershipAgent"
ENVIRONMENT = f"{__package__}.environment:BrokerEnvironment"
VERIFIER = f"{__package__}.verifier:TrialVerifier"
JOB = "job.json"

# Harbor would report its use, and LiteLLM would fetch a price list.
OFFLINE = "HARBOR_TELEMETRY=off LITELLM_LOCAL_MODEL_COST_MAP=True"


def export(target: Target, out: Path) -> None:
    """Write the tasks and `job.json`. An earlier export's tasks go, and its jobs stay."""
    exported = {name: tasks.files(target.suite, name) for name in target.suite.documents}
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
    (folder / tasks.TEST).chmod(0o755)


def _job(target: Target, out: Path) -> dict[str, object]:
    options = target.model_dump(mode="json", exclude_defaults=True)
    return {
        "jobs_dir": str(out / "jobs"),
        "datasets": [{"path": str(out / "tasks")}],
        "agents": [{"import_path": AGENT, "kwargs": options}],
        "environment": {"import_path": ENVIRONMENT},
        "verifier": {"import_path": VERIFIER},
    }
