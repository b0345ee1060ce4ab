"""What a directory holds, and how two such listings differ. Links are recorded and never followed."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalctl.files.canon import hash_bytes, hash_value

_CHUNK_BYTES = 2**18
# Handling one entry costs about as much as reading `_ENTRY_BYTES`.
_SMALL_BYTES, _ENTRY_BYTES = 2**17, 2**12
_SUBTYPES = {stat.S_IFIFO: "fifo", stat.S_IFSOCK: "socket", stat.S_IFCHR: "char", stat.S_IFBLK: "block"}


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """A link's `sha256` is that of its `target`."""

    path: str
    kind: Literal["file", "directory", "symlink", "other"]
    sha256: str | None = None
    size: int | None = None
    executable: bool = False
    target: str | None = None
    broken: bool | None = None
    subtype: str | None = None


# Ordered by path, so a directory comes before what it holds.
Entries = tuple[Entry, ...]


class Change(Struct, frozen=True, kw_only=True):
    path: str
    status: Literal["added", "deleted", "modified"]
    kind: str
    sha256_before: str | None
    sha256_after: str | None


def in_order(entries: Iterable[Entry]) -> Entries:
    return tuple(sorted(entries, key=attrgetter("path")))


def digest(entries: Entries) -> str:
    return hash_value([(entry.path, entry.kind, entry.sha256, entry.executable) for entry in entries])


def lineage(path: str) -> Iterator[str]:
    """A relative path, then each directory above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def changes(before: Entries, after: Entries) -> tuple[Change, ...]:
    old, new = {entry.path: entry for entry in before}, {entry.path: entry for entry in after}
    found = []
    for path in sorted(old.keys() | new.keys()):
        was, now = old.get(path), new.get(path)
        if not (was and now and (was.kind, was.sha256) == (now.kind, now.sha256)):
            found.append(
                Change(
                    path=path,
                    status="modified" if was and now else "added" if now else "deleted",
                    kind=(now or old[path]).kind,
                    sha256_before=was.sha256 if was else None,
                    sha256_after=now.sha256 if now else None,
                )
            )
    return tuple(found)


def chunks(file: str | Path) -> Iterator[bytes]:
    # Without O_NONBLOCK, a file that has just become a FIFO would never open.
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    try:
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            yield chunk
    finally:
        os.close(descriptor)


def write_all(descriptor: int, content: bytes) -> None:
    while content:
        content = content[os.write(descriptor, content) :]


def link_entry(path: str, target: str, broken: bool) -> Entry:
    return Entry(path, "symlink", hash_bytes(os.fsencode(target)), target=target, broken=broken)


def describe(file: str, path: str, mode: int) -> Entry:
    """The entry for `file`, under the name `path`. Content is always read: times and sizes can be forged."""
    if stat.S_ISDIR(mode):
        return Entry(path, "directory")
    if stat.S_ISLNK(mode):
        return link_entry(path, str(os.readlink(file)), not os.access(file, os.F_OK))  # noqa: PTH115 (as written)
    if not stat.S_ISREG(mode):
        return Entry(path, "other", subtype=_SUBTYPES.get(stat.S_IFMT(mode), "unknown"))
    content, size = hashlib.sha256(), 0
    for chunk in chunks(file):
        content.update(chunk)
        size += len(chunk)
    return Entry(path, "file", f"sha256:{content.hexdigest()}", size, bool(mode & stat.S_IXUSR))


def scan(
    root: str | Path, skip: Callable[[os.DirEntry[str]], bool] | None = None, *, unlock: bool = False
) -> tuple[Entries, list[str]]:
    """The entries, and the paths that could not be read.

    `unlock` gives the owner back any access that was taken away, so that `chmod 0` hides nothing.
    """
    entries, unreadable, pending = [], [], [(str(root), "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            with os.scandir(folder) as listing:
                items = [item for item in listing if not (skip and skip(item))]
        except OSError:
            items = []
            unreadable.append(prefix.rstrip("/") or ".")
        for item in items:
            path = prefix + item.name
            try:
                mode = item.stat(follow_symlinks=False).st_mode
                if unlock:
                    restore_access(item.path, mode)
                entries.append(describe(item.path, path, mode))
            except OSError:
                unreadable.append(path)
            else:
                if stat.S_ISDIR(mode):
                    pending.append((item.path, f"{path}/"))
    return in_order(entries), sorted(unreadable)


def is_small(root: str | Path) -> bool:
    """Whether a directory can be read or copied in a few milliseconds. Finding out takes less."""
    budget, pending = _SMALL_BYTES, [str(root)]
    try:
        while pending:
            with os.scandir(pending.pop()) as listing:
                for item in listing:
                    budget -= _ENTRY_BYTES + item.stat(follow_symlinks=False).st_size
                    if budget < 0:
                        return False
                    if item.is_dir(follow_symlinks=False):
                        pending.append(item.path)
    except OSError:
        return False
    return True


def restore_access(file: str | Path, mode: int) -> None:
    needed = stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR if stat.S_ISREG(mode) else 0
    if mode & needed != needed:
        with suppress(OSError):
            Path(file).chmod(stat.S_IMODE(mode) | needed)


def real(path: str | Path) -> Path:
    """Unlike `Path.resolve`, this does not raise at a loop of links."""
    return Path(os.path.realpath(path))
