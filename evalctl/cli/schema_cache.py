"""The schemas of all verbs, kept in the user's cache: deriving them takes as long as starting does."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from evalctl.files.canon import short_hash
from evalctl.files.store import read_if_whole, write_json
from evalctl.files.user_cache import cache_folder
from evalctl.payloads.discovery import SchemaData

PACKAGE = str(Path(__file__).parents[1])


class _Kept(msgspec.Struct, frozen=True):
    """`source` stands for the code that `data` was derived from."""

    source: str
    data: SchemaData


def kept_schemas(derive: Callable[[], SchemaData]) -> SchemaData:
    """What `derive` gives. It is called again once any file of this installation has changed."""
    try:
        file = cache_folder() / f"schemas-{short_hash(PACKAGE)}.json"
        source = short_hash([sys.version, msgspec.__version__, sorted(_modules(PACKAGE))])
        kept = read_if_whole(file, _Kept)
    except (OSError, RuntimeError):
        return derive()
    if kept is None or kept.source != source:
        kept = _Kept(source, derive())
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_json(file, kept)
    return kept.data


def _modules(folder: str) -> Iterator[tuple[str, int, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                facts = entry.stat()
                yield entry.path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
            elif entry.is_dir() and entry.name not in ("__pycache__", "examples"):
                yield from _modules(entry.path)
