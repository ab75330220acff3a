"""Gets tokens for command-line programs. An agent's own programs may use this package too.

- `access` chooses the broker and the token that a command uses.
- `interactive` signs a person in and out, with `oauth`, and `tokens` stores the result.
- `client_credentials` signs a machine in.

This module has only the defaults and options that commands share, so that `--help` starts fast.
"""

from pathlib import Path
from typing import Annotated

import platformdirs
import typer

DEFAULT_AGENT = "shippy"
DEFAULT_STATE = platformdirs.user_state_path("mothership")
DEV_USER = "dev"
DEV_TOKEN_SECONDS = 86_400

StateOption = Annotated[
    Path,
    typer.Option(
        envvar="MOTHERSHIP_STATE",
        metavar="DIR",
        help="The state folder, of the embedded instance and of your logins.",
    ),
]
UrlOption = Annotated[
    str | None, typer.Option(envvar="MOTHERSHIP_URL", help="A broker, or a sign-in link.")
]
TokenOption = Annotated[str | None, typer.Option(envvar="MOTHERSHIP_TOKEN", help="Your JWT.")]
