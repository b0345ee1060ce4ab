"""Seed rows, from a spec's examples."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalctl.domain.world.values import MISSING, as_text
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.routes import ApiRoute
from evalctl.drafting.openapi.samples import PLACEHOLDER_TEXT, bounded, conformed, fitted, sample, scalars
from evalctl.drafting.openapi.shapes import SCALARS, ApiShapes, are_alike
from evalctl.drafting.openapi.spec import Map, as_map
from evalctl.drafting.openapi.world.keys import TableKeys, can_be_key
from evalctl.drafting.openapi.world.tables import ONLY_ROW, ApiTable, ApiTables

MAX_ROWS = 5


class ExampleRows:
    """The rows of each table. Each belongs to a row of its parent table, so the tools can reach it."""

    def __init__(self, tables: ApiTables, shapes: ApiShapes, keys: TableKeys) -> None:
        self._tables, self._shapes, self._keys = tables, shapes, keys
        self._rows: dict[ApiTable, dict[str, Map]] = {}
        self.invented: list[ApiTable] = []

    def rows(self, table: ApiTable, *, needed: bool) -> list[Map]:
        """A table that is `needed` and has no example gets one row of placeholders."""
        if table not in self._rows:
            self._rows[table] = {}
            for route, example in self._examples(table):
                if len(self._rows[table]) < MAX_ROWS:
                    self._add(table, route, as_map(conformed(self._shapes, table.row, bounded(example))))
        if needed and not self._rows[table] and table not in self.invented:
            self.invented.append(table)
            row = sample(self._shapes, table.row, table.name) if table.row.fields else {}
            row = bounded(row) if isinstance(row, dict) else {}
            if as_text(row.get(table.key)).startswith(PLACEHOLDER_TEXT):
                del row[table.key]
            self._add(table, table.routes[0], row)
        return list(self._rows[table].values())

    def link_invented(self) -> None:
        """Makes each made-up row name rows that exist. This comes last, as two tables may name each other."""
        for table in self.invented:  # The list grows meanwhile.
            for row in self._rows[table].values():
                self._link(table, row)

    def _link(self, table: ApiTable, row: Map) -> None:
        for field, value in row.items():
            if (other := self._tables.named_by(field, table)) and field != table.key and can_be_key(value):
                keys = [each[other.key] for each in self.rows(other, needed=True)]
                if as_text(value) not in map(as_text, keys):
                    row[field] = self._typed(table, field, keys[0])

    def stand_in(self, table: ApiTable, field: str) -> Any:
        """A value for a field that no example has."""
        shape = self._shapes.field(table.row, field)
        return None if shape.nullable else bounded(sample(self._shapes, shape, field))

    def dangling_references(self, table: ApiTable, used: Sequence[ApiTable]) -> Iterator[str]:
        """A spec's examples are written one by one, so one may name a row that no other gives."""
        rows = self.rows(table, needed=False)
        for field in dict.fromkeys(field for row in rows for field in row if field != table.key):
            if (other := self._tables.named_by(field, table)) and other in used:
                keys = {as_text(row[other.key]) for row in self.rows(other, needed=False)}
                named = dict.fromkeys(as_text(row[field]) for row in rows if can_be_key(row.get(field)))
                if missing := [key for key in named if key not in keys]:
                    yield f"Rows of {table.name} have {field} {listing(missing)}, which {other.name} lacks."

    def _examples(self, table: ApiTable) -> Iterator[tuple[ApiRoute, Map]]:
        for route in table.routes:
            response, operation = route.response, route.operation
            is_whole = response.row.fields.keys() == table.row.fields.keys() or are_alike(
                response.row, table.row
            )
            if not is_whole and route.kind not in ("get", "list"):
                continue  # Its answer is not a whole row.
            wrapped = operation.result.examples if response.keys or response.is_list else ()
            found = [row for example in (*operation.examples, *wrapped) for row in response.rows_in(example)]
            for row in (*response.row.examples, *found):
                if isinstance(row, dict) and (not table.row.fields or row.keys() & table.row.fields.keys()):
                    yield route, row

    def _add(self, table: ApiTable, route: ApiRoute, row: Map) -> None:
        rows = self._rows[table]
        if not table.is_single and not self._keys.fits(table, row.get(table.key)):
            if rows and route is not table.routes[0]:
                return  # With no key, it may well be a row that is there already.
            row[table.key] = self._keys.for_seed(table, len(rows) + 1)
        # One table may lie under several paths, and its rows answer to all of them.
        for each in (route, *table.routes):
            for link in self._tables.links(each):
                if link.parent is not None:
                    keys = [parent[link.parent.key] for parent in self.rows(link.parent, needed=True)]
                    if keys and as_text(row.get(link.field)) not in map(as_text, keys):
                        row[link.field] = self._typed(table, link.field, keys[0])
                elif not can_be_key(row.get(link.field)) and not rows:
                    shape = each.operation.input("path", link.param).shape
                    value = next(scalars(shape, link.param), PLACEHOLDER_TEXT)
                    is_blank = as_text(value).startswith(PLACEHOLDER_TEXT)
                    row[link.field] = self._typed(table, link.field, f"{link.param}-1" if is_blank else value)
        if not can_be_key(row.get(table.key)):
            row[table.key] = ONLY_ROW
        if not (row[table.key] == ONLY_ROW and rows):
            rows.setdefault(as_text(row[table.key]), {table.key: row[table.key]} | row)

    def _typed(self, table: ApiTable, field: str, value: Any) -> Any:
        """A key may be text in its own table, and a number where another refers to it."""
        shape = self._shapes.field(table.row, field)
        return value if shape.type not in SCALARS or (fit := fitted(shape, value)) is MISSING else fit
