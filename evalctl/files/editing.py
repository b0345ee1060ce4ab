"""Changes a file that a person also edits: in one step, one writer at a time, and in its own encoding."""

import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evalctl.files.removal import remove_if_possible
from evalctl.files.store import write_bytes
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.text import decode_verbatim, encode_like


@contextmanager
def exclusively(directory: Path) -> Iterator[None]:
    """Waits for other writers. The lock is on the directory, as a lock file would be part of the suite."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def create_directory(target: Path, fill: Callable[[Path], None], *, replace: bool = False) -> None:
    """`fill` makes the directory at the path that it is given. It is complete before anything is removed."""
    scratch = target.with_name(f".draft-{os.urandom(6).hex()}")
    scratch.mkdir()
    try:
        fill(scratch / "new")
        if replace and os.path.lexists(target):
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
    finally:
        remove_if_possible(scratch)


class EditedFile:
    """A file of a suite that is changed in its own encoding and line ends.

    `text` has `\n` line ends, and so must any text that it is given.
    """

    def __init__(self, files: SuiteFiles, reference: str) -> None:
        self._path = Path(os.path.realpath(files.locate(reference)))
        self._exists = os.path.lexists(self._path)
        self._content = files.read_bytes(reference) if self._exists else b""
        self.text = files.read_text(reference) if self._exists else ""
        self._verbatim = decode_verbatim(self._content)
        self._line_end = "\r\n" if "\r\n" in self._verbatim else "\n"

    def append(self, lines: str) -> None:
        unended = self.text and not self.text.endswith("\n")
        self._write(self._verbatim, "\n" + lines if unended else lines)

    def rewrite(self, text: str) -> None:
        self._write("", text)

    def _write(self, kept: str, added: str) -> None:
        content = encode_like(self._content, kept + added.replace("\n", self._line_end))
        mode = stat.S_IMODE(self._path.stat().st_mode) if self._exists else None
        write_bytes(self._path, content, durable=True)
        if mode is not None:
            self._path.chmod(mode)
