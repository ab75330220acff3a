"""The default memory request covers a working sandbox. Run it with `-s` to see the figures."""

import pytest

from mothership.resources import to_bytes
from tests.support.model import call, say

pytestmark = pytest.mark.cluster

# The largest use of processes and files that it sees, until the file `stop` exists.
SAMPLER = b"""\
import os, time
from agent_runtime.watchdog import Cgroup
own = int(open("/proc/self/status").read().partition("RssAnon:")[2].split()[0]) << 10
peak = 0
while not os.path.exists("/tmp/stop"):
    peak = max(peak, Cgroup().memory_held() - own)
    time.sleep(0.02)
print(peak)
"""
ANALYSIS = b"""\
import matplotlib.pyplot as plt
import pandas as pd

positions = pd.read_csv("positions.csv", parse_dates=["time"])
positions.groupby("mmsi").speed.mean().plot()
plt.savefig("speeds.png")
print(len(positions))
"""
ROWS = 100_000


def positions():
    rows = (
        f"{200_000_000 + n % 500},2026-01-01T{n % 24:02}:30:00Z,{n / 9e3:.5f},-80.5,{n % 17}"
        for n in range(ROWS)
    )
    return "\n".join(["mmsi,time,lat,lon,speed", *rows]).encode()


async def test_answering_and_analysing_a_csv_stay_within_the_request(converse, sandbox_of, model):
    talk = await converse()
    files = {"sampler.py": SAMPLER, "analysis.py": ANALYSIS, "positions.csv": positions()}

    async def peak_while(command):
        """Has the model run a command. Returns its output, and the most memory in use."""
        await talk.output("rm -f /tmp/stop /tmp/peak; python sampler.py >/tmp/peak &")
        run = await talk.ask(await model.script(call("shell", command=command), say("Done.")))
        peak = await talk.output("touch /tmp/stop; until grep . /tmp/peak; do sleep 0.05; done")
        assert run.results[0]["exit_code"] == 0, run.results
        return run.results[0]["output"], int(peak)

    for name, content in files.items():
        await talk.client.write_file(talk.id, name, content)
    _, answering = await peak_while('skylight events search --region "Panama EEZ" --type fishing')
    printed, analysing = await peak_while("python analysis.py")

    print(f"answering: {answering >> 20} MiB; analysing: {analysing >> 20} MiB")
    (container,) = (await sandbox_of(talk)).pod()["spec"]["containers"]
    request = to_bytes(container["resources"]["requests"]["memory"])
    assert printed.endswith(f"{ROWS}\n")
    assert 0 < answering < analysing < request < 4 * analysing
