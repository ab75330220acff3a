"""What the chart renders from the values that a real cluster needs."""

import base64
import json
import re

import pytest
import yaml

from mothership.operator.settings import Scheduling
from tests.chart.rendering import CHART, helm, objects_of, render, template
from tests.chart.values import COMPONENTS, CREDENTIALS, EVERYTHING, OIDC, extras, scheduling

OPENSHIFT = "security.openshift.io/v1"
MONITORING = {
    each: {"enabled": True, "labels": {"team": "sea"}}
    for each in ("podMonitor", "alerts", "dashboard")
}


@pytest.fixture(scope="module")
def everything():
    return objects_of(template(EVERYTHING))


def pod_templates(objects):
    """Each pod's metadata and spec, by component."""
    found = {}
    for each in objects:
        spec = each.get("spec", {})
        pod = spec.get("jobTemplate", each).get("spec", {}).get("template", each)
        if "containers" in pod.get("spec", {}):
            found[pod["metadata"]["labels"]["app.kubernetes.io/component"]] = pod
    return found


def pods(objects):
    """Each pod's labels and spec, by component."""
    found = pod_templates(objects)
    return {name: (pod["metadata"]["labels"], pod["spec"]) for name, pod in found.items()}


def variables(pod):
    return {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}


def test_the_same_values_always_give_the_same_text():
    """The chart asks a cluster only whether it is OpenShift, and what has been promoted there."""
    assert len({template(EVERYTHING, run=helm) for _ in range(3)}) == 1
    source = "".join(path.read_text() for path in CHART.glob("**/templates/*"))
    actions = " ".join(re.findall(r"\{\{(?!-? ?/\*).*?\}\}", source, re.DOTALL))
    for question in (
        f'.Capabilities.APIVersions.Has "{OPENSHIFT}"',
        '.Capabilities.APIVersions.Has "mothership.dev/v1alpha1"',
        'lookup "mothership.dev/v1alpha1" "AgentProfile"',
    ):
        actions = actions.replace(question, "", 1)
    varying = (
        r"\b(lookup|rand\w+|uuidv4|now|gen[A-Z]\w+|Capabilities|Revision|IsInstall|IsUpgrade)\b"
    )
    assert "sha256sum" in actions
    assert re.findall(varying, actions) == []


def test_no_secret_value_is_outside_a_secret(everything):
    assert "decoy" not in json.dumps(everything)


def test_every_pod_is_scheduled_by_its_own_values(everything):
    assert pods(everything).keys() == COMPONENTS.keys()
    for component, (labels, pod) in pods(everything).items():
        expected = scheduling(COMPONENTS[component])
        expected["topologySpreadConstraints"][0]["labelSelector"] = {"matchLabels": labels}
        assert {field: pod[field] for field in expected} == expected


def test_servers_outrank_sandboxes_unless_that_is_turned_off():
    def ranked(objects):
        found = {name: pod.get("priorityClassName") for name, (_, pod) in pods(objects).items()}
        return {name: priority for name, priority in found.items() if priority}

    objects, name = render(), "mothership-servers"
    priority = objects["PriorityClass", name]
    assert (priority["value"] > 0, priority["preemptionPolicy"]) == (True, "Never")
    assert ranked(objects.values()) == dict.fromkeys(("broker", "operator", "skylight"), name)
    assert variables(pods(objects.values())["operator"][1])["MOTHERSHIP_SANDBOX_SCHEDULING"] == "{}"

    without = render(priorityClass={"create": False})
    assert (ranked(without.values()), ("PriorityClass", name) in without) == ({}, False)


def test_every_pod_gets_its_own_labels_and_annotations_beside_the_charts(everything):
    values = dict(EVERYTHING)
    for name in {*COMPONENTS.values(), "sandboxes"}:
        added = {"podLabels": {"team": name}, "podAnnotations": {"inject": "false", "for": name}}
        values[name] = values[name] | added
    marked = pod_templates(objects_of(template(values)))

    plain = pod_templates(everything)
    for component in COMPONENTS:
        given, before = values[COMPONENTS[component]], plain[component]["metadata"]
        after = marked[component]["metadata"]
        assert after["labels"] == before["labels"] | given["podLabels"]
        assert after["annotations"] == before.get("annotations", {}) | given["podAnnotations"]
    told = variables(marked["operator"]["spec"])
    assert json.loads(told["MOTHERSHIP_SANDBOX_POD_LABELS"]) == {"team": "sandboxes"}
    assert json.loads(told["MOTHERSHIP_SANDBOX_POD_ANNOTATIONS"])["for"] == "sandboxes"


