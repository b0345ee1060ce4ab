"""What a run is likely to cost, going by an earlier run of the same suite and models."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.payloads.running.plan import CostEstimate
from evalctl.runs.directory import RunDir, run_ids
from evalctl.runs.ledger import read_ledger
from evalctl.runs.markers import marked_outcome
from evalctl.runs.record import JUDGE, RunRecord
from evalctl.scores.usage import Spend, add_costs
from evalctl.workflows.running.prepare import PreparedRun


def find_estimate(prepared: PreparedRun, owed: Counter[str]) -> CostEstimate | None:
    """`owed` counts the trials to attempt, by case. A case that the earlier run lacks costs its mean.

    The run that graded the most of these cases is used, and of several the latest. So one that was cut
    short, or that ran a few cases again, does not take the place of a whole one.
    """
    wanted = {case for case, trials in owed.items() if trials}
    if not wanted:
        return None
    estimate, most = None, -1
    for run in sorted(_like_runs(prepared), key=_age, reverse=True):
        if len(wanted.intersection(case.id for case in run.record.cases)) <= most:
            continue
        costs = _trial_costs(run, prepared)
        if costs and (covered := len(wanted.intersection(costs))) > most:
            estimate, most = _estimate(run, costs, owed), covered
    return estimate


def _estimate(run: RunDir, costs: dict[str, list[float]], owed: Counter[str]) -> CostEstimate:
    by_case = {case: fmean(each) for case, each in costs.items()}
    usual = fmean(by_case.values())
    return CostEstimate(
        usd=round(sum(by_case.get(case, usual) * trials for case, trials in owed.items()), 6),
        run_id=run.id,
        trials=sum(map(len, costs.values())),
    )


def _like_runs(prepared: PreparedRun) -> Iterator[RunDir]:
    root = prepared.run.path.parent
    for run in (RunDir(root / id) for id in run_ids(root)):
        with suppress(EvalctlError, OSError):  # A damaged run must not stop a plan.
            if run.ledger.is_file() and _is_like(run.record, prepared.record):
                yield run


def _is_like(earlier: RunRecord, planned: RunRecord) -> bool:
    """The suite and the agent's code may have been edited since, as they are in every pull request."""
    then, now = (
        {role: (who.spec, who.model, who.effort) for role, who in record.participants.items()}
        for record in (earlier, planned)
    )
    if JUDGE not in now:
        then.pop(JUDGE, None)
    return (earlier.suite.name, earlier.suite.kind, then) == (planned.suite.name, planned.suite.kind, now)


def _age(run: RunDir) -> tuple[str, int]:
    return run.record.created_ts, run.ledger.stat().st_mtime_ns


def _trial_costs(run: RunDir, prepared: PreparedRun) -> dict[str, list[float]]:
    """By case, what each graded trial cost. Empty if any cost is unknown."""
    spent: dict[tuple[str, int], list[float | None]] = defaultdict(list)
    for entry in read_ledger(run.ledger):
        if entry.spend.role != JUDGE or JUDGE in prepared.record.participants:
            spent[entry.case, entry.trial].append(_cost_today(entry.spend, prepared))
    if not spent:
        return {}
    costs: dict[str, list[float]] = defaultdict(list)
    for case in run.record.cases:
        for trial in range(run.record.trials):
            if marked_outcome(run.trial_folder(case.id, trial)) in ("passed", "failed"):
                is_silent = not (spent[case.id, trial] or prepared.suite.has_cost_bound)
                if is_silent or (cost := add_costs(spent[case.id, trial])) is None:
                    return {}
                costs[case.id].append(cost)
    return costs


def _cost_today(spend: Spend, prepared: PreparedRun) -> float | None:
    priced = prepared.suite.priced
    if spend.cost_usd is not None and not prepared.suite.has_cost_bound:
        return spend.cost_usd  # It may be a runner's own figure, which no table knows better.
    today = priced(structs.replace(spend, cost_usd=None)).cost_usd if priced else None
    return spend.cost_usd if today is None else today
