"""Copies of a trial's data that refuse to be changed, and still compare and print as plain data."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.tables import Layer
from evalctl.domain.world.values import as_text, is_number


def read_only(value: Any) -> Any:
    if isinstance(value, ReadOnlyDict):
        return value
    if isinstance(value, dict):
        return ReadOnlyDict({key: read_only(item) for key, item in value.items()})
    return _ReadOnlyList(map(read_only, value)) if isinstance(value, list) else value


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("a check can only read the trial, so change a copy")


class ReadOnlyDict(dict[str, Any]):
    """A map that cannot be changed. A copy of it is a plain dict."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _ReadOnlyList(list[Any]):
    """A list that cannot be changed. A copy of it is a plain list."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnlyTable(Mapping[str, Row]):
    """A table's rows by key. A row is copied only when it is read."""

    def __init__(self, rows: Layer) -> None:
        self._rows = rows

    def __getitem__(self, key: object) -> Row:
        text = as_text(key) if is_number(key) else key
        row: Row | None = read_only(self._rows.get(text)) if isinstance(text, str) else None
        if row is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._rows.items())

    def __len__(self) -> int:
        return len(self._rows)
