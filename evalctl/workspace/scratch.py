"""Directories outside the project, in which programs work. One that a crash left is removed later."""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from evalctl.files.removal import remove_tree

_PREFIX = "evalctl-scratch-"


class Scratch:
    """Its owner holds a lock on it, which the system drops when the owner dies."""

    def __init__(self) -> None:
        while True:  # A sweep may take a new directory before its lock is held.
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
            with suppress(FileNotFoundError, BlockingIOError):
                self._lock = _lock(self.path)
                if self.path.exists():
                    return
                os.close(self._lock)

    def folder(self) -> Path:
        """A new directory, whose name no earlier process can know."""
        folder = self.path / os.urandom(6).hex()
        folder.mkdir(parents=True)
        return folder

    def close(self) -> None:
        remove(self.path)
        os.close(self._lock)


def sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                lock = _lock(folder)
                remove(folder)
                os.close(lock)


def remove(folder: Path) -> None:
    """What cannot be removed now is left to a later sweep."""
    with suppress(OSError):
        remove_tree(folder)


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
