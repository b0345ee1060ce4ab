"""What earlier calls left for a board's rows: what it cost, and whether it can be used."""

from collections import Counter
from itertools import count

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.runs.execution.contact import identity_differences
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.ledger import read_spending
from evalctl.runs.progress import pending_trials, state_of
from evalctl.runs.reservation import busy_error, is_live, lock_run
from evalctl.scores.usage import add_costs
from evalctl.workflows.leaderboard.prepare import PreparedBoard, PreparedRow
from evalctl.workflows.running.prepare import PreparedRun


def spent_on(row: PreparedRow) -> float | None:
    """Every attempt so far, with any prices that have been given since."""
    priced = row.prepared.suite.priced if isinstance(row.prepared, PreparedRun) else None
    spending = read_spending(row.run.ledger)
    return add_costs(spend.cost_usd for spend in (map(priced, spending) if priced else spending))


def spent_on_all(prepared_board: PreparedBoard) -> float | None:
    return add_costs(map(spent_on, prepared_board.rows))


def trials_owed(prepared: PreparedRun, *, afresh: bool = False) -> Counter[str]:
    """By case."""
    if afresh or not is_taken(prepared.run):
        return Counter({case.id: prepared.record.trials for case in prepared.record.cases})
    return Counter(case.id for case, _ in pending_trials(prepared.run, with_skipped=True))


def obstacle(prepared: PreparedRun, *, afresh: bool) -> EvalctlError | None:
    """Why the row's stored run stops the board."""
    run = prepared.run
    if not is_taken(run):
        return None
    if state_of(run) == "running":
        return busy_error(run)
    if afresh or not (differences := identity_differences(run, prepared.record)):
        return None
    return EvalctlError(
        Code.RUN_CONFLICT,
        f'Run "{run.id}" came from other inputs ({", ".join(differences)}).',
        "Nothing was run. To run just such a row again, give it a new label. --no-resume runs every row "
        "again, and keeps the old runs under other ids.",
    )


def require_usable(prepared_board: PreparedBoard, *, afresh: bool) -> None:
    """Every row is looked at before any is run, and the error names all that are in the way."""
    if found := [error for each in prepared_board.runs if (error := obstacle(each, afresh=afresh))]:
        raise found[0].amend(message=" ".join(error.message for error in found))
    if is_live(prepared_board.directory):
        raise busy_error(prepared_board.directory)


def set_aside(prepared_board: PreparedBoard) -> list[Notice]:
    """Free every row's id at once, so that a board that is cut short never mixes old runs with new."""
    kept = []
    for run in (each.run for each in prepared_board.rows if is_taken(each.run)):
        places = (run.path.with_name(f"{run.id}.old{number}") for number in count(1))
        with lock_run(run):
            kept.append(run.path.rename(next(path for path in places if not path.exists())).name)
    message = f"The board's earlier runs are kept as {', '.join(kept)}."
    return [Notice(Code.RUNS_SET_ASIDE, message, {"runs": kept})] if kept else []
