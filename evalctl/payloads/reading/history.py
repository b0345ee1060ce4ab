"""The data of `history`."""

from typing import Literal

from msgspec import Struct

from evalctl.runs.results import RunOutcome
from evalctl.scores.rates import Interval
from evalctl.scores.stability import UnsteadyCase

RunSort = Literal["whole", "filtered", "incomplete", "regrade", "probe", "traces"]


class PastRun(Struct, frozen=True, kw_only=True):
    """One run of a suite. Only those whose `sort` is `whole` make the trend.

    `changed` names what differs from the whole run before it, such as `agent` or `cases`.
    `score` is pass^1 over the selected cases, of which `flaky_cases` both passed and failed in this run.
    A probe and traces have no score. A run that has not finished has no `outcome` either.
    The costs are of the whole run, and null where they are unknown. That of a trial is the agent's share.
    """

    run_id: str
    created_ts: str
    sort: RunSort
    agent: str | None
    agent_version: str | None
    suite_hash: str
    k: int
    case_count: int
    changed: tuple[str, ...] = ()
    outcome: RunOutcome | None = None
    score: float | None = None
    interval: Interval | None = None
    flaky_cases: int = 0
    cost_usd: float | None = None
    cost_per_trial_usd: float | None = None


class HistorySummary(Struct, frozen=True, kw_only=True):
    """The counts of a whole history. `known_cost_usd` leaves out the `runs_of_unknown_cost`."""

    run_count: int
    whole_runs: int
    unreadable_runs: int
    known_cost_usd: float
    runs_of_unknown_cost: int
    unsteady_cases: int
    broke: int
    flaky: int
    unexplained: int
    fixed: int
    was_flaky: int


class HistoryData(Struct, frozen=True, kw_only=True):
    """The answer of `history`. `runs` has the newest first, and `cases` only those whose results differ.

    One of the two is paged, and the other stops at 20. `summary` counts them all.
    """

    suite: str
    summary: HistorySummary
    runs: tuple[PastRun, ...]
    cases: tuple[UnsteadyCase, ...]
