from datetime import datetime

import pytest

from evalctl.models.bedrock_ids import bedrock_id
from evalctl.models.chat import TokenCounts
from evalctl.models.prices import PRICES_DATE, TABLE, Prices, Rates

NOT_IN_THE_SOURCE = {"claude-opus-5-6", "claude-sonnet-5-6"}


@pytest.mark.parametrize("name", sorted(TABLE.keys() - NOT_IN_THE_SOURCE))
def test_the_table_agrees_with_its_source_on_the_api_and_on_bedrock(name):
    from genai_prices import Usage, calc_price

    for fresh in (7, 150_000):
        ours = TokenCounts(input_tokens=fresh, output_tokens=30, cache_read_tokens=100, cache_write_tokens=10)
        theirs = Usage(
            input_tokens=fresh + 110, output_tokens=30, cache_read_tokens=100, cache_write_tokens=10
        )
        for provider, model in (
            ("anthropic", name),
            ("aws", bedrock_id(name, "us-east-1")),
            ("aws", bedrock_id(name, "sa-east-1")),
        ):
            when = datetime.fromisoformat(f"{PRICES_DATE}T00:00Z")
            listed = calc_price(theirs, model, provider_id=provider, genai_request_timestamp=when)
            assert Prices().of(model).cost(ours) == pytest.approx(float(listed.total_price))


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("claude-haiku-4-5-20251001", 1),
        ("arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-5-5", 4.4),
        ("us.anthropic.claude-sonnet-5", 7),
        ("claude-opus-5-5-turbo", None),
    ],
)
def test_a_price_is_found_by_any_id_of_its_model_and_a_files_price_wins(model, dollars):
    price = Prices({"claude-sonnet-5": Rates(7, 9)}).of(model)
    assert (price and price.cost(TokenCounts(input_tokens=10**6))) == dollars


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
