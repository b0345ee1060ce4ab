"""The trees that a suite describes and does not hold: a commit's files, and what a patch changes.

They are made in a scratch directory when the suite is read. A snapshot stores them as plain files, so a
resume, a regrade and a worker need neither git nor the repository.
"""

import json
import posixpath
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from evalctl.files.hashing import hash_value, short_hash
from evalctl.files.removal import remove_if_possible, remove_tree
from evalctl.files.scratch import ScratchDirectory
from evalctl.files.store import read_if_intact
from evalctl.files.suite_files import SuiteFiles
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.git import GitFailed, Repository, apply_patch, as_git_wrote_it, patched_paths
from evalctl.workspace.trees.listing import TreeEntries, path_and_parents, scan, with_parents
from evalctl.workspace.trees.suite_trees import SuiteTree

# A suite's dot folders are none of its scripts, so no program is given this one.
_STORED_IN = ".derived"
_GONE = "Its files are missing from the run's snapshot. Restore them."


class PatchTree(SuiteTree):
    """The files that a patch writes, as they are afterwards, and the paths that it has `removed`.

    The directories above a removed path are among the entries, so that it is never reached through a link.
    """

    def __init__(self, reference: str, origin: Path, entries: TreeEntries, removed: list[str]) -> None:
        super().__init__(reference, origin, entries)
        self.removed = removed

    @cached_property
    def digest(self) -> str:
        return hash_value([super().digest, self.removed])

    def copy(self, snapshot: Path, target: str) -> None:
        super().copy(snapshot, target)
        written = {entry.path for entry in self.entries}
        for path in (path for path in self.removed if path not in written):
            remove_if_possible(Path(target, path))
            with suppress(OSError):  # As git does, it takes along the directories that it leaves empty.
                for folder in path_and_parents(posixpath.dirname(path)):
                    Path(target, folder).rmdir()

    def without(self, path: str) -> SuiteTree:
        return PatchTree(self.reference, self.origin, super().without(path).entries, self.removed)

    def store(self, snapshot: Path) -> None:
        super().store(snapshot)
        Path(f"{self.within(snapshot)}.json").write_text(json.dumps(self.removed))


class DerivedTrees:
    """Makes the derived trees of one suite, each once. Its methods raise `GitFailed`.

    `trees` holds them by their path in a snapshot, and `submodules` those that each commit lacks.
    """

    def __init__(self, files: SuiteFiles) -> None:
        self._files = files
        self.trees: dict[str, SuiteTree] = {}
        self.submodules: dict[str, list[str]] = {}
        self.repositories: dict[str, Repository] = {}
        self._written: dict[tuple[str, str], Path] = {}

    def commit(self, repo: str, commit: str) -> SuiteTree:
        reference = f"{_STORED_IN}/{short_hash([repo, commit])}"
        if reference not in self.trees:
            origin = self._root / reference
            if not self._files.is_snapshot:
                self.submodules[reference] = self._export(repo, commit, origin)
            elif not origin.is_dir():
                raise GitFailed(_GONE)
            self.trees[reference] = SuiteTree(reference, origin, scan(origin)[0])
        return self.trees[reference]

    def patch(self, file: str, fixture: SuiteTree) -> SuiteTree:
        reference = f"{_STORED_IN}/{short_hash([fixture.reference, posixpath.normpath(file), 'patch'])}"
        if reference not in self.trees:
            origin, patch = self._root / reference, self._files.read_bytes(file)
            if self._files.is_snapshot:
                removed = read_if_intact(Path(f"{origin}.json"), list[str])
            else:
                removed = _apply(patch, fixture, origin)
            if removed is None or not origin.is_dir():
                raise GitFailed(_GONE)
            self.trees[reference] = PatchTree(reference, origin, scan(origin)[0], removed)
        return self.trees[reference]

    def _export(self, repo: str, commit: str, origin: Path) -> list[str]:
        if repo not in self.repositories:
            self.repositories[repo] = Repository(self._files.directory / repo)
        repository = self.repositories[repo]
        full = repository.resolve(commit)
        if not full.startswith(commit):
            raise GitFailed(f'"{commit}" is a branch or a tag, which can move. Write {full}.')
        try:
            return repository.export(full, origin, self._written)
        except (GitFailed, FileExistsError, NotADirectoryError, ValueError) as error:
            self._written.clear()
            remove_tree(origin)
            raise GitFailed(f"The commit cannot be exported. {error}") from None

    @cached_property
    def _root(self) -> Path:
        if self._files.is_snapshot:
            return self._files.directory.absolute()
        scratch = ScratchDirectory()
        weakref.finalize(self, scratch.close)
        return scratch.path


def _apply(patch: bytes, fixture: SuiteTree, folder: Path) -> list[str]:
    """Leaves the patched files in `folder`, and returns the paths that the patch removes."""
    faults = []
    # The second is for a checkout that gave CRLF to the fixture as well.
    for reading in dict.fromkeys((as_git_wrote_it(patch), patch)):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            needed = with_parents(patched_paths(reading, folder))
            before = [entry for entry in fixture.entries if entry.path in needed]
            copy_entries(before, fixture.origin, folder)
            apply_patch(reading, folder)
            break
        except GitFailed as error:
            remove_tree(folder)
            faults.append(error)
    else:
        raise GitFailed(f"This is no directory, and no patch that applies to the workspace. {faults[0]}")
    kinds = {entry.path: entry.kind for entry in scan(folder)[0]}
    leaves = {path for path, kind in kinds.items() if kind != "directory"}
    gone = (entry.path for entry in before if entry.kind != "directory")
    removed = [path for path in gone if leaves.isdisjoint(path_and_parents(path))]
    for path in removed:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    return removed
