"""Measures the check of figures: how many wrong ones it stops, and how many right ones.

    python -m benchmarks.wrong_figures [--seed N] [--answers FILE]

The conversations are generated, in the shape of Shippy's. Each trial makes one figure of a right
answer wrong. No trial is left out, not even where the wrong figure happens to be another value of
the conversation, which an uncited figure's verdict cannot show.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mothership.figures import CheckedFigure, Evidence, check
from mothership.receipts import StoredReceipt

FAULTS = ("off by one", "digits swapped", "scaled", "misquoted", "from a warning", "invented")
CONVERSATIONS = 100

QUESTIONS = {
    "en": "How many fishing events were there in the reserve last month, and by which vessels?",
    "es": "¿Cuántos eventos de pesca hubo en la reserva el mes pasado, y de qué buques?",
}
ANSWERS = {
    "en": "There were **{count} apparent fishing events** from 1 to 31 December 2026, by {vessels} "
    "vessels, for {hours} hours in all.\n\n"
    "| Vessel | MMSI | Events | Hours |\n| --- | --- | --- | --- |\n"
    "| FISHER A1 | {mmsi_1} | {count_1} | {hours_1} |\n\n"
    "It was last heard at latitude {lat_1}, longitude {lon_1}.",
    "es": "Hubo **{count} eventos de pesca aparente** del 1 al 31 de diciembre de 2026, de "
    "{vessels} buques y {hours} horas en total.\n\n"
    "1. FISHER A1 (MMSI {mmsi_1}): {count_1} eventos y {hours_1} horas.\n"
    "2. Su última posición fue latitud {lat_1}, longitud {lon_1}.",
}

Value = int | float | str


@dataclass
class Conversation:
    language: str
    evidence: Evidence = field(default_factory=Evidence)
    figures: dict[str, Value] = field(default_factory=dict)
    """Those of the answer to the last question, by their names in its receipt."""
    values: list[Value] = field(default_factory=list)
    """All that the results hold."""
    in_warning: int = 0

    def answer(self, figures: dict[str, Value], cited: bool) -> str:
        receipt = f"r{len(self.evidence.receipts)}"
        written = {}
        for name, value in figures.items():
            text = _write(value, self.language)
            link = f"[{text}](receipt:{receipt}#{name})"
            written[name.replace(".", "_")] = link if cited else text
        return ANSWERS[self.language].format(**written)


@dataclass(frozen=True)
class Trial:
    fault: str
    cited: bool
    stopped: bool
    is_another_value: bool
    """Whether the wrong figure is, or is a rounding of, some value of the conversation."""


def conversation(draw: random.Random) -> Conversation:
    """Make one of one to four questions, each with a result and its receipt."""
    made = Conversation(draw.choice(["en", "es"]))
    for _ in range(draw.randint(1, 4)):
        made.evidence.add_question(QUESTIONS[made.language])
        _add_result(made, draw)
    return made


def _add_result(made: Conversation, draw: random.Random) -> None:
    most_events = draw.choice([5, 30, 400])
    records = []
    for _ in range(draw.randint(2, 8)):
        count = draw.randint(1, most_events)
        records.append(
            {
                "mmsi": str(draw.randint(201_000_000, 775_999_999)),
                "count": count,
                "hours": round(count * draw.uniform(1, 9), 2),
                "lat": round(draw.uniform(2, 12), 4),
                "lon": round(draw.uniform(-92, -77), 4),
            }
        )
    total = {
        "count": sum(record["count"] for record in records),
        "vessels": len(records),
        "hours": round(sum(record["hours"] for record in records), 2),
    }
    made.in_warning = draw.randint(40, 300)
    warning = (
        f"Positions were heard in only {draw.randint(2, 30)} of the {made.in_warning} one-degree "
        "squares that the area touches."
    )
    period = {"start": "2026-12-01T00:00:00Z", "end": "2026-12-31T23:59:59.999999Z"}
    summary = {"total": total, "from": period["start"], "to": period["end"]}
    summary |= {"warnings": [warning], "records": records}
    made.evidence.add_result(json.dumps({"exit_code": 0, "output": json.dumps(summary)}))
    receipt = {
        "id": f"r{len(made.evidence.receipts) + 1}",
        "upstream": "maritime",
        "title": "Fishing events",
        "figures": {name: {"label": name, "value": value} for name, value in total.items()},
        "table": {
            "columns": [{"name": name, "label": name} for name in records[0]],
            "rows": [list(record.values()) for record in records],
        },
        "period": period,
        "warnings": [warning],
    }
    made.evidence.add_receipt(StoredReceipt.model_validate(receipt))
    made.figures = total | {f"{name}.1": value for name, value in records[0].items()}
    made.values += [value for record in (total, *records) for value in record.values()]


def _write(value: Value, language: str) -> str:
    if isinstance(value, str):
        return value
    english = f"{value:,}"
    return english if language == "en" else english.translate(str.maketrans(",.", ".,"))


def _wrong(fault: str, right: Value, made: Conversation, draw: random.Random) -> Value | None:
    """Return a wrong value, or None if the fault cannot change this one, as a swap cannot 7."""
    number = int(right) if isinstance(right, str) else right
    if fault == "off by one":
        wrong = number + draw.choice([-1, 1])
    elif fault == "digits swapped":
        text = str(number)
        swaps = [
            text[:at] + text[at + 1] + text[at] + text[at + 2 :]
            for at in range(len(text) - 1)
            if text[at : at + 2].isdecimal() and text[at] != text[at + 1]
        ]
        wrong = type(number)(draw.choice(swaps or [text]))
    elif fault == "scaled":
        wrong = number * draw.choice([10, 100, 1000, *([0.1] if isinstance(right, float) else [])])
    elif fault == "misquoted":
        return draw.choice([value for value in made.values if value != right])
    elif fault == "from a warning":
        return made.in_warning if made.in_warning != right else None
    else:
        wrong = type(number)(number * draw.choice([draw.uniform(0.3, 0.8), draw.uniform(1.3, 6)]))
    wrong = round(wrong, len(str(right).partition(".")[2]) + (fault == "scaled"))
    if wrong == number:
        return None
    return str(wrong) if isinstance(right, str) else wrong


def trials(seed: int, conversations: int = CONVERSATIONS) -> Iterator[Trial]:
    """Apply each fault to each figure of each conversation's answer, cited and not."""
    draw = random.Random(seed)
    for _ in range(conversations):
        made = conversation(draw)
        for cited in (True, False):
            alarms = check(made.answer(made.figures, cited), made.evidence).unsupported
            if alarms:  # Or stopping the wrong answers would prove nothing.
                raise AssertionError(f"A right answer was not accepted: {alarms}")
        for name, right in made.figures.items():
            for fault in FAULTS:
                wrong = _wrong(fault, right, made, draw)
                if wrong is None:
                    continue
                for cited in (True, False):
                    result = check(made.answer(made.figures | {name: wrong}, cited), made.evidence)
                    stopped = [f.text for f in result.unsupported] == [_write(wrong, made.language)]
                    yield Trial(fault, cited, stopped, _is_among(wrong, made.values))


