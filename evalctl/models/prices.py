"""The prices of models: list prices from genai-prices, which a `--prices` file adds to or overrules."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from evalctl.contract.errors import Problem, invalid
from evalctl.files.document import spell_path
from evalctl.files.flag_paths import named_file
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.shape import flaws
from evalctl.files.text import read_text
from evalctl.models.bedrock_ids import is_bedrock_id, is_regional, plain_name
from evalctl.scores.usage import Spend, TokenCounts

Rate = Annotated[float, Meta(ge=0, le=10**9)]
# Who bills for a call, by its id in genai-prices.
Vendor = Literal["anthropic", "aws", "openai"]

_CACHE_WRITE_FACTOR = 1.25
_REGIONAL_FACTOR = 1.1
# A cache read of these costs a tenth of input, as it has since 0.5.0. genai-prices lists half of that.
_TENTH_FOR_CACHE_READ = ("claude-opus-5-6", "claude-sonnet-5-6")
# Bedrock's inference profile, as in `us.amazon.nova-pro-v1:0`, and a version, as in `gpt-5-2025-08-07`.
_PROFILE_OR_DATE = re.compile(r"^(global|regional|us|us-gov|eu|apac|jp|au|in)\.|-(\d{4}-\d\d-\d\d|latest)$")
# What a gateway puts before a model's name.
_MAKER = re.compile(r"^(anthropic|openai)/")
# The models that only OpenAI makes available, whoever's server stands in between. Anyone can host gpt-oss.
_OPENAI_ONLY = re.compile(r"(gpt-(?!oss)|chatgpt-|codex-|o\d)")


class Rates(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """US dollars per million tokens. Unless given, a cache read costs `input`, and a write 1.25 times it."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    def cost(self, tokens: TokenCounts) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input * _CACHE_WRITE_FACTOR if self.cache_write is None else self.cache_write
        millionths = (
            tokens.input_tokens * self.input
            + tokens.output_tokens * self.output
            + tokens.cache_read_tokens * read
            + tokens.cache_write_tokens * write
        )
        return millionths / 10**6


class Price(Struct, frozen=True):
    """What one model costs.

    `tiers` maps a number of tokens to the rates of a whole call whose prompt has more than that, in rising
    order. Every cost is multiplied by `factor`.
    """

    rates: Rates
    tiers: Mapping[int, Rates] = {}
    factor: float = 1

    def cost(self, tokens: TokenCounts) -> float:
        return round(self._rates_up_to(tokens.prompt_tokens)[-1].cost(tokens) * self.factor, 12)

    def max_cost(self, prompt_tokens: int, max_tokens: int) -> float:
        """The most that a call of up to this size can cost, in any tier and whatever a cache makes of it."""
        costs = (
            rates.cost(TokenCounts(output_tokens=max_tokens, **{kind: prompt_tokens}))
            for rates in self._rates_up_to(prompt_tokens)
            for kind in ("input_tokens", "cache_read_tokens", "cache_write_tokens")
        )
        return round(max(costs) * self.factor, 12)

    def _rates_up_to(self, prompt_tokens: int) -> list[Rates]:
        return [self.rates, *(rates for start, rates in self.tiers.items() if prompt_tokens > start)]


