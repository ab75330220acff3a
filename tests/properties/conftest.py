"""Every run draws the same examples. MOTHERSHIP_TEST_EFFORT multiplies their number."""

import warnings

import anyio.from_thread
import pytest
from hypothesis import configuration
from hypothesis.internal.conjecture import providers

from tests.support.rig import open_rig


@pytest.fixture(scope="package", autouse=True)
def same_examples(tmp_path_factory):
    """Hypothesis also draws the literals of whichever modules other tests have imported."""
    configuration.set_hypothesis_home_dir(tmp_path_factory.mktemp("hypothesis"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield


@pytest.fixture(autouse=True)
def pings_are_no_strategy():
    """An open socket's pings use `random` in the portal's thread, which Hypothesis notices."""
    warnings.filterwarnings("ignore", "Do not use the `random` module inside strategies")


@pytest.fixture(scope="module")
def portal():
    """An event loop that lasts through all of a test's examples."""
    with anyio.from_thread.start_blocking_portal(backend_options={"use_uvloop": True}) as portal:
        yield portal


@pytest.fixture(scope="module")
def rig(portal, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    with portal.wrap_async_context_manager(open_rig(folder, f"sqlite:///{folder}/rig.db")) as rig:
        yield rig


@pytest.fixture(scope="module")
def broker(portal, rig):
    """One user sends all of the examples, as fast as they are drawn."""
    rates = ("messages_per_minute", "gateway_requests_per_minute", "requests_per_second")
    unlimited = dict.fromkeys(rates, 10**9)
    return portal.call(lambda: rig.broker(gateway_on_loopback=True, **unlimited))