def _is_among(wrong: Value, values: list[Value]) -> bool:
    decimals = len(str(wrong).partition(".")[2])
    return any(abs(float(value) - float(wrong)) <= 0.5 * 10**-decimals for value in values)


def _messages(answers: Path) -> Iterator[tuple[str, Evidence]]:
    """Yield each answer of a file that has a conversation on each line, with its evidence."""
    for line in answers.read_text().splitlines():
        evidence = Evidence()
        for turn in json.loads(line)["turns"]:
            evidence.add_question(turn["question"])
            for call in turn["calls"]:
                evidence.add_result(call["result"])
            for message in turn["messages"]:
                yield message, evidence


def right_figures(answers: Path) -> Iterator[CheckedFigure]:
    for message, evidence in _messages(answers):
        yield from check(message, evidence).figures


def trials_in(answers: Path) -> Iterator[bool]:
    """Change each whole number of those answers by one, and tenfold. Yield if that was stopped."""
    for message, evidence in _messages(answers):
        for figure in check(message, evidence).figures:
            if figure.text.isdecimal():
                right = int(figure.text)
                for wrong in {right - 1, right + 1, right * 10} - {right}:
                    changed = f"{message[: figure.start]}{wrong}{message[figure.end :]}"
                    yield any(f.start == figure.start for f in check(changed, evidence).unsupported)


def _share(some: list[Trial]) -> str:
    stopped = sum(trial.stopped for trial in some)
    return f"{stopped} of {len(some)} ({stopped / len(some):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--answers", type=Path, help="right answers, as JSON Lines")
    arguments = parser.parse_args()

    done = list(trials(arguments.seed))
    rows = {fault: [trial for trial in done if trial.fault == fault] for fault in FAULTS}
    rows |= {
        "all": done,
        "all but the misquoted": [t for t in done if t.fault != "misquoted"],
        "those that are no other value": [t for t in done if not t.is_another_value],
    }
    print(f"{'Wrong figures stopped':32}{'cited':>24}{'uncited':>24}")
    for name, some in rows.items():
        cited, uncited = ([t for t in some if t.cited is wanted] for wanted in (True, False))
        print(f"{name:32}{_share(cited):>24}{_share(uncited):>24}")

    if arguments.answers:
        figures = list(right_figures(arguments.answers))
        print("\nRight figures:", dict(Counter(figure.verdict for figure in figures)))
        print("Unsupported:", [f.text for f in figures if f.verdict == "unsupported"])
        stopped = list(trials_in(arguments.answers))
        print(f"Wrong figures stopped in those answers: {sum(stopped)} of {len(stopped)}")


if __name__ == "__main__":
    main()
