"""A request to start a process, how the process ended, and what starts it."""

from typing import Any, Protocol

from msgspec import Struct

from evalctl.runs.suite import Attempt


class LaunchRequest(Struct, frozen=True, kw_only=True):
    """A request to start one process.

    `env` is its whole environment, and `stdin` a file to read from, or None for nothing. Paths are absolute.
    At most `keep_bytes` of each stream are kept. `attempt` is given for a runner, and not for a scorer.
    """

    argv: tuple[str, ...]
    cwd: str
    env: dict[str, str]
    stdin: str | None
    timeout_seconds: float
    keep_bytes: int
    attempt: Attempt | None = None


class RawStream(Struct, frozen=True):
    """The start of what a process wrote, not yet redacted. `cut` says that there was more."""

    content: bytes = b""
    cut: bool = False


class ProcessResult(Struct, frozen=True, kw_only=True):
    """How a process ended, and what it wrote.

    `exit_code` is negative after a signal, and None after a timeout or when `spawn_error` is set.
    `files` are JSON documents to store in the trial's folder, by name.
    """

    exit_code: int | None
    timed_out: bool = False
    spawn_error: str | None = None
    duration_ms: int = 0
    stdout: RawStream = RawStream()
    stderr: RawStream = RawStream()
    files: dict[str, Any] = {}


class Launcher(Protocol):
    """Starts a process for a sandbox: as a child of this one, or as the job of a queue."""

    async def launch(self, launch: LaunchRequest) -> ProcessResult:
        """Returns once the process and all of its group are gone. Cancelling it ends them too."""

    async def close(self) -> None: ...
