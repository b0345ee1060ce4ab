"""The arguments of a list, as conditions on its rows."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import ID_WORDS, Words, same_name, singular, snake_case, words
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.shapes import ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.params import Argument
from evalctl.drafting.openapi.world.tables import ApiTable

_BOUNDS = {
    "$gte": ("gte", "min", "from", "since", "start"),
    "$gt": ("gt", "after"),
    "$lte": ("lte", "max", "to", "until", "end"),
    "$lt": ("lt", "before"),
    "$ne": ("ne", "not"),
    "$contains": ("contains", "like"),
}
_IN_PART = re.compile(r"\b(any part|partial|substring|contain(s|ing))\b", re.IGNORECASE)
_NOT_EQUALITY = re.compile(
    r"\b(exclud\w+|except|prefix|(start|begin|end)(s|n?ing)? with|wildcards?|regex\w*|fuzzy|case.insensitive"
    r"|before|after|since|until|(greater|less|more|later|earlier|newer|older) than|at (least|most))\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"comma.(separated|delimited)", re.IGNORECASE)
_SEARCH = re.compile(r"q|query|search(_(term|text|query))?|phrase|keywords?|term")
_MOST_SEARCHED = 50
# The values with which a client asks for every row.
NO_FILTER = ("all", "any")


class Filter(Struct, frozen=True):
    """One argument, and how a row's field must compare with it."""

    argument: Argument
    field: str
    operator: str


class Filters:
    """The filters that a listing operation's arguments stand for.

    `operands` are the `where` and the `filter` of a list op. An argument that is in none of `all` is unused.
    """

    def __init__(self, table: ApiTable, shapes: ApiShapes, arguments: Sequence[Argument], scope: Map) -> None:
        self._table, self._shapes = table, shapes
        self._where: dict[str, Map] = {field: {"$eq": value} for field, value in scope.items()}
        self._tests: list[str] = []
        self._guessed: list[str] = []
        self.all: list[Filter] = []
        for argument in arguments:
            self._add(argument)
        guess = f"The conditions for {listing(self._guessed)} are guessed from names or wording."
        self.notes = [guess] if self._guessed else []
        where = {f: test["$eq"] if list(test) == ["$eq"] else test for f, test in self._where.items()}
        tests = self._tests if len(self._tests) < 2 else [f"({test})" for test in self._tests]
        operands = {"where": where, "filter": Trusted(" and ".join(tests))}
        self.operands: Map = {key: value for key, value in operands.items() if value}

    def _add(self, argument: Argument) -> None:
        name = words(argument.input.name)
        name = name[1:] if len(name) > 1 and name[0] in ("filter", "where") else name
        found = self._condition(name, argument)
        if found is None and argument.param["type"] == "string" and _SEARCH.fullmatch("_".join(name)):
            self._add_search(argument)
        if found is None or found[0].startswith("$") or found[1] in self._where.get(found[0], ()):
            return
        field, operator = found
        passed, value = argument.expression, f"row.get({field!r})"
        offered: list[Any] = argument.param.get("enum", [])
        held = self._shapes.field(self._table.row, field).enum
        every = [each for each in offered if str(each).lower() in NO_FILTER and each not in held]
        if operator == "$in":
            choices = passed if argument.param["type"] == "array" else f"{passed}.split(',')"
            self._tests.append(f"not {passed} or {value} in {choices}")
        elif every:
            self._tests.append(f"{passed} in [null, {every[0]!r}, {value}]")
        else:
            self._where.setdefault(field, {})[operator] = argument.template
        self.all.append(Filter(argument, field, operator))
        is_plain = operator in ("$eq", "$in") and not _NOT_EQUALITY.search(argument.input.shape.description)
        if not is_plain or (held and any(each not in (*held, *every) for each in offered)):
            self._guessed.append(argument.name)

    def _add_search(self, argument: Argument) -> None:
        """Each word must be in the fields that the description names, or failing that in any text."""
        texts = [name for name in self._table.row.fields if self._type(name) == "string"]
        said = f"_{snake_case(argument.input.shape.description)}_"
        named = [name for name in texts if f"_{snake_case(name)}_" in said]
        if fields := named or [name for name in texts if name != self._table.key]:
            text = f"' '.join([row.get(f) or '' for f in {fields[:_MOST_SEARCHED]!r}]).casefold()"
            self._tests.append(f"all(w in {text} for w in words({argument.expression} or ''))")
            self.all.append(Filter(argument, fields[0], "$contains"))
            self._guessed += [] if named else [argument.name]

    def _condition(self, name: Words, argument: Argument) -> tuple[str, str] | None:
        kind, description = argument.param["type"], argument.input.shape.description
        if kind == "object":
            return None
        if kind == "array" or (kind == "string" and _SEVERAL.search(description)):
            field = self._field(name) or self._field(singular(name))
            return (field, "$in") if field and self._type(field) not in ("array", "object") else None
        if field := self._field(name):
            in_part = kind == "string" and "enum" not in argument.param and _IN_PART.search(description)
            operator = "$contains" if in_part or self._type(field) == "array" else "$eq"
            return None if self._type(field) == "object" else (field, operator)
        for operator, marks in _BOUNDS.items():
            rest = _without_mark(name, marks)
            stems = [rest, (*rest, "at"), (*rest, "date"), ("date", *rest)] if rest else []
            if field := next(filter(None, map(self._field, stems)), None):
                return field, operator
        return None

    def _field(self, name: Words) -> str | None:
        found = same_name(name, (self._table.key, *self._table.row.fields))
        return found or (self._table.key if len(name) == 1 and name[0] in ID_WORDS else None)

    def _type(self, field: str) -> str | None:
        return self._shapes.field(self._table.row, field).type


def _without_mark(name: Words, marks: Words) -> Words:
    """`price` for `min_price` or `price_min`, and nothing for a name with no such word at either end."""
    if name and name[-1] in marks:
        return name[:-1]
    return name[1:] if name and name[0] in marks else ()
