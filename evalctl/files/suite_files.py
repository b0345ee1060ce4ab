"""The files of one suite: where they may lie, and the snapshot of exactly what was read."""

import os
import posixpath
from pathlib import Path
from unicodedata import normalize

from evalctl.files.text import decode, read_bytes, unusable

# In a snapshot, this folder stands for `..`, so that files above the suite's directory travel with it.
_PARENT = ".parent"


class SuiteFiles:
    """Reads files by their path relative to the suite's directory, and remembers their bytes."""

    def __init__(self, directory: Path, *, is_snapshot: bool = False) -> None:
        self.directory = directory
        self.is_snapshot = is_snapshot
        self._read: dict[str, bytes] = {}

    def name(self, reference: str) -> str:
        """What messages call a file: its path from the current directory, when it lies under that."""
        path = Path(os.path.normpath((self.directory / self._stored(reference)).absolute()))
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

    def locate(self, reference: str) -> Path:
        """Where a file is. A path that leaves both the suite and the current directory is refused."""
        if "\0" in reference or Path(reference).is_absolute():
            raise unusable(reference, "A path in a suite must be relative to the suite's directory.")
        path = self.directory / self._stored(reference)
        try:
            real = Path(os.path.realpath(path))
        except UnicodeEncodeError:
            raise unusable(ascii(reference), "This is not a file name that this system can hold.") from None
        roots = [self.directory] if self.is_snapshot else [self.directory, Path.cwd()]
        if not any(real.is_relative_to(root.resolve()) for root in roots):
            raise unusable(
                self.name(reference),
                "This path leads outside the suite and the current directory. Move the file into the suite.",
            )
        return path

    def read_bytes(self, reference: str) -> bytes:
        key = posixpath.normpath(reference)
        if key not in self._read:
            self._read[key] = read_bytes(self.locate(reference), self.name(reference))
        return self._read[key]

    def read_text(self, reference: str) -> str:
        return decode(self.read_bytes(reference), self.name(reference))

    def snapshot(self, into: Path) -> None:
        """Write every file that was read. Nothing else is copied: a suite's folder may hold secrets."""
        for reference, content in self._read.items():
            target = into / in_snapshot(reference)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)

    def _stored(self, reference: str) -> str:
        path = in_snapshot(reference) if self.is_snapshot else posixpath.normpath(reference)
        if path.isascii() or os.path.lexists(self.directory / path):
            return path
        # The accents in a name may be composed in the suite and decomposed on the disk, or the reverse.
        spellings = (normalize("NFC", path), normalize("NFD", path))
        return next((each for each in spellings if os.path.lexists(self.directory / each)), path)


def in_snapshot(reference: str) -> str:
    return "/".join(_PARENT if part == ".." else part for part in posixpath.normpath(reference).split("/"))
