"""`regrade`: a run's stored trials, graded by the suite as it is now, as a new run."""

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.hashing import short_hash
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.regrade import RegradedTrials
from evalctl.runs.names import derived_id
from evalctl.runs.record import RunRecord, new_nonce
from evalctl.runs.results import Results
from evalctl.suites.definition import require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.existing_trials import grade_into_run
from evalctl.workflows.running.prepare import open_snapshot, upgrade_upstream_run
from evalctl.workflows.running.record import new_record
from evalctl.workflows.running.replay import absent_cases, suite_of
from evalctl.workflows.running.run import ReportedRun
from evalctl.workflows.selection import select_cases

_GRADING_FIELDS = (
    "tool_version",
    "created_ts",
    "suite",
    "suite_identity",
    "provisional",
    "gates",
    "baseline",
    "cases",
)


def regrade_run(source: RunDir, options: RunOptions) -> ReportedRun:
    before = finished_results(source, as_stored=True)
    upgrade_upstream_run(source)
    reference, definition = suite_of(source.record, options)
    stored = {case.id for case in source.record.cases}
    cases = [case for case in select_cases(definition, options.tasks, options.tags) if case.id in stored]
    if not cases:
        message = f'Run "{source.id}" holds none of the selected cases of "{definition.name}".'
        raise EvalctlError(Code.CASE_INVALID, message, "Name the suite that it ran, and cases that it holds.")
    regrader = definition.regrader(open_snapshot(source), source.record)
    notices = [
        *suite_notices(definition),
        *absent_cases(sorted(stored - {case.id for case in definition.cases})),
    ]
    if regrader.runs_code:
        notices += require_acknowledgment(definition, options.acknowledge)
    record = new_record(definition, reference, cases, options, source.record.baseline)
    record = _regraded(source.record, before, record, options)
    regrading = RegradedTrials(source, record, regrader)
    reported = grade_into_run(regrading, record, options, notices, holds="these trials under these rules")
    if reported.results.outcome != "incomplete":
        return reported
    return structs.replace(
        reported, commands=[offers.resume_command(reported.run, record, options), *reported.commands]
    )


def _regraded(stored: RunRecord, before: Results, new: RunRecord, options: RunOptions) -> RunRecord:
    """The stored record says how the trials were made, and the new one how they are graded."""
    record = structs.replace(
        stored,
        **{field: getattr(new, field) for field in _GRADING_FIELDS},
        execution=structs.replace(stored.execution, jobs=new.execution.jobs),
        regraded_from=stored.run_id,
        # A source that is resumed or rebuilt keeps its id, but no longer holds the same trials.
        regraded_trials=short_hash([before.report_hash, before.created_ts, before.scores.retried_trials]),
    )
    run_id = options.run_id or derived_id(stored.run_id, "regrade", [record.identity(), record.provisional])
    return structs.replace(record, run_id=run_id, nonce=new_nonce())
