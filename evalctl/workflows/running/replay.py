"""`replay --failed`: the cases that a run did not pass, against the suite as it is now."""

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.words import count
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.runs.lifecycle import id_conflict
from evalctl.runs.names import derived_id
from evalctl.runs.record import RunRecord
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.prepare import prepare_cases, upgrade_upstream_run
from evalctl.workflows.running.record import with_run_id
from evalctl.workflows.running.run import OnStart, ReportedRun, execute_run
from evalctl.workflows.selection import filter_cases

_ABSENT_NAMED = 20


class Replay(Struct, frozen=True):
    """What `replay` did with a run.

    `reported` is None when there was nothing to replay.
    """

    source_id: str
    reported: ReportedRun | None
    notices: list[Notice]


def replay_failed(
    source: RunDir, options: RunOptions, force: bool, listener: ProgressListener | None, on_start: OnStart
) -> Replay:
    before = finished_results(source)
    picked = filter_cases(before.cases, options.tasks, options.tags, "run")
    failed = {case.id for case in picked if case.status != "pass"}
    stored = source.record
    among = " among those selected" if options.tasks or options.tags else ""
    nothing = Notice(Code.NOTHING_TO_REPLAY, f'Run "{stored.run_id}" has no failed case to replay{among}.')
    if not failed:
        return Replay(stored.run_id, None, [nothing])
    reference, definition = suite_of(stored, options)
    cases = [case for case in definition.cases if case.id in failed]
    notices = absent_cases(sorted(failed - {case.id for case in cases}))
    if before.stopped_early and (unfinished := sum(case.is_cut_short for case in picked)):
        message = (
            f'--fail-fast stopped run "{stored.run_id}" early, so the replay also takes '
            f"the {count(unfinished, 'case')} that it did not finish."
        )
        notices.append(Notice(Code.STOPPED_EARLY, message))
    if not cases:
        return Replay(stored.run_id, None, [*notices, nothing])
    inherited = definition.inherit(options, stored, will_run=True).updated(trials=stored.trials)
    prepared = prepare_cases(definition, reference, cases, inherited, will_run=True)
    run_id = options.run_id or derived_id(stored.run_id, "replay", prepared.record.identity())
    run = RunDir(prepared.run.path.with_name(run_id))
    if run.path.resolve() == source.path.resolve():
        message = f'A replay cannot be written over its source, "{source.id}".'
        raise id_conflict(run, message, "Choose another --run-id.")
    if not force:
        upgrade_upstream_run(run)
    record = structs.replace(with_run_id(prepared.record, run_id, options), replayed_from=stored.run_id)
    reported = execute_run(
        structs.replace(prepared, record=record, run=run, id_is_default=False),
        listener,
        on_start,
        rebuild=force,
    )
    return Replay(stored.run_id, reported, notices)


def suite_of(stored: RunRecord, options: RunOptions) -> tuple[str, Definition]:
    """The suite that a run came from, as it is now."""
    reference = options.suite or stored.suite.source
    definition = open_suite(locate(reference, "--suite"))
    if definition.kind != stored.suite.kind:
        message = f'--suite: "{reference}" is not of the run\'s kind, {stored.suite.kind}.'
        raise EvalctlError(
            Code.CASE_INVALID, message, "Name the suite that the run came from.", flag="--suite"
        )
    if stored.probe and (
        found := {case.id for case in stored.cases} - {*stored.probe.cases, *(c.id for c in definition.cases)}
    ):
        message = f'The suite has no task for {count(len(found), "finding")} of the probe "{stored.run_id}".'
        hint = f"Add them first, with `{command_line('probe', '--resume', stored.run_id, '--add')}`."
        raise EvalctlError(Code.CASE_INVALID, message, hint)
    return reference, definition.for_run(stored)


def absent_cases(ids: list[str]) -> list[Notice]:
    if not ids:
        return []
    message = (
        f"The suite no longer has {count(len(ids), 'case')} of the run: {', '.join(ids[:_ABSENT_NAMED])}."
    )
    return [Notice(Code.REPLAY_CASE_ABSENT, message, {"cases": ids[:_ABSENT_NAMED], "total": len(ids)})]
