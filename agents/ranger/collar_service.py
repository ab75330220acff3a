"""Serves the measures of a collar file, with a receipt. The fixes never enter a sandbox.

From a checkout, `python -m agents.ranger.collar_service [FILE]` serves that file, or the made-up
sample, to every signed-in user. docs/authors/receipts.md connects it to an agent.
"""

import os
import sys
from collections.abc import Mapping
from datetime import UTC
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from mothership import receipts, service
from mothership.receipts import Column, Figure, Period, Receipt, Table

from .collars.__main__ import SAMPLE
from .collars.measuring import Measures, Rules, measure
from .collars.reading import Reading, read
from .collars.report import animal_warnings, describe_file

RULES = Rules(UTC, max_kmh=15, gap_hours=None, still_hours=12, still_metres=100)
LISTED = 10
"""The most animals in the table, and the most warnings. A receipt has to stay small."""
COLUMNS = [
    Column(name="animal", label="Animal"),
    Column(name="fixes", label="Fixes"),
    Column(name="km", label="Distance, at least", unit="km"),
    Column(name="still_spells", label="Still spells"),
]
MADE_UP = "This sample is MADE UP: these animals and fixes are not real."
SPANISH = {
    "Collared animals": "Animales con collar",
    "Animals with fixes": "Animales con posiciones",
    "Rows left out": "Filas descartadas",
    "Fixes": "Posiciones",
    "Distance, at least": "Distancia, como mínimo",
    "Still spells": "Periodos de inmovilidad",
    MADE_UP: "Esta muestra es INVENTADA: estos animales y posiciones no son reales.",
}


def create_app(path: Path, *, issuer: str, audience: str, jwks_url: str | None = None) -> FastAPI:
    app = service.create_app(
        "Collars",
        issuer=issuer,
        audience=audience,
        jwks_url=jwks_url,
        body_rule=lambda _: service.BodyRule(max_bytes=0),
    )

    @app.get("/v1/animals")
    def list_animals(request: Request, _: service.SignedIn) -> Response:
        reading = read(path, UTC, None, RULES.max_kmh)
        animals = {name: measure(track, RULES) for name, track in reading.tracks.items()}
        response = JSONResponse({"animals": _records(animals)})
        if service.wants_receipt(request):
            service.add_receipt(response, _receipt(path, reading, animals))
        return response

    return app


def _records(animals: Mapping[str, Measures]) -> list[dict[str, int | float | str]]:
    # A float tells the check that a figure is a measure, which an answer may round.
    return [
        {
            "animal": name,
            "fixes": len(animal.track),
            "km": round(float(animal.km), 2),
            "still_spells": len(animal.still),
        }
        for name, animal in animals.items()
    ]


def _receipt(path: Path, reading: Reading, animals: Mapping[str, Measures]) -> Receipt:
    first = min(animal.track[0].time for animal in animals.values())
    last = max(animal.track[-1].time for animal in animals.values())
    left_out = sum(map(len, reading.left_out.values()))
    rows = [
        [_printable(record["animal"]), *(record[column.name] for column in COLUMNS[1:])]
        for record in _records(animals)[:LISTED]
    ]
    warnings = [MADE_UP] if path == SAMPLE else []
    warnings += [line for line in describe_file(reading, UTC) if line.startswith("WARNING")]
    for name, animal in animals.items():
        warnings += [f"{_printable(name)}: {each}" for each in animal_warnings(animal, RULES, last)]
    if len(warnings) > LISTED:
        warnings[LISTED:] = [f"{len(warnings) - LISTED} more warnings do not fit here."]
    return Receipt(
        title="Collared animals",
        figures={
            "animals": Figure(label="Animals with fixes", value=len(animals)),
            "left_out": Figure(label="Rows left out", value=left_out),
        },
        table=Table(columns=COLUMNS, rows=rows, complete=len(rows) == len(animals)),
        period=Period(start=first, end=last, timezone="UTC"),
        sources=[_printable(path.name)],
        warnings=[_printable(each, receipts.MAX_SENTENCE_CHARS) for each in warnings],
        cutoff=last,
        translations={"es": SPANISH},
    )


def _printable(text: object, length: int = 40) -> str:
    """Make a text from the file fit a receipt, which takes no control characters."""
    return "".join(each if each.isprintable() else " " for each in str(text)[:length])


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else SAMPLE
    app = create_app(path, issuer=os.environ["OIDC_ISSUER"], audience=os.environ["OIDC_AUDIENCE"])
    service.run(app, os.environ["HOST"], int(os.environ["PORT"]))


if __name__ == "__main__":
    main()
