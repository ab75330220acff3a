"""`mothership feedback` and `mothership eval draft`: an operator reads what users have shared.

There is no route for this, so no user or sandbox can ask for it. Like erasing, it takes the state
folder of an embedded instance, or the right to run commands in a broker's pod.
"""

import asyncio
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mothership.cli.cluster_options import NamespaceOption, ReleaseOption, check_release
from mothership.console import note, one_line, quoted
from mothership.errors import explaining
from mothership.login import DEFAULT_STATE, StateOption

if TYPE_CHECKING:
    from mothership.shared_feedback import ListedFeedback, SharedConversation
    from mothership.store.feedback import SharedFeedback


def feedback(
    item: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show this item, with its conversation.")
    ] = None,
    namespace: NamespaceOption = None,
    release: ReleaseOption = None,
    state: StateOption = DEFAULT_STATE,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the feedback that users have shared with operators, newest first."""
    check_release(namespace, release)
    if item is None:
        _print_list(_read_all(namespace, release, state), as_json)
    else:
        _print_conversation(_read_one(item, namespace, release, state), as_json)


def draft(
    item: Annotated[str, typer.Argument(metavar="ID", help="As `mothership feedback` lists it.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file, in place of standard output.")
    ] = None,
    namespace: NamespaceOption = None,
    release: ReleaseOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Turn shared feedback on a bad answer into a scenario that fails until the fault is fixed."""
    from mothership.evals import drafting

    check_release(namespace, release)
    if out and out.suffix not in (".yaml", ".yml"):
        raise typer.BadParameter("A scenario's file ends in .yaml.", param_hint="--out")
    drafted = drafting.draft(_read_one(item, namespace, release, state))
    if out:
        with explaining(f"{out} cannot be written"):
            out.parent.mkdir(parents=True, exist_ok=True)
            with out.open("x", encoding="utf-8") as file:
                file.write(drafted.yaml)
    else:
        print(drafted.yaml, end="")
    note("\n".join(drafted.advice))


def _read_all(namespace: str | None, release: str | None, state: Path) -> "list[ListedFeedback]":
    from mothership.shared_feedback import ListedFeedback, read_all

    if namespace:
        listed = json.loads(_run_in_broker(namespace, release))
        return [ListedFeedback.model_validate(each) for each in listed]
    return asyncio.run(read_all(_prepare_to_read(state)))


def _read_one(
    item: str, namespace: str | None, release: str | None, state: Path
) -> "SharedConversation":
    from mothership.shared_feedback import SharedConversation, read_one

    if namespace:
        shared = json.loads(_run_in_broker(namespace, release, "--", item))
        return SharedConversation.model_validate(shared)
    return asyncio.run(read_one(_prepare_to_read(state), item))


def _run_in_broker(namespace: str, release: str | None, *arguments: str) -> str:
    """Run this command in a broker's pod. Return its JSON, and pass on its audit lines."""
    from mothership import kubectl

    in_broker = kubectl.exec_in(kubectl.find_broker(namespace, release))
    return kubectl.run(*in_broker, "mothership", "feedback", "--json", *arguments, show_stderr=True)


def _prepare_to_read(folder: Path) -> str:
    """Start the audit log. Return the URL of the pod's database, or of the embedded instance's."""
    from mothership import logs
    from mothership.settings import DatabaseSettings, load

    logs.configure()
    database_url = load(DatabaseSettings).database_url
    if database_url:
        return database_url.get_secret_value()
    from mothership.embedded.state import State

    state = State(folder)
    state.instance()  # A mistyped folder must be an error, and not a new, empty database.
    return state.database_url


def _print_list(items: "list[ListedFeedback]", as_json: bool) -> None:
    if as_json:
        print(json.dumps([item.model_dump(mode="json") for item in items]))
        return
    for item in items:
        _print_heading(item)
        print(f"  Question:\n{quoted(item.question)}\n")
    if not items:
        note("No feedback is shared.")


def _print_conversation(shared: "SharedConversation", as_json: bool) -> None:
    from mothership.cli.printing import replay

    if as_json:
        print(json.dumps(shared.model_dump(mode="json")))
        return
    _print_heading(shared)
    replay(shared.events)


def _print_heading(item: "SharedFeedback") -> None:
    moment = f"{item.updated_at:%Y-%m-%d %H:%M} UTC"
    print(f"{item.id}  {item.rating:4}  {moment}  {item.agent}  {one_line(item.user)}")
    if item.comment:
        print(f"  Comment:\n{quoted(item.comment)}")
