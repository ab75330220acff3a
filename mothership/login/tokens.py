"""Stores and renews the tokens of `mothership login`, in one private file for each broker."""

import contextlib
import fcntl
import hashlib
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from mothership.embedded.state import write_private
from mothership.errors import Refused, Unauthorized, Unavailable, explaining
from mothership.login.oauth import Grant, IssuerClient

RETRY_SECONDS = 3
FRESH_SECONDS = 5
"""A token that is younger than this is not renewed for a run."""


class Tokens(BaseModel):
    url: str
    issuer: IssuerClient
    """As it was at sign-in, so that a broker cannot later send the refresh token elsewhere."""
    access_token: str = Field(repr=False)
    refresh_token: str | None = Field(repr=False)
    scope: str | None = None
    obtained_at: float = 0
    renew_at: float
    """Halfway to the expiry, which leaves time to try again."""
    expires_at: float

    @classmethod
    def of(cls, url: str, issuer: IssuerClient, grant: Grant, now: float) -> "Tokens":
        return cls(
            url=url,
            issuer=issuer,
            access_token=grant.access_token,
            refresh_token=grant.refresh_token,
            scope=grant.scope,
            obtained_at=now,
            renew_at=now + grant.seconds / 2,
            expires_at=now + grant.seconds,
        )

    def is_due(self, *, for_run: bool) -> bool:
        now = time.time()
        return now >= self.renew_at or (for_run and now >= self.obtained_at + FRESH_SECONDS)


class Login:
    """The stored tokens for one broker.

    Commands may run side by side, and a refresh token may work only once, so changes take a lock.
    """

    def __init__(self, state: Path, url: str) -> None:
        self._url = url
        self._folder = state / "logins"
        self._path = self._folder / f"{hashlib.sha256(url.encode()).hexdigest()}.json"
        self._outage: tuple[float, Unavailable] | None = None

    def exists(self) -> bool:
        with self._explaining_os_errors():
            return self._path.exists()

    def issuer(self) -> str:
        with self._explaining_os_errors():
            return self._read().issuer.endpoints.issuer

    def save(self, tokens: Tokens) -> None:
        with self._locked():
            write_private(self._path, tokens.model_dump_json().encode())

    def remove(self) -> Tokens | None:
        """Delete the tokens. Return them, or None if their file was damaged."""
        with self._locked():
            try:
                return self._read()
            except Unauthorized:
                return None
            finally:
                self._path.unlink(missing_ok=True)

    def token(self) -> str:
        """Return an access token, renewed if due. During an outage the old one is used."""
        with self._explaining_os_errors():
            tokens = self._read()
        if tokens.refresh_token and tokens.is_due(for_run=False):
            try:
                with self._locked():
                    tokens = self._renewed()
                    if time.time() >= tokens.expires_at:  # The machine slept during the request.
                        tokens = self._renewed()
            except Unavailable:
                if time.time() >= tokens.expires_at:
                    raise
        if time.time() >= tokens.expires_at:
            raise self._ended("has expired.")
        return tokens.access_token

    def fresh_token(self) -> str:
        """Return a new access token to start a run with, or the old one if renewal fails."""
        with contextlib.suppress(Unavailable, Unauthorized), self._locked():
            self._renewed(for_run=True)
        return self.token()

    def _renewed(self, *, for_run: bool = False) -> Tokens:
        old = self._read()
        if old.refresh_token is None or not old.is_due(for_run=for_run):
            return old  # Another command may have been first.
        if self._outage and time.monotonic() < self._outage[0]:
            raise self._outage[1]
        asked_at = time.time()
        try:
            grant = old.issuer.renew(old.refresh_token, old.scope)
        except Refused as error:
            raise self._ended(f"has ended. {error}") from None
        except Unavailable as error:
            self._outage = time.monotonic() + RETRY_SECONDS, error
            raise
        grant.refresh_token = grant.refresh_token or old.refresh_token
        grant.scope = old.scope
        new = Tokens.of(self._url, old.issuer, grant, asked_at)
        write_private(self._path, new.model_dump_json().encode())
        return new

    def _read(self) -> Tokens:
        try:
            return Tokens.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            raise self._ended("has ended.") from None
        except ValidationError:
            raise self._ended("is damaged.") from None

    def _ended(self, how: str) -> Unauthorized:
        return Unauthorized(f"Your sign-in {how} Run `mothership login --url {self._url}`.")

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with self._explaining_os_errors():
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            lock = self._path.with_suffix(".lock")
            lock.touch(0o600)
            with lock.open("a") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                yield

    def _explaining_os_errors(self) -> contextlib.AbstractContextManager[None]:
        return explaining(f"{self._folder} cannot be used")
