"""Where clauses.

A clause is bound before it is used: its shape comes from what the author wrote, and templates fill in
only the operands, so that no argument can become an operator.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.spec.fields import Where
from evalctl.domain.spec.tools import is_computed
from evalctl.domain.world.ordering import comparable, is_blank
from evalctl.domain.world.patterns import compile_pattern
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, equal, is_absent, is_number, lookup, shown
from evalctl.files.regexes import is_found

ANY = "$any"
ORDERING = ("$gt", "$gte", "$lt", "$lte")


class Condition(Struct, frozen=True):
    """One test of one field, such as `rate: {$gt: 100}`.

    `if_unordered` is the answer for a value that has no order with the operand, such as "lots".
    """

    field: str
    operator: str
    operand: Any
    if_unordered: bool = False

    def holds(self, row: Any) -> bool:
        answer = OPERATORS[self.operator].test(lookup(row, self.field), self.operand)
        return self.if_unordered if answer is None else answer

    @property
    def wanted(self) -> str:
        if self.operator == "$exists":
            return "present" if self.operand else "absent"
        operand = f"an item with {self.operand}" if isinstance(self.operand, Clause) else shown(self.operand)
        return OPERATORS[self.operator].words + operand

    def miss(self, row: Any) -> str:
        return f"{self.field} is {shown(lookup(row, self.field))}, expected {self.wanted}"

    def __str__(self) -> str:
        return f"{self.field} {self.wanted}"


class Alternatives(Struct, frozen=True):
    """An `$any`: clauses of which one must hold."""

    clauses: "tuple[Clause, ...]"

    def holds(self, row: Any) -> bool:
        return any(clause.holds(row) for clause in self.clauses)

    def miss(self, row: Any) -> str:
        return f"expected {self}"

    def __str__(self) -> str:
        return " or ".join(f"({clause})" for clause in self.clauses)


class Clause(Struct, frozen=True):
    """A where clause with its templates filled in. All of its parts must hold."""

    parts: tuple[Condition | Alternatives, ...] = ()

    def holds(self, row: Any) -> bool:
        return all(part.holds(row) for part in self.parts)

    def misses(self, row: Any) -> list[str]:
        """How a row differs from the clause, in words."""
        return [part.miss(row) for part in self.parts if not part.holds(row)]

    def __str__(self) -> str:
        return ", ".join(map(str, self.parts))


def operators_of(condition: Any) -> dict[str, Any]:
    """A written condition as a map from operator to operand."""
    return condition if has_operators(condition) else {"$eq": condition}


def has_operators(condition: Any) -> bool:
    is_map = isinstance(condition, dict) and not is_computed(condition)
    return is_map and any(key.startswith("$") for key in condition)


def bind(written: Where | None, scope: Scope) -> Clause:
    """A valid clause, ready to test rows, without the conditions whose argument was not passed."""
    return Clause(tuple(_parts(written or {}, scope)))


def bind_ban(written: Where | None, scope: Scope) -> Clause:
    """`bind`, for a clause that says what must not happen. A value that cannot be compared falls under it."""
    return _holding_if_unordered(bind(written, scope))


def _holding_if_unordered(clause: Clause) -> Clause:
    parts: list[Condition | Alternatives] = []
    for part in clause.parts:
        if isinstance(part, Alternatives):
            parts.append(Alternatives(tuple(map(_holding_if_unordered, part.clauses))))
        else:
            operand = (
                _holding_if_unordered(part.operand) if isinstance(part.operand, Clause) else part.operand
            )
            parts.append(structs.replace(part, operand=operand, if_unordered=True))
    return Clause(tuple(parts))


def _parts(written: Where, scope: Scope) -> Iterator[Condition | Alternatives]:
    for field, condition in written.items():
        if field == ANY:
            bound = (_bind_inner(clause, scope) for clause in condition)
            if clauses := tuple(clause for clause in bound if clause is not MISSING):
                yield Alternatives(clauses)
            continue
        for name, operand in operators_of(condition).items():
            if (value := _bind_operand(name, operand, scope)) is not MISSING:
                yield Condition(field, name, value)
            elif name not in ("$ne", "$nin") and scope.reads_result(operand):
                # Were this dropped, the orders of a customer who was not found would be everyone's.
                yield Condition(field, "$in", [])


def _bind_inner(written: Where, scope: Scope) -> Any:
    """A clause that lost all its conditions would match everything, so it is dropped too."""
    clause = bind(written, scope)
    return MISSING if written and not clause.parts else clause


def _bind_operand(name: str, written: Any, scope: Scope) -> Any:
    if name == "$contains" and isinstance(written, dict) and not is_computed(written):
        return _bind_inner(written, scope)
    if name in ("$in", "$nin") and is_computed(written):
        return scope.computed(written, list)
    value = scope.value(written)
    if name == "$contains" and isinstance(value, dict):
        return Clause(tuple(Condition(field, "$eq", item) for field, item in value.items()))
    return MISSING if name in ("$in", "$nin") and written and not value else value


def _is_in(value: Any, items: list[Any]) -> bool:
    return any(equal(value, item) for item in items)


def _ordered(compare: Callable[[Any, Any], bool], value: Any, bound: Any) -> bool | None:
    if is_number(value) and is_number(bound):
        return compare(value, bound)
    if is_absent(value) or is_absent(bound):
        return False
    if (pair := comparable(value, bound)) is None:
        return False if is_blank(value) else None
    return compare(*pair)


def _contains(value: Any, part: Any) -> bool:
    if isinstance(part, Clause):
        return isinstance(value, list) and any(isinstance(item, dict) and part.holds(item) for item in value)
    if isinstance(value, list):
        return _is_in(part, value)
    return isinstance(value, str) and part is not None and as_text(part).casefold() in value.casefold()


def _fits(value: Any, pattern: Any) -> bool:
    if not isinstance(value, str) or pattern is None:
        return False
    compiled = compile_pattern(as_text(pattern))
    return not isinstance(compiled, str) and is_found(compiled, value)


class Operator(Struct, frozen=True):
    """A comparison that a condition can make, with the words that a message has for it.

    `test` gives None for two values that have no order.
    """

    words: str
    test: Callable[[Any, Any], bool | None]


OPERATORS = {
    "$eq": Operator("", equal),
    "$ne": Operator("other than ", lambda value, other: not equal(value, other)),
    "$in": Operator("one of ", _is_in),
    "$nin": Operator("none of ", lambda value, items: not _is_in(value, items)),
    "$gt": Operator("above ", partial(_ordered, operator.gt)),
    "$gte": Operator("at least ", partial(_ordered, operator.ge)),
    "$lt": Operator("below ", partial(_ordered, operator.lt)),
    "$lte": Operator("at most ", partial(_ordered, operator.le)),
    "$exists": Operator("", lambda value, wanted: is_absent(value) != bool(wanted)),
    "$contains": Operator("containing ", _contains),
    "$regex": Operator("matching ", _fits),
}
