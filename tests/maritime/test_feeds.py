"""`skylight-api feed`, against a server that misbehaves as real ones do."""

import random
import re
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pyarrow as pa
import pytest

from skylight_api.cli import showing
from skylight_api.errors import BadRequest, BadStore, TooLarge
from skylight_api.feeding import Address, receiving
from skylight_api.feeding import following as decoding
from skylight_api.reading import nmea, usual_lines
from skylight_api.reading.contents import POSITIONS
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, outages
from skylight_api.store.loading import Batch, Loader
from skylight_api.store.manifest import Span
from tests.maritime.stored import rows_of
from tests.maritime.streaming import (
    checked,
    following,
    measured,
    messages,
    sentences,
    serving,
    stamp,
    wait_until,
)
from tests.maritime.support import MIDNIGHT, Track, at, box, feature, polygon

MMSI, HOUR = 219000001, timedelta(hours=1)
ARMOUR = [chr(code) for code in (*range(48, 88), *range(96, 120))]
STORED = "mmsi, time, lon, lat, sog, cog, name, imo, call_sign, vessel_type, length_m, station"


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def loader(tmp_path):
    return Loader(Store(tmp_path / "store"), PUBLIC)


def fix(mmsi=MMSI):
    return sentences(1, mmsi, lon=11, lat=56, speed=9)[0]


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def cut(stream, count, dice):
    """Cut a stream at any bytes. Each next connection starts again with the line that was cut."""
    ends = [0, *sorted(dice.sample(range(len(stream)), count)), len(stream)]
    ends[1:-1] = [end - 9 * (b"*" in stream[end - 4 : end]) for end in ends[1:-1]]
    return [stream[stream.rfind(b"\n", 0, start) + 1 : end] for start, end in pairwise(ends)]


def compare_with_its_file(api, server, path, cuts, *searches):
    """Check that the replay gives all that the file gives, and return each search's records."""
    file, feed = api.loader("user:file"), api.loader("user:feed")
    file.load([path])
    with following(server, feed):
        server.send(*cut(path.read_bytes(), cuts, random.Random(1)))

    of_vessels = [row for row in rows_of(file.partition, STORED) if not row[-1]]
    assert rows_of(feed.partition, STORED) == of_vessels != []
    assert [len(load.heard) for load in feed.loads()] == [1]
    searches = ("tracks search", "vessels search", "events search", *searches)
    expected, found = (
        [api.skylight(search, user=user).records for search in searches]
        for user in ("file", "feed")
    )
    assert found == expected
    return found


def test_the_danish_stream_with_cuts_gives_what_its_file_gives(api, server, real_data):
    # The stream lasts under a minute, so its only events are visits.
    api.load_regions(feature(polygon(box(10, 55, 13, 58)), name="Kattegat"))
    path = real_data / "dma_2010-06-11_stream.nmea"
    search = "events search --type area_visit --region Kattegat"

    *_, visits = compare_with_its_file(api, server, path, 9, search)

    assert len(visits) > 100


def test_a_made_up_stream_with_cuts_gives_the_events_of_its_file(api, server, tmp_path):
    fisher = Track(MMSI, hour=18).sail(2, 10).sail(3, 3.5).sail(3, 3.5, 270).sail(3, 10)
    dark = Track(MMSI + 1, (-101, 1), 18, "SKUA", 70).sail(2, 9).sail(7, 9, heard=False).sail(2, 9)
    pair = [Track(MMSI + n, (-102, n / 2000), 18, f"TERN {n}", 70).sail(11, 0.5) for n in (2, 3)]
    (path := tmp_path / "log.nmea").write_bytes(b"".join(messages(fisher, dark, *pair)))

    *_, events = compare_with_its_file(api, server, path, cuts=4)

    assert {each["type"] for each in events} >= {"fishing", "gap", "rendezvous"}


