"""What the command-line programs share: how they report errors, and a backup's arguments."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from mothership.errors import MothershipError, SetupError

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Transfer = Callable[[Path, BinaryIO], None]


def run(main: Callable[[], object], name: str = "mothership") -> None:
    """Call `main`. If it raises a MothershipError, print the message and exit with status 1."""
    try:
        main()
    except MothershipError as error:
        sys.exit(harmless(f"{name}: {error}"))


def harmless(text: str) -> str:
    """Replace control characters, so that untrusted text cannot drive the user's terminal."""
    return CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def run_backup(
    save: Transfer, restore: Transfer, usage: str | None, *errors: type[Exception]
) -> None:
    """Run `save PATH` to standard output, or `restore PATH` from standard input.

    An OSError, or any of `errors`, is reported in one line instead of a traceback.
    """

    def main() -> None:
        try:
            match sys.argv[1:]:
                case ["save", path]:
                    save(Path(path), sys.stdout.buffer)
                case ["restore", path]:
                    restore(Path(path), sys.stdin.buffer)
                case _:
                    sys.exit(usage)
        except (OSError, *errors) as error:
            raise SetupError(f"The {sys.argv[1]} failed: {error}") from None

    run(main)
