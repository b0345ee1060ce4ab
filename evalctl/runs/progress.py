"""How far a run has got: its state, its counts and its pending trials. Nothing here writes."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from evalctl.runs.directory import RunDir
from evalctl.runs.markers import marked_outcome, read_marker
from evalctl.runs.probe_directory import ProbeFiles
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
    """How many of a run's trials are graded, skipped or still to end."""

    total: int
    graded: int
    skipped: int
    pending: int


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


def count_progress(run: RunDir) -> tuple[Progress, TrialProgress]:
    record = run.record
    if (budget := record.origin.budget_of_rounds) and not run.finished:
        return _progress_of_probe(run, budget)
    terminal = graded = skipped = 0
    for case in record.cases:
        # Making a Path would cost as much as reading the marker.
        folders = (f"{run.cases}/{run.trial_name(case.id, trial)}" for trial in range(record.trials))
        outcomes = list(filter(None, map(marked_outcome, folders)))
        terminal += len(outcomes) == record.trials
        skipped += outcomes.count("skipped")
        graded += len(outcomes) - outcomes.count("skipped")
    cases, total = len(record.cases), len(record.cases) * record.trials
    return (
        Progress(case_count=cases, terminal=terminal, pending=cases - terminal),
        TrialProgress(total=total, graded=graded, skipped=skipped, pending=total - graded - skipped),
    )


def _progress_of_probe(probe: RunDir, budget: int) -> tuple[Progress, TrialProgress]:
    """Its trials are in its rounds, and it may play as many as its budget allows."""
    rounds = [count_progress(each) for each in ProbeFiles(probe).stored_rounds()]
    terminal, pending = (sum(getattr(cases, name) for cases, _ in rounds) for name in ("terminal", "pending"))
    graded, skipped = (sum(getattr(trials, name) for _, trials in rounds) for name in ("graded", "skipped"))
    return (
        Progress(case_count=terminal + pending, terminal=terminal, pending=pending),
        TrialProgress(total=budget, graded=graded, skipped=skipped, pending=budget - graded - skipped),
    )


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