def test_garbage_and_any_split_lose_nothing_else(server, loader, monkeypatch):
    monkeypatch.setattr(receiving, "READ_BYTES", 7)
    first, second = sentences(5, MMSI, shipname="HAVET")
    noise = random.Random(1).randbytes(3000) + b"x" * 5000 + b"\n\\*\\\n!AIVDM,1,1,,A,1*00\n\n"
    unended = fix(MMSI + 3).strip()
    began = now()
    with following(server, loader) as follower:
        server.send(noise + fix() + first + b"\xff\0" + fix(MMSI + 1), second + unended, fix()[:30])

    rows = rows_of(loader.partition, "mmsi, name, time")
    assert {row[:2] for row in rows} == {(MMSI + n, None) for n in (0, 1, 3)} | {(MMSI, "HAVET")}
    assert all(began - timedelta(seconds=1) <= time <= now() for *_, time in rows)
    assert (len(rows), measured(follower, "rows_total")) == (4, 4)
    assert measured(follower, "unusable_total") > 3


def test_no_damage_to_a_line_stops_the_decoder():
    dice, decoder = random.Random(1), nmea.Decoder()
    tags = [f"c:{'9' * 30}", "g:1-2", "g:a-b-c", "c", "c:1711397700,g:1-2-3", ":", ""]
    lines = [stamp(MIDNIGHT), fix(), *sentences(5, MMSI), *sentences(24, MMSI)]
    for _ in range(5000):
        line = dice.choice(lines).decode()
        body, place = line[1:-5], dice.randrange(len(line) - 6)
        body = (
            body[:place] + dice.choice(["", ",", "9", "w", "-", "é", "9" * 25]) + body[place + 1 :]
        )
        tag = dice.choice(
            ["", "\\x\\", "\\a*b*c\\", "\\c:1*zz\\", f"\\{checked(dice.choice(tags) + ' ')}\\"]
        )
        decoder.read(tag + line[0] + checked(body), "1711397700")
    assert decoder.unusable.total > 1000


def test_the_shortcut_for_usual_lines_gives_what_the_general_way_gives(monkeypatch):
    dice, lines = random.Random(1), []
    tags = ["c:1711397700", "s:R-1,c:1711397700123,n:7", "g:1-1-9,c:1711397700", "s:R1", "c:17"]
    for _ in range(3000):
        payload = dice.choice("1234B") + "".join(dice.choices(ARMOUR, k=27))
        tag = dice.choice(["", f"\\{checked(dice.choice(tags))}\\"])
        line = f"{tag}!{checked(f'AIVDM,1,1,,A,{payload},0')}\r\n"
        place = dice.randrange(4 * len(line))  # One line in four is damaged.
        lines += dice.choice([[], [stamp(MIDNIGHT).decode()], ["$PGHP,1,2024"]])
        lines.append(line[:place] + dice.choice("5,") + line[place + 1 :] if line[place:] else line)

    def decoded():
        decoder, rows = nmea.Decoder(), nmea.Gathered()
        rows.add([row for line in lines if (row := decoder.read(line, "arrival"))])
        (batch,) = rows.table().batches(decoder.unusable)
        return batch.cells.to_pylist(), decoder.unusable.findings()

    assert sum(bool(usual_lines.split(line)) for line in lines) > 1000
    with_shortcut = decoded()
    monkeypatch.setattr(usual_lines, "split", lambda _: None)
    assert decoded() == with_shortcut


def test_a_message_has_its_own_time_or_else_its_arrival_but_never_for_a_damaged_one():
    decoder, line, stamped = nmea.Decoder(), fix().decode(), stamp(MIDNIGHT).decode()

    def time_of(*lines):
        return [decoder.read(each, "arrival") for each in lines][-1]["time"]

    assert time_of(stamped, line) == "2024-03-10T00:00:00Z"
    assert time_of(f"\\{checked('c:1711397700')}\\{line}") == "1711397700"
    assert time_of(line) == time_of(f"noise {line}") == "arrival"
    assert time_of(stamped, "noise", line) == time_of(stamped[:30], line) == nmea.LOST
    assert time_of(f"\\c:1711397700*00\\{line}") == time_of(f"700*5A\\{line}") == nmea.LOST
    assert time_of(f"01/02/2024 10:00 {line}") == nmea.LOST


