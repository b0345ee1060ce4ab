"""`--overlay`: an agent's instructions, skills or settings, which lie over the fixture while it works."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value, invalid
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_PROBLEMS
from evalctl.files.suite_files import SuiteFiles
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.listing import TreeEntry, describe, real_path, with_parents
from evalctl.workspace.trees.suite_trees import SuiteTree, SuiteTreeReader

FLAG = "--overlay"
_USAGE = (
    "Name a directory that holds just the agent's own files, or one file. "
    "To give that another name in the workspace, write NAME=FILE, as in AGENTS.md=AGENTS.new.md."
)


class _OneFile(SuiteTree):
    """A file that has another path in the tree than at its `origin`."""

    def store(self, snapshot: Path) -> None:
        entry = self.entries[-1]
        place = Path(self.within(snapshot), entry.path)
        copy_entries([structs.replace(entry, path=self.origin.name)], self.origin.parent, place.parent)
        place.with_name(self.origin.name).rename(place)


class Overlay:
    """The files of one overlay. A run keeps them in its snapshot, for a resume and for Dask workers.

    They are taken off again when the runner ends, so that no patch, scorer or regrade meets them.
    """

    def __init__(self, name: str, suite: LoadedWorkspaceSuite) -> None:
        parts = [name] if os.path.lexists(name) else name.split("=", 1)
        self.name, files = "=".join(map(os.path.normpath, parts)), suite.config.files
        # A suite ignores the dot files at its top, so this one changes no hash of the snapshot.
        stored_as = f".overlay-{short_hash(self.name)}"
        if files.is_snapshot and (files.directory / stored_as).is_dir():
            self.tree = _folder(stored_as, name, SuiteFiles(files.directory / stored_as, is_snapshot=True))
        elif os.path.isfile(parts[-1]):
            self.tree = _file(stored_as, parts[0] if parts[1:] else Path(name).name, parts[-1])
        else:
            origin = _directory(name, files.directory)
            self.tree = _folder(stored_as, name, SuiteFiles(origin, is_snapshot=False))
        self.notices = list(_as_part_of(suite, self.name, self.tree.origin))

    def apply(self, snapshot: Path, workspace: str, aside: str) -> None:
        """What is in its way is moved to the empty folder `aside`. Raises `FileChanged`."""
        if not os.path.isdir(source := self.tree.within(snapshot)):  # A regraded run has no copy.
            self.tree.store(Path(aside))
            source = self.tree.within(aside)
        for index, entry in enumerate(self.tree.entries):
            place, kept = Path(workspace, entry.path), Path(aside, str(index))
            if entry.kind == "directory" and _is_directory(place):
                kept.mkdir()  # A directory there says that the fixture has this one too.
                continue
            with suppress(FileNotFoundError):
                place.rename(kept)
            copy_entries([entry], source, workspace, backdate=True)
            self.tree.restore_modes(workspace, (entry,))

    def remove(self, workspace: str, aside: str) -> None:
        """Puts back what was there. A path that the agent changed or removed is its work, and stays so."""
        for index, entry in reversed(list(enumerate(self.tree.entries))):
            place, kept = Path(workspace, entry.path), Path(aside, str(index))
            if real_path(place.parent) != place.parent:  # The agent's link could lead anywhere.
                continue
            with suppress(OSError):
                if entry.kind == "directory" and not _is_directory(kept):
                    place.rmdir()
                elif entry.kind != "directory" and _is_unchanged(entry, place):
                    place.unlink()
                else:
                    continue
                kept.rename(place)


def _folder(stored_as: str, name: str, files: SuiteFiles) -> SuiteTree:
    reader = SuiteTreeReader(files, (), ())
    found = reader.directory(".").filtered(lambda path: ".git" not in path.split("/"))
    if reader.problems:
        raise invalid(reader.problems[:MAX_PROBLEMS], Code.CASE_INVALID).amend(flag=FLAG)
    if not found.entries:
        raise bad_value(FLAG, f'"{name}" holds no file.', _USAGE)
    return SuiteTree(stored_as, found.origin, found.entries, found.modes)


def _file(stored_as: str, name: str, file: str) -> SuiteTree:
    path, origin = os.path.normpath(name), real_path(file)
    if name.endswith("/") or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
        raise bad_value(FLAG, f'"{name}" is not the path of a file inside the workspace.', _USAGE)
    if not os.access(origin, os.R_OK):
        raise bad_value(FLAG, f'"{file}" cannot be read.', "Correct its permissions.")
    folders = (TreeEntry(folder, "directory") for folder in sorted(with_parents([path]) - {path, "."}))
    return _OneFile(stored_as, origin, (*folders, describe(str(origin), path, origin.stat())))


def _directory(name: str, suite: Path) -> Path:
    if not name or "\0" in name or not os.path.isdir(name):
        raise bad_value(FLAG, f'there is no directory or file "{name}".', _USAGE)
    if real_path(suite).is_relative_to(real_path(name)):
        raise bad_value(FLAG, f'"{name}" holds the suite, and so its answers.', _USAGE)
    return Path(name)


def _as_part_of(suite: LoadedWorkspaceSuite, name: str, origin: Path) -> list[Notice]:
    if not any(suite.scripts.origin / entry.path == origin for entry in suite.scripts.entries):
        return []
    message = (
        f'The overlay "{name}" lies in the suite, so an edit to it changes every case, and no baseline '
        "compares. Move it out of the suite."
    )
    return [Notice(Code.SUITE_SUSPECT, message)]


def _is_directory(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


def _is_unchanged(entry: TreeEntry, place: Path) -> bool:
    facts = place.lstat()
    if stat.S_ISREG(facts.st_mode) and facts.st_size != entry.size:
        return False
    found = describe(str(place), entry.path, facts)
    return (found.kind, found.sha256) == (entry.kind, entry.sha256)
