"""What can go wrong for evalctl's process. Each fault is installed in that process, before it starts.

A step is one change to the file system or one process started. Python's audit events count them, so no
fault depends on how evalctl writes.
"""

import ctypes
import errno
import itertools
import os
import resource
import signal
import sys

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.chmod", "os.truncate", "subprocess.Popen"}
_LINKS = {"os.symlink", "os.link"}


def _on_steps(under, act):
    """Calls `act(number, path)` before each step. `path` is None unless the step needs room on the disk."""
    numbers, process = itertools.count(), os.getpid()

    def hook(event, args):
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int)
        if os.getpid() != process:
            return
        if writes or event == "os.mkdir" or event in _LINKS:
            path = os.path.abspath(os.fsdecode(args[event in _LINKS]))  # noqa: PTH100
            if path.startswith(tuple(under)) and not (event == "os.mkdir" and os.path.lexists(path)):
                act(next(numbers), path)
        elif event in _CHANGES:
            act(next(numbers), None)

    sys.addaudithook(hook)


def count_steps(under, file):
    """No fault: `file` grows by a byte with each step."""
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    _on_steps(under, lambda *_: os.write(descriptor, b"."))


def kill(under, step):
    _on_steps(under, lambda number, _: number == step and os.kill(os.getpid(), signal.SIGKILL))


def kill_in_a_write(under, step):
    """The system ends the process in its next write, and leaves the file torn."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    no_room_to_write(under, step)


def no_room_to_write(under, step):
    """From this step on, files can be made but take only their first bytes."""
    limit = (7, resource.getrlimit(resource.RLIMIT_FSIZE)[1])
    _on_steps(under, lambda number, _: number == step and resource.setrlimit(resource.RLIMIT_FSIZE, limit))


def no_room_to_create(under, step, last=sys.maxsize):
    def refuse(number, path):
        if path is not None and step <= number <= last:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    _on_steps(under, refuse)


def no_room_for_a_moment(under, step):
    no_room_to_create(under, step, last=step)


def obey_permissions(under):
    """Root gives up the capabilities by which it ignores them."""
    if os.geteuid() == 0:
        version_3, this_process = 0x20080522, 0
        header, none = (ctypes.c_uint32 * 2)(version_3, this_process), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0
