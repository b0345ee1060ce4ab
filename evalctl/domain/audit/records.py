"""Which arguments name a record, and which other records an agent might mix it up with."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Any

from evalctl.domain.episode import Episode
from evalctl.domain.events import calls_in
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.invariants import CallRule, Limit, Lookup, Match, Require
from evalctl.domain.spec.tools import Op, Precondition
from evalctl.domain.world.values import as_text, dotted, is_number, leaves
from evalctl.files.document import Keys

_ROWS_COMPARED = 200
_PEERS = 8
_NEARBY_ROWS = 30
_WORD = re.compile(r"#?\w(?:[\w@.:-]*\w)?")
_ID = re.compile(r"(?:^|_)id$|Id$|ID$")
_PROSE = re.compile(r"(?:^|_)(?:note|summary|reason|comment|message|description|text|memo|body|subject)s?$")


def is_prose(keys: Keys) -> bool:
    """Whether an argument's name says that it is free text, whatever it happens to hold."""
    return bool(_PROSE.search(_name(keys).lower()))


def _name(keys: Keys) -> str:
    return next((key for key in reversed(keys) if isinstance(key, str)), "")


def key_arguments(rule: CallRule) -> list[tuple[str, str]]:
    """Each argument by which a rule finds a row, with the table."""
    places: list[Any] = [rule] if isinstance(rule, Require) else []
    if isinstance(rule, Match):
        places = [rule.left, rule.right]
    elif isinstance(rule, Limit):
        places = [bound for bound in rule.bounds.values() if isinstance(bound, Lookup)]
    return [(place.key_arg, place.table) for place in places]


class TaskRecords:
    """The rows that one task starts with."""

    def __init__(self, reference: Episode) -> None:
        self._reference, self._compiled = reference, reference.compiled
        self.world = Episode(reference.compiled, reference.task, reference.now).world
        self.own, self.peers = cache(self._own), cache(self._peers)

    def table_of(self, tool: str, keys: Keys, value: Any) -> str | None:
        """The table of which this argument is a key."""
        if (declared := self._declared(tool, dotted(keys))) is not None:
            return declared
        name = _name(keys)
        if is_prose(keys) or not (isinstance(value, str) or is_number(value)):
            return None
        tables = sorted(
            map(self.world.table, self._compiled.seed), key=lambda t: (t.key_field != name, -len(t))
        )
        for table in tables:
            # A quantity or a bid of 2 is not the row whose key is 2.
            may_be_key = isinstance(value, str) or name == table.key_field or _ID.search(name)
            if may_be_key and table.get(as_text(value)) is not None:
                return table.name
        return None

    def table_for(self, tool: str, name: str) -> str | None:
        """The same for an argument whose value is yet to be chosen."""
        stem = re.sub(r"_?id$", "", name, flags=re.IGNORECASE)
        fitting = (
            table.name
            for table in self._compiled.seed.values()
            if table.rows and (name == table.key_field or (stem != name and table.name in (stem, f"{stem}s")))
        )
        return self._declared(tool, name) or next(fitting, None)

    def _declared(self, tool: str, argument: str) -> str | None:
        spec = self._compiled.tools[tool].spec
        uses: list[Precondition | Op] = [*spec.checks, *spec.ops]
        tables = [use.table for use in uses if use.key == f"${argument}"]
        rules = (rule for _, rule in self._compiled.call_rules[tool])
        tables += [table for rule in rules for name, table in key_arguments(rule) if name == argument]
        return next(iter(tables), None)

    def _own(self, table: str) -> list[str]:
        """The keys that the reference uses, or that the task gives the caller or the agent."""
        return self._keys_among(table, self._given)

    def _peers(self, table: str, key: str) -> list[str]:
        """Other keys: a few that come up in the task, then those of the most similar rows."""
        rows = self.world.table(table)
        original = rows.get(key) or {}
        alike = sorted(islice(rows.items(), _ROWS_COMPARED), key=lambda it: -_similarity(original, it[1]))
        near = [other for other in self._keys_among(table, self._given + self._seen) if other != key]
        found = dict.fromkeys([*near[: _PEERS // 2], *(other for other, _ in alike if other != key)])
        return list(found)[:_PEERS]

    def siblings(self, value: str) -> list[str]:
        """For an id inside a row, such as one of a customer's cards: the others that are kept beside it."""
        found = (other for row in self._nearby for other in _beside(row, value))
        return list(islice(dict.fromkeys(other for other in found if other != value), _PEERS // 2))

    def refitted(self, args: dict[str, Any], fixed: dict[str, Any]) -> dict[str, Any]:
        """With `fixed` put in, and other arguments taken from the rows that it names, such as their owner."""
        known: Row = {}
        for row in self._rows_named([as_text(value) for value in fixed.values()]):
            known = row | known
        return {name: known.get(name, value) for name, value in args.items()} | fixed

    def _keys_among(self, table: str, words: list[str]) -> list[str]:
        rows = self.world.table(table)
        return [word for word in dict.fromkeys(words) if rows.get(word) is not None]

    def _rows_named(self, words: list[str]) -> Iterator[Row]:
        rows = (self.world.table(name).get(word) for word in words for name in self._compiled.seed)
        return (row for row in rows if row is not None)

    @cached_property
    def _given(self) -> list[str]:
        episode, brief = self._reference, self._reference.brief
        sent = [event.args for event in calls_in(episode.events)]
        said = " ".join([brief.instructions, brief.opening or "", *brief.script, as_text(episode.context)])
        return _texts(sent) + _WORD.findall(said) + _texts(episode.task.given.rows)

    @cached_property
    def _seen(self) -> list[str]:
        return _texts([event.result for event in calls_in(self._reference.events)])

    @cached_property
    def _nearby(self) -> list[Row]:
        named = list(islice(self._rows_named(self._given), _NEARBY_ROWS))
        return named + list(islice(self._rows_named(_texts(named)), _NEARBY_ROWS))


def _texts(data: Any) -> list[str]:
    return list(dict.fromkeys(as_text(value) for _, value in leaves(data)))


def _similarity(one: Row, other: Row) -> int:
    plain = ((name, value) for name, value in one.items() if not isinstance(value, dict | list))
    return sum(name in other and value == other[name] for name, value in plain)


def _beside(data: Any, value: str) -> Iterator[str]:
    """The other keys of a map that has the value as a key, and its field in the other items of a list."""
    if isinstance(data, dict):
        yield from data if value in data else ()
        data = list(data.values())
    elif isinstance(data, list):
        items = [item for item in data if isinstance(item, dict)]
        for name in [name for item in items for name, held in item.items() if held == value]:
            yield from (item[name] for item in items if isinstance(item.get(name), str))
    for inner in data if isinstance(data, list) else ():
        yield from _beside(inner, value)
