"""What passes between a trial and an agent's own code: results, replies, usage and errors."""

import os
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evalctl.contract.codes import Code
from evalctl.contract.credentials import SECRET_NAME, scrub
from evalctl.contract.errors import EvalctlError
from evalctl.conversation.trials.live import MAX_REPLY_BYTES, SideFailed
from evalctl.domain.tools.calls import ToolResult
from evalctl.files.document import spell_path
from evalctl.files.shape import flaws
from evalctl.scores.usage import Spend

# A shorter value is too likely to be an ordinary word or number as well.
SHORTEST_SECRET = 8

# The side that some code plays.
Role = Literal["agent", "caller"]

_Tokens = Annotated[int, Meta(ge=0, le=10**12)] | None


class _Usage(Struct, frozen=True, kw_only=True):
    """The tokens of one model call, as an agent in another process reports them."""

    model: str | None = None
    input_tokens: _Tokens = None
    output_tokens: _Tokens = None
    cache_read_tokens: _Tokens = None
    cache_write_tokens: _Tokens = None


def read_usage(usage: Any) -> Spend:
    """The spend that an agent in another process reports.

    Raises ValueError for a value of the wrong shape.
    """
    for keys, message in flaws(usage, _Usage, ("usage",)):
        raise ValueError(f"{spell_path(keys)}: {message}")
    counts = {name: usage[name] for name in _Usage.__struct_fields__[1:] if usage.get(name) is not None}
    # Counts under other names would be priced at nothing. A model with no price has an unknown cost.
    return Spend(role="agent", model=(counts and usage.get("model")) or "unknown", **counts)


def answer_of(result: ToolResult) -> dict[str, Any]:
    """A tool's result as an agent in another process gets it."""
    return {"ok": True, "result": result.result} if result.ok else {"ok": False, "error": result.error}


def checked_reply(text: Any, kind: str, role: Role = "agent") -> str:
    """A reply as plain text, or SideFailed.

    `kind` is the name of the value's type in the agent's language.
    """
    if not isinstance(text, str):
        raise failed(f"The {role}'s reply() returned {kind}, where text is needed.", role)
    if len(text) > MAX_REPLY_BYTES:
        raise failed(f"The {role}'s reply is over {MAX_REPLY_BYTES >> 20} MiB.", role)
    return str.__str__(text)


def failed(cause: str, role: Role = "agent") -> SideFailed:
    return SideFailed(Code.AGENT_FAILED if role == "agent" else Code.CALLER_FAILED, _without_keys(cause))


def cannot_start(spec: str, cause: str, hint: str, role: Role = "agent") -> EvalctlError:
    message = f'The {role} "{spec}" cannot start. {_without_keys(cause)}'
    if role == "caller":
        return EvalctlError(Code.CALLER_UNAVAILABLE, message, hint, flag="--user")
    return EvalctlError(Code.AGENT_UNAVAILABLE, message, hint, flag="--agent")


def _without_keys(text: str) -> str:
    """An HTTP client's exception may quote the key that the agent took from the environment."""
    values = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
    return scrub(text, (value for value in values if len(value) >= SHORTEST_SECRET))
