"""The three kinds of test cluster, and the choice between them."""

import os
from pathlib import Path

from tests.cluster.providers.base import Cluster
from tests.cluster.providers.docker import engine_answers
from tests.cluster.providers.external import ExternalCluster
from tests.cluster.providers.host import ClusterError
from tests.cluster.providers.kind import KindCluster
from tests.cluster.providers.native import NativeCluster

__all__ = [
    "Cluster",
    "ClusterError",
    "ExternalCluster",
    "KindCluster",
    "NativeCluster",
    "choose_cluster",
]


def choose_cluster() -> Cluster:
    """Picks the kind of cluster for this machine.

    The user's own kubeconfig is never used: the tests delete things, and it may name production.
    """
    if kubeconfig := os.environ.get("MOTHERSHIP_TEST_KUBECONFIG"):
        registry = os.environ.get("MOTHERSHIP_TEST_REGISTRY", "")
        return ExternalCluster(Path(kubeconfig).expanduser().resolve(), registry)
    return KindCluster() if engine_answers() else NativeCluster()
