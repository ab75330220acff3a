"""Leases on candidate profiles.

`mothership promote` creates a candidate, renews its lease while it evaluates it, and deletes it. If
the command is killed, the lease runs out and the operator deletes the candidate instead.
"""

from datetime import datetime, timedelta

from mothership.resources import GROUP
from mothership.sandboxes.kube_api import Json

LEASE = f"{GROUP}/leased-until"
LEASE_TIME = timedelta(minutes=10)


def lease_from(now: datetime) -> dict[str, str]:
    """Return the annotation that keeps a candidate for the next ten minutes."""
    return {LEASE: (now + LEASE_TIME).isoformat(timespec="seconds")}


def is_abandoned(profile: Json, now: datetime) -> bool:
    """Say whether this AgentProfile is a candidate whose lease has run out.

    A live profile that was copied from a candidate may still have the annotation, but it has no
    `evaluators`. A candidate that a person made has no lease.
    """
    if profile["spec"].get("evaluators") is None:
        return False
    try:
        return datetime.fromisoformat(profile["metadata"]["annotations"][LEASE]) < now
    except (KeyError, ValueError, TypeError):
        return False
