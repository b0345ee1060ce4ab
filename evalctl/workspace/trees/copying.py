"""Copies listed entries from one directory to another, and proves that they are still what was listed."""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH102, PTH108, PTH211

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalctl.files.hashing import hash_bytes
from evalctl.files.removal import remove_if_possible, remove_tree
from evalctl.files.store import make_folder
from evalctl.workspace.trees.listing import TreeEntry, content_of, hash_file, path_and_parents, write_all

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_CACHE_BYTES, _CACHED_FILE_BYTES, _ENTRY_BYTES = 2**25, 2**16, 2**7
# 2000-01-01, which every file system and archive format can hold.
FIXTURE_TIME = 946_684_800


class FileChanged(Exception):
    """A file is gone, or no longer holds what it held when it was listed."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.file = file


class FileCache:
    """The content of small files that trial after trial copies, by their hash and up to a limit."""

    def __init__(self) -> None:
        self._contents: dict[str | None, bytes] = {}
        self._room = _CACHE_BYTES

    def content(self, entry: TreeEntry, origin: str) -> bytes | None:
        """None leaves the file to an ordinary copy, which also says what is wrong with it."""
        if entry.sha256 not in self._contents and (entry.size or 0) <= min(self._room, _CACHED_FILE_BYTES):
            with suppress(OSError):
                if hash_bytes(content := content_of(origin)) == entry.sha256:
                    self._contents[entry.sha256] = content
                    self._room -= len(content) + _ENTRY_BYTES
        return self._contents.get(entry.sha256)


def copy_entries(
    entries: Iterable[TreeEntry],
    source: str | Path,
    target: str | Path,
    *,
    verify: bool = True,
    backdate: bool = False,
    cache: FileCache | None = None,
) -> None:
    """Whatever is in an entry's way is replaced, so nothing is ever written through a link.

    `backdate` gives every file the same old time. With the time of copying, the clock's ticks would decide
    what a build tool takes to be current.
    """

    def create(entry: TreeEntry, copy: str) -> None:
        if entry.kind == "file":
            origin = f"{source}/{entry.path}"
            if not _copy_file(entry, origin, copy, backdate, cache) and verify:
                raise FileChanged(origin)
        elif entry.kind == "directory":
            os.mkdir(copy)
        elif entry.target is not None:
            os.symlink(entry.target, copy)

    make_folder(target)
    for entry in entries:
        copy = f"{target}/{entry.path}"
        try:
            create(entry, copy)
        except FileExistsError:
            if _clear_path(entry, Path(copy)):
                create(entry, copy)


def write_file(root: str, path: str, content: bytes) -> None:
    """Whatever is in the way is replaced, as by `copy_entries`. A file that was executable stays so."""
    _, *folders = path_and_parents(path)
    copy_entries((TreeEntry(folder, "directory") for folder in reversed(folders)), root, root)
    file = Path(root, path)
    was_executable = file.is_file() and os.access(file, os.X_OK)
    remove_if_possible(file)
    file.write_bytes(content)
    if was_executable:
        file.chmod(0o755)


def _clear_path(entry: TreeEntry, taken: Path) -> bool:
    if taken.is_symlink() or not taken.is_dir():
        taken.unlink()
    elif entry.kind == "directory":
        return False
    else:
        remove_tree(taken)
    return True


def _copy_file(entry: TreeEntry, origin: str, copy: str, backdate: bool, cache: FileCache | None) -> bool:
    """Whether `origin` is still as it was listed."""
    descriptor = os.open(copy, _CREATE, 0o777 if entry.executable else 0o666)
    try:
        if cache and (content := cache.content(entry, origin)) is not None:
            write_all(descriptor, content)
            sha256 = entry.sha256
        else:
            sha256, _ = hash_file(origin, entry.size, copy_to=descriptor)
        if backdate:
            os.utime(descriptor, (FIXTURE_TIME, FIXTURE_TIME))
        return sha256 == entry.sha256
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        os.unlink(copy)
        return False
    finally:
        os.close(descriptor)
