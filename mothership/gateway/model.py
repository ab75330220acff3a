"""Passes a sandbox's calls on to the model server, and streams the answers back.

The sandbox calls the gateway as if it were Anthropic's Messages API, with its own token in place
of a key. `access.Guard` has checked that token before a request gets here. This module checks the
request against `allowlist`, reserves tokens from the user's daily allowance, and adds the real
model key. Every call belongs to a run: it is refused outside one, and cut off when its run ends.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack
from typing import Any, NoReturn, TypeVar

import httpx
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Send

from agent_runtime.model_errors import STATUS_OF_TYPE
from agent_runtime.protocol import DAILY_LIMIT_ERROR
from mothership import forwarding
from mothership.api import Problem
from mothership.asgi import UntilSent, as_problem
from mothership.errors import BadGateway, BadRequest, Forbidden, MothershipError, NotReached
from mothership.gateway import allowlist
from mothership.gateway.access import Caller, CurrentCaller, Gateway, GatewayParts
from mothership.gateway.accounting import Account
from mothership.gateway.usage import Meter
from mothership.model_credentials import Credentials
from mothership.settings import NO_MODEL
from mothership.tasks import first_of

router = APIRouter(prefix="/model")

T = TypeVar("T")

SERVER = forwarding.Server("The model server", "model server")
NO_RUN = (
    "The model can be called only during a run, and this conversation has none open."
    " A background process must wait for the user's next message."
)
RUN_ENDED = "The run that this model call belongs to has ended."
TOO_MUCH = f"{SERVER} sent more than any answer needs."

# The longest answer, of 128,000 tokens, is under 2 MiB whole and about 20 MiB as events.
MOST_MESSAGE_BYTES = 4 << 20
MOST_STREAM_BYTES = 64 << 20

RESPONSE_HEADERS = ("content-type", "retry-after", "retry-after-ms", "request-id", "x-should-retry")
ERROR_TYPES = {status: name for name, status in STATUS_OF_TYPE.items()}


@router.post("/v1/messages")
async def create_message(
    gateway: Gateway, caller: CurrentCaller, request: Request, held: UntilSent
) -> Response:
    proxy = ModelProxy(gateway, caller, request, held)
    return await proxy.while_run_lasts(proxy.create_message())


@router.post("/v1/messages/count_tokens")
async def count_tokens(
    gateway: Gateway, caller: CurrentCaller, request: Request, held: UntilSent
) -> Response:
    proxy = ModelProxy(gateway, caller, request, held)
    return await proxy.while_run_lasts(proxy.count_tokens())


def error_response(problem: Problem) -> Response:
    """Render an error in the Messages API's own shape, which its SDKs know how to report."""
    headers = {"x-should-retry": "false"} if problem.code == "daily_limit" else {}
    return JSONResponse(_error(problem), problem.status, headers)


