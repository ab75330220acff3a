"""What the chart renders for live feeds."""

import pytest

from skylight_api import cli, feeding
from tests.chart.rendering import HelmError, render
from tests.chart.test_skylight import api_pod, mounted
from tests.chart.values import FEED

NAME = "mothership-feed-north"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
SERVER = [{"ipBlock": {"cidr": "192.0.2.7/32"}}]
OWN_TERM = {"topologyKey": "zone", "labelSelector": {"matchLabels": {"near": "this"}}}
OWN_RULE = {"ports": [{"port": 8443}]}


def with_feed(**changes):
    return {"feeds": {"north": FEED | changes, "dropped": None}}


@pytest.fixture(scope="module")
def objects():
    feed = with_feed(owner="org:007", args=["--credit", "a: $(B) # c"], to=SERVER)
    scheduling = {"affinity": {"podAffinity": {REQUIRED: [OWN_TERM]}}}
    skylight = feed | {"scheduling": scheduling, "feedEgress": [OWN_RULE]}
    return render(skylight=skylight, monitoring={"podMonitor": {"enabled": True}})


@pytest.fixture
def template(objects):
    return objects["Deployment", NAME]["spec"]["template"]


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    has_values = all(labels[each["key"]] in each["values"] for each in expressions)
    return has_values and selector["matchLabels"].items() <= labels.items()


@pytest.mark.parametrize(
    ("skylight", "complaint"),
    [
        (with_feed(address="receiver:5011"), "north/address"),
        (with_feed(owner="ana"), "north/owner"),
        (with_feed() | {"demo": True}, "skylight.feeds needs"),
        (with_feed() | {"volume": {"enabled": False}}, "skylight.feeds needs"),
    ],
)
def test_bad_values_are_refused_by_name(skylight, complaint):
    with pytest.raises(HelmError, match=complaint):
        render(skylight=skylight)


def test_the_command_takes_its_arguments(template, monkeypatch):
    (container,), ran = template["spec"]["containers"], []
    monkeypatch.setattr(feeding, "run", lambda *given: ran.extend(given))

    cli.app([*container["command"][1:], *container["args"]], standalone_mode=False)

    feed, loader, metrics = ran
    assert (str(feed.address), feed.name) == (FEED["address"], "north")
    assert feed.labels.credit == "a: $$(B) # c"  # Kubernetes makes one $ of the two.
    assert (str(loader.store), str(loader.owner), metrics) == ("/data", "org:007", "$(POD_IP):8083")


def test_a_feed_shares_the_apis_volume_and_node_but_not_its_service(objects, template):
    api, labels = api_pod(objects), template["metadata"]["labels"]
    assert mounted(template["spec"], "/data") == mounted(api, "/data")
    assert template["spec"]["affinity"] == api["affinity"]
    own, together = api["affinity"]["podAffinity"][REQUIRED]
    served = objects["Service", "mothership-skylight"]["spec"]["selector"]
    assert (own, together["topologyKey"]) == (OWN_TERM, "kubernetes.io/hostname")
    assert all(selects(together["labelSelector"], each) for each in (labels, served))
    assert not selects({"matchLabels": served}, labels)


def test_a_feed_is_scraped_and_reaches_only_what_it_needs(objects, template):
    policy, labels = objects["NetworkPolicy", NAME]["spec"], template["metadata"]["labels"]
    assert selects(objects["PodMonitor", "mothership"]["spec"]["selector"], labels)
    assert selects(policy["podSelector"], labels)
    assert policy["ingress"] == [{"ports": [{"port": 8083, "protocol": "TCP"}]}]
    dns, server, own = policy["egress"]
    assert {each["port"] for each in dns["ports"]} == {53}
    assert (server, own) == ({"ports": [{"port": 5011, "protocol": "TCP"}], "to": SERVER}, OWN_RULE)
