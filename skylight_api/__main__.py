"""Starts the `skylight-api` command, which is installed even where its libraries are not."""

import sys

from mothership import programs

NOT_INSTALLED = """\
skylight-api: the module {module} is missing. Install Mothership with its `maritime` extra:

    pip install '.[maritime]'                       # in a checkout
    pip install 'mothership[maritime] @ git+URL'    # from its repository"""


def main() -> None:
    try:
        with programs.importing():
            from skylight_api import cli

        cli.main()
    except ModuleNotFoundError as error:
        sys.exit(NOT_INSTALLED.format(module=error.name))


if __name__ == "__main__":
    main()
