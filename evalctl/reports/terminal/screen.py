"""Text for a terminal. All of it passes through here, so that a user's text can never act as markup."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from evalctl.contract.commands import Command, without_json_flag
from evalctl.contract.words import printable

# Plain text, or text and its style.
StyledText = str | tuple[str, str]
Cell = StyledText | list[StyledText]

GOOD, BAD, DOUBT, QUIET, STRONG = "green", "red", "yellow", "dim", "bold"
TONE_STYLES = {"good": GOOD, "bad": BAD, "doubt": DOUBT, "plain": QUIET}

_WIDTH_IN_A_PIPE = 110


class _Console(Console):
    """A console that lets a closed pipe be seen. Rich's own exits 1, as if the input were bad."""

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def make_console(file: TextIO, color: bool) -> Console:
    console = _Console(
        file=file, color_system="auto" if color else None, highlight=False, markup=False, emoji=False
    )
    if not file.isatty():
        console.width = _WIDTH_IN_A_PIPE
    return console


def mark(ok: bool | None) -> tuple[str, str]:
    return ("?", DOUBT) if ok is None else ("✓", GOOD) if ok else ("✗", BAD)


class Screen:
    """A terminal or a pipe, to which lines, headings and tables are written."""

    def __init__(self, file: TextIO, color: bool) -> None:
        self._file = file
        self._console = make_console(file, color)

    def line(self, *parts: StyledText, indent: int = 0) -> None:
        self._print(Padding(_text(list(parts)), (0, 0, 0, indent), expand=False))

    def unwrapped(self, text: str) -> None:
        """For a line that is meant to be copied."""
        self._console.print(_text(text), soft_wrap=True)

    def heading(self, title: str, note: str = "") -> None:
        self.line()
        self.line((title, STRONG), (f"  {note}", QUIET))

    def table(self, rows: Iterable[Sequence[Cell]], *, right: Sequence[int] = ()) -> None:
        """Aligned columns, of which the last wraps. `right` lists those that hold numbers."""
        rows = list(rows)
        table = Table.grid(padding=(0, 2))
        columns = max(map(len, rows), default=0)
        for column in range(columns):
            longest = max(_text(row[column]).cell_len for row in rows if len(row) > column)
            width = None if column == columns - 1 else min(longest, max(self._console.width // 2, 20))
            table.add_column(justify="right" if column in right else "left", overflow="fold", width=width)
        for row in rows:
            table.add_row(*map(_text, row))
        if rows:
            self._print(Padding(table, (0, 0, 0, 2), expand=False))

    def commands(self, commands: Sequence[Command]) -> None:
        """Never wrapped, so that each can be copied whole. One's `--brief` form is left to the JSON."""
        if commands:
            self.heading("Next")
        brief_forms = {f"{without_json_flag(offer.command)} --brief" for offer in commands}
        for offer in commands:
            if without_json_flag(offer.command) not in brief_forms:
                self.command(offer)

    def command(self, offer: Command) -> None:
        self.line((offer.rationale, QUIET), indent=2)
        line = without_json_flag(offer.command)
        self._console.print(_text(["    ", (line, "cyan")]), soft_wrap=True)

    def _print(self, renderable: Padding) -> None:
        with self._console.capture() as captured:
            self._console.print(renderable)
        # rich pads every line to the full width, which a narrower window would wrap.
        self._file.write("".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines()) or "\n")


def _text(cell: Cell) -> Text:
    parts = cell if isinstance(cell, list) else [cell]
    return Text.assemble(
        *((printable(p), "") if isinstance(p, str) else (printable(p[0]), p[1]) for p in parts)
    )
