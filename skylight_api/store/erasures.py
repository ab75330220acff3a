"""Tells every process that uses a bucket to drop what was erased, and waits until they have.

The object `last-erasure` changes with each erasure of an owner and each removal of a load. A
process that has a cache holds a lease, whose name has the last value that it has acted on.
"""

import secrets

from skylight_api.store import leases
from skylight_api.store.buckets import Bucket
from skylight_api.store.disk import LAST_ERASURE

CACHES = "cache"
"""The subject of those leases."""
NEVER = "never"
RESULTS = "results"
"""The folder of the results that replicas share. Each erasure clears it."""


def last(store: Bucket) -> str:
    return (store.find(LAST_ERASURE) or NEVER.encode()).decode()


def announce(store: Bucket) -> None:
    store.put(LAST_ERASURE, secrets.token_hex(16).encode())


def await_caches(store: Bucket) -> None:
    """Wait until each running process has acted on the last erasure, and delete shared results."""
    while True:
        current, caches = last(store), leases.listed(store, CACHES)
        if all(each.is_expired or each.mode == current for each in caches):
            break
        leases.pause()
    results = store / RESULTS
    results.delete(name for name in results.objects() if not name.startswith(current))
