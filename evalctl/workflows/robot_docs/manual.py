"""The guide, the manual and the skills as pages of text."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.suggest import unknown
from evalctl.files.shipped import SHIPPED
from evalctl.workflows.robot_docs.moved import MOVED_SECTIONS

# The files of the Claude Code plugin.
PLUGIN = SHIPPED / "robot-docs"
PLUGIN_FOLDERS = ("skills", "agents")
_FENCE_OR_HEADING = re.compile(r"^(`{3,}).*?^\1|^(?P<level>#+) (?P<title>[^\n]+)", re.MULTILINE | re.DOTALL)


def guide() -> str:
    return _read(PLUGIN / "guide.md")


def full_manual() -> str:
    return "\n".join(f"<!-- page: {name} -->\n\n{_read(file)}" for name, file in _pages().items())


def contents() -> str:
    titles = {name: next(_headings(_read(file)))["title"] for name, file in _pages().items()}
    width = max(map(len, titles))
    rows = (f"{name:<{width}}  {title}" for name, title in titles.items())
    return "\n".join([*rows, "", f"Print one with `{command_line('robot-docs', 'page', 'NAME')}`."])


def page(link: str, section: str | None) -> str:
    """`link` is a page's name, or a link to it as another page writes one: `docs/audit.md#limits`."""
    pages = _pages()
    target, _, anchor = link.partition("#")
    if (name := _name(PurePosixPath(target))) not in pages:
        error = unknown(Code.CASE_INVALID, f'The manual has no page "{name}".', name, pages, flag="NAME")
        listing = f"`{command_line('robot-docs', 'page')}` lists the pages."
        raise error if error.failure.did_you_mean else error.amend(hint=listing)
    text, section = _read(pages[name]), section or anchor
    if not section:
        return text
    if moved := MOVED_SECTIONS.get(f"{name}#{_anchor(section)}"):
        return page(moved, None)
    sections = _sections(text)
    if _anchor(section) not in sections:
        message = f'The page {name} has no section "{section}".'
        raise unknown(Code.CASE_INVALID, message, section, sections, flag="SECTION")
    return sections[_anchor(section)]


def _pages() -> dict[str, Path]:
    """In reading order, which for the manual is that of the README's tables, guides first."""
    readme = SHIPPED / "README.md"
    links = _read(readme)
    docs = sorted(SHIPPED.glob("docs/**/*.md"), key=lambda file: links.rfind(f"({file.relative_to(SHIPPED)}"))
    return {_name(file): file for file in (PLUGIN / "guide.md", readme, *docs, *plugin_files())}


def _name(file: Path | PurePosixPath) -> str:
    return (file.parent.name if file.name == "SKILL.md" else file.name.removesuffix(".md")).lower()


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def _headings(text: str) -> Iterator[re.Match[str]]:
    return (found for found in _FENCE_OR_HEADING.finditer(text) if found["level"])


def _sections(text: str) -> dict[str, str]:
    """Each heading's text with all that is under it, by its anchor. Of two alike, the first."""
    headings = list(_headings(text))
    sections: dict[str, str] = {}
    for index, heading in enumerate(headings):
        ends = (later.start() for later in headings[index + 1 :] if later["level"] <= heading["level"])
        sections.setdefault(_anchor(heading["title"]), text[heading.start() : next(ends, None)].rstrip())
    return sections


def _anchor(title: str) -> str:
    """As GitHub makes them, so that the manual's own links work."""
    return re.sub(r"[^\w -]", "", title.strip().lower()).replace(" ", "-")


def plugin_files() -> list[Path]:
    return [file for folder in PLUGIN_FOLDERS for file in sorted((PLUGIN / folder).rglob("*.md"))]
