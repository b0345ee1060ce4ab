"""A user's words in Markdown, where they must stay text."""

import re
from collections.abc import Sequence

from evalctl.contract.words import clip, printable

_CELL_LENGTH = 200
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")


def _short(text: str, length: int) -> str:
    """The limit holds for the text as it is shown, with its control characters spelled out."""
    return clip(printable(text[: length + 1]), length)


def prose(text: str, length: int = 2 * _CELL_LENGTH) -> str:
    """Prose that may hold a user's words. A word joiner keeps `@name` and URLs from becoming links."""
    escaped = _ACTIVE.sub(r"\\\g<0>", _short(text, length))
    return re.sub(r"@(?=[^\W\d])|:(?=//)|www(?=\.)", "\\g<0>\u2060", escaped)


def code(text: str) -> str:
    """A user's words, as a code span that is safe in a table cell."""
    if not text:
        return ""
    # A backslash before a pipe would undo the pipe's escape, so a word joiner parts them.
    text = _short(text, _CELL_LENGTH).replace("\\|", "\\\u2060|").replace("|", "\\|")
    fence = _fence(text)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def block(lines: Sequence[str]) -> str:
    """Printable lines, as a code block that none of them can close."""
    text = "\n".join(lines)
    fence = _fence(text).ljust(3, "`")
    return f"{fence}\n{text}\n{fence}"


def _fence(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
