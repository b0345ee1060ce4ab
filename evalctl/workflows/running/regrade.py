"""`regrade`: a run's stored trials, graded by the suite as it is now, as a new run."""

from msgspec import structs

from evalctl.contract.clock import iso, recorded_now
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.version import TOOL_VERSION
from evalctl.files.hashing import short_hash
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.regrade import RegradedTrials
from evalctl.runs.names import derived_id
from evalctl.runs.record import RunRecord, new_nonce
from evalctl.runs.results import Results
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions, default_jobs
from evalctl.workflows import offers
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.baseline import baseline_for
from evalctl.workflows.running.existing_trials import grade_into_run
from evalctl.workflows.running.gates import gate_rules
from evalctl.workflows.running.prepare import adopt, open_snapshot, suite_ref
from evalctl.workflows.running.replay import absent_cases, suite_of
from evalctl.workflows.running.run import Ran
from evalctl.workflows.selection import select_cases


def regrade_run(source: RunDir, options: RunOptions) -> Ran:
    before = finished_results(source, as_stored=True)
    adopt(source)
    reference, definition = suite_of(source.record, options)
    stored = {case.id for case in source.record.cases}
    cases = sorted(
        (c for c in select_cases(definition, options.tasks, options.tags) if c.id in stored),
        key=lambda c: c.id,
    )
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
    record = _record(source.record, before, definition, reference, cases, options)
    regrading = RegradedTrials(source, record, regrader)
    ran = grade_into_run(regrading, record, options, notices, holds="these trials under these rules")
    if ran.results.outcome != "incomplete":
        return ran
    return structs.replace(ran, commands=[offers.resume_command(ran.run, record, options), *ran.commands])


def _record(
    stored: RunRecord,
    before: Results,
    definition: Definition,
    reference: str,
    cases: list[Case],
    options: RunOptions,
) -> RunRecord:
    baseline = baseline_for(options, definition.name, definition.kind, stored.baseline)
    record = structs.replace(
        stored,
        tool_version=TOOL_VERSION,
        created_ts=iso(recorded_now()),
        suite=suite_ref(definition, reference),
        suite_identity=definition.identity(cases),
        provisional=bool(definition.pending),
        gates=gate_rules(options, cases, has_baseline=baseline is not None),
        execution=structs.replace(stored.execution, jobs=options.jobs or default_jobs()),
        baseline=baseline,
        regraded_from=stored.run_id,
        # A source that is resumed or rebuilt keeps its id, but no longer holds the same trials.
        regraded_trials=short_hash([before.report_hash, before.created_ts, before.scores.retried_trials]),
        cases=tuple(cases),
    )
    run_id = options.run_id or derived_id(stored.run_id, "regrade", [record.identity(), record.provisional])
    return structs.replace(record, run_id=run_id, nonce=new_nonce())
