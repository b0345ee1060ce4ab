"""The options that say how models are reached and what they cost, for runs and for drafting."""

from typing import Literal, get_args

from evalctl.contract.credentials import mask_url
from evalctl.suites.option import OptionGroup, StrPath, option

OpenAIApi = Literal["responses", "chat"]


class ProviderOptions(OptionGroup):
    """How providers are reached."""

    provider: str | None = option(
        "--provider",
        value="NAME",
        choices=("anthropic", "bedrock"),
        accepts=Literal["anthropic", "bedrock"],
        help="Where Claude runs (default anthropic).",
        lifetime="participant",
    )
    region: str | None = option(
        "--region", value="REGION", help="The AWS region, for Bedrock.", lifetime="participant"
    )
    aws_profile: str | None = option(
        "--aws-profile", value="NAME", help="The AWS profile, for Bedrock.", lifetime="participant"
    )
    openai_base_url: str | None = option(
        "--openai-base-url",
        value="URL",
        echo=mask_url,
        help="The server of openai: models (default $OPENAI_BASE_URL, else OpenAI's).",
        lifetime="participant",
    )
    openai_api: str | None = option(
        "--openai-api",
        value="API",
        choices=get_args(OpenAIApi),
        accepts=OpenAIApi,
        help="The API of openai: models (default: responses at OpenAI, else chat, unless it is refused).",
        lifetime="participant",
    )


class AgentModelOptions(OptionGroup):
    """The model of the agent under test."""

    model: str | None = option(
        "--model",
        "-m",
        value="MODEL",
        help="The Claude model of a domain's agent, or the model of --runner.",
        lifetime="participant",
        in_models_file="The agent's model, as `run --model`.",
    )


class PriceOptions(OptionGroup):
    """The invoker's own prices."""

    prices: str | None = option(
        "--prices",
        value="FILE",
        help="A JSON file that adds to the price table.",
        lifetime="participant",
        is_file=True,
        accepts=StrPath,
    )
