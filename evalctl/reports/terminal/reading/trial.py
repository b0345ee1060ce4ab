"""One trial in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalctl.contract.words import clip, count
from evalctl.payloads.reading.trial import NumberedLine, ShowData
from evalctl.reports.terminal.screen import (
    BAD,
    DOUBT,
    GOOD,
    QUIET,
    STRONG,
    TONE_STYLES,
    Cell,
    Screen,
    StyledText,
    mark,
)
from evalctl.reports.wording import call_words, judge_words
from evalctl.reports.wording import trial_words as words
from evalctl.reports.wording.check_rows import check_rows, kept_rules
from evalctl.reports.wording.marked_text import marked_parts
from evalctl.scores.trial import Note, Outcome
from evalctl.suites.results.explanation import CallPair
from evalctl.suites.results.trial_view import EventRow

_RESULT_LENGTH = 600
_AT_FAULT = f"{BAD} underline"
_LINE_STYLES = {"file": STRONG, "hunk": "cyan", "added": GOOD, "removed": BAD}
_TEXTS = {"patch": "Patch", "output": "Output", "stderr": "Standard error"}


def show_trial(screen: Screen, data: ShowData) -> None:
    placed, loose = words.place_notes(data.notes, data.events)
    _header(screen, data)
    _case(screen, data)
    _checks(screen, data)
    _calls(screen, data)
    if data.events:
        screen.heading("Steps" if data.runner else "Conversation", _part(data.events, data.totals.events))
        screen.table([row for e in data.events for row in _event(e, placed.get(e.index, ()))], right=[0])
    for name, title in _TEXTS.items():
        _lines(screen, title, getattr(data, name), getattr(data.totals, name))
    if data.undecided:
        screen.heading("Undecided")
        screen.table((mark(None), words.rule_name(rule), (rule.why, QUIET)) for rule in data.undecided)
    _judgments(screen, data)
    _changes(screen, data)
    if data.artifacts:
        screen.heading("Artifacts", "in the trial's folder")
        screen.table((name,) for name in data.artifacts)
    for note in words.unrepeated(loose, has_stderr=len(data.stderr) == data.totals.stderr):
        screen.heading(words.note_title(note), f"turn {note.turn}" if note.turn else "")
        for line in words.lines_of(note.text):
            screen.line(line.expandtabs(4), indent=2)


def _header(screen: Screen, data: ShowData) -> None:
    symbol, style = mark({"passed": True, "failed": False, "skipped": None}[data.outcome])
    others = f" (of 0 to {data.k - 1})" if data.k > 1 else ""
    screen.line((data.case, STRONG), (f" · trial {data.trial}{others} · {data.run_id}", QUIET))
    if data.description:
        screen.line((data.description, QUIET))
    screen.line()
    screen.line(
        (f"{symbol} {words.outcome(data).capitalize()}", f"{STRONG} {style}"),
        (f"  {words.circumstances(data)}", QUIET),
    )
    if data.error:
        screen.line((f"{data.error.code}: ", DOUBT), data.error.message, indent=2)
    for attempt in data.earlier_attempts:
        screen.line((words.earlier_attempt(attempt), QUIET), indent=2)


def _event(event: EventRow, notes: Sequence[Note]) -> Iterator[Sequence[Cell]]:
    lines: list[Cell] = [*_said(event)] or [("(nothing)", QUIET)]
    if event.type == "call":
        answer = words.value(event.result) if event.ok else f"{words.refusal(event)}: {event.error}"
        lines = [
            [(event.tool or "", "cyan"), f"({words.arguments(event)})"],
            (f"→ {clip(answer, _RESULT_LENGTH)}", QUIET if event.ok else DOUBT),
        ]
    for found in event.findings:
        name = found.title if found.required else f"{found.title} (soft)"
        lines.append([(f"✗ {name}: ", BAD if found.required else DOUBT), found.why])
    lines += [[(f"! {words.note_title(note)}: ", DOUBT), note.text] for note in notes]
    yield (str(event.index), QUIET), (event.type, QUIET if event.type == "call" else STRONG), lines[0]
    yield from (("", "", line) for line in lines[1:])


def _said(event: EventRow) -> list[list[StyledText]]:
    """A message's lines, with the sentences at fault underlined."""
    lines: list[list[StyledText]] = [[]] if event.text else []
    for part, is_marked in marked_parts((event.text or "").removesuffix("\n").expandtabs(4), event.findings):
        first, *rest = ((piece, _AT_FAULT if is_marked else "") for piece in part.split("\n"))
        lines[-1].append(first)
        lines += [[piece] for piece in rest]
    return lines


