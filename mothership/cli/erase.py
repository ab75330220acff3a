"""`mothership erase`: an operator deletes everything that is stored about one user."""

import asyncio
import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mothership.cli.cluster_options import NamespaceOption, ReleaseOption, check_release
from mothership.console import harmless
from mothership.errors import MothershipError, NotFound
from mothership.login import DEFAULT_STATE, StateOption

if TYPE_CHECKING:
    from mothership.erasure.report import Report

ADVICE = (
    "Fix that and run the command again. For an upstream that keeps nothing, or where you have"
    " erased the user yourself, add --skip NAME."
)


def erase(
    user: Annotated[str, typer.Argument(help="The `sub` of their tokens.")],
    namespace: NamespaceOption = None,
    release: ReleaseOption = None,
    state: StateOption = DEFAULT_STATE,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An upstream to leave out. It may be repeated."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Delete all that is stored about one user, or say what remains and exit with 1."""
    from mothership import logs

    check_release(namespace, release)
    if not yes:
        question = f"Delete all that {user!r} has, here and in agents' services, for good?"
        typer.confirm(question, abort=True)
    logs.configure()
    report = _erase(user, namespace, release, state, skip or [])
    if as_json:  # This runs in a broker's pod. The calling command erases the upstreams' data.
        print(report.model_dump_json())
        return
    for upstream in report.upstreams:
        if upstream.name not in (skip or []):
            report.leave(upstream, "run this command outside the pod, with --namespace.")
    _print_report(user, report)


def _erase(
    user: str, namespace: str | None, release: str | None, state: Path, skipped: list[str]
) -> "Report":
    """Erase through kubectl, or from within a broker's pod, or in the embedded instance."""
    from mothership.settings import DatabaseSettings, load

    if namespace:
        from mothership.erasure import cluster

        return cluster.erase(namespace, release, user, skipped)
    settings = load(DatabaseSettings)
    if settings.database_url:
        from mothership.erasure import in_broker

        sandboxes = os.environ.get("MOTHERSHIP_SANDBOX_NAMESPACE")
        database_url = settings.database_url.get_secret_value()
        return asyncio.run(in_broker.erase(database_url, settings, sandboxes, user))
    from mothership.embedded.state import State
    from mothership.erasure import embedded

    return asyncio.run(embedded.erase(State(state), settings, user, skipped))


def _print_report(user: str, report: "Report") -> None:
    from mothership import audit

    remains = "".join(f"\n- {each}" for each in report.remains)
    if not report.found_anything:
        elsewhere = f"\nThis could not be checked:{remains}\n{ADVICE}" if remains else ""
        raise NotFound(
            f"Nothing is stored about {user!r}. Give the `sub` of their tokens, exactly.{elsewhere}"
        )
    erased = report.erased
    audit.record(
        "user erased", user=user, **vars(erased), services=list(report.services), whole=not remains
    )
    print(
        f"Erased conversations: {erased.conversations}; facts: {erased.facts};"
        f" records of model calls: {erased.model_calls}."
    )
    for service, said in report.services.items():
        print(harmless(f"In {service}:\n{textwrap.indent(said or 'Erased.', '  ')}"))
    if remains:
        raise MothershipError(f"The erasure is not complete. This remains:{remains}\n{ADVICE}")
