"""Finds the personal details in a trace: by the names of fields, by shape, and by what leads up to them."""

import re
from collections.abc import Iterable
from datetime import date
from itertools import takewhile
from typing import Any

from evalctl.conversation.traces.answers import parsed
from evalctl.domain.world.values import as_text, is_number, leaves, maps
from evalctl.drafting.traces.fields import field_at, field_kind, is_about_a_person, names_a_person
from evalctl.drafting.traces.spoken import STREET, digits_in, find_dates, with_digits
from evalctl.drafting.transcripts.numbers import find_numbers
from evalctl.drafting.transcripts.scrubbing import find_emails

_WORD = r"[^\W\d_][^\W\d_'-]*(?:['-][^\W\d_]+)?"
_FULL_NAME = re.compile(rf"{_WORD}(?: {_WORD}){{1,3}}")
# What follows "my name is" or a name, and is no part of one.
_NO_NAME = re.compile(
    "(?i)i|i'[a-z]+|an?|the|my|it|it's|is|not|on|in|at|of|from|with|under|and|but|so|um|uh|also|still|already"
    "|actually|calling|listed|missing|wrong|incorrect|different|(?:mis)?spel(?:led|t)"
    "|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)
_INTRODUCTION = re.compile(
    rf"(?i:\b(?:(?P<sure>my (?:first |last |full )?name(?: is|'s)|mr\.?|mrs\.?|ms\.?)"
    rf"|i am|i'm|this is|it's)) (?=(?P<name>{_WORD}(?: {_WORD}){{0,2}}))"
)
_STATED_CODE = re.compile(
    r"(?i)\b(?:pin|zip|postal code|postcode|access code|passcode|ssn|social security"
    r"|ending in|(?:card|number|account) ends in|last four)\b[^\d.?!]{0,20}(\d+(?:[ -]\d+)*)"
)
_BIRTH = re.compile(r"(?i)\b(?:born|birth|birthday|dob)\b")
_BIRTH_REACH = 60
_SHORTEST_CODE = 4


def embedded(text: str) -> dict[str, Any] | list[Any] | None:
    """The data that a text holds, as a tool's result does, and often a field inside it."""
    value = parsed(text)
    return value if isinstance(value, dict | list) else None


class PersonalDetails:
    """The details of one conversation, each kind in the order in which they were found.

    `emails` has the spellings of each address. `numbers` has the kind of each string of digits, and `codes`
    are the values that mix letters with digits. `births` leads from each reading of a date, such as 3/4/85,
    to the first one. `is_common` picks the words that the domain itself uses.
    """

    def __init__(self, data: Iterable[Any], vocabulary: set[str]) -> None:
        self.emails: dict[str, set[str]] = {}
        self.numbers: dict[str, str] = {}
        self.names: dict[str, None] = {}
        self.births: dict[date, date] = {}
        self.streets: dict[str, None] = {}
        self.codes: dict[str, None] = {}
        self._vocabulary = vocabulary
        for text in self._read_data(list(data)):
            self._read_text(text)

    def is_common(self, word: str) -> bool:
        return word.lower() in self._vocabulary

    def forget(self, values: set[str]) -> None:
        """Leave out the details that are among these values, which are in lower case."""
        digits = {re.sub(r"\D", "", value) for value in values}
        self.emails = {address: said for address, said in self.emails.items() if address not in values}
        self.numbers = {number: kind for number, kind in self.numbers.items() if number not in digits}
        fixed = {born for day, born in self.births.items() if day.isoformat() in values}
        self.births = {day: born for day, born in self.births.items() if born not in fixed}
        for texts in (self.names, self.streets, self.codes):
            for text in [
                text for text in texts if text.lower() in values or values >= {*text.lower().split()}
            ]:
                del texts[text]

    def _read_data(self, data: Any) -> list[str]:
        """Gives the texts, which are read after all the fields, since a field tells more surely."""
        for keys, fields in maps(data):
            self._read_fields(fields, field_at(keys))
        texts: list[str] = []
        for keys, leaf in leaves(data):
            if isinstance(leaf, str):
                inner = embedded(leaf)
                texts += [leaf] if inner is None else self._read_data({field_at(keys): inner})
        return texts

    def _read_fields(self, fields: dict[str, Any], parent: str) -> None:
        is_person = is_about_a_person(fields, parent)
        for name, value in fields.items():
            if re.search("[@0-9]", name):
                self._read_text(name)
            is_name = is_person and re.fullmatch("(?i)(display_?)?name", name)
            kind = "name" if is_name else field_kind(name, parent)
            for each in value if isinstance(value, list) else [value]:
                if not (isinstance(each, str) or is_number(each)) or not (text := as_text(each).strip()):
                    continue
                if kind:
                    self._add(kind, text)
                elif text.istitle() and _FULL_NAME.fullmatch(text) and names_a_person(name):
                    self._add("name", text)

    def _add(self, kind: str, text: str) -> None:
        if "@" in text or embedded(text) is not None:
            return
        if kind == "name":
            self.names[text] = None
        elif kind == "born":
            self._add_birth(text)
        elif kind == "street":
            self.streets |= {text: None} if " " in text else {}
        elif (
            kind != "username"
            and re.fullmatch(r"\D*\d[\d ().-]*", text)
            and len(digits := digits_in(text)) >= _SHORTEST_CODE
        ):
            self.numbers.setdefault(digits, kind)
        elif kind != "phone" and len(text) >= _SHORTEST_CODE and not self.is_common(text):
            self.codes[text] = None

    def _add_birth(self, text: str) -> None:
        for _, _, readings in find_dates(text)[:1]:
            if readings.isdisjoint(self.births):
                self.births |= dict.fromkeys(sorted(readings), min(readings))

    def _read_text(self, text: str) -> None:
        for spelling, address in find_emails(text):
            self.emails.setdefault(address, set()).add(spelling)
        written = with_digits(text)
        for found in find_numbers(written):
            self.numbers.setdefault(digits_in(written[found.start : found.end]), found.kind)
        for code in _STATED_CODE.findall(written):
            self._add("code", code)
        for cue in _BIRTH.finditer(text):
            self._add_birth(text[cue.end() : cue.end() + _BIRTH_REACH])
        self.streets |= dict.fromkeys(street[0] for street in STREET.finditer(text))
        for said in _INTRODUCTION.finditer(text):
            self._read_introduction(said["name"].split(), said["sure"] or "")

    def _read_introduction(self, words: list[str], sure_cue: str) -> None:
        """After "this is", only two capitalised words are taken for a person. Three are often a firm.

        After "my name is", a name may also be a common word, or in lower case, as a transcriber writes it.
        """
        words = list(takewhile(lambda word: not _NO_NAME.fullmatch(word), words))
        name = list(takewhile(lambda word: word[0].isupper() and word.isupper() == words[0].isupper(), words))
        if not name and "name" in sure_cue.lower():
            name = list(takewhile(lambda word: not self.is_common(word), words[:2]))
        if not sure_cue and (len(name) != 2 or any(word.isupper() or self.is_common(word) for word in name)):
            return
        if name:
            self.names[" ".join(name)] = None
