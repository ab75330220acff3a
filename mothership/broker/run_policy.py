"""Decides which runs may start, and when the broker gives up on one. These functions are pure."""

from datetime import datetime, timedelta

from agent_runtime import protocol
from mothership.broker.transitions import failure
from mothership.errors import Unavailable, Unreachable
from mothership.resources import AgentProfileSpec
from mothership.settings import NO_MODEL
from mothership.store.records import OpenRun

UNREACHABLE_SECONDS = 60.0
OUTAGE_SECONDS = 900.0
CATCH_UP_SECONDS = 30.0
"""The time to fetch the events of a run that ended in time while no broker was relaying it."""


def is_command(text: str) -> bool:
    """Say whether a message runs as a shell command, without the model."""
    return text.startswith(protocol.COMMAND_PREFIX)


def refusal(text: str, profile: AgentProfileSpec, *, has_model: bool) -> protocol.Ending | None:
    """Return the error that ends a run before it is sent to its sandbox, or None if it may run."""
    if not is_command(text):
        return None if has_model else failure("no_model", NO_MODEL)
    if profile.direct_commands:
        return None
    message = "This agent does not run messages that start with ! (its directCommands is off)."
    return failure("commands_off", message)


def is_overdue(run: OpenRun, profile: AgentProfileSpec, now: datetime) -> bool:
    """Say whether a run is past its time limit. Only a compromised runtime lets that happen."""
    seconds = profile.timeouts.start_seconds + profile.timeouts.run_seconds
    return now > run.started_at + timedelta(seconds=seconds)


def has_time_left(run: OpenRun, profile: AgentProfileSpec, now: datetime) -> bool:
    """Say whether a run may go on after a withdrawal.

    The runtime gives each request the whole time limit, so the broker keeps the total within it.
    """
    return now < run.started_at + timedelta(seconds=profile.timeouts.run_seconds)


def out_of_time(profile: AgentProfileSpec) -> protocol.Ending:
    seconds = profile.timeouts.run_seconds
    return failure("time_limit", f"The run was stopped after its limit of {seconds} seconds.")


def retry_seconds(error: Unavailable) -> float:
    """Return how long to retry after such an error before the run is failed.

    A silent runtime is probably dead. If only the cluster or the database is unavailable, the run
    itself may be doing well, so that gets longer.
    """
    return UNREACHABLE_SECONDS if isinstance(error, Unreachable) else OUTAGE_SECONDS
