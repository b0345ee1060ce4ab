"""The interpreter of expressions. simpleeval walks the tree, and this decides what a value lets it reach."""

import ast
import re
import threading
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, TypeVar, cast

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from evalctl.contract.words import clip
from evalctl.domain.expressions.budget import ExpressionError, MissingRow, spend, spend_on_text, within_budget
from evalctl.domain.expressions.functions import FUNCTIONS, METHODS, hashable, rounded
from evalctl.domain.expressions.names import CONSTANTS, TableView
from evalctl.domain.expressions.operators import OPERATORS
from evalctl.domain.expressions.syntax import parse
from evalctl.domain.expressions.values import as_data, described, items_of, number, text
from evalctl.domain.world.values import plain, shown
from evalctl.files.regexes import TooSlow

T = TypeVar("T")

_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "days")
# These stop at the first item that settles them, so a later one may be one that cannot be evaluated.
_LAZY_FUNCTIONS = ("any", "all", "next")
_NUMBER_FORMAT = re.compile(r"(?P<fill>0?[0-9]{0,2},?)(?:\.(?P<places>[0-9]{1,2})f|d)?")


def evaluate(source: str, names: Mapping[str, Any], convert: Callable[[Any], T]) -> T:
    """The result, converted within the same budget. Raises ExpressionError."""
    return _evaluate(parse(source), names, convert)


def as_json_data(value: Any) -> Any:
    """A result that the world can hold, which is within the limit on nesting."""
    return plain(as_data(value))


def compared_values(source: str, names: Mapping[str, Any]) -> str:
    """For a comparison, the values of those sides that are not written out, as the end of a sentence."""
    tree = parse(source)
    sides = [tree.left, *tree.comparators] if isinstance(tree, ast.Compare) else []
    try:
        values = [
            f"{clip(ast.unparse(side), 80)} is {shown(_evaluate(side, names, as_data))}"
            for side in sides
            if not isinstance(side, ast.Constant | ast.List | ast.Tuple)
        ]
    except ExpressionError:
        return ""
    return f": {', and '.join(values)}" if values else ""


