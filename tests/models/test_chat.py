"""The Chat protocol, for what no conversation asks of it."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from evalctl.models.chat import ChatRequest, ModelReply, ToolMessage, ToolOutput, ToolUse, UserMessage
from evalctl.models.choice import ProviderOptions, choose
from evalctl.models.model import ModelFailed, ModelRegistry
from evalctl.models.prices import Prices
from tests.support.fake_models.server import serving

SCHEMA = {"type": "object", "properties": {"rule": {"type": "string"}}, "required": ["rule"]}


def model(spec, **access):
    return ModelRegistry(Prices()).get(choose(spec, ProviderOptions(**access), "--model"))


def ask(spec, request):
    async def once(model):
        model.load()
        try:
            return await model.ask(
                request, "drafter", SimpleNamespace(spend=spent.append, exclude_time=float)
            )
        finally:
            await model.close()

    spent = []
    chosen = model("openai:local", openai_api="responses") if spec == "responses" else model(spec)
    return asyncio.run(once(chosen)), spent


@pytest.mark.parametrize(
    ("spec", "fields"),
    [
        (
            "claude",
            {
                "output_config": {
                    "effort": "low",
                    "format": {"type": "json_schema", "schema": SCHEMA | {"additionalProperties": False}},
                }
            },
        ),
        (
            "openai:local",
            {
                "reasoning_effort": "low",
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "schema": SCHEMA},
                },
            },
        ),
        (
            "responses",
            {
                "reasoning": {"effort": "low"},
                "text": {
                    "format": {"type": "json_schema", "name": "answer", "schema": SCHEMA, "strict": False}
                },
            },
        ),
        (
            "bedrock:vendor.model",
            {
                "outputConfig": {
                    "effort": "low",
                    "textFormat": {
                        "type": "json_schema",
                        "structure": {"jsonSchema": {"name": "answer", "schema": json.dumps(SCHEMA)}},
                    },
                }
            },
        ),
    ],
)
def test_json_and_effort_are_asked_for_in_each_apis_own_way(monkeypatch, spec, fields):
    request = ChatRequest(
        messages=[UserMessage("List.")], max_tokens=32_000, json_schema=SCHEMA, effort="low", cache=False
    )
    with serving(monkeypatch) as fake:
        fake.caller = ['{"rule": "Write <analysis> first."}']
        reply, (spend,) = ask(spec, request)
    assert {name: fake.seen[0].body[name] for name in fields} == fields
    assert "cache_control" not in fake.seen[0].text
    assert (json.loads(reply.text), spend.role) == ({"rule": "Write <analysis> first."}, "drafter")


@pytest.mark.slow
def test_converse_sends_a_tool_config_whenever_the_history_holds_tool_blocks(monkeypatch):
    use = {"toolUse": {"toolUseId": "c1", "name": "look", "input": {}}}
    history = [
        UserMessage("Hi"),
        ModelReply(calls=(ToolUse("c1", "look", {}),), echo=[use]),
        ToolMessage((ToolOutput("c1", True, "1"),)),
    ]
    with serving(monkeypatch) as fake:
        ask("bedrock:vendor.model", ChatRequest(messages=history, max_tokens=10))
    assert [tool["toolSpec"]["name"] for tool in fake.seen[0].body["toolConfig"]["tools"]] == ["look"]


@pytest.mark.parametrize(
    ("spec", "access", "url"),
    [
        ("claude", {}, "https://api.anthropic.com"),
        ("claude", {"provider": "bedrock"}, "https://bedrock-runtime.eu-west-1.amazonaws.com"),
        ("bedrock:vendor.model", {}, "https://bedrock-runtime.eu-west-1.amazonaws.com"),
        ("openai:gpt-5", {}, "https://api.openai.com/v1"),
    ],
)
def test_each_provider_is_set_up_for_its_own_api_by_default(monkeypatch, spec, access, url):
    """Loading opens no connection."""
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    chat = choose(spec, ProviderOptions(region="eu-west-1", **access), "--agent").chat()
    chat.load()
    assert chat.base_url == url
    asyncio.run(chat.close())


def test_openais_own_api_is_not_tried_without_a_key():
    with pytest.raises(ModelFailed, match="OPENAI_API_KEY is not set"):
        model("openai:gpt-5").load()
