"""The short form of `make soak`."""

import pytest

from tests.cluster import releases
from tests.cluster.providers import ExternalCluster
from tests.soak.killing import KINDS
from tests.soak.soaking import Plan, soak

pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_release]

LOSE_EVENTS = """
    CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER lose BEFORE INSERT ON events FOR EACH ROW WHEN (NEW.seq = 3)
    EXECUTE FUNCTION lose();
"""


async def test_the_guarantees_hold_while_brokers_operator_and_pods_are_killed(cluster):
    if isinstance(cluster, ExternalCluster):
        pytest.skip("the tests have no way into this cluster's nodes")
    report = await soak(Plan(conversations=24, users=4, at_once=4))
    assert report.broken == {}
    assert len(report.stories) == 24
    assert any(story.sleeps for story in report.stories)
    assert any(seen.expected for story in report.stories for seen in story.sightings)
    assert {kind for kind, names in report.killed.items() if names} == set(KINDS)


async def test_the_soak_fails_where_the_database_loses_an_event(system):
    releases.query(system, releases.database_url(), LOSE_EVENTS)
    try:
        report = await soak(Plan(conversations=2, users=2, at_once=2, kills=False))
    finally:
        releases.query(system, releases.database_url(), "DROP FUNCTION lose CASCADE")
    assert list(report.broken) == ["gaps or repeats in events"]
