"""A message, cut where the sentences that checks quote begin and end."""

import re
from collections.abc import Iterable
from itertools import groupby

from evalctl.suites.results.trial_view import Finding

# A quote has no Markdown, so only the characters in the group are compared. The rest is a link's address.
_SPOKEN = re.compile(r"\]\([^)\s]*\)|([^\s*_`~\[\]\\|>#])")


def marked_parts(text: str, findings: Iterable[Finding]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether a finding quotes it."""
    quotes = [_spoken(found.quote)[0] for found in findings if found.quote]
    if not quotes:
        return [(text, False)] if text else []
    spoken, places = _spoken(text)
    is_marked = [False] * len(text)
    for quote in filter(None, quotes):
        if (at := spoken.find(quote)) >= 0:
            start, end = places[at], places[at + len(quote) - 1] + 1
            is_marked[start:end] = [True] * (end - start)
    runs = groupby(zip(text, is_marked, strict=True), key=lambda pair: pair[1])
    return [("".join(char for char, _ in run), marked) for marked, run in runs]


def _spoken(text: str) -> tuple[str, list[int]]:
    """The characters that are compared, and the place of each in the text."""
    places = [found.start() for found in _SPOKEN.finditer(text) if found[1]]
    return "".join(text[place] for place in places), places
