import os

import pytest

from tests.cluster.providers.tools import HELM


@pytest.fixture(scope="package", autouse=True)
def helm_is_available():
    """Like the cluster suite, these tests are skipped where they cannot run, but fail in CI."""
    obstacle = HELM.obstacle()
    if obstacle and not os.environ.get("CI"):
        pytest.skip(obstacle)
