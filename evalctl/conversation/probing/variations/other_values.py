"""The other values that a field with no order could have."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from evalctl.conversation.probing.variations.scales import ROWS_READ
from evalctl.domain.episode import Episode
from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tools import is_computed
from evalctl.domain.world.values import MISSING, as_json, as_text, equal, leaves, lookup, same

_MOST_CATEGORIES = 8


class Alternative(Struct, frozen=True):
    """A value for a field, first in `fields`, with those that the tools write together with it.

    A category is a value that several rows share, such as a status, and not one such as a PIN.
    """

    fields: Row
    is_category: bool = False
    is_invented: bool = False


def other_values(
    episode: Episode, table: str, row: Row, field: str, call: LoggedCall, named: list[str]
) -> list[list[Alternative]]:
    """In groups, the truest first: the domain's own values, an invented one, and those that are `named`.

    The last are tried only if an invented value breaks nothing, and so only where a rule singles one out.
    """
    present = lookup(row, field)
    if isinstance(present, bool):
        return [[Alternative({field: not present}, is_category=True)]]
    known = [list(_known(episode, table, row, field, call))]
    if not isinstance(present, str):
        return known
    return [
        *known,
        [Alternative({field: _unlike(present)}, is_invented=True)],
        [Alternative({field: text}, is_category=True) for text in named],
    ]


def _known(episode: Episode, table: str, row: Row, field: str, call: LoggedCall) -> Iterator[Alternative]:
    """Values from other rows. None is the caller's own, so that it is someone else who has the thing."""
    spec = episode.compiled.spec
    ops = [op for tool in spec.tools for op in tool.ops if op.written_table == table]
    written = [fields for op in ops if (fields := op.set or op.values) and not is_computed(fields)]
    together = [name for op in ops if op.set and field in op.set for name in op.set]
    donors = [each for _, each in islice(episode.world.table(table).start.items(), ROWS_READ)]
    column = [as_json(value) for donor in donors if (value := lookup(donor, field)) is not MISSING]
    is_category = len(set(column)) <= max(len(column) // 2, 2) and not _names_a_row(episode, donors, field)
    donors += [episode.scope.value(each) for task in spec.tasks for each in task.given.rows.get(table, ())]
    donors += [{name: value for name, value in each.items() if "$" not in as_json(value)} for each in written]
    own, found = [value for _, value in leaves(call.args)], dict[str, Row]()
    for donor in donors:
        if (value := lookup(donor, field)) is MISSING or same(value, lookup(row, field)):
            continue
        fields = {field: value}
        if _go_together(donors, field, together):
            fields |= {name: donor[name] for name in together if name in donor}
        if value is not None and not any(equal(mine, new) for mine in own for new in fields.values()):
            found.setdefault(as_json(value), fields)
    most = _MOST_CATEGORIES if is_category else 1
    return (Alternative(fields, is_category) for fields in islice(found.values(), most))


def _go_together(donors: list[Row], field: str, together: list[str]) -> bool:
    """As a status and its holder do: some other field of the same write is empty in some rows."""
    return any(
        any(donor.get(name) is None for donor in donors if field in donor)
        for name in together
        if name != field
    )


def _names_a_row(episode: Episode, donors: list[Row], field: str) -> bool:
    keys = [as_text(value) for donor in donors if (value := lookup(donor, field)) not in (None, MISSING)]
    return any(episode.world.table(name).start.get(key) for key in keys[:1] for name in episode.world.seed)


def _unlike(text: str) -> str:
    """A code keeps its shape."""
    if any(map(str.isdigit, text)):
        return text.translate(str.maketrans("0123456789", "1234567890"))
    return "suspended" if text == "inactive" else "inactive"
