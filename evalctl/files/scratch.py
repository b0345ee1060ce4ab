"""Directories outside the project, in which programs work. One that a crash left is removed later."""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH101, PTH102, PTH103, PTH104, PTH106, PTH108, PTH114

import asyncio
import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from evalctl.files.removal import remove_if_possible, remove_tree
from evalctl.files.store import make_folder

_PREFIX = "evalctl-scratch-"
_FOLDER = re.compile(rf"/(?:.*/)?{_PREFIX}[^/]+/[0-9a-f]+/")
_FOLDER_NAME = re.compile("[0-9a-f]+")
_RETRY_SECONDS = 0.05
_BATCH = 64
# A write can be refused while the last few blocks are still free.
_LEAST_ROOM_BYTES = 2**18
# With less free than this, what waits in the trash could take room that a later trial needs.
_AMPLE_BYTES, _AMPLE_INODES = 4 * 2**30, 100_000


class ScratchDirectory:
    """A temporary directory that hands out folders for programs to work in.

    Its owner holds a lock on it, which the system drops when the owner dies.
    """

    def __init__(self) -> None:
        while True:  # A sweep may take a new directory before its lock is held.
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
            with suppress(FileNotFoundError, BlockingIOError):
                self._lock = _lock(self.path)
                if self.path.exists():
                    return
                os.close(self._lock)

    def folder(self) -> str:
        """A new directory, whose name no earlier process can know."""
        folder = f"{self.path}/{os.urandom(6).hex()}"
        make_folder(folder)  # With its parent, in case a runner removed more than its own.
        return folder

    def is_full(self) -> bool:
        disk = os.fstatvfs(self._lock)
        blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
        # A file system that has no such limit gives a total of 0.
        lacks_bytes = disk.f_blocks > 0 and blocks * disk.f_frsize < _LEAST_ROOM_BYTES
        return lacks_bytes or (disk.f_files > 0 and not disk.f_favail)

    def has_room_for_trash(self) -> bool:
        disk = os.fstatvfs(self._lock)
        has_inodes = disk.f_files == 0 or disk.f_favail >= _AMPLE_INODES
        return has_inodes and disk.f_bavail * disk.f_frsize >= _AMPLE_BYTES

    async def discard(self, folder: str) -> None:
        await asyncio.to_thread(remove_if_possible, folder)

    def close(self) -> None:
        remove_if_possible(self.path)
        os.close(self._lock)


class Trash:
    """Moves small scratch folders away from their neighbours at once, and removes them in batches.

    To remove one takes about a tenth of a trivial trial, and a millisecond more on a disk that trims. Using
    it again would be faster still, but a job that its runner left working there would write in a later trial.
    """

    def __init__(self) -> None:
        self._place: ScratchDirectory | None = None
        self._waiting: list[str] = []
        self._removers: list[subprocess.Popen[bytes]] = []

    def add(self, folder: str) -> None:
        try:
            self._place = self._place or ScratchDirectory()
            os.rename(folder, moved := f"{self._place.path}/{folder.rpartition('/')[2]}")
        except OSError:  # The disk is full, or a program has removed more than its own.
            remove_if_possible(folder)
            return
        self._waiting.append(moved)
        if len(self._waiting) >= _BATCH:
            self._start_remover()

    def close(self) -> None:
        if self._waiting:
            self._start_remover()
        for remover in self._removers:
            remover.wait()
        if self._place is not None:
            self._place.close()

    def _start_remover(self) -> None:
        """A thread would hold up the event loop. What `rm` cannot remove is left to `close`."""
        batch, self._waiting = self._waiting, []
        self._removers = [remover for remover in self._removers if remover.poll() is None]
        nothing = subprocess.DEVNULL
        with suppress(OSError):
            self._removers.append(
                subprocess.Popen(["rm", "-rf", *batch], env={}, stdin=nothing, stdout=nothing, stderr=nothing)
            )


def within_folder(path: str) -> str | None:
    """The rest of an absolute path that leads into a scratch folder, of any process on any machine."""
    return path[found.end() :] if (found := _FOLDER.match(path)) else None


def empty_folder(folder: str, keep: str | None = None) -> None:
    """Makes a scratch folder as new, whatever a program did to it, but for the entry named `keep`.

    What was put beside the folders goes too, since test runners read configuration from above them.
    """
    if os.path.islink(folder) or os.path.isfile(folder):
        os.unlink(folder)
    os.makedirs(folder, exist_ok=True)
    os.chmod(folder, 0o755)
    for entry in Path(folder).iterdir():
        if entry.name != keep:
            remove_tree(entry)
    for name in os.listdir(root := Path(folder).parent):  # noqa: PTH208 (there may be hundreds)
        if not _FOLDER_NAME.fullmatch(name):
            remove_if_possible(root / name)


@asynccontextmanager
async def reclaimed(folder: str) -> AsyncIterator[str | None]:
    """The very folder that an earlier process was given, or None if that cannot be made here.

    It waits for whoever has it now. The path may come from anyone, so only a scratch folder's is taken.
    """
    is_scratch = within_folder(f"{folder}/") == "" and "\0" not in folder
    with ExitStack() as held:
        try:
            while is_scratch and not _claim(Path(folder), held):
                await asyncio.sleep(_RETRY_SECONDS)
        except OSError:
            is_scratch = False
        try:
            yield folder if is_scratch else None
        finally:
            if is_scratch:
                await asyncio.to_thread(remove_if_possible, folder)
                with suppress(OSError):  # Another folder in it is in use.
                    os.rmdir(Path(folder).parent)


def _claim(folder: Path, held: ExitStack) -> bool:
    """Whether to stop trying. A shared lock on the directory keeps a sweep away, and lets other claims in."""
    if str(folder) != os.path.realpath(folder) or not folder.parents[1].is_dir():
        raise NotADirectoryError(folder)
    with ExitStack() as locks, suppress(BlockingIOError, FileNotFoundError):
        for place, mode in ((folder.parent, fcntl.LOCK_SH), (folder, fcntl.LOCK_EX)):
            with suppress(FileExistsError):
                os.mkdir(place, 0o700)
            locks.callback(os.close, lock := _lock(place, mode))
            if (facts := os.fstat(lock)).st_uid != os.getuid():
                raise PermissionError(place)
            if not os.path.samestat(facts, place.lstat()):
                return False
        held.push(locks.pop_all())
        return True
    return False


def remove_abandoned_scratch() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                lock = _lock(folder)
                remove_if_possible(folder)
                os.close(lock)


def _lock(folder: Path, mode: int = fcntl.LOCK_EX) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
