"""Writes results as JSON, as JUnit XML and as a page. The agent's text in them is untrusted."""

import re
from pathlib import Path
from xml.etree import ElementTree

import jinja2

from mothership.evals import gate
from mothership.evals.results import Results

LATEST = ("results.json", "junit.xml", "report.html")
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write(results: Results, baseline: Results | None, folder: Path) -> None:
    """Write the `LATEST` files, and a copy of the JSON with the start time in its name."""
    text = results.model_dump_json(indent=1)
    comparison = gate.compare(results, baseline)
    page = _templates.get_template("report.html").render(
        results=results, baseline=baseline, comparison=comparison
    )
    files = dict(zip(LATEST, (text, junit(results), page), strict=True))
    files[f"results-{results.started_at:%Y%m%dT%H%M%SZ}.json"] = text
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")


def junit(results: Results) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name=results.subject.agent,
        timestamp=results.started_at.isoformat(),
        tests=str(len(results.scenarios)),
        errors=str(sum(bool(each.faults) for each in results.scenarios)),
        failures=str(sum(not each.passed and not each.faults for each in results.scenarios)),
    )
    for outcome in results.scenarios:
        seconds = f"{sum(trial.seconds for trial in outcome.trials):.3f}"
        about = {"classname": results.subject.agent, "name": outcome.name, "time": seconds}
        case = ElementTree.SubElement(suite, "testcase", about)
        if not outcome.passed:
            kind = "error" if outcome.faults else "failure"
            problem = ElementTree.SubElement(case, kind, message=outcome.problems[0])
            problem.text = "\n".join(outcome.problems)
    if results.caveat:
        ElementTree.SubElement(suite, "system-out").text = results.caveat
    return NOT_XML.sub("\N{REPLACEMENT CHARACTER}", ElementTree.tostring(suite, "unicode"))
