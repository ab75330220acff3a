"""Runs helm on the chart, with no cluster."""

import functools
import json
import os
import subprocess
from pathlib import Path

import yaml

from tests.chart.values import OIDC
from tests.cluster.providers.base import tool_environment
from tests.cluster.providers.tools import HELM
from tests.support.processes import ROOT

CHART = ROOT / "charts" / "mothership"


class HelmError(Exception):
    """Holds what helm printed."""


install_helm = functools.cache(HELM.install)


def helm(*arguments, stdin=""):
    install_helm()
    environment = tool_environment([HELM], kubeconfig=Path(os.devnull))
    done = subprocess.run(
        ["helm", *arguments], env=environment, input=stdin, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise HelmError(done.stderr)
    return done.stdout


cached_helm = functools.cache(helm)


def template(values, *options, release="mothership", namespace="mothership", run=cached_helm):
    """Returns the rendered chart as text."""
    command = ("template", release, CHART, f"--namespace={namespace}", "--values=-", *options)
    return run(*command, stdin=json.dumps(values))


def objects_of(text):
    return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def render(release="mothership", namespace="mothership", **values):
    """Returns the chart's objects by kind and name. The caller may change them."""
    text = template({"oidc": OIDC} | values, release=release, namespace=namespace)
    return {(each["kind"], each["metadata"]["name"]): each for each in objects_of(text)}
