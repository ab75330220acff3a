"""Lets a user's own client call an agent's upstreams, such as for a panel. No sandbox is used."""

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from mothership import upstreams
from mothership.asgi import INERT, UntilSent
from mothership.broker.dependencies import Broker, SignedIn
from mothership.errors import NotFound

router = APIRouter()


@router.api_route(
    "/v1/agents/{agent}/upstreams/{name}/{rest:path}",
    methods=upstreams.METHODS,
    include_in_schema=False,
)
async def call_upstream(
    broker: Broker, user: SignedIn, agent: str, name: str, request: Request, held: UntilSent
) -> StreamingResponse:
    with upstreams.audited(request, user=user.id, agent=agent[:100]):
        profile = (await broker.conversations.profiles(user)).get(agent)
        if profile is None:
            raise NotFound(f"There is no agent {agent[:100]!r}.")
        for_browsers = [
            each.model_copy(update={"paths": each.browser_paths})
            for each in profile.upstreams
            if each.browser_paths
        ]
        upstream = upstreams.named(name, for_browsers)
        outgoing = await upstreams.prepare(broker.http, upstream, request, user.token)
    # Without a public address, links are relative: a guess at the scheme could drop TLS.
    origin = (broker.settings.public_url or "").rstrip("/")
    caller_base = f"{origin}/v1/agents/{agent}/upstreams/{upstream.name}"
    answer = await upstreams.send(broker.http, upstream, outgoing, held)
    response = upstreams.relay(upstream, answer, caller_base)
    response.headers.update(INERT)
    return response
