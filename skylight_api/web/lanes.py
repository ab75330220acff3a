"""Runs requests' work in threads: in turns by user, and only while someone is waiting for it."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mothership.service import Turns
from skylight_api.errors import MothershipError
from skylight_api.stopping import Job
from skylight_api.wording import Text

T = TypeVar("T")

SWITCH_SECONDS = 0.0002
"""How long a thread keeps Python's lock while another waits for it. A small query gives the lock
up hundreds of times, and at the usual 5 ms it would take seconds beside one busy thread."""
STOP_AGAIN_SECONDS = 0.05


class TookTooLong(MothershipError):
    status, code = 422, "took_too_long"


def lower_priority() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the whole process, not one thread.
        os.nice(10)


class Lane:
    """Threads for one kind of work. A user has one at a time, so the rest stay free for others."""

    def __init__(self, name: str, threads: int, seconds: float) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        self._turns = Turns(name, threads, per_user=1, rests=True)
        self._threads = ThreadPoolExecutor(threads, name)
        self._slow_threads = ThreadPoolExecutor(threads, name, lower_priority)
        self._seconds = seconds

    async def run(self, user: str, work: Callable[[], T]) -> T:
        """Wait for the user's turn and do the work. Cancelling this stops the work."""
        async with self._turns.take(user):
            job = Job()
            # A user who asks for much at once gets only the CPU that others' work leaves.
            threads = self._slow_threads if self._turns.has_long_queue(user) else self._threads
            done = asyncio.get_running_loop().run_in_executor(threads, job.run, work)
            try:
                await asyncio.wait([done], timeout=self._seconds)
            finally:
                # The turn is held until the thread is free, or leaving would buy another thread.
                while not done.done():
                    job.stop()
                    await asyncio.wait([done], timeout=STOP_AGAIN_SECONDS)
                failure = done.exception()
        if job.stopped and failure:
            raise TookTooLong(
                Text(
                    "The request was stopped after {:g} seconds. Narrow the search: a shorter"
                    " period, a smaller area or fewer vessels.",
                    "La solicitud se detuvo a los {:g} segundos. Acote la búsqueda: un periodo más"
                    " corto, un área menor o menos buques.",
                ).format(self._seconds)
            )
        return done.result()