@pytest.mark.parametrize(
    ("values", "options", "group"),
    [
        ({}, [], 10000),
        ({}, [f"--api-versions={OPENSHIFT}"], None),
        ({"fsGroup": "none"}, [], None),
        ({"fsGroup": 1000690000}, [f"--api-versions={OPENSHIFT}"], 1000690000),
    ],
)
def test_no_pod_is_root_or_names_an_id_that_openshift_refuses(values, options, group):
    found = pods(objects_of(template(EVERYTHING | values, *options)))
    assert found.keys() == COMPONENTS.keys()
    for component, (_, pod) in found.items():
        expected = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
        if group and component != "skylight-load":
            expected["fsGroup"] = group
        assert pod["securityContext"] == expected
        assert "runAs" not in json.dumps(pod["containers"] + pod.get("initContainers", []))
    assert "MOTHERSHIP_SANDBOX_RUN_AS_USER" not in variables(found["operator"][1])


@pytest.mark.parametrize(("controller", "told"), [("", True), ("traefik", True), ("alb", False)])
def test_the_notes_say_how_to_get_a_long_upload_through_traefik(controller, told):
    ingress = {"enabled": True, "className": controller}
    values = {"oidc": OIDC, "publicUrl": "https://agents.invalid", "ingress": ingress}
    command = ("install", "trial", str(CHART), "--dry-run=client", "--values=-")
    notes = helm(*command, stdin=json.dumps(values)).partition("\nNOTES:")[2]
    assert ("readTimeout: 30m" in notes) == told


def test_the_operator_is_told_how_to_place_and_pull_sandboxes(everything):
    given = variables(pods(everything)["operator"][1])
    expected = scheduling("sandboxes")
    selector = {"matchLabels": {"app.kubernetes.io/component": "sandbox"}}
    expected["topologySpreadConstraints"][0]["labelSelector"] = selector
    placed = Scheduling.model_validate_json(given["MOTHERSHIP_SANDBOX_SCHEDULING"])
    assert placed.model_dump() == expected
    assert json.loads(given["MOTHERSHIP_SANDBOX_PULL_SECRETS"]) == ["mine", "mothership.registry"]


def test_every_pod_pulls_from_the_registry_with_secrets_that_exist_by_then(everything):
    made = {
        (each["metadata"]["namespace"], each["metadata"]["name"]): each
        for each in everything
        if each.get("type") == "kubernetes.io/dockerconfigjson"
    }
    assert ("mothership-sandboxes", "mothership.registry") in made
    for component, (_, pod) in pods(everything).items():
        images = {each["image"] for each in pod["containers"] + pod.get("initContainers", [])}
        name = "skylight" if component in ("skylight", "skylight-load", "evaluation") else "broker"
        assert images == {f"registry.invalid:5000/team/mothership-{name}:0.1.0"}
        mine, own = (each["name"] for each in pod["imagePullSecrets"])
        secret = made["mothership", own]
        assert mine == "mine"
        assert base64.b64decode(secret["data"][".dockerconfigjson"]).decode() == CREDENTIALS
        assert ("annotations" in secret["metadata"]) == (component == "crds")


def test_the_registry_goes_before_a_profiles_image_unless_that_names_its_own():
    passed = {"image": "old:1", "model": "m", "harness": "native", "at": "2026-01-01T00:00:00Z"}
    profiles = {"other": {"image": "elsewhere.invalid/other:1", "evaluation": passed}}
    objects = render(registry={"address": "registry.invalid"}, profiles=profiles)
    shippy, other = (objects["AgentProfile", name]["spec"] for name in ("shippy", "other"))
    assert shippy["image"] == "registry.invalid/mothership-shippy:0.1.0"
    assert other["image"] == "elsewhere.invalid/other:1"
    assert other["evaluation"]["image"] == "registry.invalid/old:1"


def test_extra_volumes_and_variables_are_added(everything):
    for component in COMPONENTS.keys() - {"crds", "test"}:
        pod, given = pods(everything)[component][1], extras(COMPONENTS[component])
        assert pod["volumes"][-1:] == given["extraVolumes"]
        assert pod["containers"][0]["volumeMounts"][-1:] == given["extraVolumeMounts"]
        assert pod["containers"][0]["env"][-1:] == given["extraEnv"]


def test_every_pod_that_calls_out_gets_the_private_ca(everything):
    trusting = {
        component
        for component, (_, pod) in pods(everything).items()
        if "initContainers" in pod
        and variables(pod)["SSL_CERT_FILE"] == pod["initContainers"][0]["command"][-1]
    }
    assert trusting == {"broker", "skylight", "skylight-load", "evaluation"}


