"""The work of `mothership eval run` and `mothership promote`, with its progress on stderr."""

import contextlib
import itertools
import logging
import os
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from mothership import agents, logs
from mothership.client import Client
from mothership.console import note
from mothership.embedded.state import State
from mothership.errors import SetupError, explaining
from mothership.evals import gate, reporting, users
from mothership.evals.results import Outcome, Results, Trial
from mothership.evals.scenarios import Suite
from mothership.evals.settings import EvalSettings
from mothership.evals.trials import Examiner, examining
from mothership.settings import load


class EvalJob:
    def __init__(
        self,
        name_or_dir: str,
        evals: Path | None,
        only: list[str] | None,
        repeats: int,
        parallel: int,
        out: Path,
        baseline: Path | None,
    ) -> None:
        """Read and check all the input, before anything runs."""
        logs.configure(logging.WARNING)
        self.baseline = Results.read(baseline) if baseline else None
        self.out = _clear_folder(out)
        self.agent = agents.read(name_or_dir)
        self.suite = Suite.read(evals or self.agent.soul.parent / "evals", only)
        self.settings = load(EvalSettings)
        self.repeats = repeats
        self.parallel = parallel

    async def run(self, url: str | None, profile: str | None, state: Path) -> bool:
        """Evaluate the agent on a broker, or on a temporary instance. Say whether it passed."""
        name = profile or self.agent.name
        async with (
            self._broker(url, state) as (url, sign_in),
            examining(url, name, sign_in, self.suite, self.settings) as examiner,
        ):
            results = await self._evaluate(examiner, self.out, self.baseline)
        for outcome in results.scenarios:
            for problem in outcome.problems:
                note(f"{outcome.name}: {problem}")
        return results.passed

    async def promote(
        self, path: Path, url: str, namespace: str, write: Path | None, compare: bool, state: Path
    ) -> bool:
        """Evaluate the profile at `path`, and apply or write it if it passes the gate."""
        # The Kubernetes client takes seconds to import.
        from mothership.evals import ownership
        from mothership.evals.promoting import Promotion
        from mothership.sandboxes.kube_api import KubeApi

        candidate = agents.parse(path, agents.Manifest)
        name = candidate.metadata.name
        sign_in = users.for_broker(url, self.suite.users, self.settings, state)
        async with (
            KubeApi.of_kubeconfig(namespace) as api,
            examining(url, name, sign_in, self.suite, self.settings) as examiner,
        ):
            promotion = await Promotion.begin(api, candidate)
            if write:
                _check_writable(write)
            else:
                promotion.check_that_it_would_last()
            baseline = await self._baseline_for(examiner) if compare else None
            async with promotion.on_trial(examiner) as tried:
                of_candidate = replace(examiner, agent=tried["metadata"]["name"])
                results = await self._evaluate(of_candidate, self.out, baseline)
            if not gate.decide(results, baseline):
                note(f"{name} is unchanged.")
                return False
            if write:
                promotion.write(tried, results, write)
                note(f"Wrote {write}. {name} is unchanged until you apply it.")
                return True
            await promotion.apply(tried, results)
        note(f"Promoted {name}.")
        if promotion.live and ownership.is_from_plain_manifests(promotion.live):
            note(f"Copy {name}'s new spec into your manifests, or applying them will undo this.")
        return True

    @contextlib.asynccontextmanager
    async def _broker(
        self, url: str | None, state: Path
    ) -> AsyncIterator[tuple[str, users.SignIn]]:
        """Yield the given broker's address and sign-in, or else those of a temporary instance."""
        if url:
            yield url, users.for_broker(url, self.suite.users, self.settings, state)
            return
        from mothership.embedded import instance  # This imports the whole broker.

        with tempfile.TemporaryDirectory(prefix="mothership-eval-") as folder:
            async with instance.running(State(Path(folder)), self.agent, port=0) as embedded:
                yield embedded.url, users.by_issuer(embedded.issuer, self.suite.users)

    async def _baseline_for(self, examiner: Examiner) -> Results | None:
        """Return the live agent's results: the given ones, or else those of a new evaluation."""
        token = await examiner.sign_in(next(iter(self.suite.users)))
        async with Client(examiner.url, token) as client:
            if examiner.agent not in {each.name for each in await client.agents()}:
                note(f"No {examiner.agent} is live, so there is no baseline.")
                return None
        if self.baseline is None:
            return await self._evaluate(examiner, _clear_folder(self.out / "baseline"), None)
        live = (await examiner.plan(1)).subject.model_dump(exclude={"agent"})
        if self.baseline.subject.model_dump(exclude={"agent"}) != live:
            raise SetupError("The baseline is not of the live image, model and harness.")
        return self.baseline

    async def _evaluate(self, examiner: Examiner, out: Path, baseline: Results | None) -> Results:
        results, done = await examiner.plan(self.repeats), itertools.count(1)
        total = len(results.scenarios) * self.repeats

        def show(outcome: Outcome, trial: Trial) -> None:
            verdict = (
                "error" if trial.faults else "pass" if trial.reaches(outcome.threshold) else "FAIL"
            )
            figures = f"{trial.score:.2f} {trial.seconds:5.1f} s"
            note(f"[{next(done)}/{total}] {verdict:5} {figures}  {outcome.name}")

        note(f"Evaluating {examiner.agent} on {results.subject.model}: {total} trials.")
        reporting.write(results, baseline, out)  # If it is killed, the gate finds trials missing.
        try:
            await examiner.run(results, self.parallel, show)
        finally:
            reporting.write(results, baseline, out)
        passed = sum(each.passed for each in results.scenarios)
        note(f"{passed} of {len(results.scenarios)} scenarios passed. See {out / 'report.html'}.")
        if results.caveat:
            note(results.caveat)
        return results


def _check_writable(path: Path) -> None:
    """Refuse a file that cannot be written, before the trials and not after them."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise SetupError(f"{path} cannot be written. Name a file in a folder that exists.")


def _clear_folder(path: Path) -> Path:
    """Create the output folder, and delete earlier results that could be taken for new ones."""
    with explaining(f"{path} cannot be made"):
        path.mkdir(parents=True, exist_ok=True)
        for name in reporting.LATEST:
            (path / name).unlink(missing_ok=True)
    return path
