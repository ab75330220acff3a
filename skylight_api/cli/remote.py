"""The client of a running API, for `skylight-api --url`."""

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
from pydantic import TypeAdapter

from mothership import http_clients
from mothership.login import client_credentials
from skylight_api.errors import BadFile, BadGateway, Refused, SetupError, TooLarge
from skylight_api.reading.contents import Labels, Options, Progress
from skylight_api.reports import FileReport
from skylight_api.scope import Owner
from skylight_api.store.loading import fingerprint, loaded_files
from skylight_api.store.manifest import Load
from skylight_api.uploads import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES, Instructions

TIMEOUT = httpx.Timeout(3600, connect=10)  # The answer to an upload comes when it is loaded.


def connect(url: str, token: str | None) -> httpx.Client:
    headers = {"Authorization": f"Bearer {token or _sign_in()}".strip()}
    return http_clients.create_blocking(base_url=url, timeout=TIMEOUT, headers=headers)


def call(http: httpx.Client, method: str, url: str, **request: Any) -> Any:
    try:
        response = http.request(method, url, **request)
    except httpx.HTTPError as error:
        raise BadGateway(f"{http.base_url.join(url)} did not answer: {error!r}") from None
    try:
        answer = response.json()
    except ValueError:
        message = f"{response.url} answered with HTTP {response.status_code}, and not in JSON."
        raise BadGateway(message) from None
    if not response.is_success:
        cause = answer.get("detail") or f"{response.url} refused: {answer.get('error')}."
        raise Refused(cause, code=answer.get("code", "refused"), status=response.status_code)
    return answer


@dataclass(frozen=True)
class RemoteLoader:
    http: httpx.Client
    owner: Owner

    def load(
        self, paths: Sequence[Path], options: Options, labels: Labels, progress: Progress
    ) -> list[FileReport]:
        """Upload the files that the API does not have yet, so a folder can be loaded repeatedly."""
        numbers = {path: self._known.get(fingerprint(path, options, labels)) for path in paths}
        reports = [FileReport(path.name, same_as=n) for path, n in numbers.items() if n]
        if new := [path for path, number in numbers.items() if not number]:
            reports += self._send(new, Instructions(options=options, labels=labels), progress)
        return reports

    @cached_property
    def _known(self) -> dict[str, int]:
        return loaded_files(self.loads())

    def loads(self) -> list[Load]:
        return TypeAdapter(list[Load]).validate_python(self._call("GET", "/v1/loads")["items"])

    def remove(self, number: int) -> Load:
        return Load.model_validate(self._call("DELETE", f"/v1/loads/{number}"))

    def _send(
        self, paths: list[Path], instructions: Instructions, progress: Progress
    ) -> list[FileReport]:
        total, sent = sum(path.stat().st_size for path in paths), 0
        if total > MAX_UPLOAD_BYTES or len(paths) > MAX_UPLOAD_FILES:
            limits = f"{MAX_UPLOAD_BYTES >> 20:,} MiB in {MAX_UPLOAD_FILES:,} files"
            raise TooLarge(f"One upload may have {limits}. Compress the files, or use --each.")
        if bare := next((path for path in paths if path.suffix.lower() == ".shp"), None):
            raise BadFile(f"{bare} is one file of several. Send a Shapefile as a zip of them all.")

        def advance(count: int) -> None:
            nonlocal sent
            sent += count
            progress("Sending" if sent < total else "Loading at the API", sent / max(total, 1))

        with contextlib.ExitStack() as stack:
            files = [("files", (p.name, stack.enter_context(_Counted(p, advance)))) for p in paths]
            form = {"instructions": instructions.model_dump_json()}
            answer = self._call("POST", "/v1/loads", data=form, files=files)
        return TypeAdapter(list[FileReport]).validate_python(answer["items"])

    def _call(self, method: str, path: str, **request: Any) -> Any:
        return call(self.http, method, path, params={"owner": str(self.owner)}, **request)


class _Counted(io.FileIO):
    def __init__(self, path: Path, advance: Callable[[int], None]) -> None:
        super().__init__(path)
        self._advance = advance

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        self._advance(len(chunk))
        return chunk


def _sign_in() -> str:
    """Get a token by OAuth client credentials, as a scheduled load does."""
    names = ("TOKEN_URL", "CLIENT_ID", "CLIENT_SECRET", "CLIENT_AUDIENCE", "CLIENT_SCOPE")
    url, client, secret, audience, scope = (os.environ.get(f"SKYLIGHT_{name}") for name in names)
    if not (url and client and secret):
        raise SetupError(
            "--url needs --token, or SKYLIGHT_TOKEN_URL, SKYLIGHT_CLIENT_ID and"
            " SKYLIGHT_CLIENT_SECRET."
        )
    optional = {"audience": audience, "scope": scope}
    parameters = {name: value for name, value in optional.items() if value}
    return client_credentials.request_token(url, client, secret, parameters, who="The client")
