"""What the command-line programs share: how they report errors, and a backup's arguments."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from mothership.console import harmless
from mothership.errors import MothershipError, SetupError

Transfer = Callable[[Path, BinaryIO], None]


def run(main: Callable[[], object], name: str = "mothership") -> None:
    """Call `main`. If it raises a MothershipError, print the message and exit with status 1."""
    try:
        main()
    except MothershipError as error:
        sys.exit(harmless(f"{name}: {error}"))


def run_backup(
    save: Transfer, restore: Transfer, usage: str | None, *errors: type[Exception]
) -> None:
    """Run `save PATH` to standard output, or `restore PATH` from standard input.

    An OSError, or any of `errors`, is reported in one line instead of a traceback.
    """
    reported: tuple[type[Exception], ...] = (OSError, *errors)

    def main() -> None:
        try:
            match sys.argv[1:]:
                case ["save", path]:
                    save(Path(path), sys.stdout.buffer)
                case ["restore", path]:
                    restore(Path(path), sys.stdin.buffer)
                case _:
                    sys.exit(usage)
        except reported as error:
            raise SetupError(f"The {sys.argv[1]} failed: {error}") from None

    run(main)
