"""Runs the API until it is told to stop."""

import platformdirs

from mothership import service
from skylight_api import demo, settings
from skylight_api.errors import SetupError
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.web.app import create_app


def serve() -> None:
    given = settings.load()
    store = open_store(given)
    store.partition(PUBLIC).read()  # A store that cannot be read stops the start, not each query.
    service.run(create_app(given, store), given.host, given.port)


def open_store(given: settings.Settings) -> Store:
    if given.skylight_db is None:
        state = given.state_directory or platformdirs.user_state_path("skylight-api")
        return Store(state / "beside-demo", public_from=demo.build())
    if not given.skylight_db.exists():
        raise SetupError(
            f"SKYLIGHT_DB names {given.skylight_db}, which does not exist."
            " `skylight-api load --db` makes a store."
        )
    return Store(given.skylight_db)
