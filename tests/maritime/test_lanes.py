import asyncio
import os

from skylight_api.web.lanes import Lane


async def test_only_a_user_with_a_long_queue_works_at_low_priority():
    lane, usual = Lane("test", threads=2, seconds=60), os.nice(0)

    anas = await asyncio.gather(*(lane.run("ana", lambda: os.nice(0)) for _ in range(8)))

    # The first starts before the others are in line, and the last four have a short queue behind.
    assert [each > usual for each in anas] == [False, True, True, True, False, False, False, False]
    assert await lane.run("ben", lambda: os.nice(0)) == os.nice(0) == usual