def test_a_stamp_from_before_a_long_break_is_not_used(server, loader, monkeypatch):
    monkeypatch.setattr(decoding, "RESUME_SECONDS", 0)
    with following(server, loader):
        server.send(stamp(MIDNIGHT), fix())
    assert loader.loads()[0].first > now() - HOUR


def test_one_garbled_message_does_not_make_a_vessel_a_station(server, loader):
    with following(server, loader):
        server.send(fix(), sentences(4, MMSI, lon=11, lat=56)[0] + fix(MMSI + 1))
    assert rows_of(loader.partition, "mmsi, station") == [(MMSI, None), (MMSI + 1, None)]


def test_a_connection_that_has_only_chatter_is_replaced(server, loader):
    with following(server, loader, silence=0.3), server.accept() as silent:
        with pytest.raises(ConnectionError):
            wait_until(lambda: silent.sendall(b"$GPGGA,keep alive\r\n"))
        server.accept().close()


def test_the_pauses_between_attempts_grow_up_to_a_limit():
    pauses = receiving.Pauses()
    seconds = [pauses.next() for _ in range(20)]
    assert seconds[:7] == sorted(seconds[:7])
    assert (seconds[0] <= 0.25, 15 <= min(seconds[8:]) <= max(seconds) <= 30) == (True, True)


def test_a_store_that_fails_for_a_while_loses_nothing(server, loader, monkeypatch):
    append, failures = Loader.append, [BadStore("Down."), OSError("No space left on device")]

    def failing(*given):
        if failures:
            raise failures.pop()
        return append(*given)

    monkeypatch.setattr(Loader, "append", failing)
    monkeypatch.setattr(receiving, "MAX_BACKLOG_BYTES", 1)
    with following(server, loader) as follower:
        server.send(fix(), fix(MMSI + 1), fix(MMSI + 2))

    assert rows_of(loader.partition, "mmsi") == [(MMSI + n,) for n in range(3)]
    assert measured(follower, "commit_failures_total") == 2


def test_a_feed_stops_at_its_quota(server, loader):
    limited = Loader(loader.store, Owner("org", "navy"), quota_bytes=1)
    with pytest.raises(TooLarge, match="skylight-api remove"), following(server, limited):
        with server.accept() as connection:
            connection.sendall(fix())
            assert connection.recv(1) == b""
    assert limited.loads() == []


def test_a_wrong_time_does_not_hide_an_outage():
    times = [MIDNIGHT - 9 * HOUR, MIDNIGHT, MIDNIGHT + HOUR / 9, MIDNIGHT - 5 * HOUR]
    times += [now(), MIDNIGHT]  # In a stream that is behind, one message has lost its stamp.
    span = decoding.span_of(pa.table({"time": times}), since=None)
    assert (span.start, span.end) == (times[1], times[2])
    assert decoding.span_of(pa.table({"time": [now() + 9 * HOUR]}), MIDNIGHT).end <= now()


def test_the_time_for_which_the_machine_slept_is_an_outage(server, loader, monkeypatch):
    clocks = SimpleNamespace(time=time.time, monotonic=time.monotonic)
    monkeypatch.setattr(receiving, "time", clocks)
    with following(server, loader, every=0.1) as follower, server.accept() as connection:
        connection.sendall(stamp(MIDNIGHT) + fix())
        wait_until(lambda: measured(follower, "rows_total") == 1)
        clocks.time = lambda: time.time() + 8 * 3600  # The monotonic clock stands still in sleep.
        connection.sendall(stamp(MIDNIGHT + 8 * HOUR) + fix())
        wait_until(lambda: measured(follower, "rows_total") == 2)
    first = outages.of(loader.loads())[0]
    assert (first.start, first.end) == (MIDNIGHT, MIDNIGHT + 8 * HOUR)


