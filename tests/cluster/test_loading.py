"""The chart's ways to get files into the maritime API."""

import contextlib
import json
import uuid

import httpx
import pytest

from tests.cluster.installing import API_PORT, ISSUER, NAMESPACE, RELEASE
from tests.cluster.reaching import reach
from tests.cluster.releases import SMALL_REQUEST
from tests.cluster.waiting import eventually

pytestmark = pytest.mark.cluster

MMSI = 351999123
POSITIONS = f"""\
mmsi,time,lon,lat,sog,cog
{MMSI},2024-03-01T00:00:00Z,-80.0,6.0,9.0,90
{MMSI},2024-03-01T00:10:00Z,-79.975,6.0,9.0,90
{MMSI},2024-03-01T00:20:00Z,-79.95,6.0,9.0,90
"""
NEXT_LEAP_DAY = "0 0 29 2 *"


async def run_now(system, cron_job):
    """The job belongs to the CronJob, and is deleted with it."""
    job = f"test-{uuid.uuid4().hex[:12]}"
    system("create", "job", job, f"--from=cronjob/{cron_job}")

    def ended():
        status = system.get(f"job/{job}")["status"]
        return status if status.keys() & {"succeeded", "failed"} else None

    assert "succeeded" in await eventually(ended, 180), system("logs", f"job/{job}")


async def positions_seen(talk):
    search = f"skylight tracks search --mmsi {MMSI} --from 2024-03-01 --to 2024-03-01"
    await talk.output(f"{search} --out track.json")
    result = json.loads(await talk.client.read_file(talk.id, "track.json"))
    return [record["lon"] for record in result["records"]]


async def test_a_scheduled_load_reaches_its_organisation_alone(
    installation, system, create, apply_template, converse
):
    organisation = {"org": f"org-{uuid.uuid4().hex}"}
    request = {"audience": "mothership", "scope": "maritime load"}
    client, secret = installation.register_client(
        organisation | {"roles": ["skylight-loader"]}, **request
    )
    files = create(system, "v1", "ConfigMap", data={"patrol.csv": POSITIONS})
    load = request | {
        "schedule": NEXT_LEAP_DAY,
        "owner": f"org:{organisation['org']}",
        "files": ["/import"],
        "volume": {"configMap": {"name": files}},
        "tokenUrl": f"{ISSUER}/token",
        "clientId": client,
        "existingSecret": {
            "name": create(system, "v1", "Secret", stringData={"secret": secret}),
            "key": "secret",
        },
    }
    api = f"http://{RELEASE}-skylight.{NAMESPACE}.svc:{API_PORT}"
    created = apply_template(RELEASE, enabled=False, externalUrl=api, loads={files: load})

    await run_now(system, created["CronJob"])

    assert await positions_seen(await converse(claims=organisation)) == [-80.0, -79.975, -79.95]
    assert await positions_seen(await converse(claims={"org": "another"})) == []


async def test_not_even_a_loaders_sandbox_reaches_loads_or_accounts(converse):
    talk = await converse(claims={"roles": ["skylight-loader", "skylight-public-loader"]})
    assert (await talk.request("GET", "/upstreams/skylight/v1/areas"))[0] == 200
    for path in ("/v1/loads", "/v1/account"):
        status, body = await talk.request("GET", f"/upstreams/skylight{path}")
        assert (status, "allows only" in body) == (403, True)


@pytest.fixture
def default_api(system, add_volume, apply_template):
    """A second maritime API, with the chart's default store. Returns its name."""
    add_volume()
    name = apply_template("mothership-store", **SMALL_REQUEST)["Deployment"]
    system.await_rollout(name)
    return name


@pytest.mark.independent
async def test_the_default_store_starts_empty_takes_a_load_by_hand_and_keeps_it(
    installation, system, default_api
):
    async def search():
        """None while the Service does not yet lead to a pod."""
        with reach(system, f"service/{default_api}", API_PORT) as url:
            async with installation.http(installation.token()) as http:
                with contextlib.suppress(httpx.TransportError):
                    answer = await http.post(f"{url}/v1/tracks/search", json={}, timeout=5)
                    return answer.raise_for_status().json()

    assert (await eventually(search))["count"] == 0
    load = "cat >/tmp/ais.csv && skylight-api load --db /data --public /tmp/ais.csv"
    system("exec", "-i", f"deployment/{default_api}", "--", "sh", "-c", load, stdin=POSITIONS)
    assert (await eventually(search))["count"] == 3
    system("rollout", "restart", f"deployment/{default_api}")
    system.await_rollout(default_api)
    assert (await eventually(search))["count"] == 3