def _evaluate(tree: ast.expr, names: Mapping[str, Any], convert: Callable[[Any], T]) -> T:
    try:
        with within_budget():
            return convert(_per_thread.interpreter.run(tree, names))
    except TooSlow as slow:
        raise ExpressionError(slow.message) from None
    except (InvalidExpression, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise ExpressionError(f"{type(error).__name__}: {clip(str(error), 200).rstrip('.')}.") from None


class _Interpreter(EvalWithCompoundTypes):  # type: ignore[misc]
    """Walks a tree. A dot reads a field of data and never an attribute, so no Python object is in reach."""

    names: ChainMap[str, Any]

    def __init__(self) -> None:
        super().__init__(operators=OPERATORS, functions={}, names={})
        self.nodes |= {ast.SetComp: self._eval_comprehension, ast.Lambda: self._eval_lambda}

    def run(self, tree: ast.expr, names: Mapping[str, Any]) -> Any:
        return self._eval_with(tree, ChainMap({**names, **CONSTANTS}))

    def _eval(self, node: ast.AST) -> Any:
        """simpleeval's own searches every result for modules, which data cannot hold."""
        spend(1)
        return self.nodes[type(node)](node)

    def _eval_name(self, node: ast.Name) -> Any:
        if node.id not in self.names:
            raise ExpressionError(f'There is no "{node.id}" here.')
        return self.names[node.id]

    def _eval_attribute(self, node: ast.Attribute) -> Any:
        subject = self._eval(node.value)
        if (
            isinstance(subject, date | timedelta)
            and node.attr in _TIME_FIELDS
            and hasattr(subject, node.attr)
        ):
            return getattr(subject, node.attr)
        return self._field(subject, node.attr, node.value)

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        subject, key = self._eval(node.value), self._eval(node.slice)
        if not isinstance(subject, list | tuple | str):
            return self._field(subject, hashable(key), node.value)
        if isinstance(key, slice):
            part = subject[key]
            spend(len(part))
            return part
        index = number(key)
        if not isinstance(index, int) or not -len(subject) <= index < len(subject):
            raise ExpressionError(f"{_spelled(node.value)} has no item {described(key)}.")
        return subject[index]

    def _field(self, subject: Any, key: Any, source: ast.expr) -> Any:
        if not isinstance(subject, Mapping):
            raise ExpressionError(f"{_spelled(source)} has no fields: {described(subject)} is not a map.")
        try:
            return subject[key]
        except KeyError:
            if isinstance(subject, TableView):
                message = f"{_spelled(source)} has no row {described(key)}."
                raise MissingRow(message, subject.name, text(key)) from None
            raise ExpressionError(f"{_spelled(source)} has no field {described(key)}.") from None

    def _eval_call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Attribute):
            function, args = METHODS[node.func.attr], [self._eval(node.func.value)]
            args += map(self._eval, node.args)
        else:
            name = cast(ast.Name, node.func).id  # `parse` allows no other callee.
            function = FUNCTIONS[name]
            args = [self._argument(arg, is_lazy=name in _LAZY_FUNCTIONS) for arg in node.args]
        return function(*args, **{str(keyword.arg): self._eval(keyword.value) for keyword in node.keywords})

    def _argument(self, node: ast.expr, *, is_lazy: bool) -> Any:
        if is_lazy and isinstance(node, ast.GeneratorExp):
            return (self._eval_with(node.elt, names) for names in self._loop(node.generators, self.names))
        return self._eval(node)

    def _eval_lambda(self, node: ast.Lambda) -> Callable[[Any], Any]:
        name, outer = node.args.args[0].arg, self.names
        return lambda item: self._eval_with(node.body, outer.new_child({name: item}))

    def _eval_set(self, node: ast.Set) -> set[Any]:
        return {hashable(self._eval(item)) for item in node.elts}

    def _eval_dict(self, node: ast.Dict) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                merged = OPERATORS[ast.BitOr](merged, self._eval(value))
            else:
                merged[hashable(self._eval(key))] = self._eval(value)
        return merged

    def _eval_comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp) -> Any:
        """simpleeval's own stops at 10,000 items, which a table may well have."""
        scopes = self._loop(node.generators, self.names)
        if isinstance(node, ast.DictComp):
            return {hashable(self._eval_with(node.key, s)): self._eval_with(node.value, s) for s in scopes}
        items = [self._eval_with(node.elt, names) for names in scopes]
        return set(map(hashable, items)) if isinstance(node, ast.SetComp) else items

    def _loop(
        self, clauses: list[ast.comprehension], outer: ChainMap[str, Any]
    ) -> Iterator[ChainMap[str, Any]]:
        """The names of each turn of a comprehension."""
        if not clauses:
            yield outer
            return
        for item in items_of(self._eval_with(clauses[0].iter, outer)):
            names = outer.new_child(dict(_unpacked(clauses[0].target, item)))
            if all(self._eval_with(condition, names) for condition in clauses[0].ifs):
                yield from self._loop(clauses[1:], names)

    def _eval_with(self, node: ast.expr, names: ChainMap[str, Any]) -> Any:
        outer, self.names = self.names, names
        try:
            return self._eval(node)
        finally:
            self.names = outer

    def _eval_formattedvalue(self, node: ast.FormattedValue) -> str:
        value = self._eval(node.value)
        if node.format_spec is None:
            return text(value)
        written = self._eval(node.format_spec)
        if (spec := _NUMBER_FORMAT.fullmatch(written)) is None:
            raise ExpressionError(f"{shown(written)} is no format. Write one such as .2f, ,.2f or 04d.")
        if spec["places"] is None:
            return format(as_data(number(value)), written)
        places = int(spec["places"])
        digits = Decimal(f"{rounded(value, places) * 10**places}e-{places}")
        spend_on_text(places)
        return format(digits, written)


class _PerThread(threading.local):
    """An interpreter for each thread. Making one is slow, and resets the process's record of warnings."""

    def __init__(self) -> None:
        self.interpreter = _Interpreter()


_per_thread = _PerThread()


def _unpacked(target: ast.expr, item: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(target, ast.Name):
        yield target.id, item
    elif isinstance(target, ast.Tuple):
        for part, value in zip(target.elts, items_of(item), strict=True):
            yield from _unpacked(part, value)


def _spelled(node: ast.expr) -> str:
    return f"`{clip(ast.unparse(node), 80)}`"
