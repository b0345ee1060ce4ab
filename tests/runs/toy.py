"""Runs the toy suite through the engine alone."""

from evalctl.runs.directory import RunDir
from evalctl.runs.execution.engine import Engine, RunRequest
from evalctl.runs.record import FORMAT_VERSION, Conventions, Execution, RunRecord, SuiteIdentity, SuiteRef
from evalctl.scores.gates import GateRules


def execute(path, toy, k=1, jobs=2, gates=None, max_cost=None, conventions=None, baseline=None, **request):
    record = RunRecord(
        format_version=FORMAT_VERSION,
        tool_version="0",
        run_id=path.name,
        created_ts="2026-01-01T00:00:00Z",
        suite=SuiteRef(name="toy", kind="toy", source="toy", hash="h", runs_code=False),
        suite_identity=SuiteIdentity("toy", "h", tuple((case.id, case.inputs) for case in toy.cases)),
        provisional=False,
        trials=k,
        participants={},
        gates=gates or GateRules(),
        execution=Execution(jobs=jobs, timeout_seconds=1, max_cost=max_cost),
        replayed_from=None,
        baseline=baseline,
        conventions=conventions or Conventions(),
        cases=toy.cases,
    )
    request = RunRequest(
        suite=toy,
        executor=toy,
        record=record,
        run=RunDir(path),
        write_reports=lambda run, results: run.report.write_text("report"),
        **request,
    )
    return Engine(request).execute()
