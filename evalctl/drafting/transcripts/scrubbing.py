"""Replaces emails, phone numbers and card numbers with fictional ones, before anything leaves the machine."""

import html
import re
from collections import Counter

from evalctl.drafting.transcripts.numbers import find_numbers, luhn_sum

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# What an export to HTML, Markdown or a link does to the characters inside a value.
_ESCAPE = re.compile(r"&#?\w{1,8};|\\(?P<mark>[-_.+()@])|(?<=\d)(?P<space>%20)(?=\d)")
_AT = r"(?:\ ?[@\uff20]\ ?|%40|\\u0040|\ ?[\[({<]at[\])}>]\ ?)"
_DOT = r"(?:[.\u3002\uff0e]|\ ?[\[({<]dot[\])}>]\ ?|\ dot\ )"
_DOMAIN = rf"[^\W_][\w-]{{0,62}}(?:{_DOT}[\w-]{{1,63}})*{_DOT}(?:xn--\w+|[^\W\d_]{{2,}})"
_MAIL_HOST = r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|aol|protonmail|gmx)\b"
# A bare "at" is also a word, as in "look at moss.io", so the name or the host must look like an address.
_EMAIL = re.compile(
    rf"""\w[\w.%+'-]{{0,63}}(?:\ dot\ \w{{1,63}}){{0,3}}
      (?: {_AT}(?:{_DOMAIN}|{_MAIL_HOST}) | \ at\ (?={_MAIL_HOST}|[\w-]{{1,63}}\ dot\ ){_DOMAIN} )
    | \b[^\W\d_]{{1,63}}(?:[._]\w|\d)[\w.]{{0,63}}\ at\ {_DOMAIN}""",
    re.VERBOSE | re.IGNORECASE,
)
# 555-0100 to 555-0199 are set aside for fiction in every area code.
_FIRST_AREA_CODE = 907
_FICTIONAL_LINES = 100


class Scrubber:
    """A replacer of the personal values in one conversation.

    A stand-in depends only on the order of first mention, so it gives nothing away. `counts` has the number
    of different values of each kind.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._stand_ins: dict[tuple[str, str], str] = {}

    def scrub(self, text: str) -> str:
        text = _INVISIBLE.sub("", _ESCAPE.sub(_unescaped, text))
        text = _EMAIL.sub(lambda found: self._stand_in("email", found[0].lower()), text)
        parts, at = [], 0
        for found in find_numbers(text):
            parts += [text[at : found.start], self._stand_in(found.kind, found.identity)]
            at = found.end
        return "".join(parts) + text[at:]

    def _stand_in(self, kind: str, identity: str) -> str:
        if (kind, identity) not in self._stand_ins:
            self.counts[kind] += 1
            self._stand_ins[kind, identity] = invented(kind, self.counts[kind])
        return self._stand_ins[kind, identity]


def find_emails(text: str) -> list[tuple[str, str]]:
    """Each address as the text spells it, and as it is written."""
    return [(each, _as_written(each)) for each in _EMAIL.findall(text)]


def _as_written(email: str) -> str:
    return re.sub(_DOT, ".", re.sub(rf"{_AT}|\ at\ ", "@", email.lower()))


def _unescaped(found: re.Match[str]) -> str:
    return " " if found["space"] else found["mark"] or html.unescape(found[0])


def invented(kind: str, number: int) -> str:
    """The fictional email, phone or card that has this number, counted from 1."""
    if kind == "email":
        return f"person{number}@scrubbed.example"
    if kind == "phone":
        area, line = divmod(number + 70, _FICTIONAL_LINES)
        return f"{_FIRST_AREA_CODE - area}-555-01{line:02}"
    body = f"40000077{number:07}"
    return f"{body}{-luhn_sum(body + '0') % 10}"