def test_an_outage_is_no_gap_but_missing_coverage_where_that_feed_is_heard(api, server):
    tracks = [Track(MMSI + n, (-100, n / 9), type=70).sail(12, 9) for n in range(2)]
    stream = messages(*tracks)
    before, after = (
        b"".join(e for e in stream if re.match(rb"\$PGHP,1,2024,3,10,%s," % hours, e))
        for hours in (b"[01]", b"1[012]")
    )
    with following(server, api.loader()):
        server.send(before, after)
    api.load(Track(MMSI + 9, (-120, 0), type=70).sail(2, 9).sail(8, 9, heard=False).sail(2, 9))
    assert api.skylight("events search --type gap").column("mmsi") == [str(MMSI + 9)]

    def provenance(start, end, lon=-99):
        command = f"tracks search --near {lon} 0 --radius 90 --from {at(start)} --to {at(end)}"
        return api.skylight(command).result["provenance"]

    around, within, later = provenance(0, 12), provenance(4, 6), provenance(10, 13)
    assert (
        "The feed Coast was not heard from 2024-03-10 01:55 to 2024-03-10 10:00 UTC."
        in around["warnings"]
    )
    assert (around["coverage"]["status"], within["coverage"]["status"]) == ("partial", "none")
    assert within["warning_codes"] == ["no_coverage", "feed_outage"]
    assert {"feed_silent", "feed_outage"} & set(later["warning_codes"]) == {"feed_silent"}
    assert provenance(0, 1)["coverage"]["status"] == "covered"
    assert provenance(0, 12, lon=-119)["coverage"]["status"] == "covered"

    api.loader().append(Batch("Coast", POSITIONS.empty_table(), [Span(start=at(20), end=at(21))]))
    assert any(
        "2 outages in this period, of 16.1 hours" in e for e in provenance(0, 21)["warnings"]
    )


def test_the_command_survives_a_kill_and_commits_the_rest_when_it_is_stopped(server, loader):
    program = [sys.executable, "-m", "skylight_api"]
    where = ["--db", loader.store.folder, "--public"]
    command = [*program, "feed", *where, server.address]
    with serving() as unused:
        metrics = unused.address.removeprefix("tcp://")

    with subprocess.Popen([*command, "--metrics", metrics]) as first, server.accept() as connection:
        try:
            connection.sendall(stamp(MIDNIGHT) + fix())
            wait_until(lambda: re.search(r"rows_total.* 1", httpx.get(f"http://{metrics}").text))
            lag = re.search(r"lag_seconds\{.*\} (.+)", httpx.get(f"http://{metrics}").text)[1]
        finally:
            first.kill()
    with subprocess.Popen([*command, "--every", "300"]) as second, server.accept() as connection:
        connection.sendall(stamp(MIDNIGHT + HOUR) + fix())
        second.send_signal(signal.SIGTERM)

    assert second.returncode == 0
    assert float(lag) == pytest.approx((now() - MIDNIGHT).total_seconds(), abs=600)
    assert [time for _, time, *_ in rows_of(loader.partition)] == [MIDNIGHT, MIDNIGHT + HOUR]
    outage, _ = outages.of(loader.loads())
    assert (outage.feed, outage.start, outage.end) == (server.address, MIDNIGHT, MIDNIGHT + HOUR)
    assert showing.table_of(loader.loads())[2].endswith("(a feed, last heard 2024-03-10 01:00)")


@pytest.mark.parametrize(
    "text",
    [
        "host:5011",
        "udp://host:1",
        "tcp://host",
        "tcp://host:70000",
        "tcp://a:b@host:1",
        "tcp://a..b:1",
    ],
)
def test_a_bad_address_is_refused(text):
    with pytest.raises(BadRequest, match="tcp://HOST:PORT"):
        Address.parse(text)
