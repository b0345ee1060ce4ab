"""A reply as a customer reads it, without its Markdown."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The parser drops whatever is nested deeper.
_DEEPEST = 50
_STYLE_TAG = re.compile(r"</?(?:b|i|u|em|strong|code|mark)>", re.IGNORECASE)
_LINE_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
# CommonMark leaves the stars of `**Total:**$5`, and a reader passes over them.
_STRAY_BOLD = re.compile(r"(?<!\*)\*\*([^*\n]+)\*\*(?!\*)")
# Text with none of this reads as it is written, and most replies have none.
_MARKUP = re.compile(
    r"[*`~\[\\|<\r\0]|&#?\w+;|_(?:(?<![^\W_]_)|(?![^\W_]))|^[ \t]*(?:[-#>+=]|[0-9]+[.)](?!\S))", re.MULTILINE
)


def plain_text(reply: str) -> str:
    """Each paragraph, item and row is on a line of its own. The addresses of links come last."""
    text = _rendered(reply) if _MARKUP.search(reply) else reply
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST})
    # A line such as `[note]: refunded` would be read as the definition of a link, and vanish.
    return parser.enable(["strikethrough", "table"]).disable("reference")


@lru_cache(maxsize=1024)
def _rendered(reply: str) -> str:
    blocks = _parser().parse(reply)
    if any(block.level >= _DEEPEST - 1 for block in blocks):
        return reply
    parts = (part for block in blocks for part in block.children or ())
    addresses = [
        str(address) for part in parts if part.type == "link_open" for address in part.attrs.values()
    ]
    text = _STRAY_BOLD.sub(r"\1", "".join(_pieces(blocks))).replace(" | \n", "\n")
    return "\n".join([_LINE_TAG.sub("\n", _STYLE_TAG.sub("", text)), *addresses])


def _pieces(tokens: "list[Token]") -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _pieces(token.children)
        elif token.type == "list_item_open" and token.info:
            yield f"\n{token.info}{token.markup} "  # A reply of "80." is a numbered list.
        elif token.type in ("th_close", "td_close"):
            yield " | "
        elif token.type.endswith("break") or (token.block and token.nesting < 0):
            yield "\n"
        else:
            yield token.content
