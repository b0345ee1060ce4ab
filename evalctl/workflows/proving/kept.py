"""Keeps what `lint` and `audit` found, so that their later pages do not run the suite's code again."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct

from evalctl.contract.paging import Paging
from evalctl.contract.version import TOOL_VERSION
from evalctl.files.cache import cache_folder
from evalctl.files.hashing import hash_value, short_hash
from evalctl.files.store import read_if_intact, write_json
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition

T = TypeVar("T")


class _Kept(Struct, Generic[T]):
    """What was found, and a hash of all that it was found from."""

    key: str
    found: T


def once_for_all_pages(
    shape: type[T], definition: Definition, cases: Sequence[Case], paging: Paging, examine: Callable[[], T]
) -> T:
    """A first page always calls `examine`. A later one does only if the suite or the cases differ."""
    if not definition.runs_code:
        return examine()
    folder = definition.directory
    selection = [str(folder), definition.sandbox, [case.id for case in cases]]
    key, file = hash_value([TOOL_VERSION, definition.hash, selection, sorted(_stamps(folder))]), None
    with suppress(OSError, RuntimeError):  # A cache that cannot be used costs only time.
        file = cache_folder() / f"{shape.__name__}-{short_hash(str(folder.resolve()))}.json"
        kept = read_if_intact(file, _Kept[shape]) if paging.cursor is not None else None  # type: ignore[valid-type]
        if kept and kept.key == key:
            return kept.found
        file.unlink(missing_ok=True)
    found = examine()
    if file is not None:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_json(file, _Kept(key, found))
    return found


def _stamps(folder: Path) -> Iterator[tuple[str, int, int]]:
    """Each file's path, size and time. An edit can change what is found, and not the suite's hash."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                facts = path.stat()
                yield str(path), facts.st_size, facts.st_ctime_ns
