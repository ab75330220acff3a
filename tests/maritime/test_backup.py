import io
import tarfile

import pytest
from cryptography.fernet import Fernet

from skylight_api import backup
from skylight_api.errors import BadStore
from skylight_api.live.accounts import Accounts
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from tests.maritime.support import serving_api

ANA, LINKED = Owner.parse("user:ana"), Owner.parse("user:cy")
CIPHER = Fernet(Fernet.generate_key())


@pytest.fixture
def saved(api, tmp_path):
    for mmsi, owner in enumerate([PUBLIC, ANA, Owner.parse("org:navy")], start=351000001):
        path = tmp_path / f"{mmsi}.csv"
        path.write_text(f"mmsi,time,lon,lat\n{mmsi},2024-03-01T00:00:00Z,-80,6\n")
        list(Loader(api.store, owner).load([path]))
    Accounts(api.store, CIPHER).link(LINKED, "decoy")
    backup.save(api.store.folder, out := io.BytesIO())
    return out.getvalue()


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "fresh" / "lost+found").mkdir(parents=True)
    return Store(tmp_path / "fresh")


def test_each_owner_gets_back_their_own_and_only_once(saved, fresh, jwks_url, tmp_path):
    with serving_api(fresh, jwks_url, tmp_path) as restored:

        def count(user, **claims):
            answer = restored.post("/v1/tracks/search", {}, user, **claims)
            assert answer.is_success, answer.text
            return answer.json()["count"]

        assert count("ana") == 0
        backup.restore(fresh.folder, io.BytesIO(saved))
        assert (count("ana", org="navy"), count("ana"), count("bo")) == (3, 2, 1)
        assert restored.post("/v1/events/search", {}).status_code == 200
    assert Accounts(fresh, CIPHER).token(LINKED) == "decoy"
    assert fresh.partition(ANA).folder.stat().st_mode & 0o077 == 0
    with pytest.raises(BadStore, match="in use"):
        backup.restore(fresh.folder, io.BytesIO(saved))


@pytest.mark.parametrize("kept", [slice(0), slice(500), slice(-1), slice(1, None)])
def test_a_damaged_backup_changes_nothing(saved, fresh, kept):
    with pytest.raises(BadStore, match="not a whole backup"):
        backup.restore(fresh.folder, io.BytesIO(saved[kept]))
    assert [path.name for path in fresh.folder.iterdir()] == ["lost+found"]


def test_what_a_failed_save_had_written_is_not_taken_for_a_backup(api, saved, fresh):
    (api.store.partition(ANA).folder / "manifest.json").write_text("{")
    with pytest.raises(BadStore):
        backup.save(api.store.folder, out := io.BytesIO())
    with pytest.raises(BadStore, match="did not finish"):
        backup.restore(fresh.folder, io.BytesIO(out.getvalue()))


@pytest.mark.parametrize("name", ["notes.txt", "../decoy", "public/../../decoy", "public/.."])
def test_another_archive_is_refused(fresh, name):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    with pytest.raises(BadStore, match="no part of a store"):
        backup.restore(fresh.folder, io.BytesIO(packed.getvalue()))
