"""Makes a conversation idle at once, so that no test waits five minutes for it to sleep."""

from tests.cluster import releases
from tests.cluster.kubectl import Kubectl


def backdating(conversation: str) -> str:
    """Returns the SQL, for either database, that moves a conversation's last use far back."""
    changes = "attended_at = '2001-01-01 00:00:00', version = version + 1"
    return f"UPDATE conversations SET {changes} WHERE id = '{conversation}'"


def make_idle(system: Kubectl, conversation: str) -> None:
    """Backdates a conversation of the test release. The next sweep puts it to sleep."""
    releases.query(system, releases.database_url(), backdating(conversation))
