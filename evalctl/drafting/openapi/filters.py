"""The arguments of a list, as conditions on its rows."""

import re
from collections.abc import Sequence
from typing import Any

from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import Words, same_name, singular, snake_case, words
from evalctl.drafting.openapi.params import Argument
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.shapes import ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tables import ApiTable

_PAGE_SIZE = re.compile(r"(page_?)?(limit|size)|per_?page|top|take|count|max(_?(results?|items|count)\w*)?")
_PRESENTATION = re.compile(
    r"(.*_)?(page|cursor|offset|skip|marker|pagination)(_(number|no|index|token|key))?|(next|continuation)\w*token"
    r"|after|before|start|starting_after|ending_before|sort\w*|order(_?by)?|direction|fields|select|expand"
    r"|embed|format|locale|pretty"
)
_BOUNDS = {
    "$gte": ("gte", "min", "from", "since", "start"),
    "$gt": ("gt", "after"),
    "$lte": ("lte", "max", "to", "until", "end"),
    "$lt": ("lt", "before"),
    "$ne": ("ne", "not"),
    "$contains": ("contains", "like"),
}
_IN_PART = re.compile(r"\b(any part|partial|substring|contain(s|ing))\b", re.IGNORECASE)
_MOST_CHOICES = 10


class Filters:
    """The filters that a listing operation's arguments stand for.

    `operands` are the `where` and the `limit` of a list op. A param that pages or sorts does nothing.
    """

    def __init__(self, table: ApiTable, shapes: ApiShapes, arguments: Sequence[Argument], scope: Map) -> None:
        self._table, self._shapes = table, shapes
        self._where: dict[str, Map] = {field: {"$eq": value} for field, value in scope.items()}
        self._guessed: list[str] = []
        self.notes: list[str] = []
        limit, unused = {}, []
        for argument in arguments:
            name = snake_case(argument.input.name)
            is_field = table.field(name) is not None and name not in ("limit", "page", "offset", "page_size")
            if _PAGE_SIZE.fullmatch(name) and not is_field:
                limit = {"limit": argument.template}
            elif (is_field or not _PRESENTATION.fullmatch(name)) and not self._add(argument):
                unused.append(argument.name)
        if self._guessed:
            self.notes.append(
                f"The conditions for {listing(self._guessed)} are guessed from names or wording."
            )
        if any("$in" in test for test in self._where.values()):
            self.notes.append(f"Only the first {_MOST_CHOICES} items of a list argument are looked for.")
        if unused:
            self.notes.append(
                f"The list ignores {listing(unused)}. Add to `where` what your tasks filter by."
            )
        where = {f: test["$eq"] if list(test) == ["$eq"] else test for f, test in self._where.items()}
        self.operands: Map = ({"where": where} if where else {}) | limit

    def _add(self, argument: Argument) -> bool:
        name = words(argument.input.name)
        name = name[1:] if len(name) > 1 and name[0] in ("filter", "where") else name
        found = self._condition(name, argument)
        if found is None or found[0].startswith("$") or found[1] in self._where.get(found[0], ()):
            return False
        field, operator, operand = found
        self._where.setdefault(field, {})[operator] = operand
        if operator not in ("$eq", "$in"):
            self._guessed.append(argument.name)
        return True

    def _condition(self, name: Words, argument: Argument) -> tuple[str, str, Any] | None:
        kind, value = argument.param["type"], argument.template
        if kind == "object":
            return None
        if kind == "array":
            # `$in` takes only a list that is written out, from which an item that was not passed drops.
            most = min(len(argument.param.get("items", {}).get("enum", ())) or _MOST_CHOICES, _MOST_CHOICES)
            field = self._field(name) or self._field(singular(name))
            choices = [Trusted(f"{value}.{index}") for index in range(most)]
            return (field, "$in", choices) if field and self._type(field) not in ("array", "object") else None
        if field := self._field(name):
            in_part = kind == "string" and "enum" not in argument.param
            in_part = in_part and _IN_PART.search(argument.input.shape.description) is not None
            operator = "$contains" if in_part or self._type(field) == "array" else "$eq"
            return None if self._type(field) == "object" else (field, operator, value)
        for operator, marks in _BOUNDS.items():
            rest = _without_mark(name, marks)
            stems = [rest, (*rest, "at"), (*rest, "date"), ("date", *rest)] if rest else []
            if field := next(filter(None, map(self._field, stems)), None):
                return field, operator, value
        return None

    def _field(self, name: Words) -> str | None:
        return same_name(name, (self._table.key, *self._table.row.fields))

    def _type(self, field: str) -> str | None:
        return self._shapes.field(self._table.row, field).type


def _without_mark(name: Words, marks: Words) -> Words:
    """`price` for `min_price` or `price_min`, and nothing for a name with no such word at either end."""
    if name and name[-1] in marks:
        return name[:-1]
    return name[1:] if name and name[0] in marks else ()
