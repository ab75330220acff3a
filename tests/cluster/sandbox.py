"""One SessionSandbox, as a person with kubectl sees it."""

import base64
from dataclasses import dataclass

from tests.cluster.kubectl import Kubectl
from tests.cluster.waiting import eventually

PARTS = ("pod", "secret", "networkpolicy")


@dataclass(frozen=True)
class Sandbox:
    kubectl: Kubectl
    name: str

    @property
    def resource(self):
        return f"sessionsandbox/{self.name}"

    def status(self):
        return self.kubectl.get(self.resource)["status"]

    def pod(self):
        return self.kubectl.get(f"pod/{self.name}")

    def secret(self, key):
        return base64.b64decode(self.kubectl.get(f"secret/{self.name}")["data"][key]).decode()

    def describe(self):
        return self.kubectl("describe", self.resource)

    def remains(self):
        """Returns the kinds of its objects that exist."""
        kinds = ("sessionsandbox", *PARTS)
        return {kind for kind in kinds if self.kubectl.get(f"{kind}/{self.name}")}

    async def reaches(self, phase, reason):
        """Waits for that reason in the Ready condition, and returns the message."""

        def look():
            status = self.status()
            ready = next((c for c in status["conditions"] if c["type"] == "Ready"), {})
            arrived = (status["phase"], ready.get("reason")) == (phase, reason)
            assert arrived or status["phase"] != "Failed", ready
            return arrived and ready["message"]

        return await eventually(look)

    async def becomes_ready(self):
        await self.reaches("Ready", "Ready")

    async def vanishes(self):
        await eventually(lambda: not self.remains())

    async def events(self, last):
        """Waits for an Event with the reason `last`, and returns each Event's type and reason."""

        def look():
            found = self.kubectl.items(
                "events",
                f"--field-selector=involvedObject.kind=SessionSandbox,involvedObject.name={self.name}",
            )
            seen = {(event["type"], event["reason"]) for event in found}
            return seen if last in {reason for _, reason in seen} else None

        return await eventually(look)
