"""Tokens spent, by role and model."""

from collections.abc import Iterable

from msgspec import Struct, structs


class Spend(Struct, frozen=True, kw_only=True):
    """One model call, or a sum of them. `input_tokens` leaves out cached tokens."""

    role: str
    model: str
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        sums = {name: getattr(self, name) + getattr(other, name) for name in self.__struct_fields__[2:]}
        return structs.replace(self, **sums)


class Usage(Struct, frozen=True):
    """Everything spent on a run, earlier attempts included. `cost_usd` is null when a model has no price."""

    models: tuple[Spend, ...] = ()
    cost_usd: float | None = 0.0


def total_usage(spends: Iterable[Spend]) -> Usage:
    totals: dict[tuple[str, str], Spend] = {}
    for spend in spends:
        key = (spend.role, spend.model)
        totals[key] = totals[key] + spend if key in totals else spend
    return Usage(tuple(totals[key] for key in sorted(totals)), None if totals else 0.0)
