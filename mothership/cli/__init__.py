"""The `mothership` command. Each subcommand imports what it needs, so the small ones start fast."""

import asyncio
import json
import logging
from typing import Annotated, Any

import typer

from mothership import programs
from mothership.cli import agent, conversations, erase, eval, feedback, memory
from mothership.login import (
    DEFAULT_AGENT,
    DEFAULT_STATE,
    DEV_TOKEN_SECONDS,
    StateOption,
    TokenOption,
    UrlOption,
)

InstallationOption = Annotated[
    str | None, typer.Option(envvar="MOTHERSHIP_URL", help="The installation's address.")
]

app = typer.Typer(
    help="A short-lived sandbox for every conversation with an AI agent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def dev(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    state: StateOption = DEFAULT_STATE,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME_OR_DIR",
            help="A bundled agent, or an agent's folder. Repeat it to run several.",
            show_default=DEFAULT_AGENT,
        ),
    ] = None,
) -> None:
    """Run everything on this machine, on loopback."""
    with programs.importing():
        from mothership import logs
        from mothership.cli.servers import serve_embedded

    logs.configure(logging.WARNING)
    asyncio.run(serve_embedded(state, agent or [DEFAULT_AGENT], port))


@app.command()
def token(
    user: str,
    state: StateOption = DEFAULT_STATE,
    ttl: Annotated[
        int, typer.Option(metavar="SECONDS", help="How long it lasts.")
    ] = DEV_TOKEN_SECONDS,
    claim: Annotated[
        list[str] | None,
        typer.Option(metavar="K=V", help="A further claim: text, or a JSON list or object."),
    ] = None,
) -> None:
    """Print a JWT that the embedded instance accepts."""
    from mothership.embedded.state import State

    print(State(state).issuer().sign(user, ttl, dict(map(_claim, claim or []))))


@app.command()
def chat(
    message: Annotated[
        str | None, typer.Argument(help="Send this, print the answer and exit.")
    ] = None,
    url: UrlOption = None,
    token: TokenOption = None,
    agent: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Continue this conversation.")
    ] = None,
    close: Annotated[
        bool, typer.Option("--close", help="On leaving, delete the conversation's files.")
    ] = False,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Talk to an agent; by default, to the embedded instance's."""
    from mothership.cli.terminal import converse
    from mothership.login.access import find_access

    client = find_access(url, token, state).client()
    raise typer.Exit(asyncio.run(converse(client, agent, conversation, message, close=close)))


@app.command()
def login(
    url: InstallationOption = None,
    client_id: Annotated[
        str | None,
        typer.Option(
            envvar="MOTHERSHIP_CLIENT_ID", help="The OAuth client, if it is not the web page's."
        ),
    ] = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Sign in to an installation, by confirming a code in a browser."""
    from mothership.login import interactive

    interactive.log_in(url, client_id, state)


@app.command()
def logout(url: InstallationOption = None, state: StateOption = DEFAULT_STATE) -> None:
    """Delete your tokens for an installation, and have its issuer revoke them."""
    from mothership.login import interactive

    interactive.log_out(url, state)


@app.command()
def broker() -> None:
    """Run the broker and the gateway in a cluster."""
    with programs.importing():
        import uvloop

        from mothership import logs
        from mothership.cli.servers import serve_cluster

    logs.configure(discreet=True)
    uvloop.run(serve_cluster())


@app.command()
def operator() -> None:
    """Run the operator in a cluster."""
    with programs.importing():
        from mothership import logs
        from mothership.operator.main import main

    logs.configure()
    main()


app.add_typer(agent.app, name="agent")
app.add_typer(eval.app, name="eval")
app.add_typer(conversations.files, name="files")
app.add_typer(memory.app, name="memory")
app.command()(conversations.conversations)
app.command()(conversations.close)
app.command()(eval.promote)
app.command()(erase.erase)
app.command()(feedback.feedback)
eval.app.command()(feedback.draft)


def _claim(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise typer.BadParameter(f"{text!r} is not of the form K=V.", param_hint="--claim")
    try:
        return name, json.loads(value) if value.startswith(("[", "{")) else value
    except ValueError as error:
        raise typer.BadParameter(f"{value!r} is not JSON: {error}", param_hint="--claim") from None


def main() -> None:
    programs.run(app)
