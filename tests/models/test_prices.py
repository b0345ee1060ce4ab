import itertools
import subprocess
import sys
from datetime import date

import pytest

from evalctl.models.bedrock_ids import bedrock_id
from evalctl.models.choice import ProviderOptions, choose
from evalctl.models.model import ModelRegistry
from evalctl.models.prices import Price, Prices, Rates
from evalctl.scores.usage import TokenCounts

# Input, output and cache read in the first release, in dollars per million tokens.
RELEASED = {
    "claude-fable-5": (10, 50, 1),
    "claude-fable-5-1": (10, 50, 0.25),
    "claude-fable-5-2": (8, 40, 0.20),
    "claude-haiku-4-5": (1, 5, 0.10),
    "claude-haiku-5-5": (0.10, 0.50, 0.01),
    "claude-mythos-5-2": (8, 40, 0.20),
    "claude-opus-4-5": (5, 25, 0.50),
    "claude-opus-4-7": (5, 25, 0.50),
    "claude-opus-4-8": (5, 25, 0.50),
    "claude-opus-5": (5, 25, 0.50),
    "claude-opus-5-5": (4, 20, 0.20),
    "claude-sonnet-4-6": (3, 15, 0.30),
    "claude-sonnet-5": (2, 10, 0.20),
    "claude-sonnet-5-5": (2, 10, 0.10),
    "claude-opus-5-6": (4, 20, 0.40),
    "claude-sonnet-5-6": (2, 10, 0.20),
}
ARN = "arn:aws:bedrock:us-east-1:123456789012"


def prices_on(day):
    prices = Prices()
    prices.day = date.fromisoformat(day)
    return prices


def price_of(spec, **access):
    return (
        ModelRegistry(prices_on("2026-12-25")).get(choose(spec, ProviderOptions(**access), "--agent")).price
    )


@pytest.mark.parametrize("name", RELEASED)
def test_a_model_that_the_release_priced_costs_the_same_under_each_of_its_ids(name):
    factors = {
        name: 1,
        f"{name}-20261001": 1,
        bedrock_id(name, "sa-east-1"): 1,
        bedrock_id(name, None): 1.1,
        bedrock_id(name, "us-east-1"): 1.1,
        bedrock_id(name, "us-gov-west-1"): 1.1,
        f"apac.anthropic.{name}-v1:0": 1.1,
        f"{ARN}:inference-profile/{bedrock_id(name, 'eu-west-1')}": 1.1,
    }
    fresh_rate, output_rate, read_rate = RELEASED[name]
    for (model, factor), fresh in itertools.product(factors.items(), (7, 99_890, 99_891, 900_000)):
        tokens = TokenCounts(
            input_tokens=fresh, output_tokens=30, cache_read_tokens=100, cache_write_tokens=10
        )
        millionths = fresh * fresh_rate + 30 * output_rate + 100 * read_rate + 10 * 1.25 * fresh_rate
        long_prompt = 5 if name == "claude-haiku-5-5" and fresh + 110 > 100_000 else 1
        expected = millionths * factor * long_prompt / 10**6
        assert prices_on("2026-12-25").of(model).cost(tokens) == pytest.approx(expected), model


@pytest.mark.parametrize(
    ("spec", "dollars"),
    [
        ("claude:claude-opus-4-1", 15),
        ("bedrock:us.anthropic.claude-opus-4-1-20250805-v1:0", 15),
        ("bedrock:us.amazon.nova-pro-v1:0", 0.8),
        ("bedrock:global.amazon.nova-2-lite-v1:0", 0.3),
        ("bedrock:eu.amazon.nova-2-lite-v1:0", 0.33),
        ("claude:claude-opus-4-6", 5),
        ("claude:claude-opus-4-20250514", 15),
        ("claude:claude-sonnet-4-20250514", 3),
        ("claude:claude-3-5-haiku-20241022", 0.8),
        ("openai:anthropic/claude-opus-4.6", 5),
        ("openai:gpt-5", 1.25),
        ("openai:gpt-5-codex", 1.25),
        ("openai:gpt-5-chat-latest", 1.25),
        ("openai:gpt-4-0613", 30),
        ("openai:gpt-4o-2024-08-06", 2.5),
        ("openai:gpt-4o-2024-05-13", 5),
    ],
)
def test_a_listed_model_has_the_price_of_the_vendor_that_serves_it(spec, dollars):
    assert price_of(spec).cost(TokenCounts(input_tokens=10**6)) == dollars


