"""Serves the built web page, with a strict Content Security Policy."""

import mimetypes
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse

from mothership.asgi import problem_response, response_to
from mothership.broker.dependencies import Broker
from mothership.errors import NotFound
from mothership.settings import Settings

router = APIRouter(include_in_schema=False)

NOT_BUILT = "This is a Mothership broker. Its web page has not been built: run `make page`.\n"
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "strict-origin"}


def content_security_policy(settings: Settings) -> str:
    """Allow only the page's own files, the identity provider and the tile server."""
    provider = (settings.oidc_issuer, *settings.oidc_origins) if settings.oidc_client_id else ()
    tiles = [settings.tiles_url] if settings.tiles_url else []
    sources = {
        **dict.fromkeys(("default-src", "base-uri", "form-action"), ("'none'",)),
        **dict.fromkeys(("script-src", "style-src", "font-src", "worker-src"), ("'self'",)),
        "img-src": ("'self'", "data:", "blob:"),
        "connect-src": ("'self'", *map(_origin, [*provider, *tiles])),
        # Without a refresh token, sign-in is renewed in a frame that redirects back to this page.
        "frame-src": ("'self'", *map(_origin, provider)),
        "frame-ancestors": ("'self'",),
    }
    return "; ".join(" ".join([directive, *allowed]) for directive, allowed in sources.items())


@router.get("/")
@router.get("/c/{conversation_id}")
@router.get("/signed-in")
async def page(broker: Broker) -> Response:
    """Serve the page. It reads the address itself to decide what to show."""
    index = broker.settings.page_dir / "index.html"
    if not index.is_file():
        return PlainTextResponse(NOT_BUILT, 503)
    return FileResponse(index, headers=_headers(broker.settings, "no-cache"))


@router.get("/{panel}")
async def panel_link(broker: Broker, panel: str) -> Response:
    """Serve the page for a link to a panel. The page's build lists the panels that it has.

    A page from another build has no such list, and is served for every name. This route matches
    any top-level path, so the app must include this router last.
    """
    listing = broker.settings.page_dir / "panels.txt"
    if listing.is_file() and panel not in listing.read_text().split():
        raise HTTPException(404)
    return await page(broker)


@router.get("/assets/{name}")
async def asset(broker: Broker, name: str, request: Request) -> Response:
    """Serve one of the page's files, gzipped if the client accepts that.

    Each name contains a hash of the content, so browsers may cache the file for good.
    """
    files = {path.name: path for path in broker.settings.page_dir.glob("assets/*")}
    if name not in files:
        raise NotFound("The page has no such file. Reload it.")
    headers = _headers(broker.settings, "max-age=31536000, immutable") | {"Vary": "Accept-Encoding"}
    media_type, _ = mimetypes.guess_type(name)
    if "gzip" in request.headers.get("accept-encoding", "") and f"{name}.gz" in files:
        name, headers["Content-Encoding"] = f"{name}.gz", "gzip"
    return FileResponse(files[name], headers=headers, media_type=media_type)


async def unknown_address(request: Request, error: Exception) -> Response:
    """Answer a 404: with the page for a person, which then explains it, and else as a problem."""
    settings: Settings = request.app.state.parts.settings
    index = settings.page_dir / "index.html"
    is_person = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    if is_person and not request.url.path.startswith("/v1/") and index.is_file():
        return FileResponse(index, 404, _headers(settings, "no-store"))
    return response_to(error, request, problem_response)


def _headers(settings: Settings, caching: str) -> dict[str, str]:
    # A web worker takes its policy from its own script's response, so every file carries it.
    policy = content_security_policy(settings)
    return HEADERS | {"Content-Security-Policy": policy, "Cache-Control": caching}


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
