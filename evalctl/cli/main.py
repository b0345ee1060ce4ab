"""The process around one invocation: its streams, its signals and its end."""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TextIO

from evalctl.cli import signals
from evalctl.runs.exit_guard import guard_exit, real_exit


def main() -> NoReturn:
    run_process(_answer_arguments)


def _answer_arguments(out: TextIO) -> int:
    from evalctl.cli.dispatch import dispatch

    return dispatch(sys.argv[1:], out, signals.listen)


def run_process(answer: Callable[[TextIO], int]) -> NoReturn:
    """`answer` gets stdout, and returns the exit code. Signals wait until it calls `signals.listen`."""
    signals.hold()
    # Imports, suites and results make objects that last, which the default of 700 would go over many times.
    gc.set_threshold(100_000)
    # Where click is installed, httpx would import its own command line, which takes longer than all the rest.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    from evalctl.contract.codes import Exit
    from evalctl.contract.errors import Interrupted

    try:
        # Held until we leave: dropping it would flush it again, and complain of a closed pipe.
        out = _claim_stdout()
        guard_exit()
        code = answer(out)
    except Interrupted as stop:
        code = stop.exit
    except OSError as error:  # Writing the answer is all that can still fail.
        code = (
            Exit.CLOSED_PIPE if isinstance(error, BrokenPipeError) or sys.stdout is None else Exit.ENVIRONMENT
        )
    _leave(code)


def _claim_stdout() -> TextIO:
    """Keep stdout for the answer alone. Whatever else writes to it, even a child process, gets stderr."""
    if sys.stderr is None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    out = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", newline="\n")
    os.dup2(2, 1)
    return out


def _leave(code: int) -> NoReturn:
    """Exit without waiting for threads, since an agent that timed out may have left one running for ever."""
    signals.stop_listening()
    handlers = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
    handlers.start()
    handlers.join(0.2 if code > 128 else 10)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    real_exit(code)
