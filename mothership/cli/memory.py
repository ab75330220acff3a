"""`mothership memory`: what agents remember about you."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from mothership.cli.calling import with_client
from mothership.console import note
from mothership.login import DEFAULT_STATE, StateOption, TokenOption, UrlOption

if TYPE_CHECKING:
    from mothership.client import Client

app = typer.Typer(help="List, accept and delete what agents remember about you.")

FactArgument = Annotated[str, typer.Argument(metavar="ID", help="As the list shows it.")]


@app.callback(invoke_without_command=True)
def memory(
    context: typer.Context,
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    context.obj = url, token, state
    if context.invoked_subcommand is None:
        show(context)


@app.command("list")
def show(context: typer.Context) -> None:
    """Print each fact, with its id and where it came from."""
    _with_client(context, _show)


@app.command()
def accept(context: typer.Context, fact: FactArgument) -> None:
    """Let a pending fact take effect."""
    _with_client(context, lambda client: client.accept_fact(fact))


@app.command()
def delete(context: typer.Context, fact: FactArgument) -> None:
    """Forget a fact, or decline a pending one."""
    _with_client(context, lambda client: client.delete_fact(fact))


@app.command()
def on(context: typer.Context) -> None:
    """Let agents use and propose facts."""
    _with_client(context, lambda client: client.switch_memory(on=True))


@app.command()
def off(context: typer.Context) -> None:
    """Keep the facts from every agent, and let none be proposed."""
    _with_client(context, lambda client: client.switch_memory(on=False))


def _with_client(context: typer.Context, action: Callable[["Client"], Awaitable[object]]) -> None:
    url, token, state = context.obj
    with_client(url, token, state, action)


async def _show(client: "Client") -> None:
    facts = await client.facts()
    for fact in facts:
        print(f"{fact.id}  {fact.status:8}  {fact.agent}: {fact.text}")
        print(f"    proposed on {fact.proposed_at:%Y-%m-%d} in conversation {fact.conversation}")
    if not facts:
        note("Nothing is remembered or proposed.")
    if not await client.memory_is_on():
        note("Memory is off. `mothership memory on` switches it on.")
