import asyncio

import pytest

from mothership.store import Store, erasing
from tests.support import postgresql


@pytest.fixture(scope="session")
def shared_postgresql(postgresql_server):
    """One database for many tests, since making and migrating one takes longer than most."""
    return asyncio.run(postgresql_server.new_database())


@pytest.fixture(scope="session")
def shared_sqlite():
    with postgresql.own_folder() as folder:
        yield f"sqlite:///{folder}/test.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def saves_url(request):
    return request.getfixturevalue(f"shared_{request.param}")


@pytest.fixture(autouse=True)
def _patient_deletions(monkeypatch):
    """On a loaded machine, a deletion would otherwise leave the bytes to a later sweep."""
    monkeypatch.setattr(erasing, "WAIT_FOR_BLOBS_SECONDS", 120)


@pytest.fixture
def bucket():
    """The settings of the bucket that `saving_store` uses. test_bucket.py has one."""
    return


@pytest.fixture
async def saving_store(saves_url, bucket):
    async with Store.open(saves_url, bucket=bucket) as store:
        yield store
        for user in ("alice", "bob"):
            await store.erase.user(user)
