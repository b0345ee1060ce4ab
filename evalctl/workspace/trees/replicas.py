"""Copies of a runner's work with its modes, times and links.

A listing holds content alone. But build tools go by times, a check may read modes, and a link may name the
workspace by its absolute path.
"""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH101

import os
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from evalctl.files.scratch import within_folder
from evalctl.files.store import read_if_intact
from evalctl.workspace.evidence import STAMPS, WORKSPACE
from evalctl.workspace.trees.copying import FIXTURE_TIME, copy_entries
from evalctl.workspace.trees.listing import OWNER_NEEDS, TreeEntries, TreeEntry

_SNIFFED_BYTES = 8000


class FileStamp(Struct, frozen=True, array_like=True):
    """A file's permissions and time of last change."""

    mode: int
    modified_ns: int


# One for each entry of a listing. None is for an entry that has gone.
FileStamps = Sequence[FileStamp | None]


def replicate(entries: TreeEntries, source: str | Path, target: str | Path, *, verify: bool = True) -> None:
    """As `copy_entries`, with modes and times."""
    copy_entries(entries, source, target, verify=verify)
    restamp(entries, stamps_of(entries, source), target)


def relinked(entries: Iterable[TreeEntry], workspace: str) -> TreeEntries:
    """Absolute links into the place where a runner worked lead into `workspace` instead."""

    def relink(entry: TreeEntry) -> TreeEntry:
        top, slash, rest = (within_folder(entry.target or "") or "").partition("/")
        return structs.replace(entry, target=workspace + slash + rest) if top == WORKSPACE else entry

    return tuple(map(relink, entries))


def stamps_of(entries: TreeEntries, root: str | Path) -> FileStamps:
    return [_stamp(f"{root}/{entry.path}") for entry in entries]


def stored_stamps(entries: TreeEntries, folder: Path) -> FileStamps | None:
    """From a trial's folder, as the runner left them. A suite with no program scorer stores none."""
    stamps = read_if_intact(folder / STAMPS, list[FileStamp | None])
    return stamps if stamps is not None and len(stamps) == len(entries) else None


def restamp(entries: TreeEntries, stamps: FileStamps, root: str | Path) -> None:
    """A time in the future becomes the present, so that `make_newest` can outdo it."""
    now = time.time_ns()
    for entry, stamp in zip(entries, stamps, strict=True):
        if stamp is None:
            continue
        path = f"{root}/{entry.path}"
        with suppress(FileNotFoundError):  # Such as a FIFO, which is not copied.
            os.utime(path, ns=(now, min(stamp.modified_ns, now)), follow_symlinks=False)
            if entry.kind in OWNER_NEEDS:
                os.chmod(path, stamp.mode | OWNER_NEEDS[entry.kind])


def make_newest(entries: Iterable[TreeEntry], root: str) -> None:
    """So that a build tool builds from them again. Binary files are left alone: they are what it builds."""
    now = time.time_ns()
    for entry in entries:
        if entry.kind == "file" and not _is_binary(file := Path(root, entry.path)):
            os.utime(file, ns=(now, now))


def date_sources_put_back(entries: TreeEntries, root: str, since_ns: int) -> None:
    """A source that was moved away and back has its old time, which would hide a build from another."""
    for entry in entries:
        if entry.kind == "file":
            with suppress(OSError):
                facts = os.lstat(path := f"{root}/{entry.path}")
                was_touched = facts.st_mtime == FIXTURE_TIME and facts.st_ctime_ns > since_ns
                if was_touched and not _is_binary(Path(path)):
                    os.utime(path, follow_symlinks=False)


def is_untouched(entry: TreeEntry, root: str) -> bool:
    """Whether a file of the fixture still has the time that it was given."""
    stamp = _stamp(f"{root}/{entry.path}")
    return stamp is not None and stamp.modified_ns == FIXTURE_TIME * 10**9


def _is_binary(file: Path) -> bool:
    with file.open("rb") as opened:
        return b"\0" in opened.read(_SNIFFED_BYTES)


def _stamp(path: str) -> FileStamp | None:
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    return FileStamp(stat.S_IMODE(facts.st_mode), facts.st_mtime_ns)
