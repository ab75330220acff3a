"""What the chart renders and what it refuses."""

import json

import pytest

from mothership.resources import AgentProfileSpec, to_bytes, to_millicores
from mothership.settings import ClusterSettings
from tests.chart.rendering import CHART, HelmError, render

POSTGRESQL = "postgresql://user:decoy@database.invalid/mothership"
INDEX = "https://user:decoy@index.invalid/simple/"
BUCKET = {"url": "s3://files/blue", "keyId": "blue"}
SECRET_VARIABLES = (
    "MOTHERSHIP_MODEL_KEY",
    "MOTHERSHIP_DATABASE_URL",
    "MOTHERSHIP_PACKAGE_INDEX_URL",
    "MOTHERSHIP_BUCKET_SECRET",
)


def broker_variables(objects):
    pod = objects["Deployment", "mothership-broker"]["spec"]["template"]["spec"]
    return {each["name"]: each for each in pod["containers"][0]["env"]}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"oidc": {}}, "oidc/issuer"),
        ({"oidc": {"issuer": "https://issuer.invalid"}}, "oidc/audience"),
        ({"oidc": None}, "oidc"),
        ({"replicas": 2}, "replicas"),
        ({"broker": {"replica": 2}}, "replica"),
        ({"profiles": {"shippy": {"directComands": True}}}, "directComands"),
        ({"profiles": {"other": {"model": "m"}}}, "image"),
        ({"broker": {"replicas": 2}}, "SQLite allows one broker"),
        ({"database": {"url": "sqlite:///x"}}, "database/url"),
        ({"model": {"key": "decoy", "existingSecret": {"name": "x"}}}, "not both"),
        ({"packageIndexUrl": INDEX, "packageIndex": {"existingSecret": {"name": "x"}}}, "not both"),
        ({"bucket": {"url": "https://files.invalid"}}, "bucket/url"),
        ({"bucket": {"endpoint": "https://files.invalid"}}, "Set bucket.url too"),
        ({"bucket": BUCKET}, "bucket.keyId together with"),
        ({"bucket": BUCKET | {"secret": "decoy", "existingSecret": {"name": "x"}}}, "not both"),
        ({"broker": {"filesDays": 0}}, "broker/filesDays"),
        ({"jobs": {"podLabels": {"app.kubernetes.io/component": "broker"}}}, "jobs.podLabels"),
        ({"sandboxes": {"podLabels": {"mothership.dev/claimed": "true"}}}, "cannot set"),
        ({"broker": {"podAnnotations": {"inject": False}}}, "podAnnotations/inject"),
        ({"sandboxes": {"runAsUser": 0}}, "sandboxes/runAsUser"),
        ({"fsGroup": "root"}, "fsGroup"),
        ({"sandboxes": {"namespace": "mothership"}}, "must not be the release's own"),
        ({"limits": {"tokensPerDay": 0}}, "limits/tokensPerDay"),
        ({"limits": {"tokensPerDay": 1.5}}, "limits/tokensPerDay"),
        ({"broker": {"transcriptDays": 0}}, "broker/transcriptDays"),
        ({"jobs": {"scheduling": {"nodeSelecter": {}}}}, "nodeSelecter"),
        ({"sandboxes": {"extraVolumes": []}}, "extraVolumes"),
        ({"ingress": {"enabled": True}}, "needs publicUrl"),
        ({"ingress": {"enabled": True}, "publicUrl": "https://a.invalid/b"}, "no path"),
        ({"ingress": {"enabled": True}, "publicUrl": "http://a.invalid"}, "starts with https"),
        ({"privateCa": {"certificates": "x", "existingSecret": {"name": "x"}}}, "only one of"),
        ({"privateCa": {"certificates": "BEGIN EC PRIVATE KEY"}}, "holds a private key"),
        ({"registry": {"credentials": "user:decoy"}}, "Docker config file"),
        ({"registry": {"address": "https://registry.invalid"}}, "registry/address"),
    ],
)
def test_bad_values_are_refused_by_name(values, complaint):
    with pytest.raises(HelmError, match=complaint):
        render(**values)


