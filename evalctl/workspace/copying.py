"""Copies listed entries from one directory to another, and proves that they are still what was listed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from evalctl.files.removal import remove_tree
from evalctl.workspace.tree import Entry, chunks, write_all

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Changed(Exception):
    """A file is gone, or no longer holds what it held when it was listed."""

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.file = file


def lay(entries: Iterable[Entry], source: Path, target: Path, *, verify: bool = True) -> None:
    """Whatever is in an entry's way is replaced, so nothing is ever written through a link."""
    target.mkdir(parents=True, exist_ok=True)
    origins, copies = f"{source}/", f"{target}/"
    for entry in entries:
        origin, copy = origins + entry.path, copies + entry.path
        try:
            try:
                _create(entry, origin, copy, verify)
            except FileExistsError:
                if _make_way(entry, Path(copy)):
                    _create(entry, origin, copy, verify)
        except Changed:
            if verify:
                raise


def _make_way(entry: Entry, taken: Path) -> bool:
    if taken.is_symlink() or not taken.is_dir():
        taken.unlink()
    elif entry.kind == "directory":
        return False
    else:
        remove_tree(taken)
    return True


def _create(entry: Entry, origin: str, copy: str, verify: bool) -> None:
    if entry.kind == "directory":
        Path(copy).mkdir()
    elif entry.target is not None:
        Path(copy).symlink_to(entry.target)
    elif entry.kind == "file":
        descriptor = os.open(copy, _CREATE, 0o777 if entry.executable else 0o666)
        try:
            if _pour(origin, descriptor) != entry.sha256 and verify:
                raise Changed(origin)
        finally:
            os.close(descriptor)


def _pour(origin: str, descriptor: int) -> str:
    content = hashlib.sha256()
    try:
        for chunk in chunks(origin):
            content.update(chunk)
            write_all(descriptor, chunk)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise Changed(origin) from None
    return f"sha256:{content.hexdigest()}"
