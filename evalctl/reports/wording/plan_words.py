"""The line that says what a run or a draft will call and may cost, before it spends anything."""

from evalctl.contract.words import count
from evalctl.payloads.drafting import DraftPlan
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
