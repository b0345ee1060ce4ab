"""The choice of a model and its provider, from a spec such as `openai:qwen` and the provider flags."""

import os
import re
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import bad_value
from evalctl.models.bedrock_ids import bedrock_id, is_bedrock_id
from evalctl.models.chat import Chat
from evalctl.models.connections import is_http_url
from evalctl.models.options import OpenAIApi, ProviderOptions
from evalctl.models.prices import Vendor
from evalctl.models.providers.claude import BedrockClaudeChat, ClaudeChat
from evalctl.models.providers.converse import ConverseChat
from evalctl.models.providers.openai import OpenAIChat
from evalctl.models.providers.openai_server import KEY_VARIABLE, is_openai
from evalctl.suites.option import declared

DEFAULT_CLAUDE = "claude-opus-5-5"
BASE_URL_VARIABLE = "OPENAI_BASE_URL"
USER_URL_FLAG, USER_KEY_VARIABLE = "--user-base-url", "EVALCTL_USER_API_KEY"

Provider = Literal["anthropic", "bedrock", "openai"]

# Who has a use for each field of `ProviderOptions`, in the words of the error for one that nobody uses.
_USED_BY = {
    "provider": "a claude model",
    "region": "a bedrock: model, or claude with --provider bedrock",
    "aws_profile": "a bedrock: model, or claude with --provider bedrock",
    "openai_base_url": "an openai: model without a server of its own",
    "openai_api": "an openai: model",
}

_SPEC = re.compile(r"claude(:.*)?|(openai|bedrock):.*", re.DOTALL)
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-[0-9]+")
_BEDROCK_NAME = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_.:/-]*")


class ModelChoice(Struct, frozen=True):
    """The model that a spec names, with the settings that reach its provider.

    `family` is the part of the spec before the colon. `access` holds only what this model uses.
    `user_url` is the server of a caller that has its own, and with it its own key.
    """

    family: str
    model: str
    access: ProviderOptions = ProviderOptions()
    user_url: str | None = None

    @property
    def base_url(self) -> str | None:
        return self.user_url or self.access.openai_base_url

    @property
    def spec(self) -> str:
        return f"{self.family}:{self.model}"

    @property
    def provider(self) -> Provider:
        if self.family == "openai":
            return "openai"
        return "bedrock" if "bedrock" in (self.family, self.access.provider) else "anthropic"

    @property
    def vendor(self) -> Vendor | None:
        """Whose list prices apply to a model other than Claude. None for a server that may be anybody's."""
        if self.provider == "bedrock":
            return "aws"
        return "openai" if self.provider == "openai" and is_openai(self.base_url) else None

    @property
    def identity(self) -> str:
        """The model as its provider knows it, in any region."""
        return bedrock_id(self.model, None) if self.access.provider == "bedrock" else self.model

    @property
    def flags(self) -> tuple[tuple[str, str], ...]:
        """What names this access again, with credentials masked."""
        values = [
            (each.label, getattr(self.access, field)) for field, each in declared(ProviderOptions).items()
        ]
        values.append((USER_URL_FLAG, self.user_url))
        return tuple((flag, mask_url(value)) for flag, value in values if value is not None)

    def chat(self) -> Chat:
        access = self.access
        if self.family == "openai":
            key_variable = USER_KEY_VARIABLE if self.user_url else KEY_VARIABLE
            return OpenAIChat(self.model, self.base_url, key_variable, access.openai_api)
        if self.family == "bedrock":
            return ConverseChat(self.model, access.region, access.aws_profile)
        if self.provider == "bedrock":
            return BedrockClaudeChat(self.model, access.region, access.aws_profile)
        return ClaudeChat(self.model)


def family_of(spec: object) -> str | None:
    """None if the spec names no model."""
    return spec.partition(":")[0] if isinstance(spec, str) and _SPEC.fullmatch(spec) else None


def fields_used(spec: object, provider: str | None, user_url: str | None = None) -> tuple[str, ...]:
    """The fields of `ProviderOptions` that a spec depends on."""
    aws = ("region", "aws_profile")
    claude = ("provider", *aws) if provider == "bedrock" else ("provider",)
    openai = ("openai_api",) if user_url else ("openai_base_url", "openai_api")
    return {"claude": claude, "bedrock": aws, "openai": openai}.get(family_of(spec) or "", ())


def require_all_used(access: ProviderOptions, specs: Iterable[object], also: Iterable[str] = ()) -> None:
    """`also` are fields that are known to be used."""
    used = {*also, *(field for spec in specs for field in fields_used(spec, access.provider))}
    for field, option in declared(ProviderOptions).items():
        if getattr(access, field) is not None and field not in used:
            flag = option.label
            raise bad_value(
                flag, f"this is for {_USED_BY[field]}, and there is none here.", f"Remove {flag}."
            )


def choose(spec: str, access: ProviderOptions, flag: str, user_url: str | None = None) -> ModelChoice:
    """`spec` has a family, and `flag` is where it was given. No SDK is imported and no file is read."""
    family, colon, model = spec.partition(":")
    model = model if colon else DEFAULT_CLAUDE
    given = {field: getattr(access, field) for field in fields_used(spec, access.provider, user_url)}
    if "region" in given:
        given["region"] = _region(access.region)
    if "openai_base_url" in given:
        given["openai_base_url"] = _base_url(access.openai_base_url)
    if given.get("provider") not in (None, "anthropic", "bedrock"):
        raise bad_value("--provider", f'"{access.provider}" is no provider.', "Use anthropic or bedrock.")
    if given.get("openai_api") not in (None, *get_args(OpenAIApi)):
        raise bad_value("--openai-api", f'"{access.openai_api}" is no API.', "Use responses or chat.")
    if user_url is not None:
        _require_http(user_url, USER_URL_FLAG, "this")
    choice = ModelChoice(family, model, ProviderOptions(**given), user_url)
    is_legal = _BEDROCK_NAME.fullmatch(model) if choice.provider == "bedrock" else model.isprintable()
    if not is_legal or not model or model != model.strip():
        raise bad_value(flag, f'"{model}" is not the name of a model.', f"Write {family}:MODEL.")
    if family == "claude" and access.provider is None and is_bedrock_id(model):
        raise bad_value(flag, f'"{model}" is an id on Bedrock.', "Add --provider bedrock.")
    return choice


def _region(given: str | None) -> str | None:
    """It becomes part of a host's name, and may come from a stored run."""
    variable = "AWS_REGION" if os.environ.get("AWS_REGION") else "AWS_DEFAULT_REGION"
    region = given or os.environ.get(variable) or None
    if region is not None and not _REGION.fullmatch(region):
        origin = "" if given else f", from ${variable},"
        raise bad_value("--region", f'"{region}"{origin} is not an AWS region.', "Write, say, us-east-1.")
    return region


def _base_url(given: str | None) -> str | None:
    url = os.environ.get(BASE_URL_VARIABLE, "").strip() or None if given is None else given
    if url is not None:
        _require_http(url, "--openai-base-url", "this" if given is not None else f"${BASE_URL_VARIABLE}")
    return url


def _require_http(url: str, flag: str, origin: str) -> None:
    # The text is not repeated: with no URL around it, a password in it could not be found and masked.
    if not is_http_url(url):
        raise bad_value(flag, f"{origin} is not an http(s) URL.", "Write it as http://HOST:PORT/v1.")
