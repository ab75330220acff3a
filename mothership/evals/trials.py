"""Runs a suite against a broker. Each trial prepares, converses, scores and cleans up."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NoReturn

import jwt
import tenacity

from mothership import api
from mothership.client import Chat, Client
from mothership.errors import MothershipError, Refused, SetupError
from mothership.evals.checks import Scene, Stage
from mothership.evals.conversing import take_turn
from mothership.evals.judging import Judge
from mothership.evals.results import Mark, Outcome, Results, Subject, Trial, Turn
from mothership.evals.scenarios import Criterion, Scenario, Suite
from mothership.evals.settings import EvalSettings
from mothership.evals.users import SignIn
from mothership.settings import ANTHROPIC_URL, NO_MODEL
from mothership.tasks import first_of

TURN_SECONDS = 1800
"""Above a profile's usual limit on a run, so that the broker's clearer error comes first."""
CHECK_SECONDS = 600
NO_JUDGE = "Some criteria are judged, and no judge is set. Set MOTHERSHIP_JUDGE_KEY or _URL."


@dataclass(frozen=True)
class Examiner:
    """Runs trials of a suite's scenarios against one agent on one broker."""

    url: str
    agent: str
    sign_in: SignIn
    suite: Suite
    judge: Judge | None

    async def plan(self, repeats: int) -> Results:
        """Return results with no trials yet, or raise if something would make every trial fail."""
        for user in self.suite.users:
            async with Client(self.url, await self.sign_in(user)) as client:
                config, offered = await client.config(), {e.name: e for e in await client.agents()}
            if self.agent not in offered:
                known = ", ".join(offered) or "none"
                raise SetupError(f"{user} has no agent {self.agent!r}. Their agents are: {known}.")
        if not config.model_set:
            raise SetupError(NO_MODEL)
        agent = offered[self.agent]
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
            judge=self.judge.model if self.judge else None,
            anthropic_models=config.anthropic_model
            and (self.judge is None or self.judge.api.url == ANTHROPIC_URL),
            scenarios=[
                Outcome(
                    name=name,
                    digest=self.suite.digest(name),
                    threshold=self.suite.scenario(name).threshold,
                    repeats=repeats,
                )
                for name in self.suite.documents
            ],
        )

    async def run(
        self, results: Results, parallel: int, on_trial: Callable[[Outcome, Trial], None]
    ) -> None:
        """Run all trials. Each is added to `results` as it ends, so an interruption keeps it."""
        slots = asyncio.Semaphore(parallel)

        async def attempt(outcome: Outcome) -> None:
            async with slots:
                trial = await self.trial(outcome.name)
            outcome.trials.append(trial)
            on_trial(outcome, trial)

        async with asyncio.TaskGroup() as group:
            for outcome in results.scenarios:
                for _ in range(outcome.repeats):
                    group.create_task(attempt(outcome))

    async def trial(self, name: str) -> Trial:
        """Run the scenario once. A failure is recorded in the trial, and never raised."""
        trial = Trial()
        try:
            scenario = self.suite.scenario(name, _new_nonce())
            async with self._stage(scenario) as stage, _conversation(stage) as conversation:
                try:
                    await self._converse(scenario, stage, conversation, trial)
                finally:
                    await _count_spending(stage.user, conversation, trial)
                marking = (
                    self._mark(e, stage, conversation, trial.turns) for e in scenario.criteria
                )
                trial.marks = await asyncio.gather(*marking)
        except Exception as error:  # An agent's own preparations can raise anything.
            trial.crash = _cause(error)
        return trial

    @contextlib.asynccontextmanager
    async def _stage(self, scenario: Scenario) -> AsyncIterator[Stage]:
        async with contextlib.AsyncExitStack() as clients, contextlib.AsyncExitStack() as prepared:

            async def client_of(user: str) -> Client:
                return await clients.enter_async_context(Client(self.url, await self.sign_in(user)))

            stage = Stage(self.agent, await client_of(scenario.user), client_of, datetime.now(UTC))
            for preparation in scenario.prepare:
                await prepared.enter_async_context(preparation.arrange(stage))
            yield stage

    async def _converse(
        self, scenario: Scenario, stage: Stage, conversation: str, trial: Trial
    ) -> None:
        async def take_turns(chat: Chat) -> None:
            for question in scenario.turns:
                state = None if trial.turns else scenario.state
                trial.turns.append(Turn(question=question, sent_state=state))
                async with asyncio.timeout(TURN_SECONDS):
                    await take_turn(chat, trial.turns[-1])

        for path, text in scenario.files.items():
            await stage.user.write_file(conversation, path, text.encode())
        async with stage.user.chat(conversation) as chat:
            await first_of(take_turns(chat), self._stay_signed_in(scenario.user, stage.user, chat))
        stage.user.token = await self.sign_in(scenario.user)  # It must last through the checks.

    async def _stay_signed_in(self, user: str, client: Client, chat: Chat) -> NoReturn:
        while True:
            expiry = jwt.decode(client.token, options={"verify_signature": False})["exp"]
            await asyncio.sleep(max(1, (expiry - time.time()) / 2))
            await chat.refresh(await self.sign_in(user))

    async def _mark(
        self, criterion: Criterion, stage: Stage, conversation: str, turns: list[Turn]
    ) -> Mark:
        about = criterion.model_dump(include={"name", "weight", "critical"})
        about["judged"] = criterion.check is None
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                if criterion.check:
                    scene = Scene(**vars(stage), conversation=conversation, turns=turns)
                    verdict = await criterion.check.examine(scene.of_turn(criterion.turn))
                    return Mark(**about, score=float(verdict.passed), reason=verdict.reason)
                if self.judge is None:
                    raise SetupError("No judge is set.")
                judgement = await self.judge.score(criterion.judge or "", turns, criterion.turn)
                return Mark(**about, **judgement.model_dump())
        except Exception as error:
            return Mark(**about, score=0.0, reason=_cause(error), error=True)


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


@tenacity.retry(
    retry=tenacity.retry_if_exception(lambda e: isinstance(e, Refused) and e.status == 429),
    wait=tenacity.wait_random(0.5, 2),
    stop=tenacity.stop_after_delay(TURN_SECONDS),
    reraise=True,
)
async def _create_when_there_is_room(stage: Stage) -> api.Conversation:
    """Create a conversation, retrying at a user's limit, which parallel trials share."""
    return await stage.user.create(stage.agent, "Evaluation")


@contextlib.asynccontextmanager
async def _conversation(stage: Stage) -> AsyncIterator[str]:
    conversation = await _create_when_there_is_room(stage)
    try:
        yield conversation.id
    finally:
        with contextlib.suppress(MothershipError):  # It must not hide how the trial went.
            await stage.user.delete(conversation.id)


async def _count_spending(client: Client, conversation: str, trial: Trial) -> None:
    with contextlib.suppress(MothershipError):  # It must not hide why the trial failed.
        for usage in await client.usage(conversation):
            cached = usage.cache_read_input_tokens + usage.cache_creation_input_tokens
            trial.input_tokens += usage.input_tokens + cached
            trial.output_tokens += usage.output_tokens
        traces = await client.runs(conversation)
        calls = {trace.id: sum(each.calls for each in trace.models) for trace in traces}
        for turn in trial.turns:
            turn.model_calls = calls.get(turn.run_id or "")


def _new_nonce() -> str:
    """It has only letters, since an answer that repeats digits could seem to state a figure."""
    return "".join(secrets.choice("abcdef") for _ in range(10))


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, MothershipError) else repr(error)
