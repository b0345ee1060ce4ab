"""The words that newer Claude models say between tool calls, which arrive in thinking blocks.

Those blocks are empty unless they are asked for. Once they are, reasoning stays empty, and so every thinking
block that has text is something that the customer would be shown.
"""

import re

from evalctl.models.bedrock_ids import plain_name

BETA = "thinking-display-updates-2026-08-18"
THINKING = {"type": "adaptive", "display": "updates"}

_VERSION = re.compile(r"claude-([a-z]+)-(\d+)(?:-(\d+))?")


def writes_updates(model: str) -> bool:
    """All of these think by default, so that asking for the updates changes only what is shown."""
    found = _VERSION.match(plain_name(model))
    if found is None:
        return False
    return (int(found[2]), int(found[3] or 0)) >= ((5, 0) if found[1] in ("fable", "mythos") else (5, 5))
