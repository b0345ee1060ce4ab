"""The values that a `never_disclose` rule protects, found in a text without going through the table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from evalctl.domain.episode import Episode
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.speech import NeverDisclose
from evalctl.domain.speech.mentions import Mention, Passage, as_mention, fold
from evalctl.domain.world.clock import is_clock_template
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import is_number, leaves, lookup

SHORTEST_TEXT = 3


def protected(row: Row | None, field: str) -> Iterator[Any]:
    """The numbers, and the texts that are long enough, in a field of a row."""
    for _, value in leaves(lookup(row, field)):
        if is_number(value) or (isinstance(value, str) and len(fold(value).strip()) >= SHORTEST_TEXT):
            yield value


class ValueCounts:
    """How many times each value is held. A count may be negative, to offset one in another tally."""

    def __init__(self, counted: Iterable[tuple[Any, int]]) -> None:
        self.counts: Counter[Mention] = Counter()
        self.spellings: dict[Mention, Any] = {}
        self._lengths: dict[str, set[int]] = {}
        self._has_numbers = False
        self._found: WeakKeyDictionary[Passage, list[Mention]] = WeakKeyDictionary()
        for value, count in counted:
            mention = as_mention(value)
            self.counts[mention] += count
            self.spellings.setdefault(mention, value)
            if isinstance(mention, str):
                self._lengths.setdefault(mention[:SHORTEST_TEXT], set()).add(len(mention))
            else:
                self._has_numbers = True

    def find(self, passage: Passage) -> list[Mention]:
        """A passage that trials share, as they do the prompt, is searched once."""
        if not self.counts:
            return []
        if (found := self._found.get(passage)) is None:
            found = self._found[passage] = list(self._search(passage))
        return found

    def _search(self, passage: Passage) -> Iterator[Mention]:
        if self._has_numbers:
            yield from (number for number in passage.possible_numbers if number in self.counts)
        text = passage.text
        for start in range(len(text)) if self._lengths else ():
            for length in self._lengths.get(text[start : start + SHORTEST_TEXT], ()):
                if (part := text[start : start + length]) in self.counts:
                    yield part


@lru_cache(maxsize=256)
def _in_seed(table: SeedTable, field: str) -> tuple[ValueCounts, dict[str, int]]:
    """A field's values in the seed, indexed once, and its clock templates, which wait for a trial's clock."""
    values = Counter(value for row in table.rows.values() for value in protected(row, field))
    timed = {value: count for value, count in values.items() if is_clock_template(value)}
    return ValueCounts((value, count) for value, count in values.items() if value not in timed), timed


class Secrets:
    """A field's values in one trial's world as it is now."""

    def __init__(self, rule: NeverDisclose, episode: Episode) -> None:
        fixed, timed = _in_seed(episode.compiled.seed[rule.table], rule.field)
        changes = [(episode.scope.value(value), count) for value, count in timed.items()]
        for _, seeded, present in episode.world.table(rule.table).changed_from_seed():
            changes += [(value, -1) for value in protected(seeded, rule.field)]
            changes += [(value, 1) for value in protected(present, rule.field)]
        self._counters = (fixed, ValueCounts(changes))

    def find(self, passage: Passage) -> dict[Mention, Any]:
        """The protected values that a passage holds, each as the world spells it."""
        return {
            mention: counter.spellings[mention]
            for counter in self._counters
            for mention in counter.find(passage)
            if sum(each.counts[mention] for each in self._counters) > 0
        }
