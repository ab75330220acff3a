"""Locks that hold across machines, as objects in the bucket's folder `leases`.

A process writes its lease, and then lists the others. Of two that conflict, at least one therefore
sees the other, and withdraws. A lease is written again every few seconds, and that of a killed
process expires. Ages come from the bucket's own times, so no two clocks have to agree.
"""

import contextlib
import random
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Literal

from skylight_api import stopping
from skylight_api.errors import BucketFailed
from skylight_api.store.buckets import Bucket

FOLDER = "leases"
RENEWAL_SECONDS = 3.0
TRUSTED_SECONDS = 15.0
"""How long its holder relies on a lease. The rest of its life is for requests under way."""
EXPIRY_SECONDS = 20.0
LONGEST_PAUSE_SECONDS = 0.3

Mode = Literal["shared", "alone"]


@dataclass(frozen=True)
class Listed:
    name: str
    mode: str
    is_expired: bool


class Lease:
    """A lease of this process's. A thread renews it until it is released or has lapsed."""

    def __init__(self, store: Bucket, subject: str, mode: str) -> None:
        self.name = f"{subject}.{mode}.{secrets.token_hex(8)}"
        self._folder, self._ended = store / FOLDER, threading.Event()
        self._renewed = _now()
        self._folder.put(self.name, b"")
        self._renewing = threading.Thread(target=self._renew, name="lease", daemon=True)
        self._renewing.start()

    def __enter__(self) -> "Lease":
        return self

    def __exit__(self, *error: object) -> None:
        self.release()

    @property
    def is_held(self) -> bool:
        age = max(now - then for now, then in zip(_now(), self._renewed, strict=True))
        return age < TRUSTED_SECONDS and not self._ended.is_set()

    def check(self) -> None:
        """Raise if others may have taken the holder for dead."""
        if not self.is_held:
            raise BucketFailed(
                f"{self._folder} was out of reach for too long, so the change was given up. See"
                " whether it was made, and try again."
            )

    def abandon(self) -> None:
        """Leave the lease to expire, so that another process cleans up after its holder."""
        self._ended.set()

    def release(self) -> None:
        was_held = self.is_held
        self._ended.set()
        if was_held:
            self._renewing.join()  # Or a last renewal could bring it back.
            with contextlib.suppress(BucketFailed):
                self._folder.delete([self.name])

    def _renew(self) -> None:
        while not self._ended.wait(RENEWAL_SECONDS) and self.is_held:
            began = _now()
            with contextlib.suppress(BucketFailed):
                self._folder.put(self.name, b"")
                if self.is_held:  # A renewal that came too late does not count.
                    self._renewed = began


def listed(store: Bucket, subject: str) -> list[Listed]:
    """List the leases on a subject. The newest lease on any subject tells the time."""
    objects = (store / FOLDER).objects()
    times = {name: each["last_modified"].timestamp() for name, each in objects.items()}
    now = max(times.values(), default=0)
    return [
        Listed(name, name.split(".")[1], is_expired=now - at > EXPIRY_SECONDS)
        for name, at in times.items()
        if name.startswith(f"{subject}.")
    ]


def try_to_take(store: Bucket, subject: str, mode: Mode) -> Lease | None:
    """Take a lease, unless one that conflicts with it is held."""
    with contextlib.ExitStack() as undo:
        lease = Lease(store, subject, mode)
        undo.callback(lease.release)
        others = [e for e in listed(store, subject) if e.name != lease.name and not e.is_expired]
        if any("alone" in (mode, each.mode) for each in others):
            return None
        undo.pop_all()
        return lease


def take(store: Bucket, subject: str, mode: Mode) -> Lease:
    """Wait for a lease. One who waits to be alone does not keep new writers out."""
    while True:
        lease = try_to_take(store, subject, mode)
        if lease:
            return lease
        pause()


def delete(store: Bucket, leases: list[Listed]) -> None:
    (store / FOLDER).delete(each.name for each in leases)


def pause() -> None:
    stopping.check()
    time.sleep(random.uniform(0, LONGEST_PAUSE_SECONDS))


def _now() -> tuple[float, float]:
    """Read two clocks: the first stops while the machine sleeps, and the second can be set back."""
    return time.monotonic(), time.time()
