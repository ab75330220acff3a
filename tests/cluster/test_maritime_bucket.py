"""Two replicas of the maritime API and two feeds on one bucket, while each is killed in turn."""

import json
from datetime import datetime
from pathlib import Path

import httpx
import pytest

from tests.cluster import installing, nmea_server, services
from tests.cluster.installing import API_PORT, INSTANCE_LABEL, NAMESPACE
from tests.cluster.pods import COMPONENT_LABEL, container_id, container_of
from tests.cluster.providers.tools import SEAWEEDFS
from tests.cluster.reaching import reach
from tests.cluster.releases import SMALL_REQUEST
from tests.cluster.waiting import eventually
from tests.store import seaweedfs

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

RELEASE = "mothership-bucket"
API = f"{RELEASE}-skylight"
S3_PORT = 8333
VESSELS = [nmea_server.mmsi_of(port) for port in nmea_server.PORTS]
START_SEAWEEDFS = f"""
    cd /tmp; until [ -e copied ]; do sleep 0.1; done
    mkdir data; echo "$IDENTITIES" >s3.json
    exec ./weed server -dir=data -s3.ip.bind=0.0.0.0 {" ".join(seaweedfs.OPTIONS)}
"""
MAKE_BUCKET = f"""
import httpx
filer = httpx.Client(transport=httpx.HTTPTransport(retries=7))
filer.post("http://127.0.0.1:8888/buckets/{seaweedfs.BUCKET}/").raise_for_status()
"""
READ_ROWS = """
import json, os
from skylight_api import database
from skylight_api.scope import PUBLIC
from skylight_api.store.opening import open_store
from skylight_api.store.snapshots import Snapshot
with open_store(os.environ["SKYLIGHT_DB"]) as store, database.connect() as db:
    snapshot = Snapshot.take([store.partition(PUBLIC)])
    query = f"SELECT mmsi, epoch(time) FROM {snapshot.rows(*snapshot.days)} ORDER BY ALL"
    print(json.dumps([db.sql(query).fetchall(), sum(e.rows for _, e in snapshot.loads.values())]))
"""
"""A query counts a repeated position once, so this reads the rows as they are stored."""


@pytest.fixture
def add_server(system, create):
    """Runs a container of the maritime image behind a Service, and returns the name of both."""
    image = installing.installed_values(system)["skylight"]["image"]

    def add_server(name, ports, **container):
        deployment, service = services.served(name, ports[0], {"image": image, **container})
        # A probe's connection would be served as a feed's.
        del deployment["spec"]["template"]["spec"]["containers"][0]["readinessProbe"]
        service["spec"]["ports"] = [{"name": f"port-{port}", "port": port} for port in ports]
        for each in (deployment, service):
            create(system, each["apiVersion"], each["kind"], name, spec=each["spec"])
        system.await_rollout(name)
        return name

    return add_server


@pytest.fixture
def bucket(system, create, add_server):
    """Starts SeaweedFS, and returns the values of `skylight.bucket`."""
    identities = {"name": "IDENTITIES", "value": json.dumps({"identities": [seaweedfs.IDENTITY]})}
    name = add_server(
        "objects", [S3_PORT], command=["sh", "-ec", START_SEAWEEDFS], env=[identities]
    )
    (pod,) = (each["metadata"]["name"] for each in system.live_pods(f"app={name}"))
    system("cp", str(SEAWEEDFS.program_path()), f"{pod}:/tmp/weed")  # It is one static file.
    system("exec", pod, "--", "sh", "-ec", 'touch /tmp/copied; python -c "$0"', MAKE_BUCKET)
    secret = create(system, "v1", "Secret", stringData={"bucket-secret": seaweedfs.SECRET})
    return {
        "url": f"s3://{seaweedfs.BUCKET}/maritime",
        "endpoint": f"http://{name}.{NAMESPACE}.svc:{S3_PORT}",
        "keyId": seaweedfs.KEY_ID,
        "existingSecret": {"name": secret},
    }


