"""Reads and validates the YAML files of an agent's folder, collecting every problem in them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from mothership.errors import SetupError

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Document = dict[str, Any]


class Problems:
    """Collects error messages, so that they can be reported together. Each starts with its file."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        self._lines.append(line)

    def attempt(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Call `step`. If it raises a SetupError, record that and return None."""
        try:
            return step(*args, **kwargs)
        except SetupError as error:
            self.add(str(error))
            return None

    def raise_any(self) -> None:
        if self._lines:
            raise SetupError("\n".join(dict.fromkeys(self._lines)))


def parse(path: Path, model: type[M]) -> M:
    """Read a YAML file into a model, or raise a SetupError with a line for each problem."""
    problems = Problems()
    parsed = validate(load(path, problems), model, path, problems)
    problems.raise_any()
    assert parsed is not None
    return parsed


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8. Save it with that encoding.") from None


def load(path: Path, problems: Problems) -> Document | None:
    """Read a YAML mapping. A repeated key is a problem, and a date stays text."""
    try:
        return from_yaml(path.read_bytes(), path, problems)
    except OSError as error:
        problems.add(f"{path} cannot be read: {error.strerror}.")
        return None


def from_yaml(source: str | bytes, path: Path, problems: Problems) -> Document | None:
    try:
        loader = _Loader(source)
        document = loader.get_single_data() or {}
    except (yaml.YAMLError, ValueError) as error:  # Such as `!!int x`.
        problems.add(f"{path} is not valid YAML: {_in_one_line(error)}")
        return None
    for key in loader.repeated:
        problems.add(f"{path}: {key.value}: given again on line {key.start_mark.line + 1}.")
    if not isinstance(document, dict):
        problems.add(f"{path}: it must be a mapping of fields.")
        return None
    return document


def validate(document: Document | None, model: type[M], path: Path, problems: Problems) -> M | None:
    """Convert a document to a model, or record each invalid field and return None."""
    try:
        return None if document is None else model.model_validate(document)
    except ValidationError as error:
        for each in error.errors():
            field = ".".join(map(str, each["loc"]))
            problems.add(f"{path}: {field}: {each['msg']}." if field else f"{path}: {each['msg']}.")
        return None


def valid_part(path: Path, model: type[M], problems: Problems) -> M:
    """Read a file's valid fields into a model whose fields are all optional. Report the others."""
    fields = (load(path, problems) or {}).items()
    return model.model_validate(
        {name: value for name, value in fields if validate({name: value}, model, path, problems)}
    )


class _Loader(yaml.SafeLoader):
    """Records repeated keys, which PyYAML would silently accept, and leaves dates as text."""

    def __init__(self, source: str | bytes) -> None:
        super().__init__(source)
        self.repeated: list[yaml.ScalarNode] = []

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        first = {key.value: key for key in reversed(keys)}
        self.repeated += [key for key in keys if key is not first[key.value]]
        return node


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _in_one_line(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}."
    return " ".join(str(error).split())
