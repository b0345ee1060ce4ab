"""From what the invoker asked for to the run that it stands for. Writes nothing and runs no code."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import UNSET, Struct, structs

from evalctl.contract.clock import iso, recorded_now
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.version import TOOL_VERSION
from evalctl.runs.directory import RUNS_ROOT, RunDir, corrupt, find_run
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.names import slug
from evalctl.runs.record import FORMAT_VERSION, Execution, RunRecord, SuiteRef
from evalctl.runs.upstream import UPSTREAM_FORMAT
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline
from evalctl.suites.definition import Definition, PreparedSuite, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions, default_jobs
from evalctl.workflows.dask_queue import queued
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.baseline import baseline_for
from evalctl.workflows.running.gates import gate_rules
from evalctl.workflows.running.stored_options import cannot_change, options_to_store, resumed_options
from evalctl.workflows.selection import select_cases

_RESTORE = "Restore it, or start a new run."


class Prepared(Struct, frozen=True, kw_only=True):
    """A run that is ready to start: its suite, its record, and where it goes."""

    definition: Definition
    suite: PreparedSuite
    record: RunRecord
    run: RunDir
    options: RunOptions
    id_is_default: bool
    notices: Sequence[Notice]


def prepare(options: RunOptions, *, will_run: bool) -> Prepared:
    """A run of a suite, or with `options.resume` the rest of a stored one."""
    if options.resume is not None:
        return _prepare_resume(options, options.resume, will_run)
    if options.suite is None:
        hint = "Name a suite, such as examples/freight, or pass --resume RUN."
        raise EvalctlError(Code.CASE_INVALID, "There is nothing to run.", hint)
    definition = open_suite(locate(options.suite))
    cases = select_cases(definition, options.tasks, options.tags)
    prepared = assemble(definition, options.suite, cases, options, will_run=will_run)
    if not prepared.id_is_default:
        adopt(prepared.run)
    return prepared


def assemble(
    definition: Definition,
    source: str,
    cases: Sequence[Case],
    options: RunOptions,
    *,
    will_run: bool,
    stored_baseline: Baseline | None = None,
) -> Prepared:
    require_fit(options, kind_named(definition.kind))
    cases = tuple(sorted(cases, key=lambda case: case.id))
    timeout = options.timeout or definition.default_timeout
    baseline = baseline_for(options, definition.name, definition.kind, stored_baseline)
    gates = gate_rules(options, cases, has_baseline=baseline is not None)
    standing = require_acknowledgment(definition, options.acknowledge) if will_run else []
    suite = queued(definition.prepare(options, cases, timeout), options)
    if will_run and suite.refusal is not None:
        raise suite.refusal
    now = recorded_now()
    record = RunRecord(
        format_version=FORMAT_VERSION,
        tool_version=TOOL_VERSION,
        run_id=options.run_id or f"{now:%Y-%m-%dT%H%M%SZ}-{slug(definition.name)}",
        created_ts=iso(now),
        suite=suite_ref(definition, source),
        suite_identity=definition.identity(cases),
        provisional=bool(definition.pending),
        trials=options.trials or 1,
        participants=suite.participants,
        gates=gates,
        execution=Execution(
            mode="synchronous" if options.queue in (None, "local") else "queued",
            jobs=options.jobs or default_jobs(),
            timeout_seconds=timeout,
            slots=suite.slots,
            max_cost=options.max_cost,
        ),
        replayed_from=None,
        baseline=baseline,
        conventions=definition.conventions,
        queue=suite.queue,
        provenance=suite.provenance,
        options=options_to_store(options) or UNSET,
        cases=cases,
    )
    return Prepared(
        definition=definition,
        suite=suite,
        record=record,
        run=RunDir(Path(options.runs_dir or RUNS_ROOT) / record.run_id),
        options=options,
        id_is_default=options.run_id is None,
        notices=[*suite_notices(definition), *suite.notices, *standing],
    )


def suite_ref(definition: Definition, source: str) -> SuiteRef:
    return SuiteRef(
        name=definition.name,
        kind=definition.kind,
        source=source,
        hash=definition.hash,
        runs_code=definition.runs_code,
        prompts=definition.prompts,
    )


def adopt(run: RunDir) -> None:
    """Give a run that upstream evalctl wrote a complete record, in memory, from its snapshot.

    Its identity then covers fixtures like any other run's, and it can be resumed or reused.
    """
    if not is_taken(run) or (stored := run.record).format_version != UPSTREAM_FORMAT:
        return
    definition = open_snapshot(run)
    wanted = {case.id for case in stored.cases}
    cases = [case for case in definition.cases if case.id in wanted]
    rebuilt = assemble(definition, stored.suite.source, cases, RunOptions(), will_run=False).record
    if rebuilt.suite_identity != stored.suite_identity:
        raise _snapshot_changed(run)
    kept = ("run_id", "created_ts", "replayed_from", "queue", "provenance", "execution")
    run.record = structs.replace(rebuilt, **{name: getattr(stored, name) for name in kept})


def _prepare_resume(options: RunOptions, reference: str, will_run: bool) -> Prepared:
    run = find_run(reference, "--resume")
    adopt(run)
    stored = run.record
    if options.suite not in (None, stored.suite.source, stored.suite.name):
        raise cannot_change("SUITE", stored)
    inherited = resumed_options(options, run, will_run=will_run)
    definition = open_snapshot(run)
    if definition.hash != stored.suite.hash:
        raise _snapshot_changed(run)
    inherited = definition.inherit(inherited, stored, will_run=will_run)
    wanted = {case.id for case in stored.cases}
    filtered = options.tasks or options.tags
    cases = select_cases(definition, options.tasks, options.tags) if filtered else definition.cases
    cases = tuple(case for case in cases if filtered or case.id in wanted)
    prepared = assemble(
        definition, stored.suite.source, cases, inherited, will_run=will_run, stored_baseline=stored.baseline
    )
    if stored.baseline not in (None, prepared.record.baseline):
        raise cannot_change("--baseline", stored)
    record = structs.replace(
        prepared.record,
        regraded_from=stored.regraded_from,
        regraded_trials=stored.regraded_trials,
        conventions=stored.conventions,
    )
    notices = [notice for notice in prepared.notices if notice.code != Code.UNSANDBOXED_RUNNER]
    return structs.replace(prepared, run=run, record=record, notices=notices)


def open_snapshot(run: RunDir) -> Definition:
    try:
        definition = open_suite(run.snapshot, is_snapshot=True)
    except EvalctlError as error:
        raise corrupt(run.snapshot, error.message.rstrip("."), _RESTORE) from None
    if definition.kind != run.record.suite.kind:
        raise _snapshot_changed(run)
    return definition


def _snapshot_changed(run: RunDir) -> EvalctlError:
    return EvalctlError(Code.RUN_CONFLICT, f"{run.snapshot} has changed since the run began.", _RESTORE)
