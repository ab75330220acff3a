"""Cluster tests that disturb each other never overlap. It runs stand-in tests, with no cluster."""

import itertools
import os
import subprocess
import sys

import pytest

from tests.cluster.providers.host import REPOSITORY

CONFTEST = """
from tests.cluster import scheduling

def pytest_configure(config):
    config.pluginmanager.register(scheduling.Scheduler())
"""
TESTS = """
import time, pytest

@pytest.mark.cluster
@pytest.mark.parametrize("number", range(3))
@pytest.mark.parametrize("kind", [
    pytest.param(kind, marks=getattr(pytest.mark, kind))
    for kind in ("disrupts_cluster", "shared", "independent", "disrupts_release")
])
def test_it(kind, number):
    began = time.time()
    time.sleep(0.2)
    with open("spans", "a") as spans:
        print(kind, began, time.time(), file=spans)
"""


def may_overlap(*kinds):
    if "disrupts_cluster" in kinds:
        return False
    return "independent" in kinds or "disrupts_release" not in kinds


@pytest.mark.slow
def test_the_locks_keep_tests_apart_however_they_are_distributed(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_kinds.py").write_text(TESTS)
    # With a cache folder of their own, their locks are not those of a suite that runs beside.
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": str(REPOSITORY)}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

    # Each process runs every test, so only the locks are left to keep them apart.
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--disable-warnings"]
    processes = [subprocess.Popen(command, cwd=tmp_path, env=environment) for _ in range(3)]
    assert [process.wait() for process in processes] == [0] * 3

    lines = map(str.split, (tmp_path / "spans").read_text().splitlines())
    spans = sorted((float(began), float(ended), kind) for kind, began, ended in lines)
    overlaps = {
        (kind, other)
        for (_, ended, kind), (other_began, _, other) in itertools.combinations(spans, 2)
        if other_began < ended
    }
    assert len(spans) == 36
    assert [kinds for kinds in overlaps if not may_overlap(*kinds)] == []
