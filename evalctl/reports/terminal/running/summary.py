"""A finished run in a terminal, to be taken in at a glance."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from evalctl.contract.words import clip, count
from evalctl.payloads.running.outcome import NothingToReplay
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, TONE_STYLES, Cell, Screen, mark
from evalctl.reports.wording import change_words, judge_words, run_words, trace_words
from evalctl.reports.wording.run_words import SCORER_OUTPUT, SIDES, note_rows, scorer_output
from evalctl.runs.results import Results
from evalctl.scores.aggregation import ErrorGroup, FailureMode
from evalctl.scores.cases import CaseResult
from evalctl.scores.comparison import CaseChange, Comparison
from evalctl.scores.rates import percent
from evalctl.scores.undecided import TraceScores

T = TypeVar("T")

_MODES, _CASES, _TAGS = 5, 10, 10
_OUTPUTS = 3
_REASON_LENGTH = 320
_TONE_MARKS = {"good": mark(True), "bad": mark(False), "doubt": mark(None), "plain": ("•", "")}
_CHANGE_STYLES = {"broken": BAD, "worse": BAD, "fixed": GOOD, "better": GOOD, "changed": DOUBT}


def show_results(screen: Screen, results: Results) -> None:
    setting = [f"{role} {who.spec}" for role, who in results.participants.items()]
    setting += [f"sandbox {results.sandbox}"] if results.sandbox else []
    screen.line((results.suite.name, STRONG), (" · ".join(["", *setting, run_words.size(results)]), QUIET))
    _outcome(screen, results)
    _cases(screen, "Critical cases", [case for case in run_words.worst_first(results.cases) if case.critical])
    if results.baseline is not None:
        _changes(screen, results.baseline, change_words.notable_changes(results.baseline)[:_CASES])
    verdicts = structs.asdict(results.scores.verdicts)
    tally = ", ".join(
        f"{cases:,} {run_words.verdict_name(results, name)}" for name, cases in verdicts.items() if cases
    )
    screen.heading("Scores", f"so far {tally}" if results.stopped_early else tally)
    screen.table(
        [(name, (rate, STRONG), (note, QUIET)) for name, rate, note in run_words.rate_rows(results)],
        right=[1],
    )
    if results.traces:
        _rules(screen, results.traces)
    _groups(screen, "Skipped trials", run_words.skip_causes(results), DOUBT)
    _groups(screen, "Failure modes", results.failure_modes, BAD)
    flaky = [case for case in results.cases if case.verdict == "flaky" and not case.critical]
    _cases(screen, "Flaky cases", flaky)
    _scorer_output(screen, results)
    if not results.run.ok:
        _tags(screen, results)
    _soft_rules(screen, results)
    _judged(screen, results)
    for side, title in SIDES.items():
        notes = _section(screen, title, note_rows(results, side), _MODES)
        screen.table((case, (place, QUIET), text) for case, place, text in notes)
    screen.line()
    for note in [*run_words.footnotes(results), f"Run id: {results.run_id}"]:
        screen.line((note, QUIET))


def show_run(screen: Screen, ran: tuple[Results, Path | None]) -> None:
    results, page = ran
    show_results(screen, results)
    if page is not None:
        screen.line(("Report: ", QUIET), str(page))


def show_nothing_run(screen: Screen, data: NothingToReplay) -> None:
    screen.line(f'Nothing of "{data.replayed_from}" was replayed.')


def show_compare(screen: Screen, compared: tuple[Results, Sequence[CaseChange]]) -> None:
    results, page = compared
    screen.line((results.suite.name, STRONG), (f" · {results.run_id}", QUIET))
    _outcome(screen, results)
    if results.baseline is not None:
        _changes(screen, results.baseline, [case for case in page if case.change != "same"])


def _changes(screen: Screen, comparison: Comparison, cases: Sequence[CaseChange]) -> None:
    screen.heading(f"Since {comparison.run_id}", change_words.tally_line(comparison))
    for line in change_words.shift_lines(comparison):
        screen.line(line, indent=2)
    screen.table(
        (
            (case.change, BAD if case.regressed else _CHANGE_STYLES.get(case.change, QUIET)),
            case.id,
            (change_words.before_and_after(case), QUIET),
        )
        for case in cases
    )


def _outcome(screen: Screen, results: Results) -> None:
    symbol, style = _TONE_MARKS[run_words.headline_parts(results).tone]
    screen.line()
    screen.line((f"{symbol} {run_words.headline(results)}", f"{STRONG} {style}"))
    screen.table((mark(gate.verdict), gate.name, gate.detail) for gate in results.gates)
    if results.provisional:
        screen.line((run_words.PROVISIONAL, DOUBT), indent=2)


def _cases(screen: Screen, title: str, cases: Sequence[CaseResult]) -> None:
    for case in _section(screen, title, cases, _CASES):
        ok = None if case.status == "error" else case.status == "pass"
        screen.line(mark(ok), f" {case.id}  ", (run_words.verdict_label(case), QUIET), indent=2)
        if case.why:
            screen.line((clip(case.why, _REASON_LENGTH), QUIET), indent=4)


def _groups(screen: Screen, title: str, groups: Sequence[FailureMode | ErrorGroup], style: str) -> None:
    rows: list[Sequence[Cell]] = []
    for group in _section(screen, title, groups, _MODES):
        name = group.title if isinstance(group, FailureMode) else group.code
        example = f"e.g. {group.example.case}: {clip(group.example.why, _REASON_LENGTH)}".removesuffix(": ")
        rows += [
            ((f"{group.trials:,}×", style), [name, (f"  in {count(group.case_count, 'case')}", QUIET)]),
            ("", (example, QUIET)),
        ]
    screen.table(rows, right=[0])


def _rules(screen: Screen, traces: TraceScores) -> None:
    tested = [rule for rule in traces.rules if rule.untested < traces.conversations]
    idle = len(traces.rules) - len(tested)
    if traces.rules:
        screen.heading(trace_words.TITLE, f"{idle:,} of {len(traces.rules):,} never tested" if idle else "")
    rows: list[Sequence[Cell]] = [("", *((name.lower(), QUIET) for name in trace_words.COLUMNS))]
    for rule in tested:
        styles = (
            (DOUBT if rule.soft else BAD) if rule.broken else QUIET,
            "",
            QUIET,
            DOUBT if rule.undecided else QUIET,
        )
        name: Cell = [rule.id, (" (soft)" if rule.soft else "", QUIET)]
        rows.append((name, *zip(trace_words.counts(rule), styles, strict=True)))
    screen.table(rows if tested else [], right=[1, 2, 3, 4])
    examples = [(rule, rule.why_undecided) for rule in tested if rule.why_undecided]
    examples.sort(key=lambda each: -each[0].undecided)
    screen.table(
        ((f"{rule.undecided:,}×", DOUBT), rule.id, (f"e.g. {example.case}: {example.why}", QUIET))
        for rule, example in _section(screen, "Undecided", examples, _MODES)
    )


def _scorer_output(screen: Screen, results: Results) -> None:
    for case, scorer, lines in _section(screen, SCORER_OUTPUT, scorer_output(results), _OUTPUTS):
        screen.line(case, (f"  {scorer}", QUIET), indent=2)
        for line in lines:
            screen.line((line, QUIET), indent=4)


def _tags(screen: Screen, results: Results) -> None:
    rows: list[Sequence[Cell]] = []
    for tag in _section(screen, f"pass^{results.scores.k} by tag", run_words.tags_to_show(results), _TAGS):
        rate = (percent(tag.pass_hat_k), GOOD if tag.pass_hat_k == 1 else "")
        rows.append((tag.tag, rate, (f"of {tag.case_count}", QUIET)))
    screen.table(rows, right=[1])


def _soft_rules(screen: Screen, results: Results) -> None:
    broken = [rule for rule in results.soft_rules if rule.broken]
    rows: list[Sequence[Cell]] = []
    for rule in _section(screen, "Soft rules broken", broken, _MODES):
        trials = f"{rule.broken:,} of {rule.applied:,} trials where it applied"
        rows.append((rule.id, (percent(rule.rate), DOUBT), (trials, QUIET)))
    screen.table(rows, right=[1])


def _judged(screen: Screen, results: Results) -> None:
    rows: list[Sequence[Cell]] = []
    for score in _section(screen, judge_words.TITLE, judge_words.scores_to_show(results), _CASES):
        style = TONE_STYLES[judge_words.tone(score)]
        name: Cell = [score.id, (f" ({judge_words.kind(score.gate)})", QUIET)]
        rows.append((name, (percent(score.rate), style), (judge_words.tally(score), QUIET)))
        if example := score.example:
            rows.append(("", "", (f"e.g. {example.case}: {clip(example.why, _REASON_LENGTH)}", QUIET)))
    screen.table(rows, right=[1])


def _section(screen: Screen, title: str, items: Sequence[T], most: int) -> Sequence[T]:
    """Heads a list unless it is empty, and returns the items that there is room for."""
    if items:
        screen.heading(title, f"{most} of {len(items):,}" if len(items) > most else "")
    return items[:most]
