"""What a board would run, and the most that it could cost."""

from evalctl.contract.errors import EvalctlError
from evalctl.payloads.running.leaderboard import BoardPlan, PlannedRow
from evalctl.payloads.running.plan import PlanMode
from evalctl.runs.execution.engine import is_taken
from evalctl.scores.usage import add_costs
from evalctl.workflows.leaderboard import stored
from evalctl.workflows.leaderboard.prepare import PreparedBoard, PreparedRow
from evalctl.workflows.running.plan import estimated_cost


def plan_board(prepared_board: PreparedBoard, *, afresh: bool) -> BoardPlan:
    rows = tuple(_planned(row, afresh) for row in prepared_board.rows)
    return BoardPlan(
        dry_run=True,
        suite=prepared_board.definition.name,
        case_count=len(prepared_board.cases),
        k=prepared_board.k,
        out_dir=str(prepared_board.out),
        trials=sum(row.trials for row in rows),
        spent_usd=0.0 if afresh else stored.spent_on_all(prepared_board),
        bound_usd=add_costs(
            row.cost.bound_usd for row in rows if row.cost and (row.trials or row.cost.unjudged)
        ),
        max_cost=prepared_board.max_cost,
        rows=rows,
    )


def _planned(row: PreparedRow, afresh: bool) -> PlannedRow:
    prepared, names = row.prepared, {"label": row.label, "run_id": row.run.id}
    if isinstance(prepared, EvalctlError):
        return PlannedRow(**names, mode="blocked", reason=prepared.message, trials=0, cost=None)
    if obstacle := stored.obstacle(prepared, afresh=afresh):
        return PlannedRow(**names, mode="blocked", reason=obstacle.message, trials=0, cost=None)
    owed = stored.trials_owed(prepared, afresh=afresh)
    trials, cost = owed.total(), estimated_cost(prepared, owed)
    mode: PlanMode = "fresh"
    if not afresh and is_taken(prepared.run):
        mode = "existing_completed" if prepared.run.finished and not (trials or cost.unjudged) else "resume"
    return PlannedRow(**names, mode=mode, reason=None, trials=trials, cost=cost)
