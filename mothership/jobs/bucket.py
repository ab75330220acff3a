"""usage: python -m mothership.jobs.bucket prune

Deletes the saved files and attachments in the broker's bucket that its database does not know.
Run it in a broker's pod after restoring a backup. It is safe while brokers run, since an object has
its row before it is written.
"""

import asyncio
import sys

from mothership import programs
from mothership.errors import SetupError
from mothership.settings import DatabaseSettings, load
from mothership.store import Store


async def prune(settings: DatabaseSettings) -> int:
    """Delete the unknown objects, and return how many there were."""
    if settings.database_url is None or settings.bucket_url is None:
        raise SetupError("This needs MOTHERSHIP_DATABASE_URL and MOTHERSHIP_BUCKET_URL.")
    async with Store.open(settings.database_url.get_secret_value(), bucket=settings) as store:
        return await store.erase.unknown_objects()


def main() -> None:
    if sys.argv[1:] != ["prune"]:
        sys.exit(__doc__)
    print(f"Deleted objects: {asyncio.run(prune(load(DatabaseSettings))):,}.")


if __name__ == "__main__":
    programs.run(main)
