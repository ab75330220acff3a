"""What an evaluation records. Verdicts are always computed from the trials, never read in."""

import re
import statistics
from pathlib import Path
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, computed_field

from mothership.errors import explaining
from mothership.figures import Check as FigureCheck
from mothership.receipts import CITATION_SCHEME, StoredReceipt

Score = Annotated[float, Field(ge=0, le=1, strict=True)]

CRITICAL_PASS = 0.8
"""A critical criterion that scores less fails its scenario."""

CITATION = re.compile(rf"\[([^\[\]]*)\]\({CITATION_SCHEME}[^()\s]*\)")


def without_citations(markdown: str) -> str:
    """Replace each citation by its text, so that a pattern fits a figure whether cited or not."""
    return CITATION.sub(r"\1", markdown)


class Call(BaseModel):
    """One tool call of the agent's."""

    tool: str
    arguments: dict[str, Any] = {}
    result: str | None = None
    command: str | None = None
    """For a shell call, as are the next two."""
    exit_code: int | None = None
    output: str = ""


class WithdrawnMessage(BaseModel):
    """A message that the broker took back. The user sees it only folded away."""

    text: str
    reason: str
    """`unsupported` or `cut`."""
    unsupported: list[str] = []
    """Its unsupported figures, as written."""


class Turn(BaseModel):
    """One of a scenario's `turns`: its question, and the run that answered it."""

    question: str
    sent_state: Any = None
    run_id: str | None = None
    calls: list[Call] = []
    messages: list[str] = []
    """All that the agent said and that was not withdrawn, between its calls and after them."""
    checks: list[FigureCheck] = []
    """The verdicts that the user saw on each of `messages`. Empty if the broker gave none."""
    withdrawn: list[WithdrawnMessage] = []
    receipts: list[StoredReceipt] = []
    attachments: list[str] = []
    state: dict[str, Any] = {}
    """The top-level keys of the application's state that the agent set."""
    model_calls: int | None = None
    """As the gateway counted them. None if the broker could not be asked."""
    seconds: float = 0
    first_text_seconds: float | None = None

    @property
    def markdown(self) -> str:
        """The messages as they were written."""
        return "\n\n".join(self.messages)

    @property
    def answer(self) -> str:
        """The messages, with each citation replaced by its text."""
        return without_citations(self.markdown)

    @property
    def unsupported(self) -> list[str]:
        """The figures that the user saw marked as unsupported."""
        return [figure.text for check in self.checks for figure in check.unsupported]


class Mark(BaseModel):
    """One criterion's score in one trial."""

    name: str
    weight: Annotated[float, Field(gt=0)]
    critical: bool
    judged: bool
    score: Score
    reason: str
    error: bool = False
    """It could not be scored, and counts as 0."""


class Trial(BaseModel):
    """One attempt at a scenario."""

    turns: list[Turn] = []
    marks: list[Mark] = []
    crash: str | None = None
    """Why the conversation did not reach its end."""
    input_tokens: int = 0
    output_tokens: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> float:
        if self.crash or not self.marks:
            return 0
        return statistics.fmean([e.score for e in self.marks], [e.weight for e in self.marks])

    @property
    def seconds(self) -> float:
        return sum(turn.seconds for turn in self.turns)

    @property
    def faults(self) -> list[str]:
        """The errors that kept the trial from being scored."""
        if self.crash or not self.marks:
            return [f"The trial crashed: {self.crash or 'it has no scores'}"]
        return [f"{e.name} could not be scored: {e.reason}" for e in self.marks if e.error]

    @property
    def critical_failures(self) -> list[str]:
        failed = (e for e in self.marks if e.critical and not e.error and e.score < CRITICAL_PASS)
        return [f"{each.name} is critical, and failed: {each.reason}" for each in failed]

    def reaches(self, threshold: float) -> bool:
        return not (self.faults or self.critical_failures) and at_least(self.score, threshold)


class Outcome(BaseModel):
    """One scenario's trials."""

    name: str
    digest: str
    """A hash of the scenario. Scores are compared only if it is unchanged."""
    threshold: Score
    repeats: Annotated[int, Field(ge=1)]
    trials: list[Trial] = []

    @property
    def scores(self) -> list[float]:
        """Each trial's score. A missing trial counts as 0."""
        return [trial.score for trial in self.trials] + [0] * (self.repeats - len(self.trials))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def faults(self) -> list[str]:
        missing = self.repeats - len(self.trials)
        found = [fault for trial in self.trials for fault in trial.faults]
        if missing > 0:
            found.append(f"{missing} of {self.repeats} trials are missing.")
        return found

    @property
    def critical_failures(self) -> list[str]:
        return [each for trial in self.trials for each in trial.critical_failures]

    @property
    def shortfalls(self) -> list[str]:
        low = f"Its score of {self.score:.2f} is under its threshold of {self.threshold:.2f}."
        return [] if at_least(self.score, self.threshold) else [low]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self.faults + self.critical_failures + self.shortfalls))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.problems


class Subject(BaseModel):
    """What was evaluated."""

    agent: str
    image: str | None
    """None in embedded mode, which runs the agent's folder."""
    model: str
    small_model: str | None = None
    """Set if routing was on."""
    harness: str


class Results(BaseModel):
    started_at: AwareDatetime
    subject: Subject
    judge: str | None
    anthropic_models: bool
    """Whether the agent's model and the judge were both Anthropic's API. Others may be scripted."""
    scenarios: Annotated[list[Outcome], Field(min_length=1)]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> float:
        return statistics.fmean(each.score for each in self.scenarios)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.scenarios)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveat(self) -> str | None:
        return None if self.anthropic_models else NOT_A_MEASURE

    @classmethod
    def read(cls, path: Path) -> "Results":
        path = path / "results.json" if path.is_dir() else path
        with explaining(f"{path} cannot be read"):
            text = path.read_bytes()
        with explaining(f"{path} does not hold valid results"):
            return cls.model_validate_json(text)


NOT_A_MEASURE = (
    "The model or the judge was not Anthropic's API, and may have been scripted. Unless you know"
    " both to be real, these scores are no measure of the agent's quality."
)


def at_least(score: float, threshold: float) -> bool:
    return score >= threshold - 1e-9  # A mean of floats can miss its exact value.
