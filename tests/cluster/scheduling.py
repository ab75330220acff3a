"""Decides which cluster tests may run at the same time, in which order, and on which worker.

A test without one of the marks below uses the test release beside other such tests. So it must
not assume that its user, profile or release is the only one.

Two file locks, one for the cluster and one for the test release, keep the tests apart however
they are distributed. The order only keeps the workers busy:

1. One worker runs the tests that disrupt the release, while the others run the independent ones.
2. All workers run the unmarked tests.
3. One worker runs the tests that disrupt the cluster.
"""

import contextlib

import pytest

from tests.cluster.providers.host import locked

MARKS = {
    "disrupts_release": "kills, cuts off or changes the test release, or needs it to itself",
    "independent": "needs no broker, operator or maritime API of the test release",
    "disrupts_cluster": "changes what every release depends on, or needs the node to itself",
}
SHARED = "shared"
ORDER = ("disrupts_release", "independent", SHARED, "disrupts_cluster")


def kind_of(item):
    """Returns the test's closest mark of `MARKS`, `SHARED`, or None if it needs no cluster."""
    if item is None or not item.get_closest_marker("cluster"):
        return None
    return next((mark.name for mark in item.iter_markers() if mark.name in MARKS), SHARED)


class Scheduler:
    """The pytest plugin that orders the tests and holds the locks."""

    def __init__(self):
        self._locks = contextlib.ExitStack()
        self._held_for = None

    # It has to be first, because xdist reads the groups in the same hook.
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        items.sort(key=lambda item: ORDER.index(kind_of(item) or SHARED))
        for item in items:
            kind = kind_of(item)
            if kind == "independent":  # The tests of one file may share an installation.
                item.add_marker(pytest.mark.xdist_group(item.path.stem))
            elif kind in MARKS:
                item.add_marker(pytest.mark.xdist_group(kind))

    # It has to be first, so that waiting for a lock does not count towards the test's time-out.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item, nextitem):
        """Holds the locks over consecutive tests of one kind, which keeps the phases whole."""
        kind = kind_of(item)
        if kind != self._held_for:
            self._acquire(kind)
        try:
            return (yield)
        finally:
            if kind_of(nextitem) != kind:
                self._locks.close()
                self._held_for = None

    def _acquire(self, kind):
        self._locks.enter_context(locked("tests-cluster", shared=kind != "disrupts_cluster"))
        if kind in ("disrupts_release", SHARED):
            self._locks.enter_context(locked("tests-release", shared=kind == SHARED))
        self._held_for = kind
