"""The data of `status`, `jobs`, `cancel` and `--detach`."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.payloads.running.outcome import CaseRow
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


class DetachedData(Struct, frozen=True, kw_only=True):
    """The answer of a verb with `--detach`. It says nothing of the result, which `wait` gives.

    A run that had finished earlier is `completed`, and has no `log`.
    """

    detached: Literal[True]
    run_id: str
    run_dir: str
    state: RunState
    log: str | None


class CancelData(Struct, frozen=True, kw_only=True):
    """The answer of `cancel`. `cancelled` says that the run was going, and was stopped by this call."""

    run_id: str
    run_dir: str
    cancelled: bool
    state: RunState
    trials: TrialProgress


class RowStatus(Struct, frozen=True, kw_only=True):
    """How far one row of a leaderboard has got."""

    label: str
    run_id: str
    trials: TrialProgress


class StatusData(Struct, frozen=True, kw_only=True):
    """The answer of `status`.

    A completed run has `outcome`, `stopped_early`, `run` and `cases`. Any other has `reservation`,
    `queue_jobs` and `failing_cases`, which are the first 20 with a failed trial. A running one also has
    `seconds_left`, which is null until a trial has ended. A leaderboard has `rows`, and counts its agents.

    `cost_usd` is what the recorded `model_calls` have cost, earlier attempts included. It is null when a
    model has no price, or a runner did not say what it spent.
    """

    run_id: str
    run_dir: str
    state: RunState
    progress: Progress
    trials: TrialProgress
    cost_usd: float | None
    model_calls: int
    recommended_action: Action
    failing_cases: tuple[str, ...] | UnsetType = UNSET
    seconds_left: int | UnsetType | None = UNSET
    rows: tuple[RowStatus, ...] | UnsetType = UNSET
    outcome: RunOutcome | UnsetType = UNSET
    stopped_early: bool | UnsetType = UNSET
    run: RunTally | UnsetType = UNSET
    cases: tuple[CaseRow, ...] | UnsetType = UNSET
    reservation: ReservationState | UnsetType = UNSET
    queue_jobs: tuple[dict[str, Any], ...] | UnsetType = UNSET


class JobData(Struct, frozen=True, kw_only=True):
    """One stored run, as `jobs` shows it.

    A completed run has `outcome`, `stopped_early`, `run` and `report_hash`. One whose files are damaged has
    `problem`. `agent` is the agent or runner under test, and null if the run's files do not name one.
    """

    run_id: str
    run_dir: str
    state: RunState
    reservation: ReservationState
    cases: Progress
    queue_jobs: tuple[dict[str, Any], ...]
    queue_jobs_truncated: bool
    agent: str | None = None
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
