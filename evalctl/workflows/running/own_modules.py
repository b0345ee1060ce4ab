"""For a process that makes several runs: each sees the project's code as it is then."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path

from evalctl.runs.modules.imported import ImportedModule
from evalctl.runs.modules.watch import ImportWatch


class ProjectModules:
    """The project's modules that runs have imported. They are in `sys.modules` only while a run is going.

    Otherwise `v2/agent.py` would get the `prompts` that `v1/agent.py` had imported from beside itself, and
    a notebook would grade the old code of an agent that has been edited.
    """

    def __init__(self) -> None:
        self._modules: dict[str, ImportedModule] = {}
        # `sys.path` as the last run left it, and what surrounded that run.
        self._path: list[str] = []
        self._surroundings: object = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._forget_stale()
        path, watch = list(sys.path), ImportWatch(self._modules)
        sys.path[:] = self._path or path
        sys.modules.update({name: each.module for name, each in self._modules.items()})
        try:
            with watch.watching():
                yield
        finally:
            self._put_away(watch)
            sys.modules.update(watch.hidden)
            self._path, sys.path[:] = list(sys.path), path
            self._surroundings = _surroundings()

    def _forget_stale(self) -> None:
        modules = self._modules
        taken = {name for name in modules if name.partition(".")[0] in sys.modules}  # By the invoker, since.
        stale = taken | {name for name, each in modules.items() if each.is_stale()}
        if stale:  # A stale module may have left its functions or its settings deep in another.
            stale |= {name for name, each in modules.items() if each.is_large}
        stale |= {name for name in modules.keys() - stale if modules[name].was_altered()}
        while more := {name for name in modules.keys() - stale if modules[name].imports_any(stale)}:
            stale |= more
        if self._surroundings != _surroundings() or any(modules[name].changes_path for name in stale):
            stale, self._path = set(modules), []
        for name in stale:
            parent, _, child = name.rpartition(".")
            if parent in modules and parent not in stale:
                vars(modules[parent].module).pop(child, None)
            del modules[name]

    def _put_away(self, watch: ImportWatch) -> None:
        for name in [name for name in list(sys.modules) if name in self._modules or watch.is_new(name)]:
            module = sys.modules.pop(name)
            if name not in self._modules or self._modules[name].module is not module:
                self._modules[name] = ImportedModule.unwatched(module)
        roots = watch.roots
        for name, each in self._modules.items():
            each.note_absent([name.split(".")], roots)
            each.is_reusable &= not any(map(watch.is_invokers, each.imports_with_parents))
            each.note_borrowed()


def own_modules() -> AbstractContextManager[None]:
    """For a run that shares no module with another."""
    return ProjectModules().in_use()


def kept_modules(*participants: object) -> AbstractContextManager[None]:
    """For a run that takes over the unchanged modules of the last one with these participants.

    Two agents share none, since either may have changed a setting in a module that both import.
    """
    return _modules_of(Path.cwd(), repr(participants)).in_use()


@lru_cache(maxsize=8)
def _modules_of(directory: Path, participants: str) -> ProjectModules:
    return ProjectModules()


def _surroundings() -> object:
    """What any module may have read while it was imported. pytest sets one variable anew for each test."""
    return list(sys.path), {**os.environ, "PYTEST_CURRENT_TEST": ""}
