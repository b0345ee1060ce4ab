"""The names that an expression has at each place in a domain, and the ways to check one there."""

from collections.abc import Iterable

from msgspec import Struct, structs

from evalctl.domain.expressions.shapes import UNKNOWN, Shape, Shapes
from evalctl.domain.spec.tools import Tool
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.validation.names import Names
from evalctl.domain.validation.place import Place
from evalctl.domain.world.seed import SeedTable


def event_shapes(has_clock: bool) -> dict[str, Shape]:
    """The names that every expression has."""
    return {"world": Shape("world")} | ({"now": UNKNOWN, "today": UNKNOWN} if has_clock else {})


def trial_shapes(has_clock: bool) -> dict[str, Shape]:
    """The names of an expression that can read the conversation."""
    return event_shapes(has_clock) | {
        "calls": Shape("list", Shape("call")),
        "messages": Shape("list", Shape("message")),
        "context": Shape("context"),
        "turn": UNKNOWN,
    }


def call_shapes(tools: Iterable[Tool | None], has_clock: bool) -> dict[str, Shape]:
    """The names at a call of any of these tools. None stands for a tool that is itself at fault."""
    params = [None if tool is None else params_of(tool) for tool in tools]
    args = UNKNOWN if None in params else Shape("args", params)
    return trial_shapes(has_clock) | {"args": args, "tool": Shape("tool")}


def check_expression(at: Place, source: str, shapes: Shapes, names: Names) -> None:
    """Check an expression that must be true."""
    ExpressionScope(shapes, names).check_condition(at, source)


class ExpressionScope(Struct, frozen=True):
    """What an expression can name at some place. The language is imported only if there is one to check.

    `hidden` are the results of ops whose `as` is a name that an expression already has.
    """

    shapes: Shapes
    names: Names
    hidden: tuple[str, ...] = ()

    def with_name(self, name: str, shape: Shape) -> "ExpressionScope":
        return structs.replace(self, shapes={**self.shapes, name: shape})

    def at_row(self, table: SeedTable | None) -> "ExpressionScope":
        return self.with_name("row", UNKNOWN if table is None else Shape("row", table.name))

    def hiding(self, name: str) -> "ExpressionScope":
        return structs.replace(self, hidden=(*self.hidden, name))

    def check_value(self, at: Place, source: str) -> None:
        self._check(at, source, is_condition=False)

    def check_condition(self, at: Place, source: str) -> None:
        self._check(at, source, is_condition=True)

    def _check(self, at: Place, source: str, *, is_condition: bool) -> None:
        from evalctl.domain.validation.expression_checker import ExpressionChecker

        ExpressionChecker(at, self.names, self.hidden).check(source, self.shapes, is_condition=is_condition)
