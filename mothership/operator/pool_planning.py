"""Pure functions that plan a warm pool's changes, and its back-off after failures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from mothership.resources import AgentProfileSpec
from mothership.sandboxes.objects import SessionSandbox

MOST_STARTING = 10
FIRST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(minutes=5)
PROBATION = timedelta(minutes=2)  # A harness can run out of memory well after its pod is Ready.


@dataclass(frozen=True)
class Plan:
    """Which of a pool's members to keep and to delete, and how many to create."""

    keep: list[SessionSandbox]
    delete: list[SessionSandbox]
    create: int

    @property
    def warm(self) -> int:
        return sum(map(_is_ready, self.keep))


@dataclass(frozen=True)
class Backoff:
    """Slows down a pool whose members have been failing, until its profile changes."""

    profile: AgentProfileSpec
    failures: int
    problem: str
    retry_at: datetime
    tried: frozenset[str] = frozenset()
    """The members created since the last failure. Only their failures extend the back-off."""
    recovered_at: datetime | None = None

    def trying(self, name: str) -> "Backoff":
        return replace(self, tried=self.tried | {name})


def after_failure(
    before: Backoff | None, profile: AgentProfileSpec, problem: str, now: datetime
) -> Backoff:
    """Start or extend a back-off. The first failure is retried at once; then the pause doubles."""
    failures = before.failures if before else 0
    pause = FIRST_PAUSE * 2 ** min(failures - 1, 10) if failures else timedelta()
    return Backoff(profile, failures + 1, problem, now + min(pause, LONGEST_PAUSE))


def update_backoff(
    backoff: Backoff | None,
    profile: AgentProfileSpec,
    members: Sequence[SessionSandbox],
    now: datetime,
) -> Backoff | None:
    """Start, extend or end a pool's back-off, according to how its members are doing."""
    if backoff and (not backoff.profile.starts_like(profile) or _is_over(backoff, now)):
        backoff = None
    for member in members:
        counts = backoff is None or member.name in backoff.tried
        if counts and member.status.phase == "Failed" and _is_current(member, profile):
            return after_failure(backoff, profile, member.detail, now)
    starting = {member.name for member in members if not _is_ready(member)}
    if backoff and backoff.recovered_at is None and backoff.tried - starting:
        return replace(backoff, recovered_at=now)
    return backoff


def _most_starting(backoff: Backoff | None, now: datetime) -> int:
    """Return how many members may be starting at once: during a back-off, one at most."""
    return MOST_STARTING if backoff is None else int(now >= backoff.retry_at)


def plan(
    members: Sequence[SessionSandbox],
    profile: AgentProfileSpec | None,
    size: int,
    backoff: Backoff | None,
    now: datetime,
) -> Plan:
    """Keep the best `size` members, ready and long-lived ones first, and replace the rest."""
    usable = [each for each in members if profile and _is_usable(each, profile, now)]
    keep = sorted(usable, key=lambda each: (_is_ready(each), each.expires_at), reverse=True)[:size]
    kept = {each.name for each in keep}
    room = _most_starting(backoff, now) - sum(not _is_ready(each) for each in keep)
    create = max(0, min(size - len(keep), room))
    return Plan(keep, [each for each in members if each.name not in kept], create)


def _is_over(backoff: Backoff, now: datetime) -> bool:
    return backoff.recovered_at is not None and now > backoff.recovered_at + PROBATION


def _is_usable(member: SessionSandbox, profile: AgentProfileSpec, now: datetime) -> bool:
    is_alive = member.status.phase != "Failed" and member.expires_at > now
    return is_alive and _is_current(member, profile)


def _is_current(member: SessionSandbox, profile: AgentProfileSpec) -> bool:
    return member.status.profile is None or member.status.profile.starts_like(profile)


def _is_ready(member: SessionSandbox) -> bool:
    return member.status.phase == "Ready"
