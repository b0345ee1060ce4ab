"""Diagnoses a run's trials one at a time, and keeps only what each group needs."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import clip
from evalctl.payloads.reading.triage import CauseGroup, Evidence, Owners, OwnerShare, TriageData
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.markers import MARKER
from evalctl.runs.results import Results
from evalctl.scores.aggregation import TrialGroup
from evalctl.scores.cases import CaseResult
from evalctl.suites.definition import Definition, require_acknowledgment
from evalctl.suites.options import RunOptions, is_acknowledged
from evalctl.suites.results.diagnosis import Diagnosis
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.prepare import open_snapshot
from evalctl.workflows.selection import listed_cases
from evalctl.workflows.triage.confirm import MAX_TASKS, confirmation

_CASES_SHOWN = 5
_QUOTE_LENGTH = 400


# Its example is the number of the first trial, and that trial's diagnosis.
_DiagnosedGroup = TrialGroup[tuple[int, Diagnosis]]


def triage(
    run: RunDir, options: RunOptions, paging: Paging
) -> tuple[TriageData, Page[CauseGroup], list[Notice]]:
    """With --tasks or --tag, every count is of the selected cases."""
    whole, definition = finished_results(run), open_snapshot(run)
    results = structs.replace(whole, cases=listed_cases(whole.cases, options))
    found: dict[str, _DiagnosedGroup] = {}
    with redirect_stdout(sys.stderr):
        notices = _allow_code(definition, options)
        for case, trial, diagnosis in _diagnoses(run, results, definition):
            found.setdefault(diagnosis.group, TrialGroup((trial, diagnosis), MAX_TASKS)).add(case)
    ids = paging.page(
        sorted(found, key=lambda id: (id == _AFTER_FAIL_FAST.group, -found[id].trials, id)), str
    )
    groups = tuple(_cause_group(run, definition, found[id]) for id in ids.items)
    data = TriageData(
        run_id=results.run_id,
        suite=results.suite.name,
        trials=len(results.cases) * results.scores.k,
        failed_trials=sum(case.graded - case.passes for case in results.cases),
        skipped_trials=sum(case.skipped for case in results.cases),
        stopped_early=results.stopped_early,
        owners=Owners(**{owner: _share(found.values(), owner) for owner in Owners.__struct_fields__}),
        group_count=len(found),
        groups=groups,
    )
    return data, Page(groups, ids.pagination, ids.truncated, ids.stated), notices


def _allow_code(definition: Definition, options: RunOptions) -> list[Notice]:
    """Without the acknowledgment, or with code that will not load, there are more first guesses."""
    if not (definition.runs_code and is_acknowledged(options.acknowledge)):
        return []
    try:
        return require_acknowledgment(definition, options) if definition.allow_code() else []
    except EvalctlError as error:
        return [Notice(Code.SUITE_SUSPECT, f"The suite's code did not load, so none of it is used: {error}")]


def _diagnoses(run: RunDir, results: Results, definition: Definition) -> Iterator[tuple[str, int, Diagnosis]]:
    diagnose, known = definition.diagnoser(run), {case.id for case in definition.cases}
    for case in results.cases:
        if case.id not in known:
            raise corrupt(run.snapshot, f'it lacks the case "{case.id}"', "Restore it.")
        for each in case.trials:
            if each.outcome == "skipped" and each.error is None and not _has_marker(run, case, each.trial):
                yield case.id, each.trial, _absent(run, results)
            elif each.outcome != "passed":
                yield case.id, each.trial, diagnose(case, each.trial)


def _has_marker(run: RunDir, case: CaseResult, trial: int) -> bool:
    return (run.trial_folder(case.id, trial) / MARKER).exists()


_NOT_RECORDED = Diagnosis(
    rule="not_recorded",
    owner="harness",
    cause="The imported file has no record of these trials.",
    fix="Add their records to it.",
    remedy="resume",
)
_AFTER_NO_CONTACT = Diagnosis(
    rule="never_started",
    subject="world_unused",
    owner="harness",
    cause="The run stopped before these trials began, since the agent never called the served world.",
    fix="Point the agent's tools at the world.",
    remedy="resume",
)
_AFTER_FAIL_FAST = Diagnosis(
    rule="never_started",
    subject="fail_fast",
    owner="harness",
    cause="--fail-fast stopped the run before these trials began, so they may hold other failures.",
    fix="",
    remedy="resume",
)


_NOT_SERVED = Diagnosis(
    rule="not_served",
    owner="harness",
    cause="No session has ended for these trials. Each task needs as many as the one that has most.",
    fix="Hold those conversations.",
    remedy="resume",
)


def _absent(run: RunDir, results: Results) -> Diagnosis:
    if run.record.served:
        return _NOT_SERVED
    return _NOT_RECORDED if run.record.recorded else _never_started(results)


def _never_started(results: Results) -> Diagnosis:
    if results.stopped_early:
        return _AFTER_FAIL_FAST
    if results.incomplete_reason == "world_unused":
        return _AFTER_NO_CONTACT
    capped = results.incomplete_reason == "max_cost"
    stop = "The run reached its --max-cost" if capped else "A model's provider stopped the run"
    return Diagnosis(
        rule="never_started",
        subject="max_cost" if capped else "provider",
        owner="harness",
        cause=f"{stop} before these trials began.",
        fix="" if capped else "Wait until the provider answers again.",
        remedy="resume",
    )


def _cause_group(run: RunDir, definition: Definition, group: _DiagnosedGroup) -> CauseGroup:
    (trial, first), case = group.example, group.cases[0]
    return CauseGroup(
        id=first.group,
        owner=first.owner,
        cause=clip(first.cause, _QUOTE_LENGTH),
        certain=first.doubt is None,
        doubt=first.doubt,
        trials=group.trials,
        case_count=group.case_count,
        cases=group.cases[:_CASES_SHOWN],
        evidence=Evidence(
            case=case,
            trial=trial,
            event=first.event,
            quote=clip(first.quote, _QUOTE_LENGTH),
            why=clip(first.why, _QUOTE_LENGTH),
            command=show_command(run.reference, case, trial, "--json"),
        ),
        confirm=confirmation(run, definition, first, group.cases, group.case_count),
    )


def _share(found: Iterable[_DiagnosedGroup], owner: str) -> OwnerShare:
    diagnosed = ((group.example[1], group.trials) for group in found)
    owned = [(first, trials) for first, trials in diagnosed if first.owner == owner]
    return OwnerShare(
        groups=len(owned),
        trials=sum(trials for _, trials in owned),
        guessed=sum(trials for first, trials in owned if first.doubt),
    )
