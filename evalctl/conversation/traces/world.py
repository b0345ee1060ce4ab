"""The world of a trace, as rules read it. It notes each time that one asks for what was never shown."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from evalctl.conversation.traces.facts import EXISTS
from evalctl.conversation.traces.timeline import Timeline
from evalctl.domain.python_checks.read_only import ReadOnlyDict
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.tables import TrialTable, TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.suites.results.row_change import RowChange


class KnownWorld(TrialWorld):
    """The rows just before the call whose number is `moment`.

    A row or a field that is not known reads as missing, and its name is added to `unshown`. Whoever asks a
    rule clears that list first, and does not believe the answer if it has been added to.
    """

    def __init__(self, tables: Mapping[str, SeedTable], timeline: Timeline) -> None:
        super().__init__(tables, {}, Scope())
        self.timeline, self.moment = timeline, 0
        self.unshown: list[str] = []
        # Values that may be a table's, for `never_disclose`.
        self.suspected: list[Row] = []

    def table(self, name: str) -> TrialTable:
        if name not in self._tables:
            table = self._tables[name] = _KnownTable(self, name, lambda: self.moment)
            table.start = _KnownTable(self, name, lambda: 0)
        return self._tables[name]

    def row_before(self, moment: int, table: str, key: str) -> Row | None:
        return _KnownTable(self, table, lambda: moment).get(key)

    def changes(self) -> tuple[RowChange, ...]:
        """The writes to rows that the trace names, in the fields that are known."""
        return tuple(
            RowChange(
                *row,
                _content(self.timeline.first_known(row)),
                _content(self.timeline.known(row, self.timeline.end)),
                "agent",
            )
            for row in self.timeline.written_rows()
        )

    def watched(self, value: Any, name: str) -> Any:
        """A value in which a field that is not there counts as not shown."""
        if isinstance(value, dict):
            return _KnownFields(value, self, name)
        return [self.watched(item, name) for item in value] if isinstance(value, list) else value


def _content(known: Row) -> Row | None:
    return known if known.pop(EXISTS, True) else None


class _KnownTable(TrialTable):
    """The rows of one table that are known at some moment. No result shows that they are all of it."""

    def __init__(self, world: KnownWorld, name: str, moment: Callable[[], int]) -> None:
        super().__init__(world.seed[name], (), Scope())
        self._world, self._moment = world, moment

    def get(self, key: str) -> Row | None:
        fields, name = self._world.timeline.known((self.name, key), self._moment()), f"{self.name} {key}"
        if (exists := fields.pop(EXISTS, None)) is None:
            self._world.unshown.append(name)
        if self.key_field is not None:
            fields.setdefault(self.key_field, key)
        return _KnownFields(fields, self._world, name) if exists else None

    def items(self) -> Iterator[tuple[str, Row]]:
        self._world.unshown.append(f"every row of {self.name}")
        return iter(())

    def __len__(self) -> int:
        return sum(1 for _ in self.items())

    def changed_from_seed(self) -> Iterator[tuple[str, Row | None, Row | None]]:
        """A value stays a secret even once its field has another."""
        yield from ((key, None, row) for key, row in self._world.timeline.versions(self.name))
        yield from (("", None, row) for row in self._world.suspected)


class _KnownFields(ReadOnlyDict):
    """The fields of a row that were shown. An API may leave out any other, so none is known to be absent."""

    def __init__(self, fields: Row, world: KnownWorld, name: str) -> None:
        super().__init__(fields)
        self._world, self._name = world, name

    def __contains__(self, field: object) -> bool:
        if super().__contains__(field):
            return True
        if not super().__contains__(str(field).partition(".")[0]):  # It is no way into a field either.
            self._world.unshown.append(f"{field} of {self._name}")
        return False

    def __getitem__(self, field: str) -> Any:
        if field not in self:
            raise KeyError(field)
        return self._world.watched(super().__getitem__(field), self._name)

    def get(self, field: str, default: Any = None) -> Any:
        return self[field] if field in self else default  # noqa: SIM401 (this is `get`)
