"""What a directory holds, and how two such listings differ. Links are recorded and never followed."""

import errno
import hashlib
import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from math import inf
from operator import attrgetter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalctl.files.hashing import hash_bytes

_CHUNK_BYTES = 2**16
# Handling one entry costs about as much as reading `_ENTRY_BYTES`.
_SMALL_BYTES, _ENTRY_BYTES = 2**17, 2**12
# Without O_NONBLOCK, a file that has just become a FIFO would never open.
_READ = os.O_RDONLY | os.O_NONBLOCK
# The permissions without which its owner cannot list or copy an entry of each kind.
OWNER_NEEDS = {"file": stat.S_IRUSR, "directory": stat.S_IRWXU}
_SUBTYPES = {stat.S_IFIFO: "fifo", stat.S_IFSOCK: "socket", stat.S_IFCHR: "char", stat.S_IFBLK: "block"}


class TreeEntry(Struct, frozen=True, omit_defaults=True, gc=False):
    """One file, directory or link of a listing. A link's `sha256` is that of its `target`."""

    path: str
    kind: Literal["file", "directory", "symlink", "other"]
    sha256: str | None = None
    size: int | None = None
    executable: bool = False
    target: str | None = None
    broken: bool | None = None
    subtype: str | None = None


# Ordered by path, so a directory comes before what it holds.
TreeEntries = tuple[TreeEntry, ...]
# A directory's entries, and the paths in it that could not be read.
Scanned = tuple[TreeEntries, list[str]]


class NotSmall(Exception):
    """A directory holds too much to be read in a few milliseconds."""


class FileChange(Struct, frozen=True):
    """One path that differs between two listings."""

    path: str
    status: Literal["added", "deleted", "modified"]
    kind: str
    sha256_before: str | None
    sha256_after: str | None


def in_order(entries: Iterable[TreeEntry]) -> TreeEntries:
    return tuple(sorted(entries, key=attrgetter("path")))


