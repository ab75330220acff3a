"""The native harness's loop: ask the model, run the tools that it calls, and repeat.

A message goes through the methods of `NativeHarness` from top to bottom. The model's text reaches
the user while it streams: `ModelResponse` passes it to `Events`, which appends it to the run's log.

The system prompt is the agent's *soul*, its standing instructions, and a list of its *skills*,
guides that it can read when needed. A *route* is the chosen model and the reason for the choice. A
profile may send simple questions to a small model, which hands over if the run goes badly.
"""

import asyncio
import itertools
import json
import random
import re
import ssl
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from anthropic import (
    APIConnectionError,
    APIStatusError,
    AsyncAnthropic,
    DefaultAsyncHttpxClient,
    Timeout,
)

from agent_runtime.agent_folder import read_skills, read_soul
from agent_runtime.errors import ANSWER_REFUSED, RunError
from agent_runtime.harness import Emit, HarnessSetup
from agent_runtime.harness.events import Events
from agent_runtime.harness.native import failures, history, trimming
from agent_runtime.harness.native.context import ModelContext, RunRecord, ToolResult
from agent_runtime.harness.native.failures import CONTEXT_EXCEEDED, InvalidRequest, ModelFailure
from agent_runtime.harness.native.prompt import Prompt, system_prompt
from agent_runtime.harness.native.response import ModelResponse
from agent_runtime.harness.native.routing import Route, route
from agent_runtime.harness.native.tools import Toolbox, has_failed
from agent_runtime.harness.native.trimming import TokenEstimate
from agent_runtime.harness.text import ANSWER_NOW, note
from agent_runtime.protocol import REASON_HEADER, Run, ToolFailure
from agent_runtime.shell import result_so_far

SILENCE_SECONDS = 300
CONNECT_SECONDS = 10

STOPPED = "The user cancelled it, or it ran out of time."
TOO_LONG = note("A message from the user is left out here, because it was too long.")
ABOUT_PROGRESS = re.compile(r"display|beta", re.IGNORECASE)
"""Matches an API error about *progress* notes, which some models can write while they think."""


