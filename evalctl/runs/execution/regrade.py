"""The trials of another run, graded by other rules."""

import asyncio
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Problem
from evalctl.contract.words import count
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.attempts import CRASH_FLAG
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.runs.ledger import copy_spending
from evalctl.runs.markers import MARKER, marked_outcome, read_marker, write_marker
from evalctl.runs.progress import all_trials
from evalctl.runs.record import RunRecord
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case

_CLOSE_SECONDS = 1
_REASONS_LISTED = 200


class CannotRegrade(Exception):
    """The error that says why a stored trial is no fair test under the new rules."""


class Regrader(Protocol):
    """A suite as it is now, facing the trials of one stored run. With `runs_code`, grading runs its code."""

    runs_code: bool

    def snapshot(self, into: Path) -> None: ...

    def load(self) -> None: ...

    def changed_input(self, case: Case, stored: Case) -> str | None:
        """What the agent or the caller would now be given differently, if anything."""

    async def regrade(self, case: Case, source: Path, folder: Path, snapshot: Path) -> Graded:
        """Copy a trial into its new, empty folder and grade it there. Raises CannotRegrade."""

    def noop_passes(self, case: Case) -> bool | None: ...

    async def close(self) -> None: ...


class RegradedTrials:
    """The source of a regraded run's trials."""

    def __init__(self, source: RunDir, record: RunRecord, regrader: Regrader) -> None:
        self._source, self._record, self._regrader = source, record, regrader
        self._reasons: dict[str, str] = {}

    def load(self) -> None:
        self._regrader.load()

    def noop_passes(self, case: Case) -> bool | None:
        return self._regrader.noop_passes(case)

    def require_same_inputs(self) -> None:
        """Refuse a case that would now be played otherwise. None of the suite's code runs."""
        stored = {case.id: case for case in self._source.record.cases}
        for case in self._record.cases:
            if change := self._regrader.changed_input(case, stored[case.id]):
                self._reasons[case.id] = change
        self._require_no_refusal()

    def fill(self, new_run: RunDir) -> None:
        self.require_same_inputs()
        self._regrader.snapshot(new_run.snapshot)
        self._regrader.load()
        loop = LoopThread("evalctl-regrade")
        try:
            loop.run(self._regrade_all(new_run))
        finally:
            loop.stop_after(self._regrader.close(), _CLOSE_SECONDS)
        self._require_no_refusal()
        if self._source.ledger.exists():
            copy_spending(self._source.ledger, new_run.ledger, {case.id for case in self._record.cases})

    async def _regrade_all(self, new_run: RunDir) -> None:
        trials = all_trials(self._record.cases, self._record.trials)
        await asyncio.gather(*(self._work(new_run, trials) for _ in range(self._record.execution.jobs)))

    async def _work(self, new_run: RunDir, trials: Iterator[tuple[Case, int]]) -> None:
        for case, trial in trials:
            try:
                await self._regrade(new_run, case, trial)
            except CannotRegrade as reason:
                self._reasons.setdefault(case.id, f"In trial {trial}, {reason}")
            await asyncio.sleep(0)

    async def _regrade(self, new_run: RunDir, case: Case, trial: int) -> None:
        source, folder = self._source.trial_folder(case.id, trial), new_run.trial_folder(case.id, trial)
        # How earlier attempts ended comes along, so that a regrade cannot hide a retry.
        for name in (MARKER, CRASH_FLAG):
            for earlier in self._source.earlier_attempts(case.id, trial).glob(f"*/{name}"):
                kept = new_run.earlier_attempts(case.id, trial) / earlier.parent.name
                kept.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(earlier, kept / name)
        if not source.exists():  # It never started.
            return
        marker = read_marker(source)
        if marked_outcome(source) is None or (marker is not None and not marker.is_intact(source)):
            raise CannotRegrade("the stored files are damaged, or were edited after grading.")
        folder.mkdir()
        graded = await self._regrader.regrade(case, source, folder, new_run.snapshot)
        if marker is not None and marker.grade.error and marker.grade.error.code == Code.WORLD_UNUSED:
            graded = structs.replace(graded, grade=marker.grade)  # No rule can tell what the agent worked on.
        # The journal stays behind, so nothing here can be replayed.
        write_marker(folder, case.id, trial, structs.replace(graded, interrupted=False))

    def _require_no_refusal(self) -> None:
        if not self._reasons:
            return
        reasons = sorted(self._reasons.items())
        problems = tuple(
            Problem(str(self._source.path), None, id, why) for id, why in reasons[:_REASONS_LISTED]
        )
        more = f" (And {count(len(reasons) - 1, 'more case')}.)" if len(reasons) > 1 else ""
        raise EvalctlError(
            Code.RUN_CONFLICT,
            f'The case "{reasons[0][0]}" cannot be regraded. {reasons[0][1]}{more}',
            "Undo that edit, regrade the other cases with --tasks, or run these again.",
            problems=problems,
        )
