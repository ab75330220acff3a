"""The chart's alerts and dashboard, against Prometheus's own rule engine."""

import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml
from prometheus_client import REGISTRY

from mothership import metrics
from mothership.operator.controller import Controller
from mothership.operator.metrics import OperatorMetrics
from skylight_api.feeding.metrics import Metrics as FeedMetrics
from tests.support.processes import ROOT

FILES = ROOT / "charts/mothership/files"
ALERTS = (FILES / "alerts.yaml").read_text()
RULES = yaml.safe_load(ALERTS)["groups"][0]["rules"]
PANELS = json.loads((FILES / "dashboard.json").read_text())["panels"]

# The machine's own package lists are tried first, because fetching new ones is slow.
UNPACK = """
    apt="apt-get -o Dir::Cache=$PWD -o APT::Sandbox::User=$(id -un)"
    download() { $apt download promtool || $apt download prometheus; }
    if ! download; then
        mkdir -p lists/partial
        apt="$apt -o Dir::State::Lists=$PWD/lists"
        $apt update
        download
    fi
    dpkg --extract ./*.deb .
"""

STEADY, STILL, NONE = "0+60x40", "5x40", "0x40"
# For each alert: a series as it is when all is well, and when it is not.
CASES = {
    "BrokerDown": ('up{component="broker"}', "1x40", NONE),
    "OperatorDown": ('up{component="operator"}', "1x40", "1x5"),
    "DependencyAway": ('mothership_outages_total{of="issuer"}', "0x25 9x15", STEADY),
    "SweepStalled": ('mothership_last_sweep_timestamp_seconds{component="broker"}', STEADY, STILL),
    "WatchStale": ("mothership_watch_stale{}", NONE, "1x40"),
    "SandboxesPending": ('mothership_sandboxes{phase="Pending",claimed="true"}', "1x40", "9x40"),
    "PoolProblem": ('mothership_pool_problem{agent="a"}', NONE, "1x40"),
    "RunsFailing": ('mothership_runs_ended_total{outcome="model_rejected"}', "0+1x40", STEADY),
    "ServiceFailing": ('mothership_forwarded_total{status="529"}', "0+1x40", STEADY),
    "AtCapacity": ('mothership_refusals_total{limit="sandboxes_in_total"}', STILL, STEADY),
    "SavesFailing": ('mothership_saves_total{outcome="save_failed"}', "0+1x40", STEADY),
    "RestoresFailing": ('mothership_restores_total{outcome="failed"}', "0+1x40", STEADY),
    "FeedLagging": ('mothership_feed_lag_seconds{feed="a"}', STILL, STEADY),
    "FeedDown": ('up{component="skylight-feed"}', "1x25 0 1x14", "0 0 0 0 1 " * 8),
}
HEALTHY = {series: well for series, well, _ in CASES.values()} | {
    'mothership_runs_ended_total{outcome="success"}': STEADY,
    'mothership_forwarded_total{status="200"}': STEADY,
    'mothership_saves_total{outcome="saved"}': STEADY,
    'mothership_restores_total{outcome="restored"}': STEADY,
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Debian's package is only unpacked, since installing it would start a server."""
    if found := shutil.which("promtool"):
        return found
    if not shutil.which("apt-get"):
        pytest.skip("needs promtool on the PATH")
    folder = tmp_path_factory.mktemp("prometheus")
    subprocess.run(["sh", "-ec", UNPACK], cwd=folder, check=True)
    return folder / "usr/bin/promtool"


@pytest.fixture
def promtool(program, tmp_path):
    def promtool(*command, document):
        (tmp_path / "given.yaml").write_text(yaml.safe_dump(document))
        arguments = [program, *command, "given.yaml"]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return promtool


def scenario(ours, theirs, firing):
    series = [
        {"series": name.replace("{", f'{{release="{release}",'), "values": values}
        for release, each in (("ours", ours), ("theirs", theirs))
        for name, values in each.items()
    ]
    expected = [{"labels": f'{{alertname="Mothership{name}"}}', "value": 1} for name in firing]
    query = 'group by (alertname) (ALERTS{alertstate="firing"})'
    test = {"expr": query, "eval_time": "30m", "exp_samples": expected}
    return {"interval": "1m", "input_series": series, "promql_expr_test": [test]}


def test_each_alert_fires_on_its_own_trouble_and_not_on_another_releases(promtool, tmp_path):
    (tmp_path / "rules.yaml").write_text(ALERTS.replace("RELEASE_SELECTOR", 'release="ours"'))
    broken = HEALTHY | {series: ill for series, _, ill in CASES.values()}
    tests = [scenario(HEALTHY, broken, firing=[])] + [
        scenario(HEALTHY | {series: ill}, HEALTHY, firing=[name])
        for name, (series, _, ill) in CASES.items()
    ]

    assert [rule["alert"] for rule in RULES] == [f"Mothership{name}" for name in CASES]
    promtool("test", "rules", document={"rule_files": ["rules.yaml"], "tests": tests})


def test_every_query_of_the_dashboard_parses(promtool):
    queries = [panel["targets"][0]["expr"].replace("$__rate_interval", "5m") for panel in PANELS]
    rules = [{"record": f"panel{number}", "expr": each} for number, each in enumerate(queries)]
    promtool("check", "rules", document={"groups": [{"name": "panels", "rules": rules}]})


async def test_what_is_queried_exists_and_the_docs_have_every_metric_and_alert():
    census = OperatorMetrics(Controller(SimpleNamespace(api=None, settings=None, reconcile=None)))
    collected = [*REGISTRY.collect(), *census.collect(), *FeedMetrics("a").registry.collect()]
    families = [each for each in collected if "mothership" in each.name]
    suffixes = {"counter": "_total", "histogram": "_bucket", "gauge": ""}
    queried = set(re.findall(r"mothership_\w+", ALERTS + json.dumps(PANELS)))

    assert metrics.SOCKETS.describe()[0].name in queried
    assert queried <= {family.name + suffixes[family.type] for family in families}
    operations, runbook = (
        (ROOT / f"docs/operators/{n}.md").read_text() for n in ("operations", "runbook")
    )
    names = [family.name.removeprefix("mothership_") for family in families]
    assert [name for name in names if f"`{name}" not in operations] == []
    assert [rule["alert"] for rule in RULES if rule["alert"] not in runbook] == []
