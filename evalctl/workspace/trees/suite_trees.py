"""Lists and hashes the directories of a suite, each once."""

import os
import posixpath
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import structs

from evalctl.contract.errors import Problem
from evalctl.files.hashing import hash_value
from evalctl.files.suite_files import SuiteFiles, in_snapshot
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.workspace.trees.copying import FileCache, copy_entries
from evalctl.workspace.trees.listing import (
    OWNER_NEEDS,
    TreeEntries,
    TreeEntry,
    content_of,
    describe,
    in_order,
    is_small_listing,
    link_entry,
    real_path,
    scan,
    with_parents,
)

_SMALL_FILE_BYTES, _FEW_FILES = 2**16, 256
_USUAL_MODES = frozenset((0o644, 0o664, 0o666, 0o755, 0o775, 0o777))

Skip = Callable[[os.DirEntry[str]], bool]


class SuiteTree:
    """Entries under a path of the suite. `origin` is where they were read.

    `modes` are the permissions that a copy would not get by itself, by path. `stray` entries are hashed and
    stored, but no program is given them.
    """

    def __init__(
        self,
        reference: str,
        origin: Path,
        entries: TreeEntries,
        modes: Mapping[str, int] | None = None,
        stray: TreeEntries = (),
    ) -> None:
        self.reference, self.origin, self.modes, self.stray = reference, origin, modes or {}, stray
        self.entries = tuple(entry for entry in entries if entry not in stray) if stray else entries
        self._listed = entries
        self._stored_as = in_snapshot(reference)

    @cached_property
    def digest(self) -> str:
        return hash_value([(e.path, e.kind, e.sha256, e.executable) for e in self._listed])

    @cached_property
    def is_small(self) -> bool:
        return is_small_listing(self.entries)

    @cached_property
    def has_many_small_files(self) -> bool:
        """Whether its cost lies in the number of its files rather than in their bytes."""
        size = sum(entry.size or 0 for entry in self.entries)
        return size < _SMALL_FILE_BYTES * (len(self.entries) - _FEW_FILES)

    def within(self, snapshot: str | Path) -> str:
        return f"{snapshot}/{self._stored_as}"

    def copy(self, snapshot: Path, target: str) -> None:
        """From a snapshot of the suite. Raises `FileChanged`."""
        copy_entries(self.entries, self.within(snapshot), target)
        self.restore_modes(target, self.entries)

    def copy_as_fixture(
        self, snapshot: Path, target: str, only: TreeEntries | None = None, cache: FileCache | None = None
    ) -> None:
        """As `copy`, with every file given the same old time."""
        entries = self.entries if only is None else only
        copy_entries(entries, self.within(snapshot), target, backdate=True, cache=cache)
        self.restore_modes(target, entries)

    def store(self, snapshot: Path) -> None:
        """From where it was read, into a snapshot of the suite. Raises `FileChanged`."""
        copy_entries(self._listed, self.origin, self.within(snapshot))
        self.restore_modes(self.within(snapshot), self.entries)

    def restore_modes(self, target: str, copied: TreeEntries) -> None:
        for entry in copied if self.modes else ():
            if entry.path in self.modes:
                Path(target, entry.path).chmod(self.modes[entry.path])

    def without(self, path: str) -> "SuiteTree":
        """Less one entry."""
        return SuiteTree(self.reference, self.origin, tuple(e for e in self.entries if e.path != path))

    def filtered(self, keep: Callable[[str], bool]) -> "SuiteTree":
        """The files and links that `keep` accepts, and the directories that lead to them."""
        leaves = (entry.path for entry in self.entries if entry.kind in ("file", "symlink"))
        needed = with_parents(filter(keep, leaves))
        kept = tuple(entry for entry in self.entries if entry.path in needed)
        return SuiteTree(self.reference, self.origin, kept, self.modes)


