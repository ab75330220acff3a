import os
from pathlib import Path

import pytest

from mothership import turns
from skylight_api.answering.answers import Answerer
from skylight_api.store import Store
from tests.maritime.support import serving_api, serving_issuer


@pytest.fixture(scope="session")
def real_data():
    if "SKYLIGHT_TEST_DATA" not in os.environ:
        pytest.skip("SKYLIGHT_TEST_DATA does not name a folder of real boundary and AIS files")
    return Path(os.environ["SKYLIGHT_TEST_DATA"])


@pytest.fixture(scope="session")
def labelled_data():
    if "SKYLIGHT_TEST_LABELLED" not in os.environ:
        pytest.skip("SKYLIGHT_TEST_LABELLED does not name a folder of labelled tracks")
    return Path(os.environ["SKYLIGHT_TEST_LABELLED"])


@pytest.fixture(scope="session")
def jwks_url():
    with serving_issuer() as url:
        yield url


@pytest.fixture(autouse=True)
def nobody_is_resting(monkeypatch):
    """All tests' servers share this process, and with it the record of who must rest."""
    monkeypatch.setattr(turns, "_cores", turns._Cores())


@pytest.fixture(autouse=True)
def every_warning_has_a_code_and_spanish(monkeypatch):
    """Checks the warnings that any test brings about, since no one test can cause them all."""
    seen, answer = [], Answerer._answer

    def noting(*given):
        found = answer(*given)
        seen.extend(found.provenance.warnings)
        return found

    monkeypatch.setattr(Answerer, "_answer", noting)
    yield
    assert not [each for each in seen if not each.code or each.es == each.en]


@pytest.fixture
def api(jwks_url, tmp_path):
    """Its store is empty, in a folder whose name would break careless SQL or a glob."""
    with serving_api(Store(tmp_path / "it's [a] store"), jwks_url, tmp_path) as api:
        yield api


@pytest.fixture
def demo_api(jwks_url, demo_folder, tmp_path):
    with serving_api(Store(tmp_path / "own", demo_folder), jwks_url, tmp_path) as api:
        yield api
