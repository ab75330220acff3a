"""A package index with two tiny wheels. As on a real one, its links lead elsewhere."""

import hashlib
import io
import zipfile
from functools import cache

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


def build_wheel(name, source, requires=None, *, script=False):
    """With `script`, it installs a program of its name, which calls `main`."""
    info = f"{name}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": metadata + (f"Requires-Dist: {requires}\n" if requires else ""),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    if script:
        files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return archive.getvalue()


# One is listed as HTML and the other as JSON, so installing `tidetable` takes both formats.
WHEELS = {
    "tidetable": build_wheel(
        "tidetable", "from moonphase import FULL\nHIGH = FULL + 1", "moonphase"
    ),
    "moonphase": build_wheel("moonphase", "FULL = 41"),
}


@cache
def large_page():
    """As large as the pages of the projects that publish most wheels."""
    names = (f"builds-1.{n}-py3-none-any.whl" for n in range(20_000))
    return "".join(f'<a href="/{name}#sha256={"0" * 64}">{name}</a>' for name in names).encode()


def create_app():
    app = FastAPI(openapi_url=None)

    @app.get("/simple/{project}/")
    async def project_page(project: str, request: Request):
        if "authorization" in request.headers:
            raise HTTPException(400, "A credential was sent to the index.")
        if project == "outage":
            raise HTTPException(503)
        if project == "builds":
            return HTMLResponse(large_page())
        if project not in WHEELS:
            raise HTTPException(404)
        filename = f"{project}-1.0-py3-none-any.whl"
        url = str(request.url_for("link", project=project, filename=filename))
        digest = hashlib.sha256(WHEELS[project]).hexdigest()
        if project == "tidetable":
            return HTMLResponse(f'<a href="{url}#sha256={digest}">{filename}</a>')
        file = {"filename": filename, "url": url, "hashes": {"sha256": digest}}
        page = {"meta": {"api-version": "1.0"}, "name": project, "files": [file]}
        return JSONResponse(page, media_type=SIMPLE_JSON)

    @app.get("/links/{project}/{filename}")
    async def link(project: str, request: Request):
        return RedirectResponse(request.url_for("blob", project=project))

    @app.get("/blobs/{project}")
    async def blob(project: str):
        return Response(WHEELS[project], media_type="application/zip")

    return app
