"""`results.json`: a finished run's scores and verdicts. It holds no transcript, and stands on its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.files.store import UNREADABLE, encode_with_cases, read_if_intact, read_json, write_bytes
from evalctl.runs.directory import corrupt, require_known_format
from evalctl.runs.record import JUDGE, Conventions, Participant, SuiteRef
from evalctl.scores.aggregation import ErrorGroup, FailureMode, InvariantCount, Latency, SoftRule
from evalctl.scores.cases import CaseResult
from evalctl.scores.certainty import foresee_gates
from evalctl.scores.comparison import (
    Baseline,
    BaselineCase,
    BaselineOrigin,
    Comparison,
    PassCount,
    compare,
    compare_again,
    of_stopped_run,
)
from evalctl.scores.gates import Gate, GateRules, evaluate_gates
from evalctl.scores.judgments import CriterionScore
from evalctl.scores.projection import RunTally, report_hash
from evalctl.scores.totals import NoopScore, Scores, TagScore
from evalctl.scores.trial import Note, is_outage
from evalctl.scores.undecided import TraceScores, undecided_as_unpassed
from evalctl.scores.usage import Usage, add_costs

RunOutcome = Literal["complete", "gate_failed", "incomplete"]
IncompleteReason = Literal["skipped_trials", "max_cost", "provider", "world_unused", "fail_fast"]


class Summary(Struct, frozen=True, kw_only=True):
    """What a run came to, without its cases.

    `stopped_early` says that `--fail-fast` left trials without a grade, since a gate had certainly failed.
    Only a run that `import traces` made has `traces`, and only one whose programs were confined
    has `sandbox`.
    """

    run_id: str
    run: RunTally
    report_hash: str
    suite: SuiteRef
    participants: dict[str, Participant]
    outcome: RunOutcome
    incomplete_reason: IncompleteReason | None
    gates: tuple[Gate, ...]
    scores: Scores
    noop: NoopScore | None
    usage: Usage
    provisional: bool
    latency: Latency | None
    caller_notes: int
    tags: tuple[TagScore, ...]
    soft_rules: tuple[SoftRule, ...]
    failure_modes: tuple[FailureMode, ...]
    trial_errors: tuple[ErrorGroup, ...]
    baseline: Comparison | None
    judged: tuple[CriterionScore, ...] = ()
    stopped_early: bool = False
    traces: TraceScores | UnsetType = UNSET
    sandbox: str | UnsetType = UNSET

    @property
    def is_partial(self) -> bool:
        """Whether the run needs more grades before its scores are those of the whole."""
        return self.stopped_early or self.outcome == "incomplete"

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.verdict is False]


# With `dict`, the API can note on an instance where its run is, which is no part of results.json.
class Results(Summary, frozen=True, kw_only=True, dict=True):
    """A finished run: its outcome, gates and scores, and one `CaseResult` per case, ordered by id.

    `nonce` is that of its `run.json`, and tells it from other runs of its id.
    """

    format_version: int
    tool_version: str
    created_ts: str
    nonce: str = ""
    replayed_from: str | None
    regraded_from: str | None
    conventions: Conventions
    warnings: tuple[Notice, ...]
    invariants: tuple[InvariantCount, ...] = ()
    cases: tuple[CaseResult, ...]

    @property
    def gated_cases(self) -> Sequence[CaseResult]:
        """The cases as gates and comparisons count them."""
        return undecided_as_unpassed(self.cases) if self.traces else self.cases

    @property
    def verdicts_wanted(self) -> int:
        """The verdicts that the run lacks. Without a judge, only those of gating criteria count."""
        return sum(each.undecided for each in self.judged if each.gate or JUDGE in self.participants)

    @property
    def cost_per_trial_usd(self) -> float | None:
        """The agent's share, over the graded trials. One that reports no usage is not known to be free."""
        costs = [spend.cost_usd for spend in self.usage.models if spend.role == "agent"]
        graded = sum(case.graded for case in self.cases)
        total = add_costs(costs) if costs and graded and not self.usage.unreported_trials else None
        return None if total is None else round(total / graded, 12)

    @property
    def trials_wanted(self) -> int:
        """The trials that must still be attempted before the run is complete."""
        played = sum(group.trials for group in self.trial_errors if group.code == Code.NO_VERDICT)
        return self.scores.skipped_trials - played if self.is_partial and not self.traces else 0


