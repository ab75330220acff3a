"""The part of an image build that is the same for Docker and Buildah."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.cluster.providers.host import REPOSITORY, call


@dataclass(frozen=True)
class Recipe:
    dockerfile: Path
    build_args: Mapping[str, str]
    target: str | None = None


def build_by_content(
    builder: Sequence[str], recipe: Recipe, repository: str, options: Sequence[str] = ()
) -> str:
    """Builds an image and tags it with its id, so that no pod can run a stale one."""
    arguments = [f"--build-arg={name}={value}" for name, value in recipe.build_args.items()]
    if recipe.target:
        arguments.append(f"--target={recipe.target}")
    with tempfile.TemporaryDirectory() as scratch:
        id_file = Path(scratch, "id")
        files = (f"--file={recipe.dockerfile}", f"--iidfile={id_file}")
        call(*builder, "build", *options, *arguments, *files, REPOSITORY)
        image_id = id_file.read_text().strip()
    # Helm's --set would read a tag that happens to be all digits as a number.
    reference = f"{repository}:id-{image_id.removeprefix('sha256:')[:16]}"
    call(*builder, "tag", image_id, reference)
    return reference
