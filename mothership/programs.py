"""What the command-line programs share: a quick start, reporting errors, a backup's arguments."""

import atexit
import contextlib
import gc
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from mothership.console import harmless
from mothership.errors import MothershipError, SetupError

Transfer = Callable[[Any, BinaryIO], None]


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Import faster, without the garbage collector. It never visits the new objects, which stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run(main: Callable[[], object], name: str = "mothership") -> None:
    """Call `main`. If it raises a MothershipError, print the message and exit with status 1."""
    atexit.register(gc.freeze)  # Or Python would search every object for garbage as it exits.
    try:
        main()
    except MothershipError as error:
        sys.exit(harmless(f"{name}: {error}"))


def run_backup(
    save: Transfer,
    restore: Transfer,
    usage: str | None,
    *errors: type[Exception],
    parse: Callable[[str], object] = Path,
) -> None:
    """Run `save PATH` to standard output, or `restore PATH` from standard input.

    An OSError, or any of `errors`, is reported in one line instead of a traceback.
    """
    reported: tuple[type[Exception], ...] = (OSError, *errors)

    def main() -> None:
        try:
            match sys.argv[1:]:
                case ["save", path]:
                    save(parse(path), sys.stdout.buffer)
                case ["restore", path]:
                    restore(parse(path), sys.stdin.buffer)
                case _:
                    sys.exit(usage)
        except reported as error:
            raise SetupError(f"The {sys.argv[1]} failed: {error}") from None

    run(main)
