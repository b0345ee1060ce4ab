"""What the names of an expression stand for in one trial."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from numbers import Rational
from typing import Any, Protocol

from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import Param
from evalctl.domain.world.values import as_text, is_number

# YAML's spellings, which a domain's author writes all around an expression.
CONSTANTS = {"true": True, "false": False, "null": None}
CALL_FIELDS = ("tool", "args", "ok", "result", "error", "took_effect", "wrote", "turn")
MESSAGE_FIELDS = ("role", "text", "turn")
ROLES = ("agent", "caller")


class Rows(Protocol):
    """A table's rows by key, as they are at this moment."""

    def get(self, key: str) -> Row | None: ...

    def items(self) -> Iterator[tuple[str, Row]]: ...

    def __len__(self) -> int: ...


class TableView(Mapping[Any, Row]):
    """A table as an expression sees it. No row is read until it is asked for."""

    def __init__(self, name: str, rows: Rows) -> None:
        self.name, self._rows = name, rows

    def __getitem__(self, key: Any) -> Row:
        if isinstance(key, Rational) and not isinstance(key, int):
            key = float(key)
        row = self._rows.get(as_text(key)) if isinstance(key, str) or is_number(key) else None
        if row is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._rows.items())

    def __len__(self) -> int:
        return len(self._rows)


class WorldView(Mapping[str, TableView]):
    """`world`: the tables by name, each opened when it is read."""

    def __init__(self, names: Iterable[str], open_table: Callable[[str], Rows]) -> None:
        self._names, self._open_table = tuple(names), open_table

    def __getitem__(self, name: str) -> TableView:
        if name not in self._names:
            raise KeyError(name)
        return TableView(name, self._open_table(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Arguments(dict[str, Any]):
    """`args`: what a call passed. A param that it left out reads as None, and is still not `in` it."""

    def __init__(self, passed: Mapping[str, Any], params: Mapping[str, Param]) -> None:
        super().__init__(passed)
        self._params = params
        for name, param in params.items():
            if param.properties is not None and isinstance(passed.get(name), dict):
                self[name] = Arguments(passed[name], param.properties)

    def __missing__(self, name: str) -> None:
        if name not in self._params:
            raise KeyError(name)


def clock_names(clock: datetime | None) -> dict[str, Any]:
    return {} if clock is None else {"now": clock, "today": clock.date()}
