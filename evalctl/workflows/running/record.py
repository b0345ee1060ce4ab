"""The record that a new run starts from, whether its trials are attempted, regraded or imported."""

from collections.abc import Sequence

from msgspec import structs

from evalctl.contract.clock import iso, recorded_now
from evalctl.contract.version import TOOL_VERSION
from evalctl.runs.directory import means_latest
from evalctl.runs.names import default_run_id
from evalctl.runs.record import FORMAT_VERSION, Execution, RunRecord, SuiteRef, new_nonce
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions, default_jobs
from evalctl.workflows.running.gating.baseline import baseline_for
from evalctl.workflows.running.gating.gates import gate_rules


def new_record(
    definition: Definition,
    source: str,
    cases: Sequence[Case],
    options: RunOptions,
    stored_baseline: Baseline | None = None,
) -> RunRecord:
    """All that the suite and the options settle. `source` is the suite as the invoker named it."""
    cases = tuple(sorted(cases, key=lambda case: case.id))
    now = recorded_now()
    record = RunRecord(
        format_version=FORMAT_VERSION,
        tool_version=TOOL_VERSION,
        run_id=options.run_id or default_run_id(definition.name, now),
        created_ts=iso(now),
        suite=SuiteRef(
            name=definition.name,
            kind=definition.kind,
            source=source,
            hash=definition.hash,
            runs_code=definition.runs_code,
            prompts=definition.prompts,
        ),
        suite_identity=definition.identity(cases),
        provisional=bool(definition.pending),
        trials=options.trials or 1,
        participants={},
        gates=gate_rules(options, cases, has_baseline=bool(options.baseline or stored_baseline)),
        execution=Execution(
            mode="synchronous" if options.queue in (None, "local") else "queued",
            jobs=options.jobs or default_jobs(),
            timeout_seconds=options.timeout or definition.default_timeout,
            max_cost=options.max_cost,
        ),
        replayed_from=None,
        traces=definition.traces,
        conventions=definition.conventions,
        cases=cases,
    )
    # A default id may be taken, and then gets a number. So it says nothing of which runs are earlier.
    later = record if options.run_id else structs.replace(record, run_id="")
    return structs.replace(record, baseline=baseline_for(options, later, stored_baseline))


def with_run_id(record: RunRecord, run_id: str, options: RunOptions) -> RunRecord:
    """For an id that is derived from the record. That run may exist, and is never its own baseline."""
    record = structs.replace(record, run_id=run_id, nonce=new_nonce())
    if not means_latest(options.baseline):
        return record
    return structs.replace(record, baseline=baseline_for(options, record, None))
