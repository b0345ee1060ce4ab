"""Replaces emails, phone numbers and card numbers with fictional ones, before anything leaves the machine."""

import re
from collections import Counter

from evalctl.drafting.transcripts.numbers import find_numbers, luhn_sum

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_EMAIL = re.compile(
    r"""\w(?:[\w.%+'-]|\\_){0,63}
    (?: (?:\\?@|\uff20|%40|&\#64;|\\u0040|\ ?[\[(]at[\])]\ ?)
          [^\W_][\w-]{0,62}(?:(?:\.|\ ?[\[(]dot[\])]\ ?)[\w-]{1,63})*(?:\.|\ ?[\[(]dot[\])]\ ?)[^\W\d_]{2,}
      | (?:\ dot\ \w{1,63}){0,3}\ at\ [\w-]{1,63}(?:\ dot\ [^\W\d_]{2,63})+ )""",
    re.VERBOSE | re.IGNORECASE,
)
# 555-0100 to 555-0199 are set aside for fiction in every area code.
_FIRST_AREA_CODE = 907
_FICTIONAL_LINES = 100


class Scrubber:
    """For one conversation. A stand-in depends only on the order of first mention, so it gives nothing away.

    `counts` has the number of different values of each kind.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._stand_ins: dict[tuple[str, str], str] = {}

    def scrub(self, text: str) -> str:
        text = _EMAIL.sub(lambda found: self._stand_in("email", found[0].lower()), _INVISIBLE.sub("", text))
        parts, at = [], 0
        for found in find_numbers(text):
            parts += [text[at : found.start], self._stand_in(found.kind, found.identity)]
            at = found.end
        return "".join(parts) + text[at:]

    def _stand_in(self, kind: str, identity: str) -> str:
        if (kind, identity) not in self._stand_ins:
            self.counts[kind] += 1
            self._stand_ins[kind, identity] = _invented(kind, self.counts[kind])
        return self._stand_ins[kind, identity]


def _invented(kind: str, number: int) -> str:
    if kind == "email":
        return f"person{number}@scrubbed.example"
    if kind == "phone":
        area, line = divmod(number + 70, _FICTIONAL_LINES)
        return f"{_FIRST_AREA_CODE - area}-555-01{line:02}"
    body = f"40000077{number:07}"
    return f"{body}{-luhn_sum(body + '0') % 10}"
