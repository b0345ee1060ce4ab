"""The data of `leaderboard`, which is also `leaderboard.json`."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.payloads.running.plan import PlanMode, PlannedCost
from evalctl.runs.record import Participant
from evalctl.scores.aggregation import Latency
from evalctl.scores.gates import Gate
from evalctl.scores.rates import Interval

RowState = Literal["complete", "incomplete", "failed"]
BoardOutcome = Literal["complete", "gate_failed", "incomplete"]


class Setback(Struct, frozen=True):
    """Why a row has trials without a grade."""

    code: str
    message: str
    hint: str


class RowScores(Struct, frozen=True, kw_only=True):
    """The scores of one row.

    Rates run from 0 to 1, and both intervals take a case as the unit. `critical_failures` counts cases.
    `violations` counts the trials that broke a hard invariant, and is null for a workspace suite.
    `cost_per_trial_usd` is the agent's share alone, and is null when its model has no price or it reports no
    usage. `latency` is of a turn, or in a workspace suite of the runner. `always_fails` says that the runner
    crashed or timed out, and changed nothing, in every graded trial.
    """

    pass_hat_k: float | None
    pass_hat_k_interval: Interval | None
    pass_hat_1: float | None
    pass_hat_1_interval: Interval | None
    critical_failures: int
    violations: int | None
    graded_trials: int
    failed_trials: int
    skipped_trials: int
    retried_trials: int
    cost_per_trial_usd: float | None
    latency: Latency | None
    always_fails: bool = False


class BoardRow(Struct, frozen=True, kw_only=True):
    """One agent on a leaderboard.

    Only an agent whose trials were all graded has a `rank`. A `failed` row has no graded trial. `level_with`
    names the complete rows that a paired test cannot tell from this one. `existing` says that this call ran
    nothing for it. `report` is relative to the board's folder. `cost_usd` is all that the row has cost, with
    the caller and earlier attempts. An agent's row has `gates` if the command gave any.
    """

    rank: int | None
    label: str
    does_nothing: bool
    agent: Participant | None
    state: RowState
    setback: Setback | None
    scores: RowScores | None
    level_with: tuple[str, ...]
    cost_usd: float | None
    run_id: str | None
    existing: bool
    report: str | None
    gates: tuple[Gate, ...] | UnsetType = UNSET

    @property
    def decided_gates(self) -> tuple[Gate, ...]:
        """Those of a row that is not complete could still go either way."""
        return (self.gates or ()) if self.state == "complete" else ()

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.decided_gates if not gate.ok]


class Board(Struct, frozen=True, kw_only=True):
    """A leaderboard. `rows` are in the order of the ranking, and those that are not complete come last.

    `run_id` names the whole board to `status`, `wait` and `cancel`. Only a board that was given a gate
    can have the `outcome` `gate_failed`.
    """

    run_id: str
    suite: str
    kind: str
    case_count: int
    critical_cases: int
    k: int
    caller: Participant | None
    outcome: BoardOutcome
    provisional: bool
    cost_usd: float | None
    rows: tuple[BoardRow, ...]


class BoardFiles(Struct, frozen=True, kw_only=True):
    """The paths that the leaderboard was written to."""

    json: str
    markdown: str
    html: str


class LeaderboardData(Board, frozen=True, kw_only=True):
    """The answer of `leaderboard`: the board, and where it was written."""

    files: BoardFiles


class PlannedRow(Struct, frozen=True, kw_only=True):
    """What would be run for one row.

    `trials` counts those that would be attempted, and `reason` says why a row is `blocked`.
    """

    label: str
    run_id: str
    mode: PlanMode
    reason: str | None
    trials: int
    cost: PlannedCost | None


class BoardPlan(Struct, frozen=True, kw_only=True):
    """The answer of `leaderboard --dry-run`.

    `spent_usd` is what the stored runs have cost, and `bound_usd` the most that this call would add.
    """

    dry_run: Literal[True]
    suite: str
    case_count: int
    k: int
    out_dir: str
    trials: int
    spent_usd: float | None
    bound_usd: float | None
    max_cost: float | None
    rows: tuple[PlannedRow, ...]
