"""Harbor's verifier. It turns the trial that the agent left in its log folder into rewards."""

import json
from pathlib import Path

from harbor.models.verifier.result import VerifierResult
from harbor.verifier.base import BaseVerifier
from pydantic import ValidationError

from mothership.evals.results import Trial

TRIAL_FILE = "trial.json"


class TrialVerifier(BaseVerifier):
    async def verify(self) -> VerifierResult:
        """Give rewards even to a crashed trial, or Harbor would leave it out of its mean."""
        metadata, trial = self.task.config.metadata, read_trial(self.trial_paths.agent_dir)
        given = rewards(trial, metadata.get("threshold", 1), metadata.get("criteria", []))
        self.trial_paths.reward_json_path.write_text(json.dumps(given, indent=1))
        return VerifierResult(rewards=given)


def rewards(trial: Trial, threshold: float, criteria: list[str]) -> dict[str, float]:
    scores = {} if trial.crash else {mark.name: mark.score for mark in trial.marks}
    overall = {"reward": trial.score, "passed": float(trial.reaches(threshold))}
    return overall | {f"criterion/{name}": scores.get(name, 0) for name in criteria}


def write_trial(trial: Trial, folder: Path) -> None:
    (folder / TRIAL_FILE).write_text(trial.model_dump_json(indent=1), encoding="utf-8")


def read_trial(folder: Path) -> Trial:
    """Read the trial. If there is no record, it counts as crashed."""
    try:
        return Trial.model_validate_json((folder / TRIAL_FILE).read_bytes())
    except (OSError, ValidationError):
        return Trial(crash="It left no record.")
