"""The data of `plan`."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.contract.errors import Notice
from evalctl.runs.judge import JudgeWork
from evalctl.runs.record import Participant
from evalctl.suites.definition import ModelUse

PlanAction = Literal["blocked", "run", "skip_terminal"]
PlanMode = Literal["fresh", "resume", "existing_completed", "blocked"]


class PlannedSuite(Struct, frozen=True, kw_only=True):
    """The suite that would be run."""

    name: str
    kind: str
    suite_dir: str
    case_count: int


class PlannedRun(Struct, frozen=True, kw_only=True):
    """Where the run would be stored, and whether it would be new, resumed, reused or refused."""

    run_id: str | None
    run_id_strategy: Literal["explicit", "generated_at_run_time"]
    run_dir: str | None
    mode: PlanMode


class PlannedExecution(Struct, frozen=True, kw_only=True):
    """Where the trials would be attempted, and under which limits."""

    mode: str
    queue: str
    scheduler: str | None
    jobs: int
    slots: int | None
    timeout_seconds: int | float


class PlannedTrials(Struct, frozen=True, kw_only=True):
    """How many trials the run has, and how many of them this call would attempt."""

    k: int
    total: int
    will_run: int


class CostEstimate(Struct, frozen=True, kw_only=True):
    """What the trials to attempt would cost, were they like the graded `trials` of the run `run_id`."""

    usd: float
    run_id: str
    trials: int


class PlannedCost(Struct, frozen=True, kw_only=True):
    """The models that the run would call, and the most that it can cost.

    `bound_usd` covers the model calls that evalctl itself would make, at the prices of `prices_date`.
    That includes `unjudged`, which is present if trials that were played earlier lack verdicts.
    There is an `estimate` if the suite has been run with the same models.
    """

    models: tuple[ModelUse, ...]
    bound_usd: float | None
    max_cost: float | None
    prices_date: str | None
    unjudged: JudgeWork | UnsetType = UNSET
    estimate: CostEstimate | UnsetType = UNSET


class DependencyGraph(Struct, frozen=True):
    """How cases depend on each other. They never do, so `edges` is empty."""

    kind: Literal["independent_cases"]
    edges: tuple[str, ...]


class PlanSummary(Struct, frozen=True, kw_only=True):
    """How many cases would be run, skipped or blocked."""

    total_items: int
    will_run: int
    will_skip: int
    blocked: int
    parallel_tracks: int


class TrackItem(Struct, frozen=True):
    """A case in a track, and what would be done with it."""

    id: str
    action: PlanAction


class Track(Struct, frozen=True):
    """The cases of this page, dealt to one slot in turn."""

    id: str
    items: tuple[TrackItem, ...]


class Schedule(Struct, frozen=True):
    """How the cases would be spread over parallel tracks."""

    summary: PlanSummary
    tracks: tuple[Track, ...]


class PlannedCase(Struct, frozen=True, kw_only=True):
    """What would be done with one case.

    `trials` counts those that would be attempted. A workspace case adds the last four fields.
    """

    id: str
    action: PlanAction
    reason: str
    trials: int
    critical: bool
    tags: tuple[str, ...]
    runner: dict[str, Any] | UnsetType = UNSET
    workspace: dict[str, Any] | UnsetType = UNSET
    scorers: tuple[dict[str, Any], ...] | UnsetType = UNSET
    provenance: dict[str, Any] | UnsetType = UNSET


class Blocker(Struct, frozen=True, kw_only=True):
    """Another process's hold on the run, which keeps it from starting."""

    kind: Literal["reservation"]
    run_id: str
    reason: str
    clears_when: str
    recommended_command: str


class PlanData(Struct, frozen=True, kw_only=True):
    """The answer of `plan`: what `run` would do with the same flags."""

    suite: PlannedSuite
    run: PlannedRun
    execution: PlannedExecution
    participants: dict[str, Participant]
    trials: PlannedTrials
    cost: PlannedCost
    dependency_graph: DependencyGraph
    plan: Schedule
    cases: tuple[PlannedCase, ...]
    warnings: tuple[Notice, ...]
    blocked_by_external: Blocker | UnsetType = UNSET
