"""What the chart renders for a maritime store in a bucket."""

import pytest

from skylight_api.settings import BucketSettings
from tests.chart.rendering import HelmError, render
from tests.chart.test_skylight import NAME, api_pod
from tests.chart.values import FEED

FEED_NAME = "mothership-feed-north"
BUCKET = {
    "url": "s3://maritime/store",
    "endpoint": "http://objects.storage.svc:8333",
    "region": "eu-north-1",
    "keyId": "key",
    "existingSecret": {"name": "maritime"},
}


def with_bucket(bucket):
    return render(skylight={"bucket": bucket, "replicas": 2, "feeds": {"north": FEED}})


def pods(objects):
    return api_pod(objects), objects["Deployment", FEED_NAME]["spec"]["template"]["spec"]


def last_egress(objects):
    return objects["NetworkPolicy", FEED_NAME]["spec"]["egress"][-1]


def test_replicas_and_feeds_get_the_bucket_and_share_no_volume_or_node():
    objects = with_bucket(BUCKET)

    spec = objects["Deployment", NAME]["spec"]
    assert (spec["replicas"], spec["strategy"]["type"]) == (2, "RollingUpdate")
    assert ("PersistentVolumeClaim", NAME) not in objects
    api, feed = (pod["containers"][0] for pod in pods(objects))
    assert {"name": "SKYLIGHT_DB", "value": BUCKET["url"]} in api["env"]
    assert feed["args"][:2] == ["--db", BUCKET["url"]]
    for pod in pods(objects):
        given = {each["name"]: each for each in pod["containers"][0]["env"]}
        assert {f"SKYLIGHT_{name.upper()}" for name in BucketSettings.model_fields} <= given.keys()
        secret = given["SKYLIGHT_BUCKET_SECRET"]["valueFrom"]["secretKeyRef"]
        assert secret == {"name": "maritime", "key": "bucket-secret"}
        assert "podAffinity" not in pod.get("affinity", {})
        assert not any("persistentVolumeClaim" in each for each in pod["volumes"])
    assert last_egress(objects) == {"ports": [{"port": 8333, "protocol": "TCP"}]}


def test_amazons_bucket_can_be_reached_with_a_role():
    objects = with_bucket({"url": BUCKET["url"], "serviceAccountName": "maritime"})

    assert [pod["serviceAccountName"] for pod in pods(objects)] == ["maritime"] * 2
    assert last_egress(objects) == {"ports": [{"port": 443, "protocol": "TCP"}]}


@pytest.mark.parametrize(
    ("skylight", "complaint"),
    [
        ({"replicas": 2}, "needs skylight.bucket.url"),
        ({"bucket": BUCKET, "demo": True}, "Do not set skylight.demo"),
        ({"bucket": BUCKET | {"keyId": ""}}, "Set both skylight.bucket.keyId"),
        ({"bucket": BUCKET | {"url": "/data"}}, "bucket/url"),
    ],
)
def test_bad_values_are_refused_by_name(skylight, complaint):
    with pytest.raises(HelmError, match=complaint):
        render(skylight=skylight)
