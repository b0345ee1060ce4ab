"""Plain data as YAML that a person can read, and that reads back as exactly that data."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.contract.words import printable
from evalctl.files.text import compose_accents

TODO = "TODO(review):"

_WIDTH = 110
_MOST_NESTED_ON_A_LINE = 2
# YAML 1.1 readers, which editors still use, take more words for booleans than evalctl does.
_RESERVED = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_PLAIN = re.compile(r"(?!.*(: | #))([^\W\d]|[$/]).*(?<![: ])")
_FLOW_MARKS = re.compile(r"[][{},:?]")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


class YamlEntry(Struct, frozen=True):
    """An item of a list or, with a `key`, of a map. Each note becomes a TODO comment above it."""

    value: Any
    notes: Sequence[str] = ()
    key: str | None = None


def comment(text: str) -> str:
    return f"# {printable(' '.join(text.split()))}".replace("\ufeff", "").rstrip()


def block_entry(entry: YamlEntry, indent: int) -> list[str]:
    lead = "-" if entry.key is None else f"{flow(entry.key)}:"
    return [*_notes(entry, indent), *_lines(lead, entry.value, indent, may_inline=False)]


def flow_entry(entry: YamlEntry, indent: int) -> list[str]:
    lead = "" if entry.key is None else f"{flow(entry.key)}: "
    return [*_notes(entry, indent), " " * indent + lead + flow(entry.value)]


def flow(value: Any) -> str:
    """A value as YAML on one line, which is safe inside brackets."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str):
        return value if _is_plain(value) and not _FLOW_MARKS.search(value) else _quoted(value)
    return "null" if value is None else repr(value).lower()


def _notes(entry: YamlEntry, indent: int) -> list[str]:
    return [" " * indent + comment(f"{TODO} {note}") for note in entry.notes]


def _lines(lead: str, value: Any, indent: int, *, may_inline: bool = True) -> list[str]:
    start = " " * indent + lead
    if isinstance(value, str):
        return _text(start, value, indent + 2)
    if not value or not isinstance(value, dict | list):
        return [f"{start} {flow(value)}"]
    if may_inline and _height(value) <= _MOST_NESTED_ON_A_LINE:
        line = f"{start} {flow(value)}"
        if len(line) <= _WIDTH:
            return [line]
    if may_inline and isinstance(value, list) and _height(value) == 1:
        return _packed(start, [flow(item) for item in value], indent + 2)
    if isinstance(value, dict):
        inner = [line for key, item in value.items() for line in _lines(f"{flow(key)}:", item, indent + 2)]
    else:
        inner = [line for item in value for line in _lines("-", item, indent + 2)]
    return [f"{start} {inner[0].lstrip()}", *inner[1:]] if lead == "-" else [start, *inner]


def _packed(start: str, items: list[str], indent: int) -> list[str]:
    lines = [f"{start} [{items[0]}"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + len(", ]") <= _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", " " * indent + item]
    return [*lines[:-1], f"{lines[-1]}]"]


def _height(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_height, value.values() if isinstance(value, dict) else value), default=0)


def _text(start: str, text: str, indent: int) -> list[str]:
    line = f"{start} {text if _is_plain(text) else _quoted(text)}"
    margin, parts = " " * indent, text.split("\n")
    if text != text.strip() or not all(_is_literal(part) and part == part.rstrip() for part in parts):
        return [line]
    if len(parts) > 1:
        return [f"{start} |-", *(part and margin + part for part in parts)]
    if len(line) <= _WIDTH or "  " in text or " " not in text:
        return [line]
    folded = textwrap.wrap(text, max(_WIDTH - indent, 40), break_long_words=False, break_on_hyphens=False)
    return [f"{start} >-", *(margin + part for part in folded)]


def _is_literal(text: str) -> bool:
    """Accents are composed when a file is read, so one that stands apart needs an escape."""
    return text.isprintable() and compose_accents(text) == text


def _is_plain(text: str) -> bool:
    return _is_literal(text) and _PLAIN.fullmatch(text) is not None and text.lower() not in _RESERVED


def _quoted(text: str) -> str:
    quoted = '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else _escaped(c)) for c in text) + '"'
    return quoted if _is_literal(quoted) else "".join(c if c.isascii() else _escaped(c) for c in quoted)


def _escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
