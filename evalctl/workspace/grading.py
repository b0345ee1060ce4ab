"""A trial's grade, from its stored files alone. `run`, `report` and `lint` all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import count
from evalctl.files.hashing import hash_bytes
from evalctl.files.regexes import TooSlow
from evalctl.runs.suite import Graded
from evalctl.scores.trial import Check, Grade, Note, Outcome, TrialError
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import (
    IncompleteTrial,
    RunnerReport,
    WorkspaceEvidence,
    read_evidence,
    store,
)
from evalctl.workspace.integrations.inferctl.capture import read_preflight
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.scorers.files import WorkspaceDiffScorer, violated_globs
from evalctl.workspace.scorers.program import check_of, score_row, tail, verdict_file
from evalctl.workspace.scorers.protocol import ScorerVerdict, no_verdict
from evalctl.workspace.spec.formats import ScorerEntry

_ARTIFACTS = {
    "input": files.INPUT,
    "output": files.OUTPUT,
    "runner": files.RUNNER,
    "workspace_before": files.BEFORE,
    "workspace_after": files.AFTER,
    "diff_manifest": files.CHANGES,
    "diff": files.CHANGE_LIST,
    "score": files.SCORE,
}
_DERIVED = ("diff_manifest", "diff", "score")
_DISK_FULL = TrialError(Code.SCORER_CASE_FAILED, "TMPDIR was full when the runner ended. Free some space.")

_Judged = list[tuple[Check, ScorerVerdict]]


def grade_folder(
    scorers: Sequence[ScorerEntry], folder: Path, written: dict[str, bytes] | None = None
) -> Graded | None:
    """None if the folder holds no complete attempt."""
    preflight = read_preflight(folder)
    try:
        grade = grade_evidence(scorers, read_evidence(folder, written), preflight.warnings)
    except IncompleteTrial:
        return None
    verdicts = {f"verdict:{e.check_name}": verdict_file(e) for e in scorers if SCORERS[e.name].runs_program}
    return Graded(
        grade,
        _ARTIFACTS | verdicts | preflight.artifacts,
        provenance=preflight.provenance,
        derived=(*_DERIVED, *preflight.artifacts),
        hashes={name: hash_bytes(content) for name, content in (written or {}).items()},
    )


def grade_and_store_score(
    scorers: Sequence[ScorerEntry], case: str, folder: Path, written: dict[str, bytes] | None = None
) -> Graded | None:
    """As `grade_folder`, and writes `score.json`."""
    if graded := grade_folder(scorers, folder, written):
        status, scores = graded.grade.status, list(map(score_row, graded.grade.checks))
        score = {"case_id": case, "status": status, "ok": status == "pass", "scores": scores}
        store(folder, files.SCORE, score)
    return graded


def grade_evidence(
    scorers: Sequence[ScorerEntry], evidence: WorkspaceEvidence, warnings: Sequence[Notice] = ()
) -> Grade:
    if evidence.runner.has_outage(evidence.expect):
        return _outage_grade(scorers, evidence, warnings)
    judged = [(_check(e, verdict), verdict) for e in scorers if (verdict := apply_scorer(e, evidence))]
    outcome = _outcome(evidence, judged)
    error = _DISK_FULL if evidence.runner.disk_full and outcome == "skipped" else _error(evidence, judged)
    checks = tuple(check for check, _ in judged)
    remarks = (note for _, verdict in judged for note in verdict.remarks)
    return Grade(
        outcome=outcome,
        checks=checks,
        error=error,
        errored=outcome == "failed" and (error is not None or any(check.error for check in checks)),
        notes=(*(() if outcome == "passed" else _notes(evidence, judged)), *remarks),
        warnings=(*_warnings(evidence, checks), *(w for _, v in judged for w in v.warnings), *warnings),
        usage_unknown=_lacks_usage(evidence.runner),
        did_no_work=outcome != "passed" and _ended_badly(evidence) and not evidence.changes,
    )


def _outage_grade(
    scorers: Sequence[ScorerEntry], evidence: WorkspaceEvidence, warnings: Sequence[Notice]
) -> Grade:
    """Unfinished work says nothing of the agent. A forbidden change does, and a resume must not reroll it."""
    runner = evidence.runner
    cause = (runner.account and runner.account.outage) or tail(evidence.text(files.STDERR))
    error = TrialError(Code.RUNNER_OUTAGE, f"The runner's infrastructure failed. {cause}".strip())
    guards = [entry for entry in scorers if entry.name == WorkspaceDiffScorer.name and entry.required]
    verdicts = [(entry, apply_scorer(entry, evidence)) for entry in guards]
    checks = tuple(_check(e, v) for e, v in verdicts if v and not v.error and violated_globs(evidence))
    return Grade(
        outcome="failed" if checks else "skipped",
        checks=checks,
        error=error,
        warnings=tuple(warnings),
        usage_unknown=_lacks_usage(runner),
    )


def _check(entry: ScorerEntry, verdict: ScorerVerdict) -> Check:
    check = check_of(entry, verdict)
    return check if check.ok else structs.replace(check, words=SCORERS[entry.name].title(entry))


def _lacks_usage(runner: RunnerReport) -> bool:
    return not (runner.spawn_failed or (runner.account and runner.account.is_complete))


def _ended_badly(evidence: WorkspaceEvidence) -> bool:
    return evidence.runner.timed_out or evidence.runner.exited_badly(evidence.expect)


def satisfies(scorers: Sequence[ScorerEntry], evidence: WorkspaceEvidence) -> bool:
    """Whether no scorer stands in the way of a pass. The first that does ends the search."""
    verdicts = ((entry, apply_scorer(entry, evidence)) for entry in scorers)
    return not any(v and (v.error or (entry.required and not v.ok)) for entry, v in verdicts)


def apply_scorer(entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict | None:
    scorer = SCORERS[entry.name]
    try:
        if not scorer.applies(evidence.expect):
            return None
        if scorer.needs_output and (cause := (evidence.runner.withheld or {}).get("output")):
            return no_verdict(f"the output could not be redacted. {cause}")
        return scorer.judge(entry, evidence)
    except TooSlow as slow:
        return no_verdict(slow.message)
    except (TypeError, AttributeError, KeyError):  # Upstream evalctl stored cases that it had not checked.
        return no_verdict(f"expect has a value that {entry.name} cannot use")


def _outcome(evidence: WorkspaceEvidence, judged: _Judged) -> Outcome:
    """A broken scorer excuses only a trial that nothing else failed, or a resume would reroll a failure."""
    if evidence.runner.spawn_failed:
        return "skipped"
    if evidence.runner.timed_out or any(v.blames_output or (c.fails and not c.error) for c, v in judged):
        return "skipped" if evidence.runner.disk_full else "failed"
    return "skipped" if any(verdict.error for _, verdict in judged) else "passed"


def _error(evidence: WorkspaceEvidence, judged: _Judged) -> TrialError | None:
    runner = evidence.runner
    if runner.spawn_failed:
        cause = tail(evidence.text(files.STDERR)).rstrip(".")
        return TrialError(Code.RUNNER_FAILED, f"The runner could not start{': ' if cause else ''}{cause}.")
    if runner.timed_out:
        limit = f" after {runner.timeout_seconds:g} s" if runner.timeout_seconds else ""
        return TrialError(Code.RUNNER_TIMEOUT, f"The runner timed out{limit}.")
    for check, verdict in judged:
        if verdict.error and not verdict.blames_output:
            return TrialError(
                Code.SCORER_CASE_FAILED, f'The scorer "{check.name}" gave no verdict: {check.why}'
            )
    return None


def _notes(evidence: WorkspaceEvidence, judged: _Judged) -> Iterator[Note]:
    if not evidence.runner.spawn_failed and (stderr := tail(evidence.text(files.STDERR))):
        yield Note(about="runner", kind="stderr", text=stderr)
    for check, verdict in judged:
        if verdict.note:
            about = _name_in_notes(check, (each for each, _ in judged))
            yield Note(about=about, kind="output", text=verdict.note)


def scorer_output(grade: Grade, check: Check) -> str:
    """What the scorer of one of a grade's checks had to say."""
    about = _name_in_notes(check, grade.checks)
    return next((note.text for note in grade.notes if (note.about, note.kind) == (about, "output")), "")


