"""Attempts a run's trials, a bounded number at a time. This process alone writes the run."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.attempts import count_earlier_attempts, end_attempt, mark_lost, set_aside
from evalctl.runs.execution.contact import ContactWatch
from evalctl.runs.execution.order import TrialOrder
from evalctl.runs.journal import JournalFile
from evalctl.runs.ledger import Ledger
from evalctl.runs.markers import Marker, read_marker
from evalctl.runs.progress import pending_trials
from evalctl.runs.record import RunRecord
from evalctl.runs.results import IncompleteReason
from evalctl.runs.suite import Attempt, AttemptLost, Executor, Suite
from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade, Outcome, is_outage

PendingTrial = tuple[Case, int]


class ProgressListener(Protocol):
    """Whatever shows a run's progress. `advance` is called on the engine's thread."""

    def begin(self, record: RunRecord, pending: int) -> None: ...

    def advance(self, outcome: Outcome) -> None: ...

    def end(self) -> None: ...


@contextmanager
def showing(
    listener: ProgressListener | None, record: RunRecord, total: int
) -> Iterator[Callable[[Outcome], None]]:
    """Shows progress for as long as the block lasts. It yields the function to call as each trial ends."""
    if listener is None:
        yield lambda outcome: None
        return
    listener.begin(record, total)
    try:
        yield listener.advance
    finally:
        listener.end()


def recover_unmarked(
    run: RunDir, suite: Suite, contact: ContactWatch, with_skipped: bool
) -> list[PendingTrial]:
    """Grade each attempt that was complete but unmarked when its process died, or whose scorer failed.

    Returns what is left.
    """
    pending = []
    for case, trial in pending_trials(run, with_skipped):
        folder = run.trial_folder(case.id, trial)
        marker = read_marker(folder)
        is_ungraded = folder.is_dir() if marker is None else _lacks_only_a_scorer(marker, folder)
        graded = suite.grade(case, folder) if is_ungraded else None
        if graded is not None:
            end_attempt(run, case, trial, contact.screen(graded))
            marker = read_marker(folder)
        elif marker is not None and not marker.grade.needs_new_attempt and not marker.is_intact(folder):
            set_aside(run, case, trial)  # Its evidence is damaged, so it must not count even if never redone.
        if (
            graded is None
            or marker is None
            or (with_skipped and marker.is_unfinished and not graded.awaits_repair)
        ):
            pending.append((case, trial))
    if contact.is_waiting:  # Trials that the agent made no call in must not keep it from the others for ever.
        pending.sort(key=lambda each: next_attempt_number(run, *each))
    return pending


def _lacks_only_a_scorer(marker: Marker, folder: Path) -> bool:
    error = marker.grade.error
    return error is not None and error.code == Code.SCORER_CASE_FAILED and marker.is_intact(folder)


def next_attempt_number(run: RunDir, case: Case, trial: int) -> int:
    return count_earlier_attempts(run, case, trial) + os.access(run.trial_folder(case.id, trial), os.F_OK)


def next_attempt(run: RunDir, ledger: Ledger, case: Case, trial: int) -> Attempt:
    number, has_paid = next_attempt_number(run, case, trial), (case.id, trial) in ledger.trial_costs
    return Attempt(
        run_id=run.record.run_id,
        case=case,
        trial=trial,
        number=number,
        nonce=run.record.nonce,
        folder=run.trial_folder(case.id, trial),
        run_dir=run.path,
        snapshot=run.snapshot,
        spend=partial(ledger.record, case.id, trial, number),
        journal=JournalFile(run.journal(case.id, trial), number, ledger, has_paid=has_paid),
    )


class TrialQueue:
    """Hands a run's pending trials to the executor, and marks each one as it ends.

    `judge` takes up a trial once it is marked, and gives its final outcome, which `ended` hears.
    `stopped` says why trials were left unstarted. Trials go one at a time while `contact` is waiting.
    """

    def __init__(
        self,
        run: RunDir,
        executor: Executor,
        ledger: Ledger,
        contact: ContactWatch,
        order: TrialOrder,
        ended: Callable[[Case, int, Outcome], None],
        judge: Callable[[Case, int], Awaitable[Outcome]] | None,
    ) -> None:
        self.stopped: IncompleteReason | None = None
        self._run, self._executor, self._ledger = run, executor, ledger
        self._contact, self._order, self._ended, self._judge = contact, order, ended, judge
        self._fault: Exception | None = None
        self._lost: list[PendingTrial] = []
        self._abandoned: EvalctlError | None = None

    async def attempt_all(self, pending: Iterable[PendingTrial], workers: int) -> None:
        """After a halt or a fault, such as a full disk, no trial starts, but those being paid for finish."""
        self._ledger.open(self._run.ledger)
        unstarted = iter(pending)
        await self._work(unstarted, until=lambda: not self._contact.is_waiting)
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(self._work(unstarted))
        if fault := self._fault or self._abandoned:
            raise fault

    async def _work(
        self, unstarted: Iterator[PendingTrial], until: Callable[[], bool] = lambda: False
    ) -> None:
        try:
            while not (self._fault or self.stopped or until()) and (pending := self._next(unstarted)):
                if self._ledger.has_reached_cap:
                    self.stopped = "max_cost"
                    return
                await self._attempt(next_attempt(self._run, self._ledger, *pending))
                # Lets in a cancellation, and the trials that ended with this one, which may stop the run.
                await asyncio.sleep(0)
        except Exception as fault:  # noqa: BLE001 (raised by attempt_all)
            self._fault = self._fault or fault

    def _next(self, unstarted: Iterator[PendingTrial]) -> PendingTrial | None:
        if self._order.has_failed:
            return None
        return self._lost.pop() if self._lost else next(unstarted, None)

    async def _attempt(self, attempt: Attempt) -> None:
        if attempt.number and attempt.folder.exists():
            set_aside(self._run, attempt.case, attempt.trial)
        attempt.folder.mkdir(parents=True)
        try:
            graded = await self._executor.attempt(attempt)
        except AttemptLost as lost:
            # The agent may have crashed its process, so only a replay keeps this from counting as a retry.
            folder = set_aside(self._run, attempt.case, attempt.trial)
            mark_lost(self._run, attempt.case, attempt.trial, folder, attempt.number, lost.cause)
            if lost.final is None:
                self._lost.append((attempt.case, attempt.trial))
            self._abandoned = self._abandoned or lost.final
            return
        screened = self._contact.add(attempt, graded)
        # The earlier ones first: a resume can grade an unmarked trial, but would redo a withheld one.
        ended = [*self._contact.release(), (attempt, screened)]
        grades = [(each, end_attempt(self._run, each.case, each.trial, its)) for each, its in ended]
        self._ledger.flush()
        if graded.halt:
            self.stopped = "provider"
        elif graded.grade.error is not None and graded.grade.error.code == Code.COST_CAP:
            self.stopped = self.stopped or "max_cost"
        elif graded.grade.usage_unknown and attempt.journal.has_cap and not is_outage(graded.grade.error):
            self.stopped = self.stopped or "max_cost"  # No cap can be kept on a cost that is unknown.
        elif self._contact.has_given_up:
            self.stopped = "world_unused"
        if screened is graded:  # A trial whose grade is withheld is shown once it is released.
            for each, grade in grades:
                await self._judge_and_show(each, grade)

    async def _judge_and_show(self, attempt: Attempt, grade: Grade) -> None:
        outcome = grade.outcome
        if self._judge is not None and grade.judgments:
            outcome = await self._judge(attempt.case, attempt.trial)
        self._ended(attempt.case, attempt.trial, outcome)
