"""Upgrades the cluster's CRDs to this release's. Helm runs it before each install and upgrade.

All releases in a cluster share the CRDs, so it never replaces a later revision.
"""

import asyncio

from mothership import programs
from mothership.errors import SetupError
from mothership.operator import crds
from mothership.sandboxes.kube_api import ApiRefusal, Json, Kind, KubeApi, ignoring

RETRIES = 5

CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")


async def upgrade(api: KubeApi, definition: Json) -> str:
    """Upgrade one CRD, and return a line for the log. Retry if another release's job races us."""
    for _ in range(RETRIES):
        with ignoring("Conflict"):
            return await _attempt(api, definition)
    return await _attempt(api, definition)


async def _attempt(api: KubeApi, definition: Json) -> str:
    name, ours = definition["metadata"]["name"], crds.revision(definition)
    present = await api.get(CRD, name)
    if present is None:
        return f"{name} is not installed, so there is nothing to upgrade."
    theirs = crds.revision(present)
    if theirs > ours:
        return f"{name} stays at revision {theirs}, which is later than this release's {ours}."
    # Apply even an unchanged revision, to become a field manager of the schema. Helm 4 applies
    # a chart's crds/ at every install, and would overwrite a newer schema that it alone manages.
    metadata = definition["metadata"] | {"resourceVersion": present["metadata"]["resourceVersion"]}
    await api.apply(CRD, definition | {"metadata": metadata})
    return f"{name} is at revision {ours}."


async def main() -> None:
    async with KubeApi.open(namespace="") as api:
        for definition in crds.definitions():
            try:
                print(await upgrade(api, definition))
            except ApiRefusal as refusal:
                raise SetupError(f"{refusal} {refusal.explanation}") from None


if __name__ == "__main__":
    programs.run(lambda: asyncio.run(main()))
