"""The user's link to their Skylight account. No sandbox is given this path."""

import asyncio
from typing import Annotated

import jwt
from fastapi import APIRouter
from pydantic import Field

from skylight_api.errors import BadRequest, NotLinked
from skylight_api.live import shapes
from skylight_api.queries import Body, Model
from skylight_api.web.context import Caller, Calling
from skylight_api.wording import Text

router = APIRouter(prefix="/v1/account", tags=["Skylight account"])


class Link(Body):
    token: Annotated[str, Field(pattern=r"^[!-~]+$", max_length=8192, repr=False)]
    """A Skylight API key, or an access token. It is never returned."""


class Account(Model):
    linked: bool
    """Whether a token is stored for you. It may since have expired."""
    available: bool
    """Whether this installation lets users link accounts."""


@router.get("")
async def get_account(caller: Calling) -> Account:
    """Whether you have linked an account."""
    accounts = caller.backend.accounts
    linked = await asyncio.to_thread(accounts.has, caller.viewer.user)
    return Account(linked=linked, available=accounts.cipher is not None)


@router.put("")
async def link_account(caller: Calling, link: Link) -> Account:
    """The token is tried first. One that Skylight refuses leaves any earlier link as it was."""
    caller.backend.accounts.usable_cipher()
    if _is_for_signing_in(link.token, caller):
        raise BadRequest(
            Text(
                "That is your sign-in token. Give an API key or a token of Skylight's.",
                "Ese es su token de inicio de sesión. Indique una clave de API o un token de"
                " Skylight.",
            )
        )
    await caller.in_turn(caller.backend.live_lane, lambda: _try_and_link(caller, link.token))
    return await get_account(caller)


@router.delete("")
async def unlink_account(caller: Calling) -> Account:
    """Deletes the stored token. It stays valid at Skylight."""
    await asyncio.to_thread(caller.backend.accounts.unlink, caller.viewer.user)
    return await get_account(caller)


def _try_and_link(caller: Caller, token: str) -> None:
    try:
        caller.backend.skylight(token).ask(shapes.AREAS, {"limit": 1}, shapes.Area)
    except NotLinked:
        raise BadRequest(
            Text("Skylight does not accept that token.", "Skylight no acepta ese token."),
            code="bad_token",
        ) from None
    caller.backend.accounts.link(caller.viewer.user, token)


def _is_for_signing_in(token: str, caller: Caller) -> bool:
    try:
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        return caller.user.token in token
    return bool(claims.get("iss") == caller.backend.settings.oidc_issuer)
