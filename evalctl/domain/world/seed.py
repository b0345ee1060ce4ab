"""The rows that every trial starts from, with an index. They are shared, so nothing may change them."""

from collections.abc import Collection, Hashable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, as_text, lookup, number_equal_to
from evalctl.domain.world.where import Clause, Condition

_REMEMBERED_COUNTS = 100_000
# Rows are indexed under this where the clock may fill the field in, so that it could equal anything.
_UNKNOWN = object()


class SeedTable:
    """A table as written. `key_field` is None when the keys stand outside the rows."""

    def __init__(
        self, name: str, key_field: str | None, rows: dict[str, Row], key_format: str | None = None
    ) -> None:
        self.name, self.key_field, self.rows, self.key_format = name, key_field, rows, key_format
        # Filling in a row that has no template is harmless, so a quick, generous test will do.
        self.timed = {key for key, row in rows.items() if _mentions_clock(repr(row))}
        self.has_timed_keys = key_field is not None and any(map(_mentions_clock, self.timed))
        self.counts: dict[tuple[datetime | None, str], int] = {}
        self.index = RowIndex(rows, self.timed)

    def has_column(self, name: str) -> bool:
        return name == self.key_field or name in self._columns

    def is_flat(self, name: str) -> bool:
        """Whether no row shows that a dotted name leads into a field. A row of data then keeps it whole."""
        return self.has_column(name) or not self.has_column(name.partition(".")[0])

    @cached_property
    def _columns(self) -> set[str]:
        return set().union(*self.rows.values())


def _mentions_clock(text: str) -> bool:
    return "$" in text and ("today" in text or "now" in text)


@lru_cache(maxsize=64)
def _written_keys(table: SeedTable, clock: datetime) -> dict[str, str]:
    scope = Scope(clock)
    return {as_text(scope.value(key)): key for key in table.rows}


@lru_cache(maxsize=4096)
def _filled(table: SeedTable, clock: datetime, key: str) -> Row:
    """Shared like any other row of the seed, among the trials that have the same clock."""
    row: Row = Scope(clock).value(table.rows[key])
    return row


class SeedRows:
    """A seed table at one time. Clock templates are filled in as rows are read, so making one is free."""

    def __init__(self, table: SeedTable, clock: datetime | None) -> None:
        self._table = table
        self._scope = Scope(clock if table.timed else None)
        self._keys = _written_keys(table, clock) if clock and table.has_timed_keys else None

    def get(self, key: str) -> Row | None:
        written = key if self._keys is None else self._keys.get(key)
        if written is None:
            return None
        if self._scope.clock and written in self._table.timed:
            return _filled(self._table, self._scope.clock, written)
        return self._table.rows.get(written)

    def items(self) -> Iterator[tuple[str, Row]]:
        if self._scope.clock is None:
            return iter(self._table.rows.items())
        return ((key, row) for key in self._keys or self._table.rows if (row := self.get(key)) is not None)

    def candidates(self, clause: Clause, also: Collection[str] = ()) -> Iterator[tuple[str, Row]]:
        """Of `items`, at least those that match the clause and those that `also` names."""
        keys = self._table.index.narrow(clause, also) if self._keys is None else None
        if keys is None:
            return self.items()
        return ((key, row) for key in keys if (row := self.get(key)) is not None)

    def __len__(self) -> int:
        return len(self._keys or self._table.rows)

    def count(self, clause: Clause) -> int:
        """How many rows match. The answer is remembered, so that later trials need no scan."""
        question, counts = (self._scope.clock, repr(clause)), self._table.counts
        if (count := counts.get(question)) is None:
            if len(counts) >= _REMEMBERED_COUNTS:
                counts.clear()
            count = counts[question] = sum(clause.holds(row) for _, row in self.candidates(clause))
        return count


class RowIndex:
    """An index of a seed table, which finds the rows that a clause could hold for without a scan.

    A field is indexed when a clause first wants it to equal something.
    """

    def __init__(self, rows: dict[str, Row], timed: Collection[str]) -> None:
        self._rows, self._timed = rows, timed
        self._fields: dict[str, dict[Hashable, list[str]]] = {}

    def narrow(self, clause: Clause, also: Collection[str]) -> list[str] | None:
        """In table order, the keys of all rows that match, of `also`, and perhaps of others.

        None where going through the table is as quick.
        """
        options = [
            indexed
            for part in clause.parts
            if isinstance(part, Condition) and (indexed := self._indexed_keys(part))
        ]
        fewest = min(options, key=_total, default=None)
        if fewest is None or _total(fewest) > len(self._rows) // 2:
            return None
        keys = {key for key in also if key in self._rows}.union(*fewest)
        return sorted(keys, key=self._positions.__getitem__) if len(keys) > 1 else list(keys)

    def _indexed_keys(self, condition: Condition) -> list[list[str]] | None:
        if condition.operator != "$eq" or not (labels := _labels(condition.operand)):
            return None
        if condition.field not in self._fields:
            self._fields[condition.field] = self._index(condition.field)
        return [self._fields[condition.field].get(label, []) for label in (*labels, _UNKNOWN)]

    def _index(self, field: str) -> dict[Hashable, list[str]]:
        index: dict[Hashable, list[str]] = {}
        for key, row in self._rows.items():
            value = lookup(row, field)
            is_unknown = key in self._timed and isinstance(value, str) and "$" in value
            for label in (_UNKNOWN,) if is_unknown else _labels(value):
                index.setdefault(label, []).append(key)
        return index

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self._rows)}


def _labels(value: Any) -> tuple[Hashable, ...]:
    """Two values that are `equal` share a label. A map or a list has none."""
    if isinstance(value, dict | list):
        return ()
    number = number_equal_to(value) if isinstance(value, str) else MISSING
    return (value,) if number is MISSING else (value, number)


def _total(indexed: list[list[str]]) -> int:
    return sum(map(len, indexed))
