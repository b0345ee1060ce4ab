"""Takes each row's run as far as it will go, under the board's one cap."""

from collections.abc import Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.payloads.running.leaderboard import Setback
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.results import Results, apply_gates
from evalctl.scores.usage import dollars
from evalctl.workflows.leaderboard import stored
from evalctl.workflows.leaderboard.prepare import PreparedBoard, PreparedRow
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.own_modules import own_modules
from evalctl.workflows.running.plan import owed_verdicts
from evalctl.workflows.running.prepare import PreparedRun
from evalctl.workflows.running.run import OnStart, execute_run

# What stops one row and says nothing of the next.
_OWN_FAULTS = (Code.AGENT_UNAVAILABLE, Code.CALLER_UNAVAILABLE, Code.WORLD_UNUSED)
# The warnings of a row's run that the board's own do not cover.
_PASSED_ON = (Code.EVENTS_FAILED, Code.GATE_POWERLESS, Code.BASELINE_UNHASHED)


class RowRun(Struct, frozen=True, kw_only=True):
    """How far one row's run got, and what stopped it.

    `capped` says that the board's cap, and no fault, left trials unstarted.
    """

    row: PreparedRow
    run: RunDir | None = None
    results: Results | None = None
    setback: Setback | None = None
    capped: bool = False
    reused: bool = False
    notices: Sequence[Notice] = ()


def run_row(
    row: PreparedRow, prepared_board: PreparedBoard, listener: ProgressListener | None, on_start: OnStart
) -> RowRun:
    prepared = row.prepared
    if isinstance(prepared, EvalctlError):
        return RowRun(row=row, setback=_setback(prepared))
    cap = prepared.record.execution.max_cost
    if cap is not None and (stored.trials_owed(prepared) or owed_verdicts(prepared).verdicts):
        spent = stored.spent_on_all(prepared_board)
        if spent is None or spent >= cap:
            return _as_stored(row, prepared, _cap_reached(prepared_board), capped=True)
        prepared = _capped(prepared, (stored.spent_on(row) or 0) + cap - spent)
    try:
        with own_modules():
            reported = execute_run(prepared, listener, on_start)
    except EvalctlError as error:
        if error.code not in _OWN_FAULTS:
            raise
        return _as_stored(row, prepared, _setback(error), capped=False)
    capped = reported.results.incomplete_reason == "max_cost"
    setback = _cap_reached(prepared_board) if capped else _commonest_error(reported.results)
    if capped and reported.results.usage.unreported_trials:
        message = "The runner did not say what it spent, so --max-cost could not be kept."
        setback = Setback(Code.RUN_INCOMPLETE, message, "Have it write $EVALCTL_USAGE_FILE, or drop the cap.")
    return RowRun(
        row=row,
        run=reported.run,
        results=reported.results,
        setback=setback,
        capped=capped,
        reused=reported.reused,
        notices=[
            structs.replace(notice, message=f"{row.label}: {notice.message}")
            for notice in reported.notices
            if notice.code in _PASSED_ON
        ],
    )


def _capped(prepared: PreparedRun, share: float) -> PreparedRun:
    execution = structs.replace(prepared.record.execution, max_cost=round(share, 12))
    return structs.replace(prepared, record=structs.replace(prepared.record, execution=execution))


def _as_stored(row: PreparedRow, prepared: PreparedRun, setback: Setback, *, capped: bool) -> RowRun:
    """A row that cannot go on still shows what it has."""
    run = prepared.run if prepared.run.record_file.exists() else None
    results = finished_results(run, as_stored=True) if run and run.finished else None
    if results is not None:
        results = apply_gates(results, prepared.record.gates, prepared.record.baseline)
    return RowRun(row=row, run=run, results=results, setback=setback, capped=capped)


def _setback(error: EvalctlError) -> Setback:
    return Setback(error.code, error.message, error.hint)


def _cap_reached(prepared_board: PreparedBoard) -> Setback:
    if stored.spent_on_all(prepared_board) is None:
        message = "A model on the board has no price, so --max-cost could not be kept."
        return Setback(Code.RUN_INCOMPLETE, message, "Add its price with --prices FILE.")
    message = f"The board reached its --max-cost of {dollars(prepared_board.max_cost)}."
    return Setback(Code.RUN_INCOMPLETE, message, "Repeat the command with a higher --max-cost.")


def _commonest_error(results: Results) -> Setback | None:
    if not results.scores.skipped_trials:
        return None
    hint = "Repeat the command to attempt the rest. An agent whose code you change needs a new label."
    if not results.trial_errors:  # The trial that stopped the run had already broken a rule, and failed.
        return Setback(Code.PROVIDER_FAILED, Code.PROVIDER_FAILED.meaning, hint)
    return Setback(results.trial_errors[0].code, results.trial_errors[0].example.why, hint)