@pytest.mark.parametrize(
    ("value", "source", "field"),
    [("existingSecret", "secret", "secretName"), ("existingConfigMap", "configMap", "name")],
)
def test_with_existing_objects_it_makes_no_secret_and_no_ca(value, source, field):
    mine = {"name": "mine", "key": "value"}
    objects = render(
        privateCa={value: mine},
        model={"existingSecret": mine},
        database={"existingSecret": mine},
        registry={"existingSecrets": ["mine"]},
        publicUrl="https://agents.invalid",
        ingress={"enabled": True, "tls": {"secretName": "mine"}},
    )
    assert not {"Secret", "ConfigMap"} & {kind for kind, _ in objects}
    volume = pods(objects.values())["broker"][1]["volumes"][-1]
    assert volume[source] == {field: "mine", "items": [{"key": "value", "path": "ca.crt"}]}
    assert objects["Ingress", "mothership"]["spec"]["tls"][0]["secretName"] == "mine"


def test_the_ingress_leads_to_the_api_alone():
    ingress = {"enabled": True, "className": "edge", "annotations": {"size": "100m"}}
    objects = render(publicUrl="https://Agents.invalid:8443/", ingress=ingress)
    backend = {"service": {"name": "mothership", "port": {"name": "api"}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    assert objects["Ingress", "mothership"]["metadata"]["annotations"] == {"size": "100m"}
    assert objects["Ingress", "mothership"]["spec"] == {
        "ingressClassName": "edge",
        "tls": [{"hosts": ["agents.invalid"], "secretName": "mothership-tls"}],
        "rules": [{"host": "agents.invalid", "http": {"paths": paths}}],
    }
    assert objects["Service", "mothership"]["spec"]["ports"] == [{"name": "api", "port": 8080}]


def test_metrics_are_on_a_port_of_no_service(everything):
    for component in ("broker", "operator"):
        ports = pods(everything)[component][1]["containers"][0]["ports"]
        assert {"name": "metrics", "containerPort": 8083} in ports
    assert "8083" not in json.dumps([each for each in everything if each["kind"] == "Service"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, {"mothership-broker": {"maxUnavailable": 1}}),
        ({"broker": {"disruptionBudget": None}}, {}),
        (
            {
                "broker": {"disruptionBudget": {"minAvailable": "50%"}},
                "skylight": {"disruptionBudget": {"maxUnavailable": 0}},
            },
            {
                "mothership-broker": {"minAvailable": "50%"},
                "mothership-skylight": {"maxUnavailable": 0},
            },
        ),
    ],
)
def test_disruption_budgets(values, expected):
    objects = render(**values)
    found = {
        name: e["spec"] for (kind, name), e in objects.items() if kind == "PodDisruptionBudget"
    }
    for name, spec in found.items():
        assert spec.pop("selector") == objects["Deployment", name]["spec"]["selector"]
        del spec["unhealthyPodEvictionPolicy"]
    assert found == expected


def test_the_only_cluster_wide_rights_are_over_the_two_crds_and_end_with_their_job():
    objects = render()
    role, binding = (each for (kind, _), each in objects.items() if kind.startswith("ClusterRole"))
    (rule,) = role["rules"]
    names = [yaml.safe_load(p.read_text())["metadata"]["name"] for p in (CHART / "crds").iterdir()]
    assert (rule["resourceNames"], rule["verbs"]) == (sorted(names), ["get", "patch"])
    for each in (role, binding):
        policy = each["metadata"]["annotations"]["helm.sh/hook-delete-policy"]
        assert {"hook-succeeded", "hook-failed"} <= set(policy.split(","))
    assert not {"ClusterRole", "Job"} & {kind for kind, _ in render(crds={"upgrade": False})}


def test_monitoring_is_off_by_default_and_scoped_to_its_release():
    assert not {"PodMonitor", "PrometheusRule", "ConfigMap"} & {kind for kind, _ in render()}
    objects = render("blue-mothership", "sea", monitoring=MONITORING)
    monitor, rule = (objects[kind, "blue-mothership"] for kind in ("PodMonitor", "PrometheusRule"))
    dashboard = objects["ConfigMap", "blue-mothership-dashboard"]
    assert [each["metadata"]["labels"]["team"] for each in (monitor, rule, dashboard)] == [
        "sea"
    ] * 3

    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    targets = [each["targetLabel"] for each in endpoint["relabelings"]]
    assert (endpoint["port"], targets) == ("metrics", ["namespace", "release", "component"])
    assert monitor["spec"]["selector"]["matchLabels"]["app.kubernetes.io/instance"] == (
        "blue-mothership"
    )

    written = json.dumps(yaml.safe_load((CHART / "files" / "alerts.yaml").read_text()))
    selector = r"namespace=\"sea\",release=\"blue-mothership\""
    assert "RELEASE_SELECTOR" in written
    assert rule["spec"] == json.loads(written.replace("RELEASE_SELECTOR", selector))

    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert list(dashboard["data"].values()) == [(CHART / "files" / "dashboard.json").read_text()]
