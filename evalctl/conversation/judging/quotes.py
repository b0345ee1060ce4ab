"""Finds a judge's quote in the conversation."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from evalctl.conversation.judging.prompt import as_shown
from evalctl.domain.events import AgentMessage, CallerMessage, Event, ToolCall

# A shorter quote, such as "I", is in any conversation. It counts only as a whole message.
_SHORTEST = 4
_WORD = re.compile(r"[^\W_]+")
_ELLIPSIS = re.compile(r"\.{3,}|…")
# Scripts without spaces have no edge between words to ask for.
_START, _END = r"(?<![a-z0-9](?=[a-z0-9]))", r"(?!(?<=[a-z0-9])[a-z0-9])"
_LIKELIEST_FIRST = (AgentMessage, ToolCall, CallerMessage)


def find_quote(quote: str, events: Sequence[Event]) -> tuple[int, str] | None:
    """The index of the event that holds the quote, and the event's own spelling of it.

    The words must all be there, in order. Case, spacing, punctuation and Markdown may differ, and an ellipsis
    may stand for words that were left out.
    """
    indexes = sorted(range(len(events)), key=lambda index: _LIKELIEST_FIRST.index(type(events[index])))
    texts = {index: _content(as_shown(events[index])) for index in indexes}
    for reading in _readings(quote.strip()):
        for index, text in texts.items():
            if span := _span(reading, text):
                return index, span
    return None


def _content(line: dict[str, Any]) -> str:
    """What one line of the conversation holds, without the name of its speaker."""
    rest = {name: value for name, value in line.items() if name != "speaker"}
    return str(rest["text"]) if "text" in rest else json.dumps(rest, ensure_ascii=False)


def _readings(quote: str) -> Iterator[str]:
    """The judge read JSON, and may have copied its escapes, or a whole line."""
    yield quote
    for spelled in (f'"{quote}"', quote):
        with suppress(ValueError, RecursionError):
            value = json.loads(spelled)
            text = _content(value) if isinstance(value, dict) else value
            if isinstance(text, str) and text != quote:
                yield text


def _span(quote: str, text: str) -> str | None:
    if quote == text.strip():
        return quote
    parts = [words for part in _ELLIPSIS.split(quote) if (words := _WORD.findall(part))]
    if len("".join(map("".join, parts))) < _SHORTEST and quote.isascii():
        return None
    if exact := re.search(f"(?i:{_START}){re.escape(quote)}(?i:{_END})", text):
        return exact[0]
    start, end = None, 0
    for words in parts:
        pattern = re.compile(_START + r"[\W_]+".join(map(re.escape, words)) + _END, re.IGNORECASE)
        if (found := pattern.search(text, end)) is None:
            return None
        start, end = found.start() if start is None else start, found.end()
    return text[start:end]
