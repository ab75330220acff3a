"""Shortens a runtime's start-up by importing only the parts of the `anthropic` SDK that it uses.

`import anthropic` loads about 3,800 modules, because each package's `__init__.py` re-exports all
that lies below it: every beta type, and a client for every cloud. The native harness needs a tenth
of them. After `install`, such a package imports a name when it is first asked for it (PEP 562),
and the types that the SDK imports but never instantiates for this harness are empty classes.
"""

import ast
import importlib
import importlib.metadata
import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import GenericAlias, ModuleType
from typing import Any

SDK = "anthropic"
TESTED_VERSION = "2.25.0"
"""The SDK has import cycles, so the order of its imports matters. Other versions load as usual."""
UNUSED_TYPES = re.compile(rf"{SDK}\.types\.(.*_params?|beta\.(?!.*_error).*)")
"""Modules of two kinds: requests' types, which are only annotations, and the responses of
`client.beta`, which the harness does not call. Any request may raise a beta error, so those stay.
"""


def install() -> None:
    """Make the SDK's packages lazy in this process. Call it before anything imports the SDK."""
    if importlib.metadata.version(SDK) == TESTED_VERSION:
        sys.meta_path.insert(0, LazyPackageFinder())
        # The SDK imports this optional transport if it is installed, as it is in embedded mode.
        sys.modules["aiohttp"] = None  # type: ignore[assignment]


class LazyPackageFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != SDK:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = LazyPackageLoader(name, spec.origin)
        elif spec and UNUSED_TYPES.fullmatch(name):
            spec.loader = EmptyTypesLoader()
        elif spec and spec.origin and name == f"{SDK}._error_classes":
            spec.loader = LazyErrorsLoader(name, spec.origin)
        return spec


class LazyErrorsLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Put off the module, which imports a class for every error code, until a request fails."""
        run_module = super().exec_module

        def make_status_error(*arguments: Any, **options: Any) -> Any:
            if module.make_status_error is make_status_error:
                run_module(module)  # Its own function replaces this one.
            return module.make_status_error(*arguments, **options)

        vars(module)["make_status_error"] = make_status_error


class EmptyTypesLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        """Answer each public name with an empty class, instead of running the module."""

        @cache
        def empty_class(name: str) -> type:
            if name.startswith("_"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return type(name, (), {"__class_getitem__": classmethod(GenericAlias)})

        vars(module)["__getattr__"] = empty_class


class LazyPackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Note where each re-exported name comes from, instead of running `__init__.py`."""
        sources: dict[str, tuple[str, str]] = {}
        for statement in ast.parse(self.get_data(self.path)).body:
            match statement:
                case ast.ImportFrom(module=str(source), names=names) if names[0].name != "*":
                    for each in names:
                        sources[each.asname or each.name] = (
                            "." * statement.level + source,
                            each.name,
                        )
                case ast.Assign(targets=[ast.Name("__all__")]):
                    pass
                case ast.AnnAssign(target=ast.Name(alias)) if alias.startswith("Beta"):
                    pass  # An older name of a beta type.
                # The rest of the top package only sets up debug logging and the clouds' clients.
                # Any other package that does more than re-export is run as usual.
                case _ if self.name != SDK:
                    super().exec_module(module)
                    return

        def import_on_demand(name: str) -> object:
            if name not in sources:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            source, original = sources[name]
            return getattr(importlib.import_module(source, self.name), original)

        vars(module)["__getattr__"] = import_on_demand
