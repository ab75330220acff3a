"""An index that wants a password, links absolutely, and has pages as large as real ones."""

import asyncio
import base64
import gzip
import hashlib
import io
import json
import logging
import subprocess
import sys
import zipfile
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from mothership import forwarding
from mothership.errors import BadGateway
from mothership.gateway import index
from tests.support.index import SIMPLE_JSON, WHEELS
from tests.support.processes import clean_environment
from tests.support.serving import serving

PASSWORD = "s3cret#/@"
WRITTEN = "ana:s3cret%23%2F%40"
AUTHORIZATION = "Basic " + base64.b64encode(f"ana:{PASSWORD}".encode()).decode()
UPLOADED = "2024-05-06T07:08:09.000000Z"
METADATA = {
    name: zipfile.ZipFile(io.BytesIO(wheel)).read(f"{name}-1.0.dist-info/METADATA")
    for name, wheel in WHEELS.items()
}


def digest(content):
    return hashlib.sha256(content).hexdigest()


def entry(project, url, version="1.0"):
    filename = f"{project}-{version}-py3-none-any.whl"
    return {
        "filename": filename,
        "url": f"{url}/{filename}",
        "hashes": {"sha256": digest(WHEELS.get(project, filename.encode()))},
        "requires-python": ">=3.8",
        "yanked": False,
        "size": len(WHEELS.get(project, "")),
        "upload-time": UPLOADED,
        "core-metadata": {"sha256": digest(METADATA.get(project, version.encode()))},
    }


def as_json(files):
    page = {"meta": {"api-version": "1.1"}, "name": "any", "versions": ["1.0"], "files": files}
    return Response(json.dumps(page), media_type=SIMPLE_JSON)


def as_html(files):
    anchors = (
        f'<a href="{file["url"]}#sha256={file["hashes"]["sha256"]}" data-size="{file["size"]}"'
        f' data-requires-python="&gt;=3.8" data-upload-time="{UPLOADED}"'
        f' data-dist-info-metadata="sha256={file["core-metadata"]["sha256"]}">'
        f"{file['filename']}</a>"
        for file in files
    )
    return Response(gzip.compress("".join(anchors).encode(), 1), 200, {"content-encoding": "gzip"})


@dataclass
class Private:
    """`tidetable` is at the index's origin. `moonphase` is redirected to another, a store."""

    url: str = ""
    store_url: str = ""
    pages: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)
    sent_to_store: list = field(default_factory=list)
    held_back: dict = field(default_factory=dict)

    @property
    def setting(self):
        return self.url.replace("//", f"//{WRITTEN}@") + "/simple/"

    async def answer(self, path: str, request: Request):
        folder, project = path.split("/")[0], path.split("/")[1].partition("-")[0]
        if folder == "store":
            self.sent_to_store.append(request.headers.get("authorization"))
        elif request.headers.get("authorization") != AUTHORIZATION:
            return Response(status_code=401)
        else:
            self.asked.append(path)
        if folder == "simple":
            if project in self.held_back:
                await self.held_back[project].wait()
            return self.pages.get(project) or Response(status_code=404)
        if (folder, project) == ("files", "moonphase"):
            return RedirectResponse(f"{self.store_url}/store/{path.split('/')[1]}")
        return Response((METADATA if path.endswith(".metadata") else WHEELS)[project])


@pytest.fixture
async def private():
    private, app = Private(), FastAPI()
    app.add_api_route("/{path:path}", private.answer)
    async with serving(app) as private.url, serving(app) as private.store_url:
        private.pages["tidetable"] = as_html([entry("tidetable", f"{private.url}/files")])
        private.pages["moonphase"] = as_json([entry("moonphase", f"{private.url}/files")])
        yield private


@pytest.fixture
def settings(private):
    return {"package_index_url": private.setting}


async def run(gateway, tmp_path, *command):
    url = gateway.base_url.copy_with(username="sandbox", password=gateway.headers["x-api-key"])
    environment = clean_environment(HOME=str(tmp_path), PIP_CONFIG_FILE="/dev/null")
    arguments = [Path(sys.executable).with_name(command[0]), *command[1:]]
    arguments += [f"--index-url={url}/packages/simple/", f"--target={tmp_path}/target"]
    options = {"env": environment, "cwd": tmp_path, "capture_output": True, "text": True}
    return await asyncio.to_thread(subprocess.run, arguments, **options)


@pytest.mark.parametrize(
    "command",
    [
        "pip install --disable-pip-version-check tidetable --uploaded-prior-to",
        f"uv pip install --no-config --python={sys.executable} tidetable --exclude-newer",
    ],
    ids=["pip", "uv"],
)
@pytest.mark.slow
async def test_installers_use_times_and_metadata_and_only_the_index_sees_its_password(
    gateway, private, tmp_path, caplog, command
):
    caplog.set_level(logging.DEBUG)
    too_early = await run(gateway, tmp_path, *command.split(), "2024-01-01T00:00:00Z")
    done = await run(gateway, tmp_path, *command.split(), "2025-01-01T00:00:00Z")

    assert (too_early.returncode, done.returncode) == (1, 0), done.stderr
    assert {path.stem for path in tmp_path.glob("target/*.py")} == set(WHEELS)
    wheels = [f"files/{project}-1.0-py3-none-any.whl" for project in WHEELS]
    pages = [f"simple/{project}/" for project in WHEELS]
    assert set(private.asked) == {*pages, *wheels, *(f"{each}.metadata" for each in wheels)}
    assert set(private.sent_to_store) == {None}
    for secret in ("s3cret", AUTHORIZATION.removeprefix("Basic ")):
        assert secret not in caplog.text + done.stdout + done.stderr


