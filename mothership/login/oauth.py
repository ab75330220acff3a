"""Requests to an OAuth issuer: the device grant (RFC 8628), renewal and revocation."""

import base64
import contextlib
import hashlib
import ipaddress
import secrets
import time
from collections.abc import Callable, Mapping
from typing import Annotated, TypeVar

import httpx
import jwt
from pydantic import AfterValidator, AliasChoices, BaseModel, Field, ValidationError

from mothership import http_clients
from mothership.errors import Refused, SetupError, Unauthorized, Unavailable, explaining

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
OFFLINE = "offline_access"
SLOW_DOWN_SECONDS = 5
TIMEOUT_SECONDS = 15
EXPIRED = "The code expired before it was confirmed. Run `mothership login` again."

M = TypeVar("M", bound=BaseModel)


def require_secure(address: str) -> str:
    """Return the address, or raise `ValueError` if a token sent to it could be intercepted."""
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(address)
        if url.scheme == "https" and url.host:
            return address
        if url.scheme == "http" and (
            url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback
        ):
            return address
    raise ValueError("signing in needs an https address, or one on this machine")


def printable(text: str) -> str:
    """Make an issuer's text safe to print within one line of a terminal."""
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text[:500])


Address = Annotated[str, AfterValidator(require_secure)]
Seconds = Annotated[float, Field(ge=0, le=10**9)]


class Endpoints(BaseModel):
    issuer: str
    token_endpoint: Address
    device_authorization_endpoint: Address | None = None
    revocation_endpoint: Address | None = None
    scopes_supported: list[str] | None = None


class Invitation(BaseModel):
    """The code that the user must confirm, and the page on which to do so."""

    device_code: str = Field(repr=False)
    user_code: str
    verification_uri: Address = Field(
        validation_alias=AliasChoices("verification_uri", "verification_url")
    )
    verification_uri_complete: Address | None = None
    expires_in: Seconds
    interval: Seconds = 5


class Grant(BaseModel):
    """A token endpoint's answer."""

    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    refresh_token: str | None = Field(None, repr=False)
    expires_in: Seconds | None = None
    scope: str | None = None

    @property
    def seconds(self) -> float:
        """The token's lifetime. `expires_in` is preferred, as the local clock may be wrong."""
        if self.expires_in is not None:
            return self.expires_in
        with contextlib.suppress(jwt.PyJWTError, LookupError, TypeError, ValueError):
            claims = jwt.decode(self.access_token, options={"verify_signature": False})
            return float(claims["exp"]) - time.time()
        return 0


class ErrorResponse(BaseModel):
    error: str
    error_description: str | None = None


class IssuerClient(BaseModel):
    """An issuer's endpoints, and the public client that uses them."""

    endpoints: Endpoints
    client_id: str

    @classmethod
    def discover(cls, url: str, client_id: str) -> "IssuerClient":
        try:
            document = f"{require_secure(url).rstrip('/')}/.well-known/openid-configuration"
        except ValueError as error:
            raise SetupError(f"The issuer is {printable(url)}, but {error}.") from None
        endpoints = parse(Endpoints, request("GET", document))
        if endpoints.issuer != url:
            raise SetupError(
                f"The issuer {printable(url)} calls itself {printable(endpoints.issuer)}."
            )
        return cls(endpoints=endpoints, client_id=client_id)

    def sign_in(
        self, scope: str, parameters: dict[str, str], invite: Callable[[Invitation], None]
    ) -> Grant:
        """Pass an invitation to `invite`, and wait until the user has confirmed it."""
        if self.endpoints.device_authorization_endpoint is None:
            raise SetupError(
                f"The issuer {printable(self.endpoints.issuer)} does not offer sign-in by device"
                " code. Ask an operator to switch it on, or pass --token to each command."
            )
        # Keycloak demands PKCE here too, if the client needs it in a browser. Others ignore it.
        verifier = secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        form = parameters | {
            "scope": self._with_offline_access(scope),
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        try:
            response = self._post(self.endpoints.device_authorization_endpoint, form)
        except Refused as error:
            raise SetupError(
                f"{error} The client {printable(self.client_id)} must be public and have the device"
                " grant. Ask an operator for that, or name another with --client-id."
            ) from None
        invitation = parse(Invitation, response)
        invite(invitation)
        return self._poll(invitation, verifier)

    def renew(self, refresh_token: str, scope: str | None) -> Grant:
        """Get new tokens. Entra ID needs to be told again which scope it granted."""
        granted = {"scope": scope} if scope else {}
        return self._grant("refresh_token", refresh_token=refresh_token, **granted)

    def revoke(self, refresh_token: str) -> None:
        if self.endpoints.revocation_endpoint is None:
            raise SetupError("The issuer offers no way to revoke a token.")
        form = {"token": refresh_token, "token_type_hint": "refresh_token"}
        self._post(self.endpoints.revocation_endpoint, form)

    def _with_offline_access(self, scope: str) -> str:
        """Add `offline_access` where the issuer has it, so that a login outlasts the browser's."""
        offered = OFFLINE in (self.endpoints.scopes_supported or [])
        return f"{scope} {OFFLINE}" if offered and OFFLINE not in scope.split() else scope

    def _poll(self, invitation: Invitation, verifier: str) -> Grant:
        proof = {"device_code": invitation.device_code, "code_verifier": verifier}
        pause, deadline = max(invitation.interval, 1), time.monotonic() + invitation.expires_in
        outage: Unavailable | None = None
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(pause, left))
            try:
                return self._grant(DEVICE_GRANT, **proof)
            except Unavailable as error:
                pause, outage = pause * 2, error
            except Refused as error:
                outage = None
                match error.code:
                    case "authorization_pending":
                        pass
                    case "slow_down":
                        pause += SLOW_DOWN_SECONDS
                    case "access_denied":
                        raise Unauthorized(f"The sign-in was denied. {error}") from None
                    case "expired_token":
                        break
                    case _:
                        raise
        raise outage or Unauthorized(EXPIRED)

    def _grant(self, kind: str, **proof: str) -> Grant:
        return parse(Grant, self._post(self.endpoints.token_endpoint, {"grant_type": kind} | proof))

    def _post(self, url: str, form: Mapping[str, str]) -> httpx.Response:
        return request("POST", url, {**form, "client_id": self.client_id})


def request(
    method: str,
    url: str,
    form: Mapping[str, str] | None = None,
    auth: tuple[str, str] | None = None,
) -> httpx.Response:
    """Call an issuer, without following redirects. `Refused` carries OAuth's error code."""
    try:
        with http_clients.create_blocking(timeout=TIMEOUT_SECONDS, auth=auth) as http:
            response = http.request(method, url, data=form, headers={"Accept": "application/json"})
    except httpx.HTTPError as error:
        raise Unavailable(f"No issuer answers at {printable(url)}: {error!r}") from None
    if response.is_success:
        return response
    status = response.status_code
    with contextlib.suppress(ValidationError):
        refusal = ErrorResponse.model_validate_json(response.content)
        if refusal.error == "slow_down" or (response.is_client_error and status != 429):
            said = printable(": ".join(filter(None, [refusal.error, refusal.error_description])))
            message = f"The issuer said: {said.rstrip('.')}."
            raise Refused(message, code=refusal.error, status=status)
    raise Unavailable(f"The issuer answered with status {status} at {printable(url)}.")


def parse(kind: type[M], response: httpx.Response) -> M:
    with explaining(f"The issuer's answer at {response.url} cannot be used"):
        return kind.model_validate_json(response.content)
