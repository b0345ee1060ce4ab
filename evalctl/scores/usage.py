"""Tokens spent, by role and model."""

from collections.abc import Iterable

from msgspec import UNSET, Struct, UnsetType, structs


class TokenCounts(Struct, frozen=True, kw_only=True):
    """The tokens of one model call.

    Each token is counted once: `input_tokens` leaves out those read from or written to a cache.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        """The tokens of the whole prompt, cached or not."""
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


class Spend(TokenCounts, frozen=True, kw_only=True):
    """One model call, or a sum of them. `input_tokens` leaves out cached tokens, and `cost_usd` is null
    for a model with no price. `broken_off` counts the calls that were sent and never answered: their tokens
    are unknown, and a provider may still bill them.
    """

    role: str
    model: str
    calls: int = 1
    reasoning_stripped: int = 0
    broken_off: int = 0
    cost_usd: float | None = None

    def __add__(self, other: "Spend") -> "Spend":
        counts = (*TokenCounts.__struct_fields__, "calls", "reasoning_stripped", "broken_off")
        sums = {name: getattr(self, name) + getattr(other, name) for name in counts}
        return structs.replace(self, **sums, cost_usd=add_costs((self.cost_usd, other.cost_usd)))


class Usage(Struct, frozen=True):
    """Everything spent on a run, earlier attempts included. `cost_usd` is null when a model has no price.

    It is also null if there are `unreported_trials`: those of a runner that did not say what it spent.
    """

    models: tuple[Spend, ...] = ()
    cost_usd: float | None = 0.0
    unreported_trials: int | UnsetType = UNSET


def total_usage(spends: Iterable[Spend], unreported_trials: int = 0) -> Usage:
    totals: dict[tuple[str, str], Spend] = {}
    for spend in spends:
        key = (spend.role, spend.model)
        totals[key] = totals[key] + spend if key in totals else spend
    models = tuple(totals[key] for key in sorted(totals))
    if unreported_trials:
        return Usage(models, None, unreported_trials)
    return Usage(models, add_costs(spend.cost_usd for spend in models))


def add_costs(costs: Iterable[float | None]) -> float | None:
    """One unknown cost makes the sum unknown: it is never taken as 0."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return round(total, 12)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost >= 1 or cost == 0 else f"${max(cost, 0.0001):.4f}"
