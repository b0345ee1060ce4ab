"""The parts of this machine that programs need in order to run: the system, and what is on a PATH."""

# Unlike pathlib, os.path answers false for a path that the invoker may not look at.
# ruff: noqa: PTH110, PTH114

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# An installation is taken in parts, since ~/.cargo and its like keep credentials beside them.
# fmt: off
_PARTS = (
    "bin", "lib", "lib64", "libexec", "include", "share", "ssl", "conf", "pyvenv.cfg", "conda-meta",
    # Version managers, and Homebrew.
    "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", "Cellar", "opt",
)
# fmt: on
_VENV_BASE = re.compile(r"^home\s*=\s*(/.*?)\s*$", re.MULTILINE)
_MOST_LINKS = 16


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)


def is_shown_by(path: str, folders: Collection[str], private: Collection[str]) -> bool:
    """Whether a path lies in one of `folders`, and in no private folder that is covered there."""
    covered = [each for each in private if each not in folders and is_within(each, folders)]
    return is_within(path, folders) and not is_within(path, covered)


def installations(search_path: str, private: Collection[str]) -> list[str]:
    """The folders of a PATH, and what their programs need. None is, or holds, a `private` folder."""
    finder = _Finder(private)
    for folder in search_path.split(os.pathsep):
        if folder.startswith("/"):
            finder.add_programs(os.path.normpath(folder))
    return finder.found()


def installation_of(program: str, private: Collection[str] = ()) -> list[str]:
    """One program, by its absolute path, and what it needs."""
    finder = _Finder(private)
    finder.add_program(program)
    return finder.found()


def system_secrets(folder: str = "/etc") -> Iterator[str]:
    """What the invoker can read there and other users cannot. For root that is keys and passwords."""
    with suppress(OSError), os.scandir(folder) as listing:
        for item in listing:
            if item.is_symlink():
                continue
            if not item.stat().st_mode & stat.S_IROTH:
                # Each costs a mount for every program, so one that is empty is passed over.
                if os.access(item.path, os.R_OK) and not _is_empty(Path(item.path)):
                    yield item.path
            elif item.is_dir():
                yield from system_secrets(item.path)


def _is_empty(path: Path) -> bool:
    with suppress(OSError):
        return not (any(path.iterdir()) if path.is_dir() else path.stat().st_size)
    return False


class _Finder:
    """Gathers installations, following links from one to the next."""

    def __init__(self, private: Collection[str]) -> None:
        self._home = os.path.expanduser("~")  # noqa: PTH111 (`Path.home` raises if there is none)
        self._private = {os.path.realpath(path) for path in (*private, self._home)}
        self._paths: set[str] = set()

    def found(self) -> list[str]:
        """Less whatever lies inside another."""
        outer: list[str] = []
        for path in sorted(self._paths):
            if not (is_within(path, outer) or is_shown_by(path, SYSTEM, self._private)):
                outer.append(path)
        return outer

    def add_programs(self, folder: str) -> None:
        if folder in self._paths or not self._add(folder):
            return
        self._add_prefix(Path(folder))
        with suppress(OSError), os.scandir(folder) as listing:
            for item in listing:
                if item.is_symlink():
                    self._follow(item.path)

    def add_program(self, file: str) -> None:
        self._add_around(Path(file))
        self._follow(file)

    def _follow(self, link: str) -> None:
        for _ in range(_MOST_LINKS):
            if not os.path.islink(link) or not os.path.isfile(link):
                return
            link = os.path.normpath(Path(os.path.realpath(Path(link).parent), Path(link).readlink()))
            if not is_shown_by(link, SYSTEM, self._private):
                self._add_around(Path(link))

    def _add_around(self, file: Path) -> None:
        if "node_modules" in file.parts:
            self._add(str(Path(*file.parts[: file.parts.index("node_modules") + 1])))
        elif file.parent.name in _PROGRAM_FOLDERS:
            self.add_programs(str(file.parent))
        self._add(str(file))

    def _add_prefix(self, programs: Path) -> None:
        prefix = programs.parent
        if programs.name not in _PROGRAM_FOLDERS or self._holds_private(str(prefix)):
            return
        if prefix.is_relative_to("/opt") and prefix != Path("/opt"):
            self._add(str(prefix))
        for part in ("lib",) if prefix == Path(self._home, ".local") else _PARTS:
            self._add(str(prefix / part))
        if os.path.isfile(programs / "rustup"):
            self._add(str(prefix.parent / ".rustup"))
        with suppress(OSError):
            if base := _VENV_BASE.search((prefix / "pyvenv.cfg").read_text(errors="replace")):
                self.add_programs(os.path.normpath(base[1]))

    def _add(self, path: str) -> bool:
        if not os.path.exists(path) or self._holds_private(path):
            return False
        self._paths |= {path, os.path.realpath(path)}
        return True

    def _holds_private(self, path: str) -> bool:
        real = [os.path.realpath(path)]
        return any(is_within(folder, real) for folder in self._private)
