"""Runs a suite against a broker, several trials at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime

from mothership.client import Client
from mothership.errors import SetupError
from mothership.evals.judging import Judge
from mothership.evals.results import Outcome, Results, Subject, Trial
from mothership.evals.scenarios import Suite
from mothership.evals.settings import EvalSettings
from mothership.evals.trials import Examiner
from mothership.evals.users import SignIn
from mothership.settings import ANTHROPIC_URL, NO_MODEL

NO_JUDGE = "Some criteria are judged, and no judge is set. Set MOTHERSHIP_JUDGE_KEY or _URL."


@contextlib.asynccontextmanager
async def examining(
    url: str, agent: str, sign_in: SignIn, suite: Suite, settings: EvalSettings
) -> AsyncIterator[Examiner]:
    """Yield an examiner, with a judge if any criterion needs one."""
    if not suite.needs_judge:
        yield Examiner(url, agent, sign_in, suite, None)
        return
    if settings.judge_server is None:
        raise SetupError(NO_JUDGE)
    from mothership.evals.messages_api import MessagesApi  # The SDK is slow to import.

    async with contextlib.aclosing(MessagesApi(*settings.judge_server)) as api:
        yield Examiner(url, agent, sign_in, suite, Judge(api, settings.judge_model))


async def plan(examiner: Examiner, repeats: int) -> Results:
    """Return results with no trials yet, or raise if something would make every trial fail."""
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
        anthropic_models=config.anthropic_model
        and (judge is None or judge.api.url == ANTHROPIC_URL),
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


async def run(
    examiner: Examiner, results: Results, parallel: int, on_trial: Callable[[Outcome, Trial], None]
) -> None:
    """Run all trials. Each is added to `results` as it ends, so an interruption keeps it."""
    slots = asyncio.Semaphore(parallel)

    async def attempt(outcome: Outcome) -> None:
        async with slots:
            trial = await examiner.trial(outcome.name)
        outcome.trials.append(trial)
        on_trial(outcome, trial)

    async with asyncio.TaskGroup() as group:
        for outcome in results.scenarios:
            for _ in range(outcome.repeats):
                group.create_task(attempt(outcome))
