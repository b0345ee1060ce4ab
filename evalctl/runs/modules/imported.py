"""A module of the project, with all that its import depended on."""

import gc
import operator
import os
import sys
from asyncio import AbstractEventLoop
from collections.abc import Iterable, Iterator
from itertools import islice
from logging import Logger
from pathlib import Path
from types import CodeType, FrameType, ModuleType

from evalctl.files.formats.python_imports import imported_names, module_files

_MOST_OBJECTS = 20_000
# With one of these a module can import what its statements do not name.
_DYNAMIC_IMPORTS = {"import_module", "__import__", "modules"}


class ImportedModule:
    """A module that a run imported.

    It `is_reusable` once it has been seen to run to its end, unless it uses a module that the invoker
    imported, which may have been patched or reloaded in any way. `changes_path` is about `sys.path`.
    """

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.is_reusable = self.changes_path = False
        # Dotted names, of modules or of what is taken from them.
        self.imports: set[str] = set()
        self._names_used: set[str] = set()
        self._files: dict[str, tuple[int, ...] | None] = {}
        self._as_imported: list[object] = []
        self._borrowed: dict[tuple[str, str | None], object] = {}

    @classmethod
    def unwatched(cls, module: ModuleType) -> "ImportedModule":
        """One that another loader imported. It is reusable only if it has no source, as a bare folder."""
        imported, file = cls(module), getattr(module, "__file__", None) or ""
        imported.is_reusable = isinstance(module, ModuleType) and not file.endswith(".py")
        return imported

    def run(self, file: str, roots: Iterable[Path]) -> None:
        """Compiles the source, since cached bytecode misses an edit of the same size within the second."""
        self.note_file(file)
        source, name = Path(file).read_bytes(), self.module.__name__
        code, path = compile(source, file, "exec", dont_inherit=True), list(sys.path)
        self._names_used = set(_names_in(code))
        place = name.replace(".", "/") + ("/__init__.py" if hasattr(self.module, "__path__") else ".py")
        names = list(imported_names(source, place))
        self.imports |= {".".join(steps) for steps in names}
        self.note_absent(names, roots)
        exec(code, vars(self.module))
        self.is_reusable, self.changes_path = True, sys.path != path
        self._as_imported = _objects_held(self.module)

    def note_file(self, path: str) -> None:
        if path not in self._files:
            self._files[path] = _stamp(path)

    def note_absent(self, names: list[list[str]], roots: Iterable[Path]) -> None:
        """A file that appears under one of these names would be imported in place of another, or of none."""
        for candidate in {root / each for root in roots for steps in names for each in module_files(steps)}:
            if not os.path.isfile(candidate):
                self._files.setdefault(str(candidate), None)

    def note_borrowed(self) -> None:
        """Remember what it uses of the modules that stay imported, so that a patch of one is noticed."""
        self._borrowed = {
            (name, attribute): _current(name, attribute)
            for name in self.imports_with_parents & sys.modules.keys()
            for attribute in (None, *self._names_used)
            if _current(name, attribute) is not None
        }

    @property
    def imports_with_parents(self) -> set[str]:
        steps = (name.split(".") for name in self.imports)
        return {".".join(each[:length]) for each in steps for length in range(1, len(each) + 1)}

    def imports_any(self, names: set[str]) -> bool:
        """A module counts as importing its parents, and `import a` as importing all that lies below `a`."""
        if self._names_used & _DYNAMIC_IMPORTS or self.imports_with_parents & names:
            return bool(names)
        below = tuple(f"{name}." for name in self.imports)
        return any(name.startswith(below) or self.module.__name__.startswith(f"{name}.") for name in names)

    def is_stale(self) -> bool:
        """Whether it is out of date in itself, whatever became of the project's other modules."""
        return (
            not self.is_reusable
            or any(_stamp(path) != stamp for path, stamp in self._files.items())
            or any(_current(*place) is not value for place, value in self._borrowed.items())
            # A client that made a connection is bound to its run's event loop, which has closed.
            or any(issubclass(type(each), AbstractEventLoop) for each in self._as_imported)
        )

    def was_altered(self) -> bool:
        """Whether it holds something else than when its import ended, as a cache or a registry does."""
        then, now = self._as_imported, _objects_held(self.module)
        return len(then) != len(now) or not all(map(operator.is_, then, now))

    @property
    def is_large(self) -> bool:
        """Whether it holds so much that `was_altered` cannot see all of it."""
        return len(self._as_imported) > _MOST_OBJECTS


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (this runs for each file that the agent opens)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _current(module: str, attribute: str | None) -> object:
    found = sys.modules.get(module)
    return found if attribute is None else getattr(found, "__dict__", {}).get(attribute)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _objects_held(module: ModuleType) -> list[object]:
    """What can be reached from a module without entering another, the nearest first and up to a limit."""
    held = [
        value
        for name, value in list(vars(module).items())
        if not name.startswith("__") and not issubclass(type(value), ModuleType)
    ]
    entered: set[int] = set()
    for each in islice(held, _MOST_OBJECTS):  # It grows as it is read.
        if id(each) not in entered and _belongs_to(module, each):
            entered.add(id(each))
            held += gc.get_referents(each)
    return held


def _belongs_to(module: ModuleType, value: object) -> bool:
    """`isinstance` would wake a lazy proxy. A logger leads to every other logger of the process."""
    if issubclass(type(value), type):
        return vars(value).get("__module__") == module.__name__
    is_namespace = type(value) is dict and "__spec__" in value
    return not (is_namespace or issubclass(type(value), ModuleType | FrameType | Logger | AbstractEventLoop))
