"""`mothership eval` and `mothership promote`. They import what they need when they run."""

import asyncio
import signal
from collections.abc import Awaitable
from pathlib import Path
from typing import Annotated

import typer

from mothership.console import note
from mothership.login import DEFAULT_AGENT, DEFAULT_STATE, StateOption

app = typer.Typer(help="Evaluate an agent through real conversations.", no_args_is_help=True)

AgentOption = Annotated[
    str, typer.Option(metavar="NAME_OR_DIR", help="A bundled agent, or an agent's folder.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results and reports go.")]
Evals = Annotated[
    Path | None, typer.Option(metavar="DIR", help="In place of the agent's own evals folder.")
]
Only = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="Only scenarios with such a name.")
]
Repeats = Annotated[int, typer.Option(min=1, max=100, help="Trials of each scenario.")]
Parallel = Annotated[int, typer.Option(min=1, max=100, help="Conversations at once.")]
Baseline = Annotated[
    Path | None, typer.Option(metavar="RESULTS", help="An earlier results.json, or its folder.")
]


@app.command()
def run(
    out: Out,
    agent: AgentOption = DEFAULT_AGENT,
    url: Annotated[
        str | None, typer.Option(help="A broker. Without one, an embedded instance is started.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(help="The broker's name for the agent, if it is another.")
    ] = None,
    evals: Evals = None,
    only: Only = None,
    repeats: Repeats = 1,
    parallel: Parallel = 4,
    baseline: Baseline = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Run the scenarios. It exits with 0 only if all of them pass."""
    from mothership.evals.job import EvalJob

    job = EvalJob(agent, evals, only, repeats, parallel, out, baseline)
    raise typer.Exit(not asyncio.run(job.run(url, profile, state)))


@app.command()
def gate(
    candidate: Annotated[Path, typer.Argument(help="A results.json, or its folder.")],
    baseline: Baseline = None,
) -> None:
    """Compare results with a baseline. It exits with 0 only if they may take its place."""
    from mothership.evals.gate import decide
    from mothership.evals.results import Results

    raise typer.Exit(
        not decide(Results.read(candidate), Results.read(baseline) if baseline else None)
    )


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tasks and their job go.")],
    agent: AgentOption = DEFAULT_AGENT,
    evals: Evals = None,
    only: Only = None,
) -> None:
    """Write the scenarios as Harbor tasks, and print the command that runs them."""
    from mothership import agents
    from mothership.evals.harbor import exporting
    from mothership.evals.harbor.target import Target

    chosen = agents.read(agent)
    folder = (evals or chosen.soul.parent / "evals").resolve()
    target = Target(evals=folder, only=tuple(only or ()), profile=chosen.name)
    exporting.export(target, out)
    note(f"Tasks in {out / 'tasks'}: {len(target.suite.documents)}. With a broker up, run:")
    print(exporting.command(out))


def promote(
    candidate: Annotated[Path, typer.Argument(help="An AgentProfile, under the live one's name.")],
    url: Annotated[str, typer.Option(envvar="MOTHERSHIP_URL", help="The broker.")],
    namespace: Annotated[str, typer.Option(help="The installation's sandbox namespace.")],
    out: Out,
    agent: AgentOption = DEFAULT_AGENT,
    evals: Evals = None,
    repeats: Repeats = 3,
    parallel: Parallel = 4,
    baseline: Baseline = None,
    compare: Annotated[
        bool, typer.Option(help="Compare with the live agent. Turn it off to replace a broken one.")
    ] = True,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the profile, and do not apply it.")
    ] = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Evaluate a profile that users cannot see, and make it the live one only if it passes."""
    from mothership.evals.job import EvalJob

    job = EvalJob(agent, evals, None, repeats, parallel, out, baseline)
    promoting = job.promote(candidate, url, namespace, write, compare, state)
    raise typer.Exit(asyncio.run(_exit_code(promoting)))


async def _exit_code(work: Awaitable[bool]) -> int:
    """Run the work and return its exit code. A signal to stop cancels it, so that it cleans up.

    A cancelled CI job sends SIGTERM, and a closed terminal SIGHUP. By default either would end
    the process at once.
    """
    task, received = asyncio.ensure_future(work), []

    def stop(number: int) -> None:
        received.append(number)
        task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As nohup leaves it.
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    await asyncio.wait([task])
    if task.cancelled():
        return 128 + received[0]
    return 0 if task.result() else 1
