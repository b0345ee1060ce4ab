"""The line that says what a run, a leaderboard or a draft will call and may cost, before it spends."""

from evalctl.contract.words import count
from evalctl.payloads.drafting import DraftPlan
from evalctl.payloads.leaderboard import BoardPlan
from evalctl.payloads.plan import PlannedCost
from evalctl.scores.usage import dollars


def plan_line(cost: PlannedCost, trials: int) -> str:
    return f"Plan: {planned_spending(cost, trials)}"


def planned_spending(cost: PlannedCost, trials: int) -> str:
    models = [
        f"{use.role} {use.model} ({_where(use.provider, use.region)}), "
        f"up to {count(use.max_calls_per_trial * trials, 'call')}"
        for use in cost.models
    ]
    cap = [] if cost.max_cost is None else [f"no trial starts after {dollars(cost.max_cost)}"]
    return "; ".join([count(trials, "trial"), *models, _bound(cost.bound_usd, "a model"), *cap]) + "."


def board_plan_line(plan: BoardPlan) -> str:
    rows = [row for row in plan.rows if row.trials]
    if not rows:
        return "Plan: no trial to attempt."
    calls = sum(use.max_calls_per_trial * row.trials for row in rows if row.cost for use in row.cost.models)
    parts = [f"Plan: {count(plan.trials, 'trial')} in {count(len(rows), 'row')}"]
    if calls:
        parts += [f"up to {count(calls, 'model call')}", _bound(plan.bound_usd, "a model")]
    else:
        parts.append("evalctl itself calls no model")
    if plan.max_cost is not None:
        spent = f", of which {dollars(plan.spent_usd)} is spent" if plan.spent_usd else ""
        parts.append(f"no trial starts after {dollars(plan.max_cost)}{spent}")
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
