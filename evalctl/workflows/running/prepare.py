"""From what the invoker asked for to the run that it stands for. Writes nothing and runs no code."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import UNSET, Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.runs.directory import RUNS_ROOT, RunDir, corrupt, find_run, resolve_latest
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.record import RunRecord
from evalctl.runs.upstream import UPSTREAM_FORMAT
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline
from evalctl.suites.definition import Definition, PreparedSuite, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.workflows.dask_queue import queued
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.gating.baseline import record_for_repeat
from evalctl.workflows.running.gating.gates import idle_fail_fast
from evalctl.workflows.running.record import new_record
from evalctl.workflows.running.stored_options import cannot_change, options_to_store, resumed_options
from evalctl.workflows.selection import select_cases

_RESTORE = "Restore it, or start a new run."


class PreparedRun(Struct, frozen=True, kw_only=True):
    """A run that is ready to start: its suite, its record, and where it goes."""

    definition: Definition
    suite: PreparedSuite
    record: RunRecord
    run: RunDir
    options: RunOptions
    id_is_default: bool
    notices: Sequence[Notice]

    def record_for_repeat(self) -> RunRecord:
        """A default id that is taken gets a number, so it never repeats a run."""
        return self.record if self.id_is_default else record_for_repeat(self.run, self.record)


def prepare(options: RunOptions, *, will_run: bool) -> PreparedRun:
    """A run of a suite, or with `options.resume` the rest of a stored one."""
    if options.resume is not None:
        return _prepare_resume(options, options.resume, will_run)
    if options.suite is None:
        hint = "Name a suite, such as examples/freight, or pass --resume RUN."
        raise EvalctlError(Code.CASE_INVALID, "There is nothing to run.", hint)
    definition = open_suite(locate(options.suite))
    cases = select_cases(definition, options.tasks, options.tags)
    prepared = prepare_cases(definition, options.suite, cases, options, will_run=will_run)
    if not prepared.id_is_default:
        upgrade_upstream_run(prepared.run)
    return prepared


def prepare_cases(
    definition: Definition,
    source: str,
    cases: Sequence[Case],
    options: RunOptions,
    *,
    will_run: bool,
    stored_baseline: Baseline | None = None,
) -> PreparedRun:
    require_fit(options, kind_named(definition.kind))
    definition = definition.confined(options)
    record = new_record(definition, source, cases, options, stored_baseline)
    standing = require_acknowledgment(definition, options, starts_agent=True) if will_run else []
    suite = queued(definition.prepare(options, record.cases, record.execution.timeout_seconds), options)
    if will_run and suite.refusal is not None:
        raise suite.refusal
    jobs = min(record.execution.jobs, suite.max_jobs or record.execution.jobs)
    record = structs.replace(
        record,
        participants=suite.participants,
        execution=structs.replace(record.execution, jobs=jobs, slots=suite.slots),
        sandbox=definition.sandbox or UNSET,
        fits_sandbox=_fits_sandbox(definition, options) or UNSET,
        queue=suite.queue,
        provenance=suite.provenance,
        options=options_to_store(options) or UNSET,
    )
    return PreparedRun(
        definition=definition,
        suite=suite,
        record=record,
        run=RunDir(Path(options.runs_dir or RUNS_ROOT) / record.run_id),
        options=options,
        id_is_default=options.run_id is None,
        notices=[*suite_notices(definition), *suite.notices, *standing, *idle_fail_fast(record, options)],
    )


def _fits_sandbox(definition: Definition, options: RunOptions) -> bool:
    if definition.sandbox in (None, "none"):
        return False
    return not definition.beyond_sandbox(options.updated(sandbox=definition.sandbox), starts_agent=True)


def upgrade_upstream_run(run: RunDir) -> None:
    """Give a run that upstream evalctl wrote a complete record, in memory, from its snapshot.

    Its identity then covers fixtures like any other run's, and it can be resumed or reused.
    """
    if not is_taken(run) or (stored := run.record).format_version != UPSTREAM_FORMAT:
        return
    definition = open_snapshot(run)
    wanted = {case.id for case in stored.cases}
    cases = [case for case in definition.cases if case.id in wanted]
    rebuilt = prepare_cases(definition, stored.suite.source, cases, RunOptions(), will_run=False).record
    if rebuilt.suite_identity != stored.suite_identity:
        raise snapshot_changed(run)
    kept = ("run_id", "created_ts", "replayed_from", "queue", "provenance", "execution")
    run.record = structs.replace(rebuilt, **{name: getattr(stored, name) for name in kept})


def _prepare_resume(options: RunOptions, reference: str, will_run: bool) -> PreparedRun:
    run = find_run(resolve_latest(reference, "--resume", Path(options.runs_dir or RUNS_ROOT)), "--resume")
    upgrade_upstream_run(run)
    stored = run.record
    if stored.probe:
        raise bad_value("--resume", f'"{run.id}" is a probe.', "Give it to `evalctl probe --resume`.")
    if options.suite not in (None, stored.suite.source, stored.suite.name):
        raise cannot_change("SUITE", stored)
    inherited = resumed_options(options, run, will_run=will_run)
    definition = open_snapshot(run)
    if definition.hash != stored.suite.hash:
        raise snapshot_changed(run)
    inherited = definition.inherit(inherited, stored, will_run=will_run)
    wanted = {case.id for case in stored.cases}
    filtered = options.tasks or options.tags
    cases = select_cases(definition, options.tasks, options.tags) if filtered else definition.cases
    cases = tuple(case for case in cases if filtered or case.id in wanted)
    prepared = prepare_cases(
        definition, stored.suite.source, cases, inherited, will_run=will_run, stored_baseline=stored.baseline
    )
    if stored.baseline not in (None, prepared.record.baseline):
        raise cannot_change("--baseline", stored)
    record = structs.replace(
        prepared.record,
        regraded_from=stored.regraded_from,
        regraded_trials=stored.regraded_trials,
        played_ts=stored.played_ts,
        conventions=stored.conventions,
    )
    notices = [notice for notice in prepared.notices if notice.code != Code.UNSANDBOXED_RUNNER]
    return structs.replace(prepared, run=run, record=record, notices=notices)


def open_snapshot(run: RunDir, folder: Path | None = None) -> Definition:
    folder = folder or run.snapshot
    try:
        definition = open_suite(folder, is_snapshot=True)
    except EvalctlError as error:
        raise corrupt(folder, error.message.rstrip("."), _RESTORE) from None
    if definition.kind != run.record.suite.kind:
        raise snapshot_changed(run)
    return definition.for_run(run.record)


def snapshot_changed(run: RunDir) -> EvalctlError:
    return EvalctlError(Code.RUN_CONFLICT, f"{run.snapshot} has changed since the run began.", _RESTORE)
