"""A place in a domain, at which problems are noted."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import Problem
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.source import DomainSource
from evalctl.files.document import Keys, Rows


class Place(Struct, frozen=True):
    """A place in a domain's files, with the lists that its problems go to.

    `place / "tasks" / 3` is a place further in, and shares the lists. In a `rows_file`, the first of `keys`
    is the index of a row.
    """

    source: DomainSource
    errors: list[Problem]
    warnings: list[Problem]
    keys: Keys = ()
    rows_file: Rows | None = None

    def __truediv__(self, step: str | int | Keys) -> "Place":
        steps = step if isinstance(step, tuple) else (step,)
        return Place(self.source, self.errors, self.warnings, self.keys + steps, self.rows_file)

    def error(self, message: str, near: str = "") -> None:
        self.errors.append(self._problem(message, near))

    def warn(self, message: str, near: str = "") -> None:
        self.warnings.append(self._problem(message, near))

    def _problem(self, message: str, near: str) -> Problem:
        if self.rows_file is None:
            return self.source.problem(self.keys, message, near=near)
        return self.rows_file.problem(int(self.keys[0]), self.keys[1:], message)


def each_of(at: Place, written: Any) -> Iterator[tuple[Place, Any]]:
    """Each item of a field that takes one item or a list, with its place."""
    for index, item in enumerate(listed(written)):
        yield at / index if isinstance(written, tuple) else at, item


def check_unique(names: Iterable[tuple[Place, str]]) -> None:
    first: dict[str, Place] = {}
    for at, name in names:
        if first.setdefault(name, at) is not at:
            line = at.source.problem(first[name].keys, "").line
            at.error(f'"{name}" is already used on line {line}. Rename one of the two.')


def check_one_of(at: Place, present: Iterable[str], choices: Iterable[str]) -> str | None:
    """The one key among the choices that is present, if there is exactly one."""
    options = list(choices)
    chosen = [key for key in present if key in options]
    if len(chosen) == 1:
        return chosen[0]
    found = f"has {' and '.join(chosen)}" if chosen else "has none"
    at.error(f"This needs exactly one of {', '.join(options)}, and {found}.")
    return None
