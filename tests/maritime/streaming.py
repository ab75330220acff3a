"""An NMEA server on loopback, the lines for it to send, and a feed that follows it."""

import contextlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import reduce
from operator import xor

from pyais import encode_dict

from skylight_api.feeding import Address, Feed, Follower

PATIENCE_SECONDS = 120


def checked(body):
    return f"{body}*{reduce(xor, body.encode()):02X}"


def sentences(kind, mmsi, **fields):
    sent = encode_dict({"type": kind, "mmsi": mmsi} | fields, sentence_type="VDM", seq_id=1)
    return [f"{each}\r\n".encode() for each in sent]


def stamp(moment):
    fields = ",".join(map(str, moment.timetuple()[:6]))
    return f"${checked(f'PGHP,1,{fields},0,219,,2190064,1,5D')}\r\n".encode()


def messages(*tracks):
    """Return the tracks' messages in order, each after its stamp. Details come every hour."""
    found = []
    for row in sorted((r for each in tracks for r in each.rows), key=lambda r: r["BaseDateTime"]):
        moment, mmsi = datetime.fromisoformat(row["BaseDateTime"]), row["MMSI"]
        fix = sentences(1, mmsi, lon=row["LON"], lat=row["LAT"], speed=row["SOG"])
        found.append(stamp(moment) + fix[0])
        if not moment.minute:
            details = sentences(5, mmsi, shipname=row["VesselName"], ship_type=row["VesselType"])
            found.append(b"".join([stamp(moment), *details]))
    return found


class Server:
    def __init__(self, listener):
        self.listener = listener
        self.address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"

    def accept(self):
        connection, _ = self.listener.accept()
        connection.settimeout(PATIENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def send(self, *connections):
        """Send each text on a connection of its own, and wait until the feed has read them all."""
        for data in connections:
            with self.accept() as connection:
                connection.sendall(data)
        self.accept().close()


@contextlib.contextmanager
def serving():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        yield Server(listener)


@contextlib.contextmanager
def following(server, loader, **settings):
    """After the block, all that the feed has read is committed."""
    follower = Follower(Feed(Address.parse(server.address), "Coast", **settings), loader)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(follower.run)
        try:
            yield follower
        finally:
            follower.stop()
            running.result()


def measured(follower, name):
    return follower.metrics.registry.get_sample_value(f"mothership_feed_{name}", {"feed": "Coast"})


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
