"""Builds the web page into the wheel."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PageHook(BuildHookInterface[Any]):
    """Builds the page in a temporary copy of web/, so that the source tree stays untouched."""

    _scratch: str | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = Path(self.root, "web")
        # `make page` builds it for a checkout, and Dockerfile.broker in a stage of its own.
        if version == "editable" or not source.exists():
            return
        if not shutil.which("npm"):
            self.app.abort("Building Mothership's web page needs Node.js 18 or later, with npm.")
        self._scratch = tempfile.mkdtemp(prefix="mothership-page-")
        web, page = Path(self._scratch, "web"), Path(self._scratch, "page")
        shutil.copytree(source, web, ignore=shutil.ignore_patterns("node_modules"))
        subprocess.run(["npm", "ci", "--omit=dev"], cwd=web, check=True)
        subprocess.run(["npm", "run", "build", "--", page], cwd=web, check=True)
        build_data["force_include"][str(page)] = "mothership/page"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch)
