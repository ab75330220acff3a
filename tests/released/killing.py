"""usage: python -m tests.released.killing PARTITION FOLDER

Migrates copies of a partition in FOLDER/0, FOLDER/1 and so on. Copy N is killed just before its
Nth change to the disk, and the last is the first one that finishes.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import deltalake  # noqa: F401 - Each child would otherwise import it again.
import pyarrow as pa

from skylight_api.store import formats


def die_at(step):
    """Count each call that completes a change. The library's commits are followed by an `fsync`."""
    steps = itertools.count()

    def counted(call):
        def dying(*arguments, **named):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return call(*arguments, **named)

        return dying

    for name in ("fsync", "rename", "replace"):
        setattr(os, name, counted(getattr(os, name)))
    Path.unlink = counted(Path.unlink)


def main(partition, folder):
    pa.array([])  # The first array imports pandas, if that is installed.
    for step in itertools.count():
        copy = shutil.copytree(partition, folder / str(step) / partition.name)
        child = os.fork()
        if not child:
            die_at(step)
            formats.migrate(copy)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != -signal.SIGKILL:
            sys.exit(code)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
