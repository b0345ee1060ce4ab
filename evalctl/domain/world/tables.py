"""One trial's world: thin layers of changes over the shared seed.

A row that is in a layer is never changed in place. A write replaces it, so rows can be shared freely
inside this package, and are copied only on their way out.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.new_keys import new_key
from evalctl.domain.world.seed import SeedRows, SeedTable
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text, copied, same
from evalctl.domain.world.where import Clause
from evalctl.domain.world.writing import NoSuchPlace, with_fields
from evalctl.suites.results.row_change import ChangedBy, RowChange


class Layer:
    """Changes to a table, in insertion order, over the rows beneath them."""

    def __init__(self, base: "SeedRows | Layer") -> None:
        self.base = base
        self.removed: dict[str, None] = {}
        self.replaced: dict[str, Row] = {}
        self.added: dict[str, Row] = {}

    def get(self, key: str) -> Row | None:
        if key in self.added:
            return self.added[key]
        if key in self.replaced:
            return self.replaced[key]
        return None if key in self.removed else self.base.get(key)

    def items(self) -> Iterator[tuple[str, Row]]:
        return self._over(self.base.items())

    def candidates(self, clause: Clause, also: Collection[str] = ()) -> Iterator[tuple[str, Row]]:
        """Of `items`, at least those that match the clause and those that `also` names."""
        return self._over(self.base.candidates(clause, [*also, *self.replaced]))

    def _over(self, beneath: Iterator[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
        if self.removed or self.replaced:
            yield from ((key, self.replaced.get(key, row)) for key, row in beneath if key not in self.removed)
        else:
            yield from beneath
        yield from self.added.items()

    def __len__(self) -> int:
        return len(self.base) - len(self.removed) + len(self.added)

    def put(self, key: str, row: Row) -> None:
        is_new = key in self.removed or self.base.get(key) is None
        (self.added if is_new else self.replaced)[key] = row

    def remove(self, key: str) -> None:
        if self.added.pop(key, None) is None:
            self.replaced.pop(key, None)
            self.removed[key] = None

    def touched(self) -> list[str]:
        return list(self.removed | self.replaced | self.added)


class TrialTable(Layer):
    """The layer that a trial writes. Beneath it are the task's `given` rows, and then the seed."""

    def __init__(self, seed: SeedTable, given: tuple[Row, ...], scope: Scope) -> None:
        self.name, self.key_field, self.seed_table = seed.name, seed.key_field, seed
        self.seed = SeedRows(seed, scope.clock)
        self.start = Layer(self.seed)
        for written in given:
            row = scope.value(written)
            key = as_text(row[self.key_field])
            if (seeded := self.start.get(key)) is not None:
                changed = {field: value for field, value in row.items() if field != self.key_field}
                try:
                    row = with_fields(seeded, changed, seed.is_flat)
                except NoSuchPlace:  # A given row is data, so it may have a field of any name.
                    row = seeded | changed
            self.start.put(key, row)
        super().__init__(self.start)
        self.next_number = len(self.start) + 1

    def changed_from_seed(self) -> Iterator[tuple[str, Row | None, Row | None]]:
        """Each key whose row may differ from the seed's, with the seed's row and the present one."""
        for key in dict.fromkeys(self.touched() + self.start.touched()):
            yield key, self.seed.get(key), self.get(key)

    def count(self, clause: Clause) -> int:
        def counted(row: Row | None) -> bool:
            return row is not None and clause.holds(row)

        return self.seed.count(clause) + sum(
            counted(now) - counted(old) for _, old, now in self.changed_from_seed()
        )


class TransactionTable(Layer):
    """Writes to a table that can still be thrown away."""

    def __init__(self, table: TrialTable) -> None:
        super().__init__(table)
        self.name, self.key_field, self.next_number = table.name, table.key_field, table.next_number
        self.seed_table = table.seed_table
        self.generated: set[str] = set()

    def generate_key(self) -> str | int:
        while True:
            key = new_key(self.name, self.seed_table.key_format, self.next_number)
            self.next_number += 1
            if self.get(str(key)) is None:
                self.generated.add(str(key))
                return key


class Transaction(dict[str, TransactionTable]):
    """The tables that one transaction has opened."""

    def __init__(self, world: "TrialWorld") -> None:
        self.world = world

    def __missing__(self, name: str) -> TransactionTable:
        return self.setdefault(name, TransactionTable(self.world.table(name)))


class TrialWorld:
    """The tables of one trial, and the history of each row that it wrote."""

    def __init__(self, seed: Mapping[str, SeedTable], given: Mapping[str, tuple[Row, ...]], scope: Scope):
        self.seed = seed
        self._given, self._scope = given, scope
        self._tables: dict[str, TrialTable] = {}
        # For each row, its changes in order. Successive writes by one author are merged into one.
        self._history: dict[tuple[str, str], list[RowChange]] = {}
        self.writes = 0
        # Is told of each row that a transaction commits, and whether `generate_key` made its key.
        self.on_write: Callable[[RowChange, bool], None] = lambda change, is_generated: None

    def table(self, name: str) -> TrialTable:
        if name not in self._tables:
            self._tables[name] = TrialTable(self.seed[name], self._given.get(name, ()), self._scope)
        return self._tables[name]

    @contextmanager
    def transaction(self, by: ChangedBy) -> Iterator[Transaction]:
        """Writes are committed when the block ends, and not at all if it raises."""
        transaction = Transaction(self)
        yield transaction
        for name, changed in transaction.items():
            table = self.table(name)
            for key in changed.touched():
                self._record(change := RowChange(name, key, table.get(key), changed.get(key), by))
                self.on_write(change, key in changed.generated)
            for key in changed.removed:
                table.remove(key)
            for key, row in (changed.replaced | changed.added).items():
                table.put(key, row)
            table.next_number = changed.next_number

    def _record(self, change: RowChange) -> None:
        if same(change.before, change.after):
            return
        self.writes += 1
        history = self._history.setdefault((change.table, change.key), [])
        if history and history[-1].by == change.by:
            change = RowChange(change.table, change.key, history.pop().before, change.after, change.by)
        if not same(change.before, change.after):
            history.append(change)

    def agent_changes(self) -> list[RowChange]:
        """What the agent changed and did not put back, even if an event has since overwritten it."""
        return [change for history in self._history.values() for change in history if change.by == "agent"]

    def changes(self) -> tuple[RowChange, ...]:
        """Each row that ends otherwise than it began. It is the agent's if the agent had any part in it."""
        found = []
        for (table, key), history in self._history.items():
            if history and not same(history[0].before, history[-1].after):
                by: ChangedBy = "agent" if any(change.by == "agent" for change in history) else "event"
                found.append(RowChange(table, key, copied(history[0].before), copied(history[-1].after), by))
        return tuple(found)
