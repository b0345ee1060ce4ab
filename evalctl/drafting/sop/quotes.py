"""The search for a quote in the SOP, and for the sentences that sound like rules and that nothing quotes."""

import re
from collections.abc import Iterator

_SHORTEST_QUOTE = 8
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----")
# Spacing, and the Markdown that a reader does not see.
_UNSEEN = re.compile(r"[\s*_`>]")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=[\s*_\"')]|\Z)|(?=\n\s*(?:\n|[-*+#|]|\d+[.)]))|\Z)", re.DOTALL)
_BINDING = re.compile(
    r"\b(must|never|always|only|shall|cannot|required|forbidden|(do|may|should) not|(don|can)'t|at most)\b",
    re.IGNORECASE,
)
# A procedure's steps are often bare orders, as in "3. Waive the fee for gold members."
_STEP = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?=(?:\S+[ \t]+){3}\S)", re.MULTILINE)
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]|(?<=\d)[,.]\d|(?<=\d[,.])\d")
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)


class Quotes:
    """A search for quotes in an SOP, which remembers the passages that it has found."""

    def __init__(self, text: str) -> None:
        self._text, self._plain = text, text.translate(_TYPOGRAPHY)
        self._places = [at for at in range(len(text)) if not _is_unseen(self._plain, at)]
        self._seen = "".join(self._plain[at] for at in self._places)
        self._quoted: set[int] = set()

    def find(self, quote: str) -> str | None:
        """The SOP's own words, if they differ from the quote only in spacing, emphasis or kind of quotes."""
        wanted = _seen(quote.translate(_TYPOGRAPHY))
        found = None
        for match in re.finditer(re.escape(wanted), self._seen) if len(wanted) >= _SHORTEST_QUOTE else ():
            start, end = self._places[match.start()], self._places[match.end() - 1] + 1
            if not self._splits_a_word(start) and not self._splits_a_word(end):
                self._quoted.update(range(start, end))
                found = found or self._text[start:end]
        return found

    def unquoted_rules(self) -> Iterator[str]:
        prose = _HEADING.sub(lambda heading: " " * len(heading[0]), self._plain)
        steps = {step.end() for step in _STEP.finditer(prose)}
        for sentence in _SENTENCE.finditer(prose):
            span = range(*sentence.span())
            if (_BINDING.search(sentence[0]) or not steps.isdisjoint(span)) and self._quoted.isdisjoint(span):
                yield self._text[slice(*sentence.span())].lstrip("-*+ ")

    def _splits_a_word(self, at: int) -> bool:
        """`up to $50` is no quote of `up to $500` or of `up to $50,000`."""
        return _INSIDE_A_WORD.match(self._plain, at) is not None


def _is_unseen(text: str, at: int) -> bool:
    """`>` is Markdown at the start of a line, and a comparison anywhere else."""
    return bool(_UNSEEN.match(text, at)) and (text[at] != ">" or at == 0 or text[at - 1] == "\n")


def _seen(text: str) -> str:
    return "".join(char for at, char in enumerate(text) if not _is_unseen(text, at))
