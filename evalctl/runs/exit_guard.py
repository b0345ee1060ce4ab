"""A guard on `os._exit`: an agent or a tool that calls it ends its trial, and not the whole process.

Otherwise `os._exit(0)` would turn a run with no results green.
"""

import os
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
    """For a run in someone else's process, which gets its own `os._exit` back."""
    before = os._exit
    guard_exit()
    try:
        yield
    finally:
        os._exit = before