def _name_in_notes(check: Check, checks: Iterable[Check]) -> str:
    """Its kind of scorer, or its id where there are several of that kind."""
    return check.name if sum(each.scorer == check.scorer for each in checks) > 1 else check.scorer


def _warnings(evidence: WorkspaceEvidence, checks: Sequence[Check]) -> Iterator[Notice]:
    runner = evidence.runner
    if cut := [name for name in ("stdout", "stderr", "output") if getattr(runner, f"{name}_truncated")]:
        yield Notice(Code.OUTPUT_TRUNCATED, f"The runner's {' and '.join(cut)} went past max_output_bytes.")
    if withheld := runner.withheld:
        message = f"None of the runner's {' and '.join(sorted(withheld))} is kept. {min(withheld.values())}"
        yield Notice(Code.OUTPUT_TRUNCATED, message)
    if runner.account and (left_out := runner.account.artifacts_left_out):
        message = f"The artifact {left_out[0]} is not kept: only plain files are, up to a limit."
        yield Notice(Code.OUTPUT_TRUNCATED, message)
    if runner.account and (flaw := runner.account.usage_flaw):
        yield Notice(Code.USAGE_UNKNOWN, f"The runner's cost is unknown, since {flaw}.")
    if paths := sorted({*evidence.before.unreadable, *evidence.after.unreadable}):
        message = f"{count(len(paths), 'path')} could not be read, such as {paths[0]}."
        yield Notice(Code.PATH_UNREADABLE, message)
    if runner.exit_code and not any(check.scorer == "exit-code" for check in checks):
        message = f"The runner exited {runner.exit_code}, and nothing checks that. Expect an exit_code."
        yield Notice(Code.RUNNER_EXIT_UNCHECKED, message)
