"""Attempts a run's trials, a bounded number at a time. This process alone writes the run."""

import asyncio
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from evalctl.runs.directory import RunDir
from evalctl.runs.ledger import Ledger
from evalctl.runs.markers import read_marker, write_marker
from evalctl.runs.record import RunRecord
from evalctl.runs.suite import Attempt, Suite
from evalctl.runs.survey import owed_trials
from evalctl.scores.cases import Case
from evalctl.scores.trial import Outcome

Owed = tuple[Case, int]


class Watcher(Protocol):
    """Shows progress. `advance` is called on the engine's thread."""

    def begin(self, record: RunRecord, owed: int) -> None: ...

    def advance(self, outcome: Outcome) -> None: ...

    def end(self) -> None: ...


def salvage(run: RunDir, suite: Suite) -> list[Owed]:
    """Grade each attempt that was whole but unmarked when its process died. Returns what is still owed."""
    owed = []
    for case, trial in owed_trials(run):
        folder = run.trial_folder(case.id, trial)
        graded = suite.grade(case, folder) if folder.is_dir() and read_marker(folder) is None else None
        if graded is not None:
            write_marker(folder, case.id, trial, graded)
        if graded is None or graded.grade.outcome == "skipped":
            owed.append((case, trial))
    return owed


class Trials:
    def __init__(self, run: RunDir, suite: Suite, ledger: Ledger, watcher: Watcher | None) -> None:
        self._run, self._suite, self._ledger, self._watcher = run, suite, ledger, watcher
        self._fault: Exception | None = None

    def next_attempt(self, case: Case, trial: int) -> Attempt:
        folder = self._run.trial_folder(case.id, trial)
        earlier = self._run.earlier_attempts(case.id, trial)
        number = max(
            (int(path.name) + 1 for path in earlier.glob("[0-9]*") if path.name.isdigit()), default=0
        )
        number += folder.exists()
        spend = partial(self._ledger.record, case.id, trial, number)
        return Attempt(
            run_id=self._run.record.run_id, case=case, trial=trial, number=number, folder=folder, spend=spend
        )

    async def attempt_all(self, owed: Iterable[Owed], workers: int) -> None:
        """After a fault, such as a full disk, no trial starts, but those being paid for may finish."""
        self._ledger.flush(self._run.ledger)
        queue = iter(owed)
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(self._work(queue))
        if self._fault is not None:
            raise self._fault

    async def _work(self, queue: Iterator[Owed]) -> None:
        try:
            while self._fault is None and (owed := next(queue, None)):
                await self._attempt(self.next_attempt(*owed))
                await asyncio.sleep(0)  # A trial that never waits must not keep out a cancellation.
        except Exception as fault:  # noqa: BLE001 (raised by attempt_all)
            self._fault = self._fault or fault

    async def _attempt(self, attempt: Attempt) -> None:
        if attempt.folder.exists():
            earlier = self._run.earlier_attempts(attempt.case.id, attempt.trial)
            earlier.mkdir(parents=True, exist_ok=True)
            attempt.folder.rename(earlier / str(attempt.number - 1))
        attempt.folder.mkdir(parents=True)
        graded = await self._suite.attempt(attempt)
        write_marker(attempt.folder, attempt.case.id, attempt.trial, graded)
        self._ledger.flush(self._run.ledger)
        if self._watcher is not None:
            self._watcher.advance(graded.grade.outcome)
