"""Seed rows, from a spec's examples."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import UNSET

from evalctl.contract.words import clip
from evalctl.domain.world.values import as_text, is_number
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.shapes import ApiShape, ApiShapes
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tables import ONLY_ROW, ApiTable, ApiTables

MAX_ROWS = 5

_DEEPEST = 6
_MOST_FIELDS = 100
_MOST_ITEMS = 5
_FIELDS_AT_DEPTH = (_MOST_FIELDS, 20, 8, 0)
_LONGEST_TEXT = 500
_BLANKS: Map = {"integer": 1, "number": 1, "boolean": False}


def bounded(example: Any, depth: int = 0) -> Any:
    """A copy of an example, cut to a size that a person will read."""
    if isinstance(example, dict):
        fields = islice(example.items(), _MOST_FIELDS if depth < _DEEPEST else 0)
        return {name: bounded(value, depth + 1) for name, value in fields if len(name) < _LONGEST_TEXT}
    if isinstance(example, list):
        return [bounded(item, depth + 1) for item in example[: _MOST_ITEMS if depth < _DEEPEST else 0]]
    return clip(example, _LONGEST_TEXT) if isinstance(example, str) else example


def sample(shapes: ApiShapes, shape: ApiShape, name: str, depth: int = 0) -> Any:
    """The spec's own example of a value, or else a placeholder of the right type."""
    for value in (*shape.examples, shape.default, *shape.enum):
        if value is not UNSET:
            return value
    if shape.type == "array":
        return [sample(shapes, shapes.of(shape.items), name, depth + 1)] if depth < 2 else []
    if shape.type != "object":
        return _BLANKS.get(shape.type or "", f"example {name}")
    fields = {name: shapes.field(shape, name) for name in islice(shape.fields, _FIELDS_AT_DEPTH[depth])}
    return {
        name: sample(shapes, field, name, depth + 1)
        for name, field in fields.items()
        if not field.write_only
        and name != "errors"
        and (depth == 0 or name in shape.required or field.examples or len(fields) < 6)
    }


class ExampleRows:
    """The rows of each table. Each belongs to a row of its parent table, so the tools can reach it."""

    def __init__(self, tables: ApiTables, shapes: ApiShapes) -> None:
        self._tables, self._shapes = tables, shapes
        self._rows: dict[ApiTable, dict[str, Map]] = {}
        self.invented: list[ApiTable] = []

    def rows(self, table: ApiTable, *, needed: bool) -> list[Map]:
        """A table that is `needed` and has no example gets one row of placeholders."""
        if table not in self._rows:
            self._rows[table] = {}
            for route, example in self._examples(table):
                if len(self._rows[table]) < MAX_ROWS:
                    self._add(table, route, bounded(example))
        if needed and not self._rows[table] and table not in self.invented:
            self.invented.append(table)
            row = sample(self._shapes, table.row, table.name) if table.row.fields else {}
            row = bounded(row) if isinstance(row, dict) else {}
            if as_text(row.get(table.key)).startswith("example "):
                del row[table.key]
            self._add(table, table.routes[0], row)
        return list(self._rows[table].values())

    def link_invented(self) -> None:
        """Makes each made-up row name rows that exist. This comes last, as two tables may name each other."""
        for table in self.invented:  # The list grows meanwhile.
            for row in self._rows[table].values():
                for field, value in row.items():
                    if value == f"example {field}" and (other := self._tables.named_by(field, table)):
                        row[field] = self.rows(other, needed=True)[0][other.key]

    def dangling_references(self, table: ApiTable, used: Sequence[ApiTable]) -> Iterator[str]:
        """A spec's examples are written one by one, so one may name a row that no other gives."""
        rows = self.rows(table, needed=False)
        for field in dict.fromkeys(field for row in rows for field in row if field != table.key):
            if (other := self._tables.named_by(field, table)) and other in used:
                keys = {as_text(row[other.key]) for row in self.rows(other, needed=False)}
                named = dict.fromkeys(as_text(row[field]) for row in rows if _is_key(row.get(field)))
                if missing := [key for key in named if key not in keys]:
                    yield f"Rows of {table.name} have {field} {listing(missing)}, which {other.name} lacks."

    def _examples(self, table: ApiTable) -> Iterator[tuple[ApiRoute, Map]]:
        for route in table.routes:
            response, operation = route.response, route.operation
            if response.row.fields.keys() != table.row.fields.keys() and route.kind not in ("get", "list"):
                continue  # Its answer is not a whole row.
            wrapped = operation.result.examples if response.keys or response.is_list else ()
            found = [row for example in (*operation.examples, *wrapped) for row in response.rows_in(example)]
            for row in (*response.row.examples, *found):
                if isinstance(row, dict) and (not table.row.fields or row.keys() & table.row.fields.keys()):
                    yield route, row

    def _add(self, table: ApiTable, route: ApiRoute, row: Map) -> None:
        rows = self._rows[table]
        if not table.is_single and not _is_key(row.get(table.key)) and rows and route is not table.routes[0]:
            return  # With no key, it may well be a row that is there already.
        # One table may lie under several paths, and its rows answer to all of them.
        for each in (route, *table.routes):
            for link in self._tables.links(each):
                if link.parent is not None:
                    keys = [parent[link.parent.key] for parent in self.rows(link.parent, needed=True)]
                    if keys and as_text(row.get(link.field)) not in map(as_text, keys):
                        row[link.field] = keys[0]
                elif not _is_key(row.get(link.field)) and not (rows and link.field == table.key):
                    row[link.field] = self._path_value(table, each, link.param, link.field)
        if not _is_key(row.get(table.key)):
            row[table.key] = ONLY_ROW if table.is_single else f"{table.name}-{len(rows) + 1}"
        if not (table.is_single and row[table.key] == ONLY_ROW and rows):
            rows.setdefault(as_text(row[table.key]), {table.key: row[table.key]} | row)

    def _path_value(self, table: ApiTable, route: ApiRoute, param: str, field: str) -> Any:
        shape = next(
            each.shape for each in route.operation.inputs if (each.name, each.place) == (param, "path")
        )
        known = filter(_is_key, (*shape.enum, *shape.examples, shape.default, _BLANKS.get(shape.type or "")))
        return next(known, f"{table.name if field == table.key and not table.is_single else param}-1")


def _is_key(value: Any) -> bool:
    return is_number(value) or (isinstance(value, str) and value != "")
