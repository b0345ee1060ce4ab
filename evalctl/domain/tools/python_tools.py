"""Tools that are written in Python."""

import marshal
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from concurrent import futures
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalctl.contract.words import clip
from evalctl.domain.spec.fields import Row
from evalctl.domain.tools.calls import BrokenTool, ToolError
from evalctl.domain.tools.modules import SuiteModules
from evalctl.domain.world.tables import Transaction, TransactionTable
from evalctl.domain.world.values import NotJson, as_text, copied, is_number, plain, same

DEFAULT_SECONDS = 60


class PythonTool:
    """A function of a suite. `sources` are its file and what that imports, by path from its folder.

    One call may take `seconds`.
    """

    def __init__(
        self, name: str, modules: SuiteModules, file: str, function: str, sources: dict[str, bytes]
    ) -> None:
        self.name, self.file, self.function, self.sources = name, file, function, sources
        self.seconds: float = DEFAULT_SECONDS
        self._modules = modules
        modules.sources.update(sources)

    def load(self) -> Callable[..., Any]:
        try:
            function: Callable[..., Any] = getattr(self._modules.load(self.file), self.function)
        except (Exception, SystemExit) as error:
            raise self._broken(f"cannot be imported: {self._account(error)}") from error
        if not callable(function):
            raise self._broken(f"cannot be called: {self.function} is not a function")
        return function

    def run(self, transaction: Transaction, args: dict[str, Any]) -> Any:
        """A thread cannot be killed, so one that hangs is left behind with its writes uncommitted."""
        function = self.load()
        answer: futures.Future[Any] = futures.Future()

        def call() -> None:
            try:
                answer.set_result(self._call(function, _Tables(transaction), args))
            except BaseException as error:  # noqa: BLE001 (raised below, on the thread that waits)
                answer.set_exception(error)

        threading.Thread(target=call, name="evalctl-tool", daemon=True).start()
        try:
            return answer.result(min(self.seconds, threading.TIMEOUT_MAX))
        except TimeoutError:
            raise self._broken(f"did not return within {self.seconds:g} s") from None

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

    def _broken(self, what: str) -> BrokenTool:
        return BrokenTool(f"The Python tool {self.name} {what}.")

    def _account(self, error: BaseException) -> str:
        """The exception, and the last line of the suite's own code that it passed through."""
        account = clip(traceback.format_exception_only(error)[-1].strip(), 300)
        folder = self._modules.folder
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            path = Path(frame.filename)
            if path.is_relative_to(folder) and (file := path.relative_to(folder).as_posix()) in self.sources:
                return f"{account} ({file}:{frame.lineno})"
        return account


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
    """The world as a Python tool sees it. A table is opened when it is first read."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.opened: dict[str, _Rows] = {}

    def __getitem__(self, name: str) -> _Rows:
        if name not in self.opened:
            self.opened[name] = _Rows(self._transaction[name])
        return self.opened[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._transaction.world.seed)

    def __len__(self) -> int:
        return len(self._transaction.world.seed)
