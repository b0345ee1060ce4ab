"""The data of `plan`."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.contract.errors import Notice
from evalctl.runs.record import Participant
from evalctl.suites.definition import ModelUse

PlanAction = Literal["blocked", "run", "skip_terminal"]
PlanMode = Literal["fresh", "resume", "existing_completed", "blocked"]


class PlannedSuite(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    suite_dir: str
    case_count: int


class PlannedRun(Struct, frozen=True, kw_only=True):
    run_id: str | None
    run_id_strategy: Literal["explicit", "generated_at_run_time"]
    run_dir: str | None
    mode: PlanMode


class PlannedExecution(Struct, frozen=True, kw_only=True):
    mode: str
    queue: str
    scheduler: str | None
    jobs: int
    slots: int | None
    timeout_seconds: int | float


class PlannedTrials(Struct, frozen=True, kw_only=True):
    k: int
    total: int
    will_run: int


class PlannedCost(Struct, frozen=True, kw_only=True):
    """`bound_usd` covers the model calls that evalctl itself would make, at the prices of `prices_date`."""

    models: tuple[ModelUse, ...]
    bound_usd: float | None
    max_cost: float | None
    prices_date: str | None


class DependencyGraph(Struct, frozen=True):
    kind: Literal["independent_cases"]
    edges: tuple[str, ...]


class PlanSummary(Struct, frozen=True, kw_only=True):
    total_items: int
    will_run: int
    will_skip: int
    blocked: int
    parallel_tracks: int


class TrackItem(Struct, frozen=True):
    id: str
    action: PlanAction


class Track(Struct, frozen=True):
    """The cases of this page, dealt to one slot in turn."""

    id: str
    items: tuple[TrackItem, ...]


class Schedule(Struct, frozen=True):
    summary: PlanSummary
    tracks: tuple[Track, ...]


class PlannedCase(Struct, frozen=True, kw_only=True):
    """`trials` counts those that would be attempted. A workspace case adds the last four fields."""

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
    kind: Literal["reservation"]
    run_id: str
    reason: str
    clears_when: str
    recommended_command: str


class PlanData(Struct, frozen=True, kw_only=True):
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
