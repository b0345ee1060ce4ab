"""A finished run as Markdown, short enough for a pull-request comment."""

import re
from collections.abc import Iterable, Sequence

from evalctl.contract.words import clip, printable
from evalctl.reports import changes, phrases
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.scores.comparison import Comparison
from evalctl.scores.rates import percent

_ROWS = 25
_CELL_LENGTH = 200
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(results: Results) -> str:
    cast = [f"{role} {_code(who.spec)}" for role, who in results.participants.items()]
    blocks = [
        f"# evalctl report: {_text(results.run_id)}",
        f"**{_text(phrases.headline(results))}**",
        " · ".join([f"Suite {_code(results.suite.name)}", *cast, phrases.size(results)]),
        f"> {phrases.PROVISIONAL}" if results.provisional else "",
        *_outcome(results),
        *_breakdown(results),
        "\n".join(f"- {_text(note)}" for note in phrases.footnotes(results)),
        f"Status: {'pass' if results.run.ok else 'fail'}\nReport hash: `{results.report_hash}`",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _outcome(results: Results) -> Iterable[str]:
    cases = phrases.worst_first(results.cases)
    gates = [
        (_code(gate.name), "passed" if gate.ok else "**failed**", _text(gate.detail))
        for gate in results.gates
    ]
    yield _section("Gates", ("Gate", "Result", "Detail"), gates)
    yield _since_baseline(results.baseline) if results.baseline else ""
    yield _cases("Critical cases", [case for case in cases if case.critical])
    yield _section("Scores", ("Score", "Rate", "Note"), phrases.score_rows(results))
    yield _cases("Failures", [case for case in cases if case.status != "pass"])


def _since_baseline(since: Comparison) -> str:
    lines = "\n".join(f"- {_text(line)}" for line in (changes.tally_line(since), *changes.shift_lines(since)))
    rows = [
        (_code(case.id), case.change, changes.before_and_after(case)) for case in changes.moved(since.cases)
    ]
    table = _table(("Case", "Change", "Passes"), rows)
    return "\n\n".join(filter(None, (f"## Since {_code(since.run_id)}", lines, table)))


def _cases(title: str, cases: Sequence[CaseResult]) -> str:
    rows = [(_code(case.id), phrases.record(case), _code(case.why)) for case in cases]
    return _section(title, ("Case", "Verdict", "Why"), rows)


def _breakdown(results: Results) -> Iterable[str]:
    modes = [
        (_code(m.id), m.trials, m.case_count, _example(m.example.case, m.example.why))
        for m in results.failure_modes
    ]
    yield _section("Failure modes", ("Check", "Trials", "Cases", "Example"), modes)
    errors = [
        (_code(e.code), e.trials, e.case_count, _example(e.example.case, e.example.why))
        for e in results.trial_errors
    ]
    yield _section("Skipped trials", ("Error", "Trials", "Cases", "Example"), errors)
    tags = [(_code(tag.tag), tag.cases, percent(tag.pass_hat_k)) for tag in results.tags]
    yield _section("Tags", ("Tag", "Cases", f"pass^{results.scores.k}"), tags)
    rules = [(_code(rule.id), rule.broken, rule.applied, percent(rule.rate)) for rule in results.soft_rules]
    yield _section("Soft rules", ("Rule", "Broken", "Applied", "Rate"), rules)


def _section(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return f"## {title}\n\n{_table(header, rows)}" if rows else ""


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return ""
    lines = [
        "| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows[:_ROWS])
    ]
    more = f"\n\nAnd {len(rows) - _ROWS:,} more, in the JSON report." if len(rows) > _ROWS else ""
    return "\n".join(lines) + more


def _example(case: str, why: str) -> str:
    return f"{_code(case)}: {_code(why)}" if why else _code(case)


def _text(text: str) -> str:
    """Prose that may hold a user's words. A word joiner keeps `@name` and URLs from becoming links."""
    escaped = _ACTIVE.sub(r"\\\g<0>", printable(clip(text, 2 * _CELL_LENGTH)))
    return re.sub(r"@(?=[^\W\d])|:(?=//)|www(?=\.)", "\\g<0>\u2060", escaped)


def _code(text: str) -> str:
    """A user's words, as a code span that is safe in a table cell."""
    if not text:
        return ""
    # A backslash before a pipe would undo the pipe's escape, so a word joiner parts them.
    text = printable(clip(text, _CELL_LENGTH)).replace("\\|", "\\\u2060|").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
