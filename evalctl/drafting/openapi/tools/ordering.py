"""The order of a list, from its arguments or its description."""

import re
from collections.abc import Sequence

from evalctl.drafting.openapi.names import snake_case
from evalctl.drafting.openapi.operations import Operation
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.params import Argument, computed
from evalctl.drafting.openapi.world.tables import ApiTable

_SORT = re.compile(r"(sort|order)(_?by|_field|_key)?|ordering")
_CREATED = re.compile(r"created(_(at|on|date|time))?|(create|creation)_(date|time)|date_created")
_NEWEST_FIRST = re.compile(r"\b((newest|latest|most recent\w*)( \w+){0,3} first|reverse chronolog)", re.I)
_SAYS_ORDER = re.compile(r"\b((sorted|ordered) (by|in)|(ascending|descending) order)\b", re.IGNORECASE)


class Ordering:
    """The `order_by` of a list op, in `operands`. `by` is the argument that names the field."""

    def __init__(self, table: ApiTable, operation: Operation, arguments: Sequence[Argument]) -> None:
        self.operands: Map = {}
        self.notes: list[str] = []
        self.by = next((each for each in arguments if _names_fields(each, table)), None)
        self.direction = next(filter(_descending, arguments), None) if self.by else None
        said = f"{operation.summary} {operation.description}"
        created = next((name for name in table.row.fields if _CREATED.fullmatch(snake_case(name))), None)
        if self.by and self.direction:
            sign = f"'-' if {self.direction.expression} == {_descending(self.direction)!r} else ''"
            self.operands["order_by"] = computed(f"{self.by.expression} and ({sign}) + {self.by.expression}")
        elif self.by:
            self.operands["order_by"] = self.by.template
        elif created and _NEWEST_FIRST.search(said):
            self.operands["order_by"] = f"-{created}"
            if table.grows:
                self.notes.append(
                    f"The newest rows come first, but a new one has no {created}, so it is last."
                )
        elif found := _NEWEST_FIRST.search(said) or _SAYS_ORDER.search(said):
            self.notes.append(
                f'The spec says "{found[0]}", and the draft lists the oldest first. Add `order_by`.'
            )

    @property
    def used(self) -> list[Argument]:
        return [each for each in (self.by, self.direction) if each]


def _names_fields(argument: Argument, table: ApiTable) -> bool:
    offered = argument.param.get("enum", ())
    is_sort = _SORT.fullmatch(snake_case(argument.input.name)) is not None
    return (
        is_sort and bool(offered) and all(str(each).removeprefix("-") in table.row.fields for each in offered)
    )


def _descending(argument: Argument) -> str | None:
    offered = map(str, argument.param.get("enum", ()))
    return next((each for each in offered if each.lower() in ("desc", "descending")), None)
