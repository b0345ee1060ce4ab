"""Importing a suite's Python files.

They run from the very bytes that were hashed and snapshotted, under a package name of their own. So two
suites can each have a `tools.py`, and no `__pycache__` is written.
"""

import builtins
import importlib
import os
import posixpath
import sys
import threading
from collections.abc import Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_INSTALLING = threading.Lock()


class SuiteModules(MetaPathFinder, Loader):
    """The modules of one folder. `sources` holds their content by path from `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.sources: dict[str, bytes] = {}
        self._package = f"_evalctl_suite_{os.urandom(6).hex()}"

    def load(self, file: str) -> ModuleType:
        with _INSTALLING:
            if self not in sys.meta_path:
                sys.meta_path.insert(0, self)
        return importlib.import_module(f"{self._package}.{file.removesuffix('.py')}")

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != self._package:
            return None
        stem = name.replace(".", "/")
        for file, is_package in ((f"{stem}/__init__.py", True), (f"{stem}.py", False)):
            if file in self.sources:
                return ModuleSpec(fullname, self, origin=file, is_package=is_package)
        return ModuleSpec(fullname, self, is_package=True) if not name or self._has(stem) else None

    def exec_module(self, module: ModuleType) -> None:
        file = module.__spec__.origin if module.__spec__ else None
        if file is not None:
            path = str(self.folder / file)
            vars(module).update(__file__=path, __builtins__=vars(builtins) | {"__import__": self._import})
            exec(compile(self.sources[file], path, "exec", dont_inherit=True), vars(module))

    def _has(self, stem: str) -> bool:
        return any(file == f"{stem}.py" or file.startswith(stem + posixpath.sep) for file in self.sources)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._has(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]
