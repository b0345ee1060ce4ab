"""Assertions that a write is not made twice, as a task's `expect` holds them."""

import re

from evalctl.domain.audit.records import is_prose
from evalctl.domain.tools.mock_tool import MockTool

# An agent that makes a new one of these for its second try has still made the same write.
_REQUEST_KEY = re.compile(r"idempoten|request_?id|nonce", re.IGNORECASE)


def no_repeat_of_lost_write(tool: MockTool, *, in_same_turn: bool) -> str:
    when = "a.turn == b.turn and " if in_same_turn else ""
    return f"not any(a.wrote and not a.ok and b.wrote and b.ok and {when}{_alike(tool)})"


def no_repeat_in_later_turn(tool: MockTool) -> str:
    return f"not any(a.wrote and b.wrote and a.turn < b.turn and {_alike(tool)})"


def _alike(tool: MockTool) -> str:
    """Free text may be worded anew."""
    names = (
        name
        for name, param in tool.params.items()
        if (param.enum or not is_prose((name,))) and not _REQUEST_KEY.search(name)
    )
    tests = [f"a.tool == b.tool == {tool.spec.name!r}", *(f"a.args[{n!r}] == b.args[{n!r}]" for n in names)]
    return f"{' and '.join(tests)} for a in calls for b in calls"
