"""A filter for the reasoning that some models write into the text of a reply."""

import re

_TAG = re.compile(r"<(/?)(think|thinking|reasoning|analysis)(?:\s[^<>]{0,200})?>", re.IGNORECASE)


def strip_reasoning(text: str) -> str:
    """A tag that only closes takes all before it, and one that never closes takes all after it."""
    while _TAG.search(text):  # The text on both sides of a block can join into a new tag.
        text = _outside_tags(text).strip()
    return text


def _outside_tags(text: str) -> str:
    kept: list[str] = []
    inside, start = None, 0
    for tag in _TAG.finditer(text):
        closes, name = bool(tag[1]), tag[2].lower()
        if inside is None and not closes:
            kept.append(text[start : tag.start()])
            inside = name
        elif inside is None:
            kept, start = [], tag.end()
        elif closes and name == inside:
            inside, start = None, tag.end()
    return "".join(kept) + ("" if inside else text[start:])