class NativeHarness:
    def __init__(self, setup: HarnessSetup) -> None:
        skills = read_skills(setup.agent_dir)
        system = system_prompt(read_soul(setup.agent_dir), skills, setup.config)
        self._config = setup.config
        self._restoration = setup.restoration
        self._api = _gateway_client(setup).messages
        self._toolbox = Toolbox(setup, skills)
        self._route = route(setup.config)
        self._prompt = Prompt(setup.config, system, self._toolbox.definitions, self._route.model)
        self._context = ModelContext()
        self._estimate = TokenEstimate()
        self._deadline = 0.0
        self._run_id: str | None = None
        self._steps = 0
        """How many model calls the run has made, over all of its answers."""

    async def answer(self, run: Run, emit: Emit) -> None:
        """Add the message to the context, choose a model, and loop until it has answered."""
        self._deadline = time.monotonic() + self._config.run_seconds
        try:
            if run.id == self._run_id:
                self._go_on_after_withdrawal(run.text)
            else:
                self._begin(run)
            await self._loop(Events(emit))
        except (Exception, asyncio.CancelledError) as error:
            self._context = _interrupted(self._context, error)
            raise

    def _begin(self, run: Run) -> None:
        self._run_id, self._steps = run.id, 0
        self._context = self._context.with_runs(
            *history.earlier_runs(run.history, self._restoration), history.new_run(run)
        )
        # `turns` is the protocol's name for the earlier runs.
        messages = [*(past.text for past in run.history.turns), run.text]
        self._use(route(self._config, self._route.reason, messages), run.facts)
        self._check_message_fits()

    def _go_on_after_withdrawal(self, request: str) -> None:
        """Prepare to answer the same message again. The prompt's start stays, and so its cache.

        A cut answer was no fault of the model's, so it gets the same request once more. A wrong
        figure was, so a small model hands over to the large one.
        """
        if self._context.current.closing:  # Only a run that failed has one.
            self._steps -= 1  # A retry is not counted.
            self._context = self._context.without_cut_answer()
        else:
            self._context = self._context.with_correction(note(request))
            self._reroute(failed=True)
            # Even a run that has used all of its calls gets one, or the user would have no answer.
            self._steps = min(self._steps, self._config.max_steps - 1)

    async def _loop(self, events: Events) -> None:
        has_answered = False  # Text before a call, such as "Let me look", is not the answer.
        failed_calls = 0
        while self._steps < self._config.max_steps:
            self._steps += 1
            response = ModelResponse(events)
            try:
                final = await self._step(response, events)
            except RunError as error:
                # Try another model, unless the user has seen text or this model declined to answer.
                if response.shown or error.code == ANSWER_REFUSED:
                    raise
                if not self._reroute(failed=True):
                    raise
                continue
            has_answered |= response.has_text
            if final and has_answered:
                return
            if final:
                self._ask_for_an_answer()
                continue
            if self._context.current.steps[-1].calls:
                has_answered = False
            failed_calls += await self._run_calls(events)
            self._reroute(steps=self._steps, failed_calls=failed_calls)
        raise RunError(
            "step_limit",
            f"The run was stopped after its limit of {self._config.max_steps} model calls."
            " Send another message to let it continue.",
        )

    async def _step(self, response: ModelResponse, events: Events) -> bool:
        """Get one response, add it to the context, and return whether the model has finished.

        If the response fails, only the text that the user has seen is kept.
        """
        try:
            await self._ask(response)
            final = response.is_final()
        except (Exception, asyncio.CancelledError):
            if response.shown:
                self._context = self._context.with_step(response.shown)
            raise
        finally:
            events.end_text()
        self._context = self._context.with_step(response.blocks)
        return final

    async def _ask(self, response: ModelResponse) -> None:
        """Send the context to the model, leaving out more of it each time the API rejects it.

        An invalid request is retried with each of a few `simplifications`, and one that is too
        long after `shrink`. The shorter context is kept only once the API has accepted it. So a
        rejection with another cause, such as an unpaid bill, loses nothing.
        """
        prompt, context = self._prompt, trimming.fit(self._context, self._room(self._estimate))
        simplifications = trimming.simplifications(context)
        while not response.complete:
            response.reset()
            response.shows_thinking = prompt.asks_for_progress
            try:
                await self._stream_with_retries(prompt.request(context.messages()), response)
            except InvalidRequest as error:
                if response.shown:
                    raise
                if prompt.asks_for_progress and ABOUT_PROGRESS.search(str(error)):
                    prompt = replace(prompt, progress_refused=True)
                    continue
                simpler = next(simplifications, None)
                if simpler is None:
                    raise
                context = simpler
            except RunError as error:
                if response.shown or error.code != CONTEXT_EXCEEDED:
                    raise
                smaller = trimming.shrink(context)
                if smaller.size >= context.size:
                    raise
                context, simplifications = smaller, trimming.simplifications(smaller)
        self._prompt, self._context = prompt, context
        size = prompt.prefix_size + context.size
        self._estimate = TokenEstimate.reported(size, response.input_tokens)

    async def _stream_with_retries(self, request: dict[str, Any], response: ModelResponse) -> None:
        """Fill in the response, or raise `RunError` and leave in it what had arrived."""
        headers = request.get("extra_headers", {}) | {REASON_HEADER: self._route.reason}
        for retries in itertools.count():
            failure = await self._stream(request | {"extra_headers": headers}, response)
            if failure is None:
                return
            delay = failures.retry_delay(failure, retries, self._deadline - time.monotonic())
            # Only the broker can take text back from the user. It then asks for the answer again.
            if response.shown or delay is None:
                raise failure.as_error()
            response.reset()
            await _pause(delay)

    async def _stream(
        self, request: dict[str, Any], response: ModelResponse
    ) -> ModelFailure | None:
        """Make one request to the model, through the gateway. Return its failure, if any."""
        failure_if_incomplete = failures.UNREACHABLE
        try:
            async with await self._api.create(**request, stream=True) as stream:
                failure_if_incomplete = failures.STREAM_CUT
                async for event in stream:
                    response.take(event)
        except APIStatusError as error:
            return failures.classify(error)
        except (APIConnectionError, json.JSONDecodeError, UnicodeDecodeError):
            pass  # A stream that ends in the middle of an event does not decode.
        return None if response.complete else failure_if_incomplete

    async def _run_calls(self, events: Events) -> int:
        """Run the latest response's tool calls in order, and return how many failed."""
        failed = 0
        for call in self._context.current.steps[-1].calls:
            shown_id = events.call(call["name"], call["input"])
            try:
                result = await self._toolbox.run(call["name"], call["input"])
            except asyncio.CancelledError as stop:
                printed = result_so_far(stop)
                if printed:
                    result = ToolResult(printed.to_json(), is_error=True)
                    self._context = self._context.with_result(call["id"], result)
                    events.result(shown_id, result.content)
                raise
            self._context = self._context.with_result(call["id"], result)
            shown = ToolFailure(result.content).to_json() if result.is_error else result.content
            events.result(shown_id, shown)
            failed += has_failed(call["name"], result)
        return failed

    def _ask_for_an_answer(self) -> None:
        """Arrange another try after the model finished without text, or raise `RunError`.

        After tool results, a model may take its work for done, and would again if it got the same
        request. So it is reminded, once in a run.
        """
        steps = self._context.current.steps
        if self._reroute(failed=True):
            return
        if any(step.reminder for step in steps) or not any(step.calls for step in steps):
            raise RunError("answer_empty", "The model ended its turn without an answer.")
        self._context = self._context.with_reminder(ANSWER_NOW)

    def _reroute(self, *, steps: int = 0, failed_calls: int = 0, failed: bool = False) -> bool:
        """Tell the router how the run is going, and return whether it changed its choice."""
        before = self._route
        after = route(
            self._config, before.reason, steps=steps, failed_calls=failed_calls, failed=failed
        )
        self._use(after, self._prompt.facts)
        return after != before

    def _use(self, chosen: Route, facts: Sequence[str]) -> None:
        prompt = replace(self._prompt, model=chosen.model, facts=tuple(facts))
        if prompt != self._prompt:
            self._context = trimming.without_thinking(self._context)
            self._prompt = prompt
        self._route = chosen

    def _check_message_fits(self) -> None:
        if self._context.current.size > self._room(TokenEstimate()):
            raise RunError(
                CONTEXT_EXCEEDED,
                "The message does not fit beside the agent's instructions in a context window of"
                f" {self._config.max_context_tokens} tokens. Upload long text as a file.",
            )

    def _room(self, estimate: TokenEstimate) -> int:
        """Return how many bytes of messages fit beside the system prompt and the tools."""
        return estimate.capacity(self._prompt.input_tokens) - self._prompt.prefix_size


