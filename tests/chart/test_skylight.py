"""What the chart renders for the maritime API and its scheduled loads."""

import json

import pytest

from mothership import agents
from mothership.resources import AgentProfileSpec
from tests.chart.rendering import HelmError, render
from tests.chart.values import LOAD

FROM_VALUES = "mothership.dev/from-values"
NAME = "mothership-skylight"
URL = f"http://{NAME}.mothership.svc:8080"
ELSEWHERE = {"enabled": False, "externalUrl": "https://maritime.invalid/api"}
REGISTRY = {"name": "registry", "url": "https://registry.invalid", "paths": ["/v1"]}


def api_pod(objects):
    return objects["Deployment", NAME]["spec"]["template"]["spec"]


def load_pod(objects):
    return objects["CronJob", "mothership-load-ais"]["spec"]["jobTemplate"]["spec"]["template"][
        "spec"
    ]


def variables(pod):
    (container,) = pod["containers"]
    return {
        each["name"]: each.get("value") or each["valueFrom"]["secretKeyRef"]
        for each in container["env"]
    }


def mounted(pod, path):
    (mount,) = (each for each in pod["containers"][0]["volumeMounts"] if each["mountPath"] == path)
    (volume,) = (each for each in pod["volumes"] if each["name"] == mount["name"])
    return {
        key: value for key, value in (mount | volume).items() if key not in ("name", "mountPath")
    }


def upstreams(objects, profile="shippy"):
    return AgentProfileSpec.model_validate(objects["AgentProfile", profile]["spec"]).upstreams


def with_load(**changes):
    return {"loads": {"ais": LOAD | changes}}


@pytest.mark.parametrize(
    ("skylight", "complaint"),
    [
        ({"dmeo": True}, "dmeo"),
        ({"demo": "false"}, "skylight:\n- at '/demo'"),
        ({"externalUrl": ELSEWHERE["externalUrl"]}, "Set skylight.enabled=false"),
        ({"volume": {"enabled": False, "existingClaim": "mine"}}, "needs skylight.volume.enabled"),
        ({"enabled": False} | with_load(), "needs an API to load into"),
        ({"loads": {"AIS": LOAD}}, "AIS"),
        ({"loads": {"ais": {"schedule": "@daily"}}}, "tokenUrl"),
        (with_load(owner="ana"), "ais/owner"),
        (with_load(files=[]), "ais/files"),
        (with_load(files=["--public"]), "ais/files"),
        (with_load(volume={}), "ais/volume"),
    ],
)
def test_bad_values_are_refused_by_name(skylight, complaint):
    with pytest.raises(HelmError, match=complaint):
        render(skylight=skylight)


def test_by_default_it_serves_a_kept_store_and_no_demo():
    objects = render()
    assert variables(api_pod(objects)) == {
        "PORT": "8080",
        "OIDC_ISSUER": "https://issuer.invalid",
        "OIDC_AUDIENCE": "mothership",
        "SKYLIGHT_ORG_CLAIM": "org",
        "SKYLIGHT_DB": "/data",
    }
    assert mounted(api_pod(objects), "/data") == {"persistentVolumeClaim": {"claimName": NAME}}
    annotations = objects["PersistentVolumeClaim", NAME]["metadata"]["annotations"]
    assert annotations == {"helm.sh/resource-policy": "keep"}


def test_the_demo_replaces_the_store():
    given = variables(api_pod(render(skylight={"demo": True})))
    assert "SKYLIGHT_DB" not in given
    assert (given["STATE_DIRECTORY"], given["XDG_CACHE_HOME"]) == ("/data", "/tmp/cache")


@pytest.mark.parametrize(
    ("volume", "source"),
    [
        ({"existingClaim": "mine"}, {"persistentVolumeClaim": {"claimName": "mine"}}),
        ({"enabled": False}, {"emptyDir": {}}),
    ],
)
def test_it_can_do_without_a_claim_of_its_own(volume, source):
    objects = render(skylight={"volume": volume})
    assert mounted(api_pod(objects), "/data") == source
    assert ("PersistentVolumeClaim", NAME) not in objects


def test_each_optional_value_sets_its_variable():
    secret = {"name": "links", "key": "key"}
    skylight = {
        "orgClaim": "tenant",
        "loaders": {"claim": "groups", "value": "007", "publicValue": "true"},
        "live": {"url": "https://live.invalid", "existingSecret": secret},
        "webhooks": {
            "desk": {"url": "https://desk.invalid", "owners": ["org:a"], "existingSecret": secret}
        },
    }
    oidc = {"issuer": "i", "audience": "a", "jwksUrl": "https://keys.invalid"}
    objects = render(skylight=skylight, oidc=oidc, publicUrl="https://shippy.invalid")
    expected = {
        "OIDC_JWKS_URL": "https://keys.invalid",
        "PUBLIC_URL": "https://shippy.invalid",
        "SKYLIGHT_ORG_CLAIM": "tenant",
        "SKYLIGHT_LOAD_CLAIM": "groups",
        "SKYLIGHT_LOAD_VALUE": "007",
        "SKYLIGHT_LOAD_PUBLIC_VALUE": "true",
        "SKYLIGHT_LIVE_URL": "https://live.invalid",
        "SKYLIGHT_TOKEN_KEY": secret,
        "SKYLIGHT_WEBHOOKS__DESK__URL": "https://desk.invalid",
        "SKYLIGHT_WEBHOOKS__DESK__OWNERS": '["org:a"]',
        "SKYLIGHT_WEBHOOKS__DESK__SECRET": secret,
    }
    assert variables(api_pod(objects)).items() >= expected.items()


