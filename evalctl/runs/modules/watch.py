"""Sees a run import the project's modules, and sees which files their code reads."""

import os
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from evalctl.runs.modules.imported import ImportedModule

_READS = ("open", "os.listdir", "os.scandir")
_watches: "list[ImportWatch]" = []


class ImportWatch:
    """A finder that adds to `modules` each module of the project as it is imported.

    The project is the working directory, the folder of an agent's file, and what is added to `sys.path`.
    `hidden` are the invoker's modules that made way for the project's, and must be put back after the run.
    """

    def __init__(self, modules: dict[str, ImportedModule]) -> None:
        self.modules = modules
        self.folders, self._path, self._known = {Path.cwd()}, list(sys.path), set(sys.modules)
        self.hidden: dict[str, ModuleType] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        _watches.append(self)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            _watches.remove(self)

    @property
    def roots(self) -> set[Path]:
        return self.folders | {Path(folder).absolute() for folder in sys.path if folder not in self._path}

    def is_new(self, name: str) -> bool:
        """Whether this module is the project's, in a package that was not imported before the run."""
        top = name.partition(".")[0]
        return top not in self._known and self._is_in_project(getattr(sys.modules.get(top), "__spec__", None))

    def is_invokers(self, name: str) -> bool:
        """Whether this module is the project's, and was imported before the run."""
        return name in self._known and self._is_in_project(getattr(sys.modules.get(name), "__spec__", None))

    def hide(self, packages: Container[str]) -> None:
        """Take what the invoker imported under these top-level names out of `sys.modules`."""
        for name in [name for name in self._known if name.partition(".")[0] in packages]:
            self._known.remove(name)
            if name in sys.modules:
                self.hidden[name] = sys.modules.pop(name)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        is_source = spec is not None and type(spec.loader) is SourceFileLoader
        if spec and is_source and (self.is_new(name) if "." in name else self._is_in_project(spec)):
            spec.loader = _WatchedLoader(name, str(spec.origin))
        return spec

    def run(self, module: ModuleType, file: str) -> None:
        _hear_reads()
        for importer in self.running(sys._getframe(), through_imports=True):
            importer.imports.add(module.__name__)
        self.modules[module.__name__] = imported = ImportedModule(module)
        imported.run(file, self.roots)

    def running(self, frame: FrameType | None, *, through_imports: bool) -> Iterator[ImportedModule]:
        """The project's modules that have code on the stack."""
        while frame and (through_imports or not frame.f_code.co_filename.startswith("<frozen importlib._b")):
            if imported := self.modules.get(frame.f_globals.get("__name__", "")):
                yield imported
            frame = frame.f_back

    def _is_in_project(self, spec: ModuleSpec | None) -> bool:
        if spec is None or "." in spec.name:
            return False
        places, names = spec.submodule_search_locations or [spec.origin or ""], (spec.name, f"{spec.name}.py")
        return any(
            place.name in names and place.absolute().parent in self.roots for place in map(Path, places)
        )


class _WatchedLoader(SourceFileLoader):
    """Loads a module of the project by way of the watch, if a run is still going."""

    def exec_module(self, module: ModuleType) -> None:
        if _watches:
            _watches[-1].run(module, self.path)
        else:
            super().exec_module(module)


def claim_for_project(folders: Iterable[Path], packages: Iterable[str]) -> None:
    """For the run that is going, `folders` are the project's, and `packages` are to be imported anew."""
    if _watches:
        _watches[-1].folders.update(folders)
        _watches[-1].hide(set(packages))


def import_file(name: str, file: Path) -> ModuleType:
    """A file as the module `name`. It is run from its source, unless an earlier run's module was kept."""
    watch = _watches[-1] if _watches else None
    if watch:
        watch.folders.add(file.parent)
        if (kept := watch.modules.get(name)) and kept.is_reusable:
            return kept.module
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    if watch:
        watch.run(module, str(file))
    else:
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


@cache
def _hear_reads() -> None:
    """A prompt that a module read from a file is as much a part of it as its code."""
    sys.addaudithook(_note_read)


def _note_read(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _READS or not _watches or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        return
    with suppress(TypeError, OSError, IndexError):  # What a hook raises would fail the read itself.
        for reader in _watches[-1].running(sys._getframe(), through_imports=False):
            reader.note_file(str(Path(os.fsdecode(arguments[0] or ".")).absolute()))
