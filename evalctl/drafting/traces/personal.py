"""Finds the personal details in a trace: by the names of fields, by shape, and by what leads up to them."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Any

from evalctl.domain.speech.dates import dates_of_value
from evalctl.domain.speech.folding import fold
from evalctl.domain.world.values import as_text, is_number, leaves, maps
from evalctl.drafting.traces.spoken import digits_in, find_dates, with_digits
from evalctl.drafting.transcripts.numbers import find_numbers
from evalctl.drafting.transcripts.scrubbing import find_emails

# Each is matched with a whole field's name, in snake case.
_FIELDS = {
    "phone": r"(.*_)?(phone|mobile|cell|tel|telephone|fax|msisdn)(_number)?|calling_from|caller_id|ani",
    "born": r"(.*_)?(born|dob|birthday|birth_?date|date_of_birth)",
    "name": r"(.*_)?((first|last|middle|given|family|full|maiden)_?name|surname)"
    r"|(customer|patient|caller|contact|passenger|guest|member|driver|user|holder|proxy)_name",
    "street": r"(.*_)?(street(_address)?|address(_?line)?_?[12]?|line_?[12])",
    "code": r"(.*_)?(zip(_?code)?|post(al)?_?code|pin|pass(word|code)|access_code|ssn|iban|last_?(4|four)"
    r"|(account|card|passport|license|licence|routing)_number|payout_account|bank_account|tax_id)",
}
# A map with one of these is about a person, so its `name` is one's.
_OF_A_PERSON = re.compile(r"born|dob|birth_?date|date_of_birth|e_?mail|phone(_number)?|mobile|address|ssn")
_WORD = r"[^\W\d_][^\W\d_'-]*(?:['-][^\W\d_]+)?"
_INTRODUCTION = re.compile(
    rf"(?i:\b(?:(?P<sure>my name is|my name's|mr\.?|mrs\.?|ms\.?)|i am|i'm|this is|it's)) "
    rf"(?=(?P<name>{_WORD}(?: {_WORD}){{0,2}}))"
)
_STATED_CODE = re.compile(
    r"(?i)\b(?:pin|zip|postal code|postcode|access code|passcode|ssn|social security|ending in|last four)\b"
    r"[^\d.?!]{0,20}(\d+(?:[ -]\d+)*)"
)
_BIRTH = re.compile(r"(?i)\b(?:born|birth|birthday|dob)\b")
_BIRTH_REACH = 60
_SHORTEST_CODE = 4


@lru_cache(maxsize=1024)
def field_kind(name: str) -> str | None:
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()
    return next((kind for kind, pattern in _FIELDS.items() if re.fullmatch(pattern, snake)), None)


class PersonalDetails:
    """The details of one conversation, each kind in the order in which they were found.

    `emails` has the spellings of each address. `numbers` has the kind of each string of digits, and `codes`
    are the values that mix letters with digits. `is_common` picks the words that the domain itself uses.
    """

    def __init__(self, data: Iterable[Any], vocabulary: set[str]) -> None:
        self.emails: dict[str, set[str]] = {}
        self.numbers: dict[str, str] = {}
        self.names: dict[str, None] = {}
        self.births: dict[date, None] = {}
        self.streets: dict[str, None] = {}
        self.codes: dict[str, None] = {}
        self._vocabulary, data = vocabulary, list(data)
        for _, fields in maps(data):
            self._read_fields(fields)
        for _, leaf in leaves(data):
            if isinstance(leaf, str):
                self._read_text(leaf)

    def is_common(self, word: str) -> bool:
        return word.lower() in self._vocabulary

    def forget(self, values: set[str]) -> None:
        """Leave out the details that are among these values, which are in lower case."""
        digits = {re.sub(r"\D", "", value) for value in values}
        self.emails = {address: said for address, said in self.emails.items() if address not in values}
        self.numbers = {number: kind for number, kind in self.numbers.items() if number not in digits}
        self.births = {born: None for born in self.births if born.isoformat() not in values}
        for texts in (self.names, self.streets, self.codes):
            for text in [
                text for text in texts if text.lower() in values or values >= {*text.lower().split()}
            ]:
                del texts[text]

    def has(self, field: str, value: Any) -> bool:
        """Whether a field's whole value is one of the details."""
        if not isinstance(value, str | int) or not (kind := "name" if field == "name" else field_kind(field)):
            return isinstance(value, str) and value.lower() in self.emails
        if kind == "born":
            return not self.births.keys().isdisjoint(dates_of_value(fold(as_text(value))))
        return value in self.names or re.sub(r"\D", "", as_text(value)) in self.numbers

    def _read_fields(self, fields: dict[str, Any]) -> None:
        is_person = any(_OF_A_PERSON.fullmatch(name.lower()) for name in fields)
        for name, value in fields.items():
            if "@" in name:
                self._read_text(name)
            kind = "name" if is_person and name.lower() == "name" else field_kind(name)
            for each in value if isinstance(value, list) else [value]:
                if kind and (isinstance(each, str) or is_number(each)) and (text := as_text(each).strip()):
                    self._add(kind, text)

    def _add(self, kind: str, text: str) -> None:
        if "@" in text:
            return
        if kind == "name":
            self.names[text] = None
        elif kind == "born":
            self.births |= dict.fromkeys(sorted(dates_of_value(fold(text))))
        elif kind == "street":
            self.streets |= {text: None} if " " in text else {}
        elif re.fullmatch(r"\D*\d[\d ().-]*", text) and len(digits := digits_in(text)) >= _SHORTEST_CODE:
            self.numbers.setdefault(digits, kind)
        elif kind == "code" and len(text) >= _SHORTEST_CODE and not self.is_common(text):
            self.codes[text] = None

    def _read_text(self, text: str) -> None:
        for spelling, address in find_emails(text):
            self.emails.setdefault(address, set()).add(spelling)
        written = with_digits(text)
        for found in find_numbers(written):
            self.numbers.setdefault(digits_in(written[found.start : found.end]), found.kind)
        for code in _STATED_CODE.findall(written):
            self._add("code", code)
        for cue in _BIRTH.finditer(text):
            for _, _, dates in find_dates(text[cue.end() : cue.end() + _BIRTH_REACH])[:1]:
                self.births |= {} if dates & self.births.keys() else {min(dates): None}
        for said in _INTRODUCTION.finditer(text):
            self._read_introduction(said["name"].split(), is_sure=bool(said["sure"]))

    def _read_introduction(self, words: list[str], *, is_sure: bool) -> None:
        """After "this is", only two capitalised words are taken for a person. Three are often a firm."""
        end = next(
            (at for at, word in enumerate(words) if not word.istitle() or self.is_common(word)), len(words)
        )
        if (is_sure and end) or (end == 2 and not any(word.istitle() for word in words[2:])):
            self.names[" ".join(words[:end])] = None
