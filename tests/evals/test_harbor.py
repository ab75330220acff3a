"""`mothership eval export`, and the real `harbor run` on what it writes."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import tomllib
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from mothership.evals.results import Results
from tests.support.model import call, fail, say
from tests.support.processes import MODEL_KEY, ROOT, Embedded, clean_environment

HARBOR = ROOT / ".venv" / "harbor" / "bin"
JUDGED = {"name": "tone", "judge": "It is brief."}
CHECKS = """
from mothership.evals import Check

class Broken(Check):
    async def examine(self, scene):
        return 1 / 0
"""


def matches(pattern, **fields):
    return {"name": pattern, "check": {"answer_matches": {"pattern": pattern}}, **fields}


@dataclass(frozen=True)
class Project:
    folder: Path
    mothership: Callable

    def write(self, **scenarios):
        (self.folder / "evals" / "scenarios").mkdir(parents=True, exist_ok=True)
        (self.folder / "evals" / "checks.py").write_text(CHECKS)
        for name, fields in scenarios.items():
            document = {"description": name, "author": "Model-written", "criteria": [JUDGED]}
            path = self.folder / "evals" / "scenarios" / f"{name}.yaml"
            path.write_text(yaml.safe_dump(document | fields))

    def run(self, *command, **variables):
        environment = clean_environment(HOME=str(self.folder)) | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def export(self, *flags):
        return self.mothership("eval", "export", "--evals=evals", "--out=my export", *flags)

    def gate(self, *arguments):
        done = self.mothership("eval", "gate", *arguments)
        return done.returncode, done.stderr

    @property
    def tasks(self):
        return self.folder / "my export" / "tasks"

    @property
    def job(self):
        return self.folder / "my export" / "jobs" / "job"

    def trials(self):
        """Harbor's own record of each."""
        found = (json.loads(path.read_text()) for path in self.job.glob("*/result.json"))
        return sorted(found, key=lambda trial: trial["task_name"])

    def means(self):
        (group,) = json.loads((self.job / "result.json").read_text())["stats"]["evals"].values()
        return group["metrics"][0]


@dataclass(frozen=True)
class Bench(Project):
    instance: Embedded

    @property
    def variables(self):
        return {
            "MOTHERSHIP_MODEL_URL": self.instance.model.url,
            "MOTHERSHIP_MODEL_KEY": MODEL_KEY,
            "MOTHERSHIP_STATE": str(self.instance.state),
        }

    async def cue(self, *replies):
        await self.instance.model.cast(text := f"cue-{uuid.uuid4().hex}", *replies)
        return text

    def harbor(self, printed, *flags, **variables):
        """Runs the command that the export printed, which may reach only the test's servers."""
        assert (HARBOR / "harbor").exists(), "Install Harbor first: make harbor"
        (watch := self.folder / "watch").mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("harbor_watch.py"), watch / "sitecustomize.py")
        (log := watch / "log").write_text("")
        ours = {e.removeprefix("http://") for e in (self.instance.url, self.instance.outside_url)}
        done = self.run(
            *("env", *shlex.split(printed), "--job-name=job", *flags),
            PATH=f"{HARBOR}:{os.environ['PATH']}",
            PYTHONPATH=str(watch),
            WATCH_ALLOWED=" ".join(ours),
            WATCH_LOG=str(log),
            **self.variables | variables,
        )
        done.contacted = set(log.read_text().split())
        assert done.contacted <= ours
        return done


@pytest.fixture
def project(tmp_path, mothership):
    return Project(tmp_path, mothership)


@pytest.fixture
async def bench(tmp_path, mothership, embedded_as_user):
    await embedded_as_user.model.judge(0.5)
    return Bench(tmp_path, mothership, embedded_as_user)


