"""Waits for a save, and makes a conversation idle so that no test waits five minutes for sleep."""

import uuid

from tests.cluster import releases
from tests.cluster.kubectl import Kubectl
from tests.cluster.waiting import eventually
from tests.support.talking import Talk


def backdating(conversation: str) -> str:
    """Returns the SQL, for either database, that moves a conversation's last use far back."""
    uuid.UUID(conversation)
    return (
        f"UPDATE conversations SET attended_at = '2001-01-01 00:00:00' WHERE id = '{conversation}'"
    )


def make_idle(system: Kubectl, conversation: str) -> None:
    """Backdates a conversation of the test release. The next sweep puts it to sleep."""
    releases.query(system, releases.database_url(), backdating(conversation))


async def saved(talk: Talk) -> None:
    """Waits for a conversation's first save, which follows the end of its run."""

    async def kept_until():
        return (await talk.client.get(talk.id)).files_kept_until

    await eventually(kept_until)
