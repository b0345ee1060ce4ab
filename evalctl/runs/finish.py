"""From a run's markers to its results and manifest."""

from typing import Any

from evalctl.contract.version import TOOL_VERSION
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.ledger import read_spending
from evalctl.runs.markers import MARKER, Marker, read_marker
from evalctl.runs.record import FORMAT_VERSION, RunRecord
from evalctl.runs.results import Results, judged, report_hash, tally
from evalctl.runs.suite import Suite
from evalctl.scores.cases import CaseResult, judge_case
from evalctl.scores.patterns import Patterns
from evalctl.scores.totals import score_cases, score_noop, score_tags
from evalctl.scores.usage import total_usage


def sum_up(run: RunDir, record: RunRecord, suite: Suite) -> tuple[Results, dict[str, Any]]:
    """The results and the manifest. Markers are read in a fixed order, one case at a time."""
    patterns, cases, entries = Patterns(), [], []
    for case, (_, input_hash) in zip(record.cases, record.suite_identity.cases, strict=True):
        markers = [_marker(run, case.id, trial) for trial in range(record.trials)]
        for marker in markers:
            patterns.add(case.id, marker.trial, marker.grade)
        cases.append(judge_case(case, [marker.grade for marker in markers], suite.noop_passes(case)))
        entries.append(_manifest_entry(run, cases[-1], input_hash, markers[0]))
    return _results(run, record, tuple(cases), patterns), _manifest(record, entries)


def _marker(run: RunDir, case: str, trial: int) -> Marker:
    folder = run.trial_folder(case, trial)
    marker = read_marker(folder)
    if marker is None:
        raise corrupt(folder / MARKER, "it was removed or damaged during the run", "Resume the run.")
    return marker


def _results(run: RunDir, record: RunRecord, cases: tuple[CaseResult, ...], patterns: Patterns) -> Results:
    counts = tally(record.suite.name, cases)
    results = Results(
        format_version=FORMAT_VERSION,
        tool_version=TOOL_VERSION,
        run_id=record.run_id,
        created_ts=record.created_ts,
        replayed_from=record.replayed_from,
        suite=record.suite,
        participants=record.participants,
        provisional=record.provisional,
        run=counts,
        report_hash=report_hash(counts, cases),
        outcome="incomplete",
        incomplete_reason=None,
        gates=(),
        scores=score_cases(cases, record.trials, _retried_trials(run)),
        noop=score_noop(cases),
        usage=total_usage(read_spending(run.ledger)),
        latency=patterns.latency(),
        tags=score_tags(cases, record.trials),
        soft_rules=patterns.soft_rules(),
        failure_modes=patterns.failure_modes(),
        trial_errors=patterns.errors(),
        cases=cases,
    )
    return judged(results, record.gates)


def _retried_trials(run: RunDir) -> int:
    """Trials with an earlier attempt that reached an outcome. One cut short by a crash is not a reroll."""
    return len({marker.parent.parent for marker in run.attempts.glob(f"*/*/{MARKER}")})


def _manifest_entry(run: RunDir, case: CaseResult, input_hash: str, first: Marker) -> dict[str, Any]:
    folder = f"{run.cases.name}/{run.trial_folder(case.id, 0).name}"
    return {
        "id": case.id,
        "input_hash": input_hash,
        "status": case.status,
        "scores": [
            {"scorer": check.scorer, "ok": check.ok, "score": float(check.ok)}
            | ({} if check.id is None else {"id": check.id})
            for check in first.grade.checks
        ],
        "artifacts": {name: f"{folder}/{artifact.file}" for name, artifact in first.artifacts.items()},
    }


def _manifest(record: RunRecord, cases: list[dict[str, Any]]) -> dict[str, Any]:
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
    }
