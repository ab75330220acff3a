"""Finds every store that a service has served, so that an erasure misses none."""

import os
from pathlib import Path

from skylight_api.errors import BadStore
from skylight_api.store.opening import is_url

SERVED = "served-stores"
BESIDE_DEMO = "beside-demo"


def remember() -> None:
    """Note SKYLIGHT_DB in the state folder: whoever erases later may not have it set."""
    state, db = _folder("STATE_DIRECTORY"), _folder("SKYLIGHT_DB")
    served = _bucket() or (str(db) if db and db.is_dir() else None)
    if state and served and served not in _remembered(state):
        state.mkdir(parents=True, exist_ok=True)
        with (state / SERVED).open("a") as file:
            file.write(f"{served}\n")


def find() -> tuple[list[str], list[str]]:
    """Return where the stores are, and a sentence for each that should be there and is not."""
    state, db, bucket = _folder("STATE_DIRECTORY"), _folder("SKYLIGHT_DB"), _bucket()
    given = [folder for folder in (state, db) if folder]
    if not (given or bucket):
        raise BadStore("Set SKYLIGHT_DB or STATE_DIRECTORY, as they are set for the API.")
    missing = [f"SKYLIGHT_DB names {db}, which does not exist."] if db and not db.is_dir() else []
    # A cluster has one volume under either name, so it may hold stores of both kinds.
    places = [str(each) for each in (*given, *(folder / BESIDE_DEMO for folder in given))]
    for place in _remembered(state) if state else []:
        places.append(place)
        if not _is_there(place):
            missing.append(
                f"The store {place} was served once and is not there now. Bring it back or, if it"
                f" was destroyed, delete its line in {state}/{SERVED}."
            )
    places += [bucket] if bucket else []
    return [place for place in dict.fromkeys(places) if _is_there(place)], missing


def _is_there(place: str) -> bool:
    return is_url(place) or Path(place).is_dir()


def _remembered(state: Path) -> list[str]:
    try:
        return [line for line in (state / SERVED).read_text().splitlines() if line]
    except FileNotFoundError:
        return []


def _bucket() -> str | None:
    given = os.environ.get("SKYLIGHT_DB", "")
    return given if is_url(given) else None


def _folder(variable: str) -> Path | None:
    given = os.environ.get(variable)
    return Path(given).resolve() if given and not is_url(given) else None
