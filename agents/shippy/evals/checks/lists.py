"""Creates areas and watch lists for one trial, and checks watch lists and alerts.

Put ${nonce} in their names, so that trials do not share them.
"""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated, Any, ClassVar, Literal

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
        await self._add(stage)
        try:
            yield
        finally:
            try:
                await self._send(stage, "remove", {"name": self.name, "owner": self.owner})
            except Refused as error:
                if error.status != 404:  # The agent may have removed it.
                    raise

    async def _add(self, stage: Stage) -> None:
        await self._send(stage, "add", self.model_dump(mode="json", exclude={"user"}))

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


class MayAddAlert(Owned):
    """Removes the alert of that name after the trial, if the agent has added it."""

    route = "alerts"

    async def _add(self, stage: Stage) -> None:
        """Leave the adding to the agent."""


class AlertIsSet(Check):
    """After the conversation, the user has an alert of that name with only those conditions."""

    name: Name
    types: list[str]
    area: Name
    watchlist: Name

    async def examine(self, scene: Scene) -> Verdict:
        async def called(route: str, name: str) -> list[dict[str, Any]]:
            listed = await scene.user.upstream(scene.agent, f"skylight/v1/{route}")
            return [each for each in listed["items"] if each["name"] == name]

        areas, lists = await called("areas", self.area), await called("watchlists", self.watchlist)
        expected = {
            "types": self.types,
            "regions": [each["id"] for each in areas],
            "watchlist": lists[0]["id"] if lists else None,
        }
        found = [
            {name: value for name, value in each["search"].items() if name != "tz"}
            for each in await called("alerts", self.name)
        ]
        return Verdict(found == [expected], f"Expected an alert for {expected}; found {found}.")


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