@pytest.mark.parametrize("chart", [".", "charts/skylight"])
def test_every_object_in_the_schema_refuses_unknown_keys(chart):
    def open_objects(node, path):
        if "properties" in node and node.get("additionalProperties") is not False:
            yield path
        for name, child in (node.get("properties", {}) | node.get("definitions", {})).items():
            yield from open_objects(child, f"{path}/{name}")

    schema = json.loads((CHART / chart / "values.schema.json").read_text())
    assert list(open_objects(schema, "")) == []


def test_the_limits_reach_the_broker_as_whole_numbers():
    def given(**values):
        found = broker_variables(render(**values))
        return {name.removeprefix("MOTHERSHIP_"): each.get("value") for name, each in found.items()}

    defaults = {
        "SANDBOXES_PER_USER": "10",
        "SANDBOXES_IN_TOTAL": "80",
        "MESSAGES_PER_MINUTE": "300",
        "GATEWAY_REQUESTS_PER_MINUTE": "1200",
        "TOKENS_PER_DAY": "20000000",
        "EVENTS_PER_RUN": "250000",
        "MEBIBYTES_PER_RUN": "32",
        "UNAUTHENTICATED_SOCKETS": "256",
        "STORED_MEBIBYTES_PER_USER": "1024",
        "SAVED_MEBIBYTES_PER_CONVERSATION": "512",
        "SAVED_MEBIBYTES_PER_USER": "5120",
        "SAVED_FILES_PER_CONVERSATION": "100000",
        "FILES_DAYS": "30",
        "SOCKETS_PER_USER": "64",
        "REQUESTS_PER_SECOND": "100",
        "DRAIN_SECONDS": "10",
    }
    assert given().items() >= defaults.items()
    assert {name.lower() for name in defaults} <= ClusterSettings.model_fields.keys()
    assert "TRANSCRIPT_DAYS" not in given()
    assert given(publicUrl="https://agents.test")["PUBLIC_URL"] == "https://agents.test"
    assert given(model={"workspaceId": "wrkspc_1"})["MODEL_WORKSPACE_ID"] == "wrkspc_1"
    changed = given(limits={"tokensPerDay": 5 * 10**11}, broker={"transcriptDays": 90})
    assert (changed["TOKENS_PER_DAY"], changed["TRANSCRIPT_DAYS"]) == ("500000000000", "90")


def test_the_bucket_reaches_the_broker_under_the_names_of_its_settings():
    def given(**values):
        found = broker_variables(render(**values))
        named = {name.removeprefix("MOTHERSHIP_").lower(): each for name, each in found.items()}
        return {name: each.get("value") for name, each in named.items() if "bucket" in name}

    bucket = BUCKET | {"endpoint": "https://files.invalid", "region": "south", "secret": "decoy"}
    assert given(bucket=bucket) == {
        "bucket_url": "s3://files/blue",
        "bucket_endpoint": "https://files.invalid",
        "bucket_region": "south",
        "bucket_key_id": "blue",
        "bucket_secret": None,
    }
    assert given(bucket=bucket).keys() <= ClusterSettings.model_fields.keys()
    assert given() == {}


def test_only_brokers_get_the_identity_for_a_bucket_without_a_key():
    role = {"eks.amazonaws.com/role-arn": "files"}
    objects = render(bucket={"url": "s3://files"}, broker={"serviceAccountAnnotations": role})
    assert objects["ServiceAccount", "mothership-broker"]["metadata"]["annotations"] == role
    assert "annotations" not in objects["ServiceAccount", "mothership-operator"]["metadata"]
    assert "MOTHERSHIP_BUCKET_SECRET" not in broker_variables(objects)


def test_the_values_of_the_first_release_still_render():
    """`helm upgrade --reuse-values` gives the chart none of its newer defaults."""
    objects = render(bucket=None, priorityClass=None, broker={"filesDays": None})
    assert "MOTHERSHIP_FILES_DAYS" not in broker_variables(objects)


def test_a_conversation_can_save_all_that_its_disk_holds():
    objects = render()
    profile = AgentProfileSpec.model_validate(objects["AgentProfile", "shippy"]["spec"])
    allowed = broker_variables(objects)["MOTHERSHIP_SAVED_MEBIBYTES_PER_CONVERSATION"]["value"]
    assert int(allowed) << 20 >= to_bytes(profile.resources.disk)


