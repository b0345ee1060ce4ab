"""A run whose trials arrive one at a time, in a number that nobody knows at its start.

After each change it is a finished run, so it can be read at any moment and a kill leaves nothing to mend.
A trial that has begun counts as ungraded until it is added, so the run is never green without it.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import count
from pathlib import Path
from typing import Protocol

from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.attempts import set_aside
from evalctl.runs.execution.finish import finish_run, reopen_run
from evalctl.runs.markers import Marker, read_marker, write_marker
from evalctl.runs.record import RunRecord
from evalctl.runs.results import Results
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case


class StoredTrials(Protocol):
    """What a growing run needs of its suite."""

    def grade(self, case: Case, folder: Path) -> Graded | None: ...

    def noop_passes(self, case: Case) -> bool | None: ...


class GrowingRun:
    """Writes a run that this process has reserved. Any thread may use it.

    The record of `run` has every case that may get a trial. `describe` makes the one that is stored, for the
    ids of some cases and a number of trials. `owed` is the least number of trials, by case.
    """

    def __init__(
        self,
        run: RunDir,
        suite: StoredTrials,
        owed: Mapping[str, int],
        describe: Callable[[Collection[str], int], RunRecord],
        write_reports: Callable[[RunDir, Results], None],
    ) -> None:
        self.run, self._suite, self._owed = run, suite, owed
        self._describe, self._write_reports = describe, write_reports
        self._cases = {case.id: case for case in run.record.cases}
        self._noop_passes = cache(suite.noop_passes)
        # By case and trial, whether a stored trial has a grade.
        self._stored: dict[str, dict[int, bool]] = defaultdict(dict)
        self._begun: Counter[str] = Counter()
        # The first lock is held for an instant, and the second for as long as the disk takes.
        self._counting, self._writing = threading.Lock(), threading.Lock()
        self._writer = ThreadPoolExecutor(1, "evalctl-results")
        self._added = 0
        # What the results on disk were made from: the cases, their number of trials, and `_added`.
        self._written: tuple[set[str], int, int] | None = None
        self._results: Results | None = None

    def take_up_stored(self) -> Iterator[tuple[Path, Marker]]:
        """Each trial that is there already. One that a kill left unmarked is graded first."""
        for case in self._cases.values():
            for trial in count():
                folder = self.run.trial_folder(case.id, trial)
                if trial >= self._owed.get(case.id, 0) and not folder.exists():
                    break
                if read_marker(folder) is None and (graded := self._suite.grade(case, folder)):
                    write_marker(folder, case.id, trial, graded)
                if (marker := read_marker(folder)) is not None:
                    self._stored[case.id][trial] = not marker.grade.needs_new_attempt
                    yield folder, marker

    def trials_of(self, case: str) -> int:
        with self._counting:
            return len(self._stored[case]) + self._begun[case]

    def begin(self, case: str) -> None:
        self._count(case, 1)

    def withdraw(self, case: str) -> None:
        """For a trial that was begun, and in which nothing happened."""
        self._count(case, -1)

    def add(self, case: str, write: Callable[[Path, int], Graded]) -> tuple[int, Graded]:
        """Store a trial that was begun. `write` gets its folder and its number."""
        with self._writing:
            trial = self._next_trial(case)
            (folder := self.run.trial_folder(case, trial)).mkdir(exist_ok=True)
            graded = write(folder, trial)
            write_marker(folder, case, trial, graded)
            with self._counting:
                self._stored[case][trial] = not graded.grade.needs_new_attempt
                self._begun[case] -= 1
            self._added += 1
        return trial, graded

    def publish(self) -> Results | None:
        """Bring the results up to date. Changes that come together are written once. None with no trial."""
        with self._writing:
            with self._counting:
                sizes = {case: size for case in self._cases if (size := self._size(case))}
            state = set(sizes), max(sizes.values(), default=0), self._added
            if state != self._written:
                self._results, self._written = self._write(*state[:2]), state
            return self._results

    def publish_soon(self) -> "Future[Results | None]":
        return self._writer.submit(self.publish)

    def close(self) -> Results | None:
        self._writer.shutdown(cancel_futures=True)
        return self.publish()

    def _count(self, case: str, change: int) -> None:
        with self._counting:
            self._begun[case] += change

    def _size(self, case: str) -> int:
        stored = self._stored[case]
        replaceable = list(stored.values()).count(False) if case in self._owed else 0
        wanted = len(stored) + self._begun[case] - replaceable
        return max(self._owed.get(case, 0), max(stored, default=-1) + 1, wanted)

    def _next_trial(self, case: str) -> int:
        """Once a case has the trials that it owes, an ungraded one gives way, as it does in a resume."""
        stored = self._stored[case]
        free = next(trial for trial in count() if trial not in stored)
        ungraded = min((trial for trial, is_graded in stored.items() if not is_graded), default=None)
        if ungraded is None or case not in self._owed or free < self._owed[case]:
            return free
        set_aside(self.run, self._cases[case], ungraded)
        del stored[ungraded]
        return ungraded

    def _write(self, cases: set[str], trials: int) -> Results | None:
        if not cases:
            reopen_run(self.run, self.run.record)
            return None
        # Ids that differ only in capitals change each other's folders, so they join the run together.
        alike = {case.lower() for case in cases}
        record = self._describe({case for case in self._cases if case.lower() in alike}, trials)
        self.run.html.unlink(missing_ok=True)
        write_json(self.run.record_file, record, durable=True)
        return finish_run(self.run, record, self._noop_passes, self._write_reports, "skipped_trials")
