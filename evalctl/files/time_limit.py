"""Work that a suite's pattern or schema can make endless, done where it can be stopped.

Nothing interrupts Python's `re` outside the main thread, and every other engine reads some patterns
differently. So the work goes to one child process, which the kernel ends once it has used its CPU time.
The time is the child's own, so a busy machine brings the limit no nearer.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from evalctl.files import limits
from evalctl.files.patterns import TooSlow

T = TypeVar("T")

_SERVE = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class _Child:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> Any:
        if self.process is None or self.process.poll() is not None:
            self.end()
            # Its own session keeps Ctrl-C from it. It ends when its input closes, however evalctl ends.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-c", _SERVE, str(Path(__file__).parents[2])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(request)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def end(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        return process.wait()


_child = _Child()
atexit.register(_child.end)
os.register_at_fork(after_in_child=_child.forget)


def within_limit(subject: str, work: Callable[..., T], *args: Any) -> T:
    """`work(*args)`, for a function at the top of a module. `subject` starts the message of TooSlow."""
    job = pickle.dumps((work, args))
    seconds = limits.MATCH_SECONDS + limits.MATCH_SECONDS_PER_MIB * len(job) / 2**20
    with _child.lock:
        try:
            result, error = _child.ask(pickle.dumps(seconds) + job)
        except (OSError, EOFError, pickle.UnpicklingError):
            if _child.end() == -signal.SIGPROF:
                raise TooSlow(f"{subject} went past its limit of CPU time, and gave no answer.") from None
            raise TooSlow(f"{subject} gave no answer, because the process that applies it failed.") from None
        except BaseException:
            _child.end()  # Or its answer would be taken for that of the next question.
            raise
    if error is not None:
        raise error
    return result  # type: ignore[no-any-return]


def serve() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    answer: tuple[Any, Exception | None]
    while True:
        try:
            seconds, (work, args) = pickle.load(questions), pickle.load(questions)
        except EOFError:
            return
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            answer = work(*args), None
        except (OverflowError, RecursionError, ValueError) as error:
            answer = None, error
        signal.setitimer(signal.ITIMER_PROF, 0)
        pickle.dump(answer, answers)
        answers.flush()
