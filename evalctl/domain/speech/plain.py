"""A reply as a customer reads it, without its Markdown."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


@lru_cache(maxsize=1024)
def plain_text(reply: str) -> str:
    """Each paragraph, item, cell and block of code is on a line of its own."""
    lines = []
    for block in _parser().parse(reply):
        if block.children is not None:
            lines.append(
                "".join("\n" if part.type.endswith("break") else part.content for part in block.children)
            )
        elif block.content:
            lines.append(block.content.rstrip("\n"))
    return "\n".join(lines)
