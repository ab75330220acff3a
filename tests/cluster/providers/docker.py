"""Finds out whether Docker can be used."""

import subprocess


def engine_answers() -> bool:
    """Says whether a Docker engine runs. Many machines have only the client."""
    try:
        result = subprocess.run(
            ["docker", "version", "--format={{.Server.Version}}"],
            capture_output=True,
            timeout=20,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.returncode == 0