def path_and_parents(path: str) -> Iterator[str]:
    """A relative path, then each directory above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def with_parents(paths: Iterable[str]) -> set[str]:
    return {step for path in paths for step in path_and_parents(path)}


def differing(
    before: TreeEntries, after: TreeEntries
) -> Iterator[tuple[str, TreeEntry | None, TreeEntry | None]]:
    """Each path at which two listings differ, in order, with its entry in each."""
    if before == after:
        return
    old = {entry.path: entry for entry in set(before).difference(after)}
    new = {entry.path: entry for entry in set(after).difference(before)}
    for path in sorted(old.keys() | new.keys()):
        yield path, old.get(path), new.get(path)


def changes(before: TreeEntries, after: TreeEntries) -> tuple[FileChange, ...]:
    found = []
    for path, was, now in differing(before, after):
        if was and now and (was.kind, was.sha256) != (now.kind, now.sha256):
            found.append(FileChange(path, "modified", now.kind, was.sha256, now.sha256))
        elif now and not was:
            found.append(FileChange(path, "added", now.kind, None, now.sha256))
        elif was and not now:
            found.append(FileChange(path, "deleted", was.kind, was.sha256, None))
    return tuple(found)


def hash_file(file: str, size: int | None, copy_to: int | None = None) -> tuple[str, int]:
    """The hash and the length of all of a file, whatever `size` was expected. `copy_to` is a descriptor."""
    digest, total, descriptor = hashlib.sha256(), 0, os.open(file, _READ)
    try:
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            digest.update(chunk)
            if copy_to is not None:
                write_all(copy_to, chunk)
            total += len(chunk)
            if total == size and len(chunk) < _CHUNK_BYTES:  # A short read has met the end.
                break
    finally:
        os.close(descriptor)
    return f"sha256:{digest.hexdigest()}", total


def content_of(file: str) -> bytes:
    with io.FileIO(file, opener=lambda path, _: os.open(path, _READ)) as opened:
        return opened.readall() or b""  # It is None for a FIFO with nothing in it yet.


def read_plain_file(file: str, most: int) -> bytes:
    """A file that a program wrote. Raises OSError for a link, a pipe or more than `most` bytes."""
    with io.FileIO(os.open(file, _READ | os.O_NOFOLLOW)) as opened:
        facts = os.fstat(opened.fileno())
        if not stat.S_ISREG(facts.st_mode):
            raise OSError(errno.EINVAL, "it is not a plain file")
        if facts.st_size > most:
            raise OSError(errno.EFBIG, "it is too large")
        return os.pread(opened.fileno(), facts.st_size, 0)


def write_all(descriptor: int, content: bytes) -> None:
    while content:
        content = content[os.write(descriptor, content) :]


def link_entry(path: str, target: str, broken: bool) -> TreeEntry:
    return TreeEntry(path, "symlink", hash_bytes(os.fsencode(target)), target=target, broken=broken)


def describe(file: str, path: str, facts: os.stat_result) -> TreeEntry:
    """The entry for `file`, under the name `path`.

    Content is always read. Sizes and times can be forged, a clock has ticks, and a write through a mapping
    may touch no time at all.
    """
    mode = facts.st_mode
    if stat.S_ISREG(mode):
        sha256, size = hash_file(file, facts.st_size)
        return TreeEntry(path, "file", sha256, size, mode & stat.S_IXUSR != 0)
    if stat.S_ISDIR(mode):
        return TreeEntry(path, "directory")
    if stat.S_ISLNK(mode):
        return link_entry(path, str(os.readlink(file)), not os.access(file, os.F_OK))  # noqa: PTH115 (as written)
    return TreeEntry(path, "other", subtype=_SUBTYPES.get(stat.S_IFMT(mode), "unknown"))


def scan(
    root: str | Path,
    skip: Callable[[os.DirEntry[str]], bool] | None = None,
    *,
    unlock: bool = False,
    only_if_small: bool = False,
) -> Scanned:
    """`unlock` gives the owner back any access that was taken away, so that `chmod 0` hides nothing.

    With `only_if_small`, this raises `NotSmall` rather than take more than a few milliseconds.
    """
    entries, unreadable, pending = [], [], [(str(root), "")]
    budget, most_items = (_SMALL_BYTES, _SMALL_BYTES // _ENTRY_BYTES + 1) if only_if_small else (inf, None)
    while pending:
        folder, prefix = pending.pop()
        try:
            with os.scandir(folder) as listing:
                items = list(islice(filterfalse(skip, listing) if skip else listing, most_items))
        except OSError:
            items = []
            unreadable.append(prefix.rstrip("/") or ".")
        if (budget := budget - _ENTRY_BYTES * len(items)) < 0:  # So a listing that was cut is never used.
            raise NotSmall
        for item in items:
            path = prefix + item.name
            try:
                facts = item.stat(follow_symlinks=False)
                if (budget := budget - facts.st_size) < 0:
                    raise NotSmall
                if unlock:
                    restore_access(item.path, facts.st_mode)
                entries.append(entry := describe(item.path, path, facts))
            except OSError:
                unreadable.append(path)
            else:
                if entry.kind == "directory":
                    pending.append((item.path, f"{path}/"))
    return in_order(entries), sorted(unreadable)


def is_small_listing(entries: TreeEntries) -> bool:
    """Whether a directory that holds these can be read or copied in a few milliseconds."""
    return sum(_ENTRY_BYTES + (entry.size or 0) for entry in entries) <= _SMALL_BYTES


def restore_access(file: str | Path, mode: int) -> None:
    needed = stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR if stat.S_ISREG(mode) else 0
    if mode & needed != needed:
        with suppress(OSError):
            Path(file).chmod(stat.S_IMODE(mode) | needed)


def real_path(path: str | Path) -> Path:
    """Unlike `Path.resolve`, this does not raise at a loop of links."""
    return Path(os.path.realpath(path))