def _interrupted(context: ModelContext, error: BaseException) -> ModelContext:
    """Note why the run ended, and take out what would make the next one end the same way."""
    code = error.code if isinstance(error, RunError) else None
    if code == ANSWER_REFUSED:
        return context.with_current(RunRecord((history.REFUSED,)))
    if code == CONTEXT_EXCEEDED and not context.current.steps:
        return context.with_current(RunRecord((TOO_LONG,)))
    if isinstance(error, InvalidRequest):  # A later retry may then leave this run out.
        context = context.with_current(replace(context.current, was_rejected=True))
    if code == CONTEXT_EXCEEDED:
        context = trimming.shrink(context)
    reason = STOPPED if isinstance(error, asyncio.CancelledError) else str(error)
    # The closing is a note after the run's last step, which tells the model why it ended there.
    return context.with_closing(history.interruption_note(reason))


def _gateway_client(setup: HarnessSetup) -> AsyncAnthropic:
    """Create a client that calls the gateway, which swaps the sandbox's token for the real key."""
    # The gateway speaks plain HTTP, and loading certificates would slow every start.
    no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client = AsyncAnthropic(
        base_url=f"{setup.gateway_url}/model",
        api_key=setup.sandbox_token,
        max_retries=0,  # The SDK's retries do not cover a stream that has begun.
        timeout=Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        open_telemetry=False,
        http_client=DefaultAsyncHttpxClient(
            trust_env=False, follow_redirects=False, verify=no_certificates
        ),
    )
    # No argument turns off ANTHROPIC_CUSTOM_HEADERS, so replace what it filled in. Without
    # keep-alive, no connection goes stale between runs and nothing is left to close.
    client._custom_headers = {"Connection": "close"}
    return client


async def _pause(seconds: float) -> None:
    """Wait at least that long. The jitter keeps many sandboxes from retrying together."""
    await asyncio.sleep(seconds * random.uniform(1, 1.25))
