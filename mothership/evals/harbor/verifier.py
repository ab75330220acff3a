"""Harbor's verifier. It turns the recorded trial into rewards."""

import json

from harbor.models.verifier.result import VerifierResult
from harbor.verifier.base import BaseVerifier

from mothership.evals.harbor import records
from mothership.evals.results import Trial


class TrialVerifier(BaseVerifier):
    async def verify(self) -> VerifierResult:
        """Give rewards even to a crashed trial, or Harbor would leave it out of its mean."""
        metadata, trial = self.task.config.metadata, records.read(self.trial_paths.agent_dir)
        given = rewards(trial, metadata.get("threshold", 1), metadata.get("criteria", []))
        self.trial_paths.reward_json_path.write_text(json.dumps(given, indent=1))
        return VerifierResult(rewards=given)


def rewards(trial: Trial, threshold: float, criteria: list[str]) -> dict[str, float]:
    scores = {} if trial.crash else {mark.name: mark.score for mark in trial.marks}
    overall = {"reward": trial.score, "passed": float(trial.reaches(threshold))}
    return overall | {f"criterion/{name}": scores.get(name, 0) for name in criteria}
