"""The end of pytest's output: each run that the session made, and where to read more of it."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from evalctl.contract.commands import without_json_flag
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import printable
from evalctl.files.store import read_json
from evalctl.pytest_plugin.declaration import error_text
from evalctl.pytest_plugin.failure_text import gates_text
from evalctl.pytest_plugin.shared_run import RunNote
from evalctl.runs.directory import RunDir
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.reading.results import finished_results


def summary_lines(folder: Path) -> list[str]:
    notes = [read_json(file, RunNote) for file in folder.glob("*.json")]
    lines = []
    for note in sorted(notes, key=lambda note: (note.suite, note.run or "")):
        part = f" ({note.selected:,} of its {note.declared:,} cases)" if note.selected < note.declared else ""
        try:
            with chdir(note.directory):
                first, *rest = _account(note)
        except EvalctlError as error:
            first, *rest = error_text(error).splitlines()
        lines += [f"{note.suite}{part}: {first}", *(f"  {line.strip()}" for line in rest)]
    return [printable(line) for line in lines]


def _account(note: RunNote) -> Iterator[str]:
    run = RunDir(Path(note.run)) if note.run else None
    if run is None or not run.is_run:
        yield from (note.error or "No run was started.").splitlines()
        return
    results = finished_results(run, as_stored=True) if run.finished and not note.error else None
    said = gates_text(results) if results else note.error or "The run stopped before its end."
    yield from [*said.splitlines(), *note.warnings, f"Run: {run.reference}"]
    if results is not None:
        yield f"Report: {note.page or run.report}"
    if results is None or results.is_partial:
        resume = offers.resume_command(run, run.record, RunOptions()).command
        yield f"Finished trials are kept. To go on: {without_json_flag(resume)}"
