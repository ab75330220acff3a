"""Runs a suite against a broker, several trials at once."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from pathlib import Path

from mothership import agents, http_clients
from mothership.client import Client
from mothership.embedded import instance
from mothership.embedded.state import State
from mothership.errors import SetupError
from mothership.evals import users
from mothership.evals.judging import Judge
from mothership.evals.results import Outcome, Results, Subject, Trial
from mothership.evals.scenarios import Suite
from mothership.evals.settings import EvalSettings
from mothership.evals.trials import Examiner
from mothership.settings import ANTHROPIC_URL, NO_MODEL

NO_JUDGE = "Some criteria are judged, and no judge is set. Set MOTHERSHIP_JUDGE_KEY or _URL."

Watcher = Callable[[Outcome, Trial], None]


@contextlib.asynccontextmanager
async def examining(
    url: str, agent: str, sign_in: users.SignIn, suite: Suite, settings: EvalSettings
) -> AsyncIterator[Examiner]:
    server = settings.judge_server
    if server is None and suite.needs_judge:
        raise SetupError(NO_JUDGE)
    async with http_clients.create() as http:
        judge = Judge(http, *server, settings.judge_model) if server and suite.needs_judge else None
        yield Examiner(url, agent, sign_in, suite, judge)


@contextlib.asynccontextmanager
async def embedded(agent: agents.Agent, suite: Suite) -> AsyncIterator[tuple[str, users.SignIn]]:
    """An instance of its own, which leaves nothing behind."""
    with tempfile.TemporaryDirectory(prefix="mothership-eval-") as folder:
        async with instance.running(State(Path(folder)), agent, port=0) as running:
            yield running.url, users.by_issuer(running.issuer, suite.users)


async def plan(examiner: Examiner, repeats: int) -> Results:
    """Results with every trial still missing. What would fail them all is refused here."""
    suite, judge = examiner.suite, examiner.judge
    for user in suite.users:
        async with Client(examiner.url, await examiner.sign_in(user)) as client:
            config, offered = await client.config(), {e.name: e for e in await client.agents()}
        if examiner.agent not in offered:
            known = ", ".join(offered) or "none"
            raise SetupError(f"{user} has no agent {examiner.agent!r}. Their agents are: {known}.")
    if not config.model_set:
        raise SetupError(NO_MODEL)
    agent = offered[examiner.agent]
    image = None if config.embedded else agent.image
    return Results(
        started_at=datetime.now(UTC).replace(microsecond=0),
        subject=Subject(
            agent=agent.name,
            image=image,
            model=agent.model,
            small_model=agent.small_model,
            harness=agent.harness,
        ),
        judge=judge.model if judge else None,
        anthropic_models=config.anthropic_model and (judge is None or judge.url == ANTHROPIC_URL),
        scenarios=[
            Outcome(
                name=name,
                digest=suite.digest(name),
                threshold=suite.scenario(name).threshold,
                repeats=repeats,
            )
            for name in suite.documents
        ],
    )


async def run(examiner: Examiner, results: Results, parallel: int, watcher: Watcher) -> None:
    """Fills in the results as trials end, so that an interrupted run keeps those that did."""
    turns = asyncio.Semaphore(parallel)

    async def attempt(outcome: Outcome) -> None:
        async with turns:
            outcome.trials.append(trial := await examiner.trial(outcome.name))
        watcher(outcome, trial)

    async with asyncio.TaskGroup() as group:
        for outcome in results.scenarios:
            for _ in range(outcome.repeats):
                group.create_task(attempt(outcome))
