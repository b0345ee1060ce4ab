"""The names that a domain has for its fields, by which a recorded result's other fields stand out."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET

from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.spec.tools import Tool
from evalctl.domain.world.values import is_number, leaves
from evalctl.files.document import Keys

# The way to a field, without the places in lists. Each name has only its letters and digits, in lower case.
FieldPath = tuple[str, ...]


def path_of(keys: Keys) -> FieldPath:
    """`max_rate` and `maxRate` have the same path."""
    steps = (step for key in keys for step in str(key).split(".") if not step.isdigit())
    return tuple(re.sub(r"[\W_]", "", step).lower() for step in steps)


class FieldNames:
    """The fields that each table has in the domain's rows and in what its tools write.

    `numeric` says of each whether the rows have a number in it, and no text.
    """

    def __init__(self, compiled: CompiledDomain) -> None:
        self.numeric: dict[str, dict[FieldPath, bool]] = {}
        ops = [op for tool in compiled.spec.tools for op in tool.ops]
        for name, table in compiled.seed.items():
            given = (row for task in compiled.spec.tasks for row in task.given.rows.get(name, ()))
            written = (op.set or op.values or {} for op in ops if op.table == name)
            self.numeric[name] = dict.fromkeys(_kinds(written), False) | _kinds(
                [*table.rows.values(), *given]
            )

    def of_tool(self, tool: Tool) -> Iterator[tuple[str | None, FieldPath]]:
        """The fields that its result may have, each with its table. Those of a `respond` have none."""
        for op in tool.ops:
            if op.table is not None:
                yield from ((op.table, path) for path in self.numeric[op.table])
            elif op.respond is not UNSET:
                yield from ((None, path) for path in _kinds([op.respond]))

    def listing(self) -> list[Any]:
        """As plain data, for a hash."""
        return [[name, sorted(fields.items())] for name, fields in sorted(self.numeric.items())]


def _kinds(rows: Iterable[Any]) -> dict[FieldPath, bool]:
    """By field, whether it holds numbers alone."""
    types: dict[FieldPath, set[bool]] = {}
    found = {(keys, None if each is None else is_number(each)) for row in rows for keys, each in leaves(row)}
    for keys, is_numeric in found:
        types.setdefault(path_of(keys), set()).update([] if is_numeric is None else [is_numeric])
    return {path: kinds == {True} for path, kinds in types.items() if path}
