"""What can be wrong with an expression before any trial: its syntax, and the names that it reads."""

import ast
from collections.abc import Mapping
from itertools import pairwise

from evalctl.contract.suggest import suggestion
from evalctl.domain.expressions.budget import ExpressionError
from evalctl.domain.expressions.functions import FUNCTIONS
from evalctl.domain.expressions.names import CALL_FIELDS, CONSTANTS, MESSAGE_FIELDS, ROLES
from evalctl.domain.expressions.shapes import UNKNOWN, Shape, Shapes
from evalctl.domain.expressions.syntax import parse
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.listing import PAGE_FIELDS
from evalctl.domain.validation.names import Names
from evalctl.domain.validation.place import Place
from evalctl.domain.world.patterns import compile_pattern

# These give back items of the list that they are given.
_REORDERING = ("sorted", "list")
_PICKING = ("next", "min", "max")
_READING_DATES = ("date", "datetime", "timestamp", "days_between", "add_months")


class ExpressionChecker:
    """Follows each name into the domain's data as far as its shape is known, and notes what is not there."""

    def __init__(self, at: Place, names: Names, hidden: tuple[str, ...]) -> None:
        self._at, self._names, self._hidden = at, names, hidden

    def check(self, source: str, scope: Shapes, *, is_condition: bool) -> None:
        try:
            tree = parse(source)
        except ExpressionError as error:
            advice = " In an expression, an argument is args.NAME, with no $." if "$" in source else ""
            self._at.error(f"{error}{advice}")
            return
        self.shape(tree, scope)
        if is_condition:
            self._check_can_be_false(tree)

    def _check_can_be_false(self, condition: ast.expr) -> None:
        match condition:
            case ast.Constant(str()) | ast.JoinedStr():
                self._at.warn(f"{ast.unparse(condition)} is only a piece of text, and tests nothing.")
            case ast.ListComp(ast.Name(), loops) if any(loop.ifs for loop in loops):
                pass  # It asks whether any item passes the filter.
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.List() | ast.Set():
                self._at.error("A list is true if it has items, even false ones. Write all(…) or any(…).")
            case ast.BoolOp(_, parts):
                for part in parts:
                    self._check_can_be_false(part)
            case ast.UnaryOp(ast.Not(), part):
                self._check_can_be_false(part)
            case ast.IfExp(test, body, otherwise):
                for part in (test, body, otherwise):
                    self._check_can_be_false(part)

    def shape(self, node: ast.AST, scope: Shapes) -> Shape:
        match node:
            case ast.Name(name):
                return self._name(name, scope)
            case ast.Attribute(subject, field) | ast.Subscript(subject, ast.Constant(str() as field)):
                return self._field(
                    self.shape(subject, scope), field, is_dotted=isinstance(node, ast.Attribute)
                )
            case ast.Subscript(subject, key):
                self.shape(key, scope)
                whole = self.shape(subject, scope)
                return whole if isinstance(key, ast.Slice) else _entry_of(whole)
            case ast.Call():
                return self._call(node, scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return Shape("list", self.shape(node.elt, self._loop(node.generators, scope)))
            case ast.DictComp(key, value, clauses):
                inner = self._loop(clauses, scope)
                self.shape(key, inner)
                self.shape(value, inner)
            case ast.Compare(left, operators, others):
                sides = [(side, self.shape(side, scope)) for side in (left, *others)]
                for operator, pair in zip(operators, pairwise(sides), strict=True):
                    self._compare(operator, dict(pair))
            case _:
                for child in ast.iter_child_nodes(node):
                    self.shape(child, scope)
        return UNKNOWN

    def _name(self, name: str, scope: Shapes) -> Shape:
        if name in self._hidden:
            self._at.error(f'"{name}" means something else in an expression. Give the op another `as`.')
            return UNKNOWN
        if name in scope or name in CONSTANTS:
            return scope.get(name, UNKNOWN)
        if name in ("now", "today"):
            advice = " Give the domain, or every task, a `clock`."
        elif name == "row":
            advice = " Only an update's `set`, a list's `filter` and a check with a `table` have one."
        elif name in FUNCTIONS:
            advice = f" It is a function, so call it: {name}(…)."
        elif name in self._names.tables.usable:
            advice = f" Write world.{name}."
        elif scope.get("args", UNKNOWN).kind == "args" and any(name in each for each in scope["args"].of):
            advice = f" Write args.{name}."
        else:
            advice = suggestion(name, scope) or f" The names are {', '.join(scope)}. Text goes in quotes."
        self._at.error(f'There is no "{name}" here.{advice}')
        return UNKNOWN

    def _field(self, subject: Shape, field: str, *, is_dotted: bool) -> Shape:
        at, names = self._at, self._names
        match subject.kind:
            case "world":
                return UNKNOWN if names.tables.find(at, field) is None else Shape("table", field)
            case "table":
                if is_dotted and field not in names.tables.usable[subject.of].rows:
                    at.error(f"{subject.of} is a table. Pick a row first: world.{subject.of}[KEY].{field}.")
                return Shape("row", subject.of)
            case "row":
                names.check_field(at, names.tables.usable[subject.of], field)
                return Shape("field", (subject.of, field))
            case "page":
                if field not in PAGE_FIELDS:
                    at.error(f'A page has no "{field}". It has {", ".join(PAGE_FIELDS)}.')
                return Shape("list", subject.of) if field == "rows" else UNKNOWN
            case "key":
                at.error(
                    f"A loop over a table gives its keys. For its rows, write world.{subject.of}.values()."
                )
            case "list":
                at.error(f'A list has no field "{field}". Pick an item first, or loop over it.')
            case "args":
                return self._argument(subject.of, field)
            case "call" | "message":
                return self._event_field(subject, field)
            case "context":
                self._check_context(field)
        return UNKNOWN

    def _argument(self, candidates: list[Mapping[str, Param]], name: str) -> Shape:
        found = [params[name] for params in candidates if name in params]
        if not found:
            known = sorted({each for params in candidates for each in params})
            self._at.error(f'There is no argument "{name}" here.{suggestion(name, known)}')
        inner = [param.properties for param in found]
        return Shape("args", inner) if inner and None not in inner else UNKNOWN

    def _event_field(self, event: Shape, field: str) -> Shape:
        fields = CALL_FIELDS if event.kind == "call" else MESSAGE_FIELDS
        if field not in fields:
            self._at.error(f'A {event.kind} has no "{field}". It has {", ".join(fields)}.')
        elif field == "args" and self._names.tools.all_usable:
            return Shape("args", [params_of(tool) for tool in self._names.tools.usable.values()])
        return {"tool": Shape("tool"), "role": Shape("role")}.get(field, UNKNOWN)

    def _check_context(self, field: str) -> None:
        contexts = [task.given.context for task in self._names.outline.tasks.values()]
        known = sorted({name for context in contexts for name in context or ()})
        if contexts and field not in known:
            self._at.warn(f'No task has "{field}" in its given.context.{suggestion(field, known)}')

    def _call(self, node: ast.Call, scope: Shapes) -> Shape:
        given = [self.shape(argument, scope) for argument in node.args]
        item = _item_of(given[0]) if given else UNKNOWN
        for keyword in node.keywords:
            if isinstance(key := keyword.value, ast.Lambda):
                self.shape(key.body, {**scope, key.args.args[0].arg: item})
            else:
                self.shape(key, scope)
        if isinstance(node.func, ast.Attribute):
            subject = self.shape(node.func.value, scope)
            if subject.kind != "table":
                return UNKNOWN
            row = Shape("row", subject.of)
            return {"values": Shape("list", row), "get": row}.get(node.func.attr, UNKNOWN)
        if _callee(node) in ("matches", "findall"):
            self._check_pattern(node)
        for shape in given if _callee(node) in _READING_DATES else ():
            self._check_order(shape)
        if _callee(node) in _REORDERING:
            return Shape("list", item)
        return item if _callee(node) in _PICKING else UNKNOWN

    def _check_pattern(self, call: ast.Call) -> None:
        match call.args:
            case [_, ast.Constant(str() as pattern)]:
                if isinstance(why := compile_pattern(pattern), str):
                    self._at.error(f'"{pattern}" is not a pattern: {why}.')
                elif "\b" in pattern:
                    self._at.error("Python reads \\b in quotes as a backspace. Write the pattern as r'…'.")

    def _loop(self, clauses: list[ast.comprehension], outer: Shapes) -> Shapes:
        scope = dict(outer)
        for clause in clauses:
            item = _item_of(self.shape(clause.iter, scope))
            for part in ast.walk(clause.target):
                if isinstance(part, ast.Name):
                    scope[part.id] = item if part is clause.target else UNKNOWN
            for condition in clause.ifs:
                self.shape(condition, scope)
        return scope

    def _check_order(self, shape: Shape) -> None:
        if shape.kind == "field":
            table, field = shape.of
            self._names.check_order(self._at, self._names.tables.usable[table], field)

    def _compare(self, operator: ast.cmpop, sides: dict[ast.expr, Shape]) -> None:
        """A misspelled tool or role would equal nothing, and so a rule that counts them would always hold."""
        (left, right), kinds = sides, {shape.kind for shape in sides.values()}
        for shape in sides.values() if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) else ():
            self._check_order(shape)
        is_membership = isinstance(operator, ast.In | ast.NotIn)
        written = getattr(right, "elts", []) if is_membership else [left, right]
        texts = [
            part.value for part in written if isinstance(part, ast.Constant) and isinstance(part.value, str)
        ]
        for text in texts:
            if "tool" in kinds:
                self._names.tools.find(self._at, text)
            elif "role" in kinds and text not in ROLES:
                self._at.error(f'A message\'s role is {" or ".join(ROLES)}, and never "{text}".')


def _callee(call: ast.Call) -> str | None:
    return call.func.id if isinstance(call.func, ast.Name) else None


def _item_of(whole: Shape) -> Shape:
    """What a loop over a value gives."""
    return Shape("key", whole.of) if whole.kind == "table" else _entry_of(whole)


def _entry_of(whole: Shape) -> Shape:
    """What square brackets give."""
    return Shape("row", whole.of) if whole.kind == "table" else whole.of if whole.kind == "list" else UNKNOWN