class Prices:
    """The prices of one run: those of its `--prices` file, and the list prices in force on `day`."""

    def __init__(self, own: Mapping[str, Rates] | None = None) -> None:
        self._own = own or {}
        self.day = datetime.now(UTC).date()
        self._known: dict[tuple[str, Vendor | None], Price | None] = {}

    def of(self, model: str, vendor: Vendor | None = None) -> Price | None:
        """With no vendor, the model may be on anybody's server, so only a closed model has a list price."""
        if (model, vendor) not in self._known:
            self._known[model, vendor] = self._look_up(model, vendor)
        return self._known[model, vendor]

    def _look_up(self, model: str, vendor: Vendor | None) -> Price | None:
        name = plain_name(_MAKER.sub("", model))
        if rates := self._own.get(model) or self._own.get(name):
            return Price(rates)
        if name.startswith("claude-"):
            return _claude_price(_MAKER.sub("", model), self.day)
        if vendor != "aws" and _OPENAI_ONLY.match(name):
            return _list_price(name, "openai", self.day)
        return _list_price(model, vendor, self.day) if vendor else None

    def priced(self, spend: Spend, vendor: Vendor | None = None) -> Spend:
        """One call with its cost, if that can be known. An answer that counts no tokens is not free."""
        if spend.cost_usd is not None or (price := self.of(spend.model, vendor)) is None:
            return spend
        counted = spend.prompt_tokens + spend.output_tokens
        is_known = counted or spend.broken_off or not price.max_cost(10**6, 10**6)
        return structs.replace(spend, cost_usd=price.cost(spend)) if is_known else spend


def load_prices(file: str | None) -> Prices:
    """The list prices, with the file that `--prices` names."""
    if file is None:
        return Prices()
    document = parse_json(read_text(named_file("--prices", file, "a JSON file"), file), file)
    keys = ("prices",) if isinstance(document, dict) and "prices" in document else ()
    entries = document["prices"] if keys else document
    if found := flaws(entries, dict[str, Rates], keys):
        raise invalid([Problem(file, None, spell_path(path), message) for path, message in found])
    return Prices(msgspec.convert(entries, dict[str, Rates]))


def _claude_price(model: str, day: date) -> Price | None:
    price = _list_price(plain_name(model), "anthropic", day)
    if not is_bedrock_id(model):
        return price
    # The list for AWS lacks many spellings, such as most ARNs.
    factor = _REGIONAL_FACTOR if is_regional(model) else 1
    return _list_price(model, "aws", day) or (price and structs.replace(price, factor=factor))


@cache
def _list_price(model: str, vendor: Vendor, day: date) -> Price | None:
    """The rates are copied out once, since genai-prices takes a quarter of a millisecond for each cost."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices, calc_unit_price

    midnight = datetime.combine(day, time(), UTC)
    try:
        found = calc_price(Usage(), model, provider_id=vendor, genai_request_timestamp=midnight)
    except LookupError:
        return None
    listed = found.model_price
    # genai-prices also matches a name that only contains a listed one, such as a fine-tuned model's.
    names = {_bare_name(name) for name in (found.model.id, *_listed_names(found.model.match))}
    if _bare_name(model) not in names or None in (listed.input_mtok, listed.output_mtok):
        return None
    read = listed.cache_read_mtok
    if plain_name(model) in _TENTH_FOR_CACHE_READ and isinstance(listed.input_mtok, Decimal):
        read = listed.input_mtok / 10
    columns = (listed.input_mtok, listed.output_mtok, read, listed.cache_write_mtok)

    def rates_at(prompt_tokens: int) -> Rates:
        # A cached token with no rate of its own is billed as input.
        rates = (listed.input_mtok if column is None else column for column in columns)
        return Rates(*(float(calc_unit_price(rate, 1, prompt_tokens, 1)) for rate in rates))

    starts = {tier.start for column in columns if isinstance(column, TieredPrices) for tier in column.tiers}
    return Price(rates_at(0), {start: rates_at(start + 1) for start in sorted(starts)})


def _listed_names(clause: Any) -> list[str]:
    """The names that a model's entry spells out, such as `gpt-5.6` for `gpt-5.6-sol`."""
    from genai_prices.types import ClauseEquals, ClauseOr, ClauseStartsWith

    match clause:
        case ClauseOr():
            return [name for each in clause.or_ for name in _listed_names(each)]
        case ClauseEquals():
            return [clause.equals]
        case ClauseStartsWith():
            return [clause.starts_with]
    return []


def _bare_name(model: str) -> str:
    return _PROFILE_OR_DATE.sub("", plain_name(model))
