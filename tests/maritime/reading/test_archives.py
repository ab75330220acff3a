import bz2
import gzip
import os

import pyarrow as pa
import pytest

from skylight_api.reading import archives
from tests.maritime.reading.samples import TRACK, collection, column, feature, zipped


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [gzip.compress, zstd, bz2.compress])
def test_compression_is_told_by_its_content_and_may_come_in_parts(reader, pack):
    parts = pack(TRACK[:30].encode()) + pack(TRACK[30:].encode())
    assert reader.rows(parts) == reader.rows(TRACK, "not-packed.csv.gz")


def test_each_member_is_read_and_what_is_skipped_is_reported(reader):
    members = {
        "a.csv": TRACK,
        "more/b.csv.gz": gzip.compress(TRACK.replace("351000001", "351000002").encode()),
        "zones.json": collection(feature(name="Coiba")),
        "README.txt": "Exported on Monday.",
        "__MACOSX/._a.csv": b"\0\5\x16\7",
    }
    first, second, zones = reader.all(zipped(members), "all.zip")
    assert (first.name, second.name) == ("all.zip/a.csv", "all.zip/more/b.csv.gz")
    assert column(first, "mmsi") + column(second, "mmsi") == [351000001, 351000002]
    assert zones.boundaries[0].name == "Coiba"
    [skipped] = first.adjusted
    assert skipped.count == 1 and skipped.examples[0].startswith("all.zip/README.txt")


@pytest.mark.parametrize(
    "faulty", [TRACK.replace("lon", "east"), TRACK.encode("utf-16")], ids=["column", "encoding"]
)
def test_one_faulty_table_fails_the_whole_archive(reader, faulty):
    assert reader.refusal(zipped({"a.csv": TRACK, "b.csv": faulty})).startswith("upload/b.csv: ")


def test_members_cannot_choose_where_they_are_written(reader):
    name = "left-the-archive.csv"  # The search also covers other tests' folders.
    names = [f"../../{name}", f"{reader.folder}/{name}", f"..\\{name}"]
    assert len(reader.all(zipped(dict.fromkeys(names, TRACK)))) == 3
    # Unlike `rglob`, this passes over a tree that is too deep to name.
    written = (each for _, _, files in os.walk(reader.folder.parent) for each in files)
    assert not [each for each in written if name in each]


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lambda data: zipped({"a.csv": data})])
def test_a_bomb_is_refused_before_it_is_unpacked(reader, monkeypatch, pack):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 2**20)
    assert "unpacks to more than" in reader.refusal(pack(b"0" * 2**24))
    assert sum(path.stat().st_size for path in reader.folder.rglob("unpacked")) < 2**22


def test_the_limit_on_bytes_is_shared_by_nested_archives(reader):
    packed = gzip.compress(TRACK.encode() * 100)
    assert reader.all(zipped({"a": packed}), max_unpacked_bytes=8000)
    assert "unpacks to" in reader.refusal(
        zipped({"a": packed, "b": packed}), max_unpacked_bytes=8000
    )


def test_members_and_nesting_are_limited(reader):
    crowd = {f"{n}.csv": "" for n in range(archives.MAX_MEMBERS + 1)}
    assert "1,000 members" in reader.refusal(zipped(crowd))
    nested = TRACK.encode()
    for _ in range(archives.MAX_NESTING):
        nested = zipped({"inner": nested})
    assert reader.rows(nested)
    assert "nested more than 3 deep" in reader.refusal(gzip.compress(nested))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(TRACK.encode())[:-9], "damaged or incomplete"),
        (zipped({"a.csv": TRACK})[:-9], "damaged or incomplete"),
        (zstd(TRACK.encode())[:-9], "damaged or incomplete"),
        (zipped({}), "holds no positions or boundaries"),
        (zipped({"notes.txt": "Hello"}), "upload/notes.txt: No column"),
        (zipped({"xl/workbook.xml": "<workbook/>"}), 'Save the sheet as "CSV UTF-8"'),
    ],
    ids=["cut gzip", "cut zip", "cut zstd", "empty", "no data", "workbook"],
)
def test_an_archive_that_cannot_be_used_says_why(reader, content, words):
    assert words in reader.refusal(content)
