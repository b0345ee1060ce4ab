"""Replaces the personal details of a trace with fictional ones, wherever and however each is said."""

import json
import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from itertools import count
from typing import Any
from urllib.parse import quote, unquote

from evalctl.domain.world.values import as_text
from evalctl.drafting.traces.fields import field_kind
from evalctl.drafting.traces.names import NameStandIns
from evalctl.drafting.traces.personal import PersonalDetails, embedded
from evalctl.drafting.traces.spoken import (
    DIGIT_WORDS,
    NUMBER_RUN,
    STREET,
    STREET_TYPE,
    digits_in,
    find_dates,
    in_form_of,
    is_spoken,
)
from evalctl.drafting.transcripts.scrubbing import invented

_NATIONAL, _LOCAL = 10, 7
_MARK_WORDS = {"@": "at", ".": "dot|period", "_": "underscore", "-": "dash|hyphen", "+": "plus"}
# A letter or digit that makes a longer word. Thai, Chinese, Japanese and Korean put no space after a name.
_JOINS = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
# A date as a caller keys it in, with nothing between its numbers.
_KEYED_DATES = ("%m%d%Y", "%d%m%Y", "%Y%m%d", "%m%d%y", "%d%m%y")
_URL_ENCODED = re.compile(r"(?<!\S)\S*?%[0-9A-Fa-f]{2}\S*")
_ISO_DATE = r"(?<![0-9])(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9](?![0-9])"
# A short code is not looked for in an amount, or in an id such as L-1001.
_OTHER_NUMBER = re.compile(r"(?:[$€£]|[A-Za-z][-_]?)\Z")


def _spelled(value: str) -> str:
    """What finds a value however it is spaced, with its marks and digits said as words."""

    def one(char: str) -> str:
        words = DIGIT_WORDS[int(char)] if char in "0123456789" else _MARK_WORDS.get(char)
        return f"(?:{re.escape(char)}|{words})" if words else re.escape(char)

    return "[ ,-]{0,2}".join(one(char) for char in value if not char.isspace())


