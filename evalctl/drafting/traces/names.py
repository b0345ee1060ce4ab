"""Stand-ins for people's names, word by word."""

import re
from functools import cache
from itertools import chain
from unicodedata import category

from evalctl.domain.speech.folding import fold, words_of
from evalctl.drafting.traces.personal import PersonalDetails

_NAMES = ("Avery", "Quill", "Rowan", "Thistle", "Marlow", "Fenwick", "Sable", "Larkin", "Tamsin", "Orrery")
# Accents, and the vowel signs of scripts such as Devanagari and Thai.
_MARKS = "".join(each for each in map(chr, range(0x300, 0x2000)) if category(each).startswith("M"))
_LETTERS = re.compile(rf"(?:[^\W\d_][{_MARKS}]*)+")
_LATIN = "".join(map(chr, chain(range(0xC0, 0x250), range(0x1E00, 0x1F00))))
# With an initial before it, a shorter surname is too often a word, as "small" is.
_SHORTEST_IN_A_HANDLE = 5


def _plain(word: str) -> str:
    return "".join(words_of(fold(word)))


@cache
def _any_accent(letter: str) -> str:
    variants = "".join(each for each in _LATIN if _plain(each) == letter)
    return f"[{letter}{variants}][\u0300-\u036f]*"


def _pattern(word: str) -> str:
    return f"(?:{word}|{''.join(map(_any_accent, _plain(word)))})"


class NameStandIns:
    """A fictional word for each word of a name, in any case, and with or without its accents.

    `words` has them by the plain word. `pattern` finds the names in a text, and is empty if there are none.
    A word that is also a common one, as Will is, is found only with the rest of its name.
    """

    def __init__(self, details: PersonalDetails, taken: str) -> None:
        pool = chain(_NAMES, (first + last.lower() for first in _NAMES for last in _NAMES))
        unused = (name for name in pool if name.lower() not in taken)
        names = [_LETTERS.findall(name) for name in details.names]
        parts = [word for words in names for word in words if len(word) > 1]
        self.words = {word: next(unused, "Doe") for word in dict.fromkeys(map(_plain, parts))}
        self._joined: dict[str, str] = {}
        for words in names:
            self._add_handles([word for word in map(_plain, words) if word in self.words])
        patterns = [r"[\W_]{1,2}".join(map(_pattern, words)) for words in names if len(words) > 1]
        patterns += [_pattern(word) for word in (*parts, *self._joined) if not details.is_common(word)]
        self.pattern = "|".join(sorted(dict.fromkeys(patterns), key=len, reverse=True))

    def replaced(self, name: str) -> str:
        return _LETTERS.sub(self._word, name)

    def _add_handles(self, words: list[str]) -> None:
        """As in IdaLindqvist and ilindqvist."""
        for last in words[1:]:
            first, other = self.words[words[0]], self.words[last]
            self._joined[words[0] + last] = first + other
            if len(last) >= _SHORTEST_IN_A_HANDLE:
                self._joined[words[0][0] + last] = first[0] + other

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        other = self.words.get(_plain(word)) or self._joined.get(_plain(word), word)
        return other.upper() if word.isupper() else other.lower() if word.islower() else other
