"""The last step of a run: sums its trials up into the results and the manifest."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.contract.version import TOOL_VERSION
from evalctl.files.store import encode_with_cases, write_bytes, write_json
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.execution.attempts import count_retried_trials
from evalctl.runs.ledger import read_spending
from evalctl.runs.markers import MARKER, read_marker
from evalctl.runs.progress import tally_trials
from evalctl.runs.record import FORMAT_VERSION, RunRecord
from evalctl.runs.results import (
    IncompleteReason,
    Results,
    apply_gates,
    caller_notes,
    lacks_grades,
    write_results,
)
from evalctl.runs.suite import Graded
from evalctl.scores.aggregation import TrialAggregator
from evalctl.scores.cases import Case, CaseResult, summarize_case
from evalctl.scores.check_words import modes_with_words
from evalctl.scores.judgments import JudgmentAggregator
from evalctl.scores.projection import report_hash, tally
from evalctl.scores.totals import score_cases, score_noop, score_tags
from evalctl.scores.trial import Grade, Status
from evalctl.scores.undecided import TraceAggregator
from evalctl.scores.usage import total_usage

NEVER_STARTED = Graded(Grade(outcome="skipped"), {})


class _ManifestScore(Struct, frozen=True, omit_defaults=True):
    """One scorer's verdict on a case, as the manifest lists it."""

    scorer: str
    ok: bool
    score: float
    id: str | None = None


# Most cases of a large run have the same few scores.
_shared_score = lru_cache(maxsize=4096, typed=True)(_ManifestScore)


class _ManifestCase(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A case in the manifest, with the scores and the files of its first trial."""

    id: str
    input_hash: str
    status: Status
    scores: tuple[_ManifestScore, ...]
    artifacts: dict[str, str]
    provenance: dict[str, Any] | None = None


def reopen_run(run: RunDir, record: RunRecord) -> None:
    """Before the trials of a stored run change. The manifest goes first."""
    for stale in (run.manifest, run.results, run.report, run.html):
        stale.unlink(missing_ok=True)
    write_json(run.record_file, record, durable=True)


def note_early_stop(run: RunDir, record: RunRecord) -> RunRecord:
    """Once a gate has certainly failed. The trials that were in flight may still have completed the run."""
    trials = tally_trials(run).trials
    if trials.pending or (trials.skipped and record.retries_skipped):
        record = structs.replace(record, stopped_early=True)
        write_json(run.record_file, record, durable=True)
    return record


def finish_run(
    run: RunDir,
    record: RunRecord,
    noop_passes: Callable[[Case], bool | None],
    write_reports: Callable[[RunDir, Results], None],
    stopped: IncompleteReason | None,
) -> Results:
    """`stopped` is why some trials may never have started. The manifest comes last: it means finished."""

    def grade_of(case: Case, trial: int) -> Graded:
        folder = f"{run.cases}/{run.trial_name(case.id, trial)}"  # A `Path` costs half as much as the read.
        if marker := read_marker(folder):
            files = {name: artifact.file for name, artifact in marker.artifacts.items()}
            return Graded(marker.grade, files, provenance=marker.provenance)
        if stopped is not None or record.stopped_early:
            return NEVER_STARTED
        raise corrupt(Path(folder, MARKER), "it was removed or damaged during the run", "Resume the run.")

    results, manifest = build_results(run, record, grade_of, noop_passes, stopped)
    write_results(run.results, results, durable=True)
    write_reports(run, results)
    write_bytes(run.manifest, encode_with_cases(manifest | {"cases": ()}, manifest["cases"]), durable=True)
    return results


def build_results(
    run: RunDir,
    record: RunRecord,
    grade_of: Callable[[Case, int], Graded],
    noop_passes: Callable[[Case], bool | None],
    stopped: IncompleteReason | None = None,
) -> tuple[Results, dict[str, Any]]:
    """The results and the manifest. Grades are taken in a fixed order, one case at a time."""
    aggregator, judgments, cases, entries = TrialAggregator(), JudgmentAggregator(), [], []
    rules = TraceAggregator(record.traces.rules) if record.traces else None
    for case, (_, input_hash) in zip(record.cases, record.suite_identity.cases, strict=True):
        trials = [grade_of(case, trial) for trial in range(record.trials)]
        for trial, graded in enumerate(trials):
            aggregator.add(case.id, trial, graded.grade)
            judgments.add(case.id, trial, graded.grade)
            if rules is not None:
                rules.add(case.id, trial, graded.grade)
        cases.append(summarize_case(case, [graded.grade for graded in trials], noop_passes(case)))
        entries.append(_manifest_entry(run, cases[-1], input_hash, trials[0]))
    counts = tally(record.suite.name, cases)
    results = Results(
        format_version=FORMAT_VERSION,
        tool_version=TOOL_VERSION,
        run_id=record.run_id,
        created_ts=record.created_ts,
        nonce=record.nonce,
        sandbox=record.confined_by or UNSET,
        replayed_from=record.replayed_from,
        regraded_from=record.regraded_from,
        baseline=None,
        suite=record.suite,
        conventions=record.conventions,
        participants=record.participants,
        provisional=record.provisional,
        run=counts,
        report_hash=report_hash(counts, cases, with_findings=record.conventions.hashes_findings),
        outcome="incomplete",
        incomplete_reason=stopped,
        stopped_early=record.stopped_early and lacks_grades(cases, record.conventions, record.gates),
        gates=(),
        scores=score_cases(cases, record.trials, count_retried_trials(run)),
        noop=score_noop(cases),
        usage=total_usage(read_spending(run.ledger), aggregator.unreported_trials),
        latency=aggregator.latency(),
        caller_notes=0,
        tags=score_tags(cases, record.trials),
        soft_rules=aggregator.soft_rules(),
        judged=judgments.scores(),
        failure_modes=modes_with_words(aggregator.failure_modes(), cases),
        trial_errors=aggregator.errors(),
        warnings=aggregator.warnings()
        + aggregator.no_work_warning()
        + (() if record.is_noop else aggregator.no_calls_warning()),
        invariants=aggregator.invariants(),
        traces=UNSET if rules is None else rules.scores(cases),
        cases=tuple(cases),
    )
    results = structs.replace(results, caller_notes=len(caller_notes(results)))
    return apply_gates(results, record.gates, record.baseline), _manifest(record, entries)


def _manifest_entry(run: RunDir, case: CaseResult, input_hash: str, first: Graded) -> _ManifestCase:
    folder = f"{run.cases.name}/{run.trial_name(case.id, 0)}"
    return _ManifestCase(
        id=case.id,
        input_hash=input_hash,
        status=case.status,
        scores=tuple(_shared_score(c.scorer, c.ok, c.points, c.id) for c in first.grade.checks),
        artifacts={name: f"{folder}/{file}" for name, file in first.artifacts.items()},
        provenance=first.provenance,
    )


def _manifest(record: RunRecord, cases: list[_ManifestCase]) -> dict[str, Any]:
    optional = {"queue": record.queue, "provenance": record.provenance}
    return {
        "schema_version": record.schema_version,
        "run_id": record.run_id,
        "suite": {
            "name": record.suite.name,
            "hash": record.suite_identity.suite_hash,
            "case_count": len(cases),
        },
        "created_ts": record.created_ts,
        "execution": record.execution,
        "replayed_from": record.replayed_from,
        "cases": cases,
        **{name: value for name, value in optional.items() if value is not None},
    }
