"""What the summary of `skylight` offers the model to cite."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from mothership.receipts import RESPONSE_HEADER, StoredReceipt
from tests.maritime.support import run_cli, serving_in_thread

RECEIPT = StoredReceipt(
    id="r7",
    upstream="skylight",
    title="Events by vessel",
    figures={
        "count": {"label": "Events", "value": 1234},
        "hours": {"label": "Hours", "value": 120.0, "unit": "h"},
        "lat": {"label": "Latitude", "value": -0.00005},
    },
    table={
        "columns": [{"name": name, "label": name.title()} for name in ("vessel", "id", "count")],
        "rows": [["A](x)", "003999001", 12], ["B", None, 0]],
        "complete": False,
        "caption": "Only 2 of the 40 groups",
    },
)


def summary_of(folder, command, receipt):
    """Runs the command against two pages of one record each. The first may have a receipt."""
    app = FastAPI()

    @app.post("/{path:path}")
    async def answer(request: Request):
        is_first = "cursor" not in await request.json()
        page = {"items": [{"n": 1}], "count": 2, "next": "more" if is_first else None, "query": {}}
        headers = {RESPONSE_HEADER: receipt.to_header()} if is_first and receipt else {}
        return JSONResponse(page, headers=headers)

    with serving_in_thread(app) as url:
        return run_cli(command.split(), folder, SKYLIGHT_URL=url, SKYLIGHT_TOKEN="t").summary


def test_a_receipt_only_adds_citations_to_the_summary(tmp_path):
    plain = summary_of(tmp_path, "events search", None)
    cited = summary_of(tmp_path, "events search", RECEIPT)

    assert cited == plain | {
        "receipt": "r7",
        "cite_rows_are": "Only 2 of the 40 groups",
        "cite": {
            "Events": "[1234](receipt:r7#count)",
            "Hours (h)": "[120](receipt:r7#hours)",
            "Latitude": "[-0.00005](receipt:r7#lat)",
        },
        "cite_rows": [
            ["Vessel", "Id", "Count"],
            ["A](x)", "[003999001](receipt:r7#id.1)", "[12](receipt:r7#count.1)"],
            ["B", None, "[0](receipt:r7#count.2)"],
        ],
    }
    assert plain.keys().isdisjoint({"receipt", "cite", "cite_rows"})


def test_with_a_limit_the_figure_to_cite_is_still_that_of_the_whole_result(tmp_path):
    summary = summary_of(tmp_path, "events search --limit 1", RECEIPT)

    assert (summary["count"], summary["complete"]) == (1, False)
    assert summary["cite"]["Events"] == "[1234](receipt:r7#count)"
