"""What one call shows of the world, and what it may have written, going by its tool's own ops."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from evalctl.conversation.traces.answers import NOT_FOUND, Answer
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import Op, Tool, has_computed, is_computed
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.templates import INLINE, Scope
from evalctl.domain.world.values import MISSING, as_text, is_number, leaves

# Among a fact's fields, whether the row is there at all.
EXISTS = "\0exists"

_WRAPPER_DEPTH = 3


class Fact(Struct, frozen=True):
    """Fields that a row was seen to have, or that were written to it. A value that is not known is MISSING.

    A write with no `key` may be to any row, and one with no `table` to any table. One that `replaces` leaves
    nothing known of the row but its `fields`.
    """

    table: str | None
    key: str | None
    fields: Row
    is_write: bool = False
    replaces: bool = False


ANY_WRITE = Fact(None, None, {}, is_write=True, replaces=True)


def references(written: Any) -> Iterator[str]:
    """What the templates in a value refer to, such as `load_id` or `today+2d`."""
    for _, leaf in leaves(written):
        if isinstance(leaf, str) and "$" in leaf:
            yield from [leaf[1:]] if leaf.startswith("$") else []
            yield from INLINE.findall(leaf)


def names_clock(written: Any) -> bool:
    return any(parse_offset(each) is not None for each in references(written))


class CallFacts:
    """The facts of one call of a tool that is written as ops. `scope` has its arguments."""

    def __init__(self, tool: Tool, scope: Scope, tables: Mapping[str, SeedTable]) -> None:
        self._tool, self._scope, self._tables = tool, scope, tables
        self._named = {op.name: index for index, op in enumerate(tool.ops) if op.name is not None}

    def of_refusal(self, answer: Answer) -> list[Fact]:
        """A plain look-up that finds nothing shows that the row is not there."""
        op, tool = self._tool.ops[0], self._tool
        is_lookup = (
            op.get and op.when is None and not tool.checks and not any(each.key for each in tool.ops[1:])
        )
        if is_lookup and NOT_FOUND.search(answer.error or "") and (key := self.key(op.key)) is not None:
            return [Fact(op.get, key, {EXISTS: False})]
        return []

    def of_effect(self, result: Any) -> list[Fact]:
        """In the order of the ops. `result` is None for a call whose result is not known."""
        shown: dict[int, list[tuple[str, Row]]] = {}
        for index, key, row in self._rows(self._tool.returns, result):
            shown.setdefault(index, []).append((key, row))
        return [
            fact for index, op in enumerate(self._tool.ops) for fact in self._of_op(op, shown.get(index, []))
        ]

    def value(self, written: Any) -> Any:
        """MISSING if only running the tool would tell."""
        if has_computed(written) or (self._scope.clock is None and names_clock(written)):
            return MISSING
        reads_result = any(each.partition(".")[0] in self._named for each in references(written))
        return MISSING if reads_result else self._scope.value(written)

    def key(self, written: Any) -> str | None:
        return as_text(self.value(written)) or None

    def _of_op(self, op: Op, rows: list[tuple[str, Row]]) -> Iterator[Fact]:
        if op.table is None:
            return
        written_key = (op.values or {}).get(self._tables[op.table].key_field or "") if op.create else op.key
        key = rows[0][0] if rows else self.key(written_key)
        seen = [Fact(op.table, each, row | {EXISTS: True}) for each, row in rows]
        is_sure = key is not None and (op.when is None or bool(rows))
        if is_sure and not (op.list or op.create):
            yield Fact(op.table, key, {EXISTS: True})
        yield from seen if op.delete else ()
        if op.written_table is not None:
            yield self._write(op, key, is_sure=is_sure)
        yield from () if op.delete else seen

    def _write(self, op: Op, key: str | None, *, is_sure: bool) -> Fact:
        written = op.set or op.values or {}
        replaces = not op.update or is_computed(written)
        fields = {} if is_computed(written) else dict(self._fields(written))
        fields |= {EXISTS: not op.delete} if replaces else {}
        return Fact(op.table, key, fields if is_sure else dict.fromkeys(fields, MISSING), True, replaces)

    def _fields(self, written: Row) -> Iterator[tuple[str, Any]]:
        """An argument that was not passed writes nothing, and a nested write leaves its field unknown."""
        for name, value in written.items():
            if has_computed(value) or self._scope.value(value) is not MISSING:
                yield (name.partition(".")[0], MISSING) if "." in name else (name, self.value(value))

    def _rows(self, index: int, value: Any) -> Iterator[tuple[int, str, Row]]:
        """The rows in what an op gave, each with the op that read or wrote it, and its key."""
        op = self._tool.ops[index]
        if op.table is None:
            yield from self._rows_in_response(op.respond, value)
            return
        key_field, key = self._tables[op.table].key_field, self.key(op.key)
        keyed = list(_keyed_rows(value, key_field, _WRAPPER_DEPTH)) if key_field else []
        if not keyed and key is not None and isinstance(value, dict) and (op.get or key_field is None):
            keyed = [(key, value)]
        if not op.list:  # Any other row in the answer may be of another table.
            keyed = [(each, row) for each, row in keyed if key in (None, each)][:1]
        yield from ((index, each, row) for each, row in keyed)

    def _rows_in_response(self, written: Any, value: Any) -> Iterator[tuple[int, str, Row]]:
        if isinstance(written, dict) and isinstance(value, dict):
            for name in (name for name in written if name in value):
                yield from self._rows_in_response(written[name], value[name])
        elif isinstance(written, str) and written.startswith("$"):
            name, _, field = written[1:].partition(".")
            if (index := self._named.get(name)) is None:
                return
            op = self._tool.ops[index]
            if not field or (op.paged and field == "rows"):
                yield from self._rows(index, value)
            elif "." not in field and (key := self.key(op.key)) is not None:
                yield index, key, {field: value}


def _keyed_rows(value: Any, key_field: str, depth: int) -> Iterator[tuple[str, Row]]:
    """The outermost maps that have the key, whatever an API has wrapped them in."""
    if isinstance(value, dict) and (is_number(key := value.get(key_field)) or (isinstance(key, str) and key)):
        yield as_text(key), value
    elif depth and isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _keyed_rows(inner, key_field, depth - 1)
