"""Each test here runs against embedded mode, started by an ordinary user, and the cluster.

An instance that root starts differs only in how a sandbox gets its identity: by changing user, not
by a user namespace. That affects permissions, signals and mounts, so the tests of those are marked
`also_as_root` and run a third time.
"""

import pytest

from tests.support.installation import Installation


def pytest_generate_tests(metafunc):
    if "installation" not in metafunc.fixturenames:  # The test sets up one kind itself.
        return
    kinds = ["embedded_as_user", pytest.param("cluster", marks=pytest.mark.cluster)]
    if metafunc.definition.get_closest_marker("also_as_root"):
        kinds.append(pytest.param("embedded_as_root", marks=pytest.mark.slow))
    metafunc.parametrize("installation", kinds, indirect=True)


@pytest.fixture
def installation(request):
    if request.param == "cluster":
        return Installation.of_cluster()
    return request.getfixturevalue(request.param)


@pytest.fixture
async def talk(installation):
    async with installation.talk() as talk:
        yield talk
