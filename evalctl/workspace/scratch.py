"""Directories outside the project, in which programs work. One that a crash left is removed later."""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH102, PTH103, PTH106

import fcntl
import os
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from evalctl.files.removal import remove_tree

_PREFIX = "evalctl-scratch-"
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_DISCARDED, _MAX_REMOVERS = 64, 4


class Scratch:
    """Its owner holds a lock on it, which the system drops when the owner dies."""

    def __init__(self) -> None:
        self._discarded: SimpleQueue[Sequence[str] | None] = SimpleQueue()
        self._removers: list[threading.Thread] = []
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
        try:
            os.mkdir(folder)
        except FileNotFoundError:  # A runner removed more than its own.
            os.makedirs(folder)
        return folder

    def discard(self, folders: Sequence[str]) -> None:
        """Removes them soon, in order. Even an empty one takes a millisecond if the disk trims its block."""
        waiting, removers = self._discarded.qsize(), self._removers
        if waiting >= _MAX_DISCARDED:
            _remove_each(folders)
            return
        if len(removers) <= waiting and len(removers) < _MAX_REMOVERS:
            remover = threading.Thread(target=self._remove_discarded, name="evalctl-scratch", daemon=True)
            remover.start()
            removers.append(remover)
        self._discarded.put(folders)

    def close(self) -> None:
        for _ in self._removers:
            self._discarded.put(None)
        for remover in self._removers:
            remover.join()
        remove(self.path)
        os.close(self._lock)

    def _remove_discarded(self) -> None:
        for folders in iter(self._discarded.get, None):
            _remove_each(folders)


def _remove_each(folders: Sequence[str]) -> None:
    for folder in folders:
        remove(folder)


def sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                lock = _lock(folder)
                remove(folder)
                os.close(lock)


def remove(folder: str | Path) -> None:
    """What cannot be removed now is left to a later sweep."""
    try:
        os.rmdir(folder)
    except OSError:
        with suppress(OSError):
            remove_tree(Path(folder))


def unlink_within(folder: str, names: Iterable[str]) -> bool:
    """False if one could not be removed, or if a link has taken the place of the directory."""
    try:
        descriptor = os.open(folder, _DIRECTORY)
        try:
            for name in names:
                os.unlink(name, dir_fd=descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, _DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
