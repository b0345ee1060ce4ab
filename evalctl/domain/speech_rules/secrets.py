"""The values that a `never_disclose` rule protects, found in a text without going through the table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from evalctl.domain.episode import Episode
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.speech import NeverDisclose
from evalctl.domain.speech.folding import fold
from evalctl.domain.speech.mentions import Mention, Passage, as_mention
from evalctl.domain.speech.spellings import SHORTEST_TEXT, Spelling, ValueIndex
from evalctl.domain.world.clock import is_clock_template
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import is_number, leaves, lookup, same


def protected(row: Row | None, field: str) -> Iterator[Any]:
    """The numbers, and the texts that are long enough, in a field of a row."""
    for _, value in leaves(lookup(row, field)):
        if is_number(value) or (isinstance(value, str) and len(fold(value).strip()) >= SHORTEST_TEXT):
            yield value


def _differs(one: Row | None, other: Row | None, field: str) -> bool:
    return not same(lookup(one, field), lookup(other, field))


class ValueCounts:
    """How many times each value is held. A count may be negative, to offset one in another tally."""

    def __init__(self, counted: Iterable[tuple[Any, int]]) -> None:
        self.counts: Counter[Mention] = Counter()
        self.values: dict[Mention, Any] = {}
        for value, count in counted:
            mention = as_mention(value)
            self.counts[mention] += count
            self.values.setdefault(mention, value)
        self._index = ValueIndex(self.values)
        self._found: WeakKeyDictionary[Passage, dict[Mention, set[Spelling]]] = WeakKeyDictionary()

    def find(self, passage: Passage) -> dict[Mention, set[Spelling]]:
        """A passage that trials share, as they do the prompt, is searched once."""
        if not self.counts:
            return {}
        if (found := self._found.get(passage)) is None:
            found = self._found[passage] = self._index.find(passage)
        return found


@lru_cache(maxsize=256)
def _in_seed(table: SeedTable, field: str) -> tuple[ValueCounts, dict[str, int]]:
    """A field's values in the seed, indexed once, and its clock templates, which wait for a trial's clock."""
    values = Counter(value for row in table.rows.values() for value in protected(row, field))
    timed = {value: count for value, count in values.items() if is_clock_template(value)}
    return ValueCounts((value, count) for value, count in values.items() if value not in timed), timed


class Secrets:
    """Every value that a field has held in one trial."""

    def __init__(self, rule: NeverDisclose, episode: Episode) -> None:
        fixed, timed = _in_seed(episode.compiled.seed[rule.table], rule.field)
        changes = [(episode.scope.value(value), count) for value, count in timed.items()]
        for _, seeded, present in episode.world.table(rule.table).changed_from_seed():
            if _differs(seeded, present, rule.field):
                changes += [(value, -1) for value in protected(seeded, rule.field)]
                changes += [(value, 1) for value in protected(present, rule.field)]
        self._last_held: dict[Mention, int] = {}
        for (table, _), writes in episode.writes.by_row.items():
            for write in writes if table == rule.table else ():
                before, after = write.change.before, write.change.after
                for value in protected(before, rule.field) if _differs(before, after, rule.field) else ():
                    event = write.call.event if write.call else len(episode.events)
                    mention = as_mention(value)
                    self._last_held[mention] = max(event, self._last_held.get(mention, event))
                    changes.append((value, 0))
        self._counters = (fixed, ValueCounts(changes)) if changes else (fixed,)

    def held_until(self, mention: Mention) -> float | None:
        """The event that took a value out of the field: infinity if it is there, None if it never was."""
        is_held = sum(counter.counts[mention] for counter in self._counters) > 0
        return float("inf") if is_held else self._last_held.get(mention)

    def spellings(self, passage: Passage) -> dict[Mention, set[Spelling]]:
        """The protected values that a passage holds, each with how the passage spells it."""
        found = (each for counter in self._counters for each in counter.find(passage).items())
        return {mention: spelled for mention, spelled in found if self.held_until(mention) is not None}

    def find(self, passage: Passage) -> dict[Mention, Any]:
        """The protected values that a passage holds, each as the world spells it."""
        return {mention: self.value(mention) for mention in self.spellings(passage)}

    def value(self, mention: Mention) -> Any:
        return next(each.values[mention] for each in self._counters if mention in each.values)
