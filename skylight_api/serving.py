"""Runs the API until it is told to stop."""

import contextlib
from pathlib import Path

import platformdirs
import structlog

from mothership import service
from skylight_api import demo, settings
from skylight_api.demo.sailing import sailing
from skylight_api.errors import BadStore, SetupError
from skylight_api.scope import PUBLIC
from skylight_api.store import Store, formats
from skylight_api.store.loading import Loader
from skylight_api.store.opening import is_url, open_store
from skylight_api.web.app import create_app

logger = structlog.get_logger()


def serve() -> None:
    given = settings.load()
    with served_store(given) as store:
        # A store that cannot be read stops the start, not each query.
        store.partition(PUBLIC).read()
        prepare(store)
        moves = given.skylight_demo_moves and given.skylight_db is None
        with sailing(Loader(store, PUBLIC)) if moves else contextlib.nullcontext():
            service.run(create_app(given, store), given.host, given.port)


def prepare(store: Store) -> None:
    """Migrate each owner's data, and delete what a killed process has left.

    It is done before the port opens, so that no user's first request has to wait for it. One
    owner's damaged data does not keep the others from being served.
    """
    for partition in [store.partition(PUBLIC), *store.private_partitions()]:
        try:
            formats.migrate(partition.folder)
            partition.clean_up()
        except BadStore as error:
            logger.warning("a partition was not migrated or cleaned up", error=str(error))


def served_store(given: settings.Settings) -> contextlib.AbstractContextManager[Store]:
    """Open the store that the settings name. A bucket may be empty, but a folder must exist."""
    if given.skylight_db is None:
        state = given.state_directory or platformdirs.user_state_path("skylight-api")
        public = demo.build(demo.cache(moving=given.skylight_demo_moves))
        return contextlib.nullcontext(Store(state / "beside-demo", public_from=public))
    if not (is_url(given.skylight_db) or Path(given.skylight_db).exists()):
        raise SetupError(
            f"SKYLIGHT_DB names {given.skylight_db}, which does not exist."
            " `skylight-api load --db` makes a store."
        )
    return open_store(given.skylight_db, is_served=True)
