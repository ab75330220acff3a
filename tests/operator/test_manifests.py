import json
import re

import pytest

from agent_runtime import protocol
from mothership.operator import manifests
from mothership.operator.eviction import SAFE_TO_EVICT
from mothership.resources import AgentProfileSpec
from mothership.sandboxes import new_credentials, objects, secret_data
from tests.operator.samples import PROFILE, SETTINGS, sandbox

LABEL_VALUE = r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"


def pod_spec(gateway="192.0.2.9", **profile):
    profile = AgentProfileSpec(image="agent:1", **profile)
    return manifests.pod(sandbox(), profile, SETTINGS, gateway)["spec"]


def variables(spec):
    return {each["name"]: each for each in spec["containers"][0]["env"]}


def test_every_part_is_owned_by_its_sandbox_and_has_its_name():
    parts = [
        manifests.policy(sandbox(), SETTINGS),
        manifests.secret(sandbox(), new_credentials("one")),
        manifests.pod(sandbox(), AgentProfileSpec(image="agent:1"), SETTINGS, "192.0.2.9"),
    ]
    assert [part["metadata"]["name"] for part in parts] == ["one"] * 3
    assert all(sandbox().owns(part) for part in parts)
    assert not any("finalizers" in part["metadata"] for part in parts)


def test_the_policy_opens_one_port_each_way_and_only_to_the_brokers():
    spec = manifests.policy(sandbox(), SETTINGS)["spec"]
    brokers = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "brokers"}},
        "podSelector": {"matchLabels": {"app": "broker"}},
    }
    assert spec["podSelector"] == {"matchLabels": {"mothership.dev/sandbox": "one"}}
    assert spec["ingress"] == [{"from": [brokers], "ports": [{"protocol": "TCP", "port": 7070}]}]
    assert spec["egress"] == [{"to": [brokers], "ports": [{"protocol": "TCP", "port": 8081}]}]


def test_the_secret_reads_back_as_the_credentials():
    credentials = new_credentials("one")
    assert secret_data.parse(manifests.secret(sandbox(), credentials)["data"]) == credentials


def test_the_pod_gets_two_keys_of_its_secret_and_never_the_whole():
    spec = pod_spec()
    sources = [each["valueFrom"] for each in variables(spec).values() if "valueFrom" in each]
    assert [each["secretKeyRef"]["key"] for each in sources] == ["sandbox-token", "link-key"]
    assert "envFrom" not in spec["containers"][0]
    assert [volume.keys() for volume in spec["volumes"]] == [{"name", "emptyDir"}]


@pytest.mark.parametrize(("cpu", "threads"), [("500m", "1"), ("2", "2"), ("2500m", "3")])
def test_thread_pools_follow_the_pods_limit_and_not_the_node(cpu, threads):
    assert variables(pod_spec(resources={"cpu": cpu}))["OMP_NUM_THREADS"]["value"] == threads


def test_no_probe_starts_a_process():
    assert '"exec"' not in json.dumps(pod_spec())


def test_memory_covers_the_files_too():
    spec = pod_spec(resources={"memory": "1Gi", "disk": "100Mi", "cpu": 2})
    assert spec["volumes"][0]["emptyDir"] == {"medium": "Memory", "sizeLimit": "100Mi"}
    assert spec["containers"][0]["resources"] == {
        "requests": {"cpu": "100m", "memory": "256Mi"},
        "limits": {"cpu": "2", "memory": "1124Mi"},
    }


@pytest.mark.parametrize(
    ("harness", "resources", "reserved"),
    [
        ("native", {"memory": "8Gi"}, "256Mi"),
        ("openclaw", {"memory": "3Gi"}, "2Gi"),
        ("acp", {"memory": "3Gi"}, "3Gi"),
        ("openclaw", {"memory": "3Gi", "memoryRequest": "900Mi"}, "900Mi"),
        ("native", {"memory": "100Mi", "disk": "16Mi"}, "116Mi"),
        ("native", {"memoryRequest": "2Gi"}, "1536Mi"),
    ],
)
def test_the_memory_request_follows_the_harness_and_never_passes_the_limit(
    harness, resources, reserved
):
    spec = pod_spec(harness=harness, acp={"command": ["agent"]}, resources=resources)
    assert spec["containers"][0]["resources"]["requests"]["memory"] == reserved


