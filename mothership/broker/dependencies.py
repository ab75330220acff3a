"""Puts the broker's parts together, and hands them to each route as FastAPI dependencies."""

from typing import Annotated

import httpx
from fastapi import Depends, Request
from starlette.requests import HTTPConnection

from mothership import audit
from mothership.auth import Keys, Verifier
from mothership.broker.admission import Admission, AnonymousSockets, UserSockets
from mothership.broker.checking import Checker
from mothership.broker.conversations import Conversations
from mothership.broker.copying import Copying
from mothership.broker.file_reading import FileReader
from mothership.broker.pictures import Pictures
from mothership.broker.provisioning import Provisioner
from mothership.broker.relay import RunRelay
from mothership.broker.restoring import Restorer
from mothership.broker.saving import Saver
from mothership.broker.sleeping import Sleeper
from mothership.broker.sweep import Sweeper
from mothership.broker.transitions import OutputLimits
from mothership.sandboxes import Sandboxes
from mothership.serving.entrance import SignedIn as SignedIn
from mothership.settings import Settings
from mothership.shares import Shares
from mothership.store import Store
from mothership.store.records import Conversation
from mothership.tasks import Background, Shared


class BrokerParts:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        sandboxes: Sandboxes,
        http: httpx.AsyncClient,
        background: Background,
    ) -> None:
        self.settings, self.store, self.http = settings, store, http
        keys = Keys(http, settings.oidc_issuer, settings.oidc_jwks_url)
        self.verifier = Verifier(keys, settings.oidc_issuer, settings.oidc_audience)
        self.shares = Shares(settings.requests_per_second)
        self.anonymous_sockets = AnonymousSockets(settings.unauthenticated_sockets)
        self.user_sockets = UserSockets(settings.sockets_per_user)
        self.ping = Shared(store.ping)
        """Pings the database. This needs no sign-in, so concurrent callers share one query."""

        has_model, pace = bool(settings.model_server), self.shares.pace
        self.pictures = Pictures(store, sandboxes, http, pace, background)
        self.checker = checker = Checker(store, pace, background, self.pictures)
        # A sandbox sets the pace of its save, so restores do not wait for the same turns.
        restorer = Restorer(store, sandboxes, Copying("restores", pace))
        provisioner = Provisioner(
            store,
            sandboxes,
            checker,
            restorer,
            background,
            settings.require_evaluation,
            settings.keep_files_for,
        )
        self.saver = saver = Saver(store, sandboxes, background, Copying("saves", pace), settings)
        self.sleeper = sleeper = Sleeper(store, provisioner, saver, background)
        self.reader = FileReader(store, sandboxes, provisioner, sleeper, pace)
        limits = OutputLimits(settings.events_per_run, settings.mebibytes_per_run)
        relay = RunRelay(
            store, sandboxes, provisioner, checker, saver, background, has_model, limits, pace
        )
        admission = Admission(store, settings, sleeper)
        self.conversations = Conversations(
            store,
            sandboxes,
            provisioner,
            checker,
            relay,
            sleeper,
            admission,
            settings.require_evaluation,
        )
        self.sweeper = Sweeper(
            store, sandboxes, provisioner, relay, saver, sleeper, background, settings
        )


async def _parts(connection: HTTPConnection) -> BrokerParts:
    parts: BrokerParts = connection.app.state.parts
    return parts


Broker = Annotated[BrokerParts, Depends(_parts)]


async def _owned(
    broker: Broker, user: SignedIn, conversation_id: str, request: Request
) -> Conversation:
    """Return the conversation in the path if it is the user's, and write the audit line."""
    conversation = await broker.conversations.owned(user, conversation_id)
    call = request.scope["route"].name  # Not the path, which may hold the name of a file.
    audit.record("conversation opened", user=user.id, conversation=conversation.id, call=call)
    return conversation


Owned = Annotated[Conversation, Depends(_owned)]
