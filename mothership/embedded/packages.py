"""Installs the Python packages that an agent's sandbox or service needs and this environment lacks.

They go into a folder of their own, so the environment that Mothership runs in is never changed.
"""

import hashlib
import json
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import Distribution, requires
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mothership.errors import SetupError

Installed = Mapping[str, Distribution]

OWN_NAME = "mothership"
"""Mothership is on no package index. Whatever has this name there is somebody else's."""


def site_folders() -> list[Path]:
    """Return the folders that hold this environment's packages. Every sandbox sees them."""
    candidates = {*site.getsitepackages(), site.getusersitepackages()}
    return [Path(path) for path in sys.path if path in candidates]


def provide(requirements: Sequence[str], cache: Path) -> Path | None:
    """Return a folder in `cache` with the missing packages, or None if none is missing.

    The folder is reused until the environment changes, and is then replaced.
    """
    installed = installed_in(site_folders())
    missing = [line for line in expand(requirements) if not is_satisfied(line, installed)]
    if not missing:
        return None
    constraints = _constraints(missing, installed)
    prefix = f"packages-{_digest(requirements)}-"
    target = cache / f"{prefix}{_digest([*missing, *constraints, sys.version])}"
    if not target.exists():
        outdated = list(cache.glob(f"{prefix}*"))
        _install(missing, constraints, target)
        for folder in outdated:
            shutil.rmtree(folder)
    return target


def expand(requirements: Iterable[str]) -> Iterator[str]:
    """Replace `mothership[EXTRA]` with what this installation lists for that extra."""
    for line in requirements:
        requirement = parse(line)
        if requirement is None or canonicalize_name(requirement.name) != OWN_NAME:
            yield line
        elif _applies(requirement, extras=()):
            for dependency in map(Requirement, requires(OWN_NAME) or []):
                if dependency.marker and _applies(dependency, requirement.extras):
                    dependency.marker = None
                    yield str(dependency)


def installed_in(folders: Iterable[Path]) -> Installed:
    """Return the packages in these folders, by name.

    An editable install does not count, because a sandbox cannot see its source. The name is taken
    from the folder, NAME-VERSION.dist-info, since parsing every package's metadata is slow.
    """
    found: dict[str, Distribution] = {}
    for folder in folders:
        for metadata in (*folder.glob("*.dist-info/METADATA"), *folder.glob("*.egg-info/PKG-INFO")):
            distribution = Distribution.at(metadata.parent)
            origin = json.loads(distribution.read_text("direct_url.json") or "{}")
            if not origin.get("dir_info", {}).get("editable"):
                name = metadata.parent.stem.partition("-")[0]
                found.setdefault(canonicalize_name(name), distribution)
    return found


def is_satisfied(line: str, installed: Installed) -> bool:
    """Tell whether a requirement is installed, with all that it and its extras depend on."""
    requirement = parse(line)
    if requirement is None:
        return False
    waiting = [requirement] if _applies(requirement, extras=()) else []
    seen = set(waiting)
    while waiting:
        wanted = waiting.pop()
        found = installed.get(canonicalize_name(wanted.name))
        if not found or wanted.url or not wanted.specifier.contains(found.version):
            return False
        dependencies = filter(None, map(parse, found.requires or []))
        needed = {each for each in dependencies if _applies(each, wanted.extras)}
        waiting += needed - seen
        seen |= needed
    return True


def parse(line: str) -> Requirement | None:
    """Parse a requirement. Return None for a line that only pip understands, such as a path."""
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None


def _applies(requirement: Requirement, extras: Iterable[str]) -> bool:
    marker = requirement.marker
    return marker is None or any(marker.evaluate({"extra": extra}) for extra in ("", *extras))


def _constraints(missing: Sequence[str], installed: Installed) -> list[str]:
    """Pin each installed package, unless it is one of those to install.

    The new folder comes first on the import path, so a dependency in another version would hide
    the environment's. No version of OWN_NAME is allowed, so pip cannot fetch it as a dependency.
    """
    replaced = {canonicalize_name(each.name) for each in map(parse, missing) if each}
    kept = sorted(installed.keys() - replaced - {OWN_NAME})
    return [f"{OWN_NAME}<0", *(f"{name}=={installed[name].version}" for name in kept)]


def _digest(lines: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:12]


def _install(requirements: Sequence[str], constraints: Sequence[str], target: Path) -> None:
    """Run pip. `target` appears only when it is complete, so an interrupted run leaves nothing."""
    print("Installing the agent's packages:", ", ".join(requirements), file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", f"--target={staging}/packages"]
        for option, lines in {"requirement": requirements, "constraint": constraints}.items():
            Path(staging, option).write_text("\n".join(lines))
            pip.append(f"--{option}={staging}/{option}")
        if subprocess.run(pip, umask=0o022).returncode:
            raise SetupError("The packages in agent.yaml cannot be installed; pip says why.")
        if not target.exists():  # `mothership erase` and `mothership dev` may both be installing.
            Path(staging, "packages").rename(target)
