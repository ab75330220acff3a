"""Checks that a sandbox can start on this machine, and explains the fix if it cannot."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from mothership.embedded import bubblewrap
from mothership.errors import SetupError

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

NOT_LINUX = """\
Embedded mode needs Linux, because its sandboxes are Linux namespaces. Use a Linux VM.
On macOS:

    brew install lima && limactl start && lima

On Windows, use WSL 2. Then clone Mothership there, and run `make run`."""

NO_BUBBLEWRAP = """\
Embedded mode needs bubblewrap. Install it:

    sudo apt-get install bubblewrap    # or: sudo dnf install bubblewrap"""

APPARMOR = """\
AppArmor keeps bubblewrap from making user namespaces, as it does on Ubuntu 24.04. Allow it:

sudo tee /etc/apparmor.d/bwrap <<'END'
abi <abi/4.0>,
profile bwrap {bwrap} flags=(unconfined) {{
  userns,
}}
END
sudo apparmor_parser --replace /etc/apparmor.d/bwrap"""

NO_NAMESPACES = """\
This machine does not let you make namespaces. In a container, use a VM instead. Elsewhere:

    sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1"""

TOO_OLD = "Embedded mode needs bubblewrap 0.7 or later. Upgrade it."

UNREADABLE = """\
A sandbox runs as the user nobody, who must be able to read Python and its packages:

    chmod -R o+rX {folders}"""


def check_machine() -> None:
    if sys.platform != "linux":
        raise SetupError(NOT_LINUX)
    if shutil.which("bwrap") is None:
        raise SetupError(NO_BUBBLEWRAP)


def try_sandbox(layout: bubblewrap.Layout) -> None:
    """Import the runtime in a real sandbox, and raise a SetupError if that fails."""
    arguments = ("-c", "import agent_runtime.connection")
    with bubblewrap.invocation(layout, 1 << 20, *arguments) as (command, descriptor):
        trial = subprocess.run(
            command,
            env=bubblewrap.environment(layout),
            pass_fds=[descriptor],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    if trial.returncode != 0:
        restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        fix = advise(trial.stderr, apparmor_restricts=restricted)
        raise SetupError(f"A sandbox cannot start here:\n\n{trial.stderr.strip()}\n\n{fix}".strip())


def advise(error: str, *, apparmor_restricts: bool) -> str:
    """Return the fix for a trial sandbox's error output, or "" if none is known."""
    if "Unknown option" in error:
        return TOO_OLD
    if error.startswith("bwrap:"):
        if apparmor_restricts:
            return APPARMOR.format(bwrap=shutil.which("bwrap"))
        return NO_NAMESPACES if "namespace" in error or "not permitted" in error else ""
    package = Path(__file__).parents[2] / "agent_runtime"
    return UNREADABLE.format(folders=shlex.join([sys.base_prefix, sys.prefix, str(package)]))
