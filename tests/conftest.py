import asyncio
import compileall
import gc
import os
import sys
from pathlib import Path

import pytest
import uvloop

from mothership.store import Store
from tests.support import postgresql, processes
from tests.support.rig import open_rig
from tests.support.scheduling import Scheduler

AS_ROOT = os.geteuid() == 0
# The runtime, its harnesses, the operator and a cluster's clients run on asyncio's own loop.
ON_ASYNCIO = ("runtime", "harness", "operator", "cluster")
SOURCE = ("mothership", "agent_runtime", "skylight_api", "skylight_cli")


def pytest_configure():
    """Cache bytecode, or each of the many child processes compiles all that it imports.

    The source is compiled now, since sandboxes and the ordinary user cannot write beside it.
    """
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    for package in SOURCE:
        compileall.compile_dir(processes.ROOT / package, quiet=2)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise visit every module and test again.


def pytest_xdist_make_scheduler(config, log):
    return Scheduler(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_asyncio_loop_factories(item):
    """Gives each test the event loop that its subject has in a cluster: for a broker, uvloop."""
    if any(item.path.is_relative_to(Path(__file__).with_name(name)) for name in ON_ASYNCIO):
        return {"asyncio": asyncio.new_event_loop}
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql.server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_kind(request):
    """Starts the server before the test's event loop runs."""
    return request.getfixturevalue("postgresql_server") if request.param == "postgresql" else None


@pytest.fixture
async def database_url(database_kind, tmp_path):
    return await database_kind.new_database() if database_kind else f"sqlite:///{tmp_path}/test.db"


@pytest.fixture
async def store(database_url):
    async with Store.open(database_url) as store:
        yield store


@pytest.fixture(scope="session")
def embedded_as_root():
    if not AS_ROOT:
        pytest.skip("the tests are not run by root")
    with processes.embedded() as instance:
        yield instance


@pytest.fixture(scope="session")
def embedded_as_user():
    with processes.embedded(drop_root=AS_ROOT) as instance:
        yield instance


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """Built once for all workers: `demo.build` takes a lock, and adds only what is missing."""
    from skylight_api import demo

    base = tmp_path_factory.getbasetemp()
    return demo.build((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo")


@pytest.fixture(scope="session")
def demo_cache(demo_folder, tmp_path_factory):
    """A folder for XDG_CACHE_HOME in which an embedded Shippy finds the demo already built."""
    from skylight_api.demo import plan

    cache = tmp_path_factory.mktemp("cache")
    (cache / "mothership").mkdir()
    (cache / "mothership" / plan.SEED).symlink_to(demo_folder)
    return cache


@pytest.fixture
def profile():
    """What the rig changes in Shippy's profile. Parametrize it to change more."""
    return {}


@pytest.fixture
async def rig(tmp_path, profile):
    async with open_rig(tmp_path, f"sqlite:///{tmp_path}/rig.db", **profile) as rig:
        yield rig
