"""An agent's service: it verifies the user's JWT, and says what it was sent."""

import asyncio
import hashlib
import json
import shlex
from collections import defaultdict
from typing import Annotated
from urllib.parse import urlencode

import jwt
from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from mothership.embedded.issuer import ALGORITHM, AUDIENCE
from mothership.receipts import REQUEST_HEADER, RESPONSE_HEADER
from tests.support.talking import REQUEST


def orders(count):
    """A receipt's JSON, with one figure named `count`."""
    figures = {"count": {"label": "Orders shipped", "value": count}}
    return json.dumps({"title": "Orders", "figures": figures})


def fetch_receipt(header):
    """A command for a sandbox, which calls this service for that receipt and prints nothing."""
    path = f"/upstreams/directory/echo/receipt?{urlencode({'header': header})}"
    return (
        shlex.join(["python", "-c", REQUEST, json.dumps(["GET", path, {}, None])]) + " >/dev/null"
    )


def fingerprint(token):
    """Tells which token was used, without handing it to the sandbox."""
    return hashlib.sha256(token.encode()).hexdigest()


def create_app(jwks):
    app = FastAPI(openapi_url=None)
    key = jwt.PyJWKSet.from_dict(jwks).keys[0]

    async def verify(authorization: Annotated[str, Header()] = ""):
        token = authorization.removeprefix("Bearer ")
        try:
            claims = jwt.decode(token, key, [ALGORITHM], audience=AUDIENCE)
        except jwt.PyJWTError as error:
            raise HTTPException(401, str(error)) from None
        return {"user": claims["sub"], "token": fingerprint(token)}

    caller = Annotated[dict, Depends(verify)]

    @app.get("/whoami")
    async def whoami(who: caller):
        return who

    executions = defaultdict(dict)

    @app.post("/echo/executions")
    async def count(who: caller, nonce: str, execution: str):
        """A command names its execution, so that repeating the call does not count twice."""
        executions[nonce][execution] = who["user"]

    @app.get("/executions")
    async def users_by_execution():
        return {nonce: list(users.values()) for nonce, users in executions.items()}

    @app.get("/echo/redirect")
    async def redirect(request: Request):
        return RedirectResponse(request.url_for("whoami"))

    @app.get("/echo/pages")
    @app.get("/settings/pages")
    async def pages(who: caller, request: Request, response: Response, page: int = 1):
        """Three pages, linked by absolute addresses that carelessly hold the caller's token."""
        token = request.headers["authorization"].removeprefix("Bearer ")
        following = request.url.include_query_params(page=page + 1, access_token=token)
        if page < 3:
            response.headers.append("link", f'<{following}>; rel="next"')
        response.headers.append("link", '<?page=3>; rel="last"')
        response.headers.update({"x-total-count": "3", "x-served-by": request.url.netloc})
        return [page]

    @app.get("/echo/receipt")
    @app.get("/settings/receipt")
    async def with_receipt(who: caller, request: Request, header: str, status: int = 200):
        """Answers with that receipt, in which `TOKEN` stands for the caller's."""
        token = request.headers["authorization"].removeprefix("Bearer ")
        asked = request.headers.get(REQUEST_HEADER, "not asked")
        return Response(asked, status, {RESPONSE_HEADER: header.replace("TOKEN", token)})

    @app.get("/echo/endless")
    async def endless():
        async def ticks():
            while True:
                yield b"tick\n"
                await asyncio.sleep(0.05)

        return StreamingResponse(ticks())

    @app.api_route("/{path:path}", methods=["GET", "POST", "DELETE"])
    async def echo(who: caller, path: str, request: Request, response: Response):
        response.set_cookie("session", who["token"])
        return who | {
            "method": request.method,
            "path": f"/{path}",
            "written": request.scope["raw_path"].decode(),
            "query": request.scope["query_string"].decode(),
            "headers": sorted(request.headers),
            "body": (await request.body()).decode(),
        }

    return app
