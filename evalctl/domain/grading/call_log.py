"""The log of calls that rules and expectations are judged on."""

from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.world.values import shown


class LoggedCall(Struct, frozen=True, kw_only=True):
    """A call as grading sees it. `args` are the coerced ones, or None if the call never reached its tool.

    A call that fails after its commit is not `ok`, but `took_effect`.
    """

    event: int
    tool: str
    args: dict[str, Any] | None = None
    ok: bool = False
    took_effect: bool = False
    wrote: bool = False


def spell_call(tool: str, args: dict[str, Any] | None) -> str:
    listing = ", ".join(f"{name}={shown(value)}" for name, value in (args or {}).items())
    return f"{tool}({clip(listing, 160)})"
