"""How a list is cut into pages, and what its answer says of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET, structs

from evalctl.domain.world.values import MISSING
from evalctl.drafting.edit import Trusted
from evalctl.drafting.openapi.names import legal_name, snake_case
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.samples import fitted
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.answers import AnswerField, beside_rows, wrapped
from evalctl.drafting.openapi.tools.params import Argument, Arguments, computed
from evalctl.drafting.openapi.world.tables import ApiTable

# The size of a numbered page, where the spec gives none.
PAGE_SIZE = 100

_ROLES = {
    "size": r"(page_?)?(limit|size)|(\w+_)?per_?page|top|take|count|first|max(_?(results?|items|count)\w*)?",
    "page": r"page(_(number|num|no|index))?|current_page",
    "offset": r"(page_)?offset|skip|start(_(index|at))?",
    "cursor": r"(\w+_)?(cursor|marker)|(page_|start(ing)?_)?after(_id)?"
    r"|(next|page|continuation|pagination)\w*token",
}
_GROUP = re.compile(r"pag(e|ing|ination)")
_HAS_MORE = re.compile(r"(has_|is_)?(more|next|truncated)(_\w+)?")
_IS_LAST = re.compile(r"(is_)?last(_page)?")
_TOTAL = re.compile(
    r"count|total(_(count|items|results|records|elements|size|entries))?|(item|result)s?_count"
)
_PAGES = re.compile(r"(total|num|number_of)_pages|pages?_count|pages|last_page")
_FROM_ZERO = re.compile(
    r"\b(zero|0).(based|indexed)|\bstart(s|ing)? (at|from|with) (0|zero)\b", re.IGNORECASE
)
_FROM_ONE = re.compile(r"\b(one|1).(based|indexed)|\bstart(s|ing)? (at|from|with) (1|one)\b", re.IGNORECASE)
_DEFAULT = re.compile(r"\bdefaults?(?: value)?(?: to| is|:)? `?(\d{1,6})\b", re.IGNORECASE)
_LINK = re.compile(r"ur[il]|link|href")


def _role(name: str, shape: ApiShape) -> str | None:
    role = next((role for role, names in _ROLES.items() if re.fullmatch(names, snake_case(name))), None)
    if shape.type not in SCALARS or shape.type == "boolean" or shape.constraints.get("format"):
        return None
    if (
        role in ("page", "offset")
        and shape.type == "string"
        and re.search("cursor|token", shape.description, re.I)
    ):
        return "cursor"
    is_time = re.search(r"\b(time|date|timestamp)\b", shape.description, re.IGNORECASE)
    return None if is_time and snake_case(name) in ("start", "start_at", "after") else role


def add_undeclared_paging(routes: Sequence[ApiRoute], shapes: ApiShapes) -> None:
    """Gives a list the paging params that its answer names and other lists take. Specs often omit them."""
    lists = [route for route in routes if route.kind == "list" and route.operation.method == "get"]
    known = {
        each.name: each for route in lists for each in route.operation.sent if _role(each.name, each.shape)
    }
    for route in lists if known else ():
        named = set(_names_beside_rows(route, shapes))
        roles = {_role(each.name, each.shape) for each in route.operation.sent}
        if not roles & {"page", "offset", "cursor"} and any("next" in snake_case(name) for name in named):
            for each in known.values():
                if each.name in named and _role(each.name, each.shape) not in roles:
                    shape = ApiShape(type=each.shape.type, description=each.shape.description)
                    route.operation.inputs.append(structs.replace(each, shape=shape, required=False))


def _names_beside_rows(route: ApiRoute, shapes: ApiShapes) -> list[str]:
    def names(shape: ApiShape, depth: int) -> Iterator[str]:
        for name in shape.fields if depth < 3 else ():
            yield name
            yield from names(shapes.field(shape, name), depth + 1)

    return list(names(route.operation.result, 0)) if route.response.keys else []


class Paging:
    """The paging of one list. `roles` has the argument for each of size, page, offset and cursor.

    After `ops`, `cursor_at` leads to the next cursor in an answer, and `more_at` to whether a page follows.
    """

    def __init__(self, route: ApiRoute, table: ApiTable, arguments: Arguments, shapes: ApiShapes) -> None:
        self._route, self._shapes = route, shapes
        self.roles: dict[str, Argument] = {}
        for outer in (each for each in arguments.all if each.input.place in ("query", "body")):
            is_group = _GROUP.fullmatch(snake_case(outer.input.name))
            for each in (is_group and arguments.fields_of(outer)) or [outer]:
                name = each.input.name
                role = "page" if is_group and name == "number" else _role(name, each.input.shape)
                is_field = table.field(name) and snake_case(name) not in (
                    "limit",
                    "page",
                    "offset",
                    "page_size",
                )
                if role and not is_field:
                    self.roles.setdefault(role, each)
        if (size := self.roles.get("size")) and not size.input.required:
            said = _DEFAULT.search(size.input.shape.description)
            if said and (default := fitted(size.input.shape, said[1])) is not MISSING:
                size.param.setdefault("default", default)
        taken = [each.name for each in arguments.all]
        self._found, self._more = legal_name("found", taken, "op"), legal_name("more", taken, "op")
        self._if_more: Map = {}
        self.cursor_at: tuple[str, ...] = ()
        self.more_at: tuple[str, ...] = ()
        self.notes: list[str] = []

    @property
    def first_page(self) -> int:
        return 0 if self._starts_at("page", 0, _FROM_ZERO) else 1

    @property
    def first_offset(self) -> int:
        return 1 if "offset" in self.roles and self._starts_at("offset", 1, _FROM_ONE) else 0

    def _starts_at(self, role: str, number: int, wording: re.Pattern[str]) -> bool:
        argument = self.roles[role]
        is_said = wording.search(argument.input.shape.description) is not None
        return is_said or number in (argument.param.get("default"), argument.param.get("minimum"))

    def ops(self, listing: Map) -> list[Map]:
        """The op that lists, cut to a page. If the API tells of further pages, so does the tool's answer."""
        listing = listing | self._operands()
        if self.roles and "link" in self._route.operation.answer_headers:
            self.notes.append("The API links to the next page in a header, and the draft does not.")
        if not self._route.response.keys:
            return [listing]
        answer = wrapped(self._route, self._shapes, Trusted(f"${self._found}.rows"), self._meaning)
        if not (self.roles or self.more_at):
            return [listing]
        more = {"respond": self._if_more, "when": Trusted(f"{self._found}.has_more"), "as": self._more}
        return [
            listing | {"paged": True, "as": self._found},
            *[more] * bool(self._if_more),
            {"respond": answer},
        ]

    def _operands(self) -> Map:
        operands: Map = {
            role: self.roles[role].template for role in ("cursor", "offset") if role in self.roles
        }
        skipped = f"{self._number('offset', 1)} - 1" if self.first_offset else self._number("offset", 0)
        if self.first_offset:
            operands["offset"] = computed(skipped)
        if "size" in self.roles:
            operands["limit"] = self.roles["size"].template
        if "page" in self.roles:
            before = (
                f"({self._number('page', self.first_page)} - 1)"
                if self.first_page
                else self._number("page", 0)
            )
            offset = f" + {skipped}" if "offset" in self.roles else ""
            operands["offset"] = computed(f"{before} * {self._number('size', PAGE_SIZE)}{offset}")
            if "size" not in self.roles or "default" not in self.roles["size"].param:
                operands["limit"] = (
                    computed(self._number("size", PAGE_SIZE)) if "size" in self.roles else PAGE_SIZE
                )
        return operands

    def _number(self, role: str, otherwise: Any) -> str:
        """An expression for a role's value."""
        if (argument := self.roles.get(role)) is None:
            return str(otherwise)
        has_value = (
            "default" in argument.param and "." not in argument.name and not argument.param.get("nullable")
        )
        text = argument.expression if has_value else f"({argument.expression} or {otherwise})"
        return f"int({text})" if argument.param["type"] == "string" else text

    def _meaning(self, field: AnswerField) -> Any:
        name, shape, found = snake_case(field.path[-1]), field.shape, self._found
        size = self._number("size", PAGE_SIZE if "page" in self.roles else f"max({found}.total, 1)")
        if shape.type == "boolean" and _HAS_MORE.fullmatch(name):
            self.more_at = field.path
            return Trusted(f"${found}.has_more")
        if shape.type == "boolean" and _IS_LAST.fullmatch(name):
            return computed(f"not {found}.has_more")
        if re.search("prev|before", snake_case(" ".join(field.path))):
            return None if shape.nullable else UNSET
        if "next" in name or (_role(name, shape) == "cursor" or name == "last_id"):
            return self._next(field)
        if shape.type in ("integer", "number"):
            beside = map(snake_case, _names_beside_rows(self._route, self._shapes))
            if name == "count" and any(
                each.startswith("total") and _TOTAL.fullmatch(each) for each in beside
            ):
                return computed(f"len({found}.rows)")
            if _TOTAL.fullmatch(name):
                return Trusted(f"${found}.total")
            if _PAGES.fullmatch(name):
                return computed(f"ceil({found}.total / {size})")
            if role := _role(name, shape):
                start = self.first_page if "page" in self.roles else 1
                return computed(
                    {"size": size, "page": self._number("page", start)}.get(role)
                    or self._number(role, self.first_offset)
                )
        return UNSET if shape.fields else beside_rows(field, Trusted(f"${found}.total"))

    def _next(self, field: AnswerField) -> Any:
        """What leads to the next page. The last has null there, or nothing if the schema allows no null."""
        shape, value = field.shape, self._way_on(field.path, field.shape)
        if shape.fields:
            inner = {
                name: self._way_on((*field.path, name), self._shapes.field(shape, name))
                for name in shape.fields
            }
            value = {name: item for name, item in inner.items() if item is not UNSET} or UNSET
        if value is UNSET:
            if self.roles and not self.cursor_at:
                self.notes.append(
                    f"The draft leaves {'.'.join(field.path)} empty, even if another page follows."
                )
            return None if shape.nullable else UNSET
        if field.required and not shape.nullable and isinstance(value, str):
            return value
        self._if_more[name := legal_name(snake_case(field.path[-1]), self._if_more, "next")] = value
        if shape.nullable:
            return computed(f"{self._more} and {self._more}[{name!r}]")
        return Trusted(f"${self._more}.{name}")

    def _way_on(self, path: tuple[str, ...], shape: ApiShape) -> Any:
        name, is_number = snake_case(path[-1]), shape.type in ("integer", "number")
        is_link = _LINK.search(snake_case(" ".join(path))) or shape.constraints.get("format") == "uri"
        if (
            is_link
            or any(re.search(r"[/?]", str(each)) for each in shape.examples)
            or shape.type not in SCALARS
        ):
            return UNSET
        if _role(name, shape) == "size":
            return self.roles["size"].template if "size" in self.roles else UNSET
        if is_number and "page" in self.roles and "offset" not in name:
            return computed(f"{self._number('page', self.first_page)} + 1")
        if is_number and "offset" in self.roles:
            return computed(f"{self._number('offset', self.first_offset)} + len({self._found}.rows)")
        if "cursor" not in self.roles:
            return UNSET
        self.cursor_at = self.cursor_at or path
        return Trusted(f"${self._found}.next" if is_number else f"${{{self._found}.next}}")
