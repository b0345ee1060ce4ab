"""The progress bar of a run."""

from collections import Counter
from contextlib import suppress
from typing import TextIO

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from evalctl.contract.words import clip, printable
from evalctl.reports.terminal.screen import make_console
from evalctl.runs.record import RunRecord
from evalctl.scores.trial import Outcome


class ProgressBar:
    """The `ProgressListener` that draws a bar in a terminal, and clears it when the run ends."""

    def __init__(self, file: TextIO, color: bool) -> None:
        self._outcomes: Counter[Outcome] = Counter()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[tally]}", markup=False),
            TimeRemainingColumn(),
            console=make_console(file, color),
            transient=True,
        )

    def begin(self, record: RunRecord, pending: int) -> None:
        self._outcomes.clear()
        self._task = self._bar.add_task(clip(printable(record.suite.name), 30), total=pending, tally="")
        self._bar.start()

    def advance(self, outcome: Outcome) -> None:
        self._outcomes[outcome] += 1
        tally = ", ".join(f"{number} {name}" for name, number in sorted(self._outcomes.items()))
        self._bar.update(self._task, advance=1, tally=tally)

    def end(self) -> None:
        with suppress(OSError):  # The terminal may have closed, which must not hide why the run ended.
            self._bar.stop()
        self._bar.remove_task(self._task)