@pytest.mark.harbor
async def test_harbor_gives_the_rewards_of_eval_run_and_the_gate_decides_alike(bench):
    corrected = say("At 15:50."), say("At 14:05.")
    looks = await bench.cue(call("shell", command="cat tide.txt"), *corrected)
    thanks, away = await bench.cue(say("De nada.")), await bench.cue(fail(529))
    bench.write(
        crashed={"turns": [thanks, away]},
        critical={
            "turns": [thanks],
            "criteria": [matches("nada", weight=9), matches("source", critical=True)],
        },
        low={"turns": [thanks]},
        tide={
            "turns": [looks, f"¡Gracias, ${{nonce}}!\r\n{thanks}"],
            "files": {"tide.txt": "14:05"},
            "criteria": [matches("14:05", weight=2), matches("nada", turn=2), JUDGED],
        },
        unscored={
            "turns": [thanks],
            "criteria": [matches("nada", weight=4), {"name": "x", "check": "broken"}],
        },
    )
    url = bench.instance.url
    own = ("eval", "run", "--evals=evals", "--out=own", f"--url={url}", "--repeats=2")
    bench.mothership(*own, **bench.variables)

    done = bench.harbor(bench.export().stdout, "--n-attempts=2", f"--agent-kwarg=url={url}")

    assert (done.returncode, len(done.contacted)) == (0, 2), done.stdout + done.stderr
    assert ("1 of 5 scenarios passed" in done.stderr, "no measure" in done.stderr) == (True, True)
    results = Results.read(bench.folder / "own")
    rewards = [each["verifier_result"]["rewards"] for each in bench.trials()]
    assert [(each["reward"], each["passed"]) for each in rewards] == [
        (trial.score, trial.reaches(outcome.threshold))
        for outcome in results.scenarios
        for trial in outcome.trials
    ]
    assert rewards[::2] == [
        {"reward": 0, "passed": 0, "criterion/tone": 0},
        {"reward": 0.9, "passed": 0, "criterion/nada": 1, "criterion/source": 0},
        {"reward": 0.5, "passed": 0, "criterion/tone": 0.5},
        {"reward": 0.875, "passed": 1}
        | {"criterion/14:05": 1, "criterion/nada": 1, "criterion/tone": 0.5},
        {"reward": 0.8, "passed": 0, "criterion/nada": 1, "criterion/x": 0},
    ]
    assert bench.means()["reward"] == pytest.approx(results.score)
    assert bench.means()["passed"] == statistics.fmean(e.passed for e in results.scenarios)
    code, objections = bench.gate(bench.job)
    assert (code, objections) == bench.gate("own")
    assert (code, "The gate is closed" in objections) == (1, True)
    junit = ElementTree.parse(bench.job / "junit.xml").getroot()
    assert (junit.get("errors"), junit.get("failures")) == ("2", "2")
    assert "De nada." in (bench.job / "report.html").read_text()
    check_trajectories(bench, looks)


