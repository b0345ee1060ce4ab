"""The options that only a domain takes."""

import os
from collections.abc import Callable, Mapping
from typing import Any, get_args

import msgspec

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK, mask_header, mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.conversation.serving.options import ServingOptions
from evalctl.models.chat import Effort
from evalctl.models.options import AgentModelOptions, PriceOptions, ProviderOptions
from evalctl.suites.option import OptionGroup, StrPath, option
from evalctl.suites.option_values import whole_number
from evalctl.suites.options import CostOptions, is_given


def _spec_or_class(keyword: str, given: object) -> object:
    """False would otherwise count as no choice, and the default agent costs money."""
    if not is_given(given):
        hint = "Give a spec or a class, or None for the default agent."
        raise EvalctlError(
            Code.AGENT_UNAVAILABLE, f"{keyword}: {given} is not an agent.", hint, flag="--agent"
        )
    return given


def _caller_spec_or_class(keyword: str, given: object) -> object:
    if not (callable(given) or isinstance(given, str | os.PathLike)):
        raise bad_value(
            keyword, f"{given!r} is not a caller.", "Give a spec or a class, or None for the default."
        )
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def _unless_secret(header: str) -> str | None:
    return None if MASK in mask_header(header) else header


def _header_lines(keyword: str, given: object) -> list[str]:
    return [f"{name}: {value}" for name, value in msgspec.convert(given, dict[str, str]).items()]


class SideOptions(OptionGroup):
    """Who plays the agent and the caller, and who judges them."""

    # A spec, or from the API a class.
    agent: Any = option(
        "--agent",
        "-a",
        value="AGENT",
        echo=mask_url,
        help=(
            "claude[:MODEL] (the default), openai:MODEL, bedrock:ID, agent.yaml (a deployed agent), "
            "agent.py[:Name], package.module:Name, agent.mjs, a URL, noop, scripted:careful, "
            "scripted:hasty or scripted:naive (for the freight example), "
            "scripted:clinic-careful or scripted:clinic-naive."
        ),
        lifetime="participant",
        in_models_file="Anything that `run --agent` takes.",
        accepts=StrPath | Callable[..., Any],
        read=_spec_or_class,
    )
    user: Any = option(
        "--user",
        "-u",
        value="CALLER",
        help=(
            "claude[:MODEL] (the default), openai:MODEL, scripted (the default for noop and scripted:*), "
            "caller.py[:Name] or package.module:Name."
        ),
        lifetime="participant",
        accepts=StrPath | Callable[..., Any],
        read=_caller_spec_or_class,
    )
    judge: str | None = option(
        "--judge",
        value="MODEL",
        echo=mask_url,
        help="The model that decides `judged` criteria: claude[:MODEL], openai:MODEL or bedrock:ID.",
        lifetime="participant",
    )
    agent_headers: tuple[str, ...] = option(
        "--agent-header",
        value="HEADER",
        repeats=True,
        echo=_unless_secret,
        help="A header for an HTTP agent, as 'Name: value' or 'Name: env:VARIABLE'.",
        lifetime="participant",
        accepts=Mapping[str, str],
        read=_header_lines,
    )


class ModelOptions(AgentModelOptions):
    """The settings of the sides that a model plays."""

    user_model: str | None = option(
        "--user-model", value="MODEL", help="The Claude model of the caller.", lifetime="participant"
    )
    effort: str | None = option(
        "--effort",
        value="LEVEL",
        choices=get_args(Effort),
        accepts=Effort,
        help="How hard the agent's model thinks (default: its provider's choice).",
        lifetime="participant",
        in_models_file="How hard the agent's model thinks.",
    )
    max_tokens: int | None = option(
        "--max-tokens",
        value="N",
        parse=whole_number,
        help="The most tokens in one reply of the agent's model (default 8192, and more at a high --effort).",
        lifetime="participant",
    )
    user_base_url: str | None = option(
        "--user-base-url",
        value="URL",
        echo=mask_url,
        help="A server for an openai: caller alone. Its key is $EVALCTL_USER_API_KEY.",
        lifetime="participant",
    )


class DomainOptions(CostOptions, PriceOptions, ProviderOptions, ModelOptions, ServingOptions, SideOptions):
    """Every option that fits a domain alone."""

    def fields_used_by_caller(self, spec: object) -> tuple[str, ...]:
        from evalctl.models.choice import fields_used  # Too slow to import for every verb.

        return fields_used(spec, self.provider, self.user_base_url)
