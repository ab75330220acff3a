"""What a job evaluates, and where. These are the options of Harbor's agent."""

import functools
import os
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from mothership.embedded.state import State
from mothership.evals import users
from mothership.evals.scenarios import Suite
from mothership.evals.settings import EvalSettings
from mothership.evals.trials import Examiner, examining
from mothership.login import DEFAULT_STATE
from mothership.settings import Url, load


class Target(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    evals: Path
    """The folder that the tasks were exported from."""
    only: tuple[str, ...] = ()
    """The patterns that they were chosen by."""
    profile: str
    """The broker's name for the agent."""
    url: Url | None = None
    """The broker. By default MOTHERSHIP_URL, or else the running embedded instance."""
    state: Path | None = None
    """The embedded instance's state folder. By default MOTHERSHIP_STATE, or the usual one."""

    @property
    def suite(self) -> Suite:
        return _suite(self.evals, self.only)

    def examining(self) -> AbstractAsyncContextManager[Examiner]:
        usual = os.environ.get("MOTHERSHIP_STATE") or DEFAULT_STATE
        state, settings = self.state or Path(usual), load(EvalSettings)
        url = self.url or os.environ.get("MOTHERSHIP_URL") or State(state).instance().url
        sign_in = users.for_broker(url, self.suite.users, settings, state)
        return examining(url, self.profile, sign_in, self.suite, settings)


@functools.cache
def _suite(evals: Path, only: tuple[str, ...]) -> Suite:
    """Read the suite once, so that an edit during a job cannot change later trials."""
    return Suite.read(evals, list(only))
