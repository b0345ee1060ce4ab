"""Templates that would not be filled in."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.tools import EXPR, Tool, is_computed
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.validation.expressions import ExpressionScope
from evalctl.domain.validation.names import check_argument
from evalctl.domain.validation.place import Place
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.templates import INLINE, names_argument
from evalctl.domain.world.values import leaves, maps
from evalctl.files.document import Keys

_REFERENCE = re.compile(r"[A-Za-z_]\w*(\.[\w-]+)*", re.ASCII)
_CLOCK = re.compile(r"(today|now)(\s*[-+]\s*\d[\w.+-]*)?")
_ARITHMETIC = re.compile(r"\$([A-Za-z_]\w*)[\w.]* [-+*/] [$\d].*", re.ASCII)
_OFFSETS = "Write one offset: $today+2d, $now-90m or $now+3h. $today takes only days."


class Templates(Struct, frozen=True):
    """What can be filled in at some place: the clock, the arguments of `tool`, and its named results.

    Each of `results` checks a field that is read from it. `expressions` is None where `$expr` is data.
    """

    has_clock: bool
    tool: Tool | None = None
    results: dict[str, Callable[[Place, str], None]] = {}
    expressions: ExpressionScope | None = None

    def check_value(self, at: Place, written: Any) -> None:
        for keys, text in self._strings(written):
            self._check_string(at / keys, text)
        if self.expressions is None:
            return
        for keys, inner in maps(written):
            if is_computed(inner):
                self.expressions.check_value(at / keys / EXPR, inner[EXPR])
            elif EXPR in inner and len(inner) > 1:
                (at / keys).error(
                    f"{EXPR} must be alone in its map. In {{…}}, quote an expression that has a comma."
                )
            elif EXPR in inner:
                (at / keys / EXPR).error("An expression is text. Put it in quotes.")

    def _strings(self, written: Any) -> Iterator[tuple[Keys, str]]:
        """The texts that may be templates."""
        for keys, text in leaves(written):
            if isinstance(text, str) and "$" in text and (self.expressions is None or EXPR not in keys):
                yield keys, text

    def check_operand(self, at: Place, written: Any) -> None:
        """In a condition, a reference that stays text makes the check match nothing, or everything."""
        self.check_value(at, written)
        for keys, text in self._strings(written) if self.tool is None else ():
            for expression in _expressions(text):
                if _REFERENCE.fullmatch(expression) and not _CLOCK.fullmatch(expression):
                    (at / keys).warn(f'Arguments are not filled in here, so this is the very text "{text}".')

    def check_prose(self, at: Place, text: str) -> None:
        """Text in which `${today}` is filled in, and nothing else."""
        if text.startswith("$") and _CLOCK.fullmatch(text[1:]):
            at.warn(f"Here {text} stays as it is written. Write ${{{text[1:]}}}.")
        for found in INLINE.finditer(text):
            self._check_clock(at, found[1], near=found[0])

    def check_data(self, at: Place, text: str) -> None:
        """A string in a row or another piece of data, where only a whole template is filled in."""
        if text.startswith("$"):
            self._check_clock(at, text[1:])
        for found in INLINE.finditer(text):
            if _CLOCK.fullmatch(found[1]):
                at.warn(f"Here {found[0]} stays as it is written. Only a whole ${found[1]} is filled in.")

    def _check_string(self, at: Place, text: str) -> None:
        if self.tool is None:
            self.check_data(at, text)
            return
        params = params_of(self.tool)
        found = _ARITHMETIC.fullmatch(text)
        if self.expressions and found and found[1] in (*params, *self.results):
            at.warn(f"This stays text. For arithmetic, write {{{EXPR}: …}}, where an argument is args.NAME.")
        for expression in _expressions(text):
            name, _, inside = expression.partition(".")
            if name in self.results:
                self.results[name](at, inside)
            elif names_argument(expression, params):
                check_argument(at, self.tool, expression)
            elif _CLOCK.fullmatch(expression):
                self._check_clock(at, expression)
            elif name in params and inside and not inside.isdigit():
                at.warn(f"{name} is of type {params[name].type}, so {expression} is not filled in.")
            elif name not in params and inside and _REFERENCE.fullmatch(expression):
                near = suggestion(name, [*self.results, *params])
                at.error(
                    f'{self.tool.name} has no argument "{name}", and no earlier op has `as: {name}`.{near}'
                )
            elif name not in params and _REFERENCE.fullmatch(expression):
                check_argument(at, self.tool, expression)

    def _check_clock(self, at: Place, expression: str, near: str = "") -> None:
        if not _CLOCK.fullmatch(expression):
            return
        if not self.has_clock:
            at.warn(f"Without a clock, ${expression} stays as it is written. Set `clock`.", near)
        elif parse_offset(expression) is None:
            at.error(f"${expression} is not a time. {_OFFSETS}", near)


def _expressions(text: str) -> list[str]:
    bare = [text[1:]] if text.startswith("$") and not text.startswith("${") else []
    return bare + INLINE.findall(text)
