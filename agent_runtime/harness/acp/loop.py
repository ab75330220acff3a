"""The ACP harness's loop: start the agent, open a session, send the message, and relay the reply.

A session is reused while its runs succeed and the user's facts stay the same. Otherwise the next
run opens a new one and sends a recap, since it is unknown what an agent keeps of an interrupted
run.
"""

import asyncio
import re
from dataclasses import dataclass

from agent_runtime.agent_folder import read_skills, read_soul
from agent_runtime.errors import ANSWER_REFUSED, RunError
from agent_runtime.harness import Emit, HarnessSetup
from agent_runtime.harness.acp import prompt
from agent_runtime.harness.acp.agent import AcpAgent, ReportedError
from agent_runtime.harness.acp.launching import Launcher, own_folder
from agent_runtime.harness.acp.programs import Programs
from agent_runtime.harness.acp.relay import Relay
from agent_runtime.harness.events import Events
from agent_runtime.harness.text import ANSWER_NOW
from agent_runtime.protocol import PastRun, Run

STOPS = {
    "max_tokens": ("answer_cut_off", "The answer was cut off at the limit on its length."),
    "max_turn_requests": ("step_limit", "The agent stopped at its own limit on model calls."),
    "refusal": (ANSWER_REFUSED, "The model refused to go on."),
    "cancelled": ("harness_failed", "The agent broke off the run by itself."),
}
# ACP has no error code for a model's stream that broke, so the agent's wording is matched.
STREAM_FAILURE = re.compile(
    r"overload|rate.?limit|unavailable|api_error|connection|network|socket|stream|terminated"
    r"|timed? ?out|ECONNRESET|\b(429|50[0234]|529)\b",
    re.IGNORECASE,
)


@dataclass
class AcpSession:
    id: str
    facts: list[str]
    preface: list[str]
    """Instructions to put before the first prompt, if the agent takes no system prompt."""
    runs_seen: int = 0


class AcpHarness:
    def __init__(self, setup: HarnessSetup, launcher: Launcher) -> None:
        self._config = setup.config
        self._directory = setup.shell.directory
        self._soul = read_soul(setup.agent_dir)
        self._skills = read_skills(setup.agent_dir)
        self._launcher = launcher
        self._programs = Programs(setup)
        self._agent = AcpAgent(self._programs)
        # A byte for each token of the window fills about a third of it.
        self._recap = prompt.Recap(
            own_folder(setup) / "results", self._config.max_context_tokens, setup.restoration
        )
        self._session: AcpSession | None = None
        self._asked: Run | None = None
        """The latest run that brought a message of the user's."""
        self._rounds = 0
        self._background: asyncio.Task[None] | None = None
        """The task that is starting the agent or ending a session. It outlasts a cancelled run."""

    def warm_up(self) -> None:
        self._background = self._background or asyncio.create_task(
            self._agent.start(self._launcher)
        )

    async def answer(self, run: Run, emit: Emit) -> None:
        first = self._asked if self._asked and self._asked.id == run.id else None
        if first:
            self._recap.withdraw_answer()
        else:
            self._asked = run
            self._recap.extend(run.history)
        message = prompt.further_request(first, run) if first else prompt.message(run)
        events = Events(emit)
        relay = Relay(events, self._config, self._rounds if first else 0)
        interruption = code = None
        try:
            session = await self._session_for(run)
            await self._converse(session, message, relay)
        except (Exception, asyncio.CancelledError) as error:
            interruption, code = repr(error), error.code if isinstance(error, RunError) else None
            relay.show_unfinished()
            self._end_session()
            raise
        finally:
            events.end_text()
            self._rounds = relay.rounds
            past = PastRun(
                text=run.text, steps=relay.steps, interruption=interruption, error_code=code
            )
            if first:
                self._recap.add_new_answer(past)
            else:
                self._recap.runs.append(past)
        session.runs_seen = len(self._recap.runs)

    async def _session_for(self, run: Run) -> AcpSession:
        if self._session and (self._session.facts != run.facts or not self._agent.alive):
            self._end_session()
        await self._finish_background()
        if not self._agent.alive:
            self.warm_up()
            await self._finish_background()
        self._session = self._session or await self._open_session(run.facts)
        return self._session

    async def _open_session(self, facts: list[str]) -> AcpSession:
        text = prompt.instructions(self._soul, self._skills, facts, self._config)
        system, preface = None, []
        if self._agent.takes_system_prompt:
            system = text
        elif not self._launcher.instruct(text):
            preface = [f"<instructions>\n{text}\n</instructions>"]
        return AcpSession(await self._agent.open_session(self._directory, system), facts, preface)

    def _end_session(self) -> None:
        if self._session:
            self._background = asyncio.create_task(self._agent.end_session(self._session.id))
            self._session = None

    async def _finish_background(self) -> None:
        task = self._background
        if task:
            await asyncio.wait([task])  # Unlike `await task`, this does not pass a cancel on.
            self._background = None
            task.result()

    async def _converse(self, session: AcpSession, message: list[str], relay: Relay) -> None:
        parts = [*session.preface, *self._recap.render(session.runs_seen), *message]
        session.preface = []
        await self._prompt(session, "\n\n".join(parts), relay)
        if relay.has_called and not relay.has_answered:
            await self._prompt(session, ANSWER_NOW, relay)
        if not relay.has_answered:
            raise RunError("answer_empty", "The agent ended its turn without an answer.")

    async def _prompt(self, session: AcpSession, text: str, relay: Relay) -> None:
        try:
            reason = await self._agent.prompt(session.id, text, relay.take)
        except ReportedError as error:
            if relay.has_answered and STREAM_FAILURE.search(error.report):
                raise RunError("model_stream_cut", str(error)) from None
            raise
        if reason in STOPS:
            raise RunError(*STOPS[reason])
        failure = self._launcher.hidden_failure()
        if failure:
            raise RunError("model_failed", self._programs.redacted(failure))
