"""Writers that are killed, stall, or never get the bucket's answer."""

from dataclasses import replace

import pytest

from skylight_api.errors import BucketFailed
from skylight_api.scope import PUBLIC
from skylight_api.store import bucket_partitions, leases
from skylight_api.store.buckets import Bucket
from skylight_api.store.loading import Loader
from tests.maritime.stored import rows_of
from tests.maritime.support import serving_api
from tests.maritime.test_table import batch

pytestmark = pytest.mark.slow


def test_a_batch_that_is_tried_again_after_its_commit_is_stored_once(open_store, monkeypatch):
    def fail(*_):
        raise BucketFailed("The answer was lost.")

    loader, load = Loader(open_store(), PUBLIC), None
    for minute in range(2):  # The first begins a load, and the second grows it.
        rows = replace(batch(minute), id=f"batch {minute}")
        with monkeypatch.context() as patch:
            patch.setattr(bucket_partitions.BucketPartition, "_committed", fail)
            with pytest.raises(BucketFailed):
                loader.append(rows, load)
        load = loader.append(rows, load)

    assert [each.rows for each in loader.loads()] == [2]
    assert len(rows_of(loader.partition)) == 2


def test_a_writer_that_stalls_commits_nothing_and_its_files_go(open_store, place, monkeypatch):
    stalled, other = Loader(open_store(), PUBLIC), Loader(open_store(), PUBLIC)
    other.append(batch(0))
    before, upload = place.names("public/table/day="), Bucket.upload

    with monkeypatch.context() as patch:

        def upload_and_stall(*given):
            upload(*given)
            patch.setattr(leases, "TRUSTED_SECONDS", 0)

        patch.setattr(Bucket, "upload", upload_and_stall)
        with pytest.raises(BucketFailed, match="out of reach for too long"):
            stalled.append(batch(1))
    other.clean_up()  # Until its lease expires, that writer may still be at work.
    assert len(place.names("public/table/day=")) == len(before) + 1

    listed = leases.listed
    (left,) = (each.name for each in listed(other.store.bucket, "public"))
    monkeypatch.setattr(
        leases,
        "listed",
        lambda *given: [replace(e, is_expired=e.name == left) for e in listed(*given)],
    )
    other.clean_up()
    assert (place.names("public/table/day="), place.names("leases/public")) == (before, [])
    assert len(rows_of(other.partition)) == 1


def test_a_lease_keeps_others_out_until_it_expires(open_store, monkeypatch):
    bucket = open_store().bucket
    with leases.take(bucket, "owner", "shared"), leases.take(bucket, "owner", "shared"):
        assert leases.try_to_take(bucket, "owner", "alone") is None
    leases.take(bucket, "owner", "alone").abandon()
    assert leases.try_to_take(bucket, "owner", "shared") is None
    monkeypatch.setattr(leases, "EXPIRY_SECONDS", 0.5)
    leases.take(bucket, "owner", "alone").release()


def test_a_user_learns_that_the_bucket_failed_but_not_where_it_is(
    open_store, place, jwks_url, tmp_path
):
    store = open_store()
    config = dict(store.bucket.config) | {"secret_access_key": "wrong-secret"}
    refused = replace(store, bucket=replace(store.bucket, config=tuple(config.items())))
    with serving_api(refused, jwks_url, tmp_path) as api:
        answer = api.post("/v1/events/search", {})
    assert (answer.status_code, answer.json()["code"]) == (503, "bucket_failed")
    assert place.folder.prefix not in answer.text
