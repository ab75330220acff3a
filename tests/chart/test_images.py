"""`make images`, with `echo` in the builder's place."""

import subprocess

from tests.chart.rendering import render
from tests.support.processes import ROOT, clean_environment


def make(*variables):
    command = ["make", "--silent", "images", "BUILDER=echo", *variables]
    return subprocess.run(
        command, cwd=ROOT, env=clean_environment(), capture_output=True, text=True
    )


def test_by_default_it_pushes_what_the_chart_pulls():
    objects = render(registry={"address": "registry.invalid/team"})
    broker, skylight = (
        objects["Deployment", name]["spec"]["template"]["spec"]["containers"][0]["image"]
        for name in ("mothership-broker", "mothership-skylight")
    )
    shippy = objects["AgentProfile", "shippy"]["spec"]["image"]
    assert make("REGISTRY=registry.invalid/team/").stdout.splitlines()[:6] == [
        f"build --file=Dockerfile.broker --tag={broker} .",
        f"build --file=Dockerfile.broker --target=skylight --tag={skylight} .",
        f"build --file=Dockerfile.agent --build-arg=AGENT=shippy --tag={shippy} .",
        f"push {broker}",
        f"push {skylight}",
        f"push {shippy}",
    ]


def test_it_takes_a_tag_and_further_agents():
    printed = make("REGISTRY=registry.invalid", "TAG=v2", "AGENTS=shippy agents/ranger").stdout
    assert "push registry.invalid/mothership-ranger:v2" in printed


def test_without_a_registry_it_does_nothing():
    done = make()
    assert (done.returncode, done.stdout, "Name a registry" in done.stderr) == (2, "", True)
