"""Sentences about a finished run, with its notes and what its scorers printed."""

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.words import clip, count, printable
from evalctl.reports.wording import trace_words
from evalctl.reports.wording.tone import Tone
from evalctl.runs.results import Results
from evalctl.scores.aggregation import ErrorGroup
from evalctl.scores.cases import CaseResult
from evalctl.scores.rates import percent
from evalctl.scores.totals import TagScore
from evalctl.scores.trial import SHORTFALL
from evalctl.scores.usage import Usage, add_costs, dollars

PROVISIONAL = "Provisional: parts of the suite still need review."

_STOPS = {
    "max_cost": " (stopped by --max-cost)",
    "fail_fast": " (stopped by --fail-fast)",
    "provider": " (stopped by a model's provider)",
    "world_unused": " (the agent never called the served world)",
}

SIDES = {"caller": "Caller notes", "agent": "Agent notes"}
SCORER_OUTPUT = "Scorer output"

_LINES, _LINE_LENGTH = 12, 160


class Headline(Struct, frozen=True):
    """A run's outcome in one line: its `state`, a `sentence` with the count, and its `tone`."""

    state: str
    sentence: str
    tone: Tone


def headline(results: Results) -> str:
    parts = headline_parts(results)
    return f"{parts.state}: {parts.sentence}"


def headline_parts(results: Results) -> Headline:
    scores = results.scores
    if results.outcome == "incomplete":
        total = count(len(results.cases) * scores.k, "trial")
        sentence = f"{scores.skipped_trials:,} of {total} were not graded, so scores are partial"
        return Headline(f"Incomplete{_STOPS.get(results.incomplete_reason or '', '')}", sentence, "doubt")
    gate_failed = f"Gate failed ({', '.join(gate.name for gate in results.failed_gates)})"
    if results.stopped_early:
        sentence = f"stopped early with {graded_share(results)} graded, so scores are partial"
        return Headline(gate_failed, sentence, "bad")
    passed = f"{scores.verdicts.passed:,} of {count(len(results.cases), 'case')} passed"
    if results.traces:
        passed = trace_words.outcomes(results.traces)
    if results.outcome == "gate_failed":
        return Headline(gate_failed, passed, "bad")
    if not results.run.ok and any(each.code == Code.RUNNER_ALWAYS_FAILS for each in results.warnings):
        return Headline("The runner failed every time, and changed nothing", passed, "bad")
    if (since := results.baseline) and (broken := sum(case.regressed for case in since.cases)):
        return Headline(f"Complete, but {count(broken, 'case')} broke since {since.run_id}", passed, "doubt")
    # A run with no gate is complete however badly it went, which must not look like a pass.
    return Headline("Complete", passed, "good" if results.run.ok or results.gates else "plain")


def graded_share(results: Results) -> str:
    """`12 of 200 trials`."""
    total = len(results.cases) * results.scores.k
    return f"{total - results.scores.skipped_trials:,} of {count(total, 'trial')}"


def size(results: Results) -> str:
    if results.traces:
        return count(len(results.cases), "conversation")
    return f"{count(len(results.cases), 'case')}, {count(results.scores.k, 'trial')} each"


def rate_rows(results: Results) -> list[tuple[str, str, str]]:
    """A name, a rate and what to make of it."""
    scores, k, noop = results.scores, results.scores.k, results.noop
    if results.stopped_early:  # Its trials were chosen to fail, so no interval or other rate means much.
        return [("pass^1", percent(scores.pass_hat["1"]), f"partial: from {graded_share(results)}")]
    notes = ["graded trials only"] if results.outcome == "incomplete" else []
    if results.traces and results.traces.undecided:
        notes.append(f"without the {results.traces.undecided:,} undecided")
    if scores.interval:
        notes.append(f"95% interval {percent(scores.interval.low)} to {percent(scores.interval.high)}")
    if noop:
        notes.append(f"doing nothing passes {percent(noop.rate)}")
    rows = [("pass^1", percent(scores.pass_hat["1"]), "; ".join(notes))]
    if k > 1:
        flaky = count(scores.verdicts.flaky, "case")
        rows += [
            (f"pass^{k}", percent(scores.pass_hat[str(k)]), f"all {k} trials pass"),
            (f"pass@{k}", percent(scores.pass_at[str(k)]), f"at least one of {k} passes"),
            ("flip rate", percent(scores.flip_rate), f"{flaky} both passed and failed"),
        ]
    return rows


