"""Which numbers in a text are phones and cards. Shape decides where it can, and else the words before."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

NumberKind = Literal["phone", "card"]
Span = tuple[int, int]

_CUE_REACH = 80
_NATIONAL_DIGITS = 9
_FULL_DIGITS = 10
_GROUP = re.compile(r"\S+ *")
_DASHES_AND_SPACES = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2014\u2212\u00a0\u2007\u2009\u202f\t_\uff0b\uff08\uff09\uff0d",
    "------      +()-",
)
_CUES = re.compile(
    r"""(?:(?<![^\W\d])|(?<=[a-z])(?=[A-Z]))(?i:
      (?P<phone>(?:tele|cell)?phones?|tel|ph|mob|mobile|cell|fax|whatsapp|wa\.me|sms|callback
        |msisdn|caller\ ?id|ani
        |(?:call|ring|text|reach|contact)\ (?:me|us|you|him|her|them|back)
        |(?:my|best|contact|home|work)\ number)
      |(?P<card>cards?|visa|mastercard|amex|cc|mc|pan)
      |(?P<id>(?:(?:order|invoice|tracking|ticket|case|booking|reservation|confirmation|serial|shipment|load)s?
        |ref|reference|sku|isbn|po|dot|zip)(?P<numbered>\ ?(?:numbers?|no|id|code|\#))?)
      |(?P<account>(?:account|policy|member)(?:\ ?(?:number|no|id))?|id)
    )(?![a-z])""",
    re.VERBOSE,
)
_LINK = re.compile(r"(?:[\s:#=\"'*-]|\.(?!\s)|(?:num|nr|no)\.?|number|id|is|was)*", re.IGNORECASE)
_ABBREVIATION = re.compile(r"(?:no|ref)\Z", re.IGNORECASE)
# The rest of the sentence that names or asks for an id, and then an answer that says nothing else.
_ANSWER = re.compile(
    r"[^.!?\n]*(?:[.!?\n](?:[^:]*:)*(?:\W|\b(?:it|that|s|is|was|should|be|sure|yes|yeah|ok|okay|um|uh)\b)*)?",
    re.IGNORECASE,
)
_LIST = re.compile(r"\W*\d(?:[\d\W]|and|or)*")
_ID_PREFIX = re.compile(r"(?:#|\b[A-Z]{1,5}-?)\Z")
# A Latin letter right after a number makes it part of a code, unless it starts an extension.
_ALONE = r"(?!\d|(?!x|ext)[A-Za-z])"
_START, _END = r"(?<!\d)(?<!\d[.-])", rf"{_ALONE}(?![.-]\d)"
_NEITHER = re.compile(
    rf"""{_START}(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d)(?!\d)
      |\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?!\d)|\b\d\d?/\d\d(?:/\d\d)?\b
      |[$€£¥₹]\ ?\d+(?:[,.]\d+)*|{_START}\d+(?:,\d{{3}})*\.\d\d{_END}|{_START}\d{{1,3}}(?:,\d{{3}})+{_END}
      |{_START}\d{{1,3}}(?:[ .]\d{{3}}){{0,4}}(?:,\d\d)?\ ?(?:[€£]|(?:USD|EUR|GBP|dollars|euros)\b)
      |\b[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}\b""",
    re.VERBOSE,
)
_GAP = r"(?:\s{1,2}|\s?-\s?|\.)"
_CARD = re.compile(
    rf"(?<!\d)(?=(\d{{4}}{_GAP}(?:\d{{6}}{_GAP}\d{{4,5}}|(?:\d{{4}}{_GAP}){{2}}\d{{3,4}})|\d{{13,19}})"
    rf"({_GAP}\d{{3}})?(?!\d))"
)
_NORTH_AMERICAN = re.compile(
    rf"(?:\+ ?1[ .-]?|{_START}1[ .-]|{_START})(?:\(\d{{3}}\)[ .-]?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}{_END}"
    rf"|\+ ?1[ .-]?\d{{10}}{_END}"
)
_INTERNATIONAL = re.compile(r"(?<!\d)\(?(?:\+ ?|(?<![\w-])00(?=[1-9]\d{0,2} ))\d(?:[ .()/-]{0,3}\d){7,}")
# Speech to text puts a comma at each pause.
_DICTATED = re.compile(r"(?<!\d)\d{1,6}(?:, \d{1,6}){2,}(?!\d)")
# Ten digits in a row are a number of their own.
_RUN = re.compile(
    r"(?<!\d)(?:\((?=\d+\)))?" r"\d(?:(?:(?<!\d{10})(?:[ ./-]| [/-] |\) ?| ?\()(?!\d{10}))?\d){6,}" + _ALONE
)


class FoundNumber(Struct, frozen=True):
    """A phone or a card number in a text. Two spellings of one number have the same `identity`."""

    kind: NumberKind
    start: int
    end: int
    identity: str


def find_numbers(text: str) -> list[FoundNumber]:
    return _NumberSearch(text.translate(_DASHES_AND_SPACES)).run()


class _NumberSearch:
    """A search of one text for phones and cards.

    Each pass blanks what it takes, so that a later and looser one sees only what is left.
    """

    def __init__(self, text: str) -> None:
        self._text, self._left, self._found = text, list(text), list[FoundNumber]()

    def run(self) -> list[FoundNumber]:
        for match in self._matches(_NEITHER):
            self._blank(*match.span())
        for match in self._matches(_CARD):
            self._card(match)
        for match in self._matches(_NORTH_AMERICAN):
            if match[0][0] in "+(" or self._cue(match.start()) != "id":
                self._take("phone", *match.span())
        for match in self._matches(_INTERNATIONAL):
            self._take("phone", *next(self._parts(*match.span(), longest=15)))
        for match in self._matches(_DICTATED):
            self._dictated(match)
        runs = self._matches(_RUN)
        self._loose_numbers([part for run in runs for part in self._parts(*run.span(), longest=13)])
        return sorted(self._found, key=lambda found: found.start)

    def _card(self, match: re.Match[str]) -> None:
        """Three more digits may be the end of a long card, or a security code."""
        start, is_grouped = match.start(), not match[1].isdigit()
        if "\0" in self._left[start : match.end(1)] or self._text[start - 1 : start] == "+":
            return
        is_id = self._cue(start) == "id"
        ends = [end for end in (match.end(1), match.end(2)) if end > 0 and _is_card(self._text[start:end])]
        if ends and (is_grouped or not is_id):
            self._take("card", start, ends[0])
        # A mistyped card, unless the real one starts a group later.
        elif is_grouped and not is_id and not _is_card(self._text[start + 5 : match.end(1) + 5]):
            self._take("card", start, match.end(1))

    def _dictated(self, match: re.Match[str]) -> None:
        """A list of amounts looks the same, so a word must say what this is."""
        cue = self._cue(match.start())
        if cue == "card" and _is_card(match[0]):
            self._take("card", *match.span())
        elif cue == "phone" and len(_digits(match[0])) in (_FULL_DIGITS, _FULL_DIGITS + 1):
            self._take("phone", *match.span())

    def _loose_numbers(self, spans: list[Span]) -> None:
        """A number that is named once, as a phone or as an order, is that wherever it stands."""
        numbers = [(span, self._text[slice(*span)], self._cue(span[0])) for span in spans]
        known = {found.identity: found.kind for found in self._found}
        for _, text, cue in numbers:
            length = len(_digits(text))
            if (cue == "card" and length >= 13) or (cue != "id" and _is_card(text)):
                known[_identity("card", text)] = "card"
            elif cue == "phone" and 7 <= length <= 15:
                known[_identity("phone", text)] = "phone"
        ids = {_digits(text) for _, text, cue in numbers if cue in ("id", "account")}
        for span, text, _ in numbers:
            kind = known.get(_identity("card", text)) or known.get(_identity("phone", text))
            if kind or (_digits(text) not in ids and _looks_like_a_phone(text)):
                self._take(kind or "phone", *span)

    def _parts(self, start: int, end: int, *, longest: int) -> Iterator[Span]:
        """A run that is too long for one phone is several numbers, with only spaces between them."""
        left, taken = len(_digits(self._text[start:end])), 0
        groups = (
            () if left <= 19 and _is_card(self._text[start:end]) else _GROUP.finditer(self._text, start, end)
        )
        for group in groups:
            taken += len(_digits(group[0]))
            if taken >= _FULL_DIGITS and left > longest and taken < left:
                yield start, group.start() + len(group[0].rstrip())
                start, left, taken = group.end(), left - taken, 0
        yield start, end

    def _cue(self, at: int) -> str | None:
        """What the nearest telling word before a number calls it.

        Orders come up all through a conversation, so that word counts only if it leads to the number.
        """
        before = self._text[max(at - _CUE_REACH, 0) : at]
        last = next(reversed(list(_CUES.finditer(before))), None)
        after = before[last.end() :] if last else ""
        if last and _LINK.fullmatch(after.removeprefix(".") if _ABBREVIATION.search(last[0]) else after):
            return last.lastgroup
        if _ID_PREFIX.search(before):
            return "id"
        if last is None or last.lastgroup in ("phone", "card") or _LIST.fullmatch(after):
            return None if last is None else last.lastgroup
        is_the_answer = _ANSWER.fullmatch(after) and not re.search(r"\d{3}", after)
        return "id" if last["numbered"] and is_the_answer else None

    def _matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return list(pattern.finditer("".join(self._left)))

    def _take(self, kind: NumberKind, start: int, end: int) -> None:
        self._found.append(FoundNumber(kind, start, end, _identity(kind, self._text[start:end])))
        self._blank(start, end)

    def _blank(self, start: int, end: int) -> None:
        self._left[start:end] = "\0" * (end - start)


def _digits(text: str) -> str:
    return "".join(str(int(char)) for char in text if char.isdecimal())


def _identity(kind: NumberKind, text: str) -> str:
    """A phone's last digits are the same with and without its country's code."""
    return _digits(text) if kind == "card" else f"+{_digits(text)[-_NATIONAL_DIGITS:]}"


def luhn_sum(digits: str) -> int:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10


def _is_card(text: str) -> bool:
    digits = _digits(text)
    return 13 <= len(digits) <= 19 and digits[0] in "23456" and luhn_sum(digits) == 0


def _looks_like_a_phone(text: str) -> bool:
    digits = _digits(text)
    if text.isdigit():  # Ten digits that start with 1 are a Unix time.
        return re.fullmatch(r"0[1-9]\d{8,9}|1?[2-9]\d{9}", digits) is not None
    amount_address_or_zip = r"[1-9]\d{0,2}(\.\d{3})+|\d+\.\d+|(\d{1,3}\.){3}\d{1,3}|\d{5}-\d{4}"
    return not re.fullmatch(amount_address_or_zip, text) and 9 <= len(digits.removeprefix("00")) <= 13
