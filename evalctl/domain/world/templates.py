"""`$arg`, `${arg}`, `$today` and `{$expr: …}`: filling in what a domain's author wrote.

Only the author's text is ever scanned. What an argument holds is data, and is not looked at again.
"""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct, field

from evalctl.domain.expressions.budget import ExpressionError
from evalctl.domain.expressions.evaluator import quoted, value_of
from evalctl.domain.expressions.names import Arguments
from evalctl.domain.spec.tools import EXPR, Param, is_computed
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.values import MISSING, as_text, copied, leaves, lookup, shown

T = TypeVar("T")

INLINE = re.compile(r"\$\{([^${}]+)\}")


def names_argument(expression: str, params: Mapping[str, Param]) -> bool:
    """Whether this is a param's name, or a dotted way into one that is an object or an array."""
    if expression in params:
        return not expression[:1].isdigit()
    name, _, inside = expression.partition(".")
    return bool(inside) and name in params and params[name].type in ("object", "array")


class Scope(Struct, frozen=True):
    """What templates and expressions can refer to.

    `params` is None outside a tool call. `results` are of ops with `as`. `trial_names` gives the rest of an
    expression's names, and is called only for an expression. `computes` is true inside a tool or an event.
    Anywhere else `{$expr: …}` is data.
    """

    clock: datetime | None = None
    params: Mapping[str, Param] | None = None
    args: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    trial_names: Callable[[], dict[str, Any]] = dict
    computes: bool = False

    def expression_names(self) -> dict[str, Any]:
        """What an expression can read at this point of a call."""
        return self.results | self.trial_names() | {"args": Arguments(self.args, self.params or {})}

    def reads_result(self, written: Any) -> bool:
        texts = (leaf for _, leaf in leaves(written) if isinstance(leaf, str) and leaf.startswith("$"))
        return any(self._names_result(text[1:]) for text in texts)

    def value(self, written: Any) -> Any:
        """A new value with its templates filled in. It is MISSING if it is an argument that was not passed.

        Inside a map or a list, such an argument is left out.
        """
        if isinstance(written, str):
            return self._string(written) if "$" in written else written
        if self.computes and is_computed(written):
            return value_of(written[EXPR], self.expression_names())
        if isinstance(written, dict):
            return {key: new for key, item in written.items() if (new := self.value(item)) is not MISSING}
        if isinstance(written, list):
            return [new for item in written if (new := self.value(item)) is not MISSING]
        return written

    def computed(self, written: dict[str, str], kind: type[T]) -> T:
        """The value of an `$expr` where only a list, or only a map, will do. Raises ExpressionError."""
        if not isinstance(result := self.value(written), kind):
            wanted = "a list" if kind is list else "a map"
            raise ExpressionError(f"{quoted(written[EXPR])} gives {shown(result)}, where {wanted} is needed.")
        return result

    def text(self, written: str) -> str:
        """Text with each `${…}` filled in."""
        return INLINE.sub(lambda found: as_text(self._meaning(found[1], found[0])), written)

    def _string(self, written: str) -> Any:
        if written.startswith("$") and not written.startswith("${"):
            meaning = self._meaning(written[1:], written)
            if meaning is not written:
                return copied(meaning)
        return written if self.params is None else self.text(written)

    def _names_result(self, expression: str) -> bool:
        return expression.partition(".")[0] in self.results

    def _meaning(self, expression: str, otherwise: str) -> Any:
        if self._names_result(expression):
            return lookup(self.results, expression)
        if self.params is not None and names_argument(expression, self.params):
            return lookup(self.args, expression)
        if self.clock is not None and (offset := parse_offset(expression)) is not None:
            return offset.text(self.clock)
        return otherwise