def footnotes(results: Results) -> list[str]:
    notes = []
    if retried := results.scores.retried_trials:
        notes.append(f"{count(retried, 'trial')} had to be attempted again. The earlier attempts are kept.")
    if (latency := results.latency) is not None:
        times = f"p50 {latency.p50_ms:,} ms, p95 {latency.p95_ms:,} ms, slowest {latency.max_ms:,} ms"
        notes.append(f"Turn latency: {times}, over {count(latency.turns, 'turn')}.")
    return notes + usage_lines(results.usage)


def usage_lines(usage: Usage) -> list[str]:
    notes = []
    for spend in usage.models:
        tokens = f"{spend.input_tokens:,} tokens in, {spend.output_tokens:,} out"
        if cached := spend.cache_read_tokens + spend.cache_write_tokens:
            tokens += f", {cached:,} cached"
        if spend.reasoning_stripped:
            tokens += f", reasoning stripped from {spend.reasoning_stripped:,} of them"
        if spend.broken_off:
            tokens += f", and unknown tokens for {spend.broken_off:,} broken off, which may be billed too"
        calls = f", {count(spend.calls, 'call')}" if spend.calls else ""
        notes.append(f"Usage: {spend.role} on {spend.model}{calls}, {tokens}.")
    if usage.models:
        unpriced = ", ".join(sorted({spend.model for spend in usage.models if spend.cost_usd is None}))
        cost = f"unknown, with no price for {unpriced}" if unpriced else dollars(usage.cost_usd)
        if usage.unreported_trials and not unpriced:
            known = dollars(add_costs(spend.cost_usd for spend in usage.models))
            cost = f"at least {known}, and unknown for {count(usage.unreported_trials, 'trial')}"
        notes.append(f"Cost: {cost}.")
    return notes


def verdict_name(results: Results, verdict: str) -> str:
    """A trace is never skipped, unless it still needs a judge."""
    is_undecided = results.traces and results.traces.undecided == results.scores.verdicts.skipped
    return "undecided" if verdict == "skipped" and is_undecided else verdict


def skip_causes(results: Results) -> list[ErrorGroup]:
    """Without the undecided traces, which the table of rules accounts for."""
    return [group for group in results.trial_errors if not (results.traces and group.code == Code.UNDECIDED)]


def worst_first(cases: tuple[CaseResult, ...]) -> list[CaseResult]:
    order = ("failed", "flaky", "skipped", "passed")
    return sorted(
        cases, key=lambda case: (not case.critical, order.index(case.verdict), case.status == "pass")
    )


def verdict_label(case: CaseResult) -> str:
    """`flaky 2/4`, `passed 1/1, 3 skipped`."""
    if case.is_cut_short:
        return f"unfinished, {case.passes} passed of {len(case.trials)}" if case.graded else "not started"
    if not case.graded:
        return "undecided" if case.is_undecided else "skipped"
    skipped = f", {case.skipped} skipped" if case.skipped else ""
    return f"{case.verdict} {case.passes}/{case.graded}{skipped}"


def failures(results: Results) -> list[CaseResult]:
    """The cases that did not pass, the worst first, without those that `--fail-fast` only cut short."""
    unpassed = (case for case in worst_first(results.cases) if case.status != "pass")
    return [case for case in unpassed if not (results.stopped_early and case.is_cut_short)]


def tags_to_show(results: Results) -> tuple[TagScore, ...]:
    """A run that stopped early has finished mostly the cases that pass, which would flatter pass^k."""
    return () if results.stopped_early else results.tags


def note_rows(results: Results, side: str) -> list[tuple[str, str, str]]:
    """Each note's case, its place in the case and its text. Those of failed trials come first."""
    noted = [
        (trial.outcome != "failed", case.id, f"trial {trial.trial}, turn {note.turn}", note.text)
        for case in results.cases
        for trial in case.trials
        for note in trial.notes
        if note.about == side
    ]
    return [row[1:] for row in sorted(noted, key=lambda row: row[0])]


def scorer_output(results: Results) -> list[tuple[str, str, list[str]]]:
    """A case, a scorer that failed it, and of the first such trial what fell short and the last output."""
    said: dict[tuple[str, str], tuple[str, list[str]]] = {}
    for case in results.cases:
        for trial in case.trials:
            short = [
                clip(printable(note.text), _LINE_LENGTH) for note in trial.notes if note.kind == SHORTFALL
            ]
            for note in (note for note in trial.notes if note.kind == "output"):
                said.setdefault((case.id, note.about), (note.text, short))
    return [(case, scorer, [*short, *_last_lines(text)]) for (case, scorer), (text, short) in said.items()]


def _last_lines(text: str) -> list[str]:
    """Blank lines and rules say nothing."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip(" -=_^~")][-_LINES:]
    return [clip(printable(line), _LINE_LENGTH) for line in lines]
