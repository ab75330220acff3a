"""Workers beyond the number of cores wait until the machine has time. It runs stand-in tests."""

import subprocess
import sys

import pytest

from tests.support.processes import ROOT

CONFTEST = """
import os, pathlib
from tests.support import scheduling

scheduling.CORES = 1
os.getloadavg = lambda: [0 if pathlib.Path("idle").exists() else 1000]

def pytest_xdist_make_scheduler(config, log):
    return scheduling.Scheduler(config, log)
"""
TEST = """
import pathlib

def test_it(worker_id):
    pathlib.Path(f"{__name__}.ran").write_text(worker_id)
    if __name__ == %r:
        pathlib.Path("idle").touch()
"""


@pytest.mark.parametrize(("idle_after", "workers_used"), [("test_1", 2), (None, 1)])
def test_every_test_runs_whether_or_not_a_worker_joins(tmp_path, idle_after, workers_used):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    for number in range(10):
        (tmp_path / f"test_{number}.py").write_text(TEST % idle_after)
    command = [sys.executable, "-m", "pytest", "-p", "xdist.plugin", "-n2", "--dist=loadfile"]
    environment = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    ran_in = [(tmp_path / f"test_{number}.ran").read_text() for number in range(10)]
    assert len(set(ran_in[:2])) == 1
    assert len(set(ran_in)) == workers_used