def test_its_pods_are_hardened_like_the_broker_and_hold_no_kubernetes_token():
    objects = render(skylight=with_load())
    broker = objects["Deployment", "mothership-broker"]["spec"]["template"]["spec"]
    assert api_pod(objects)["securityContext"] == broker["securityContext"]
    del broker["securityContext"]["fsGroup"]
    assert load_pod(objects)["securityContext"] == broker["securityContext"]
    for pod in (api_pod(objects), load_pod(objects)):
        assert pod["containers"][0]["securityContext"] == broker["containers"][0]["securityContext"]
        assert (pod["automountServiceAccountToken"], pod["enableServiceLinks"]) == (False, False)


def test_shippy_keeps_the_upstream_of_its_folder_beside_others():
    (own,) = agents.read("shippy").profile.upstreams
    assert upstreams(render()) == [own]
    added, skylight = upstreams(
        render("blue", "sea", profiles={"shippy": {"upstreams": [REGISTRY]}})
    )
    assert added.name == "registry"
    assert skylight == own.model_copy(
        update={"url": "http://blue-mothership-skylight.sea.svc:8080"}
    )


def test_a_profiles_own_upstream_of_that_name_is_left_alone():
    objects = render(profiles={"shippy": {"upstreams": [REGISTRY | {"name": "skylight"}]}})
    assert [each.url for each in upstreams(objects)] == [REGISTRY["url"]]


def test_only_the_listed_profiles_get_the_upstream():
    objects = render(profiles={"other": {"image": "x"}}, skylight={"profiles": ["other"]})
    assert (upstreams(objects), [each.url for each in upstreams(objects, "other")]) == ([], [URL])


def test_switched_off_it_leaves_nothing():
    objects = render(skylight={"enabled": False})
    spec = objects["AgentProfile", "shippy"]["spec"]
    copy = objects["AgentProfile", "shippy"]["metadata"]["annotations"].pop(FROM_VALUES)
    assert json.loads(copy) == spec
    del spec["examples"], spec["routing"]  # They hold the word, and no setting.
    assert "skylight" not in str(objects)


def test_shippy_and_the_loads_can_use_an_api_elsewhere():
    objects = render(skylight=ELSEWHERE | with_load())
    assert NAME not in {name for _, name in objects}
    assert [each.url for each in upstreams(objects)] == [ELSEWHERE["externalUrl"]]
    assert load_pod(objects)["containers"][0]["args"][:2] == ["--url", ELSEWHERE["externalUrl"]]


def test_a_load_sends_its_files_as_a_client_of_the_issuer():
    objects = render(skylight=with_load(audience="mothership", scope="load"))
    cron_job, pod = objects["CronJob", "mothership-load-ais"]["spec"], load_pod(objects)
    assert (cron_job["schedule"], cron_job["concurrencyPolicy"]) == (LOAD["schedule"], "Forbid")
    command = pod["containers"][0]["command"] + pod["containers"][0]["args"]
    assert command == ["skylight-api", "load", "--each", "--url", URL, "--public", "/import/ais"]
    assert mounted(pod, "/import") == LOAD["volume"] | {"readOnly": True}
    assert variables(pod) == {
        "SKYLIGHT_TOKEN_URL": LOAD["tokenUrl"],
        "SKYLIGHT_CLIENT_ID": "loader",
        "SKYLIGHT_CLIENT_SECRET": LOAD["existingSecret"],
        "SKYLIGHT_CLIENT_AUDIENCE": "mothership",
        "SKYLIGHT_CLIENT_SCOPE": "load",
    }


def test_text_in_values_stays_text():
    text = "a: \"b\" 'c' # {{ .Values }} \\n Panamá\n- $(SKYLIGHT_CLIENT_SECRET)"
    escaped = text.replace("$", "$$")  # Kubernetes undoes this, and so expands nothing.
    load = with_load(owner="org:007", args=["--tz", "no"], files=[text, "1e3"], scope=text)
    pod = load_pod(render(skylight=load))
    assert pod["containers"][0]["args"][2:] == ["--owner", "org:007", "--tz", "no", escaped, "1e3"]
    assert variables(pod)["SKYLIGHT_CLIENT_SCOPE"] == escaped


def test_long_names_give_distinct_cron_jobs_and_null_leaves_one_out():
    loads = {"a" * 62 + "1": LOAD, "a" * 62 + "2": LOAD, "dropped": None}
    names = [name for kind, name in render(skylight={"loads": loads}) if kind == "CronJob"]
    assert [len(name) for name in names] == [52, 52]
