"""Leaves a long command's answer in its run, whether or not it was detached, for `wait` to give."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from evalctl.cli.failures import as_error
from evalctl.cli.long_runs.ending import Ending, StoredAnswer, read_ending, store_ending
from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Interrupted
from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import Reservation
from evalctl.workflows.watching.waiting import stopped_error


class AnswerKeeper:
    """Holds a run from its start until the command's ending is stored in it.

    So whoever finds the run free also finds the ending, and every file that the command writes.
    """

    def __init__(self) -> None:
        self._held = ExitStack()
        self._reservation: Reservation | None = None

    def carry_out(
        self, work: Callable[..., Answer], invocation: Invocation, values: dict[str, Any]
    ) -> Answer:
        with self._held:
            try:
                answer = work(invocation, self._on_start, **values)
            except (Exception, Interrupted) as fault:  # noqa: BLE001 (raised again, once it is stored)
                error = as_error(fault)
                if error.code == Code.INTERRUPTED and self._reservation and self._reservation.cancelled:
                    error.amend(message="Stopped by `evalctl cancel`.")
                self._store(Ending(failure=error.failure))
                raise error from None
            ending = Ending(StoredAnswer.of(answer, invocation))
            self._store(ending)
        if self._reservation is None and (run_dir := getattr(answer.data, "run_dir", None)):
            self.reused(RunDir(Path(run_dir)), ending)
        return answer

    def started(self, reservation: Reservation) -> None:
        """The checks have passed, and the work begins."""

    def reused(self, run: RunDir, ending: Ending) -> None:
        """The run was finished already. An earlier failure, or another call's gates, no longer hold."""
        with suppress(OSError):
            if (earlier := read_ending(run)) is not None and not earlier.did_the_work:
                run.answer.unlink()

    def _on_start(self, reservation: Reservation, resume_command: str) -> None:
        self._reservation = self._held.enter_context(reservation)
        # This stands if the process is killed. Unlike the run's record, it knows flags such as --out.
        self._store(Ending(failure=stopped_error(reservation.run, resume_command).failure))
        self.started(reservation)

    def _store(self, ending: Ending) -> None:
        """If the disk is full, `wait` goes by the run's other files."""
        if self._reservation is not None:
            with suppress(OSError, EvalctlError):
                store_ending(self._reservation.anchored, ending)
