"""Runs the `mothership` command in the tests' process, which saves seconds of imports each time."""

import contextlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from typer.testing import CliRunner

from mothership import logs
from mothership.cli import app
from mothership.errors import MothershipError
from tests.support.processes import clean_environment


@pytest.fixture
def mothership(tmp_path, monkeypatch):
    """Calls the command in `tmp_path`, with only the given variables, and returns how it ended."""
    monkeypatch.setattr(logs, "configure", lambda level: None)  # It would outlast the test.

    def mothership(*words, **variables):
        environment = clean_environment(HOME=str(tmp_path), **variables)
        with (
            mock.patch.dict(os.environ, environment, clear=True),
            contextlib.chdir(tmp_path),
            ThreadPoolExecutor(1) as thread,  # The command starts an event loop of its own.
        ):
            result = thread.submit(CliRunner().invoke, app, list(map(str, words))).result()
        stderr = result.stderr
        if isinstance(result.exception, MothershipError):
            stderr += f"mothership: {result.exception}\n"
        elif isinstance(result.exception, Exception):
            raise result.exception
        return subprocess.CompletedProcess(words, result.exit_code, result.stdout, stderr)

    return mothership
