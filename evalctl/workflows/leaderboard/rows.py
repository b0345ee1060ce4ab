"""One row's figures, from its run."""

from msgspec import UNSET

from evalctl.contract.codes import Code
from evalctl.payloads.running.leaderboard import BoardRow, RowScores, RowState
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results, critical_failures
from evalctl.scores.rates import wilson_interval
from evalctl.workflows.kinds import kind_named
from evalctl.workflows.leaderboard.row_run import RowRun
from evalctl.workflows.leaderboard.stored import spent_on
from evalctl.workflows.running.prepare import PreparedRun

REPORTS = "reports"


def unranked_row(row_run: RowRun, *, with_gates: bool) -> BoardRow:
    row, run, results = row_run.row, row_run.run, row_run.results
    participants = row.prepared.record.participants if isinstance(row.prepared, PreparedRun) else {}
    scores = _scores(run, results, row.does_nothing) if run and results else None
    is_unreported = results is not None and results.usage.unreported_trials and not row.does_nothing
    return BoardRow(
        rank=None,
        label=row.label,
        does_nothing=row.does_nothing,
        agent=next(iter(participants.values()), None),
        state=_state(row_run, scores),
        setback=row_run.setback,
        scores=scores,
        level_with=(),
        cost_usd=None if is_unreported else spent_on(row),
        run_id=run.id if run else None,
        existing=row_run.reused,
        report=f"{REPORTS}/{row.key}.html" if results else None,
        gates=results.gates if results and with_gates and not row.does_nothing else UNSET,
    )


def _state(row_run: RowRun, scores: RowScores | None) -> RowState:
    if row_run.setback is None:
        return "complete"
    return "incomplete" if row_run.capped or (scores and scores.graded_trials) else "failed"


def _scores(run: RunDir, results: Results, is_free: bool) -> RowScores:
    scores, k = results.scores, results.scores.k
    rules = kind_named(results.suite.kind).leaderboard_rules()
    complete = [case for case in results.cases if case.graded == k]
    graded = sum(case.graded for case in results.cases)
    return RowScores(
        pass_hat_k=scores.pass_hat[str(k)],
        pass_hat_k_interval=wilson_interval(sum(case.passes == k for case in complete), len(complete)),
        pass_hat_1=scores.pass_hat["1"],
        pass_hat_1_interval=scores.interval,
        critical_failures=len(critical_failures(results)),
        violations=rules.violations(results),
        graded_trials=graded,
        failed_trials=graded - sum(case.passes for case in results.cases),
        skipped_trials=scores.skipped_trials,
        retried_trials=scores.retried_trials,
        cost_per_trial_usd=0.0 if is_free else results.cost_per_trial_usd,
        always_fails=any(each.code == Code.RUNNER_ALWAYS_FAILS for each in results.warnings),
        latency=None if is_free else rules.latency(run, results),
    )