@pytest.fixture
def provider(installation, add_server):
    source, api = Path(nmea_server.__file__).read_text(), f"http://{API}:{API_PORT}"
    command = ["python", "-c", source, api, installation.token()]
    return add_server("provider", nmea_server.PORTS, command=command)


def pods(system, component):
    return system.live_pods(f"{INSTANCE_LABEL}={RELEASE},{COMPONENT_LABEL}={component}")


def seconds_of(page):
    times = (datetime.fromisoformat(each["time"]).timestamp() for each in page["items"])
    return [each - nmea_server.START for each in times]


async def test_nothing_is_lost_or_doubled_while_each_replica_and_feed_is_killed(
    cluster, system, installation, bucket, provider, apply_template
):
    feeds = {
        f"f{port}": {
            "address": f"tcp://{provider}:{port}",
            "owner": "public",
            "args": ["--every=1"],
        }
        for port in nmea_server.PORTS
    }
    small = SMALL_REQUEST | {"feedResources": SMALL_REQUEST["resources"]}
    apply_template(RELEASE, bucket=bucket, replicas=2, feeds=feeds, **small)
    system.await_rollout(API)
    replicas, writers = pods(system, "skylight"), pods(system, "skylight-feed")
    assert (len(replicas), len(writers)) == (2, 2)
    headers = {"Authorization": f"Bearer {installation.token()}"}
    seen = dict.fromkeys(VESSELS, 0)

    def ask(replica, method, path, **body):
        with reach(system, f"pod/{replica['metadata']['name']}", API_PORT) as url:
            options = {"headers": headers, "timeout": 60, "trust_env": False, "json": body or None}
            return httpx.request(method, url + path, **options).raise_for_status().json()

    def search(replica, mmsi, **more):
        return ask(replica, "POST", "/v1/tracks/search", mmsi=[str(mmsi)], **more)

    def counts(replica):
        """No replica may ever show less than any has shown."""
        for mmsi in VESSELS:
            count = search(replica, mmsi, limit=1)["count"]
            assert count >= seen[mmsi]
            seen[mmsi] = count
        return dict(seen)

    async def both_feeds_add_more(replica):
        before = counts(replica)
        await eventually(lambda: all(n > before[mmsi] + 3 for mmsi, n in counts(replica).items()))

    async def kill(pod):
        """Kills its process, and waits until the next one has started."""
        name = f"pod/{pod['metadata']['name']}"
        killed = container_id(system.get(name))
        cluster.kill_container(killed)

        def is_back():
            now = system.get(name)
            return container_of(now)["ready"] and container_id(now) != killed

        await eventually(is_back)

    await both_feeds_add_more(replicas[0])
    for number, (victim, other) in enumerate([replicas, replicas[::-1]]):
        await kill(writers[number])
        await both_feeds_add_more(victim)

        first = search(victim, VESSELS[0], limit=2)
        ask(victim, "POST", "/v1/watchlists/add", name=f"List {number}", mmsi=[str(VESSELS[0])])
        await kill(victim)
        await both_feeds_add_more(other)
        rest = search(other, VESSELS[0], limit=10_000, cursor=first["next"])
        assert seconds_of(first) + seconds_of(rest) == list(range(first["count"]))

    system("exec", f"deployment/{provider}", "--", "touch", str(nmea_server.STOP))

    def all_that_was_sent():
        sent = dict(map(json.loads, system("logs", f"deployment/{provider}").splitlines()))
        return all(counts(each) == sent for each in replicas) and sent

    sent = await eventually(all_that_was_sent)
    read = system("exec", f"deployment/{API}", "--", "python", "-c", READ_ROWS)
    expected = [[mmsi, nmea_server.START + n] for mmsi in VESSELS for n in range(sent[mmsi])]
    assert json.loads(read) == [expected, len(expected)]
    for each in replicas:
        lists = ask(each, "GET", "/v1/watchlists")["items"]
        assert sorted(each["name"] for each in lists) == ["List 0", "List 1"]
