"""`wait` and `cancel`: staying with a run until no process holds it."""

import time
from collections.abc import Callable

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import count
from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import busy_error, is_live, read_reservation, request_cancel
from evalctl.workflows.watching.tally import tally_of

_POLL_SECONDS = 0.1


def wait_until_free(run: RunDir, timeout: float | None) -> None:
    """A process on another host that has died holds the run until its heartbeat is too old."""
    if not _comes_true(lambda: not is_live(run), timeout):
        trials = tally_of(run).trials
        ended = f"{trials.total - trials.pending:,} of {count(trials.total, 'trial')} have ended"
        message = f'Run "{run.id}" is still going after {timeout:g} s: {ended}.'
        hint = f"It goes on. Wait again with `{command_line('wait', run.reference)}`."
        raise EvalctlError(Code.STILL_RUNNING, message, hint, timeout_seconds=timeout)


def cancel(run: RunDir, timeout: float) -> bool:
    """Returns once the run's holder has let go of it. False if it had none."""
    holder = read_reservation(run)
    if holder is None or not is_live(run):
        return False
    if not holder.cancel_token:
        raise busy_error(run).amend(
            hint="An earlier evalctl, or one off a program's main thread, takes no request to stop. "
            "Send it SIGINT yourself, which loses no finished trial."
        )
    request_cancel(run, holder)

    def has_let_go() -> bool:
        now = read_reservation(run)
        return now is None or now.cancel_token != holder.cancel_token or not is_live(run)

    if not _comes_true(has_let_go, timeout):
        message = f"{busy_error(run).message} It was asked to stop, and has not after {timeout:g} s."
        hint = f"The request stands. If that process is dead, delete {run.reservation}."
        raise EvalctlError(Code.STILL_RUNNING, message, hint, timeout_seconds=timeout)
    return True


def stopped_error(run: RunDir, resume_command: str) -> EvalctlError:
    message = f'Run "{run.id}" has no answer: its process ended before it gave one.'
    return EvalctlError(Code.RUN_STOPPED, message, "Finished trials are kept.", resume_command=resume_command)


def _comes_true(condition: Callable[[], bool], timeout: float | None) -> bool:
    began = time.monotonic()
    while not condition():
        if timeout is not None and time.monotonic() - began >= timeout:
            return False
        time.sleep(_POLL_SECONDS)
    return True
