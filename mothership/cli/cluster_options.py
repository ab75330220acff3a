"""The options by which an operator's command is pointed at a cluster."""

from typing import Annotated

import typer

NamespaceOption = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="The release's namespace, in kubectl's cluster."),
]
ReleaseOption = Annotated[str | None, typer.Option(help="Needed if it has several.")]


def check_release(namespace: str | None, release: str | None) -> None:
    if release and not namespace:
        raise typer.BadParameter("It needs --namespace.", param_hint="--release")
