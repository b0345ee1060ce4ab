"""Finds generated keys wherever an episode's rows hold them, and spells the rows with other keys."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

from evalctl.domain.grading.generated_keys.creations import WrittenRows
from evalctl.domain.world.values import MISSING, as_text, is_number, same
from evalctl.domain.writes import RowId

# Gives the text that stands for a generated key.
Label = Callable[[RowId], str]
# Gives the place in a list of an item that names a created row.
Rank = Callable[[RowId, Any], Any]

_NOT_LETTERS = re.compile("[^a-z]")


class KeyMentions:
    """An episode's rows, in which the keys of the `movable` ones can be replaced.

    A key such as `refunds-2` is known wherever it stands. One that is a number, or that two tables share, is
    *ambiguous*. It is known only in its own key field, and in a field that is named after its table.
    """

    def __init__(
        self, rows: WrittenRows, movable: Collection[RowId], key_fields: Mapping[str, str | None]
    ) -> None:
        self.rows, self._key_fields = rows, key_fields
        self.order = {row: index for index, row in enumerate(rows.created) if row in movable}
        uses = Counter(key for _, key in self.order)
        self._distinct = {
            key: (table, key) for table, key in self.order if uses[key] == 1 and not key.isdigit()
        }
        self._ambiguous: dict[str, list[RowId]] = {}
        for row in self.order:
            if row[1] not in self._distinct:
                self._ambiguous.setdefault(row[1], []).append(row)
        self._pattern = _any_word(key for _, key in self.order)
        self._met: list[RowId] = []
        self._doubtful: set[RowId] = set()

    @cached_property
    def holders(self) -> dict[RowId, list[RowId]]:
        """For each movable row, the other rows that hold its key."""
        found: dict[RowId, list[RowId]] = {row: [] for row in self.order}
        for row in self.rows.after:
            self.spelled(row, lambda each: each[1], lambda *_: 0)
            for held in set(self._met) - {row}:
                found[held].append(row)
        return found

    @cached_property
    def linked(self) -> set[RowId]:
        """The rows that hold a movable row's key, or whose own is held."""
        return {each for row, holders in self.holders.items() if holders for each in (row, *holders)}

    def certain(self) -> set[RowId]:
        """The movable rows, less those whose ambiguous key also stands where it may or may not mean them."""
        return self.holders.keys() - self._doubtful

    def spelled(self, row: RowId, label: Label, rank: Rank) -> tuple[str, Any]:
        """A row's key and content with other keys in them. What was there at the start is left alone."""
        (table, key), before, after = row, self.rows.before[row], self.rows.after[row]
        key_field, self._met = self._key_fields[table], []
        if row in self.order:
            key = label(row)
        elif before is None:
            key = self._leaf(key, key_field or "", label)
        if after is None:
            return key, None
        content = {}
        for field, value in after.items():
            if before is not None and same(value, before.get(field, MISSING)):
                content[field] = value
            elif field == key_field and row in self.order and as_text(value) == row[1]:
                content[field] = _typed_like(value, key)
            else:
                content[field] = self._value(value, field, row, label, rank)
        return key, content

    def creating_call(self, row: RowId, label: Label) -> Any:
        return self._value(self.rows.created[row].call, "", None, label, lambda *_: 0)

    def _value(self, value: Any, field: str, holder: RowId | None, label: Label, rank: Rank) -> Any:
        if isinstance(value, dict):
            return {
                self._leaf(name, field, label): self._value(item, name, holder, label, rank)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return self._list(value, field, holder, label, rank)
        return self._leaf(value, field, label)

    def _list(
        self, value: list[Any], field: str, holder: RowId | None, label: Label, rank: Rank
    ) -> list[Any]:
        """Items that were added as their rows were created only record that order, so `rank` sets theirs."""
        items: list[Any] = []
        added_with: dict[int, RowId] = {}
        for index, item in enumerate(value):
            start = len(self._met)
            items.append(self._value(item, field, holder, label, rank))
            named = [row for row in self._met[start:] if holder in self.rows.created[row].also_wrote]
            if named:
                added_with[index] = max(named, key=self.order.__getitem__)
        orders = [self.order[row] for row in added_with.values()]
        if orders != sorted(orders):
            return items
        ranked = sorted(added_with, key=lambda index: rank(added_with[index], items[index]))
        moved = dict(zip(added_with, ranked, strict=True))
        return [items[moved.get(index, index)] for index in range(len(items))]

    def _leaf(self, value: Any, field: str, label: Label) -> Any:
        if not (isinstance(value, str) or is_number(value)):
            return value
        text = as_text(value)
        named = [row for row in self._ambiguous.get(text, ()) if _is_named_after(field, row[0])]
        if named:
            self._met.append(named[0])
            return _typed_like(value, label(named[0]))

        def replacement(found: re.Match[str]) -> str:
            if found[0] not in self._distinct:
                self._doubtful.update(self._ambiguous[found[0]])
                return found[0]
            self._met.append(self._distinct[found[0]])
            return label(self._met[-1])

        replaced = self._pattern.sub(replacement, text)
        return value if replaced == text else replaced


def _any_word(words: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<!\w)(?:{choices})(?!\w)")


def _is_named_after(field: str, table: str) -> bool:
    """As `order`, `order_id`, `orderIds` and `orders` are after `orders`."""
    name, plural = (_NOT_LETTERS.sub("", each.lower()) for each in (field, table))
    stems = {plural, plural.removesuffix("s"), plural.removesuffix("es"), re.sub("ies$", "y", plural)}
    return any(name == stem + ending for stem in stems for ending in ("", "id", "ids"))


def _typed_like(value: Any, key: str) -> Any:
    return int(key) if is_number(value) and key.isdecimal() else key
