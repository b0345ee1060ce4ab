"""The files of a workspace on which an agent gets no say when its work is tested."""

import fnmatch
import posixpath
import re
import sys
from collections.abc import Iterator
from itertools import product

from evalctl.workspace.runners.command_line import words_of
from evalctl.workspace.scorers.per_test.reporting import REPORTER_MODULE
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.listing import TreeEntries, path_and_parents, with_parents
from evalctl.workspace.trees.suite_trees import SuiteTree

# fmt: off
DEFAULT_GLOBS = (
    # Tests.
    "test", "tests", "spec", "__tests__", "__mocks__", "__snapshots__", "testdata",
    "test.*", "tests.*", "test_*", "test-*", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*", "*_spec.*",
    "run_tests*", "run-tests*", "runtests*",
    # What a Python test runner reads or imports by itself.
    "conftest*", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg",
    "tox.ini", "noxfile.py", "sitecustomize*", "usercustomize*", "*.pth", "*.pyc", "__pycache__",
    ".pytest_cache", ".venv", "venv",
    # Plugins are found through package metadata, in either letter case.
    "*.[dD][iI][sS][tT]-[iI][nN][fF][oO]", "*.[eE][gG][gG]-[iI][nN][fF][oO]",
    # pytest collects nothing from a directory that looks like a virtual environment.
    "pyvenv.cfg", "conda-meta", "*/bin/[aA]ctivate", "*/bin/[aA]ctivate.*",
    # The same for JavaScript, and for make, Cargo and RSpec.
    "package.json", "node_modules", ".npmrc", ".yarnrc*", "jest.config.*", "jest.setup.*", "vitest.*",
    "vite.config.*", ".mocharc*", "babel.config.*", ".babelrc*",
    "Makefile", "makefile", "GNUmakefile", ".cargo", ".rspec",
)
# `python -m` looks in the current directory first, so a new module of such a name would take over.
_IMPORTED_BY_RUNNERS = sys.stdlib_module_names | {
    "pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "exceptiongroup", "tomli",
    "typing_extensions", "colorama", "attr", "anyio", "hypothesis", "xdist", "execnet", "coverage", "nose2",
    "tox", "nox", REPORTER_MODULE,
}
# fmt: on
# A script or a variable can put any folder on the path, so these are protected in all that are no package.
_RUNNERS = ("pytest", "_pytest", "pluggy", "unittest", REPORTER_MODULE)
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl")
_HERE = re.compile(r"^\$[{(]?(?:EVALCTL_WORKSPACE|PWD|pwd)[})]?")
_MODULE = re.compile(r"(\w+)(?:\.py|(?:\.[\w-]+)?\.so)?")


class ProtectedPaths:
    """The paths whose changes by the agent are undone before one scorer's tests run.

    A glob with no slash matches a name at any depth. A protected directory protects all that it holds.
    `python_path` is the PYTHONPATH of the case's `env`.
    """

    def __init__(
        self, entry: ScorerEntry, fixture: SuiteTree, hidden: SuiteTree | None, python_path: str = ""
    ) -> None:
        self._fixture, self._by_default = fixture.entries, entry.protect is None
        given = (*(DEFAULT_GLOBS if entry.protect is None else entry.protect), *entry.also_protect)
        globs = [glob.removeprefix("./").strip("/") for glob in given]
        globs += [glob.replace("**/", "") for glob in globs]
        self._names = _any_of([glob for glob in globs if "/" not in glob])
        self._paths = _any_of([glob for glob in globs if "/" in glob])
        self._original = {found.path for found in fixture.entries}
        self._script = _script(entry)
        hidden_files = (found.path for found in hidden.entries if found.kind == "file") if hidden else ()
        self._hidden_modules = {path.removesuffix(".py") for path in hidden_files}
        folders = {posixpath.dirname(path) for path in (*self._hidden_modules, self._script)}
        folders.update(_import_path(entry, python_path))
        self._import_roots = {"", *(name for name in folders if not self._is_package(name))}

    def covers(self, path: str) -> bool:
        """In a repository's own folder, `test-fix` is a branch and no test."""
        steps = path_and_parents(path)
        return any(self._matches(step) for step in steps if not self._is_only_named_in_git(step))

    def _is_only_named_in_git(self, path: str) -> bool:
        return ".git" in path.split("/")[:-1] and not self._paths.match(path)

    def to_restore(self) -> TreeEntries:
        """The fixture's protected entries, with the directories that lead to them."""
        needed = with_parents(found.path for found in self._fixture if self.covers(found.path))
        return tuple(found for found in self._fixture if found.path in needed)

    def _matches(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._names.match(name) or self._paths.match(path):
            return True
        if not self._by_default:
            return False
        return path == self._script if path in self._original else self._shadows(folder, name)

    def _is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self._original

    def _shadows(self, folder: str, name: str) -> bool:
        if not (module := _MODULE.fullmatch(name)):
            return False
        if posixpath.join(folder, module[1]) in self._hidden_modules:
            return True
        if module[1] in _RUNNERS and folder in self._original and not self._is_package(folder):
            return True
        is_imported = module[1] in _IMPORTED_BY_RUNNERS or module[1].startswith("pytest_")
        return is_imported and folder in self._import_roots


def _any_of(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


def _import_path(entry: ScorerEntry, inherited: str) -> Iterator[str]:
    """The folders of the command's PYTHONPATH, from the workspace and from those that it enters."""
    line = " ".join(words_of(entry))
    entered = ["", *re.findall(r"\bcd ([^\s;&|]+)", line)]
    named = [part for value in re.findall(r"\bPYTHONPATH=([^\s;&|]*)", line) for part in value.split(":")]
    for start, folder in product(entered, ["", *named, *inherited.split(":")]):
        yield posixpath.normpath(posixpath.join(*(_HERE.sub(".", part) for part in (start, folder))))


def _script(entry: ScorerEntry) -> str:
    """The file that the test command runs, as in `./check.sh` or `python check.py`."""
    program, *arguments = words_of(entry) or [""]
    if _INTERPRETER.fullmatch(posixpath.basename(program)):
        program = next((word for word in arguments if word in ("-m", "-c") or word[:1] != "-"), "")
    return posixpath.normpath(program.removeprefix("$EVALCTL_WORKSPACE/"))
