"""Keeps compiled templates in the user's cache, since compiling a page's takes longer than a short run."""

import os
from contextlib import suppress
from pathlib import Path

from jinja2 import compiler
from jinja2.bccache import Bucket, BytecodeCache

from evalctl.files.cache import cache_folder
from evalctl.files.hashing import hash_bytes, short_hash
from evalctl.files.store import write_bytes


class TemplateCache(BytecodeCache):
    """One file for each template. A cache that cannot be used costs only time.

    `settings` is the source file that configures Jinja. The compiled code depends on it, and on the compiler.
    """

    def __init__(self, settings: Path) -> None:
        self._settings = settings.read_bytes() + Path(compiler.__file__).read_bytes()

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return short_hash(name)

    def get_source_checksum(self, source: str) -> str:
        return hash_bytes(self._settings + source.encode())

    def load_bytecode(self, bucket: Bucket) -> None:
        """It is code, so only a file of this user's is read. Reading a damaged one can raise anything."""
        with suppress(Exception), _file_of(bucket).open("rb") as file:
            if os.fstat(file.fileno()).st_uid == os.geteuid():
                bucket.load_bytecode(file)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, RuntimeError):
            (file := _file_of(bucket)).parent.mkdir(0o700, parents=True, exist_ok=True)
            write_bytes(file, bucket.bytecode_to_string())


def _file_of(bucket: Bucket) -> Path:
    return cache_folder() / "templates" / bucket.key
