"""Verifies users' JWTs against the issuer's published keys."""

import asyncio
import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx
import jwt
import structlog

from mothership import metrics
from mothership.errors import Unauthorized, Unavailable
from mothership.tasks import Shared

logger = structlog.get_logger()

ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
ALGORITHMS += ["EdDSA"]
CLOCK_SKEW_SECONDS = 60
KEYS_USABLE_SECONDS = 3600
"""How long the last keys are still trusted while the issuer is unavailable."""
MAX_SUBJECT_BYTES = 1024
LAST_MOMENT = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class User:
    id: str
    token: str = field(repr=False)
    expires_at: datetime
    claims: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def token_digest(self) -> str:
        return hashlib.sha256(self.token.encode()).hexdigest()


@dataclass
class Keys:
    """The issuer's keys, fetched again when they are old or a token names an unknown one."""

    http: httpx.AsyncClient
    issuer: str
    jwks_url: str | None = None
    fresh_seconds: float = 300
    pause_seconds: float = 1

    def __post_init__(self) -> None:
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._failure: str | None = None
        self._shared_refresh = Shared(self._refresh)

    async def matching(self, key_id: str | None) -> list[jwt.PyJWK]:
        if self._known(key_id, self.fresh_seconds):
            return self._known(key_id, KEYS_USABLE_SECONDS)
        refreshed = self._shared_refresh()
        # Once the issuer is known to be down, a token with a known key does not wait for it.
        if not (self._failure and self._known(key_id, KEYS_USABLE_SECONDS)):
            await refreshed
        keys = self._known(key_id, KEYS_USABLE_SECONDS)
        if self._failure and not keys:
            raise Unavailable(self._failure)
        return keys

    def _known(self, key_id: str | None, max_age: float) -> list[jwt.PyJWK]:
        if time.monotonic() - self._fetched_at > max_age:
            return []
        return [key for key in self._keys if key_id in (None, key.key_id)]

    async def _refresh(self) -> None:
        # Anyone can send a token with an unknown key. The pause keeps that from the issuer.
        await asyncio.sleep(max(0, self._tried_at + self.pause_seconds - time.monotonic()))
        try:
            self._keys = await self._fetch()
            self._fetched_at, self._failure = time.monotonic(), None
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, LookupError, TypeError) as error:
            logger.warning("cannot fetch the issuer's keys", error=repr(error))
            metrics.OUTAGES.labels("issuer").inc()
            self._failure = f"The keys of the sign-in service {self.issuer} cannot be fetched."
        self._tried_at = time.monotonic()

    async def _fetch(self) -> list[jwt.PyJWK]:
        url = self.jwks_url
        if url is None:
            discovery = f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"
            url = (await self.http.get(discovery, timeout=5)).raise_for_status().json()["jwks_uri"]
        published = (await self.http.get(url, timeout=5)).raise_for_status().json()
        return [
            key
            for key in jwt.PyJWKSet(published["keys"]).keys
            if key.key_type != "oct" and key.public_key_use in (None, "sig")
        ]


@dataclass(frozen=True)
class Verifier:
    keys: Keys
    issuer: str
    audience: str

    async def verify(self, token: str) -> User:
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, UnicodeError):
            raise Unauthorized("The token is not a JWT.") from None
        if header.get("alg") not in ALGORITHMS:
            raise Unauthorized("The token must be signed with an asymmetric algorithm.")
        for key in await self.keys.matching(header.get("kid")):
            try:
                return self._decode(token, key)
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, TypeError):
                continue
            except jwt.PyJWTError as error:
                raise Unauthorized(f"The token is not valid: {error}.") from None
        raise Unauthorized("The token's signature matches none of the issuer's keys.")

    def _decode(self, token: str, key: jwt.PyJWK) -> User:
        claims = jwt.decode(
            token,
            key.key,
            algorithms=ALGORITHMS,
            issuer=self.issuer,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["iss", "exp", "sub"], "verify_exp": False, "verify_aud": False},
        )
        self._check_audience(claims)
        subject, expiry = claims["sub"], claims["exp"]
        # The leeway is for a token that seems to come from the future. Expiry gets none.
        if not isinstance(expiry, int | float) or not expiry > time.time():
            raise Unauthorized("The token has expired.")
        if not _is_storable(subject):
            raise Unauthorized(
                f"The token's subject must be 1 to {MAX_SUBJECT_BYTES} bytes of text."
            )
        return User(subject, token, datetime.fromtimestamp(min(expiry, LAST_MOMENT), UTC), claims)

    def _check_audience(self, claims: Mapping[str, object]) -> None:
        """Refuse a token that is not for us. Cognito's access tokens name only a client."""
        if claims.get("token_use") == "id":
            raise Unauthorized("The token is an ID token. Send the access token.")
        is_cognitos = "aud" not in claims and claims.get("token_use") == "access"
        claim = "client_id" if is_cognitos else "aud"
        named = claims.get(claim)
        if not named:
            raise Unauthorized(f'The token is not valid: Token is missing the "{claim}" claim.')
        if self.audience not in (named if isinstance(named, list) else [named]):
            raise Unauthorized("The token is not valid: Audience doesn't match.")


def _is_storable(subject: str) -> bool:
    try:
        return 0 < len(subject.encode()) <= MAX_SUBJECT_BYTES and "\0" not in subject
    except UnicodeEncodeError:
        return False
