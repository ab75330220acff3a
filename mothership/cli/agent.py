"""`mothership agent`. Its commands import what they need when they run."""

import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from mothership.errors import SetupError

app = typer.Typer(help="Start an agent's folder, and check one.", no_args_is_help=True)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a small agent that works, named after its folder."""
    from mothership.agents.scaffolding import scaffold

    for path in scaffold(folder):
        print(f"Wrote {path}")
    # A bare name could be taken for a bundled agent's.
    argument = f"./{folder}" if len(folder.parts) == 1 else str(folder)
    print(f"\nRun it with: mothership dev --agent {shlex.quote(argument)}")


@app.command()
def check(
    agent: Annotated[
        str, typer.Argument(metavar="NAME_OR_DIR", help="A bundled agent, or an agent's folder.")
    ],
) -> None:
    """Report every problem in an agent's folder. It exits with 0 only if there is none."""
    from mothership import agents

    folder = agents.find(agent)
    try:
        check_folder(folder)
    except SetupError as error:
        raise SetupError(f"{folder} is not a valid agent:\n{error}") from None
    print(f"{folder} is a valid agent.")


def check_folder(folder: Path) -> None:
    """Raise a `SetupError` that lists what stops the agent from starting, or would fail later."""
    from mothership import agents
    from mothership.agents.documents import Problems, valid_part
    from mothership.agents.folders import AgentYaml
    from mothership.evals.scenarios import Suite

    problems = Problems()
    agent = problems.attempt(agents.read, folder)
    if agent:
        with tempfile.TemporaryDirectory() as scratch:
            problems.attempt(agents.assemble, agent, Path(scratch))
    contents = valid_part(folder / "agent.yaml", AgentYaml, Problems())
    for line in contents.packages:
        problems.attempt(_check_requirement, line, f"{folder / 'agent.yaml'}: packages")
    for name, service in contents.services.items():
        field = f"{folder / 'agent.yaml'}: services.{name}.packages"
        for line in service.packages:
            problems.attempt(_check_requirement, line, field)
    if agent:
        for skill in sorted(folder.glob("skills/*/SKILL.md")):
            if skill.parent not in agent.skills:
                problems.add(f"{skill}: agent.yaml does not list this skill, so it is left out.")
    if (folder / "evals").exists():
        problems.attempt(Suite.read, folder / "evals")
    problems.raise_any()


def _check_requirement(line: str, field: str) -> None:
    from mothership.embedded import packages

    if packages.parse(line) is None and "/" not in line:  # Only pip can judge a path or a URL.
        raise SetupError(f"{field}: {line!r} is not a pip requirement.")
