"""A guard on `os._exit`: an agent or a tool that calls it ends its trial, and not the whole process.

Otherwise `os._exit(0)` would turn a run with no results green.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

real_exit = os._exit


def guard_exit() -> None:
    process = os.getpid()

    def exit_trial(status: int) -> NoReturn:
        if os.getpid() != process:  # This is how a forked child ends.
            real_exit(status)
        raise SystemExit(status)

    os._exit = exit_trial


@contextmanager
def exit_guarded() -> Iterator[None]:
    """For a run in someone else's process, which gets its own `os._exit` back.

    A timer may still end that process with a failure, as a watchdog such as pytest-timeout's does.
    """
    before = os._exit
    guard_exit()
    exit_trial = os._exit

    def exit_trial_or_process(status: int) -> NoReturn:
        is_watchdog = status != 0 and isinstance(threading.current_thread(), threading.Timer)
        (before if is_watchdog else exit_trial)(status)

    os._exit = exit_trial_or_process
    try:
        yield
    finally:
        os._exit = before
