"""Which image each pod runs, also with values written before the maritime API had its own."""

import pytest

from tests.chart.rendering import HelmError, render
from tests.chart.values import EVALUATION, LOAD


def image_of(objects, kind, name):
    spec = objects[kind, name]["spec"]
    (container,) = spec.get("jobTemplate", {"spec": spec})["spec"]["template"]["spec"]["containers"]
    return container["image"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "mothership-skylight:0.1.0"),
        ({"image": "mothership-broker"}, "mothership-skylight"),
        ({"image": "a.invalid:5000/mothership-broker:v2"}, "a.invalid:5000/mothership-skylight:v2"),
        (
            {"image": "mothership-broker:v2", "registry": {"address": "a.invalid/team"}},
            "a.invalid/team/mothership-skylight:v2",
        ),
    ],
)
def test_the_maritime_image_follows_the_brokers_registry_and_tag(values, expected):
    objects = render(**values, evaluation=EVALUATION, skylight={"loads": {"ais": LOAD}})
    assert image_of(objects, "Deployment", "mothership-skylight") == expected
    assert image_of(objects, "CronJob", "mothership-load-ais") == expected
    assert image_of(objects, "CronJob", "mothership-evaluation") == expected


@pytest.mark.parametrize(
    "image", ["a.invalid/platform:1", "my-mothership-broker:1", "mothership-broker:1@sha256:0123"]
)
def test_a_name_that_cannot_be_derived_has_to_be_given(image):
    with pytest.raises(HelmError, match=r"Set skylight\.image.*--target skylight"):
        render(image=image)
    objects = render(image=image, skylight={"image": "mine:1"})
    assert image_of(objects, "Deployment", "mothership-skylight") == "mine:1"
    assert image_of(objects, "Deployment", "mothership-broker") == image


def test_the_platform_alone_needs_no_maritime_image():
    evaluation = EVALUATION | {"agent": "ranger", "image": "platform:1"}
    objects = render(image="platform:1", skylight={"enabled": False}, evaluation=evaluation)
    assert image_of(objects, "CronJob", "mothership-evaluation") == "platform:1"
