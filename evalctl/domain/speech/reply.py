"""One message of the agent, as it was written, and sentence by sentence as it is read."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise

from evalctl.domain.speech.folding import visible
from evalctl.domain.speech.plain import plain_text

_ABBREVIATIONS = "mr mrs ms dr st vs e.g i.e approx jan feb mar apr jun jul aug sep sept oct nov dec"
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS.split())
_SENTENCE_END = re.compile(rf"[.!?]{_NO_ABBREVIATION}[\"')\u201d]?(?=\s)|[\n\u3002]", re.IGNORECASE)


class Reply:
    """A message as it was `written`, and its `text` as a customer reads it. `event` is its index."""

    def __init__(self, event: int, written: str) -> None:
        self.event, self.written = event, written
        self.text = visible(plain_text(written))

    @cached_property
    def sentences(self) -> list[str]:
        return sentences_of(self.text)

    def sentences_over(self, start: int, end: int) -> str:
        """The sentence that holds a span of `text`, or all those that it crosses."""
        cuts = self._cuts
        first = min(bisect_right(cuts, start), len(cuts) - 1) - 1
        return self.text[cuts[first] : cuts[bisect_left(cuts, end, first + 1)]].strip()

    @cached_property
    def _cuts(self) -> list[int]:
        return _cuts(self.text)


def sentences_of(text: str) -> list[str]:
    return [sentence for start, end in pairwise(_cuts(text)) if (sentence := text[start:end].strip())]


def _cuts(text: str) -> list[int]:
    return [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
