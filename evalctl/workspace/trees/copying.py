"""Copies listed entries from one directory to another, and proves that they are still what was listed."""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH102, PTH103, PTH108, PTH211

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from evalctl.files.hashing import hash_bytes
from evalctl.files.removal import remove_tree
from evalctl.workspace.trees.listing import TreeEntry, content_of, read_through, write_all

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_CACHE_BYTES, _CACHED_FILE_BYTES, _ENTRY_BYTES = 2**25, 2**16, 2**7
# 2000-01-01, which every file system and archive format can hold.
_OLD_TIMES = (946_684_800, 946_684_800)


class FileChanged(Exception):
    """A file is gone, or no longer holds what it held when it was listed."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.file = file


def copy_entries(
    entries: Iterable[TreeEntry],
    source: str | Path,
    target: str | Path,
    *,
    verify: bool = True,
    backdate: bool = False,
) -> None:
    """Whatever is in an entry's way is replaced, so nothing is ever written through a link.

    `backdate` gives every file the same old time. With the time of copying, the clock's ticks would decide
    what a build tool takes to be current.
    """
    try:
        os.mkdir(target)
    except (FileExistsError, FileNotFoundError):
        os.makedirs(target, exist_ok=True)
    origins, copies = f"{source}/", f"{target}/"
    for entry in entries:
        origin, copy = origins + entry.path, copies + entry.path
        try:
            try:
                _create(entry, origin, copy, verify)
            except FileExistsError:
                if _clear_path(entry, Path(copy)):
                    _create(entry, origin, copy, verify)
            if backdate and entry.kind == "file":
                os.utime(copy, _OLD_TIMES)
        except FileChanged:
            if verify:
                raise


class CachingCopier:
    """Copies the same fixture for trial after trial.

    It remembers the small ones by their hash, up to a limit.
    """

    def __init__(self) -> None:
        self._cache: dict[str | None, bytes] = {}
        self._room = _CACHE_BYTES

    def copy(self, entries: Sequence[TreeEntry], source: str, target: str) -> None:
        """`target` is new, and the files are backdated. Raises `FileChanged`."""
        copy_entries((entry for entry in entries if entry.kind != "file"), source, target)
        folder = os.open(target, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for entry in entries:
                if entry.kind != "file":
                    continue
                if (content := self._content(entry, source)) is None:
                    copy_entries([entry], source, target, backdate=True)
                    continue
                descriptor = os.open(entry.path, _CREATE, _mode(entry), dir_fd=folder)
                try:
                    write_all(descriptor, content)
                    os.utime(descriptor, _OLD_TIMES)
                finally:
                    os.close(descriptor)
        finally:
            os.close(folder)

    def _content(self, entry: TreeEntry, source: str) -> bytes | None:
        """None leaves the file to an ordinary copy, which also says what is wrong with it."""
        if entry.sha256 in self._cache:
            return self._cache[entry.sha256]
        if (entry.size or 0) <= min(self._room, _CACHED_FILE_BYTES):
            with suppress(OSError):
                if hash_bytes(content := content_of(f"{source}/{entry.path}")) == entry.sha256:
                    self._cache[entry.sha256] = content
                    self._room -= len(content) + _ENTRY_BYTES
                    return content
        return None


def _mode(entry: TreeEntry) -> int:
    return 0o777 if entry.executable else 0o666


def _clear_path(entry: TreeEntry, taken: Path) -> bool:
    if taken.is_symlink() or not taken.is_dir():
        taken.unlink()
    elif entry.kind == "directory":
        return False
    else:
        remove_tree(taken)
    return True


def _create(entry: TreeEntry, origin: str, copy: str, verify: bool) -> None:
    if entry.kind == "file":
        if _copy_file(entry, origin, copy) != entry.sha256 and verify:
            raise FileChanged(origin)
    elif entry.kind == "directory":
        os.mkdir(copy)
    elif entry.target is not None:
        os.symlink(entry.target, copy)


def _copy_file(entry: TreeEntry, origin: str, copy: str) -> str:
    """Returns the hash of what was copied."""
    content, descriptor = hashlib.sha256(), os.open(copy, _CREATE, _mode(entry))

    def write_chunk(chunk: bytes) -> None:
        content.update(chunk)
        write_all(descriptor, chunk)

    try:
        read_through(origin, entry.size, write_chunk)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        os.unlink(copy)
        raise FileChanged(origin) from None
    finally:
        os.close(descriptor)
    return f"sha256:{content.hexdigest()}"