def _lines(screen: Screen, title: str, lines: Sequence[NumberedLine], total: int) -> None:
    if lines:
        screen.heading(
            title, f"lines {lines[0].number:,} to {lines[-1].number:,} of {total:,}" * (len(lines) < total)
        )
    for line in lines:
        screen.line((line.text.expandtabs(4), _LINE_STYLES.get(line.kind or "", "")), indent=2)


def _case(screen: Screen, data: ShowData) -> None:
    if data.wanted:
        screen.heading("The caller wanted")
    for line in words.lines_of(data.wanted):
        screen.line(line.expandtabs(4), indent=2)
    for sentence in data.setting:
        screen.line((sentence, QUIET), indent=2)
    _lines(screen, "Task", data.task, data.totals.task)


def _checks(screen: Screen, data: ShowData) -> None:
    rows, kept = check_rows(data), kept_rules(data)
    if rows or kept:
        passed = f"{sum(check.ok for check in data.checks):,} of {count(len(data.checks), 'check')} passed"
        screen.heading("Expected", passed if data.checks else "nothing was checked")
    cells: list[Sequence[Cell]] = []
    for row in rows:
        cells.append((mark(row.ok), [row.words, (" (soft)" if row.soft else "", QUIET)]))
        cells += [("", (text, QUIET)) for text in (*row.details, *row.findings)]
    screen.table([*cells, *([(mark(True), f"{count(len(kept), 'rule')} kept")] if kept else [])])


def _calls(screen: Screen, data: ShowData) -> None:
    if data.calls:
        screen.heading(call_words.TITLE, _part(data.calls, data.totals.calls) or call_words.tally(data.calls))
    screen.table(row for pair in data.calls for row in _pair(pair, data.outcome))


def _pair(pair: CallPair, outcome: Outcome) -> Iterator[Sequence[Cell]]:
    """Two calls that differ are shown one above the other."""
    label = (pair.match, TONE_STYLES[call_words.tone(pair, outcome)])
    reference, agent = (_call(pair, args) for args in (pair.reference_args, pair.args))
    if pair.match == "missing":
        yield label, ("reference", QUIET), reference
    elif pair.match == "different":
        yield label, ("reference", QUIET), reference
        yield "", ("agent", QUIET), agent
    else:
        yield label, ("agent" if pair.match == "extra" else "both", QUIET), agent
    if remark := call_words.remark(pair):
        yield "", "", (remark, QUIET)


def _call(pair: CallPair, args: Any) -> Cell:
    parts = words.argument_parts(args, pair.differing)
    listing = ((clip(part, _RESULT_LENGTH), _AT_FAULT if differs else "") for part, differs in parts)
    return [(pair.tool, "cyan"), "(", *listing, ")"]


def _judgments(screen: Screen, data: ShowData) -> None:
    if judgments := judge_words.judgments_to_show(data.judgments):
        screen.heading(judge_words.TITLE)
    for each in judgments:
        said = f" ({judge_words.kind(each.gate)})  {judge_words.verdict(each)}"
        screen.line(mark(judge_words.is_met(each)), f" {each.id}", (said, QUIET), indent=2)
        for text in filter(None, (each.reason, each.quote and f"“{each.quote}” (event {each.event})")):
            screen.line((text, QUIET), indent=4)


def _changes(screen: Screen, data: ShowData) -> None:
    rows = words.change_rows(data)
    if data.ended_by or data.runner:
        screen.heading("Changes", _part(rows, data.totals.changes) if data.totals.changes else "none")
    cells: list[Sequence[Cell]] = []
    for row in rows:
        cells.append(((row.status, QUIET), row.what))
        cells += [("", (detail, QUIET)) for detail in row.details]
    screen.table(cells)


def _part(shown: Sequence[object], total: int) -> str:
    return f"{len(shown):,} of {total:,}" if len(shown) < total else ""
