"""A place in a domain, at which problems are noted."""

from collections.abc import Iterable

from msgspec import Struct

from evalctl.contract.errors import Problem
from evalctl.domain.spec.source import DomainSource
from evalctl.files.document import Keys


class Place(Struct, frozen=True):
    """`place / "tasks" / 3` is a place further in. All places made so share the two lists."""

    source: DomainSource
    errors: list[Problem]
    warnings: list[Problem]
    keys: Keys = ()

    def __truediv__(self, step: str | int | Keys) -> "Place":
        steps = step if isinstance(step, tuple) else (step,)
        return Place(self.source, self.errors, self.warnings, self.keys + steps)

    def error(self, message: str, near: str = "") -> None:
        self.errors.append(self.source.problem(self.keys, message, near=near))

    def warn(self, message: str, near: str = "") -> None:
        self.warnings.append(self.source.problem(self.keys, message, near=near))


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
