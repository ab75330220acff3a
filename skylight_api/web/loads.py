"""Loads, for the users who may make them. No sandbox is given these paths."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from mothership import workers
from mothership.service import while_connected
from skylight_api import uploads
from skylight_api.errors import BadFile, BadRequest, Forbidden, describe
from skylight_api.queries import Model
from skylight_api.reports import FileReport
from skylight_api.scope import PUBLIC, claimed
from skylight_api.store.loading import Loader
from skylight_api.store.manifest import Load
from skylight_api.uploads import MAX_UPLOAD_FILES, Instructions
from skylight_api.web.context import LOADS_AT_ONCE, Caller, Calling

router = APIRouter(prefix="/v1/loads", tags=["loads"])

T = TypeVar("T")

MAX_INSTRUCTIONS_BYTES = 64 << 10
MEBIBYTES = 1400
"""A day of eight million real positions takes 1,100. Two loads and the API share 4 GiB."""
LEAST_SECONDS, SECONDS_PER_MEBIBYTE, MOST_SECONDS = 600, 10, 3600
FORM = {
    "multipart/form-data": {
        "schema": {
            "type": "object",
            "required": ["files"],
            "properties": {
                "files": {
                    "type": "array",
                    "items": {"type": "string", "format": "binary"},
                    "minItems": 1,
                    "maxItems": MAX_UPLOAD_FILES,
                },
                "instructions": {
                    "type": "string",
                    "description": "JSON, with the `options` and `labels` of `skylight-api load`.",
                },
            },
        }
    }
}


class Loads(Model):
    items: list[Load]
    """Oldest first."""


class Reports(Model):
    items: list[FileReport]
    """One for each file, or for each data file in an archive."""


def _loader(
    caller: Calling, owner: Annotated[str, Query(description="`public`, `user:ID` or `org:ID`.")]
) -> Loader:
    settings, store = caller.backend.settings, caller.backend.store
    public = owner == str(PUBLIC)
    needed = settings.skylight_load_public_value if public else settings.skylight_load_value
    if needed not in claimed(caller.user.claims, settings.skylight_load_claim):
        raise Forbidden(f"That needs {needed!r} in your token's {settings.skylight_load_claim!r}.")
    if public and store.public_from:
        raise Forbidden("The demo's public data is fixed. Set SKYLIGHT_DB to serve your own.")
    if public:
        return Loader(store, PUBLIC)
    return Loader(store, caller.viewer.acting_for(owner), settings.skylight_load_quota_mib << 20)


Loading = Annotated[Loader, Depends(_loader)]


@router.get("")
def list_loads(loader: Loading) -> Loads:
    """An owner's loads."""
    return Loads(items=loader.loads())


@router.post("", openapi_extra={"requestBody": {"content": FORM, "required": True}})
async def add_load(caller: Calling, loader: Loading, request: Request) -> Reports:
    """Loads all of the files, or none.

    It takes a multipart form of `files` and, as JSON, `instructions`.
    """
    async with caller.backend.load_requests.take(caller.user.id):
        with tempfile.TemporaryDirectory(prefix="skylight-upload-") as folder:
            paths, given = await _receive(request, Path(folder))
            options = replace(given.options, max_unpacked_bytes=_room_to_unpack(loader))
            mebibytes = sum(path.stat().st_size for path in paths) >> 20
            limits = workers.Limits(
                "Loading",
                MEBIBYTES,
                min(LEAST_SECONDS + SECONDS_PER_MEBIBYTE * mebibytes, MOST_SECONDS),
                advice="Nothing was loaded. Split the files, or load them with --db.",
            )
            work = partial(loader.load, paths, options, given.labels)
            try:
                reports = await while_connected(request, _in_turn(caller, loader, limits, work))
            except workers.Crashed:
                raise BadFile("A file crashed the loader. Nothing was loaded.") from None
    return Reports(items=reports)


@router.delete("/{number}")
async def remove_load(caller: Calling, loader: Loading, number: int, request: Request) -> Load:
    """Removes a load, and the events that rested on it."""
    limits = workers.Limits("Removing the load", MEBIBYTES, MOST_SECONDS, "Remove it with --db.")
    work = partial(loader.remove, number)
    async with caller.backend.load_requests.take(caller.user.id):
        return await while_connected(request, _in_turn(caller, loader, limits, work))


async def _receive(request: Request, folder: Path) -> tuple[list[Path], Instructions]:
    """Save the form's files. FastAPI would read the form before it has checked the caller."""
    async with request.form(
        max_files=MAX_UPLOAD_FILES, max_fields=1, max_part_size=MAX_INSTRUCTIONS_BYTES
    ) as form:
        try:
            given = Instructions.model_validate_json(str(form.get("instructions", "{}")))
        except ValidationError as error:
            raise BadRequest(f"The instructions are not valid: {describe(error)}") from None
        files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
        if not files:
            raise BadRequest("The form has no `files`.")
        paths = [folder / str(n) / _file_name(each) for n, each in enumerate(files)]
        for upload, path in zip(files, paths, strict=True):
            await asyncio.to_thread(_keep, upload.file, path)
    return paths, given


def _room_to_unpack(loader: Loader) -> int:
    """Return how many bytes an upload may unpack to.

    Archives are unpacked on the store's volume, where other users must still be able to save.
    """
    folder = loader.store.folder.absolute()
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    share = shutil.disk_usage(existing).free * 3 // 4 // LOADS_AT_ONCE
    return max(1, min(uploads.MAX_UNPACKED_BYTES, share))


async def _in_turn(
    caller: Caller, loader: Loader, limits: workers.Limits, work: Callable[[], T]
) -> T:
    """Change the owner's data in a worker. A change that is killed before its commit is void."""
    async with caller.backend.turn_to_load(caller.user.id, loader.owner):
        try:
            return await workers.run(limits, work)
        except BaseException:
            await asyncio.to_thread(loader.clean_up)
            raise


def _file_name(upload: UploadFile) -> str:
    name = (upload.filename or "").replace("\\", "/").rpartition("/")[2]
    printable = "".join(filter(str.isprintable, name))
    return printable.encode()[-200:].decode(errors="ignore").lstrip(".") or "upload"


def _keep(upload: BinaryIO, path: Path) -> None:
    path.parent.mkdir()
    with upload, path.open("wb") as file:
        shutil.copyfileobj(upload, file)
