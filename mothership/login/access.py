"""Chooses the broker and the token for a command. A stored token goes only to its own broker."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs

import httpx
from pydantic import HttpUrl, ValidationError

from mothership import http_clients
from mothership.client import Client
from mothership.embedded.state import State
from mothership.errors import SetupError, Unavailable, describe
from mothership.login import DEV_TOKEN_SECONDS, DEV_USER
from mothership.login.tokens import Login


@dataclass(frozen=True)
class Access:
    url: str
    token: Callable[[], str]
    """Returns a token that is valid now. It may block while it asks the issuer."""
    fresh_token: Callable[[], str] | None = None
    """Returns a new token. None if tokens cannot be renewed."""

    def client(self) -> Client:
        if self.fresh_token is None:
            return Client(self.url, self.token())
        renew = partial(asyncio.to_thread, self.token)
        freshen = partial(asyncio.to_thread, self.fresh_token)
        return Client(self.url, self.token(), renew=renew, freshen=freshen)


def find_access(url: str | None, token: str | None, folder: Path) -> Access:
    """Use the given token, or else an earlier login, or else the embedded instance's key."""
    state = State(folder)
    url, fragment = parse_address(url or state.instance().url)

    given = (token or parse_qs(fragment).get("token", [""])[0]).strip()
    if given:
        if not re.fullmatch(r"[!-~]+", given):
            raise SetupError("The token is not a JWT: it holds a space or a non-ASCII character.")
        return Access(url, lambda: given)

    login = Login(folder, url)
    if login.exists() and not _issuer_has_changed(url, login):
        return Access(url, login.token, login.fresh_token)

    with contextlib.suppress(SetupError):
        if url.replace("//localhost:", "//127.0.0.1:") == state.instance().url:
            own = state.issuer().sign(DEV_USER, DEV_TOKEN_SECONDS, state.instance().claims)
            return Access(url, lambda: own)
    raise SetupError(
        f"{url} is not the embedded instance, so it needs --token, or `mothership login` first."
    )


def parse_address(given: str) -> tuple[str, str]:
    """Return the broker's normalised address, and the fragment of a sign-in link."""
    url, _, fragment = given.partition("#")
    try:
        HttpUrl(url)
        return str(httpx.URL(url)).rstrip("/"), fragment
    except ValidationError as error:
        cause = describe(error)
    except httpx.InvalidURL as error:
        cause = str(error)
    raise SetupError(f"--url {url!r} is not a broker's address: {cause}")


def _issuer_has_changed(url: str, login: Login) -> bool:
    """Say whether another installation now answers at the address of this login.

    A local port may lead to embedded mode one day, and to a forwarded cluster the next.
    """
    if url.startswith("https://"):
        return False
    try:
        with http_clients.create_blocking(timeout=30) as http:
            issuer = http.get(f"{url}/v1/config").raise_for_status().json()["issuer"]
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise Unavailable(f"No broker answers at {url}: {error!r}") from None
    return bool(issuer != login.issuer())
