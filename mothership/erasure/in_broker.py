"""Erases what a broker's pod can reach: a user's rows in the database, and their sandboxes."""

from mothership.erasure import in_store
from mothership.erasure.report import Report, Upstream
from mothership.errors import MothershipError
from mothership.sandboxes import objects
from mothership.sandboxes.kube_api import KubeApi
from mothership.settings import BucketSettings


async def erase(
    database_url: str, bucket: BucketSettings, namespace: str | None, user: str
) -> Report:
    """Erase a user. `namespace` holds the sandboxes, and is None outside a broker's pod."""
    report, sandboxes = await in_store.erase(database_url, bucket, user)
    if namespace is None:
        report.leave("each agent's service", "only a broker's pod knows which there are.")
        report.remains += [f"The sandbox {name}, until a broker's sweep." for name in sandboxes]
        return report
    try:
        async with KubeApi.open(namespace) as api:
            await erase_in_cluster(api, user, report)
    except MothershipError as error:
        report.remains.append(f"Their sandboxes, and whatever agents' services keep: {error}")
    return report


async def erase_in_cluster(api: KubeApi, user: str, report: Report) -> None:
    """Delete the user's sandboxes without waiting for the sweep, and list the upstreams."""
    for sandbox in await api.items(objects.SANDBOX):
        if sandbox["spec"].get("user") == user:
            await api.delete(objects.SANDBOX, sandbox["metadata"]["name"])
            await objects.delete_parts(api, sandbox["metadata"]["name"])
    # Profiles are not validated here, since one that is invalid today may have been used before.
    for profile in await api.items(objects.PROFILE):
        agent = profile["metadata"]["name"]
        for each in profile["spec"].get("upstreams", []):
            report.upstreams.append(Upstream(agent=agent, name=each["name"], url=each["url"]))
