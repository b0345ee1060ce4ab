"""Where each value and comment stands in the text of a valid YAML file."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from evalctl.files.document import Keys

Span = tuple[int, int]

_COMMENT = re.compile(r"#.*")
_DASH = re.compile(r"^ *-(?=\s)", re.MULTILINE)
_KEEPS_BLANK_LINES = re.compile(r"[^|>]*[|>]\d?\+")


class YamlNode(Struct):
    """A value's span of the text. `lead` is where its key or its dash starts, or else its own start."""

    kind: Literal["scalar", "alias", "map", "list"]
    start: int
    end: int
    lead: int
    is_flow: bool = False
    in_flow: bool = False
    key_end: int | None = None
    children: dict[str | int, "YamlNode"] = {}

    def written(self) -> Iterator[Span]:
        """The spans of the keys and scalars, in which a `#` starts no comment."""
        if self.key_end is not None:
            yield self.lead, self.key_end
        if self.kind in ("scalar", "alias"):
            yield self.start, self.end
        for child in self.children.values():
            yield from child.written()


class YamlLayout:
    """The text of a YAML file, with the position of each value in it."""

    def __init__(self, text: str) -> None:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        self.text = text
        try:
            self.root = self._build(YAML(typ="safe").parse(text))
        except YAMLError:  # As in the reader: the C parser rejects some valid YAML.
            self.root = self._build(YAML(typ="safe", pure=True).parse(text))

    def find(self, keys: Keys) -> YamlNode | None:
        node = self.root
        for key in keys:
            node = node.children.get(key) if node else None
        return node

    def line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def line_end(self, index: int) -> int:
        """Just past the line break of the line that holds `index`."""
        return self.text.find("\n", index) + 1 or len(self.text)

    def column(self, index: int) -> int:
        return index - self.line_start(index)

    def after(self, index: int, least_indent: int) -> int:
        """The start of the line after `index`, and after the comments there that are indented enough."""
        found = at = self.line_end(max(index - 1, 0))
        while at < len(self.text):
            line = self.text[at : self.line_end(at)]
            at += len(line)
            if line.lstrip(" ").startswith("#") and line.index("#") >= least_indent:
                found = at
            elif line.strip():
                break
        return found

    def comments(self, node: YamlNode) -> list[Span]:
        """The comments right above a value that starts its line, and those within it."""
        found: list[Span] = []
        at = self.line_start(node.lead)
        starts_line = not self.text[at : node.lead].strip()
        # A line of the text before this value may look like a comment.
        floor = self._ends[bisect_right(self._ends, node.lead) - 1]
        while starts_line and at > floor and (above := self.line_start(at - 1)) >= floor:
            if not self.text[above:at].lstrip().startswith("#"):
                break
            found.insert(0, (self.text.index("#", above), at - 1))
            at = above
        last = node.end if node.in_flow else self.line_end(node.end - 1)
        at = node.lead
        for start, end in [*node.written(), (last, last)]:
            found += [match.span() for match in _COMMENT.finditer(self.text, at, start)]
            at = end
        return found

    def _build(self, events: Iterable[Any]) -> YamlNode | None:
        root: YamlNode | None = None
        stack: list[YamlNode] = []
        key: tuple[str, int, int] | None = None
        self._ends = [0]
        for event in events:
            kind, start, end = type(event).__name__, event.start_mark.index, event.end_mark.index
            if kind in ("MappingEndEvent", "SequenceEndEvent"):
                done = stack.pop()
                done.end = end if done.is_flow else next(reversed(done.children.values())).end
            elif (node := self._node(kind, event, start, end)) is None:
                continue
            elif stack and stack[-1].kind == "map" and key is None:
                key = getattr(event, "value", ""), start, end
            else:
                if stack:
                    self._attach(stack[-1], node, key)
                root, key = root or node, None
                if node.kind in ("map", "list"):
                    stack.append(node)
                else:
                    self._ends.append(node.end)
        return root

    def _node(self, kind: str, event: Any, start: int, end: int) -> YamlNode | None:
        if kind in ("MappingStartEvent", "SequenceStartEvent"):
            return YamlNode("map" if kind[0] == "M" else "list", start, end, start, bool(event.flow_style))
        if kind == "AliasEvent":
            return YamlNode("alias", start, end, start)
        if kind != "ScalarEvent":
            return None
        if event.style in ("|", ">") and not _KEEPS_BLANK_LINES.match(self.text, start, end):
            end = start + len(self.text[start:end].rstrip())
        return YamlNode("scalar", start, end, start)

    def _attach(self, parent: YamlNode, node: YamlNode, key: tuple[str, int, int] | None) -> None:
        node.in_flow = parent.is_flow
        if key is not None:
            name, node.lead, node.key_end = key
            parent.children[name] = node
            return
        if not parent.is_flow:
            since = parent.children[len(parent.children) - 1].end if parent.children else None
            since = self.line_start(parent.start) if since is None else since
            dash = _DASH.search(self.text, since, node.start + 1)
            node.lead = dash.end() - 1 if dash else parent.start
        parent.children[len(parent.children)] = node
