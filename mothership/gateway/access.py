"""Identifies the sandbox behind each request, and cuts the request off if that is closed."""

import base64
import hmac
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Annotated

import httpx
from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_runtime.protocol import HEALTH_PATH
from mothership.asgi import Render, response_to
from mothership.errors import MothershipError, Unauthorized
from mothership.limits import Rate, Tally, reached
from mothership.resources import NAME_PATTERN, AgentProfileSpec
from mothership.sandboxes import Binding, Sandboxes, UserToken, name_in
from mothership.serving.connections import Connection
from mothership.serving.entrance import REFUSAL, USER_ID, wait_as_anonymous
from mothership.settings import Settings
from mothership.shares import Shares
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.tasks import first_of

MAX_PARALLEL_REQUESTS = 16
REQUEST_COST = 4
"""Counted in requests to the broker's API. A request to the gateway also reads the cluster."""
REFUSED = "The gateway takes only the token of a live sandbox, $MOTHERSHIP_SANDBOX_TOKEN."


@dataclass(frozen=True)
class GatewayParts:
    settings: Settings
    store: Store
    sandboxes: Sandboxes
    http: httpx.AsyncClient
    shares: Shares


@dataclass(frozen=True)
class Caller:
    """The sandbox that sent a request, with its conversation as it was at that time."""

    sandbox: str
    conversation: Conversation
    profile: AgentProfileSpec
    user_token: UserToken | None


async def conversation_with(store: Store, sandbox: str) -> Conversation:
    """Return the conversation whose live sandbox has this name.

    Nothing is cached, so a token stops working the moment that its sandbox is closed.
    """
    is_name = re.fullmatch(NAME_PATTERN, sandbox)
    conversation = await store.by_sandbox(sandbox) if is_name else None
    if conversation is None or not conversation.admits(sandbox):
        raise Unauthorized(REFUSED)
    return conversation


async def identify(parts: GatewayParts, token: str, conversation: Conversation) -> Caller:
    """Check the token against the Secret of that conversation's sandbox."""
    name = name_in(token)
    credentials = await parts.sandboxes.credentials(name)
    if not credentials or not hmac.compare_digest(
        token.encode(), credentials.sandbox_token.encode()
    ):
        raise Unauthorized(REFUSED)
    sandbox = await parts.sandboxes.get(name)
    binding = Binding(conversation.agent, conversation.user_id, conversation.id)
    if not sandbox or sandbox.expired or sandbox.phase == "Failed" or sandbox.binding != binding:
        raise Unauthorized(REFUSED)
    assert sandbox.profile is not None  # It is copied before the credentials are made.
    return Caller(name, conversation, sandbox.profile, credentials.user_token)


def token_in(headers: Headers) -> str:
    """Return the bearer token, `x-api-key`, or the basic authentication password that pip sends."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return headers.get("x-api-key", "")


@dataclass(frozen=True)
class Guard:
    """Authenticates and limits requests. It is middleware, so no route can be added without it."""

    app: ASGIApp
    parts: GatewayParts
    render: Render
    rate: Rate
    _open: Tally = field(default_factory=Tally)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, shares = Connection.of(scope), self.parts.shares
        if scope["path"] == HEALTH_PATH:
            scope[REFUSAL] = Unauthorized(REFUSED)
            await wait_as_anonymous(scope, shares)
            return await self.app(scope, receive, send)
        # An address that was recently refused waits, which slows down guessing.
        await connection.wait(shares.delay_for_suspect(connection.peer))
        if connection.is_lost:
            return None
        started = False

        async def send_and_note(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self._serve(scope, receive, send_and_note)
        except MothershipError as error:
            # A response that has begun is left unfinished, which drops the connection.
            if not started:
                shares.note_suspect(connection.peer)
                await connection.wait(shares.delay_for_refusal(scope.get(USER_ID)))
                await response_to(error, Request(scope), self.render)(scope, receive, send)
        return None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def respond() -> None:
            await self.app(scope, receive, send)

        token = token_in(Headers(scope=scope))
        name, store = name_in(token), self.parts.store
        # The cluster is asked last, since that is the most expensive step for a flood to trigger.
        with self._counted(Connection.of(scope).peer, self.parts.settings.gateway_connections):
            conversation = await conversation_with(store, name)
        scope[USER_ID] = conversation.user_id
        with self._counted(name, MAX_PARALLEL_REQUESTS), Connection.of(scope).claimed():
            if await self.parts.shares.pace.spend(conversation.user_id, REQUEST_COST):
                conversation = await conversation_with(store, name)  # It may have closed since.
            self.rate.count(name)
            caller = scope["caller"] = await identify(self.parts, token, conversation)
            await first_of(respond(), self._raise_when_closed(caller))

    def _counted(self, key: str, most: int) -> AbstractContextManager[None]:
        """Limit the work in progress for a sandbox or an address, even if its client has left."""
        if self._open[key] >= most:
            message = f"A sandbox may have {MAX_PARALLEL_REQUESTS} requests at once."
            raise reached("gateway_requests_at_once", message)
        return self._open.holding(key)

    async def _raise_when_closed(self, caller: Caller) -> None:
        with self.parts.store.watch(caller.conversation.id) as watch:
            await watch.wait_while(lambda current: current.admits(caller.sandbox))
        raise Unauthorized("The sandbox was closed.")


async def _parts(request: Request) -> GatewayParts:
    parts: GatewayParts = request.app.state.parts
    return parts


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


Gateway = Annotated[GatewayParts, Depends(_parts)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