@pytest.mark.parametrize("limit", ["50m", "0.05"])
def test_the_cpu_request_never_passes_the_limit(limit):
    resources = pod_spec(resources={"cpu": limit})["containers"][0]["resources"]
    assert resources["requests"]["cpu"] == limit


def test_the_deadline_covers_the_start_and_the_lifetime():
    timeouts = {"startSeconds": 10, "lifetimeSeconds": 100}
    assert pod_spec(timeouts=timeouts)["activeDeadlineSeconds"] == 110


def test_the_isolation_check_ends_before_the_start_time_out():
    config = variables(pod_spec(timeouts={"startSeconds": 20}))[protocol.CONFIG_VARIABLE]["value"]
    assert protocol.RuntimeConfig.model_validate_json(config).network == protocol.ClusterNetwork(
        canary_host="192.0.2.9", canary_port=8082, deadline_seconds=10
    )


@pytest.mark.parametrize(
    ("address", "url"),
    [("192.0.2.9", "http://192.0.2.9:8081"), ("2001:db8::9", "http://[2001:db8::9]:8081")],
)
def test_the_gateway_is_named_by_address(address, url):
    assert variables(pod_spec(address))[protocol.GATEWAY_URL_VARIABLE]["value"] == url


def test_a_profile_cannot_make_kubernetes_expand_a_variable():
    spec = pod_spec(model="$(MOTHERSHIP_LINK_KEY)")
    assert '"$$(MOTHERSHIP_LINK_KEY)"' in variables(spec)[protocol.CONFIG_VARIABLE]["value"]


def test_a_runtime_class_is_named_only_if_the_profile_has_one():
    assert "runtimeClassName" not in pod_spec()
    assert pod_spec(runtimeClassName="gvisor")["runtimeClassName"] == "gvisor"


def test_a_pod_is_never_root_and_has_a_uid_only_if_one_is_asked_for():
    expected = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert pod_spec()["securityContext"] == expected
    settings = SETTINGS.model_copy(update={"sandbox_run_as_user": 7})
    spec = manifests.pod(sandbox(), PROFILE, settings, "192.0.2.9")["spec"]
    assert spec["securityContext"] == expected | {"runAsUser": 7, "runAsGroup": 7}


def test_added_labels_and_annotations_never_replace_the_operators_own():
    added = {
        "sandbox_pod_labels": {"team": "sea", objects.SANDBOX_LABEL: "other"},
        "sandbox_pod_annotations": {"linkerd.io/inject": "disabled", SAFE_TO_EVICT: "true"},
    }
    plain = manifests.pod(sandbox(), PROFILE, SETTINGS, "192.0.2.9")["metadata"]
    marked = manifests.pod(sandbox(), PROFILE, SETTINGS.model_copy(update=added), "192.0.2.9")
    assert marked["metadata"] == plain | {
        "labels": plain["labels"] | {"team": "sea"},
        "annotations": plain["annotations"] | {"linkerd.io/inject": "disabled"},
    }


def test_any_user_id_gives_a_valid_label_of_its_own():
    users = ["ana", "Ana", "ana ", "auth0|1", "auth0-1", "ü/\n", "x" * 1023, "x" * 1024]
    labels = [objects.labels_for(sandbox(user=user).spec, objects.BROKER) for user in users]
    assert all(re.fullmatch(LABEL_VALUE, value) for each in labels for value in each.values())
    assert len({each["mothership.dev/user-hash"] for each in labels}) == len(users)
