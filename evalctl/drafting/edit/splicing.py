"""The least change to a YAML text that adds, replaces or removes something, and the making of it."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.drafting.edit.layout import Span, YamlLayout, YamlNode
from evalctl.drafting.edit.rendering import YamlEntry, block_entry, flow, flow_entry
from evalctl.files.text import decode_verbatim, encode_like


class Splice(Struct, frozen=True):
    """One edit to a text: `text` takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str = ""


def adding(layout: YamlLayout, node: YamlNode | None, entries: Sequence[YamlEntry]) -> list[Splice]:
    """Entries at the end of a list or a map. It may be empty, null, or a file that holds only comments."""
    if node is not None and (node.in_flow or (node.is_flow and node.children)):
        return _adding_in_brackets(layout, node, entries)
    at, indent = _end(layout, node)
    lines: list[str] = []
    previous = layout.text[layout.line_start(at - 1) : at].strip() if at else ""
    for entry in entries:
        written = block_entry(entry, indent)
        # The gap also keeps a comment above from passing for one of this entry's notes.
        is_first = not lines and not (node and node.children) and not previous.startswith("#")
        lines += (
            written if is_first or (len(written) == 1 and not previous.startswith("#")) else ["", *written]
        )
        previous = ""
    emptied = [] if node is None or node.children else [removing(layout, (node.start, node.end))]
    return [*emptied, _lines_at(layout, at, lines)]


def commenting(layout: YamlLayout, node: YamlNode | None, lines: Sequence[str]) -> list[Splice]:
    at, indent = _end(layout, node)
    follows_value = node and node.children and at == layout.line_end(node.end - 1)
    return [_lines_at(layout, at, [""] * bool(follows_value) + [" " * indent + line for line in lines])]


def replacing(layout: YamlLayout, node: YamlNode, value: Any) -> list[Splice]:
    if node.kind in ("map", "list") and not node.is_flow and node.key_end is not None:
        return [Splice(node.key_end, node.end, f": {flow(value)}")]
    return [Splice(node.start, node.end, " " * (node.start == node.end) + flow(value))]


def removing(layout: YamlLayout, span: Span) -> Splice:
    """The splice that deletes a span.

    A span goes with the spaces before it, and with its line if it has one to itself.
    """
    start, end = span
    line_start, line_end = layout.line_start(start), layout.line_end(end)
    before = layout.text[line_start:start].rstrip()
    if start < end and not before and not layout.text[end:line_end].strip():
        return Splice(line_start, line_end)
    return Splice(line_start + len(before) if start < end else start, end)


def _end(layout: YamlLayout, node: YamlNode | None) -> tuple[int, int]:
    """Where the next line of a collection goes, and its indentation."""
    if node is None:
        return len(layout.text), 0
    owner = -1 if node is layout.root else layout.column(node.lead)
    if node.children and not node.is_flow:
        indent = layout.column(next(iter(node.children.values())).lead)
    else:
        indent = 0 if node is layout.root else owner + 2
    at = layout.after(node.end, owner + 1)
    # Comments that nothing follows belong to no later key, however little they are indented.
    last = layout.after(node.end, max(owner, 0))
    return (at if layout.text[last:].strip() else last), indent


def _lines_at(layout: YamlLayout, at: int, lines: Sequence[str]) -> Splice:
    unended = at > 0 and layout.text[at - 1] != "\n"
    return Splice(at, at, "\n" * unended + "".join(f"{line}\n" for line in lines))


def _adding_in_brackets(layout: YamlLayout, node: YamlNode, entries: Sequence[YamlEntry]) -> list[Splice]:
    line = layout.text[layout.line_start(node.lead) : node.lead]
    indent = len(line) - len(line.lstrip(" -")) + 2
    text = ",".join("\n" + "\n".join(flow_entry(entry, indent)) for entry in entries)
    if node.children:
        end = next(reversed(node.children.values())).end
        return [Splice(end, end, f",{text}")]
    opening, closing = "[]" if entries[0].key is None else "{}"
    return [Splice(node.start, node.end, opening + text + closing)]


def spliced(content: bytes, splices: Sequence[Splice]) -> bytes:
    """A file's content with the splices made.

    The splices count in the text as it is read, where every line ends in `\\n`. They must not overlap.
    """
    raw = decode_verbatim(content)
    first_ending = re.search(r"\r\n?|\n", raw)
    ending = first_ending[0] if first_ending else "\n"
    pairs = [match.start() - earlier for earlier, match in enumerate(re.finditer("\r\n", raw))]
    for splice in sorted(splices, key=lambda splice: splice.start)[::-1]:
        start, end = (index + bisect_left(pairs, index) for index in (splice.start, splice.end))
        raw = raw[:start] + splice.text.replace("\n", ending) + raw[end:]
    return encode_like(content, raw)