async def test_both_formats_keep_every_fact_about_a_file(gateway):
    for project, encoding in (("tidetable", "gzip"), ("moonphase", "identity")):
        path = f"/packages/simple/{project}"
        page = await gateway.get(f"{path}/", headers={"accept-encoding": encoding})
        assert page.json()["files"] == [entry(project, path)]


@pytest.mark.slow
async def test_sixteen_requests_for_a_page_of_the_largest_kind_read_it_once(gateway, private):
    """The largest that was found on the public index had 47,000 files, in 21 MB."""
    files = [entry("large", f"{private.url}/files/{'0' * 60}", f"1.{n}") for n in range(50_000)]
    files[-1]["url"] = entry("tidetable", f"{private.url}/files")["url"]
    private.pages["large"] = as_json(files)
    assert len(private.pages["large"].body) > 21e6

    async def fetch():
        async with gateway.stream("GET", "/packages/simple/large/", timeout=120) as response:
            return b"".join([chunk async for chunk in response.aiter_raw()])

    (page,) = set(await asyncio.gather(*(fetch() for _ in range(16))))
    listed = json.loads(gzip.decompress(page))["files"]
    assert len(listed) == 50_000
    assert (await gateway.get(listed[-1]["url"])).content == WHEELS["tidetable"]
    assert private.asked.count("simple/large/") == 1


@pytest.fixture
async def reader(private):
    now = [0]
    async with forwarding.create_client() as http:
        reader = index.Index(http, private.setting, lambda: now[0])
        reader.now = now
        yield reader


async def listing(reader, user, project):
    async with AsyncExitStack() as held:
        return json.loads(gzip.decompress(await reader.listing(user, project, held)))


async def test_one_users_slow_pages_do_not_hold_up_another(reader, private):
    go_on = asyncio.Event()
    private.held_back = {f"slow{n}": go_on for n in range(40)}
    slow = [asyncio.create_task(listing(reader, "eve", name)) for name in private.held_back]
    assert (await listing(reader, "ana", "moonphase"))["files"]
    assert len(private.asked) <= 5
    go_on.set()
    await asyncio.gather(*slow, return_exceptions=True)
    assert len(private.asked) == 41


async def test_a_kept_page_is_one_users_and_gives_way_to_a_new_release(reader, private):
    await listing(reader, "ana", "moonphase")
    new = entry("moonphase", private.url, "2.0")
    private.pages["moonphase"] = as_json([new])
    assert await reader.address_of("ana", "moonphase", new["filename"]) is None
    assert await reader.address_of("ben", "moonphase", new["filename"]) == new["url"]
    reader.now[0] += index.FRESH_SECONDS + 1
    assert await reader.address_of("ana", "moonphase", new["filename"]) == new["url"]
    assert len(private.asked) == 3


async def test_the_cache_counts_bytes(private, monkeypatch):
    monkeypatch.setattr(index, "CACHE_BYTES", 30_000)
    for name in "ab":
        private.pages[name] = as_json([entry(name, private.url, str(n)) for n in range(100)])
    async with forwarding.create_client() as http:
        reader = index.Index(http, private.setting)
        for name in "aaba":
            await listing(reader, "ana", name)
    assert private.asked == ["simple/a/", "simple/b/", "simple/a/"]


async def test_a_page_that_is_too_large_or_no_page_is_refused(reader, private, monkeypatch):
    monkeypatch.setattr(index, "MAX_PAGE_BYTES", 1 << 20)
    zipped = {"content-encoding": "gzip"}
    refusals = [
        (Response(b" " * (2 << 20)), "over 1 MiB"),
        (Response(gzip.compress(b" " * (2 << 20)), headers=zipped), "over 1 MiB"),
        (Response(b"plain", headers=zipped), "cannot be read"),
        (Response(b"[" * 200_000, media_type=SIMPLE_JSON), "cannot be read"),
        (as_json([{"filename": 1}]), "cannot be read"),
        (RedirectResponse("/simple/bad/"), "redirected more than"),
    ]
    for private.pages["bad"], reason in refusals:
        with pytest.raises(BadGateway, match=reason):
            await listing(reader, "ana", "bad")


@pytest.mark.parametrize("password", ["s3cret#1", "s3cret/1", "12#s3cret", "12/s3cret", "1?s3cret"])
def test_a_password_that_is_not_encoded_is_not_quoted_in_the_error(password):
    with pytest.raises(BadGateway, match="Percent-encode") as refusal:
        index.Index(None, f"https://ana:{password}@index.test/simple/")
    assert "s3cret" not in str(refusal.value)
    assert refusal.value.__context__ is None