class ModelProxy:
    """Forwards one request to the model server.

    `held` is a stack of resources that is closed once the response has been sent.
    """

    def __init__(
        self, gateway: GatewayParts, caller: Caller, request: Request, held: AsyncExitStack
    ) -> None:
        """Refuse the call, before its body is read, unless there is a model and an open run."""
        settings = gateway.settings
        if settings.model_server is None:
            raise Forbidden(NO_MODEL)
        if caller.conversation.run is None:
            raise Forbidden(NO_RUN)
        self._gateway = gateway
        self._caller = caller
        self._request = request
        self._held = held
        self._run_number = caller.conversation.run.number
        self._url = settings.model_server.rstrip("/")
        self._credentials = Credentials(settings.model_key, settings.model_workspace_id)
        self._watch = held.enter_context(gateway.store.watch(caller.conversation.id))

    async def create_message(self) -> Response:
        """Check the request, reserve its tokens, send it, and return the answer or its stream."""
        checked = await self._checked_body()
        if "max_tokens" not in checked:  # Some servers would treat that as no limit.
            raise BadRequest("max_tokens: Field required")
        outgoing = self._build_request("/v1/messages", checked)
        size = int(outgoing.headers["content-length"])
        account = await Account.open(
            self._gateway, self._caller, checked, size, self._request.headers
        )
        self._held.push_async_callback(account.close)  # Records what was really used.
        del checked  # The answer can take minutes, and the request can be large.
        try:
            response = await forwarding.send(self._gateway.http, outgoing, self._held, SERVER)
        except NotReached:
            account.is_free = True
            raise
        account.is_free = not response.is_success
        is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
        if response.is_success and is_stream:
            return EventStream(self, response, account.meter)
        whole = await self._read_whole(response)
        if response.is_success:
            account.meter.read_message(bytes(whole.body))
        return whole

    async def count_tokens(self) -> Response:
        outgoing = self._build_request("/v1/messages/count_tokens", await self._checked_body())
        response = await forwarding.send(self._gateway.http, outgoing, self._held, SERVER)
        return await self._read_whole(response)

    async def while_run_lasts(self, work: Coroutine[Any, Any, T]) -> T:
        """Do the work, but cancel it and raise `Forbidden` if the run ends first."""
        try:
            return await first_of(work, self._raise_when_run_ends())
        except (MothershipError, HTTPException, ClientDisconnect) as refusal:
            # The traceback holds the request's body, in a reference cycle that is rarely collected.
            refusal.__context__ = None
            raise refusal.with_traceback(None) from None

    async def _raise_when_run_ends(self) -> NoReturn:
        await self._watch.wait_while(lambda current: current.is_running(self._run_number))
        raise Forbidden(RUN_ENDED)

    async def _checked_body(self) -> allowlist.ModelRequest:
        body = bytearray()
        async for chunk in self._request.stream():  # `body()` would keep it on the request.
            body += chunk
        return allowlist.check_body(body, self._caller.profile)

    def _build_request(self, path: str, checked: allowlist.ModelRequest) -> httpx.Request:
        given = self._request.headers
        headers = self._credentials.headers(self._url)
        headers |= forwarding.pick(given, ["anthropic-version"])
        betas = allowlist.check_betas(given.getlist("anthropic-beta"))
        if betas:
            headers["anthropic-beta"] = ",".join(betas)
        body = allowlist.encode(checked, cache_scope=self._caller.conversation.id)
        headers["content-length"] = str(len(body))
        # Given bytes rather than slices, httpx would keep them until the response has ended.
        return self._gateway.http.build_request(
            "POST", self._url + path, headers=headers, content=forwarding.in_slices(body)
        )

    async def _read_whole(self, response: httpx.Response) -> Response:
        if response.is_redirect:
            raise BadGateway(
                f"{SERVER} sent a redirect. An operator must check MOTHERSHIP_MODEL_URL."
            )
        body = b"".join([chunk async for chunk in _chunks(response, MOST_MESSAGE_BYTES)])
        problem = self._credentials.access_problem(response.status_code, body)
        if problem:
            raise Forbidden(problem)
        headers = forwarding.pick(response.headers, RESPONSE_HEADERS)
        return Response(body, response.status_code, headers)


class EventStream(StreamingResponse):
    """Passes the model's events on as they come, and ends with an error event if it is cut off."""

    def __init__(self, proxy: ModelProxy, response: httpx.Response, meter: Meter) -> None:
        headers = forwarding.pick(response.headers, RESPONSE_HEADERS)
        super().__init__(_whole_events(response, meter), headers=headers)
        self._proxy = proxy
        self._response = response

    async def stream_response(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        last = ""
        try:
            await self._proxy.while_run_lasts(self._pass_on(send))
        except MothershipError as error:
            # Hang up on the model first, since the sandbox may have stopped reading.
            await asyncio.shield(self._response.aclose())
            last = f"event: error\ndata: {json.dumps(_error(as_problem(error)))}\n\n"
        await send({"type": "http.response.body", "body": last.encode()})

    async def _pass_on(self, send: Send) -> None:
        async for events in self.body_iterator:
            await send({"type": "http.response.body", "body": events, "more_body": True})


async def _chunks(response: httpx.Response, most: int) -> AsyncIterator[bytes]:
    received = 0
    try:
        async for chunk in response.aiter_bytes():
            received += len(chunk)
            if received > most:
                raise BadGateway(TOO_MUCH)
            yield chunk
    except httpx.HTTPError as error:
        raise forwarding.failure(SERVER, error) from None


async def _whole_events(response: httpx.Response, meter: Meter) -> AsyncIterator[bytes]:
    """Yield the stream in complete events, while the meter counts the tokens that they report."""
    async for chunk in _chunks(response, MOST_STREAM_BYTES):
        yield meter.read_stream(chunk)
        if len(meter.pending) > MOST_MESSAGE_BYTES:
            raise BadGateway(TOO_MUCH)


def _error(problem: Problem) -> dict[str, object]:
    usual = ERROR_TYPES.get(problem.status, "api_error")
    kind = DAILY_LIMIT_ERROR if problem.code == "daily_limit" else usual
    return {"type": "error", "error": {"type": kind, "message": problem.detail}}
