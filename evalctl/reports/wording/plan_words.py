"""The line that says what a run, a leaderboard, a judge or a draft will call and may cost, beforehand."""

from evalctl.contract.words import count
from evalctl.payloads.drafting import DraftPlan
from evalctl.payloads.running.judging import JudgePlan
from evalctl.payloads.running.leaderboard import BoardPlan
from evalctl.payloads.running.plan import CostEstimate, PlannedCost
from evalctl.runs.record import JUDGE
from evalctl.scores.usage import dollars
from evalctl.suites.definition import ModelUse


def plan_line(cost: PlannedCost, trials: int) -> str:
    return f"Plan: {planned_spending(cost, trials)}"


def planned_spending(cost: PlannedCost, trials: int) -> str:
    models = [
        f"{use.role} {use.model} ({_where(use.provider, use.region)}), up to {count(calls, 'call')}"
        for use, calls in _most_calls(cost, trials)
    ]
    owed = [f"{count(cost.unjudged.verdicts, 'verdict')} on earlier trials"] if cost.unjudged else []
    cap = [] if cost.max_cost is None else [f"no call is made after {dollars(cost.max_cost)}"]
    return "; ".join([count(trials, "trial"), *owed, *models, _bound(cost.bound_usd, "a model"), *cap]) + "."


def estimate_line(estimate: CostEstimate) -> str:
    source = f'{count(estimate.trials, "trial")} of the run "{estimate.run_id}"'
    return f"Estimate: about {dollars(estimate.usd)}, going by {source}."


def _most_calls(cost: PlannedCost, trials: int) -> list[tuple[ModelUse, int]]:
    owed = {JUDGE: cost.unjudged.max_calls} if cost.unjudged else {}
    return [(use, use.max_calls_per_trial * trials + owed.get(use.role, 0)) for use in cost.models]


def judge_plan_line(plan: JudgePlan) -> str:
    if not plan.verdicts:
        return "Plan: no verdict to ask for."
    model = f"{plan.judge.model} ({_where(plan.provider, plan.region)})"
    parts = [
        f"Plan: {count(plan.verdicts, 'verdict')} from {model}",
        f"up to {count(plan.max_calls, 'call')}",
        _bound(plan.bound_usd, "the model"),
        *([] if plan.max_cost is None else [f"none is asked for after {dollars(plan.max_cost)}"]),
    ]
    return "; ".join(parts) + "."


def board_plan_line(plan: BoardPlan) -> str:
    rows = [row for row in plan.rows if row.trials or (row.cost and row.cost.unjudged)]
    if not rows:
        return "Plan: no trial to attempt."
    calls = sum(most for row in rows if row.cost for _, most in _most_calls(row.cost, row.trials))
    parts = [f"Plan: {count(plan.trials, 'trial')} in {count(len(rows), 'row')}"]
    if calls:
        parts += [f"up to {count(calls, 'model call')}", _bound(plan.bound_usd, "a model")]
    else:
        parts.append("evalctl itself calls no model")
    if plan.max_cost is not None:
        spent = f", of which {dollars(plan.spent_usd)} is spent" if plan.spent_usd else ""
        parts.append(f"no call is made after {dollars(plan.max_cost)}{spent}")
    return "; ".join(parts) + "."


def draft_plan_line(plan: DraftPlan) -> str:
    parts = [f"Plan: {count(plan.calls, 'call')} to {plan.model} ({_where(plan.provider, plan.region)})"]
    if plan.already_drafted:
        parts.append(f"{count(plan.already_drafted, 'source')} drafted before")
    if plan.already_answered:
        parts.append(f"{count(plan.already_answered, 'answer')} kept from before")
    if plan.calls and (found := plan.scrubbed) is not None:
        contacts = f"{count(found.emails, 'email')}, {count(found.phones, 'phone')}"
        parts.append(f"{contacts} and {count(found.cards, 'card')} scrubbed")
    return "; ".join([*parts, _bound(plan.bound_usd, "the model")]) + "."


def _where(provider: str, region: str | None) -> str:
    return ", ".join(filter(None, (provider, region)))


def _bound(usd: float | None, model: str) -> str:
    return f"cost unknown, as {model} has no price" if usd is None else f"at most {dollars(usd)}"
