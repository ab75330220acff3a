"""usage: python nmea_server.py API TOKEN

Serves one vessel on each port from 5001 up, whose MMSI ends in the port's number. Its nth position
is stamped n seconds after `START`. A connection goes on after the positions that the API has, as a
provider with a buffer does. Once the file `STOP` exists, it prints how many there are in all.
"""

import contextlib
import json
import socket
import sys
import threading
import time
import urllib.request
from functools import reduce
from operator import xor
from pathlib import Path

from pyais import encode_dict

PORTS = (5001, 5002)
START = 1710028800
STOP = Path("/tmp/stop")


def mmsi_of(port):
    return 219000000 + port


def line(mmsi, number):
    fix = {"type": 1, "mmsi": mmsi, "lon": number / 20_000, "lat": mmsi % 10, "speed": 10}
    tag = f"c:{START + number}"
    sentence = encode_dict(fix, sentence_type="VDM")[0]
    return f"\\{tag}*{reduce(xor, tag.encode()):02X}\\{sentence}\r\n".encode()


def stored(mmsi):
    api, token = sys.argv[1:]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    body = json.dumps({"mmsi": [str(mmsi)]}).encode()
    request = urllib.request.Request(f"{api}/v1/tracks/search", body, headers)
    while True:
        with contextlib.suppress(OSError), urllib.request.urlopen(request, timeout=30) as answer:
            return json.load(answer)["count"]
        time.sleep(0.2)


def send(connection, mmsi):
    with connection, contextlib.suppress(OSError):
        number = stored(mmsi)
        while not STOP.exists():
            connection.sendall(line(mmsi, number))
            number += 1
            time.sleep(0.1)
        print(json.dumps([mmsi, number]), flush=True)
        connection.recv(1)


def serve(port):
    with socket.create_server(("", port)) as listener:
        while True:
            threading.Thread(target=send, args=(listener.accept()[0], mmsi_of(port))).start()


if __name__ == "__main__":
    for each in PORTS:
        threading.Thread(target=serve, args=(each,)).start()