@pytest.mark.parametrize(
    "spec",
    [
        "claude:claude-opus-5-5-turbo",
        "claude:claude-opus-4-50",
        "claude:claude-haiku-4-5-distilled",
        "bedrock:us.anthropic.claude-opus-4-7-turbo",
        "bedrock:amazon.nova-pro-v2:0",
        f"bedrock:{ARN}:custom-model/amazon.nova-lite-v1:0:300k/abc",
        "openai:gpt-5-nano-next",
        "openai:my-moderation-model",
        "openai:text-embedding-3-small",
        "openai:local",
    ],
)
def test_a_name_that_only_resembles_a_listed_chat_model_has_no_price(spec):
    assert price_of(spec) is None


@pytest.mark.parametrize("model", ["gpt-oss-20b", "openai/gpt-oss-120b", "google.gemma-3-4b-it"])
def test_a_model_that_may_be_on_anybodys_server_has_no_list_price(model):
    assert price_of(f"openai:{model}", openai_base_url="http://127.0.0.1:8000/v1") is None
    assert Prices().of(model) is None


@pytest.mark.parametrize("model", ["gpt-4o", "openai/gpt-4o", "gpt-4o-2024-08-06"])
def test_a_model_that_only_openai_hosts_has_its_price_behind_a_gateway_and_in_an_agents_usage(model):
    behind_a_gateway = price_of(f"openai:{model}", openai_base_url="http://127.0.0.1:8000/v1")
    assert (behind_a_gateway.rates.input, Prices().of(model).rates.input) == (2.5, 2.5)


def test_the_list_price_is_the_one_in_force_on_the_day():
    tokens = TokenCounts(input_tokens=10**6)
    assert [prices_on(day).of("o3", "openai").cost(tokens) for day in ("2025-06-09", "2025-06-10")] == [10, 2]


@pytest.mark.parametrize("model", ["claude-sonnet-5", "us.anthropic.claude-sonnet-5"])
def test_a_files_price_wins_under_any_id_of_its_model(model):
    assert Prices({"claude-sonnet-5": Rates(7, 9)}).of(model).cost(TokenCounts(input_tokens=10**6)) == 7


@pytest.mark.parametrize(
    "price",
    [
        lambda: price_of("claude:claude-haiku-5-5", provider="bedrock", region="us-east-1"),
        lambda: price_of("claude:claude-sonnet-4-5"),
        lambda: price_of("openai:gpt-6-sol"),
        lambda: Price(Rates(3, 9, cache_read=4), tiers={100_000: Rates(1, 1)}),
    ],
    ids=["haiku", "sonnet", "gpt", "cheaper-when-long"],
)
def test_no_call_costs_more_than_the_bound_for_its_size(price):
    price, sizes = price(), (0, 50_000, 100_000, 100_001, 300_000)
    for fresh, read, written in itertools.product(sizes, repeat=3):
        tokens = TokenCounts(
            input_tokens=fresh, output_tokens=500, cache_read_tokens=read, cache_write_tokens=written
        )
        assert (
            price.cost(tokens) <= price.max_cost(fresh + read + written, 500) <= price.max_cost(900_000, 500)
        )


@pytest.mark.slow
def test_the_list_is_imported_only_for_a_model_that_could_be_on_it():
    program = (
        "import sys; from evalctl.models.prices import Prices, Rates;"
        "prices = Prices({'claude-opus-5': Rates(1, 1)}); prices.of('local'); prices.of('claude-opus-5');"
        "print('genai_prices' in sys.modules); prices.of('claude-opus-5-5');"
        "print('genai_prices' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]


@pytest.mark.parametrize(
    ("model", "region", "id"),
    [
        ("claude-opus-5-5", "us-west-2", "us.anthropic.claude-opus-5-5"),
        ("claude-opus-5-5", "us-gov-west-1", "us-gov.anthropic.claude-opus-5-5"),
        ("claude-opus-5-5", "ap-northeast-1", "jp.anthropic.claude-opus-5-5"),
        ("claude-opus-5-5", "ap-southeast-2", "au.anthropic.claude-opus-5-5"),
        ("claude-opus-5-5", "sa-east-1", "global.anthropic.claude-opus-5-5"),
        ("claude-haiku-4-5", "eu-west-1", "eu.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("claude-haiku-4-5-20251001", "us-east-1", "us.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("anthropic.claude-opus-5-5", "us-east-1", "anthropic.claude-opus-5-5"),
    ],
)
def test_a_plain_name_maps_to_the_regions_inference_profile(model, region, id):
    assert bedrock_id(model, region) == id
