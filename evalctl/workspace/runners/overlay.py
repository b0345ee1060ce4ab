"""`--overlay`: an agent's instructions, skills or settings, which lie over the fixture while it works."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value, invalid
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_PROBLEMS
from evalctl.files.suite_files import SuiteFiles
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.listing import TreeEntry, describe, real_path
from evalctl.workspace.trees.suite_trees import SuiteTree, SuiteTreeReader

FLAG = "--overlay"
_USAGE = "Name a directory that holds just the agent's own files, such as AGENTS.md."


class Overlay:
    """The files of one overlay. A run keeps them in its snapshot, for a resume and for Dask workers.

    They are taken off again when the runner ends, so that no patch, scorer or regrade meets them.
    """

    def __init__(self, name: str, suite: LoadedWorkspaceSuite) -> None:
        self.name, files = os.path.normpath(name), suite.config.files
        # A suite ignores the dot files at its top, so this one changes no hash of the snapshot.
        stored_as = f".overlay-{short_hash(self.name)}"
        is_stored = files.is_snapshot and (files.directory / stored_as).is_dir()
        origin = files.directory / stored_as if is_stored else _directory(name, files.directory)
        reader = SuiteTreeReader(SuiteFiles(origin, is_snapshot=is_stored), (), ())
        found = reader.directory(".").filtered(lambda path: ".git" not in path.split("/"))
        if reader.problems:
            raise invalid(reader.problems[:MAX_PROBLEMS], Code.CASE_INVALID).amend(flag=FLAG)
        if not found.entries:
            raise bad_value(FLAG, f'"{name}" holds no file.', _USAGE)
        self.tree = SuiteTree(stored_as, found.origin, found.entries, found.modes)
        self.notices = list(_as_part_of(suite, self.name, found.origin))

    def apply(self, snapshot: Path, workspace: str, aside: str) -> None:
        """What is in its way is moved to the empty folder `aside`. Raises `FileChanged`."""
        stored = self.tree.within(snapshot)
        source = stored if os.path.isdir(stored) else self.tree.origin  # A regraded run has no copy.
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


def _directory(name: str, suite: Path) -> Path:
    if not name or "\0" in name or not os.path.isdir(name):
        raise bad_value(FLAG, f'there is no directory "{name}".', _USAGE)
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
