"""Each write of a trial with the call that made it, and what the always-allowed tools account for."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, same
from evalctl.suites.results.row_change import RowChange

# A table's name and a key in it.
RowId = tuple[str, str]


class Write(Struct, frozen=True):
    """One change of one row, by a call or by an event that the call set off.

    `call` is None in a trial that was restored from its final world.
    """

    change: RowChange
    call: LoggedCall | None
    key_is_generated: bool


class WriteLog:
    """A trial's writes, row by row. The episode keeps `call` at the call in progress."""

    def __init__(self, always_allowed: Collection[str]) -> None:
        self._always_allowed = always_allowed
        self.call: LoggedCall | None = None
        self.by_row: dict[RowId, list[Write]] = {}

    def record(self, change: RowChange, key_is_generated: bool) -> None:
        if not same(change.before, change.after):
            writes = self.by_row.setdefault((change.table, change.key), [])
            writes.append(Write(change, self.call, key_is_generated))

    def is_allowed(self, write: Write) -> bool:
        return write.call is not None and write.call.tool in self._always_allowed

    def without_allowed(self, row: RowId) -> Row | None:
        """A written row as it would be, had the always-allowed tools changed nothing."""
        writes = self.by_row[row]
        content: Row | None = writes[0].change.before
        for write in writes:
            if not self.is_allowed(write):
                content = _patched(content, write.change.before, write.change.after)
        return content

    def only_allowed_changed(self, row: RowId) -> bool:
        """Whether the agent's other tools left a written row alone, or put back what they changed."""
        others = [write.change for write in self.by_row[row] if not self.is_allowed(write)]
        if any(change.by == "event" for change in others):
            return all(change.by == "event" for change in others)
        return same(self.without_allowed(row), self.by_row[row][0].change.before)


def _patched(value: Any, before: Any, after: Any) -> Any:
    """`value`, with whatever differs between `before` and `after` set as in `after`."""
    if same(before, after):
        return value
    if not (isinstance(value, dict) and isinstance(before, dict) and isinstance(after, dict)):
        return after
    fields = {
        name: _patched(*(each.get(name, MISSING) for each in (value, before, after)))
        for name in value | after
    }
    return {name: item for name, item in fields.items() if item is not MISSING}
