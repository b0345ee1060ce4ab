"""The data of `status` and `jobs`."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from evalctl.payloads.outcome import CaseRow
from evalctl.runs.progress import Progress, RunState, TrialProgress
from evalctl.runs.results import RunOutcome
from evalctl.scores.projection import RunTally


class Action(Struct, frozen=True, kw_only=True):
    """The command to run next, with the reason and any other choices."""

    command: str
    rationale: str
    alternatives: tuple[str, ...]


class ReservationState(Struct, frozen=True):
    """Whether a run is reserved, and whether the process that reserved it is alive."""

    present: bool
    live: bool


class StatusData(Struct, frozen=True, kw_only=True):
    """The answer of `status`.

    A completed run has `outcome`, `stopped_early`, `run` and `cases`. Any other has `reservation` and
    `queue_jobs`.
    """

    run_id: str
    run_dir: str
    state: RunState
    progress: Progress
    trials: TrialProgress
    recommended_action: Action
    outcome: RunOutcome | UnsetType = UNSET
    stopped_early: bool | UnsetType = UNSET
    run: RunTally | UnsetType = UNSET
    cases: tuple[CaseRow, ...] | UnsetType = UNSET
    reservation: ReservationState | UnsetType = UNSET
    queue_jobs: tuple[dict[str, Any], ...] | UnsetType = UNSET


class JobData(Struct, frozen=True, kw_only=True):
    """One stored run, as `jobs` shows it.

    A completed run has `outcome`, `stopped_early`, `run` and `report_hash`. One whose files are damaged has
    `problem`.
    """

    run_id: str
    run_dir: str
    state: RunState
    reservation: ReservationState
    cases: Progress
    queue_jobs: tuple[dict[str, Any], ...]
    queue_jobs_truncated: bool
    outcome: RunOutcome | UnsetType = UNSET
    stopped_early: bool | UnsetType = UNSET
    run: RunTally | UnsetType = UNSET
    report_hash: str | UnsetType = UNSET
    problem: str | UnsetType = UNSET


class JobList(Struct, frozen=True, kw_only=True):
    """The answer of `jobs list`. `count` is the length of this page."""

    runs: tuple[JobData, ...]
    count: int
    total_count: int


class PruneCandidates(Struct, frozen=True, kw_only=True):
    """What `jobs prune` would remove, by run id."""

    stale_reservations: tuple[str, ...]
    orphaned_runs: tuple[str, ...]
    named_runs: tuple[str, ...]


class Pruned(Struct, frozen=True, kw_only=True):
    """What `jobs prune` removed, by run id."""

    reservations: tuple[str, ...]
    runs: tuple[str, ...]


class Refusal(Struct, frozen=True):
    """A run that `jobs prune` left alone."""

    run_id: str
    state: RunState


class PruneData(Struct, frozen=True, kw_only=True):
    """The answer of `jobs prune`. Nothing is removed unless it is `confirmed`."""

    confirmed: bool
    candidates: PruneCandidates
    removed: Pruned
    refused: tuple[Refusal, ...]
