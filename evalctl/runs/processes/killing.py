"""Ends the processes that a program started.

The watchdog runs this file as a script, on the standard library alone.
"""

import os
import signal
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# A row of the watchdog's table: a session's leader and an `uptime` by which it had started, or else the
# inode of the pipe that is its stdout.
ROW = struct.Struct("QdQ")


def uptime() -> float:
    """On Linux, by the clock that /proc counts a process's start on."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def kill_session(leader: int) -> None:
    """The leader's group, and the groups of those that left it."""
    for group in {leader, *_stray_groups(leader)}:
        kill_group(group)


def _stray_groups(leader: int) -> set[int]:
    """The other groups that a session's processes and their descendants made, as `timeout` does."""
    others = list(_processes())
    members, groups = {leader}, set[int]()
    while found := [
        row for row in others if row[0] not in members and (row[1] in members or row[3] == leader)
    ]:
        members.update(pid for pid, *_ in found)
        groups.update(group for _, _, group, _ in found)
    return groups


def _processes() -> Iterator[tuple[int, int, int, int]]:
    """Each process with its parent, group and session. There are none on a system without /proc."""
    with suppress(OSError):
        for folder in Path("/proc").iterdir():
            if folder.name.isdecimal():
                with suppress(OSError, ValueError):
                    parent, group, session = _status(int(folder.name))[1:4]
                    yield int(folder.name), int(parent), int(group), int(session)


def _status(pid: int) -> list[bytes]:
    """The fields that follow a process's name."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def _is_reused(pid: int, started_by: float) -> bool:
    """Whether the id has passed to a younger process, which no id does while its session has a member."""
    try:
        return int(_status(pid)[19]) / os.sysconf("SC_CLK_TCK") > started_by
    except (OSError, IndexError):
        return False


def _kill_listed(table: int) -> None:
    rows = list(ROW.iter_unpack(os.pread(table, os.fstat(table).st_size // ROW.size * ROW.size, 0)))
    leaders = {leader for leader, started_by, _ in rows if leader and not _is_reused(leader, started_by)}
    pipes = {f"pipe:[{pipe}]" for *_, pipe in rows if pipe}
    for pid, _, _, session in _processes() if pipes else ():
        with suppress(OSError):
            if pid == session and str(Path(f"/proc/{pid}/fd/1").readlink()) in pipes:
                leaders.add(pid)
    for leader in leaders:
        kill_session(leader)


if __name__ == "__main__":
    _kill_listed(int(sys.argv[1]))
