"""One row's figures, from its run."""

from evalctl.files.store import read_if_intact
from evalctl.payloads.leaderboard import Row, RowScores, RowState
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import all_trials
from evalctl.runs.results import Results, critical_failures
from evalctl.scores.aggregation import Latency, TrialAggregator
from evalctl.scores.rates import wilson_interval
from evalctl.scores.trial import Grade
from evalctl.scores.usage import add_costs
from evalctl.workflows.leaderboard.play import Played
from evalctl.workflows.leaderboard.stored import spent_on
from evalctl.workflows.running.prepare import Prepared

REPORTS = "reports"


def unranked_row(played: Played) -> Row:
    entrant, run, results = played.entrant, played.run, played.results
    cast = entrant.prepared.record.participants if isinstance(entrant.prepared, Prepared) else {}
    scores = _scores(run, results, entrant.does_nothing) if run and results else None
    return Row(
        rank=None,
        label=entrant.label,
        does_nothing=entrant.does_nothing,
        agent=cast.get("agent") or cast.get("runner"),
        state=_state(played, scores),
        setback=played.setback,
        scores=scores,
        level_with=(),
        cost_usd=spent_on(entrant),
        run_id=run.id if run else None,
        existing=played.reused,
        report=f"{REPORTS}/{entrant.key}.html" if results else None,
    )


def _state(played: Played, scores: RowScores | None) -> RowState:
    if played.setback is None:
        return "complete"
    return "incomplete" if played.capped or (scores and scores.graded_trials) else "failed"


def _scores(run: RunDir, results: Results, is_free: bool) -> RowScores:
    scores, k, is_domain = results.scores, results.scores.k, results.suite.kind == "domain"
    whole = [case for case in results.cases if case.graded == k]
    graded = sum(case.graded for case in results.cases)
    return RowScores(
        pass_hat_k=scores.pass_hat[str(k)],
        pass_hat_k_interval=wilson_interval(sum(case.passes == k for case in whole), len(whole)),
        pass_hat_1=scores.pass_hat["1"],
        pass_hat_1_interval=scores.interval,
        critical_failures=len(critical_failures(results)),
        violations=_violations(results) if is_domain else None,
        graded_trials=graded,
        failed_trials=graded - sum(case.passes for case in results.cases),
        skipped_trials=scores.skipped_trials,
        retried_trials=scores.retried_trials,
        cost_per_trial_usd=0.0 if is_free else _cost_per_trial(results, graded),
        latency=None if is_free else results.latency if is_domain else _runner_latency(run),
    )


def _violations(results: Results) -> int:
    rules = {mode.check for mode in results.failure_modes if mode.scorer == "invariant"}
    return sum(not rules.isdisjoint(trial.failed) for case in results.cases for trial in case.trials)


def _cost_per_trial(results: Results, graded: int) -> float | None:
    """An agent that reports no usage is not known to be free."""
    costs = [spend.cost_usd for spend in results.usage.models if spend.role == "agent"]
    total = add_costs(costs) if costs and graded else None
    return None if total is None else round(total / graded, 12)


def _runner_latency(run: RunDir) -> Latency | None:
    from evalctl.workspace.evidence import RUNNER, RunnerReport

    times = TrialAggregator()
    for case, trial in all_trials(run.record.cases, run.record.trials):
        report = read_if_intact(run.trial_folder(case.id, trial) / RUNNER, RunnerReport)
        if report is not None and not report.spawn_failed:
            times.add(case.id, trial, Grade(outcome="passed", turn_ms=(report.duration_ms,)))
    return times.latency()