def check_trajectories(bench, question):
    paths = sorted(bench.job.glob("*/agent/trajectory.json"))
    validate = (
        "import sys; from harbor.models.trajectories import Trajectory\n"
        "for path in sys.argv[1:]: Trajectory.model_validate_json(open(path).read())"
    )
    offline = {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    validated = bench.run(HARBOR / "python", "-c", validate, *paths, **offline)
    assert (validated.returncode, len(paths)) == (0, 10), validated.stderr
    crashed, _, _, tide, _ = (json.loads(path.read_text()) for path in paths[::2])
    assert "model_overloaded" in crashed["steps"][-1]["message"]
    asked, called, withdrawn, _, answered, _, last = tide["steps"]
    sources = " ".join(each["source"] for each in tide["steps"])
    assert sources == "user agent agent system agent user agent"
    assert withdrawn["message"] == "At 15:50."
    assert withdrawn["extra"] == {"withdrawn": "unsupported", "unsupported": ["15:50"]}
    assert [e["message"] for e in (asked, answered, last)] == [question, "At 14:05.", "De nada."]
    assert called["tool_calls"][0]["arguments"] == {"command": "cat tide.txt"}
    assert "14:05" in called["observation"]["results"][0]["content"]
    tokens = tide["final_metrics"]
    assert tokens["total_prompt_tokens"] > tokens["total_completion_tokens"] > 0


@pytest.mark.harbor
async def test_a_passing_job_opens_the_gate_and_keeps_its_trials_when_resumed(bench):
    bench.write(good={"turns": [await bench.cue(say("Soon."))], "threshold": 0.5})
    printed = bench.export().stdout
    client, secret = bench.instance.register_client({"sub": "robot"})
    deployed = {
        "MOTHERSHIP_URL": bench.instance.url,
        "MOTHERSHIP_STATE": "elsewhere",
        "MOTHERSHIP_EVAL_TOKEN_URL": f"{bench.instance.outside_url}/issuer/token",
        "MOTHERSHIP_EVAL_CLIENTS": json.dumps({"user": {"id": client, "secret": secret}}),
    }

    for _ in range(2):
        done = bench.harbor(printed, **deployed)
        assert (done.returncode, len(bench.trials())) == (0, 1), done.stdout + done.stderr
        assert bench.gate(bench.job)[0] == 0

    written = b"".join(path.read_bytes() for path in bench.job.rglob("*") if path.is_file())
    assert (secret.encode() in written, MODEL_KEY.encode() in written) == (False, False)
    other = bench.harbor(printed, **deployed, MOTHERSHIP_JUDGE_MODEL="other")
    assert (other.returncode, "Name a new job" in other.stderr) == (1, True)


@pytest.mark.harbor
async def test_a_dropped_task_is_missing_and_one_that_harbor_times_out_has_crashed(bench):
    slow = await bench.cue(call("shell", command="sleep 60"), say("Late."))
    bench.write(dropped={"turns": [slow]}, slow={"turns": [slow]})
    printed = bench.export().stdout
    (bench.tasks / "dropped" / "tests" / "test.sh").unlink()
    job = json.loads((config := bench.tasks.with_name("job.json")).read_text())
    job["agents"][0]["override_timeout_sec"] = 3
    config.write_text(json.dumps(job))

    done = bench.harbor(printed)

    assert (done.returncode, bench.means()["reward"]) == (0, 0), done.stdout + done.stderr
    code, objections = bench.gate(bench.job)
    assert (code, "dropped: 1 of 1 trials are missing." in objections) == (1, True)
    assert "slow: The trial crashed: AgentTimeoutError" in objections


@pytest.mark.harbor
async def test_a_stale_task_is_refused_and_without_the_plugin_counts_as_zero(bench):
    scenario = {"turns": [await bench.cue(say("Soon."))], "threshold": 0.5}
    bench.write(changed=scenario, same=scenario)
    printed = bench.export().stdout
    bench.write(changed=scenario | {"criteria": [JUDGED | {"judge": "It is kind."}]})

    refused = bench.harbor(printed)
    assert (refused.returncode, bench.trials()) == (1, [])
    assert "The task changed does not match a scenario" in refused.stderr

    bench.harbor(printed.replace("--plugin mothership", ""))
    assert bench.trials()[0]["exception_info"]["exception_type"] == "StaleTask"
    assert bench.means()["reward"] == 0.25


def test_a_task_fails_under_another_verifier(project):
    description = 'A "ship" \N{SHIP} \\ \x7f\n[agent]'
    project.write(one={"turns": ["Hi"], "description": description})
    project.export()

    done = project.run(project.tasks / "one" / "tests" / "test.sh")

    assert (done.returncode, "Only Mothership's verifier" in done.stderr) == (1, True)
    config = tomllib.loads((project.tasks / "one" / "task.toml").read_text())
    assert config["metadata"]["description"] == description


def test_an_export_replaces_only_an_earlier_export(project):
    project.write(one={"turns": ["Hi"]}, two={"turns": ["Hi"]})
    project.export()
    project.export("--only=t*")
    assert [path.name for path in project.tasks.iterdir()] == ["two"]

    project.tasks.with_name("job.json").write_text("{}")
    refused = project.export()

    assert (refused.returncode, "neither empty nor an earlier" in refused.stderr) == (1, True)
    assert [path.name for path in project.tasks.iterdir()] == ["two"]


def test_a_malformed_scenario_exports_nothing(project):
    project.write(one={"turns": []})
    done = project.export()
    assert (done.returncode, "one.yaml: turns" in done.stderr) == (1, True)
    assert not project.tasks.parent.exists()
