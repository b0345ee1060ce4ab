"""The lock and the heartbeat that let only one process at a time write a run.

An OS lock dies with its holder, so on that host a resume need not wait after a kill. Other hosts cannot
rely on that lock, and go by the heartbeat in `.reservation.json`.

To cancel a run is to leave a request in it, which its holder watches for. So no process is ever sent a
signal by its id, which may have been reused, or be that of another host or container.
"""

import _thread
import fcntl
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import Self

from msgspec import Struct, structs

from evalctl.contract.clock import iso
from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError
from evalctl.files.store import read_if_intact, write_json
from evalctl.runs.directory import RunDir

DEFAULT_TTL_SECONDS = 3600

# A process that only looks at a run holds its lock for an instant, so one refusal proves nothing.
_CLAIM_SECONDS = 0.5
_WATCH_SECONDS = 0.1


class ReservationFile(Struct, frozen=True, kw_only=True):
    """The content of `.reservation.json`: which process holds a run, and when it was last alive.

    `os_lock` is false in a file that upstream evalctl wrote, which takes no lock.

    A request to cancel must quote `cancel_token`, so that it cannot stop a later holder. It is empty if the
    holder takes no requests: an earlier release, or a program that runs evalctl off its main thread.
    """

    run_id: str = ""
    pid: int = 0
    host: str = ""
    started_ts: str = ""
    heartbeat_ts: str
    ttl_seconds: float
    os_lock: bool = False
    cancel_token: str = ""

    @property
    def lock_decides(self) -> bool:
        return self.os_lock and self.host == os.uname().nodename

    @property
    def has_fresh_heartbeat(self) -> bool:
        try:
            age = datetime.now(UTC) - datetime.fromisoformat(self.heartbeat_ts)
        except (ValueError, TypeError):
            return False
        return age.total_seconds() < self.ttl_seconds


def read_reservation(run: RunDir) -> ReservationFile | None:
    return read_if_intact(run.reservation, ReservationFile)


def is_live(run: RunDir) -> bool:
    """Whether some process holds the run. Writes nothing."""
    holder = read_reservation(run)
    if holder is None:
        return False
    if not holder.lock_decides:
        return holder.has_fresh_heartbeat
    try:
        with run.lock.open("rb") as lock:  # A shared lock, so that those who only look never see each other.
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    except OSError:  # Someone else's run, or a file system with no locks.
        return holder.has_fresh_heartbeat
    return False


def request_cancel(run: RunDir, holder: ReservationFile) -> None:
    write_json(run.cancel_request, holder.cancel_token)


def busy_error(run: RunDir) -> EvalctlError:
    holder = read_reservation(run)
    who = f"process {holder.pid} on {holder.host}" if holder else "another process"
    return EvalctlError(
        Code.RUN_BUSY,
        f'Run "{run.id}" is held by {who}.',
        f"Watch it with `{command_line('status', run.reference)}`, "
        f"or get its answer with `{command_line('wait', run.reference)}`.",
    )


@contextmanager
def lock_run(run: RunDir) -> Iterator[None]:
    """Holds the OS lock on a run, which excludes every other writer, or raises E_RUN_BUSY.

    The lock follows its directory through a rename.
    """
    from filelock import FileLock, Timeout

    try:
        held = FileLock(run.lock, thread_local=False).acquire(timeout=_CLAIM_SECONDS, poll_interval=0.02)
    except Timeout:
        raise busy_error(run) from None
    with held:
        holder = read_reservation(run)
        if holder is not None and not holder.lock_decides and holder.has_fresh_heartbeat:
            raise busy_error(run)
        yield


class Reservation:
    """This process's hold on a run: the lock, the heartbeat, and the watch for a request to cancel.

    It may be entered again, and is released when the last of those blocks ends.

    `anchored` is the run by its absolute path, since an agent may change the working directory.
    `reclaimed` says that a dead process had left its reservation behind, and `cancelled` that a request came.
    """

    def __init__(self, run: RunDir, run_id: str, ttl_seconds: int) -> None:
        self.follow(run)
        self.cancelled = False
        now = iso(datetime.now(UTC))
        self._holder = ReservationFile(
            run_id=run_id,
            pid=os.getpid(),
            host=os.uname().nodename,
            started_ts=now,
            heartbeat_ts=now,
            ttl_seconds=ttl_seconds,
            os_lock=True,
            cancel_token=os.urandom(8).hex() if _can_be_interrupted() else "",
        )
        self._entered = 0
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="evalctl-heartbeat", daemon=True)
        with ExitStack() as stack:
            stack.enter_context(lock_run(run))
            self.reclaimed = run.reservation.exists()
            write_json(run.reservation, self._holder)
            self._lock = stack.pop_all()

    def __enter__(self) -> Self:
        if not self._entered:
            self._heartbeat.start()
        self._entered += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._entered -= 1
        if not self._entered:
            self.release()

    def follow(self, run: RunDir) -> None:
        """Say where the run is, as after a rename."""
        self.run, self.anchored = run, type(run)(run.path.absolute())

    def release(self) -> None:
        self._released.set()
        if self._heartbeat.is_alive():
            self._heartbeat.join()
        for file in (self.anchored.cancel_request, self.anchored.reservation):
            with suppress(OSError):
                file.unlink()
        self._lock.close()

    def _beat(self) -> None:
        interval, last = min(self._holder.ttl_seconds / 4, 5), time.monotonic()
        while not self._released.wait(_WATCH_SECONDS):
            # On a full disk, the next trial's own write reports the fault.
            with suppress(OSError):
                self._heed_request()
            if time.monotonic() - last >= interval:
                last, beat = (
                    time.monotonic(),
                    structs.replace(self._holder, heartbeat_ts=iso(datetime.now(UTC))),
                )
                with suppress(OSError):
                    write_json(self.anchored.reservation, beat)

    def _heed_request(self) -> None:
        token = self._holder.cancel_token
        if token and not self.cancelled and read_if_intact(self.anchored.cancel_request, str) == token:
            self.cancelled = True
            _thread.interrupt_main()  # As SIGINT does, except that it cannot kill a process that is stopping.


def _can_be_interrupted() -> bool:
    return threading.current_thread() is threading.main_thread() and callable(signal.getsignal(signal.SIGINT))