class SuiteTreeReader:
    """Lists the directories of one suite, and resolves the links in them.

    `secret` names the paths that no directory may bring along, as `repositories` does by real paths.
    Faults gather in `problems`, and `directories` holds each one that was listed, by its path in the suite.
    """

    def __init__(self, files: SuiteFiles, secret: Collection[str], repositories: Collection[str]) -> None:
        self.problems: list[Problem] = []
        self._files = files
        self._roots = [real_path(files.directory), real_path(Path.cwd())]
        self._withheld = self._real_paths(secret) | set(repositories) | _runs_folders()
        self.directories: dict[str, SuiteTree] = {}

    def directory(self, reference: str) -> SuiteTree:
        reference = posixpath.normpath(reference)
        if reference not in self.directories:
            origin = real_path(self._files.locate(reference))
            entries = self._list(origin, self._withheld, lambda _: False)
            stray = tuple(entry for entry in entries if _points_to_other_repository(entry, origin))
            tree = SuiteTree(reference, origin, entries, unusual_modes(entries, origin), stray)
            self.directories[reference] = tree
            for entry in tree.entries:
                if entry.kind == "other":
                    self._add_problem(origin / entry.path, f"A {entry.subtype} cannot be copied. Remove it.")
        return self.directories[reference]

    def remainder(self, claimed: Collection[str], named: Collection[str]) -> SuiteTree:
        """The suite's other files, such as scripts. Dot files at its top count only if they are `named`."""
        root, wanted = self._roots[0], {path.partition("/")[0] for path in named}

        def skip(item: os.DirEntry[str]) -> bool:
            at_top = item.path == f"{root}/{item.name}"
            if at_top and item.name in wanted:
                return False
            return (at_top and item.name.startswith(".")) or (item.is_dir() and _is_foreign(item))

        withheld = (self._withheld | self._real_paths(claimed)) - {str(root)}
        return SuiteTree(".", root, self._list(root, withheld, skip)).filtered(lambda _: True)

    def _real_paths(self, references: Collection[str]) -> set[str]:
        return {str(real_path(self._files.locate(reference))) for reference in set(references)}

    def _list(self, root: Path, withheld: set[str], skip: Skip, above: tuple[Path, ...] = ()) -> TreeEntries:
        parent = str(self._roots[0] / in_snapshot(".."))

        def left_out(item: os.DirEntry[str]) -> bool:
            return item.name == "__pycache__" or item.path in withheld or item.path == parent or skip(item)

        entries, unreadable = scan(root, left_out)
        for path in unreadable:
            self._add_problem(root / path, "This cannot be read. Correct its permissions, or remove it.")
        if self._files.is_snapshot:  # Its links were settled when it was made.
            return entries
        resolved: list[TreeEntry] = []
        for entry in entries:
            resolved += self._resolve_link(entry, withheld, skip, (*above, root)) if entry.target else [entry]
        return in_order(resolved)

    def _resolve_link(
        self, link: TreeEntry, withheld: set[str], skip: Skip, roots: tuple[Path, ...]
    ) -> Iterator[TreeEntry]:
        """A link stays one, unless its target would not come along in a copy. Then it becomes that target."""
        root = roots[-1]
        place = root / link.path
        target = real_path(place)
        if not any(map(target.is_relative_to, self._roots)):
            message = f"This link leads outside the suite and the current directory, to {target}."
            self._add_problem(place, message)
        elif any(
            str(step) in withheld for step in (target, *target.parents) if not root.is_relative_to(step)
        ):
            return
        elif target.is_relative_to(root):
            lexical = posixpath.normpath(posixpath.join(posixpath.dirname(link.path), link.target or ""))
            detours = lexical.partition("/")[0] in ("", "..")
            inside = os.path.relpath(target, place.parent)
            yield link_entry(link.path, inside, bool(link.broken)) if detours else link
        elif link.broken:
            yield link
        elif any(each.is_relative_to(target) for each in roots):
            self._add_problem(place, "This link leads to a directory that holds it. Remove it.")
        else:
            yield describe(str(target), link.path, target.stat())
            for entry in self._list(target, withheld, skip, roots) if target.is_dir() else ():
                yield structs.replace(entry, path=f"{link.path}/{entry.path}")

    def _add_problem(self, place: Path, message: str) -> None:
        name = place.relative_to(self._roots[1]) if place.is_relative_to(self._roots[1]) else place
        self.problems.append(Problem(str(name), None, "", message))


def unusual_modes(entries: TreeEntries, root: Path) -> dict[str, int]:
    """Where the directory itself is read-only, as in a package store, the files are not meant to be."""
    added = 0 if root.stat().st_mode & stat.S_IWUSR else stat.S_IWUSR
    modes = {}
    for entry in entries:
        if needed := OWNER_NEEDS.get(entry.kind):
            with suppress(OSError):
                mode = os.stat(f"{root}/{entry.path}").st_mode & 0o777 | needed | added  # noqa: PTH116 (slow)
                if mode not in _USUAL_MODES:
                    modes[entry.path] = mode
    return modes


def _points_to_other_repository(entry: TreeEntry, root: Path) -> bool:
    """The `.git` file of a worktree. Through it, trials would commit to the repository that it came from."""
    if entry.kind != "file" or posixpath.basename(entry.path) != ".git":
        return False
    text = os.fsdecode(content_of(f"{root}/{entry.path}")).strip()
    target = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), text.removeprefix("gitdir: ")))
    return text.startswith("gitdir: ") and target.partition("/")[0] in ("", "..")


def _runs_folders() -> set[str]:
    """Runs are never part of a suite, and nor is a folder that exists only to hold them."""
    runs = real_path(RUNS_ROOT)
    only_runs = all(inner.name == runs.name for inner in runs.parent.glob("*"))
    return {str(runs), *([str(runs.parent)] if only_runs else [])}


def _is_foreign(folder: os.DirEntry[str]) -> bool:
    """A virtual environment, a leaderboard, or a run that was written somewhere unusual."""
    path = Path(folder.path)
    is_marked = any(os.path.isfile(path / name) for name in ("pyvenv.cfg", "leaderboard.json"))
    return is_marked or os.path.isdir(RunDir(path).snapshot)
