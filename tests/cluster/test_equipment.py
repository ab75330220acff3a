"""The equipment keeps away from clusters and processes that are not its own. Needs no cluster."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster import providers
from tests.cluster.providers.host import EQUIPMENT
from tests.cluster.providers.tools import Tool


@pytest.mark.parametrize(
    ("named", "docker", "expected"),
    [(True, True, "external"), (False, True, "kind"), (False, False, "native")],
)
def test_the_choice_of_cluster_ignores_ambient_settings(
    monkeypatch, tmp_path, named, docker, expected
):
    ambient = str(tmp_path / "production")
    monkeypatch.setenv("KUBECONFIG", ambient)
    monkeypatch.setenv("HELM_KUBECONTEXT", "production")
    monkeypatch.setenv("MOTHERSHIP_TEST_KUBECONFIG", str(tmp_path / "test") if named else "")
    monkeypatch.setattr(providers, "engine_answers", lambda: docker)
    cluster = providers.choose_cluster()
    assert cluster.name == expected
    assert cluster.environment()["KUBECONFIG"] != ambient
    assert "HELM_KUBECONTEXT" not in cluster.environment()


def test_a_tool_asks_for_micromamba_where_it_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(providers.ClusterError, match="micromamba is needed to install example=1"):
        Tool(("example=1",)).install()


@pytest.mark.skipif(sys.platform != "linux", reason="the native node needs Linux")
@pytest.mark.parametrize("pid_was_reused", [False, True])
def test_down_kills_the_recorded_process_but_not_one_that_reuses_its_pid(tmp_path, pid_was_reused):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        started = int(Path(f"/proc/{process.pid}/stat").read_text().split()[21])
        recorded = started - 1 if pid_was_reused else started
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        (tmp_path / "holder").write_text(f"{process.pid} {recorded} {boot}")
        subprocess.run([EQUIPMENT / "node.sh", "down", tmp_path], check=True)
    ended_on_its_own = process.returncode == 0
    assert ended_on_its_own == pid_was_reused
    assert not (tmp_path / "holder").exists()
