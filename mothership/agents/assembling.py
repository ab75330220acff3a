"""Writes what a sandbox finds in /agent, for the image and for embedded mode alike."""

import py_compile
import shutil
from pathlib import Path

from agent_runtime import protocol
from mothership.agents.folders import Agent
from mothership.errors import SetupError

# With -I, nothing comes from the workspace or from PYTHONPATH. What `pip install` has added lies
# under sys.prefix and is left out too, so a command always runs with the packages it came with.
LAUNCHER = """\
#!{python}/bin/python -I
import runpy
import sys

sys.path[:] = [{libraries!r}, *(path for path in sys.path if not path.startswith(sys.prefix))]
runpy.run_module({package!r}, run_name="__main__")
"""


def assemble(agent: Agent, destination: Path) -> None:
    """Write the agent's prompt, skills, commands and requirements, readable by every user."""
    for part in ("skills", "bin", "lib"):
        (destination / part).mkdir(parents=True)
    shutil.copyfile(agent.soul, destination / "SOUL.md")
    for skill in agent.skills:
        shutil.copytree(skill, destination / "skills" / skill.name)
    for package in set(agent.commands.values()):
        _copy_compiled(package, destination / "lib")
    for name, package in agent.commands.items():
        _write_launcher(destination / "bin" / name, package.name)
    if agent.state_check:
        shutil.copyfile(agent.state_check, destination / "lib" / "state-check.py")
    _write_lines(destination / "requirements.txt", agent.packages)
    _write_lines(destination / "prompt-skills.txt", agent.prompt_skills)
    for path in (destination, *destination.rglob("*")):
        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


def _copy_compiled(package: Path, libraries: Path) -> None:
    """Copy a command's package and compile it, since a sandbox cannot cache bytecode there."""
    copy = libraries / package.name
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__", "*.pyc"))
    for source in sorted(copy.rglob("*.py")):
        try:
            py_compile.compile(
                str(source),
                dfile=str(Path(protocol.LIBRARIES_DIR, source.relative_to(libraries))),
                doraise=True,
                # An image need not keep the time stamps that the default mode compares.
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            )
        except py_compile.PyCompileError as error:
            original = package / source.relative_to(copy)
            raise SetupError(f"{original} is not valid Python: {error.exc_value}") from None


def _write_launcher(path: Path, package: str) -> None:
    places = {"python": protocol.PYTHON_DIR, "libraries": protocol.LIBRARIES_DIR}
    path.write_text(LAUNCHER.format(package=package, **places))
    path.chmod(0o755)
