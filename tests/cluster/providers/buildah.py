"""Builds images for the native node, on a machine that may be unable to pull any."""

import hashlib
import os
import shutil
import ssl
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tests.cluster.providers.building import Recipe, build_by_content
from tests.cluster.providers.host import CACHE, EQUIPMENT, announce, call, complaint, locked
from tests.cluster.providers.tools import install_conda_packages

BUILDAH = (
    "buildah",
    f"--root={CACHE / 'images'}",
    f"--runroot={CACHE / 'images-run'}",
    "--storage-driver=overlay",
    "--storage-opt=overlay.skip_mount_home=true",
)
BUILD_OPTIONS = ("--isolation=chroot", "--format=docker", "--pull-never")

IMAGES = EQUIPMENT / "images"
BASE_PACKAGES = "python3,python3-venv,python3-pip,python-is-python3,ca-certificates,netbase,tzdata"
OLDEST_NODE = "nodejs=18.20.5"  # The oldest that the page's build supports.
OPENCLAW_NODE = "nodejs=24.16.0"
PIP_CERT_IN_BASE = "/etc/ssl/pip.crt"


def build(recipe: Recipe, name: str) -> str:
    """Builds on the stand-in base image, with pip trusting what the host's pip trusts."""
    options = [*BUILD_OPTIONS, "--layers"]
    if bundle := os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile:
        options.append(f"--volume={bundle}:{PIP_CERT_IN_BASE}:ro")
    arguments = {"BASE_IMAGE": base_image(), **recipe.build_args}
    if recipe.target == "openclaw":
        arguments["NODE_IMAGE"] = _node_image(OPENCLAW_NODE)
    elif "ARG NODE_IMAGE" in recipe.dockerfile.read_text():
        arguments["NODE_IMAGE"] = _node_image(OLDEST_NODE)
    recipe = replace(recipe, build_args=arguments)
    return build_by_content(BUILDAH, recipe, f"localhost/{name}", options)


def base_image() -> str:
    """Builds a stand-in for the official slim Python image from Debian's packages."""
    dockerfile = IMAGES / "base.Dockerfile"
    recipe = hashlib.sha256(dockerfile.read_bytes() + BASE_PACKAGES.encode()).hexdigest()
    return _build_once(dockerfile, f"localhost/python-stand-in:{recipe[:16]}", _bootstrap_debian)


def pause_image() -> str:
    """Builds the image that holds a pod's namespaces open. node.sh knows it by this name."""
    dockerfile = IMAGES / "pause.Dockerfile"
    return _build_once(dockerfile, "localhost/pause:1", _copy_catatonit)


def _node_image(package: str) -> str:
    """Builds a stand-in for the official Node.js image from a conda-forge package."""

    def install_node(context: Path) -> None:
        install_conda_packages(context / "node", "--relocate-prefix=/usr/local", package)

    dockerfile, base = IMAGES / "node.Dockerfile", base_image()
    recipe = hashlib.sha256(f"{dockerfile.read_text()}{base}{package}".encode()).hexdigest()
    reference = f"localhost/node-stand-in:{recipe[:16]}"
    return _build_once(dockerfile, reference, install_node, f"--build-arg=BASE_IMAGE={base}")


def _build_once(
    dockerfile: Path, reference: str, fill_context: Callable[[Path], None], *options: str
) -> str:
    with locked(dockerfile.name):
        if complaint(*BUILDAH, "inspect", "--type=image", reference):
            with tempfile.TemporaryDirectory() as context:
                fill_context(Path(context))
                naming = (f"--file={dockerfile}", f"--tag={reference}")
                call(*BUILDAH, "build", *BUILD_OPTIONS, *options, *naming, context)
    return reference


def _bootstrap_debian(context: Path) -> None:
    announce("making a base image with mmdebstrap, which takes a minute the first time")
    contents = ("--variant=apt", f"--include={BASE_PACKAGES}")
    no_syncing = "--dpkgopt=force-unsafe-io"  # As in the official image.
    call("mmdebstrap", *contents, no_syncing, "bookworm", context / "debian.tar")


def _copy_catatonit(context: Path) -> None:
    shutil.copy("/usr/bin/catatonit", context)
