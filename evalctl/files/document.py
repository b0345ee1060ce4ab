"""Parsed files that remember where each value or row was written."""

import json
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import Problem

# The way to a value inside a document: map keys and list indexes.
Keys = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w$@-]+")


def spell_path(keys: Keys) -> str:
    """`("tasks", 3, "expect")` as `tasks[3].expect`."""
    steps = (
        f".{key}"
        if isinstance(key, str) and _PLAIN_KEY.fullmatch(key)
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in keys
    )
    return "".join(steps).removeprefix(".")


class Document:
    """Plain data (maps with text keys, lists, text, finite numbers, booleans, None) and its places.

    Places are kept by the identity of each container, so `value` must not be changed.
    """

    def __init__(self, file: str, value: Any = None) -> None:
        self.file = file
        self.value = value
        # One flat array, since a map from each place to its line would outweigh the data.
        self._lines = array("I")
        self._starts: dict[int, int] = {}
        self.spellings: dict[tuple[int, str | int], str] = {}

    def set_lines(self, container: Any, lines: Sequence[int]) -> None:
        """The line of each item of a map or a list, in order."""
        self._starts[id(container)] = len(self._lines)
        self._lines.extend(lines)

    def line_at(self, container: Any, position: int) -> int:
        return self._lines[self._starts[id(container)] + position]

    def line(self, keys: Keys) -> int:
        """The line of the value at `keys`, or of its nearest parent that exists."""
        for node, key in reversed(list(self._slots(keys))):
            if id(node) in self._starts:
                return self.line_at(node, key if isinstance(key, int) else list(node).index(key))
        return 1

    def spelling(self, keys: Keys) -> str | None:
        """How a number was written, if reading it lost digits: `0123` or `1.10`."""
        slots = [(id(node), key) for node, key in self._slots(keys)]
        return self.spellings.get(slots[-1]) if slots and len(slots) == len(keys) else None

    def problem(self, keys: Keys, message: str, *, under: Keys = ()) -> Problem:
        """A problem at `keys`. `under` is where this document is included in another."""
        return Problem(self.file, self.line(keys), spell_path(under + keys), message)

    def _slots(self, keys: Keys) -> Iterator[tuple[Any, str | int]]:
        node = self.value
        for key in keys:
            in_list = isinstance(node, list) and isinstance(key, int) and 0 <= key < len(node)
            if not in_list and not (isinstance(node, dict) and key in node):
                break
            yield node, key
            node = node[key]


class Rows(Struct, frozen=True):
    """The rows of one file.

    `keys` come with a JSON object from key to row. `lines` gives the line on which each row starts.
    """

    file: str
    rows: list[Any]
    lines: Callable[[], list[int]]
    keys: list[str] | None = None
    warnings: tuple[Problem, ...] = ()

    def problem(self, index: int, inside: Keys, message: str) -> Problem:
        row = index if self.keys is None else self.keys[index]
        return Problem(self.file, self.lines()[index], spell_path((row, *inside)), message)
