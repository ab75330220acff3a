"""Gives test files to pytest's workers."""

import os

from xdist.scheduler import LoadFileScheduling

CORES = os.cpu_count() or 1
SPARE_LOAD = 1.25 * CORES
"""Under this load average, a core is often idle."""


class Scheduler(LoadFileScheduling):
    """Sends each file to one worker, and all of tests/web, which shares a browser, to one.

    One worker for each core starts at once. Tests often wait, so the others join as soon as the
    machine has time for them, which in `make test` is when the cluster suite ends. A worker never
    pauses again, since its fixtures would grow stale.
    """

    def mark_test_complete(self, node, item_index, duration=0):
        super().mark_test_complete(node, item_index, duration)
        for waiting in [each for each, work in self.assigned_work.items() if not work]:
            self._reschedule(waiting)
            self._reschedule(waiting)  # A worker runs a test only once it knows the next.

    def _assign_work_unit(self, node):
        working = [each for each, work in self.assigned_work.items() if work]
        if node in working or len(working) < CORES or os.getloadavg()[0] < SPARE_LOAD:
            super()._assign_work_unit(node)

    def _split_scope(self, nodeid):
        return "tests/web" if nodeid.startswith("tests/web/") else super()._split_scope(nodeid)
