"""What tokens cost: a dated table of list prices, which a file can add to or overrule."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, structs

from evalctl.contract.errors import Problem, invalid
from evalctl.files.document import spell_path
from evalctl.files.json_reader import parse_json
from evalctl.files.named import named_file
from evalctl.files.shape import flaws
from evalctl.files.text import read_text
from evalctl.models.bedrock_ids import is_regional, plain_name
from evalctl.models.chat import TokenCounts
from evalctl.scores.usage import Spend

PRICES_DATE = "2026-12-25"

Rate = Annotated[float, Meta(ge=0, le=10**9)]

_CACHE_WRITE_FACTOR = 1.25
_REGIONAL_FACTOR = 1.1


class Rates(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """US dollars per million tokens. Unless given, a cache read costs `input`, and a write 1.25 times it."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class Price(Struct, frozen=True):
    """A call whose prompt has over `long_above` tokens costs `long_factor` times as much."""

    rates: Rates
    factor: float = 1
    long_above: int = 0
    long_factor: float = 1

    def cost(self, tokens: TokenCounts | Spend) -> float:
        rates = self.rates
        read = rates.input if rates.cache_read is None else rates.cache_read
        write = rates.input * _CACHE_WRITE_FACTOR if rates.cache_write is None else rates.cache_write
        millionths = (
            tokens.input_tokens * rates.input
            + tokens.output_tokens * rates.output
            + tokens.cache_read_tokens * read
            + tokens.cache_write_tokens * write
        )
        is_long = tokens.input_tokens + tokens.cache_read_tokens + tokens.cache_write_tokens > self.long_above
        return round(millionths * self.factor * (self.long_factor if is_long else 1) / 10**6, 12)

    def max_cost(self, prompt_tokens: int, max_tokens: int) -> float:
        """The most that one call can cost, whatever a cache makes of its prompt."""
        ways = ("input_tokens", "cache_read_tokens", "cache_write_tokens")
        return max(self.cost(TokenCounts(output_tokens=max_tokens, **{way: prompt_tokens})) for way in ways)


TABLE = {
    "claude-fable-5": Price(Rates(10, 50, 1)),
    "claude-fable-5-1": Price(Rates(10, 50, 0.25)),
    "claude-fable-5-2": Price(Rates(8, 40, 0.20)),
    "claude-haiku-4-5": Price(Rates(1, 5, 0.10)),
    "claude-haiku-5-5": Price(Rates(0.10, 0.50, 0.01), long_above=100_000, long_factor=5),
    "claude-mythos-5-2": Price(Rates(8, 40, 0.20)),
    "claude-opus-4-5": Price(Rates(5, 25, 0.50)),
    "claude-opus-4-7": Price(Rates(5, 25, 0.50)),
    "claude-opus-4-8": Price(Rates(5, 25, 0.50)),
    "claude-opus-5": Price(Rates(5, 25, 0.50)),
    "claude-opus-5-5": Price(Rates(4, 20, 0.20)),
    "claude-sonnet-4-6": Price(Rates(3, 15, 0.30)),
    "claude-sonnet-5": Price(Rates(2, 10, 0.20)),
    "claude-sonnet-5-5": Price(Rates(2, 10, 0.10)),
    # The cache reads of these two are not confirmed, so they get the table's dearest share of `input`.
    "claude-opus-5-6": Price(Rates(4, 20, 0.40)),
    "claude-sonnet-5-6": Price(Rates(2, 10, 0.20)),
}


class Prices:
    def __init__(self, own: Mapping[str, Rates] | None = None) -> None:
        self._own = own or {}

    def of(self, model: str) -> Price | None:
        name = plain_name(model)
        if rates := self._own.get(model) or self._own.get(name):
            return Price(rates)
        listed = TABLE.get(name)
        return structs.replace(listed, factor=_REGIONAL_FACTOR) if listed and is_regional(model) else listed

    def priced(self, spend: Spend) -> Spend:
        """One call with its cost, if that can be known. An answer that counts no tokens is not free."""
        if spend.cost_usd is not None or (price := self.of(spend.model)) is None:
            return spend
        cost = price.cost(spend)
        counted = (
            spend.input_tokens + spend.output_tokens + spend.cache_read_tokens + spend.cache_write_tokens
        )
        is_known = counted or spend.broken_off or not price.max_cost(10**6, 10**6)
        return structs.replace(spend, cost_usd=cost) if is_known else spend


def load_prices(file: str | None) -> Prices:
    """The table, with the file that `--prices` names."""
    if file is None:
        return Prices()
    document = parse_json(read_text(named_file("--prices", file, "a JSON file"), file), file)
    keys = ("prices",) if isinstance(document, dict) and "prices" in document else ()
    entries = document["prices"] if keys else document
    if found := flaws(entries, dict[str, Rates], keys):
        raise invalid([Problem(file, None, spell_path(path), message) for path, message in found])
    return Prices(msgspec.convert(entries, dict[str, Rates]))
