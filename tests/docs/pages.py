"""The pages that people and coding agents read, taken apart."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [*MANUAL, *sorted((ROOT / "robot-docs").rglob("*.md"))]


class Block(NamedTuple):
    """A fenced block, with the paragraph before it."""

    language: str
    text: str
    before: str

    @property
    def is_shell(self):
        return self.language in ("sh", "bash", "zsh", "fish", "shell", "console")

    @property
    def needs_more(self):
        """Whether it opens with a comment that says what it needs, such as `# Needs a paid model.`"""
        return self.text.startswith("# Needs ")

    @property
    def file(self):
        """The name that the reader saves it under."""
        told = re.match(r"Save this as `(.+?)`", self.before)
        named = told or (not self.is_shell and re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", self.text))
        return named[1] if named else None

    @property
    def lines(self):
        lines = (line.strip() for line in self.text.replace("\\\n", " ").splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def name_of(page):
    return str(page.relative_to(ROOT))


@cache
def tokens(text):
    return MarkdownIt().enable("table").parse(text)


def blocks(page):
    before = ""
    for token in tokens(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            yield Block(token.info, token.content, before)
            before = ""
        elif token.type == "inline":
            before = token.content


def inline(page, *kinds):
    parsed = tokens(page.read_text(encoding="utf-8"))
    return [child for token in parsed for child in token.children or () if child.type in kinds]


def anchors(page):
    """As GitHub makes them from the headings."""
    found, parsed = [], tokens(page.read_text(encoding="utf-8"))
    for opening, heading in pairwise(parsed):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children).lower()
            found.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    return {f"{slug}-{n}" if n else slug for slug in found for n in range(found.count(slug))}
