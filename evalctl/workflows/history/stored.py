"""Finds the stored runs of a suite, and keeps of each the little that a history needs. No code runs."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.suggest import unknown
from evalctl.payloads.reading.history import PastRun, RunSort
from evalctl.runs.directory import RunDir, newest_first
from evalctl.runs.record import JUDGE, RunRecord, SuiteRef, agent_among
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.scores.stability import Setting
from evalctl.workflows.kinds import kind_named
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.reading.results import finished_results


class StoredRun(Struct, frozen=True):
    """A run with no score worked out yet. Its `cases` share the `setting`, and hold no trials."""

    row: PastRun
    setting: Setting = frozenset()
    is_certain: bool = False
    cases: Sequence[CaseResult] = ()


class StoredRuns:
    """A suite's `name` and its `runs`, the oldest first, with a warning for each `unreadable` one."""

    def __init__(self, reference: str, root: Path, agent: str | None) -> None:
        self.unreadable: list[Notice] = []
        self._covers_suite: dict[tuple[str, int], bool] = {}
        dated = [run for run in reversed(newest_first(root)) if self._has_record(run)]
        self.name, kind = _identify(reference, [run.record.suite for run in dated])
        own = [run for run in dated if (run.record.suite.name, run.record.suite.kind) == (self.name, kind)]
        self.runs: list[StoredRun] = []
        for run in own if agent is None else _of_agent(own, agent):
            try:
                self.runs.append(self._read(run))
            except (EvalctlError, OSError) as error:
                self._leave_out(run, error)

    def _has_record(self, run: RunDir) -> bool:
        try:
            return bool(run.record.run_id)
        except (EvalctlError, OSError) as error:
            self._leave_out(run, error)
            return False

    def _leave_out(self, run: RunDir, error: Exception) -> None:
        message = f'Run "{run.id}" is left out. {error}'
        self.unreadable.append(Notice(Code.RUN_UNREADABLE, message, {"run_id": run.id}))

    def _read(self, run: RunDir) -> StoredRun:
        record, agent = run.record, agent_among(run.record.participants)
        results = finished_results(run, as_stored=True) if run.finished else None
        row = PastRun(
            run_id=run.id,
            created_ts=record.created_ts,
            sort=self._sort(run, results),
            agent=agent.spec if agent else None,
            agent_version=agent.digest if agent else None,
            suite_hash=record.suite.hash,
            k=record.trials,
            case_count=len(record.cases),
        )
        if results is None:
            return StoredRun(row)
        per_trial = None if row.sort == "probe" else results.cost_per_trial_usd
        is_reported = any(spend.role == "agent" for spend in results.usage.models)
        cost = results.usage.cost_usd if is_reported else None
        row = structs.replace(row, outcome=results.outcome, cost_usd=cost, cost_per_trial_usd=per_trial)
        if record.origin.case_source != "suite":
            return StoredRun(row)
        cases = [structs.replace(case, trials=(), checks=()) for case in results.cases]
        return StoredRun(row, _setting(record, results), agent is not None and agent.has_version, cases)

    def _sort(self, run: RunDir, results: Results | None) -> RunSort:
        record = run.record
        if (source := record.origin.case_source) != "suite":
            return source
        if record.regraded_from:
            return "regrade"
        if results is None or results.is_partial or results.scores.skipped_trials:
            return "incomplete"
        if (version := (record.suite.hash, len(record.cases))) not in self._covers_suite:
            self._covers_suite[version] = kind_named(record.suite.kind).covers_suite(record, run.snapshot)
        return "whole" if self._covers_suite[version] else "filtered"


def _identify(reference: str, stored: Sequence[SuiteRef]) -> tuple[str, str]:
    """A suite's name and kind. The newest run that names it so can tell, even if the suite is gone."""
    for suite in reversed(stored):
        if suite.source == reference == suite.name:
            return suite.name, suite.kind
    try:
        definition = open_suite(locate(reference))
    except EvalctlError:
        for suite in reversed(stored):
            if reference in (suite.source, suite.name):
                return suite.name, suite.kind
        raise
    return definition.name, definition.kind


def _of_agent(runs: Sequence[RunDir], spec: str) -> list[RunDir]:
    agents = {run: who.spec for run in runs if (who := agent_among(run.record.participants))}
    if spec not in agents.values():
        message = f'--agent: no run of this suite has the agent "{spec}".'
        hint = "" if agents else "Remove --agent."
        raise unknown(Code.CASE_INVALID, message, spec, set(agents.values()), hint, flag="--agent")
    return [run for run, its in agents.items() if its == spec]


def _setting(record: RunRecord, results: Results) -> Setting:
    """A judge has no say in a result unless one of its criteria is a gate."""
    agent, has_gate = agent_among(record.participants), any(each.gate for each in results.judged)
    roles = {
        "agent" if who is agent else role: who.identity
        for role, who in record.participants.items()
        if role != JUDGE or has_gate
    }
    limits = {"sandbox": record.sandbox or "none", "timeout": record.execution.timeout_seconds}
    return frozenset([*roles.items(), *limits.items()])