def test_the_default_quota_holds_every_allowed_sandbox_and_the_pool():
    objects = render()
    quota = objects["ResourceQuota", "sandboxes"]["spec"]["hard"]
    profile = AgentProfileSpec.model_validate(objects["AgentProfile", "shippy"]["spec"])
    allowed = int(broker_variables(objects)["MOTHERSHIP_SANDBOXES_IN_TOTAL"]["value"])
    count, each = allowed + profile.warm_pool.size, profile.resources
    assert count <= int(quota["pods"])
    assert count * to_millicores(each.cpu_request) <= to_millicores(quota["requests.cpu"])
    assert count * (to_bytes(each.memory) + to_bytes(each.disk)) <= to_bytes(quota["limits.memory"])


def test_a_broker_is_not_killed_while_it_drains():
    objects = render(broker={"drainSeconds": 600}, database={"url": POSTGRESQL})
    pod = objects["Deployment", "mothership-broker"]["spec"]["template"]["spec"]
    assert broker_variables(objects)["MOTHERSHIP_DRAIN_SECONDS"]["value"] == "600"
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["terminationGracePeriodSeconds"] > int(pause) + 600


def test_by_default_one_broker_keeps_sqlite_on_a_volume():
    objects = render()
    spec = objects["Deployment", "mothership-broker"]["spec"]
    assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})
    assert ("PersistentVolumeClaim", "mothership-data") in objects
    assert "MOTHERSHIP_MODEL_KEY" not in broker_variables(objects)


def test_secret_values_appear_only_in_secrets_and_a_change_restarts_the_brokers():
    def template(objects):
        return objects["Deployment", "mothership-broker"]["spec"]["template"]

    values = {"model": {"key": "decoy"}, "database": {"url": POSTGRESQL}, "packageIndexUrl": INDEX}
    values["bucket"] = BUCKET | {"secret": "decoy"}
    objects = render(**values)
    assert "decoy" not in json.dumps(list(objects.values()))
    for variable in SECRET_VARIABLES:
        source = broker_variables(objects)[variable]["valueFrom"]["secretKeyRef"]
        assert source["key"] in objects["Secret", source["name"]]["data"]
    assert template(render(**values | {"model": {"key": "another"}})) != template(objects)
    first, second = (render(bucket=BUCKET | {"secret": each}) for each in ("decoy", "another"))
    assert template(first) != template(second)
    rotated = INDEX.replace("decoy", "another")
    assert template(render(packageIndexUrl=rotated)) != template(render(packageIndexUrl=INDEX))


def test_existing_secrets_are_used_as_they_are():
    mine = {"name": "mine", "key": "value"}
    existing = {"existingSecret": mine}
    objects = render(
        model=existing, database=existing, packageIndex=existing, bucket=BUCKET | existing
    )
    assert "Secret" not in {kind for kind, _ in objects}
    assert ("PersistentVolumeClaim", "mothership-data") not in objects
    for variable in SECRET_VARIABLES:
        assert broker_variables(objects)[variable]["valueFrom"] == {"secretKeyRef": mine}


def test_no_pod_gets_service_links():
    deployments = [each for (kind, _), each in render().items() if kind == "Deployment"]
    links = [each["spec"]["template"]["spec"]["enableServiceLinks"] for each in deployments]
    assert links == [False, False, False]


def test_shippy_can_be_left_out():
    objects = render(profiles={"shippy": None, "other": {"image": "x", "resources": {"cpu": 2}}})
    assert [name for kind, name in objects if kind == "AgentProfile"] == ["other"]


@pytest.mark.parametrize("other", [{"release": "second"}, {"namespace": "second"}])
def test_two_releases_share_no_object(other):
    def identities(objects):
        return {(*key, each["metadata"].get("namespace")) for key, each in objects.items()}

    assert identities(render()) & identities(render(**other)) == set()


def test_the_longest_release_name_gives_valid_names():
    objects = render(release="r" * 53, sandboxes={"namespace": "sandboxes"})
    assert max(len(name) for _, name in objects) <= 63
