"""The parts of one trial, worded the same for a page and for a terminal."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.words import count
from evalctl.payloads.reading.trial import LineKind, ShowData
from evalctl.scores.trial import SHORTFALL, Note, UndecidedRule, finding_line
from evalctl.scores.usage import dollars
from evalctl.suites.results.row_change import RowChange
from evalctl.suites.results.trial_view import EarlierAttempt, EventRow, TrialFacts, TrialView

_STATES = {"unfinished": "it has not finished", "not_started": "it has not started"}
_ENDINGS = {
    "caller": "ended by the caller",
    "tool": "ended by a tool",
    "max_turns": "ended at the limit of turns",
    "error": "ended by an error",
}
# Nobody can read the encoded bytes, and they would crowd out the lines that someone can.
_BINARY = re.compile(r"^index \S+\nGIT binary patch\nliteral (\d+)\n(?:.+\n)*", re.MULTILINE)
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
# A page has thousands of values, and `json.dumps` would make an encoder for each.
_ONE_LINE = json.JSONEncoder(ensure_ascii=False)
_SIGNS: dict[str, LineKind] = {"+": "added", "-": "removed"}


class ChangeRow(Struct, frozen=True):
    """A row of the world or a path of the workspace that a trial changed, in words."""

    status: str
    what: str
    details: tuple[str, ...] = ()


def show_command(run: str, case: str, trial: int, *flags: str) -> str:
    if run.startswith("-") or case.startswith("-"):
        return command_line("show", "--trial", trial, *flags, "--", run, case)
    return command_line("show", run, case, "--trial", trial, *flags)


def outcome(trial: TrialFacts) -> str:
    is_undecided = trial.undecided and trial.error is not None and trial.error.code == Code.UNDECIDED
    return "undecided" if is_undecided else trial.outcome if trial.state == "finished" else "pending"


def rule_name(rule: UndecidedRule) -> str:
    return f"{rule.id} (soft)" if rule.soft else rule.id


def circumstances(trial: TrialFacts) -> str:
    """`ended by the caller · $0.0123`, `exit code 1 · 2.4 s`."""
    facts = [_STATES.get(trial.state), _ENDINGS.get(trial.ended_by or "")]
    if (runner := trial.runner) is not None:
        ending = "timed out" if runner.timed_out else f"exit code {runner.exit_code}"
        facts += ["did not start"] if runner.spawn_failed else [ending, f"{runner.duration_ms / 1000:.1f} s"]
    if trial.usage.models:
        cost = trial.usage.cost_usd
        calls = sum(spend.calls for spend in trial.usage.models)
        facts += [count(calls, "model call") if calls else None]
        facts += [None if cost is None else dollars(cost)]
    return " · ".join(filter(None, facts))


def earlier_attempt(attempt: EarlierAttempt) -> str:
    cause = f" {attempt.error.code}: {attempt.error.message}" if attempt.error else ""
    ending = {None: "was cut short", "skipped": "was skipped"}.get(attempt.outcome, "was set aside")
    return f"An earlier attempt {ending}.{cause}"


def value(data: Any, indent: int | None = None) -> str:
    return _ONE_LINE.encode(data) if indent is None else json.dumps(data, ensure_ascii=False, indent=indent)


def arguments(call: EventRow) -> str:
    return "".join(part for part, _ in argument_parts(call.args))


def argument_parts(args: Any, differing: Sequence[str] = ()) -> Iterator[tuple[str, bool]]:
    """A call's arguments in pieces, each with whether it is one of the `differing`."""
    if not isinstance(args, dict):
        yield value(args), False
        return
    for place, (name, given) in enumerate(args.items()):
        if place:
            yield ", ", False
        yield f"{name}={value(given)}", name in differing


def refusal(call: EventRow) -> str:
    if call.fault is None:
        return "rejected"
    return "injected fault, but it took effect" if call.after_commit else "injected fault"


def finding(found: dict[str, Any]) -> str:
    return finding_line(found, value)


def place_notes(
    notes: Sequence[Note], events: Sequence[EventRow]
) -> tuple[dict[int, list[Note]], list[Note]]:
    """The notes that belong at each of these events, by its index, and those that belong at none."""
    openings = {event.turn: event.index for event in events if event.type == "caller"}
    endings = {event.turn: event.index for event in events}
    placed: dict[int, list[Note]] = {}
    loose: list[Note] = []
    for note in notes:
        index = (openings if note.about == "caller" else endings).get(note.turn or -1)
        (loose if index is None else placed.setdefault(index, [])).append(note)
    return placed, loose


def note_title(note: Note) -> str:
    return f"Output of {note.about}" if note.kind == "output" else f"Note on the {note.about}"


def unrepeated(notes: Sequence[Note], *, has_stderr: bool) -> list[Note]:
    """Without a shortfall, which stands under its check, or a quote of standard error where that is shown."""
    return [
        note
        for note in notes
        if note.kind != SHORTFALL and not (has_stderr and (note.about, note.kind) == ("runner", "stderr"))
    ]


def change_rows(view: TrialView | ShowData) -> list[ChangeRow]:
    return [*map(_row_change, view.changes), *(ChangeRow(c.status, c.path) for c in view.changed_paths)]


def _row_change(change: RowChange) -> ChangeRow:
    what = f"{change.table} {change.key}" + ("" if change.by == "agent" else " (not by the agent)")
    before, after = change.before, change.after
    if before is None or after is None:
        fields = ", ".join(f"{name}: {value(held)}" for name, held in (after or before or {}).items())
        return ChangeRow("added" if before is None else "removed", what, (fields,))
    was, now = ({name: value(held) for name, held in row.items()} for row in (before, after))
    differing = (name for name in was | now if was.get(name) != now.get(name))
    details = tuple(f"{name}: {was.get(name, 'unset')} → {now.get(name, 'unset')}" for name in differing)
    return ChangeRow("changed", what, details)


def lines_of(text: str | None) -> list[str]:
    """Only a line feed ends a line, as in a patch."""
    return text.removesuffix("\n").split("\n") if text else []


def patch_lines(patch: str | None) -> Iterator[tuple[LineKind, str]]:
    """A hunk's header says how long it is, which tells a removed `-- x` from the heading of a file."""
    remaining = 0
    for line in lines_of(_BINARY.sub(r"Binary file of length \1", patch or "")):
        if remaining > 0:
            remaining -= {"+": 1, "-": 1, "\\": 0}.get(line[:1], 2)
            yield _SIGNS.get(line[:1], "context"), line
        elif hunk := _HUNK.match(line):
            remaining = int(hunk[1] or 1) + int(hunk[2] or 1)
            yield "hunk", line
        else:
            yield "context" if line.startswith("\\") else "file", line
