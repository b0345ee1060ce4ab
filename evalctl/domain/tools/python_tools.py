"""Tools that are written in Python."""

import marshal
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.suite_function import SuiteFunction
from evalctl.domain.world.tables import Transaction, TransactionTable
from evalctl.domain.world.values import NotJson, as_text, copied, is_number, plain, same


class PythonTool(SuiteFunction):
    """A tool that is a function of the suite."""

    role = "tool"

    def run(self, transaction: Transaction, args: dict[str, Any], clock: datetime | None) -> Any:
        """The writes of a call that hangs are never committed."""
        function = self.load()
        return self._in_time(lambda: self._call(function, _Tables(transaction, clock), args))

    def _call(self, function: Callable[..., Any], tables: "_Tables", args: dict[str, Any]) -> Any:
        try:
            result = plain(function(tables, copied(args)))
            for table in tables.opened.values():
                table.write_back()
        except ToolError:
            raise
        except NotJson as error:
            raise self._broken(f"returned or stored something that is not JSON: {error}") from None
        except (Exception, SystemExit) as error:
            raise self._broken(f"raised {self._account(error)}") from error
        return result


class _Rows(MutableMapping[str, Row]):
    """A table as a Python tool sees it. A row is copied when first read, so it can be changed in place."""

    def __init__(self, table: TransactionTable) -> None:
        self._table = table
        self._held: dict[str, Row] = {}

    def __getitem__(self, key: str) -> Row:
        key = _key(key)
        if key not in self:
            raise KeyError(key)
        if key not in self._held:
            self._held[key] = marshal.loads(_packed(self._table.get(key)))
        return self._held[key]

    def __contains__(self, key: object) -> bool:
        return isinstance(text := _key(key), str) and self._table.get(text) is not None

    def __setitem__(self, key: str, row: Row) -> None:
        key = _key(key)
        if not isinstance(key, str) or not isinstance(row, dict):
            raise TypeError(f"{self._table.name} takes a dict as a row, under a key that is text")
        self._held[key] = row
        if key not in self:
            self._table.put(key, {})  # Keeps the row's place in the order until it is written back.

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._held.pop(_key(key), None)
        self._table.remove(_key(key))

    def __iter__(self) -> Iterator[str]:
        return iter([key for key, _ in self._table.items()])

    def __len__(self) -> int:
        return len(self._table)

    def write_back(self) -> None:
        """Write the rows that the tool changed, as copies that it no longer holds."""
        for key, row in self._held.items():
            if not _is_unchanged(row, self._table.get(key)):
                self._table.put(key, plain(row))


def _packed(row: Row | None) -> bytes:
    """A tool that scans a table copies and compares every row, which marshal does many times faster."""
    return marshal.dumps(row, 2)  # Later versions keep two references to one list as one list.


def _is_unchanged(row: Row, stored: Row | None) -> bool:
    with suppress(ValueError):  # The tool stored something that marshal does not know.
        if _packed(row) == _packed(stored):
            return True
    return same(row, stored)


def _key(key: Any) -> Any:
    return as_text(key) if is_number(key) else key


class _Tables(Mapping[str, _Rows]):
    """The world as a Python tool sees it. A table is opened when it is first read.

    `now` and `today` are the task's clock, and None if it has none.
    """

    def __init__(self, transaction: Transaction, clock: datetime | None) -> None:
        self._transaction = transaction
        self.now, self.today = clock, clock and clock.date()
        self.opened: dict[str, _Rows] = {}

    def __getitem__(self, name: str) -> _Rows:
        if name not in self.opened:
            self.opened[name] = _Rows(self._transaction[name])
        return self.opened[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._transaction.world.seed)

    def __len__(self) -> int:
        return len(self._transaction.world.seed)
