"""The encoding that providers share. It keeps a history acceptable to an API despite a model's mistakes."""

import json
import os
import re
from contextlib import suppress
from typing import Any

import msgspec

from evalctl.files.formats import json_reader
from evalctl.files.store import UNREADABLE, decode_json
from evalctl.models.chat import ToolUse
from evalctl.scores.usage import TokenCounts

CONNECT_SECONDS = 10
REPLY_SECONDS = 600
# APIs refuse an empty message, and some refuse two in a row from one side, so silence is spelled out.
SILENCE = "…"

_ILLEGAL_IN_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def make_call(id: object, name: object, arguments: object) -> ToolUse:
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json_reader.loads(arguments) if arguments.strip() else None
    # Nine letters and digits are the one form of id that the strictest servers take.
    known_id = str(id) if id is not None and str(id).strip() else os.urandom(5).hex()[:9]
    return ToolUse(known_id, str(name or ""), {} if arguments is None else arguments)


def legal_name(call: ToolUse) -> str:
    """An API that lets a model invent a name may still refuse that name in the history."""
    return _ILLEGAL_IN_NAME.sub("_", call.name)[:64] or "_"


def legal_arguments(call: ToolUse) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def openai_function(call: ToolUse) -> dict[str, str]:
    return {"name": legal_name(call), "arguments": encode(legal_arguments(call)).decode()}


def non_empty(text: str) -> str:
    return text if text.strip() else SILENCE


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(well_formed(value)).encode()


def decode(content: bytes) -> Any:
    """None for what is not JSON."""
    with suppress(*UNREADABLE):
        return decode_json(content, object)
    return None


def well_formed(value: Any) -> Any:
    """Lone surrogates become U+FFFD. SDKs cannot encode them, and APIs refuse them when escaped."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    return [well_formed(item) for item in value] if isinstance(value, list) else value


def token_count(usage: object, *keys: str) -> int:
    for key in keys:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 < usage < 2**53 else 0


def openai_tokens(usage: object, prompt_key: str, output_key: str) -> TokenCounts:
    """The prompt's count includes the cached tokens. Some servers count reasoning only in the total."""
    prompt = token_count(usage, prompt_key)
    read = token_count(usage, f"{prompt_key}_details", "cached_tokens")
    written = token_count(usage, f"{prompt_key}_details", "cache_write_tokens")
    beyond_prompt = token_count(usage, "total_tokens") - prompt if prompt else 0
    return TokenCounts(
        input_tokens=max(prompt - read - written, 0),
        output_tokens=max(token_count(usage, output_key), beyond_prompt),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
