"""Gets tokens for the users of a suite's `users.yaml`."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from mothership.embedded.issuer import Issuer
from mothership.embedded.state import State
from mothership.errors import SetupError
from mothership.evals.settings import EvalSettings
from mothership.login import client_credentials

SignIn = Callable[[str], Awaitable[str]]
"""Returns a new token for the user of that name."""
Users = Mapping[str, Mapping[str, Any]]

TOKEN_SECONDS = 3600


def by_issuer(issuer: Issuer, users: Users) -> SignIn:
    async def sign_in(user: str) -> str:
        return issuer.sign(f"eval-{user}", TOKEN_SECONDS, users[user])

    return sign_in


def for_broker(url: str, users: Users, settings: EvalSettings, state: Path) -> SignIn:
    """Sign in by client credentials if they are set, or else with the embedded instance's key.

    That key is used only if `url` is the instance's own address.
    """
    if settings.eval_token_url:
        if missing := users.keys() - settings.eval_clients.keys():
            raise SetupError(
                f"MOTHERSHIP_EVAL_CLIENTS has no client for {', '.join(sorted(missing))}."
            )
        return _by_client_credentials(settings.eval_token_url, settings)
    with contextlib.suppress(SetupError):
        if State(state).instance().url == url.rstrip("/"):
            return by_issuer(State(state).issuer(), users)
    raise SetupError(
        f"To sign in to {url}, set MOTHERSHIP_EVAL_TOKEN_URL and MOTHERSHIP_EVAL_CLIENTS."
    )


def _by_client_credentials(token_url: str, settings: EvalSettings) -> SignIn:
    async def sign_in(user: str) -> str:
        client = settings.eval_clients[user]
        return await asyncio.to_thread(
            client_credentials.request_token,
            token_url,
            client.id,
            client.secret.get_secret_value(),
            settings.eval_token_parameters,
            who=f"The client for {user}",
        )

    return sign_in
