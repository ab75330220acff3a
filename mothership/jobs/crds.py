"""Upgrades the cluster's CRDs to this release's. Helm runs it before each install and upgrade.

All releases in a cluster share the CRDs, so it never replaces a later revision.
"""

import asyncio
from dataclasses import dataclass

from mothership import programs
from mothership.errors import SetupError
from mothership.operator import crds
from mothership.sandboxes.kube_api import ApiRefusal, Json, Kind, KubeApi, ignoring

RETRIES = 5


@dataclass(frozen=True)
class ClusterKind(Kind):
    """A kind whose objects belong to no namespace."""

    def path(self, namespace: str) -> str:
        return f"/apis/{self.api_version}/{self.plural}"


CRD = ClusterKind(
    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"
)


class ApplyingApi(KubeApi):
    """The Kubernetes client with server-side apply, which only this job needs."""

    async def apply(self, kind: Kind, manifest: Json) -> None:
        await self._call(
            "PATCH",
            kind,
            f"/{manifest['metadata']['name']}",
            query={"fieldManager": "mothership", "force": "true"},
            body=manifest,
            content_type="application/apply-patch+yaml",
        )


async def upgrade(api: ApplyingApi, definition: Json) -> str:
    """Upgrade one CRD, and return a line for the log. Retry if another release's job races us."""
    for _ in range(RETRIES):
        with ignoring("Conflict"):
            return await _attempt(api, definition)
    return await _attempt(api, definition)


async def _attempt(api: ApplyingApi, definition: Json) -> str:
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
    async with ApplyingApi.open(namespace="") as api:
        assert isinstance(api, ApplyingApi)
        for definition in crds.definitions():
            try:
                print(await upgrade(api, definition))
            except ApiRefusal as refusal:
                raise SetupError(f"{refusal} {refusal.explanation}") from None


if __name__ == "__main__":
    programs.run(lambda: asyncio.run(main()))
