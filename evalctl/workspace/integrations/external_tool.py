"""Asks another command-line tool a question that it answers in JSON."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec import Struct

from evalctl.contract.version import TOOL_VERSION
from evalctl.contract.words import clip
from evalctl.files.cache import cache_folder
from evalctl.files.formats.json_reader import loads
from evalctl.files.hashing import short_hash
from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.processes.killing import kill_group

T = TypeVar("T")

_MAX_ANSWER_BYTES = 8 * 2**20
_POLL_SECONDS = 0.01
# A version manager's shim stays the same while the program behind it is upgraded.
_CACHE_SECONDS = 24 * 3600


class CommandReply(Struct, frozen=True):
    """What an outside tool printed, and how it ended.

    `exit_code` is None when the tool could not start, and then `spawn_error` is set, or when it outlasted
    its time, and then `timeout_seconds` is.
    """

    exit_code: int | None
    stdout: str = ""
    stderr: str = ""
    spawn_error: str | None = None
    timeout_seconds: float | None = None

    def document(self) -> dict[str, Any] | None:
        """The JSON object that the tool printed, if it printed one."""
        with suppress(ValueError):
            if isinstance(value := loads(self.stdout.removeprefix("\ufeff")), dict):
                return value
        return None

    def data(self) -> dict[str, Any]:
        """The answer itself, whether or not it came in an envelope."""
        document = self.document() or {}
        return object_at(document, "data") if "data" in document else document

    def describe_failure(self) -> str:
        """For a reply that is of no use, the end of a sentence that starts with the command."""
        if self.spawn_error is not None:
            return f"could not start: {self.spawn_error}"
        if self.timeout_seconds:
            return "did not answer in time"
        last = clip(self.stderr.strip().rpartition("\n")[2].rstrip("."), 200)
        what = f"exited with {self.exit_code}" if self.exit_code else "printed no usable JSON"
        return f"{what}: {last}" if last else what


def object_at(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def names_in(items: Any, key: str) -> list[str]:
    """From a list whose items are names, or objects that hold one under `key`."""
    listed = items if isinstance(items, list) else []
    names = (item.get(key) if isinstance(item, dict) else item for item in listed)
    return [name for name in names if isinstance(name, str)]


def capabilities_of(binary: str, seconds: float) -> CommandReply:
    """For a caller outside the engine, whose own thread may be running an event loop already."""
    from evalctl.runs.execution.loop_thread import LoopThread

    loop = LoopThread("evalctl-probe")
    try:
        return loop.run(ask([binary, "capabilities", "--json"], seconds))
    finally:
        loop.stop()


async def ask(argv: Sequence[str], seconds: float) -> CommandReply:
    """Runs the tool for at most this long. Cancelling this ends the tool too."""
    import asyncio  # `capabilities` starts faster without these, and usually has a cached answer.
    import subprocess
    import tempfile

    # Files, because a pipe would stay open for as long as any child of the tool lives.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            process = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
        except OSError as error:
            return CommandReply(exit_code=None, spawn_error=error.strerror or str(error))
        deadline = time.monotonic() + seconds
        try:
            while process.poll() is None and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
            limit = seconds if process.returncode is None else None
            return CommandReply(process.returncode, _text_of(out), _text_of(err), timeout_seconds=limit)
        finally:
            if process.poll() is None:
                kill_group(process.pid)
                process.wait()


def _text_of(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), _MAX_ANSWER_BYTES, 0).decode(errors="replace")


def cached_probe(binary: str, shape: type[T], probe: Callable[[str], T], *, fresh: bool = False) -> T:
    """What `probe` says of a binary, kept in the user's cache until that file changes. Errors are not."""
    file = None
    with suppress(OSError, RuntimeError):  # With no home, or a cache that cannot be used, just ask.
        file = _cache_file(binary)
        if fresh:
            file.unlink()
        elif 0 <= time.time() - file.stat().st_mtime < _CACHE_SECONDS and (
            known := read_if_intact(file, shape)
        ):
            return known
    found = probe(binary)
    if file is not None:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_json(file, found)
    return found


def _cache_file(binary: str) -> Path:
    facts = Path(binary).stat()
    key = short_hash([TOOL_VERSION, binary, facts.st_ino, facts.st_size, facts.st_ctime_ns])
    return cache_folder() / f"{Path(binary).name}-{key}.json"
