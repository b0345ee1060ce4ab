"""What a table's keys look like, so that a generated one fits every schema that names it."""

from typing import Any

from evalctl.domain.spec.domain import NUMBER
from evalctl.domain.world.new_keys import new_key
from evalctl.domain.world.values import MISSING, as_text, is_number
from evalctl.drafting.openapi.samples import PLACEHOLDER_TEXT, fitted, scalars
from evalctl.drafting.openapi.shapes import SCALARS, ApiShape, ApiShapes
from evalctl.drafting.openapi.world.tables import ApiTable, ApiTables

_DIGITS = 4
_FAR = 8000


class TableKeys:
    """The keys of all the tables. A key must fit the row's field, and each param that names a row by it."""

    def __init__(self, tables: ApiTables, shapes: ApiShapes) -> None:
        self._shapes: dict[ApiTable, list[ApiShape]] = {}
        for table in tables.all:
            named = [each.row_input for each in table.routes if tables.naming_field(each) == table.key]
            found = [shapes.field(table.row, table.key), *(each.shape for each in named if each)]
            self._shapes[table] = [shape for shape in found if shape.type in SCALARS]
        self.formats = {table: self._format(table) for table in tables.all}

    def fits(self, table: ApiTable, key: Any) -> bool:
        return can_be_key(key) and all(fitted(shape, key) is not MISSING for shape in self._shapes[table])

    def generated(self, table: ApiTable, number: int) -> Any:
        return new_key(table.name, self.formats[table], number)

    def unused(self, table: ApiTable, number: int) -> Any:
        """A key that no starting row is likely to have, and another for each number."""
        listed = [key for shape in self._shapes[table] for key in shape.enum]
        return listed[-1 - number % len(listed)] if listed else self.generated(table, _FAR + number)

    def for_seed(self, table: ApiTable, number: int) -> Any:
        """The key of a starting row that has none. The first is the spec's example, if there is one."""
        shapes = self._shapes[table]
        own = [value for shape in shapes for value in scalars(shape, table.key)]
        own = [fitted(shapes[0], key) for key in own if self.fits(table, key) and _is_telling(key)]
        generated = self.generated(table, number)
        return own[0] if own and (number == 1 or not self.fits(table, generated)) else generated

    def _format(self, table: ApiTable) -> str | None:
        shapes = self._shapes[table]
        if shapes and shapes[0].type in ("integer", "number"):
            return "integer"
        texts = (as_text(value) for shape in shapes for value in scalars(shape, table.key))
        like_examples = (text[:-_DIGITS] + NUMBER for text in texts if _is_telling(text))
        candidates = (None, "uuid", NUMBER, *like_examples)
        return next((each for each in candidates if self.fits(table, new_key(table.name, each, 1))), None)


def can_be_key(value: Any) -> bool:
    return is_number(value) or (isinstance(value, str) and value != "")


def _is_telling(key: Any) -> bool:
    return not as_text(key).startswith((PLACEHOLDER_TEXT, "other "))
