"""A second upstream gives receipts, and an agent that knows nothing of it can cite them."""

import json
import re

import pytest

from agents.ranger import collar_service
from mothership.embedded.issuer import AUDIENCE
from tests.maritime.support import serving_in_thread, serving_issuer
from tests.support.model import call, say
from tests.support.processes import ROOT
from tests.support.rig import open_rig, shared_issuer

GUIDE = (ROOT / "docs/authors/receipts.md").read_text()
(COMMAND,) = re.findall(r"^python - <<'PY'\n.*?^PY$", GUIDE, re.DOTALL | re.MULTILINE)
ANSWER = "The sample has [2](receipt:r1#animals) animals. One has [{}](receipt:r1#fixes.1) fixes."


@pytest.fixture
async def broker(tmp_path):
    with serving_issuer() as jwks_url:
        app = collar_service.create_app(
            collar_service.SAMPLE, issuer=shared_issuer().url, audience=AUDIENCE, jwks_url=jwks_url
        )
        with serving_in_thread(app) as url:
            upstream = {"name": "collars", "url": url, "paths": ["/v1/animals"]}
            database = f"sqlite:///{tmp_path}/rig.db"
            async with open_rig(tmp_path, database, upstreams=[upstream]) as rig:
                yield await rig.broker()


async def test_the_guides_command_shows_a_receipt_against_which_the_answer_is_checked(broker):
    animal = "made-up-elephant"
    fixes = collar_service.SAMPLE.read_text().count(animal) - 1  # One is an impossible jump.
    marker = await broker.model.script(
        call("shell", command=COMMAND), say(ANSWER.format(fixes + 1)), say(ANSWER.format(fixes))
    )

    async with broker.talk() as talk:
        run = await talk.ask(marker)

    (printed,) = run.results
    assert printed["exit_code"] == 0, printed
    (receipt,) = run.custom("receipt")
    assert json.loads(printed["output"].splitlines()[0]) == receipt
    assert (receipt["upstream"], receipt["warnings"][0]) == ("collars", collar_service.MADE_UP)
    checks = [check["figures"] for check in run.custom("check")]
    assert [[(each["verdict"], each["label"]) for each in figures] for figures in checks] == [
        [("verified", "Animals with fixes"), (verdict, f"Fixes: {animal}")]
        for verdict in ("unsupported", "verified")
    ]
    first, *_ = await broker.model.requests(marker)
    assert "(receipt:ID#NAME)" in first.body["system"][-1]["text"]
