"""A finished run or a leaderboard as Markdown, short enough for a pull-request comment or a job summary."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from evalctl.contract.words import clip, printable
from evalctl.payloads.running.leaderboard import Board, BoardRow
from evalctl.reports.wording import change_words, judge_words, run_words, trace_words
from evalctl.reports.wording import leaderboard_words as words
from evalctl.reports.wording.run_words import PROVISIONAL, SCORER_OUTPUT, SIDES, note_rows, scorer_output
from evalctl.runs.results import Results
from evalctl.scores.aggregation import Example
from evalctl.scores.cases import CaseResult
from evalctl.scores.comparison import Comparison
from evalctl.scores.rates import percent
from evalctl.scores.undecided import TraceScores

_ROWS = 25
# With every table and list this long, the whole still fits the 65,536 characters of a GitHub comment.
_CHARACTERS = 4800

# The cause comes after the labels of all the rows that it stopped.
_SETBACK_LENGTH = 2000

_GATE_VERDICTS = {True: "passed", False: "**failed**", None: "undecided"}

_CELL_LENGTH = 200
# A reason has the check's words before the finding.
_REASON_LENGTH = 360
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(results: Results) -> str:
    participants = [f"{role} {code(who.spec)}" for role, who in results.participants.items()]
    blocks = [
        f"# evalctl report: {prose(results.run_id)}",
        f"**{prose(run_words.headline(results))}**",
        " · ".join([f"Suite {code(results.suite.name)}", *participants, run_words.size(results)]),
        f"> {run_words.PROVISIONAL}" if results.provisional else "",
        *_outcome(results),
        *_breakdown(results),
        _fitted([f"- {prose(note)}" for note in run_words.footnotes(results)]),
        f"Status: {'pass' if results.run.ok else 'fail'}\nReport hash: `{results.report_hash}`",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _outcome(results: Results) -> Iterable[str]:
    cases = run_words.worst_first(results.cases)
    gates = [(code(gate.name), _GATE_VERDICTS[gate.verdict], prose(gate.detail)) for gate in results.gates]
    yield _section("Gates", ("Gate", "Result", "Detail"), gates)
    yield _since_baseline(results.baseline) if results.baseline else ""
    yield _cases("Critical cases", [case for case in cases if case.critical])
    yield _section("Scores", ("Score", "Rate", "Note"), run_words.rate_rows(results))
    yield from _rules(results.traces) if results.traces else ()
    yield _cases("Failures", run_words.failures(results))
    outputs = [
        f"{code(case)}, {code(name)}:\n\n{block(said)}\n" for case, name, said in scorer_output(results)
    ]
    yield f"## {SCORER_OUTPUT}\n\n{_fitted(outputs).rstrip()}" if outputs else ""


def _rules(traces: TraceScores) -> Iterable[str]:
    rows = [
        (
            code(rule.id) + (" (soft)" if rule.soft else ""),
            *trace_words.counts(rule),
            _example(rule.why_undecided) if rule.why_undecided else "",
        )
        for rule in traces.rules
    ]
    yield _section(trace_words.TITLE, ("Rule", *trace_words.COLUMNS, "Why undecided"), rows)
    yield prose(trace_words.unknown_tools(traces) or "")


def _since_baseline(since: Comparison) -> str:
    lines = "\n".join(
        f"- {prose(line)}" for line in (change_words.tally_line(since), *change_words.shift_lines(since))
    )
    rows = [
        (code(case.id), case.change, change_words.before_and_after(case))
        for case in change_words.notable_changes(since)
    ]
    table = _table(("Case", "Change", "Passes"), rows)
    return "\n\n".join(filter(None, (f"## Since {code(since.run_id)}", lines, table)))


def _cases(title: str, cases: Sequence[CaseResult]) -> str:
    rows = [(code(case.id), run_words.verdict_label(case), code(case.why, _REASON_LENGTH)) for case in cases]
    return _section(title, ("Case", "Verdict", "Why"), rows)


def _breakdown(results: Results) -> Iterable[str]:
    modes = [(prose(m.title), m.trials, m.case_count, _example(m.example)) for m in results.failure_modes]
    yield _section("Failure modes", ("Check", "Trials", "Cases", "Example"), modes)
    errors = [
        (code(e.code), e.trials, e.case_count, _example(e.example)) for e in run_words.skip_causes(results)
    ]
    yield _section("Skipped trials", ("Error", "Trials", "Cases", "Example"), errors)
    tags = [
        (code(tag.tag), tag.case_count, percent(tag.pass_hat_k)) for tag in run_words.tags_to_show(results)
    ]
    yield _section("Tags", ("Tag", "Cases", f"pass^{results.scores.k}"), tags)
    rules = [(code(rule.id), rule.broken, rule.applied, percent(rule.rate)) for rule in results.soft_rules]
    yield _section("Soft rules", ("Rule", "Broken", "Applied", "Rate"), rules)
    criteria = [
        (
            f"{code(score.id)} ({judge_words.kind(score.gate)})",
            percent(score.rate),
            judge_words.span(score.interval),
            judge_words.tally(score),
            _example(score.example) if score.example else "",
        )
        for score in judge_words.scores_to_show(results)
    ]
    yield _section(judge_words.TITLE, ("Criterion", "Rate", "95% interval", "Verdicts", "Example"), criteria)
    for side, title in SIDES.items():
        notes = [(code(case), place, code(text)) for case, place, text in note_rows(results, side)]
        yield _section(title, ("Case", "Where", "Note"), notes)


def _section(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return f"## {title}\n\n{_table(header, rows)}" if rows else ""


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return ""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([*lines[:2], _fitted(lines[2:])])


def _fitted(lines: Sequence[str]) -> str:
    kept = sum(length <= _CHARACTERS for length in accumulate(len(line) + 1 for line in lines[:_ROWS]))
    more = f"\n\nAnd {len(lines) - kept:,} more, in the JSON report." if len(lines) > kept else ""
    return "\n".join(lines[:kept]) + more


def _example(example: Example) -> str:
    return f"{code(example.case)}: {code(example.why)}" if example.why else code(example.case)


def render_board_markdown(board: Board) -> str:
    numbers = [*words.rate_names(board), *words.figure_names(board)]
    table = [
        ["#", "Row", "Agent", *numbers],
        ["---:", "---", "---", *["---:"] * len(numbers)],
        *(_board_cells(board, row) for row in board.rows),
    ]
    remarks = [(row.label, words.remark(row)) for row in board.rows]
    gates = [
        (code(row.label), code(gate.name), _GATE_VERDICTS[gate.verdict], prose(gate.detail))
        for row in board.rows
        for gate in row.decided_gates
    ]
    blocks = [
        f"# Leaderboard: {prose(board.suite)}",
        f"**{prose(words.verdict(board)[1])}**",
        " · ".join([words.size(board), *([f"caller {code(board.caller.spec)}"] if board.caller else [])]),
        f"> {PROVISIONAL}" if board.provisional else "",
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        *(prose(line, _SETBACK_LENGTH) for line in words.not_ranked(board).values()),
        "\n".join(f"- {code(label)}: {prose(remark)}" for label, remark in remarks if remark),
        " ".join(words.legend(board)),
        _section("Gates", ("Row", "Gate", "Result", "Detail"), gates),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _board_cells(board: Board, row: BoardRow) -> list[str]:
    return [
        words.rank(row),
        f"[{prose(row.label)}]({row.report})" if row.report else prose(row.label),
        code(row.agent.description) if row.agent else words.ABSENT,
        *(words.rate_cell(*rate) for rate in words.rates(board, row)),
        *map(prose, words.figures(board, row).values()),
    ]


def _short(text: str, length: int) -> str:
    """The limit holds for the text as it is shown, with its control characters spelled out."""
    return clip(printable(text[: length + 1]), length)


def prose(text: str, length: int = 2 * _CELL_LENGTH) -> str:
    """Prose that may hold a user's words. A word joiner keeps `@name` and URLs from becoming links."""
    escaped = _ACTIVE.sub(r"\\\g<0>", _short(text, length))
    return re.sub(r"@(?=[^\W\d])|:(?=//)|www(?=\.)", "\\g<0>\u2060", escaped)


def code(text: str, length: int = _CELL_LENGTH) -> str:
    """A user's words, as a code span that is safe in a table cell."""
    if not text:
        return ""
    # A backslash before a pipe would undo the pipe's escape, so a word joiner parts them.
    text = _short(text, length).replace("\\|", "\\\u2060|").replace("|", "\\|")
    fence = _fence(text)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def block(lines: Sequence[str]) -> str:
    """Printable lines, as a code block that none of them can close."""
    text = "\n".join(lines)
    fence = _fence(text).ljust(3, "`")
    return f"{fence}\n{text}\n{fence}"


def _fence(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
