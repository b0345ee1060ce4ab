"""`calibrate --sample`: the file that a person labels. It holds no verdict and no grade."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.words import printable, printable_lines
from evalctl.files.store import write_bytes
from evalctl.payloads.running.judging import WrittenSample
from evalctl.reports.wording import trial_words
from evalctl.runs.directory import RunDir
from evalctl.suites.results.trial_view import EventRow
from evalctl.workflows.judging.population import Labellable, population
from evalctl.workflows.reading.trial_view import read_trial
from evalctl.workflows.running.publish import require_folder

# Excel holds 32,767 UTF-16 units in a cell, and a character can take two.
_CELL_LENGTH = 16_000

_SampleRow = dict[str, str | int]


def write_sample(run: RunDir, size: int, criterion: str | None, out: str | None) -> WrittenSample:
    file = Path(out or f"{run.id}-labels.csv")
    encode = {".csv": _as_csv, ".jsonl": _as_json_lines}.get(file.suffix.lower())
    if encode is None:
        raise bad_value("--out", f"{file} ends in neither .csv nor .jsonl.", "Write, say, --out labels.csv.")
    require_folder(file.parent)
    rows = [row for row in population(run, criterion) if criterion in (None, row.judgment.id)]
    picked = _pick(rows, size)
    content = encode([_sample_row(run, row) for row in picked])
    if file.exists() and not (file.is_file() and file.read_bytes() == content):
        message = f"{file} is there already, and may hold labels."
        raise EvalctlError(Code.RUN_CONFLICT, message, "Name another file with --out.", flag="--out")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(file, content)
    return WrittenSample(run_id=run.record.run_id, path=str(file), rows=len(picked), population=len(rows))


def _pick(rows: Sequence[Labellable], size: int) -> list[Labellable]:
    """A simple random sample for each criterion, in which a hash does the shuffling.

    So it is the same each time, and a larger one holds a smaller. The criteria share their conversations as
    far as they can, which leaves less to read.
    """
    by_criterion = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.conversation):
        by_criterion[row.judgment.id].append(row)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_criterion.values())))
    return sorted(islice(in_turn, size), key=lambda row: row.conversation)


def _sample_row(run: RunDir, row: Labellable) -> _SampleRow:
    events = read_trial(run, row.case, row.trial).events
    return {
        "row_id": row.row_id,
        "case": printable(row.case),
        "trial": row.trial,
        "criterion": printable(row.judgment.id),
        "label": "",
        "criterion_text": printable_lines(row.judgment.criterion),
        "conversation": "\n".join(map(_spelled, events)),
    }


def _spelled(event: EventRow) -> str:
    """A message's further lines are marked, so that none can pass for another speaker's."""
    if event.type != "call":
        return f"{event.type.capitalize()}: " + printable_lines(event.text or "").replace("\n", "\n    | ")
    answer = trial_words.value(event.result) if event.ok else f"error: {event.error}"
    return printable(f"Tool: {event.tool}({trial_words.arguments(event)}) → {answer}")


def _as_json_lines(rows: Sequence[_SampleRow]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def _as_csv(rows: Sequence[_SampleRow]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8."""
    records = [dict(_cells(row)) for row in rows]
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(chain.from_iterable(records))))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode("utf-8-sig")


def _cells(row: _SampleRow) -> Iterator[tuple[str, str]]:
    """A long text goes on in `conversation_2`, and an apostrophe keeps a cell from running as a formula."""
    for name, value in row.items():
        text = str(value)
        for number, start in enumerate(range(0, len(text) or 1, _CELL_LENGTH), 1):
            cell = text[start : start + _CELL_LENGTH]
            is_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
            yield name if number == 1 else f"{name}_{number}", f"'{cell}" if is_formula else cell
