"""`results.json`: a finished run's scores and verdicts. It holds no transcript, and stands on its own."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.files.store import UNREADABLE, read_if_intact, read_json
from evalctl.runs.directory import corrupt, require_known_format
from evalctl.runs.record import JUDGE, Conventions, Participant, SuiteRef
from evalctl.scores.aggregation import ErrorGroup, FailureMode, InvariantCount, Latency, SoftRule
from evalctl.scores.cases import CaseResult
from evalctl.scores.comparison import Baseline, BaselineCase, Comparison, PassCount, compare, compare_again
from evalctl.scores.gates import Gate, GateRules, evaluate_gates
from evalctl.scores.judgments import CriterionScore
from evalctl.scores.projection import RunTally, report_hash
from evalctl.scores.totals import NoopScore, Scores, TagScore
from evalctl.scores.trial import Note
from evalctl.scores.usage import Usage

RunOutcome = Literal["complete", "gate_failed", "incomplete"]
IncompleteReason = Literal["skipped_trials", "max_cost", "provider", "world_unused"]


class Summary(Struct, frozen=True, kw_only=True):
    """What a run came to, without its cases."""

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


class Results(Summary, frozen=True, kw_only=True):
    """A finished run: its outcome, gates and scores, and one `CaseResult` per case, ordered by id."""

    format_version: int
    tool_version: str
    created_ts: str
    replayed_from: str | None
    regraded_from: str | None
    conventions: Conventions
    warnings: tuple[Notice, ...]
    invariants: tuple[InvariantCount, ...] = ()
    cases: tuple[CaseResult, ...]

    @property
    def verdicts_wanted(self) -> int:
        """The verdicts that the run lacks. Without a judge, only those of gating criteria count."""
        return sum(each.undecided for each in self.judged if each.gate or JUDGE in self.participants)

    @property
    def trials_wanted(self) -> int:
        """The trials that must still be attempted before the run is complete."""
        played = sum(group.trials for group in self.trial_errors if group.code == Code.NO_VERDICT)
        return self.scores.skipped_trials - played if self.outcome == "incomplete" else 0


def baseline_snapshot(results: Results) -> Baseline:
    """The little of a run that `compare_runs` needs: each case's hashes and passes, and who took part."""
    setting = {role: who.description for role, who in results.participants.items()}
    return Baseline(
        run_id=results.run_id,
        suite=results.suite.name,
        kind=results.suite.kind,
        k=results.scores.k,
        setting=setting | ({"prompts": results.suite.prompts} if results.suite.prompts else {}),
        cases=tuple(
            BaselineCase(id=c.id, inputs=c.inputs, grading=c.grading, standing=PassCount(c.passes, c.graded))
            for c in results.cases
        ),
    )


def apply_gates(results: Results, rules: GateRules, baseline: Baseline | None) -> Results:
    """The same results under these gates, and against this baseline in place of any that they had."""
    if baseline is not None:
        since = compare(baseline, baseline_snapshot(results), compare_changed=rules.compare_changed)
        results = structs.replace(results, baseline=since)
    elif results.baseline is not None:
        since = compare_again(results.baseline, compare_changed=rules.compare_changed)
        results = structs.replace(results, baseline=since)
    gates = evaluate_gates(rules, results.cases, results.scores.k, results.baseline)
    if results.scores.skipped_trials and results.conventions.retries_skipped(rules, results.cases):
        reason = results.incomplete_reason or "skipped_trials"
        return structs.replace(results, gates=gates, outcome="incomplete", incomplete_reason=reason)
    outcome = "complete" if all(gate.ok for gate in gates) else "gate_failed"
    return structs.replace(results, gates=gates, outcome=outcome, incomplete_reason=None)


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
    return results


def _is_sandtables(document: dict[str, Any]) -> bool:
    """Its keys are camelCase, where ours and upstream evalctl's are snake_case."""
    return "format_version" not in document and any(key != key.lower() for key in document)