def baseline_snapshot(results: Results) -> Baseline:
    """The little of a run that `compare_runs` needs: each case's hashes and passes, and who took part."""
    setting = dict(part for role, who in results.participants.items() for part in who.parts(role).items())
    return Baseline(
        run_id=results.run_id,
        suite=results.suite.name,
        kind=results.suite.kind,
        k=results.scores.k,
        setting=setting | ({"prompts": results.suite.prompts} if results.suite.prompts else {}),
        cases=tuple(
            BaselineCase(id=c.id, inputs=c.inputs, grading=c.grading, standing=PassCount(c.passes, c.graded))
            for c in results.gated_cases
        ),
        stopped_early=results.stopped_early,
        cost_per_trial_usd=results.cost_per_trial_usd,
        origin=BaselineOrigin(results.nonce, created_ts=results.created_ts),
    )


def compare_with(results: Results, baseline: Baseline | Comparison, *, compare_changed: bool) -> Comparison:
    """`baseline` may be the comparison that these results already have."""
    if isinstance(baseline, Baseline):
        since = compare(baseline, baseline_snapshot(results), compare_changed=compare_changed)
    else:
        since = compare_again(baseline, compare_changed=compare_changed)
    return of_stopped_run(since, results.scores.k) if results.stopped_early else since


def apply_gates(results: Results, rules: GateRules, baseline: Baseline | None) -> Results:
    """The same results under these gates, and against this baseline in place of any that they had."""
    old = baseline or results.baseline
    since = compare_with(results, old, compare_changed=rules.compare_changed) if old else None
    cases, k, reason = results.gated_cases, results.scores.k, None
    if results.stopped_early:
        skips_fail = not results.conventions.retries_skipped(rules, cases)
        gates = foresee_gates(rules, cases, k, since, skips_fail=skips_fail)
        reason = None if any(gate.verdict is False for gate in gates) else "fail_fast"
    else:
        gates = evaluate_gates(rules, cases, k, since)
        if lacks_grades(cases, results.conventions, rules):
            reason = results.incomplete_reason or "skipped_trials"
    outcome = "incomplete" if reason else "complete" if all(gate.ok for gate in gates) else "gate_failed"
    return _with_scores_marked(
        structs.replace(results, baseline=since, gates=gates, outcome=outcome, incomplete_reason=reason)
    )


def lacks_grades(cases: Sequence[CaseResult], conventions: Conventions, rules: GateRules) -> bool:
    """A kind of suite may tolerate a skipped trial, but none one that never started or met an outage."""
    skipped = [trial for case in cases if case.skipped for trial in case.trials if trial.outcome == "skipped"]
    is_retried = bool(skipped) and conventions.retries_skipped(rules, cases)
    return is_retried or any(not trial.has_started or is_outage(trial.error) for trial in skipped)


def _with_scores_marked(results: Results) -> Results:
    return structs.replace(results, scores=structs.replace(results.scores, partial=results.is_partial))


def caller_notes(results: Results) -> list[tuple[str, int, Note]]:
    """Each time that the simulated caller stepped out of its role: the case, the trial and the note."""
    return [
        (case.id, trial.trial, note)
        for case in results.cases
        for trial in case.trials
        for note in trial.notes
        if note.about == "caller"
    ]


def critical_failures(results: Results) -> list[str]:
    """The ids of the critical cases that failed a graded trial."""
    return [case.id for case in results.cases if case.critical and case.passes < case.graded]


def write_results(file: Path, results: Results, *, durable: bool = False) -> None:
    write_bytes(file, encode_with_cases(structs.replace(results, cases=()), results.cases), durable=durable)


def read_results(file: Path, hint: str) -> Results:
    require_known_format(file)
    try:
        results = read_json(file, Results)
    except UNREADABLE as error:
        if _is_sandtables(read_if_intact(file, dict[str, Any]) or {}):
            cause = "it is a sandtable results.json, which evalctl does not read"
            raise corrupt(file, cause, "Run the domain again with `evalctl run`.") from None
        raise corrupt(file, error, hint) from None
    actual = report_hash(results.run, results.cases, with_findings=results.conventions.hashes_findings)
    if actual != results.report_hash:
        raise corrupt(file, "its cases do not match its report_hash, so it was edited", hint)
    return _with_scores_marked(results)  # An earlier release did not mark them.


def _is_sandtables(document: dict[str, Any]) -> bool:
    """Its keys are camelCase, where ours and upstream evalctl's are snake_case."""
    return "format_version" not in document and any(key != key.lower() for key in document)
