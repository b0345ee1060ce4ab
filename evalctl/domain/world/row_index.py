"""Which rows of a seed table a clause could hold for, found without going through the table."""

from collections.abc import Collection, Hashable
from functools import cached_property
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import as_text, is_number, lookup
from evalctl.domain.world.where import Clause, Condition

# Rows are filed under this where the clock may fill the field in, so that it could equal anything.
_UNKNOWN = object()


class RowIndex:
    """A field is indexed when a clause first wants it to equal something."""

    def __init__(self, rows: dict[str, Row], timed: Collection[str]) -> None:
        self._rows, self._timed = rows, timed
        self._fields: dict[str, dict[Hashable, list[str]]] = {}

    def narrow(self, clause: Clause, also: Collection[str]) -> list[str] | None:
        """In table order, the keys of all rows that match, of `also`, and perhaps of others.

        None where going through the table is as quick.
        """
        options = [
            filed for part in clause.parts if isinstance(part, Condition) and (filed := self._filed(part))
        ]
        fewest = min(options, key=_total, default=None)
        if fewest is None or _total(fewest) > len(self._rows) // 2:
            return None
        keys = {key for key in also if key in self._rows}.union(*fewest)
        return sorted(keys, key=self._positions.__getitem__) if len(keys) > 1 else list(keys)

    def _filed(self, condition: Condition) -> list[list[str]] | None:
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
                if label in index:
                    index[label].append(key)
                else:
                    index[label] = [key]
        return index

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self._rows)}


def _labels(value: Any) -> tuple[Hashable, ...]:
    """Two values that are `equal` share a label. A map or a list has none."""
    if isinstance(value, dict | list):
        return ()
    return (value, as_text(value)) if is_number(value) else (value,)


def _total(filed: list[list[str]]) -> int:
    return sum(map(len, filed))
