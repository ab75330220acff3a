"""Small commands start fast because they leave the large libraries alone."""

import subprocess
import sys

import pytest

from tests.support.processes import clean_environment

SERVERS = {"anthropic", "fastapi", "kubernetes", "sqlalchemy"}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("mothership.cli", SERVERS | {"httpx", "jwt", "ag_ui"}),
        ("mothership.cli.terminal, mothership.login.access", SERVERS),
        ("mothership.evals.gate, mothership.evals.harbor.exporting", SERVERS),
    ],
    ids=["help", "chat", "gate and export"],
)
def test_a_command_imports_no_library_that_it_does_not_use(modules, unwanted):
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], env=clean_environment())
    assert unwanted & set(loaded.decode().split()) == set()
