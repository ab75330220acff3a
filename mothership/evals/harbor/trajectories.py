"""A trial in ATIF, Harbor's format for trajectories."""

import itertools
from collections.abc import Iterator

from harbor.models import trajectories as atif

from mothership.evals.results import Call, Results, Trial, Turn

ORDER = "In each turn, all that the agent said follows its calls. Tokens are counted per trial."
WITHDRAWN = "The platform withdrew the message above. It is no part of the answer."


def of(trial: Trial, plan: Results, version: str, session: str | None) -> atif.Trajectory:
    subject, steps = plan.subject, list(_steps(trial))
    return atif.Trajectory(
        session_id=session,
        agent=atif.Agent(
            name=subject.agent,
            version=version,
            model_name=subject.model,
            extra=subject.model_dump(include={"image", "harness"}),
        ),
        steps=steps,
        notes=" ".join(filter(None, [ORDER, plan.caveat])),
        final_metrics=atif.FinalMetrics(
            total_prompt_tokens=trial.input_tokens,
            total_completion_tokens=trial.output_tokens,
            total_steps=len(steps),
        ),
    )


def _steps(trial: Trial) -> Iterator[atif.Step]:
    numbers = itertools.count(1)
    for turn in trial.turns:
        yield atif.Step(step_id=next(numbers), source="user", message=turn.question)
        for call in turn.calls:
            yield _call(next(numbers), call)
        for each in turn.withdrawn:
            why = {"withdrawn": each.reason, "unsupported": each.unsupported}
            yield atif.Step(step_id=next(numbers), source="agent", message=each.text, extra=why)
            yield atif.Step(step_id=next(numbers), source="system", message=WITHDRAWN)
        if turn.messages or turn.attachments or turn.receipts:
            yield _answer(next(numbers), turn)
    if trial.crash:
        yield atif.Step(step_id=next(numbers), source="system", message=trial.faults[0])


def _answer(number: int, turn: Turn) -> atif.Step:
    beside = {
        "attachments": turn.attachments,
        "receipts": [each.to_value() for each in turn.receipts],
        "unsupported": turn.unsupported,
    }
    extra = {name: values for name, values in beside.items() if values} or None
    return atif.Step(step_id=number, source="agent", message=turn.markdown, extra=extra)


def _call(number: int, call: Call) -> atif.Step:
    name = f"call-{number}"
    result = atif.ObservationResult(source_call_id=name, content=call.result)
    return atif.Step(
        step_id=number,
        source="agent",
        message="",
        tool_calls=[
            atif.ToolCall(tool_call_id=name, function_name=call.tool, arguments=call.arguments)
        ],
        observation=None if call.result is None else atif.Observation(results=[result]),
    )