class StandIns:
    """The stand-ins for one conversation's details. `counts` has how many there are of each kind.

    A stand-in depends only on the order of first mention, and keeps its detail's form, so that a tool still
    takes it. None is a value that `taken`, which is all the text of the trace and the world, already has.
    """

    def __init__(self, details: PersonalDetails, taken: str) -> None:
        self.counts: Counter[str] = Counter()
        self._taken, self._taken_digits = taken.lower(), re.sub(r"[ ().-]", "", taken)
        self._rules: list[tuple[str, Callable[[str], str]]] = []
        self._digits: dict[str, str] = {}
        self._births = self._other_birthdays(details.births)
        for born, other in self._births.items():
            self._digits |= {born.strftime(form): other.strftime(form) for form in _KEYED_DATES}
        self._add_emails(details.emails)
        self._add_streets(list(details.streets))
        for code in details.codes:
            self._replace(_spelled(code), self._unused("code", f"X{{:0{len(code) - 1}}}".format))
        for digits in sorted(details.numbers, key=len, reverse=True):
            self._add_number(digits, details.numbers[digits])
        self._names = NameStandIns(details, self._taken)
        self._add_names()
        alternatives = "".join(rf"((?<!{_JOINS})(?i:{pattern})(?!{_JOINS}))|" for pattern, _ in self._rules)
        self._pattern = re.compile(f"{alternatives}{_ISO_DATE}|(?P<run>{NUMBER_RUN})")

    def text(self, text: str) -> str:
        """What is URL-encoded is taken out, so that nothing is replaced twice."""
        parts, at = [], 0
        for found in _URL_ENCODED.finditer(text):
            if (other := self._plain_text(decoded := unquote(found[0]))) != decoded:
                parts += [self._plain_text(text[at : found.start()]), quote(other, safe=":/?&=#+,;()\"'")]
                at = found.end()
        return "".join(parts) + self._plain_text(text[at:])

    def data(self, value: Any, field: str = "", parent: str = "") -> Any:
        """A number is replaced only in a personal field, since elsewhere it is an amount."""
        if isinstance(value, dict):
            return {self._key(name): self.data(item, name, field) for name, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, field, parent) for item in value]
        kind = field_kind(field, parent)
        if type(value) is int and kind and (other := self.text(as_text(value))).isdigit():
            return int(other)
        if not isinstance(value, str):
            return value
        if (inner := embedded(value)) is not None:
            replaced = self.data(inner, field)
            return value if replaced == inner else json.dumps(replaced, ensure_ascii=False)
        return self._names.replaced(value) if kind == "name" and "@" not in value else self.text(value)

    def _plain_text(self, text: str) -> str:
        text = self._pattern.sub(self._replacement, text)
        for start, end, dates in reversed(find_dates(text) if self._births else []):
            if born := next((self._births[each] for each in sorted(dates) if each in self._births), None):
                text = text[:start] + in_form_of(text[start:end], born) + text[end:]
        return text

    def _key(self, name: str) -> str:
        """Only a key that is itself data, such as an id or a name, can hold a detail."""
        return self.text(name) if re.search("[@0-9 ]", name) or name[:1].isupper() else name

    def _replace(self, pattern: str, stand_in: str) -> None:
        self._rules.append((pattern, lambda _: stand_in))

    def _unused(self, kind: str, make: Callable[[int], str]) -> str:
        self.counts[kind] += 1
        used = (self._taken, self._taken_digits)
        found = next(each for each in map(make, count(1)) if not any(each.lower() in text for text in used))
        self._taken += f"\n{found.lower()}"
        return found

    def _add_emails(self, emails: dict[str, set[str]]) -> None:
        """What stands before the @ is often a login too. Without a digit, it may be just a word."""
        others = {address: self._unused("email", lambda n: invented("email", n)) for address in emails}
        for address in sorted(emails, key=len, reverse=True):
            self._replace(
                "|".join([_spelled(address), *map(re.escape, sorted(emails[address]))]), others[address]
            )
        for address, other in others.items():
            if re.fullmatch(r"[^\W\d].{2,}[0-9]", login := address.partition("@")[0]):
                self._replace(re.escape(login), other.partition("@")[0])

    def _add_streets(self, streets: list[str]) -> None:
        """52 Alder Lane is also 52 Alder Ln. Failing any other house there, it is Alder Lane too."""
        others: dict[str, str] = {}
        loose: list[tuple[str, str]] = []
        for street in sorted(streets, key=len, reverse=True):
            found = STREET.search(street)
            house = f"{found['number']} {found['name']}" if found else street
            if house.lower() not in others:
                others[house.lower()] = self._unused("address", lambda n: f"{n} Example Street")
            other = others[house.lower()]
            self._replace(r"\W{1,3}".join(re.findall(r"\w+", street)) or re.escape(street), other)
            if found:
                self._replace(house + STREET_TYPE, other)
                loose.append((rf"(?:{NUMBER_RUN} )?{found['name']}{STREET_TYPE}", other))
        for pattern, other in loose:
            self._replace(pattern, other)

    def _add_number(self, digits: str, kind: str) -> None:
        """A phone number is the same one without its country's code, and without its area's."""
        digits = digits[-_NATIONAL:] if kind == "phone" else digits
        if digits in self._digits:
            return
        size = len(digits)

        def make(number: int) -> str:
            if kind == "code" or size < _LOCAL or (size < _NATIONAL and number > 100):
                return f"7{number:0{size - 1}}"
            return digits_in(invented(kind, number))[-size:].rjust(size, "4")

        other = self._digits[digits] = self._unused(kind, make)
        if kind == "phone" and size > _LOCAL:
            self._digits.setdefault(digits[-_LOCAL:], other[-_LOCAL:])

    def _add_names(self) -> None:
        if self._names.pattern:
            self._rules.append((rf"(?:{self._names.pattern})[0-9]*+", self._names.replaced))
        for word, other in self._names.words.items():
            self.counts["name"] += 1
            if len(word) > 2:
                self._replace("[ ,.-]{1,2}".join(word), "-".join(other.upper()))

    def _other_birthdays(self, births: dict[date, date]) -> dict[date, date]:
        """In the same year, so that a rule on age mostly comes out the same.

        The day is the month's number, so that the date is the same whichever of the two is read first.
        """
        others: dict[date, date] = {}
        for born in dict.fromkeys(births.values()):
            self.counts["birth date"] += 1
            days = (date(born.year - n // 12, n % 12 + 1, n % 12 + 1) for n in count(1))
            others[born] = next(day for day in days if day not in births and day not in others.values())
        return {reading: others[born] for reading, born in births.items()}

    def _replacement(self, found: re.Match[str]) -> str:
        if found["run"] is not None:
            is_other = _OTHER_NUMBER.search(found.string[max(found.start() - 2, 0) : found.start()])
            return self._run(found[0], shortest=_LOCAL if is_other else 0)
        return found[0] if found.lastindex is None else self._rules[found.lastindex - 1][1](found[0])

    def _run(self, run: str, *, shortest: int) -> str:
        """Written digits change where they stand. A short code must be whole groups of them."""
        before = digits = digits_in(run)
        ends = {len(digits_in(run[: part.end()])) for part in re.finditer(r"\w+", run)} | {0}
        done: set[int] = set()
        for secret in sorted(self._digits, key=len, reverse=True):
            for start, end in (each.span() for each in re.finditer(secret, before)):
                is_whole = len(secret) >= _LOCAL or {start, end} <= ends
                if is_whole and len(secret) >= shortest and done.isdisjoint(range(start, end)):
                    digits = digits[:start] + self._digits[secret] + digits[end:]
                    done.update(range(start, end))
        if not done:
            return run
        if is_spoken(run):
            return " ".join(DIGIT_WORDS[int(digit)] for digit in digits)
        rest = iter(digits)
        return re.sub("[0-9]", lambda _: next(rest), run)
