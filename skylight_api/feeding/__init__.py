"""Follows a live NMEA stream into the store. See docs/data/feeds.md.

One thread receives lines, and notes when they arrived. The other decodes and commits them.
"""

import signal
from concurrent.futures import ThreadPoolExecutor

from mothership import logs
from skylight_api.feeding.following import Feed, Follower
from skylight_api.feeding.receiving import Address
from skylight_api.store.loading import Loader

__all__ = ["Address", "Feed", "Follower", "run"]


def run(feed: Feed, loader: Loader, metrics_address: str | None) -> None:
    """Follow the feed until the process is told to stop, and then commit what has arrived."""
    logs.configure()
    follower = Follower(feed, loader)
    if metrics_address:
        follower.metrics.serve(metrics_address)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: follower.stop())
    with ThreadPoolExecutor() as pool:  # A signal's handler must not interrupt what it stops.
        pool.submit(follower.run).result()
