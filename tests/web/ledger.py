"""An upstream that answers with whichever receipts a test gives it."""

import json
import shlex

from fastapi import FastAPI, Request, Response

from mothership.receipts import RESPONSE_HEADER
from tests.support.model import call

ORDERS = {
    "title": "Orders by port",
    "figures": {
        "count": {"label": "Orders shipped", "value": 1284},
        "late": {"label": "Late orders", "value": 17},
        "wait": {"label": "Longest wait", "value": 62.25, "unit": "hours"},
    },
    "table": {
        "columns": [{"name": "port", "label": "Port"}, {"name": "orders", "label": "Orders"}],
        "rows": [["Balboa", 911], ["Manta", 306]],
        "complete": False,
    },
    "period": {
        "start": "2024-03-01T00:00:00-05:00",
        "end": "2024-03-31T23:59:59.999999-05:00",
        "timezone": "America/Panama",
    },
    "boundaries": ["The Pacific coast"],
    "filters": ["Paid orders"],
    "sources": ["The <b>ledger</b>"],
    "warnings": ["This is synthetic data."],
    "cutoff": "2024-04-02T06:30:00Z",
    "link": "https://example.invalid/orders",
    "translations": {
        "es": {
            "Orders by port": "Pedidos por puerto",
            "Orders": "Pedidos",
            "Longest wait": "Mayor espera",
            "hours": "horas",
            "This is synthetic data.": "Son datos sintéticos.",
        }
    },
}
FETCH = """\
import http.client, json, os, sys
gateway = http.client.HTTPConnection(os.environ["MOTHERSHIP_GATEWAY_URL"].split("/")[2])
key = {"x-api-key": os.environ["MOTHERSHIP_SANDBOX_TOKEN"]}
for receipt in json.loads(sys.argv[1]):
    gateway.request("POST", "/upstreams/ledger/receipt", json.dumps(receipt), key)
    gateway.getresponse().read()
"""


def create_app():
    app = FastAPI(openapi_url=None)

    @app.post("/receipt")
    async def repeat(request: Request):
        return Response(headers={RESPONSE_HEADER: (await request.body()).decode()})

    return app


def upstream(url):
    return {"name": "ledger", "url": url, "methods": ["POST"], "paths": ["/receipt"]}


def fetch(*receipts):
    """The model's reply that gets these receipts stored. Its command prints nothing."""
    return call("shell", command=shlex.join(["python", "-c", FETCH, json.dumps(receipts)]))
