"""Erases a user from the broker's database and bucket."""

from mothership.erasure.report import Report
from mothership.settings import BucketSettings
from mothership.store import Store


async def erase(database_url: str, bucket: BucketSettings, user: str) -> tuple[Report, list[str]]:
    """Erase a user. Return the report, and the names of the sandboxes that they had."""
    async with Store.open(database_url, bucket=bucket) as store:
        sandboxes = await store.erase.sandboxes_of(user)
        report = Report(erased=await store.erase.user(user))
        undeleted = await store.erase.count_undeleted_blobs()
    if undeleted:
        cause = "the bucket failed" if bucket.bucket_url else "MOTHERSHIP_BUCKET_URL is not set"
        report.remains.append(
            f"The contents of {undeleted:,} deleted files, some of which may be theirs: {cause}."
            " A running broker deletes them as soon as it can reach the bucket."
        )
    return report, sandboxes
