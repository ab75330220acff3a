"""`mothership conversations`, `close` and `files`: your conversations, and the files they keep."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from mothership.cli.calling import with_client
from mothership.console import note, one_line
from mothership.errors import SetupError
from mothership.login import DEFAULT_STATE, StateOption, TokenOption, UrlOption

files = typer.Typer(help="List, download and delete a conversation's files.", no_args_is_help=True)

IdArgument = Annotated[
    str, typer.Argument(metavar="ID", help="As `mothership conversations` shows it.")
]
PathArgument = Annotated[str, typer.Argument(metavar="PATH", help="Within the workspace.")]


def conversations(
    search: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="Only those with all these words in their title or questions, in any order.",
        ),
    ] = "",
    order: Annotated[
        Literal["created", "updated"], typer.Option(help="By creation, or by last activity.")
    ] = "created",
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """List your conversations, newest first, with the date until which each keeps its files."""
    from mothership.cli.keeping import describe_kept

    found = with_client(url, token, state, lambda client: client.conversations(search, order))
    if search and not found:
        note("No conversation has all those words in its title and questions.")
    for each in found:
        print(f"{each.id}  {each.agent}: {one_line(each.title or 'Untitled')}")
        if kept := describe_kept(each):
            print(f"    {kept}")


def close(
    conversation: IdArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Delete a conversation's sandbox and all its files, saved ones too. The transcript stays."""
    title = with_client(url, token, state, lambda client: client.get(conversation)).title
    if not yes:
        note(f"This deletes all files of “{one_line(title or 'Untitled')}”, saved ones too.")
        # A script's next line must not be taken for a yes.
        if not sys.stdin.isatty():
            raise SetupError("Nothing was closed. Pass --yes to close without being asked.")
        typer.confirm("It cannot be undone. Close it?", abort=True, err=True)
    with_client(url, token, state, lambda client: client.close(conversation))


@files.command("list")
def list_files(
    conversation: IdArgument,
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Print each file's size in bytes and its path. It does not wake the conversation."""
    from mothership.cli.keeping import describe_unsaved, moment

    for file in with_client(url, token, state, lambda client: client.files(conversation)):
        print(f"{file.size:>12}  {one_line(file.path)}")
    current = with_client(url, token, state, lambda client: client.get(conversation))
    if current.files_kept_until:
        note(f"Saved files are kept until {moment(current.files_kept_until)}.")
    if current.unsaved:
        note(describe_unsaved(conversation, current.unsaved, datetime.now(UTC)))


@files.command()
def get(
    conversation: IdArgument,
    path: PathArgument,
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Write a file to standard output. It does not wake the conversation."""
    if sys.stdout.isatty():  # A sandbox's bytes could control the terminal.
        raise SetupError("Redirect the output to a file, by adding `> FILE` to the command.")
    content = with_client(url, token, state, lambda client: client.read_file(conversation, path))
    sys.stdout.buffer.write(content)


@files.command()
def delete(
    conversation: IdArgument,
    path: PathArgument,
    url: UrlOption = None,
    token: TokenOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Delete a file and its saved copy."""
    with_client(url, token, state, lambda client: client.delete_file(conversation, path))
