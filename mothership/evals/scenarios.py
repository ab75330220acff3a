"""Reads an agent's `evals/` folder: its users, its checks and its scenarios."""

import difflib
import hashlib
import importlib.util
import inspect
import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    Field,
    JsonValue,
    RootModel,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_snake

from mothership.agents.documents import Problems, load, parse
from mothership.errors import SetupError, describe, explaining
from mothership.evals.checks import BUILT_IN, Arguments, Check, Preparation

NONCE = "${nonce}"
NONCES = re.compile(r"\$(\$\{nonce\})|\$\{nonce\}")
"""With a second `$` before it, it stands for the text `${nonce}` itself."""
DEFAULT_USER = "user"
SUFFIXES = (".yaml", ".yml")

Text = Annotated[str, Field(min_length=1, max_length=100_000, pattern=r"\S")]
A = TypeVar("A", bound=Arguments)


class Criterion(Arguments):
    name: Text
    weight: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1
    critical: bool = False
    turn: Annotated[int, Field(ge=1)] | None = None
    """The number of the turn that it is about. Without one, it is about all of them."""
    judge: Text | None = None
    """What the judge is to look for."""
    check: Check | None = None

    @field_validator("check", mode="before")
    @classmethod
    def _build(cls, given: object, info: ValidationInfo) -> Check:
        return _instance(given, Check, info)  # type: ignore[type-abstract]

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.judge is None) == (self.check is None):
            raise ValueError("give either `judge` or `check`")
        return self


class Scenario(Arguments):
    description: Text
    author: Text
    user: str = DEFAULT_USER
    prepare: list[Preparation] = Field(default_factory=list)
    files: dict[str, str] = Field(default_factory=dict)
    """Uploaded before the first turn."""
    state: JsonValue = None
    """Sent with the first turn."""
    turns: Annotated[list[Text], Field(min_length=1)]
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.8
    criteria: Annotated[list[Criterion], Field(min_length=1)]

    @field_validator("prepare", mode="before")
    @classmethod
    def _build(cls, given: object, info: ValidationInfo) -> list[Preparation]:
        steps = given if isinstance(given, list) else [given]
        return [_instance(each, Preparation, info) for each in steps]  # type: ignore[type-abstract]

    @field_validator("user")
    @classmethod
    def _known(cls, user: str, info: ValidationInfo) -> str:
        assert info.context is not None
        if user not in info.context["users"]:
            raise ValueError(f"users.yaml has only {', '.join(info.context['users'])}")
        return user

    @field_validator("criteria")
    @classmethod
    def _distinct(cls, criteria: list[Criterion], info: ValidationInfo) -> list[Criterion]:
        if len({each.name for each in criteria}) < len(criteria):
            raise ValueError("two have the same name")
        last = max(each.turn or 1 for each in criteria)
        if "turns" in info.data and last > len(info.data["turns"]):
            raise ValueError(f"there is no turn {last}")
        return criteria


class Users(RootModel[dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], dict[str, Any]]]):
    """`users.yaml`: the claims of each user that a scenario can name."""


@dataclass(frozen=True)
class Suite:
    """An agent's scenarios, with the users and the checks that they refer to."""

    users: Mapping[str, Mapping[str, Any]]
    kinds: Mapping[str, type[Arguments]]
    """The classes of checks and preparations, by their names in YAML."""
    documents: Mapping[str, str]
    """Each scenario as JSON, by name."""

    @classmethod
    def read(cls, folder: Path, only: list[str] | None = None) -> "Suite":
        """Read the scenarios whose names fit `only`. Any invalid one is an error, chosen or not."""
        paths = sorted(path for path in folder.glob("scenarios/**/*") if path.suffix in SUFFIXES)
        if not paths:
            raise SetupError(f"{folder / 'scenarios'} has no YAML files.")
        documents: dict[str, str] = {}
        suite = cls(_users(folder / "users.yaml"), _kinds(folder), documents)
        problems = Problems()
        for path in paths:
            if path.stem in documents:
                problems.add(f"{path}: another scenario has this name")
                continue
            document = load(path, problems)
            if document is None:
                continue
            try:
                documents[path.stem] = json.dumps(document, default=str, sort_keys=True)
                suite.scenario(path.stem)
            except ValidationError as error:
                problems.add(f"{path}: {describe(error)}")
            except (ValueError, TypeError) as error:
                problems.add(f"{path}: {error}")
        problems.raise_any()
        return suite._narrowed(only) if only else suite

    def scenario(self, name: str, nonce: str = "00000000") -> Scenario:
        """Build a scenario, with this nonce in place of `${nonce}`.

        Trials may share a user, so each puts a nonce of its own in the names of what it creates.
        """
        document = json.loads(with_nonce(self.documents[name], nonce))
        context = {"users": self.users, "kinds": self.kinds}
        return Scenario.model_validate({"user": next(iter(self.users))} | document, context=context)

    def digest(self, name: str) -> str:
        return hashlib.sha256(self.documents[name].encode()).hexdigest()[:16]

    @property
    def needs_judge(self) -> bool:
        scenarios = (self.scenario(name) for name in self.documents)
        return any(criterion.judge for each in scenarios for criterion in each.criteria)

    def _narrowed(self, patterns: list[str]) -> "Suite":
        for pattern in patterns:
            if not any(fnmatch(name, pattern) for name in self.documents):
                raise SetupError(f"No scenario's name fits {pattern!r}.")
        chosen = {
            name: document
            for name, document in self.documents.items()
            if any(fnmatch(name, pattern) for pattern in patterns)
        }
        return Suite(self.users, self.kinds, chosen)


def with_nonce(text: str, nonce: str) -> str:
    return NONCES.sub(lambda found: found[1] or nonce, text)


def _users(path: Path) -> dict[str, dict[str, Any]]:
    users = parse(path, Users).root if path.exists() else {}
    return users or {DEFAULT_USER: {}}


def _kinds(folder: Path) -> dict[str, type[Arguments]]:
    """Find the checks and preparations by name: `CountIsRight` is `count_is_right` in YAML."""
    found: list[object] = [*BUILT_IN]
    for path in (folder / "checks.py", folder / "checks" / "__init__.py"):
        if path.exists():
            found += vars(_import(path, folder)).values()
    return {
        to_snake(each.__name__): each
        for each in found
        if isinstance(each, type) and issubclass(each, Arguments) and not inspect.isabstract(each)
    }


def _import(path: Path, folder: Path) -> ModuleType:
    """Import an agent's checks, under a name that no other agent's checks have."""
    name = f"checks_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # This is the agent's own code, which may raise anything.
        problem = f"{folder} cannot be loaded: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError):
            problem += ". Install it in the same environment as Mothership."
        raise SetupError(problem) from None
    return module


def _instance(given: object, base: type[A], info: ValidationInfo) -> A:
    """Build a check or a preparation from its YAML: `name`, or `name: {argument: value}`."""
    assert info.context is not None
    kinds = {name: kind for name, kind in info.context["kinds"].items() if issubclass(kind, base)}
    named = {given: {}} if isinstance(given, str) else given
    if not isinstance(named, dict) or len(named) != 1:
        raise ValueError("write a name, or `name: {argument: value}`")
    ((name, arguments),) = named.items()
    if name not in kinds:
        similar = difflib.get_close_matches(name, kinds, cutoff=0)
        raise ValueError(f"there is no {name!r}; the nearest are: {', '.join(similar) or 'none'}")
    with explaining(name, ValueError):
        built: A = kinds[name].model_validate(arguments or {}, context=info.context)
    return built
