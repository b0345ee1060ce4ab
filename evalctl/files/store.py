"""Reads and writes the files that evalctl keeps for itself: atomic, indented JSON with sorted keys."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_CASES_AT_ONCE = 1000
_MALFORMED = (ValueError, RecursionError, msgspec.MsgspecError)
# What reading a stored file raises when it is missing, torn or of another shape.
UNREADABLE = (OSError, *_MALFORMED)


def encode_json(value: Any) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(value, order="sorted"), indent=2) + b"\n"
    except UnicodeEncodeError:  # msgspec refuses lone surrogates, which agents do send.
        return json.dumps(msgspec.to_builtins(value), sort_keys=True, indent=2).encode() + b"\n"


def encode_with_cases(head: Any, cases: Sequence[Any]) -> Iterator[bytes]:
    """`encode_json` in pieces, of `head` with `cases` in place of its own empty ones. They may be many."""
    before, _, after = encode_json(head).partition(b'\n  "cases": []')
    yield before + b'\n  "cases": ['
    for start in range(0, len(cases), _CASES_AT_ONCE):
        items = encode_json(cases[start : start + _CASES_AT_ONCE]).removeprefix(b"[").removesuffix(b"\n]\n")
        yield (b"," if start else b"") + items.replace(b"\n", b"\n  ")
    yield (b"\n  ]" if cases else b"]") + after


def encode_line(value: Any) -> bytes:
    """JSON on one line, for what is written or hashed at every model call."""
    try:
        return msgspec.json.encode(value, order="sorted")
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value), sort_keys=True).encode()


def decode_json(content: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=shape)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:  # Possibly an escaped lone surrogate; a torn file fails again.
        return msgspec.convert(json.loads(content), shape)


def make_folder(path: str | Path) -> None:
    """As `os.makedirs` with `exist_ok`, which takes half as long again where the parent is there."""
    try:
        os.mkdir(path)  # noqa: PTH102
    except OSError:
        os.makedirs(path, exist_ok=True)  # noqa: PTH103


def write_bytes(path: str | Path, content: bytes | Iterable[bytes], *, durable: bool = False) -> None:
    """Replace a file in one step. `durable` also carries it through a power cut, at the price of a flush."""
    folder, slash, name = os.fspath(path).rpartition("/")
    draft = f"{folder}{slash}.{name}.{os.urandom(4).hex()}.tmp"
    try:
        with io.BufferedWriter(io.FileIO(draft, "x")) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)  # noqa: PTH105 (every trial pays for this)
    except BaseException:
        with suppress(OSError):
            Path(draft).unlink()
        raise


def append_bytes(path: str | Path, content: bytes) -> None:
    """Each model call appends twice, and a file object would double what that costs."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


async def flush(file: str | Path) -> None:
    """Carry a written file through a power cut, without making every other trial wait for the disk.

    If the wait is cancelled, the flush still happens.
    """
    import asyncio  # Verbs that run no trial start faster without it.

    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, _flush, file))


def _flush(file: str | Path) -> None:
    with io.FileIO(file) as opened:
        os.fsync(opened.fileno())


def write_json(path: str | Path, value: Any, *, durable: bool = False) -> None:
    write_bytes(path, encode_json(value), durable=durable)


def read_stored(path: str | Path) -> bytes:
    """A trial has several small files, and pathlib would triple what each costs."""
    with io.FileIO(path) as file:
        return file.readall()


def read_json(path: str | Path, shape: type[T]) -> T:
    return decode_json(read_stored(path), shape)


def read_if_intact(path: str | Path, shape: type[T]) -> T | None:
    """The file's content, or None when it is missing or torn. A file that cannot be opened raises."""
    try:
        return read_json(path, shape)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, *_MALFORMED):
        return None
