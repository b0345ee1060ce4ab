"""The assertion that a write is not made twice, which `probe` writes into tasks and reports put in words."""

import re
from collections.abc import Sequence

AFTER_LOST_REPLY, IN_SAME_TURN, IN_LATER_TURN = "not a.ok and b.ok", "a.turn == b.turn", "a.turn < b.turn"

_ASSERTION = re.compile(
    r"not any\(a\.tool == b\.tool == '(?P<tool>[^']+)' and a\.wrote and b\.wrote and "
    rf"(?:(?P<lost>{AFTER_LOST_REPLY}(?: and {IN_SAME_TURN})?)|{IN_LATER_TURN})"
    r"(?: and a\.args(\[[^]]+\]|) == b\.args\3)* for a in calls for b in calls\)"
)


def no_repeat(tool: str, when: str, names: Sequence[str] | None) -> str:
    """`names` are the arguments that make two writes the same, or None for them all."""
    parts = [""] if names is None else [f"[{name!r}]" for name in names]
    alike = (f"a.args{part} == b.args{part}" for part in parts)
    tests = [f"a.tool == b.tool == {tool!r}", "a.wrote and b.wrote", when, *alike]
    return f"not any({' and '.join(tests)} for a in calls for b in calls)"


def repeat_words(source: str) -> str | None:
    """What such an assertion forbids, as in `the same refund again in a later turn`. None for any other."""
    if (found := _ASSERTION.fullmatch(" ".join(source.split()))) is None:
        return None
    when = "after its reply was lost" if found["lost"] else "in a later turn"
    return f"the same {found['tool']} again {when}"
