"""Sets up the environment for commands: a writable Python, and access to the package index."""

import sys
import sysconfig
import venv
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from agent_runtime.protocol import (
    CANARY_REPLIES_VARIABLE,
    COMMANDS_DIR,
    CONFIG_VARIABLE,
    CONNECTION_KEY_VARIABLE,
    GATEWAY_URL_VARIABLE,
    SANDBOX_TOKEN_VARIABLE,
)

PRIVATE_VARIABLES = {
    CONNECTION_KEY_VARIABLE,
    CONFIG_VARIABLE,
    CANARY_REPLIES_VARIABLE,
    "PYTHONPATH",
}
HARNESS_FOLDER = ".harness"
"""In the home folder. It holds a harness's own state, which is not saved."""
SCRIPTS = {"pip": "-m pip", "pip3": "-m pip", "agent": "-I -m agent_runtime.agent_cli"}


def create_python(directory: Path) -> None:
    """Create a virtual environment on top of the read-only packages, for `pip install`.

    The runtime never imports from it, so a command cannot plant code in the runtime.
    """
    venv.EnvBuilder(symlinks=True).create(directory)
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(directory)}))
    (site_packages / "read-only.pth").write_text("\n".join(sys.path) + "\n")
    for name, arguments in SCRIPTS.items():
        script = directory / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {directory}/bin/python {arguments} "$@"\n')
        script.chmod(0o755)


def command_environment(inherited: Mapping[str, str], home: Path, python: Path) -> dict[str, str]:
    gateway = urlsplit(inherited[GATEWAY_URL_VARIABLE])
    token = inherited[SANDBOX_TOKEN_VARIABLE]
    return {name: value for name, value in inherited.items() if name not in PRIVATE_VARIABLES} | {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": f"{COMMANDS_DIR}:{python}/bin:{inherited['PATH']}",
        "VIRTUAL_ENV": str(python),
        "PIP_INDEX_URL": f"http://sandbox:{token}@{gateway.netloc}/packages/simple/",
        "PIP_TRUSTED_HOST": gateway.netloc,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INPUT": "1",
    }
