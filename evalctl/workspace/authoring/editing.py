"""Changes a file that a person also edits: in one step, one writer at a time, and in its own encoding."""

import codecs
import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalctl.files.removal import remove_tree
from evalctl.files.store import write_bytes
from evalctl.files.suite_files import SuiteFiles

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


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
    """`fill` makes the directory at the path that it is given. It is whole before anything is removed."""
    scratch = target.with_name(f".draft-{os.urandom(6).hex()}")
    scratch.mkdir()
    try:
        fill(scratch / "new")
        if replace and os.path.lexists(target):
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
    finally:
        with suppress(OSError):
            remove_tree(scratch)


class EditedFile:
    """`text` has `\\n` line ends, and so must any text that it is given."""

    def __init__(self, files: SuiteFiles, reference: str) -> None:
        self._path = Path(os.path.realpath(files.locate(reference)))
        self._exists = os.path.lexists(self._path)
        self._content = files.read_bytes(reference) if self._exists else b""
        self.text = files.read_text(reference) if self._exists else ""
        self._mark = next(filter(self._content.startswith, _MARKS), b"")
        self._encoding = _MARKS.get(self._mark, "utf-8")
        self._line_end = "\r\n" if "\r\n" in self._content.decode(self._encoding) else "\n"

    def append(self, lines: str) -> None:
        unended = self.text and not self.text.endswith("\n")
        self._write(self._content + self._encoded("\n" + lines if unended else lines))

    def rewrite(self, text: str) -> None:
        self._write(self._mark + self._encoded(text))

    def _encoded(self, text: str) -> bytes:
        return text.replace("\n", self._line_end).encode(self._encoding, "backslashreplace")

    def _write(self, content: bytes) -> None:
        mode = stat.S_IMODE(self._path.stat().st_mode) if self._exists else None
        write_bytes(self._path, content, durable=True)
        if mode is not None:
            self._path.chmod(mode)
