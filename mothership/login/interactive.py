"""`mothership login` and `mothership logout`: a person confirms a code in a browser."""

import asyncio
import time
from pathlib import Path

import jwt
from pydantic import ValidationError

from mothership import api
from mothership.client import Client
from mothership.console import note
from mothership.errors import MothershipError, Refused, SetupError, Unavailable
from mothership.login import oauth
from mothership.login.access import parse_address
from mothership.login.tokens import Login, Tokens


def log_in(url: str | None, client_id: str | None, folder: Path) -> None:
    url = _required_address(url)
    try:
        oauth.require_secure(url)
    except ValueError as error:
        raise SetupError(f"The broker is {url}, but {error}.") from None
    config = asyncio.run(_config(url))
    if config.embedded and config.sign_in is None:
        raise SetupError(
            f"{url} is an embedded instance, which needs no login. On its machine, `mothership"
            " chat` signs in by itself, and `mothership token` makes tokens."
        )
    settings = config.sign_in or api.SignIn(client_id="", scope="openid profile", parameters={})
    client_id = client_id or settings.client_id
    if not client_id:
        raise SetupError(f"{url} names no OAuth client. Ask an operator for one, for --client-id.")
    issuer = oauth.IssuerClient.discover(config.issuer, client_id)
    login = Login(folder, url)

    def invite(invitation: oauth.Invitation) -> None:
        # Revoke the earlier token first. In Keycloak, doing so later revokes the new one too.
        if login.exists():
            _revoke(login.remove())
        page = invitation.verification_uri_complete or invitation.verification_uri
        note(f"To sign in to {url}, open this page in a browser, on any device:")
        note(f"  {oauth.printable(page)}")
        note(f"The code is {oauth.printable(invitation.user_code)}. Waiting for you to confirm it.")

    grant = issuer.sign_in(settings.scope, settings.parameters, invite)
    tokens = Tokens.of(url, issuer, grant, time.time())
    try:
        user = asyncio.run(_user_name(url, tokens.access_token))
        login.save(tokens)
    except MothershipError:
        _revoke(tokens)
        raise
    note(f"Signed in to {url} as {oauth.printable(user)}.")
    if tokens.refresh_token is None:
        note("The issuer gave no refresh token, so this lasts only until its token expires.")


def log_out(url: str | None, folder: Path) -> None:
    url = _required_address(url)
    login = Login(folder, url)
    if not login.exists():
        note(f"You are not signed in to {url}.")
        return
    tokens = login.remove()
    note(f"Signed out of {url}.")
    _revoke(tokens)


def _revoke(tokens: Tokens | None) -> None:
    if tokens and tokens.refresh_token:
        try:
            tokens.issuer.revoke(tokens.refresh_token)
        except MothershipError as error:
            note(f"The refresh token is deleted here, but was not revoked. {error}")


def _required_address(url: str | None) -> str:
    if not url:
        raise SetupError(
            "Name the installation, with --url or MOTHERSHIP_URL. Embedded mode needs no login."
        )
    return parse_address(url)[0]


async def _config(url: str) -> api.Config:
    async with Client(url, "none") as client:
        try:
            return await client.config()
        except ValidationError:
            raise Unavailable(f"What answers at {url} is not a broker.") from None


async def _user_name(url: str, token: str) -> str:
    """Check that the broker accepts the token, and return the name of its user."""
    async with Client(url, token) as client:
        try:
            await client.agents()
        except Refused as error:
            raise SetupError(
                f"The issuer signed you in, but {url} refuses its token. {error} An operator must"
                " check that this client gets a JWT for the broker's audience."
            ) from None
    claims = jwt.decode(token, options={"verify_signature": False})
    return str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
