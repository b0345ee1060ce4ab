"""A spec's descriptions, which are HTML or Markdown of any length, as short plain text."""

import html
import re
from typing import Any

from evalctl.contract.words import clip, first_few

_READ = 4000
_BLOCK = re.compile(r"</?(p|br|div|li|ul|ol|h\d|hr|table|tr|td|th|pre|blockquote)\b[^<>]*>", re.IGNORECASE)
_INLINE = re.compile(
    r"<!--.*?-->|<(script|style)\b.*?</\1>|</?(a|b|i|u|em|strong|code|span|img|su[bp]|small|font|t?t|tbody|thead)"
    r"(\s[^<>]*)?/?>",
    re.IGNORECASE | re.DOTALL,
)
_LINK = re.compile(r"!?\[([^][]*)\]\([^()]*\)")
# What follows the first heading, table or code block is reference matter, such as rate limits.
_APPENDIX = re.compile(r"\n\s*(#+ |\||```|\*\*[^*\n]+\*\*:?[ \t]*\n)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+")


def short_text(written: Any, length: int) -> str:
    """As many whole sentences as fit."""
    kept = ""
    for sentence in sentences(written):
        if kept and len(kept) + len(sentence) >= length:
            break
        kept = f"{kept} {sentence}".lstrip()
    return clip(kept, length)


def sentences(written: Any) -> list[str]:
    if not isinstance(written, str):
        return []
    text = _APPENDIX.split(written[:_READ].strip(), maxsplit=1)[0]
    text = html.unescape(_LINK.sub(r"\1", _BLOCK.sub(" ", _INLINE.sub("", text))))
    text = re.sub(r"\*\*|^\s*(#+ |>)", "", text, flags=re.MULTILINE)
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def listing(names: list[str], most: int = 8) -> str:
    return first_few([clip(name, 80) for name in names], most)
