"""Whether the agent stated the value of an argument, in any of the ways that a person would."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from msgspec import Struct

from evalctl.domain.episode import Episode
from evalctl.domain.events import LoggedCall
from evalctl.domain.spec.tools import Param
from evalctl.domain.speech.dates import dates_in
from evalctl.domain.speech.folding import fold, words_of
from evalctl.domain.speech.mentions import Passage
from evalctl.domain.speech.numbers import amounts_of_money, exact_numbers, national_numbers, percentages
from evalctl.domain.speech.spellings import TextIndex, joined
from evalctl.domain.speech_rules.units import Units
from evalctl.domain.tools.params import as_number
from evalctl.domain.validation.names import find_param
from evalctl.domain.world.tables import Layer
from evalctl.domain.world.values import MISSING, as_text, is_number, leaves, lookup, shown

_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}.*)?")
_CLOCK_TIME = re.compile(r"(?<![0-9:])([0-9]{1,2})(?::([0-5][0-9]))?(?: ?([ap])\.?m\b|(?(2)|(?!)))")
_PHONE = re.compile(r"\+?[0-9 ().-]{7,}")


def words_of_name(name: str) -> list[str]:
    """`cancel_order` and `cancelOrder` give "cancel" and "order"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", name)]


class Statement:
    """All that the agent said in one turn."""

    def __init__(self, text: str, today: date | None) -> None:
        self.text, self._today = text, today
        self.passage = Passage(text, today)

    @cached_property
    def money(self) -> set[Decimal]:
        return {amount for _, readings in amounts_of_money(self.passage.in_digits) for amount in readings}

    @cached_property
    def numbers(self) -> set[Decimal]:
        text = self.passage.in_digits
        return {number.copy_abs() for number in exact_numbers(text) | percentages(text)} | self.money

    @cached_property
    def times(self) -> set[tuple[int, int]]:
        found = set()
        for hour, minute, half in _CLOCK_TIME.findall(re.sub(r"\bnoon\b", "12 pm", self.passage.in_digits)):
            shifts = {"a": [0], "p": [12]}.get(half, [0, 12])
            found |= {(int(hour) % 12 + shift, int(minute or 0)) for shift in shifts}
        return found

    def dates(self, near: date) -> set[date]:
        found = dates_in(self.passage.in_digits, near)
        for days, word in enumerate(("today", "tomorrow")):
            if self._today is not None and word in self.passage.words:
                found.add(self._today + timedelta(days))
        return found

    def says(self, text: str) -> bool:
        return any(TextIndex([joined(text)]).among(self.passage.words))

    def names_tool(self, tool: str) -> bool:
        return any(word.rstrip("es") in self.passage.text for word in words_of_name(tool))


class Term(Struct, frozen=True):
    """One value of an argument.

    `amounts` are what it stands for as a number, `choices` are its enum, and `tables` have it as a key.
    """

    name: str
    value: Any
    amounts: set[Decimal]
    choices: tuple[Any, ...]
    tables: list[Layer]

    def is_in(self, statement: Statement) -> bool:
        if self.amounts & statement.numbers:
            return True
        if not isinstance(self.value, str):
            return False
        if (moment := self._moment) is not None:
            clock = (moment.hour, moment.minute)
            has_time = clock == (0, 0) or clock in statement.times
            return has_time and moment.date() in statement.dates(moment.date())
        if _PHONE.fullmatch(self.value) and national_numbers(self.value) & statement.passage.digit_strings:
            return True
        return statement.says(self.value)

    def has_rival_in(self, statement: Statement) -> bool:
        """Whether the statement, which lacks this value, has another that it could be taken for."""
        if self.choices:
            return any(isinstance(choice, str) and statement.says(choice) for choice in self.choices)
        if self.tables and isinstance(self.value, str):
            words = re.findall(r"#?\w(?:[\w.@-]*\w)?", statement.text)
            return any(table.get(word) is not None for table in self.tables for word in words)
        if is_number(self.value):
            return bool(statement.money)
        if (moment := self._moment) is not None:
            return bool(statement.dates(moment.date()) or statement.times)
        shapes = [_shape(word) for word in words_of(fold(self.value))]
        said = " ".join(map(_shape, statement.passage.words))
        return "0" in "".join(shapes) and f" {' '.join(shapes)} " in f" {said} "

    @property
    def _moment(self) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(self.value) if _ISO_TIME.fullmatch(self.value) else None
        return None

    def __str__(self) -> str:
        return f"{self.name}={shown(self.value)}"


def _shape(word: str) -> str:
    """Two ids are alike if they differ only in their parts that have digits, and those are as long."""
    return word if word.isalpha() else "0" * len(word)


def terms_of(episode: Episode, call: LoggedCall, names: Sequence[str]) -> Iterator[Term]:
    """The texts and numbers in some arguments of a call. One that was not passed has none."""
    units, params = Units(episode), episode.compiled.tools[call.tool].params
    tables: list[Layer] = [episode.world.table(name).start for name in episode.compiled.seed]
    for name in names:
        param = find_param(params, name)
        choices = param.enum or () if isinstance(param, Param) else ()
        for _, value in leaves(lookup(call.args, name)):
            if is_number(value) or (isinstance(value, str) and joined(value)):
                number = as_number(value)
                amounts = set() if number is MISSING else units.of_argument(call.tool, name, number)
                keyed = [table for table in tables if table.get(as_text(value)) is not None]
                yield Term(name, value, amounts, choices, keyed)
