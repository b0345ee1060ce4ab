"""What a board would run, and the most that it could cost."""

from evalctl.contract.errors import EvalctlError
from evalctl.payloads.leaderboard import BoardPlan, PlannedRow
from evalctl.payloads.plan import PlanMode
from evalctl.runs.execution.engine import is_taken
from evalctl.scores.usage import add_costs
from evalctl.workflows.leaderboard import stored
from evalctl.workflows.leaderboard.lineup import Entrant, Lineup
from evalctl.workflows.running.plan import planned_cost


def forecast(lineup: Lineup, *, afresh: bool) -> BoardPlan:
    rows = tuple(_planned(entrant, afresh) for entrant in lineup.entrants)
    return BoardPlan(
        dry_run=True,
        suite=lineup.definition.name,
        case_count=len(lineup.cases),
        k=lineup.k,
        out_dir=str(lineup.out),
        trials=sum(row.trials for row in rows),
        spent_usd=0.0 if afresh else stored.spent_on_all(lineup),
        bound_usd=add_costs(row.cost.bound_usd for row in rows if row.cost and row.trials),
        max_cost=lineup.max_cost,
        rows=rows,
    )


def _planned(entrant: Entrant, afresh: bool) -> PlannedRow:
    prepared, names = entrant.prepared, {"label": entrant.label, "run_id": entrant.run.id}
    if isinstance(prepared, EvalctlError):
        return PlannedRow(**names, mode="blocked", reason=prepared.message, trials=0, cost=None)
    if obstacle := stored.obstacle(prepared, afresh=afresh):
        return PlannedRow(**names, mode="blocked", reason=obstacle.message, trials=0, cost=None)
    trials = stored.trials_owed(prepared, afresh=afresh)
    mode: PlanMode = "fresh"
    if not afresh and is_taken(prepared.run):
        mode = "existing_completed" if prepared.run.finished and not trials else "resume"
    return PlannedRow(**names, mode=mode, reason=None, trials=trials, cost=planned_cost(prepared, trials))
