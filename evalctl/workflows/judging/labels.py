"""Reads a file of labels, and finds the trial and the criterion that each one is for."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import Problem, invalid
from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip
from evalctl.files.flag_paths import named_file
from evalctl.files.formats.rows import parse_rows
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.text import compose_accents, read_text, unusable
from evalctl.runs.record import RunRecord
from evalctl.scores.trial import Decision
from evalctl.workflows.judging.population import Labellable

# By their letters and digits alone, in lower case.
_COLUMNS = {
    "rowid": "row_id",
    **dict.fromkeys(("case", "caseid", "task", "taskid"), "case"),
    "trial": "trial",
    **dict.fromkeys(("criterion", "criterionid"), "criterion"),
    "label": "label",
}
_SPELLINGS: dict[Decision, tuple[str, ...]] = {
    "pass": ("pass", "passed", "p", "yes", "y", "true", "1", "1.0"),
    "fail": ("fail", "failed", "f", "no", "n", "false", "0", "0.0"),
    "not_applicable": ("n/a", "na", "n.a", "not applicable", "not_applicable", "not-applicable"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


class Label(Struct, frozen=True):
    """What a person says of one criterion in one trial, and the line on which they say it."""

    row: Labellable
    label: Decision
    line: int


class LabelFile(Struct, frozen=True):
    """A file's labels, each once, and how many of its rows have no label or fit nothing in the run."""

    labels: list[Label]
    blank: int
    unmatched: int


class _BadRow(Exception):
    """The column at fault in one row, and what is wrong with it."""


def read_labels(file: str, record: RunRecord, rows: Sequence[Labellable]) -> LabelFile:
    text = read_text(named_file("--labels", file, "a CSV, JSON or JSON Lines file"), file)
    parsed, finder = parse_rows(text, file, "label"), _RowFinder(record, rows)
    records = list(map(_known_cells, parsed.rows))
    if not any("label" in cells for cells in records):
        raise unusable(
            file, 'No row has a "label". `evalctl calibrate RUN --sample 100` writes a file to fill in.'
        )
    labels: dict[str, Label] = {}
    blank, unmatched, problems = 0, 0, []
    for line, cells in zip(parsed.lines(), records, strict=True):
        try:
            if not cells.get("label"):
                blank += 1
            elif (row := finder.find(cells)) is None:
                unmatched += 1
            else:
                new = Label(row, _decision(cells["label"]), line)
                if (first := labels.setdefault(row.row_id, new)).label != new.label:
                    raise _BadRow("label", f"Line {first.line} has another label for the same. Keep one.")
        except _BadRow as fault:
            problems.append(Problem(file, line, *fault.args))
    if problems:
        raise invalid(problems[:MAX_ROW_PROBLEMS])
    return LabelFile(list(labels.values()), blank, unmatched)


def _known_cells(record: dict[str, Any]) -> dict[str, str]:
    """The columns that matter, as text. A data frame writes 3 as 3.0."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if column := _COLUMNS.get(re.sub(r"[\W_]", "", name.lower())):
            whole = int(value) if isinstance(value, float) and value.is_integer() else value
            cells[column] = cells.get(column) or ("" if value is None else str(whole).strip())
    return cells


def _decision(text: str) -> Decision:
    if (label := _LABELS.get(" ".join(text.lower().split()).rstrip("."))) is None:
        raise _BadRow(
            "label", f'"{clip(text, 60)}" is not a label. Write pass, fail or n/a, or leave it empty.'
        )
    return label


class _RowFinder:
    """Finds what a row is for: by its `row_id`, or else by its case, trial and criterion."""

    def __init__(self, record: RunRecord, rows: Sequence[Labellable]) -> None:
        self._trials = record.trials
        self._cases = {compose_accents(case.id): case.id for case in record.cases}
        self._criteria = {compose_accents(row.judgment.id): row.judgment.id for row in rows}
        self._by_id = {row.row_id: row for row in rows}
        self._by_place = {(row.case, row.trial, row.judgment.id): row for row in rows}

    def find(self, cells: dict[str, str]) -> Labellable | None:
        """None for another run's row, or for a trial that was not played to its end."""
        if row_id := cells.get("row_id"):
            return self._by_id.get(row_id.lower())
        trial = cells.get("trial") or ("0" if self._trials == 1 else "")
        if not (re.fullmatch("[0-9]{1,9}", trial) and int(trial) < self._trials):
            raise _BadRow("trial", f"Give the trial's number, from 0 to {self._trials - 1}.")
        case, criterion = _named(cells, "case", self._cases), _named(cells, "criterion", self._criteria)
        return self._by_place.get((case, int(trial), criterion))


def _named(cells: dict[str, str], column: str, ids: dict[str, str]) -> str:
    """A column may be left out where the run leaves no choice."""
    given = cells.get(column) or (next(iter(ids)) if len(ids) == 1 else "")
    if given not in ids:
        cause = f'The run has no {column} "{clip(given, 60)}".' if given else f"The row names no {column}."
        raise _BadRow(column, cause + suggestion(given, ids))
    return ids[given]
