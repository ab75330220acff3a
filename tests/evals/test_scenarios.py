import asyncio

import pytest

from mothership.errors import SetupError
from mothership.evals.checks import TrialCache
from mothership.evals.scenarios import Suite

GOOD = """\
description: The tide
author: Model-written
turns: ["¿Cuándo es la pleamar en ${nonce}?"]
criteria:
  - name: time
    check: {answer_matches: {pattern: "14:05"}}
  - name: tone
    judge: It is brief.
"""


def read(folder, encoding="utf-8", **texts):
    (folder / "scenarios").mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / "scenarios" / f"{name}.yaml").write_text(text, encoding, newline="\r\n")
    return Suite.read(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_scenario(tmp_path, encoding):
    clean = read(tmp_path, tide=GOOD).digest("tide")
    suite = read(tmp_path, encoding, tide=GOOD)

    assert suite.digest("tide") == clean
    assert suite.scenario("tide", "abc").turns == ["¿Cuándo es la pleamar en abc?"]


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("turns:", "turn:", "turn: Extra inputs"),
        ("author: Model-written\n", "", "author: Field required"),
        (
            "turns: [",
            "threshold: 80\nturns: [",
            "threshold: Input should be less than or equal to 1",
        ),
        ("turns: [", "user: admiral\nturns: [", "user: Value error, users.yaml has only user"),
        ("turns: [", "prepare: [flood]\nturns: [", "prepare: Value error, there is no 'flood'"),
        ("answer_matches", "answer_match", "criteria.0.check: .* the nearest are: answer_matches"),
        ('"14:05"', '"("', "criteria.0.check: .*answer_matches: pattern: .*regular expression"),
        ("pattern", "patern", "criteria.0.check: .*patern: Extra inputs"),
        ("    judge: It is brief.\n", "", "criteria.1: .*either `judge` or `check`"),
        ("name: tone", "name: tone\n    weight: 0", "criteria.1.weight: .*greater than 0"),
        ("name: tone", "name: tone\n    turn: 2", "criteria: .*there is no turn 2"),
        ("name: tone", "name: time", "criteria: .*the same name"),
        ("  - name: tone", "criteria:\n  - name: tone", "criteria: given again on line 7"),
        ("turns: [", "turns: [[", "is not valid YAML: line 4"),
        (GOOD, "", "turns: Field required"),
        (GOOD, "- tide", "it must be a mapping"),
    ],
)
def test_a_malformed_scenario_is_reported_with_its_file_and_field(tmp_path, before, after, cause):
    with pytest.raises(SetupError, match=rf"bad\.yaml:? .*{cause}") as raised:
        read(tmp_path, good=GOOD, bad=GOOD.replace(before, after), worse="[]")
    assert ("worse.yaml" in str(raised.value), "good.yaml" in str(raised.value)) == (True, False)


def test_a_choice_that_fits_nothing_is_not_an_empty_success(tmp_path):
    read(tmp_path, tide=GOOD)
    with pytest.raises(SetupError, match="No scenario's name fits 'wind"):
        Suite.read(tmp_path, ["tide", "wind*"])


def test_a_package_that_the_checks_lack_is_named(tmp_path):
    (tmp_path / "checks.py").write_text("import absent")
    with pytest.raises(SetupError, match=r"No module named 'absent'\. Install it"):
        read(tmp_path, tide=GOOD)


async def test_checks_that_ask_at_once_share_one_load_but_not_its_failure():
    cache, answers = TrialCache(), [OSError(), "first", "second"]

    async def load():
        await asyncio.sleep(0)
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    asking = (cache.get("key", load) for _ in range(3))
    failed, *loaded = await asyncio.gather(*asking, return_exceptions=True)

    assert (type(failed), loaded) == (OSError, ["first", "first"])
    assert await cache.get("other", load) == "second"
