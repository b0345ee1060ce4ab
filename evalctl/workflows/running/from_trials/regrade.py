"""`regrade`: a run's stored trials, graded by the suite as it is now, as a new run."""

from collections.abc import Sequence

from msgspec import UNSET, Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.files.hashing import short_hash
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.regrade import RegradedTrials
from evalctl.runs.names import derived_id
from evalctl.runs.record import JUDGE, Participant, RunRecord
from evalctl.runs.results import Results
from evalctl.suites.definition import Definition, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.from_trials.grading import grade_into_run
from evalctl.workflows.running.prepare import open_snapshot, upgrade_upstream_run
from evalctl.workflows.running.record import new_record, with_run_id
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
    "traces",
    "cases",
)


class PreparedRegrade(Struct, frozen=True):
    """A regrade that is ready to be made: the new run's record, and where its trials come from."""

    record: RunRecord
    trials: RegradedTrials
    notices: Sequence[Notice]


def regrade_run(source: RunDir, options: RunOptions) -> ReportedRun:
    before = finished_results(source, as_stored=True)
    upgrade_upstream_run(source)
    require_fit(options, kind_named(source.record.suite.kind))
    judge = source.record.participants.get(JUDGE)
    prepared = prepare_regrade(
        source, before, *suite_of(source.record, options), options, judge=judge, will_run=True
    )
    record, holds = prepared.record, "these trials under these rules"
    reported = grade_into_run(prepared.trials, record, options, prepared.notices, holds=holds)
    if not reported.results.trials_wanted:
        return reported
    return structs.replace(
        reported, commands=[offers.resume_command(reported.run, record, options), *reported.commands]
    )


def prepare_regrade(
    source: RunDir,
    before: Results,
    reference: str,
    definition: Definition,
    options: RunOptions,
    *,
    judge: Participant | None,
    will_run: bool,
) -> PreparedRegrade:
    """Writes nothing and runs no code. The new run keeps the stored verdicts of `judge`."""
    if source.record.sandbox:
        options = RunOptions.from_values({"sandbox": source.record.sandbox} | options.values())
    definition = definition.confined(options)
    stored = {case.id for case in source.record.cases}
    cases = [case for case in select_cases(definition, options.tasks, options.tags) if case.id in stored]
    if not cases:
        message = f'Run "{source.id}" holds none of the selected cases of "{definition.name}".'
        raise EvalctlError(Code.CASE_INVALID, message, "Name the suite that it ran, and cases that it holds.")
    criteria = judge and definition.criteria_hash(case.id for case in cases)
    played = source.record.judged_by(
        structs.replace(judge, criteria=criteria) if judge and criteria else None
    )
    regrader = definition.regrader(open_snapshot(source), played)
    notices = [
        *suite_notices(definition),
        *absent_cases(sorted(stored - {case.id for case in definition.cases})),
    ]
    if regrader.runs_code and will_run:
        notices += require_acknowledgment(definition, options)
    record = new_record(definition, reference, cases, options, source.record.baseline)
    played = structs.replace(played, sandbox=definition.sandbox or UNSET)
    record = _regraded(played, before, record, options)
    return PreparedRegrade(record, RegradedTrials(source, record, regrader), notices)


def _regraded(stored: RunRecord, before: Results, new: RunRecord, options: RunOptions) -> RunRecord:
    """The stored record says how the trials were made, and the new one how they are graded."""
    trials = [before.report_hash, before.created_ts, before.scores.retried_trials]
    verdicts = [before.verdicts_wanted] if JUDGE in before.participants else []
    record = structs.replace(
        stored,
        **{field: getattr(new, field) for field in _GRADING_FIELDS},
        execution=structs.replace(stored.execution, jobs=new.execution.jobs),
        regraded_from=stored.run_id,
        played_ts=stored.played_ts or stored.created_ts,
        # A source that is resumed, rebuilt or judged further keeps its id, but no longer holds the same.
        regraded_trials=short_hash([*trials, *verdicts]),
    )
    run_id = options.run_id or derived_id(stored.run_id, "regrade", [record.identity(), record.provisional])
    gates = structs.replace(record.gates, replace_failed=stored.gates.replace_failed)
    return structs.replace(with_run_id(record, run_id, options), gates=gates)
