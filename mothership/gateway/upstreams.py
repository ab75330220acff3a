"""Lets a sandbox call an upstream, a service that its profile names, as its user."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from mothership import upstreams
from mothership.asgi import UntilSent
from mothership.errors import Unauthorized
from mothership.gateway import receipts
from mothership.gateway.access import CurrentCaller, Gateway
from mothership.receipts import REQUEST_HEADER

router = APIRouter()


@router.api_route("/upstreams/{name}", methods=upstreams.METHODS)
@router.api_route("/upstreams/{name}/{rest:path}", methods=upstreams.METHODS)
async def call_upstream(
    gateway: Gateway, caller: CurrentCaller, name: str, request: Request, held: UntilSent
) -> StreamingResponse:
    conversation, token = caller.conversation, caller.user_token
    about = {"user": conversation.user_id, "agent": conversation.agent, **conversation.log_fields}
    with upstreams.audited(request, **about):
        upstream = upstreams.named(name, caller.profile.upstreams)
        if token is None or token.expires_at <= datetime.now(UTC):
            message = (
                "The user's sign-in has expired. They must sign in again before this can work."
            )
            raise Unauthorized(message, code="user_token_expired")
        outgoing = await upstreams.prepare(gateway.http, upstream, request, token.value)
    outgoing.headers[REQUEST_HEADER] = "1"
    answer = await upstreams.send(gateway.http, upstream, outgoing, held)
    # Only the sandbox knows the gateway's address: in embedded mode it is a port of its own.
    origin = f"http://{request.headers['host']}" if "host" in request.headers else ""
    response = upstreams.relay(upstream, answer, f"{origin}/upstreams/{upstream.name}")
    response.headers.update(
        await receipts.take(gateway, conversation, upstream.name, answer, token.value)
    )
    return response
