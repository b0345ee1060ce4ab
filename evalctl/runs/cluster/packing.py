"""A folder as bytes, and back.

`tarfile` can be trusted with another machine's archive only from Python 3.11.4, and takes several times as
long over a trial's small files.
"""

import errno
import os
import stat
import sys
import zlib
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

_LATEST_NS = 2**63 - 1


class _PackedFile(Struct, frozen=True, array_like=True):
    """A file, a folder or a link in a packed folder.

    `content` is a link's target, or a file's bytes. A folder comes before what it holds.
    """

    path: bytes
    mode: int
    modified_ns: int
    content: bytes


def pack(folder: Path, max_bytes: int, only: Container[str] | None = None) -> bytes:
    """Links stay links, and sockets and devices are left out. `only` names what to take from the top."""
    entries, size = [], 0
    for path, found in _walk(os.fsencode(folder), only):
        facts, content = found.stat(follow_symlinks=False), b""
        if (size := size + facts.st_size) > max_bytes:
            raise OSError(errno.EFBIG, f"over {max_bytes >> 20} MiB would have to travel", str(folder))
        if found.is_symlink():
            content = os.readlink(found.path)  # noqa: PTH115 (a Path would tidy the target)
        elif found.is_file():
            content = Path(os.fsdecode(found.path)).read_bytes()
        elif not found.is_dir():
            continue
        entries.append(_PackedFile(path, facts.st_mode, min(max(facts.st_mtime_ns, 0), _LATEST_NS), content))
    return _encode(entries)


def pack_trial(folder: Path, evidence: Iterable[str], max_bytes: int) -> bytes:
    """If the trial cannot travel whole, its folders that hold no evidence stay behind."""
    try:
        return pack(folder, max_bytes)
    except OSError as error:
        print(f"evalctl: a trial's workspace is not kept: {error.strerror or error}.", file=sys.stderr)
        files = {entry.name for entry in folder.iterdir() if entry.is_file()}
        return pack(folder, 4 * max_bytes, files | {file.partition("/")[0] for file in evidence})


def evidence_only(packed: bytes, evidence: Iterable[str]) -> bytes:
    """A packed trial without its folders that hold no evidence."""
    wanted = {os.fsencode(file.partition("/")[0]) for file in evidence}
    entries = _decode(packed)
    left_out = {entry.path for entry in entries if stat.S_ISDIR(entry.mode)} - wanted
    return _encode([entry for entry in entries if entry.path.partition(b"/")[0] not in left_out])


def unpack(packed: bytes, into: Path, durable: Container[str] = ()) -> None:
    """Makes `into`. Nothing is written outside it, or through a link. `durable` names the files to flush."""
    into.mkdir()
    folders, entries = {"": 0}, _decode(packed)
    for entry in entries:
        path = os.fsdecode(entry.path)
        parent, _, name = path.rpartition("/")
        if parent not in folders or name in ("", ".", "..") or path.startswith("/"):
            raise OSError(errno.EINVAL, "a packed file lies outside its folder", path)
        if stat.S_ISDIR(entry.mode):
            (into / path).mkdir()
            folders[path] = entry.mode
        elif stat.S_ISLNK(entry.mode):
            (into / path).symlink_to(os.fsdecode(entry.content))
        else:
            _write(into / path, entry, path in durable)
    for path, mode in folders.items():
        if path:
            (into / path).chmod(mode & 0o777 | stat.S_IRWXU)
    for entry in entries:  # Build tools go by these, when a workspace is graded again.
        os.utime(into / os.fsdecode(entry.path), ns=(entry.modified_ns,) * 2, follow_symlinks=False)


def _encode(entries: list[_PackedFile]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(entries), 1)


def _decode(packed: bytes) -> list[_PackedFile]:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=list[_PackedFile])


def _walk(root: bytes, only: Container[str] | None) -> Iterator[tuple[bytes, os.DirEntry[bytes]]]:
    folders = [b""]
    for folder in folders:
        for found in list(os.scandir(root + b"/" + folder)):
            if folder or only is None or os.fsdecode(found.name) in only:
                yield folder + found.name, found
                if found.is_dir(follow_symlinks=False):
                    folders.append(folder + found.name + b"/")


def _write(path: Path, entry: _PackedFile, durable: bool) -> None:
    with path.open("xb") as file:
        file.write(entry.content)
        os.fchmod(file.fileno(), entry.mode & 0o777)
        if durable:
            file.flush()
            os.fsync(file.fileno())
