"""What a trace shows of each row, just before each of its calls."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from typing import Any

from msgspec import Struct

from evalctl.conversation.traces.facts import EXISTS, Fact
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, equal
from evalctl.domain.writes import RowId

# A fact, after its place among all the facts and the number of its call.
_Entry = tuple[int, int, Fact]


class OutsideChange(Struct, frozen=True):
    """Fields that a call showed otherwise than they were known to be, though no call had written them."""

    call: int
    table: str
    key: str
    fields: Row


class _RowHistory:
    """For each place among a row's facts, what those before it leave known, and what those after it show."""

    def __init__(self, entries: list[_Entry]) -> None:
        self.calls = [call for _, call, _ in entries]
        self.before: list[Row] = [{}]
        for _, _, fact in entries:
            self.before.append(dict(self.before[-1]))
            _apply(fact, self.before[-1])
        # By field, the call that next shows it and its value, unless a write comes first.
        self.ahead: list[dict[str, tuple[int, Any]]] = [{}]
        for _, call, fact in reversed(entries):
            later = {} if fact.replaces else self.ahead[-1]
            seen = {} if fact.is_write else {field: (call, value) for field, value in fact.fields.items()}
            self.ahead.append(
                seen | {field: each for field, each in later.items() if field not in fact.fields}
            )
        self.ahead.reverse()


class Timeline:
    """The facts of a conversation, by row. It is given the facts of each call, in order."""

    def __init__(self, facts: Sequence[Iterable[Fact]]) -> None:
        self.end = len(facts)
        self._by_row: dict[RowId, list[_Entry]] = {}
        self._to_any_row: list[_Entry] = []
        self._histories: dict[RowId, _RowHistory] = {}
        numbered = ((call, fact) for call, some in enumerate(facts) for fact in some)
        for place, (call, fact) in enumerate(numbered):
            if fact.table is None or fact.key is None:
                self._to_any_row.append((place, call, fact))
            else:
                self._by_row.setdefault((fact.table, fact.key), []).append((place, call, fact))

    @property
    def rows(self) -> Iterable[RowId]:
        return self._by_row

    def written_rows(self) -> list[RowId]:
        return [row for row, entries in self._by_row.items() if any(fact.is_write for _, _, fact in entries)]

    def known(self, row: RowId, moment: int) -> Row:
        """The fields that are known just before the call whose number is `moment`. EXISTS is one of them.

        A later result counts for a field that nothing can have written since. If it contradicts an earlier
        one, someone else changed the field at a time that the trace does not tell.
        """
        if row not in self._histories:
            self._histories[row] = _RowHistory(list(self._entries(row)))
        history = self._histories[row]
        place = bisect_left(history.calls, moment)
        known = dict(history.before[place])
        for field, (call, value) in history.ahead[place].items():
            if call == moment or equal(known.get(field, value), value):
                known[field] = value
            else:
                del known[field]
        return known

    def first_known(self, row: RowId) -> Row:
        """Each field as it was first seen, unless a call had named it in a write by then.

        Unlike `known`, this looks past a call that may have written anything.
        """
        first: Row = {}
        for _, _, fact in self._by_row[row]:
            if fact.replaces:
                first.setdefault(EXISTS, fact.fields.get(EXISTS) is False)
                break
            first |= {
                field: MISSING if fact.is_write else value
                for field, value in fact.fields.items()
                if field not in first
            }
        return {field: value for field, value in first.items() if value is not MISSING}

    def versions(self, table: str) -> Iterator[tuple[str, Row]]:
        """Every set of fields that a row of the table was seen with, or was given."""
        for (name, key), entries in self._by_row.items():
            for _, _, fact in entries if name == table else ():
                yield key, {field: value for field, value in fact.fields.items() if value is not MISSING}

    def outside_changes(self) -> Iterator[OutsideChange]:
        for row in self._by_row:
            known: Row = {}
            for _, call, fact in self._entries(row):
                seen = {} if fact.is_write else fact.fields
                if other := {
                    name: value for name, value in seen.items() if not equal(known.get(name, value), value)
                }:
                    yield OutsideChange(call, *row, other)
                _apply(fact, known)

    def _entries(self, row: RowId) -> Iterable[_Entry]:
        own = self._by_row.get(row, [])
        if not own or not self._to_any_row:
            return own
        return merge(own, (entry for entry in self._to_any_row if entry[2].table in (None, row[0])))


def _apply(fact: Fact, known: Row) -> None:
    if fact.replaces or fact.fields.get(EXISTS) is False:
        known.clear()
    for field, value in fact.fields.items():
        if value is MISSING:
            known.pop(field, None)
        else:
            known[field] = value
