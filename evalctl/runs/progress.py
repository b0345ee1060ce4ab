"""How far a run has got: its state, its counts and its pending trials. Nothing here writes."""

import os
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import MARKER, brief_grade, read_marker
from evalctl.runs.reservation import is_live
from evalctl.scores.cases import Case
from evalctl.scores.trial import is_outage

RunState = Literal["completed", "orphaned", "running", "stale"]


class Progress(Struct, frozen=True, kw_only=True):
    """How many of a run's cases have ended.

    A case is terminal once all its trials have ended, graded or skipped.
    """

    case_count: int
    terminal: int
    pending: int


class TrialProgress(Struct, frozen=True, kw_only=True):
    """How many of a run's trials are graded, skipped or still to end. A graded one has passed or failed."""

    total: int
    graded: int
    passed: int
    failed: int
    skipped: int
    pending: int


class Tally(Struct, kw_only=True):
    """The counts of the trials of one run or of several.

    `failing` has a case's id for each failed trial. `unreported` trials did not say what they spent.
    From a given moment on, `ended_since` counts the trials that have ended, and `to_redo` the skipped ones
    that are still to be attempted again.
    """

    cases: int = 0
    terminal: int = 0
    total: int = 0
    passed: int = 0
    skipped: int = 0
    unreported: int = 0
    ended_since: int = 0
    to_redo: int = 0
    failing: list[str] = []

    @classmethod
    def of_all(cls, parts: "Sequence[Tally]") -> "Tally":
        counts = (name for name in cls.__struct_fields__ if name != "failing")
        sums = {name: sum(getattr(part, name) for part in parts) for name in counts}
        return cls(**sums, failing=[case for part in parts for case in part.failing])

    @property
    def progress(self) -> Progress:
        return Progress(case_count=self.cases, terminal=self.terminal, pending=self.cases - self.terminal)

    @property
    def trials(self) -> TrialProgress:
        graded = self.passed + len(self.failing)
        return TrialProgress(
            total=self.total,
            graded=graded,
            passed=self.passed,
            failed=len(self.failing),
            skipped=self.skipped,
            pending=self.total - graded - self.skipped,
        )


def state_of(run: RunDir) -> RunState:
    if run.finished:
        return "completed"
    if is_live(run):
        return "running"
    if run.finished:  # It ended between the two looks.
        return "completed"
    return "stale" if run.reservation.exists() or holds_work(run) else "orphaned"


def holds_work(run: RunDir) -> bool:
    """Whether deleting the run could lose something that was paid for, or that someone else put there."""
    paid_for = (run.manifest, run.results, run.attempts, run.ledger, ProbeFiles(run).rounds)
    if any(path.exists() for path in paid_for):
        return True
    if not run.record_file.exists() and set(run.path.glob("[!.]*")) - {run.snapshot, run.cases}:
        return True
    return next(run.cases.glob("*/[!.]*"), None) is not None


def runs_with_trials(run: RunDir) -> list[RunDir]:
    """The run itself, or the rounds of one that has yet to gather their trials."""
    is_in_rounds = run.record.origin.budget_of_rounds and not run.finished
    return ProbeFiles(run).stored_rounds() if is_in_rounds else [run]


def tally_trials(run: RunDir, since: float | None = None, cases: Sequence[Case] | None = None) -> Tally:
    """Of all the run's cases, unless some are given. `since` is in seconds since 1970."""
    parts = runs_with_trials(run)
    tally = Tally.of_all([_tally(part, since, cases or part.record.cases) for part in parts])
    if parts != [run]:
        tally.total, tally.to_redo = run.record.origin.budget_of_rounds or 0, 0
    return tally


def _tally(run: RunDir, since: float | None, cases: Sequence[Case]) -> Tally:
    k, retries_skipped = run.record.trials, run.record.retries_skipped
    tally = Tally(cases=len(cases), total=len(cases) * k)
    for case in cases:
        # Making a Path would cost as much as reading the marker.
        folders = (f"{run.cases}/{run.trial_name(case.id, trial)}" for trial in range(k))
        ended = [(folder, grade) for folder in folders if (grade := brief_grade(folder))]
        tally.terminal += len(ended) == k
        for folder, grade in ended:
            tally.passed += grade.outcome == "passed"
            tally.skipped += grade.outcome == "skipped"
            tally.unreported += grade.usage_unknown
            if grade.outcome == "failed":
                tally.failing.append(case.id)
            if since is not None:
                is_new = _has_ended_since(folder, since)
                tally.ended_since += is_new
                tally.to_redo += retries_skipped and grade.outcome == "skipped" and not is_new
    return tally


def _has_ended_since(folder: str, moment: float) -> bool:
    """By the disk's time, since SOURCE_DATE_EPOCH can fix the one in the marker."""
    try:
        return os.path.getmtime(f"{folder}/{MARKER}") >= moment  # noqa: PTH204 (every trial pays for this)
    except FileNotFoundError:  # It is being attempted again.
        return False


def all_trials(cases: tuple[Case, ...], k: int) -> Iterator[tuple[Case, int]]:
    """Every case once before any case twice, so that a run cut short still covers the suite."""
    return ((case, trial) for trial in range(k) for case in cases)


def pending_trials(run: RunDir, with_skipped: bool) -> Iterator[tuple[Case, int]]:
    """The trials with no outcome that can be trusted, and `with_skipped` those whose attempt failed too."""
    for case, trial in all_trials(run.record.cases, run.record.trials):
        folder = run.trial_folder(case.id, trial)
        marker = read_marker(folder)
        is_owed = marker is None or (marker.is_unfinished and (with_skipped or is_outage(marker.grade.error)))
        if is_owed or (marker is not None and not marker.is_intact(folder)):
            yield case, trial
