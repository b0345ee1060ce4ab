"""A suite's files with changes that are held in memory, and then written all together or not at all."""

import errno
import os
import posixpath
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.editing import exclusively
from evalctl.files.store import write_bytes
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.text import read_bytes


class EditedFiles(SuiteFiles):
    """A folder's files, with edits that are not written yet.

    `edits` holds the new content of each file that was written, by its reference.
    """

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.edits: dict[str, bytes] = {}

    def read_bytes(self, reference: str) -> bytes:
        edited = self.edits.get(posixpath.normpath(reference))
        return super().read_bytes(reference) if edited is None else edited

    def write(self, reference: str, content: bytes) -> None:
        key = posixpath.normpath(reference)
        if key not in self.edits and os.path.lexists(self.locate(key)):
            super().read_bytes(key)  # Remembered, so that `commit` notices another writer.
        self.edits[key] = content

    def changed(self) -> list[str]:
        return [key for key, content in self.edits.items() if content != self._read.get(key)]

    def commit(self) -> None:
        """Raises OSError, with every file as it was, if one cannot be written."""
        changed = self.changed()
        with ExitStack() as undo:
            for key in changed:
                _make_folder(self.locate(key).parent, undo)
            if changed:
                with exclusively(self.directory):
                    self._replace(changed)
            undo.pop_all()
        self._read |= self.edits
        self.edits = {}

    def _replace(self, keys: list[str]) -> None:
        # A link stays a link, and the file that it leads to is what changes.
        paths = {key: Path(os.path.realpath(self.locate(key))) for key in keys}
        for key, path in paths.items():
            self._require_untouched(key, path)
        with ExitStack() as scratch, ExitStack() as undo:
            # Both versions are on disk first, so that a full disk stops neither the swap nor its undoing.
            new = {key: _beside(path, self.edits[key], scratch) for key, path in paths.items()}
            old = {key: _beside(paths[key], self._read[key], scratch) for key in keys if key in self._read}
            for key, path in paths.items():
                undo.callback(_put_back, path, old.get(key))
                new[key].replace(path)
            undo.pop_all()

    def _require_untouched(self, key: str, path: Path) -> None:
        exists = os.path.lexists(path)
        if (read_bytes(path, self.name(key)) if exists else None) != self._read.get(key):
            message = f"{self.name(key)} changed while evalctl was working on it, so nothing was written."
            raise EvalctlError(Code.RUN_CONFLICT, message, "Run the command again.")
        if exists and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.name(key))


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not os.path.isdir(each)]):
        missing.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, missing)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _beside(path: Path, content: bytes, scratch: ExitStack) -> Path:
    copy = path.with_name(f".draft-{os.urandom(6).hex()}")
    scratch.callback(copy.unlink, missing_ok=True)
    write_bytes(copy, content, durable=True)
    if path.exists():
        shutil.copymode(path, copy)
    return copy


def _put_back(path: Path, old: Path | None) -> None:
    if old is None:
        path.unlink(missing_ok=True)
    else:
        old.replace(path)
