"""Harbor's job plugin. Harbor's exit code ignores failures, so this writes results for the gate."""

import shlex
import sys
from pathlib import Path

from harbor.job import Job
from harbor.models.job.config import JobConfig
from harbor.models.job.plugin import BaseJobPlugin
from harbor.models.job.result import JobResult
from harbor.models.trial.paths import TrialPaths
from harbor.models.trial.result import TrialResult
from harbor.trial.hooks import TrialHookEvent

from mothership.errors import MothershipError, SetupError
from mothership.evals import reporting
from mothership.evals.harbor import exporting, verifier
from mothership.evals.harbor.agent import MothershipOptions
from mothership.evals.results import Results, Trial


class ResultsPlugin(BaseJobPlugin):
    """Collects a job's trials. One that Harbor dropped or never ended is reported as missing."""

    def __init__(self, baseline: str | None = None) -> None:
        self._baseline_path = baseline
        self._trials: dict[str, dict[str, Trial]] = {}

    async def on_job_start(self, job: Job) -> None:
        self._folder = job.job_dir
        try:
            path = self._baseline_path
            self._baseline = Results.read(Path(path)) if path else None
            self._results = await _plan(job.config)
            self._resume()
        except MothershipError as error:
            raise SystemExit(f"mothership: {error}") from None
        self._write()
        job.on_trial_ended(self._on_trial_ended)

    async def on_job_end(self, job_result: JobResult) -> None:
        scenarios = self._results.scenarios
        passed = f"{sum(each.passed for each in scenarios)} of {len(scenarios)} scenarios passed."
        against = ["--baseline", self._baseline_path] if self._baseline_path else []
        gate = shlex.join(["mothership", "eval", "gate", str(self._folder), *against])
        lines = [f"{passed} See {self._folder / 'report.html'}.", self._results.caveat]
        print(*filter(None, lines), f"To decide, run: {gate}", sep="\n", file=sys.stderr)

    async def _on_trial_ended(self, event: TrialHookEvent) -> None:
        """Write the results at once, since an interrupted job never reaches `on_job_end`."""
        self._add(event.result)
        self._write()

    def _resume(self) -> None:
        """Take up the trials of an earlier job in the same folder."""
        if not (self._folder / "results.json").exists():
            return
        if _conditions(Results.read(self._folder)) != _conditions(self._results):
            raise SetupError(f"{self._folder} has another agent, judge or suite. Name a new job.")
        for path in sorted(self._folder.glob("*/result.json")):
            self._add(TrialResult.model_validate_json(path.read_bytes()))

    def _add(self, result: TrialResult) -> None:
        trial = verifier.read_trial(TrialPaths(self._folder / result.trial_name).agent_dir)
        error = result.exception_info
        if error:
            trial.crash = f"{error.exception_type}: {error.exception_message}"
        self._trials.setdefault(result.task_name, {})[result.trial_name] = trial

    def _write(self) -> None:
        for outcome in self._results.scenarios:
            outcome.trials = list(self._trials.get(outcome.name, {}).values())
        reporting.write(self._results, self._baseline, self._folder)


async def _plan(config: JobConfig) -> Results:
    if [agent.import_path for agent in config.agents] != [exporting.AGENT]:
        raise SetupError("The plugin needs a job with one agent: that of the export's job.json.")
    if config.retry.max_retries:
        raise SetupError("A retry would hide a crash from the gate. Run without --max-retries.")
    target = MothershipOptions.model_validate(config.agents[0].kwargs)
    found = [task for each in config.datasets for task in await each.get_task_configs()]
    for task in (*config.tasks, *found):
        exporting.require_current(target.suite, task.get_local_path())
    async with target.examining() as examiner:
        return await examiner.plan(config.n_attempts)


def _conditions(results: Results) -> object:
    return results.subject, results.judge, [(e.name, e.digest) for e in results.scenarios]
