"""Text without the differences that a reader does not notice."""

import re
from unicodedata import normalize

_LOOKALIKES = str.maketrans(
    "\u2010\u2011\u00a0\u2009\u202f\u2019", "--   '", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_ACCENT = re.compile("[\u0300-\u036f]")
# A sign of money or percent is a word, so that "a $100 fee" is not the code A-100.
_WORD = re.compile(r"[^\W_]+|[$€£%]")


def visible(text: str) -> str:
    """Text with ordinary spaces, hyphens, apostrophes and digits, and no invisible characters."""
    if text.isascii():
        return text
    composed = normalize("NFC", text.translate(_LOOKALIKES))
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), composed)


def fold(text: str) -> str:
    """`visible` text, all in one case."""
    return visible(text.casefold())


def words_of(folded: str) -> list[str]:
    """The runs of letters and digits, without their accents."""
    return _WORD.findall(folded if folded.isascii() else _ACCENT.sub("", normalize("NFKD", folded)))


def word_pattern(word: str) -> re.Pattern[str]:
    """What finds a word in folded text, but not inside a longer one: `A1` is not found in `A12`."""
    return re.compile(rf"(?<!\w){re.escape(fold(word))}(?!\w)")
