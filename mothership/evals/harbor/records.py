"""The trial that the agent leaves in its log folder, for the verifier and the plugin."""

from pathlib import Path

from pydantic import ValidationError

from mothership.evals.results import Trial

NAME = "trial.json"


def write(trial: Trial, folder: Path) -> None:
    (folder / NAME).write_text(trial.model_dump_json(indent=1), encoding="utf-8")


def read(folder: Path) -> Trial:
    """Read the trial. If there is no record, it counts as crashed."""
    try:
        return Trial.model_validate_json((folder / NAME).read_bytes())
    except (OSError, ValidationError):
        return Trial(crash="It left no record.")
