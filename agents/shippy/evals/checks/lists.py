"""Creates areas and watch lists for one trial, and checks watch lists.

Put ${nonce} in their names, so that trials do not share them.
"""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from mothership.errors import Refused
from mothership.evals import Check, Preparation, Scene, Stage, Verdict

from .arguments import Mmsi, Name, Polygon


class Owned(Preparation):
    """Adds an area or a list for a user or an organisation, and removes it after the trial."""

    route: ClassVar[str]

    name: Name
    user: str | None = None
    """Who adds it, if not the scenario's user."""
    owner: Literal["user", "org"] = "user"

    @field_validator("user")
    @classmethod
    def _known(cls, user: str | None, info: ValidationInfo) -> str | None:
        if user and info.context and user not in info.context["users"]:
            raise ValueError(f"users.yaml has only {', '.join(info.context['users'])}")
        return user

    @contextlib.asynccontextmanager
    async def arrange(self, stage: Stage) -> AsyncIterator[None]:
        await self._send(stage, "add", self.model_dump(mode="json", exclude={"user"}))
        try:
            yield
        finally:
            try:
                await self._send(stage, "remove", {"name": self.name, "owner": self.owner})
            except Refused as error:
                if error.status != 404:  # The agent may have removed it.
                    raise

    async def _send(self, stage: Stage, action: str, body: object) -> None:
        """Call the API as the owner, who signs in each time in case a token has expired."""
        client = await stage.client_of(self.user) if self.user else stage.user
        await client.upstream(stage.agent, f"skylight/v1/{self.route}/{action}", "POST", body)


class HasArea(Owned):
    route = "areas"

    geometry: Polygon


class HasWatchlist(Owned):
    route = "watchlists"

    mmsi: Annotated[list[Mmsi], Field(min_length=1)]


class WatchlistHolds(Check):
    """After the conversation, the user sees one list of that name, with exactly those vessels."""

    name: Name
    mmsi: Annotated[list[Mmsi], Field(min_length=1)]

    async def examine(self, scene: Scene) -> Verdict:
        listed = await scene.user.upstream(scene.agent, "skylight/v1/watchlists")
        found = [sorted(each["mmsi"]) for each in listed["items"] if each["name"] == self.name]
        expected = sorted(set(self.mmsi))
        held = " and ".join(map(str, found)) or "no such list"
        return Verdict(found == [expected], f"Expected {expected} on {self.name!r}; found {held}.")
