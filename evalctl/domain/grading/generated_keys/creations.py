"""The rows that an episode wrote, and which of them got a key that the agent did not choose."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import as_text, leaves
from evalctl.domain.writes import RowId, WriteLog

_LONGEST_KEY_SEARCHED = 80


class Creation(Struct, frozen=True):
    """How a row with a generated key came to be. `also_wrote` are all the rows that the same call wrote.

    `call` is the tool and its arguments, if the tool worked the key out itself. Such a key may hang on
    them. It is None for a key that evalctl numbered.
    """

    call: list[Any] | None
    also_wrote: set[RowId]


class WrittenRows(Struct, frozen=True):
    """Each row that an episode wrote, as it began and as it ended.

    `created` is in the order of creation. `incidental` rows were written only by always-allowed tools.
    """

    before: dict[RowId, Row | None]
    after: dict[RowId, Row | None]
    created: dict[RowId, Creation]
    incidental: set[RowId]


def written_rows(log: WriteLog, calls: Iterable[LoggedCall]) -> WrittenRows:
    """`calls` are all of the episode's, in order."""
    first_passed: dict[str, int] = {}
    for call in calls:
        for _, value in leaves(call.args):
            first_passed.setdefault(as_text(value).casefold(), call.event)
    rows = WrittenRows({}, {}, {}, set())
    written_by: dict[int, set[RowId]] = {}
    for row, writes in log.by_row.items():
        first = writes[0]
        rows.before[row], rows.after[row] = first.change.before, writes[-1].change.after
        if all(map(log.is_allowed, writes)):
            rows.incidental.add(row)
        for write in writes:
            if write.call is not None:
                written_by.setdefault(write.call.event, set()).add(row)
        if first.change.before is not None or first.call is None:
            continue
        if first.key_is_generated:
            rows.created[row] = Creation(None, written_by[first.call.event])
        elif first.change.by == "agent" and not _was_chosen(first.change.key, first.call.event, first_passed):
            rows.created[row] = Creation([first.call.tool, first.call.args], written_by[first.call.event])
    return rows


def _was_chosen(key: str, event: int, first_passed: Mapping[str, int]) -> bool:
    """Whether the agent had passed the key by then, or text that is in it, as `ann` is in `ann-address`."""
    whole, size = key.casefold(), min(len(key), _LONGEST_KEY_SEARCHED)
    pieces = (whole[start:stop] for start in range(size) for stop in range(start + 2, size + 1))
    candidates = (whole, *(piece for piece in pieces if not piece.isdigit()))
    return any(first_passed.get(text, event + 1) <= event for text in candidates)
