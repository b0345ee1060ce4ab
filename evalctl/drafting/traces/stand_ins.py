"""Replaces the personal details of a trace with fictional ones, wherever and however each is said."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import chain, count
from typing import Any

from evalctl.domain.world.values import as_text
from evalctl.drafting.traces.personal import PersonalDetails, field_kind
from evalctl.drafting.traces.spoken import DIGIT_WORDS, MONTHS, NUMBER_RUN, digits_in, find_dates, is_spoken
from evalctl.drafting.transcripts.scrubbing import invented

_NAMES = ("Avery", "Quill", "Rowan", "Thistle", "Marlow", "Fenwick", "Sable", "Larkin", "Tamsin", "Orrery")
_NATIONAL, _LOCAL = 10, 7
_MARK_WORDS = {"@": "at", ".": "dot|period", "_": "underscore", "-": "dash|hyphen", "+": "plus"}
_LETTERS = r"[^\W\d_]+"
_ISO_DATE = r"(?<![0-9])(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9](?![0-9])"
# A short code is not looked for in an amount, or in an id such as L-1001.
_OTHER_NUMBER = re.compile(r"(?:[$€£]|[A-Za-z][-_]?)\Z")


def _spelled(value: str) -> str:
    """What finds a value however it is spaced, with its marks and digits said as words."""

    def one(char: str) -> str:
        words = DIGIT_WORDS[int(char)] if char in "0123456789" else _MARK_WORDS.get(char)
        return f"(?:{re.escape(char)}|{words})" if words else re.escape(char)

    return "[ ,-]{0,2}".join(one(char) for char in value if not char.isspace())


def _in_case_of(model: str, text: str) -> str:
    return text.upper() if model.isupper() else text.lower() if model.islower() else text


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
        self._words: dict[str, str] = {}
        self._births = {born: self._other_birthday(born, details) for born in details.births}
        for address in sorted(details.emails, key=len, reverse=True):
            spellings = [_spelled(address), *map(re.escape, sorted(details.emails[address]))]
            self._replace("|".join(spellings), self._unused("email", lambda n: invented("email", n)))
        for street in details.streets:
            pattern = r"\W{1,3}".join(map(re.escape, re.findall(r"\w+", street))) or re.escape(street)
            self._replace(pattern, self._unused("address", lambda n: f"{n} Example Street"))
        for code in details.codes:
            self._replace(_spelled(code), self._unused("code", f"X{{:0{len(code) - 1}}}".format))
        for digits in sorted(details.numbers, key=len, reverse=True):
            self._add_number(digits, details.numbers[digits])
        self._add_names(details)
        alternatives = "".join(rf"((?<![^\W_])(?i:{pattern})(?![^\W_]))|" for pattern, _ in self._rules)
        self._pattern = re.compile(f"{alternatives}{_ISO_DATE}|(?P<run>{NUMBER_RUN})")

    def text(self, text: str) -> str:
        text = self._pattern.sub(self._replacement, text)
        for start, end, dates in reversed(find_dates(text) if self._births else []):
            if born := next((self._births[each] for each in sorted(dates) if each in self._births), None):
                is_iso = re.fullmatch(_ISO_DATE, text[start:end])
                said = born.isoformat() if is_iso else f"{MONTHS[born.month - 1]} {born.day}, {born.year}"
                text = text[:start] + said + text[end:]
        return text

    def data(self, value: Any, field: str = "") -> Any:
        """A number is replaced only in a personal field, since elsewhere it is an amount."""
        if isinstance(value, dict):
            return {self._key(name): self.data(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, field) for item in value]
        if type(value) is int and field_kind(field) and (other := self.text(as_text(value))).isdigit():
            return int(other)
        if isinstance(value, str) and field_kind(field) == "name":
            return re.sub(_LETTERS, self._name_word, value)
        return self.text(value) if isinstance(value, str) else value

    def _key(self, name: str) -> str:
        """Only a key that is itself data, such as an id, can hold a detail."""
        return self.text(name) if re.search("[@0-9]", name) else name

    def _replace(self, pattern: str, stand_in: str) -> None:
        self._rules.append((pattern, lambda _: stand_in))

    def _unused(self, kind: str, make: Callable[[int], str]) -> str:
        self.counts[kind] += 1
        used = (self._taken, self._taken_digits)
        found = next(each for each in map(make, count(1)) if not any(each.lower() in text for text in used))
        self._taken += f"\n{found.lower()}"
        return found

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

    def _add_names(self, details: PersonalDetails) -> None:
        """A part of a name that is also a common word, as Will is, goes only with the rest of that name."""
        pool = chain(_NAMES, (first + last.lower() for first in _NAMES for last in _NAMES))
        unused: Iterator[str] = (name for name in pool if name.lower() not in self._taken)
        names = [re.findall(_LETTERS, name) for name in details.names]
        for word in dict.fromkeys(word.lower() for words in names for word in words if len(word) > 1):
            self._words[word] = next(unused, "Doe")
            self.counts["name"] += 1
        parts = [word for word in self._words if not details.is_common(word)]
        whole = [r"[\W_]{1,2}".join(words) for words in names if len(words) > 1]
        if whole or parts:
            pattern = "|".join(sorted([*whole, *parts], key=len, reverse=True))
            self._rules.append(
                (rf"(?:{pattern})(?:[0-9]*+)", lambda said: re.sub(_LETTERS, self._name_word, said))
            )
        for word, other in self._words.items():
            if len(word) > 2:
                self._replace("[ ,.-]{1,2}".join(word), "-".join(other.upper()))

    def _name_word(self, found: re.Match[str]) -> str:
        other = self._words.get(found[0].lower())
        return found[0] if other is None else _in_case_of(found[0], other)

    def _other_birthday(self, born: date, details: PersonalDetails) -> date:
        """In the same year, so that a rule on age mostly comes out the same."""
        self.counts["birth date"] += 1
        days = (
            date(born.year, 1, 14) + timedelta((self.counts["birth date"] + n) * 31 % 341) for n in count()
        )
        return next(day for day in days if day not in details.births)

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
