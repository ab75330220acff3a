"""A running Mothership, as its users see it. The contract tests know no more than this."""

import contextlib
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import httpx

from mothership.client import Client
from mothership.embedded.issuer import Issuer
from mothership.embedded.state import State
from tests.support.model import ScriptedModel
from tests.support.talking import Talk

# Each client would otherwise load the certificates again.
TLS = httpx.create_ssl_context()


@dataclass(frozen=True)
class Installation:
    url: str
    issuer: Issuer
    outside_url: str

    @classmethod
    def of_cluster(cls):
        """The one that `tests/cluster/run` describes."""
        issuer = State(Path(os.environ["MOTHERSHIP_STATE"])).issuer()
        return cls(os.environ["MOTHERSHIP_URL"], issuer, os.environ["MOTHERSHIP_TEST_OUTSIDE_URL"])

    @property
    def model(self):
        return ScriptedModel(f"{self.outside_url}/model")

    def token(self, user=None, seconds=3600, *, claims=None):
        """For that user, or for one who has never been here."""
        return self.issuer.sign(user or f"user-{uuid.uuid4().hex}", seconds, claims)

    def client(self, user=None, *, claims=None):
        return Client(self.url, self.token(user, claims=claims))

    def register_client(self, claims, *, audience=None, scope=None):
        """An id and a secret, for which /issuer/token gives a JWT with these claims."""
        registration = {"token": self.token(claims=claims), "audience": audience, "scope": scope}
        answer = httpx.post(f"{self.outside_url}/issuer/clients", json=registration)
        return tuple(answer.raise_for_status().json())

    def http(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.AsyncClient(base_url=self.url, headers=headers, timeout=120, verify=TLS)

    @contextlib.asynccontextmanager
    async def talk(self, user=None, agent="shippy", *, claims=None):
        """A new conversation with its socket open. It is deleted afterwards."""
        async with self.client(user, claims=claims) as client:
            conversation = await client.create(agent)
            try:
                async with client.chat(conversation.id) as chat:
                    yield Talk(client, conversation.id, chat)
            finally:
                async with self.http(client.token) as http:
                    await http.delete(f"/v1/conversations/{conversation.id}")
