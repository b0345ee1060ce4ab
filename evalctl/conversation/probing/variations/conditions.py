"""The words in all that may object to a call. Only a field that is named there is worth a search."""

import re
from functools import lru_cache

from msgspec import to_builtins

from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.domain.spec.fields import listed
from evalctl.domain.world.values import leaves
from evalctl.files.document import Keys

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""['"]([\w -]{1,40})['"]""")


class Conditions:
    """Rules, checks and the source of Python functions, as each text in them with the way to it.

    Expressions and functions `read_any_row`, and the rest only those that a call's arguments name.
    """

    def __init__(self, written: list[tuple[Keys, object]], *, has_code: bool) -> None:
        self.read_any_row = has_code or any(keys[-1] == "that" for keys, _ in written)
        self._texts = [(keys, leaf) for keys, leaf in written if isinstance(leaf, str)]
        self._words = {
            word for keys, leaf in written for word in _WORD.findall(" ".join(map(str, (*keys, leaf))))
        }

    def mention(self, field: str) -> bool:
        return set(_WORD.findall(field.rpartition(".")[2])) <= self._words

    def values_for(self, field: str) -> list[str]:
        """The texts that a clause compares the field with, and those on a line of code that names it."""
        in_clauses = [text for keys, text in self._texts if field in keys and not text.startswith("$")]
        name = field.rpartition(".")[2]
        lines = (line for _, text in self._texts for line in text.splitlines() if name in line)
        return list(dict.fromkeys([*in_clauses, *(text for line in lines for text in _QUOTED.findall(line))]))


@lru_cache(maxsize=1024)
def conditions_on(tool: str, survey: DomainSurvey) -> Conditions:
    """A `before` that reads a result depends on all that the earlier tool reads."""
    compiled = survey.compiled
    rules = [each for each in survey.hard_rules if tool in each.tools or each.python]
    earlier = [each.before.first for each in rules if each.before and each.before.result is not None]
    called, *verifiers = (compiled.tools[name] for names in (tool, *earlier) for name in listed(names))
    functions = [each.code for each in (called, *verifiers)]
    checks = [compiled.python_checks[each.python] for each in rules if each.python]
    parts = [
        [each.rule for each in rules],
        called.spec.checks,
        [each.spec.ops for each in verifiers],
        [
            code.decode(errors="replace")
            for each in (*functions, *checks)
            if each
            for code in each.sources.values()
        ],
    ]
    return Conditions(list(leaves(to_builtins(parts))), has_code=any(functions) or bool(checks))
