"""Diagnoses a run's trials one at a time, and keeps only what each group needs."""

from collections.abc import Iterator, Sequence

from evalctl.contract.paging import Page, paginate
from evalctl.contract.words import clip
from evalctl.payloads.triage import Evidence, Group, Owners, Share, TriageData
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.markers import MARKER
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.suites.definition import Definition
from evalctl.suites.diagnosis import Diagnosis
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.prepare import open_snapshot
from evalctl.workflows.triage.confirm import MAX_TASKS, confirmation

_CASES_SHOWN = 5
_QUOTE_LENGTH = 400


class _Pile:
    """Takes all the trials of one case before those of the next."""

    def __init__(self, first: Diagnosis, case: str, trial: int) -> None:
        self.first, self.trial = first, trial
        self.trials, self.case_count, self.cases = 0, 1, [case]
        self._last = case

    def add(self, case: str) -> None:
        self.trials += 1
        if case != self._last:
            self._last, self.case_count = case, self.case_count + 1
            self.cases += [case] if len(self.cases) < MAX_TASKS else []


def triage(run: RunDir, limit: int | None, cursor: str | None) -> tuple[TriageData, Page[Group]]:
    results, definition = finished_results(run), open_snapshot(run)
    piles: dict[str, _Pile] = {}
    for case, trial, diagnosis in _diagnoses(run, results, definition):
        piles.setdefault(diagnosis.group, _Pile(diagnosis, case, trial)).add(case)
    ids = paginate(sorted(piles, key=lambda id: (-piles[id].trials, id)), str, limit, cursor)
    groups = tuple(_group(run, definition, piles[id]) for id in ids.items)
    data = TriageData(
        run_id=results.run_id,
        suite=results.suite.name,
        trials=len(results.cases) * results.scores.k,
        failed_trials=sum(case.graded - case.passes for case in results.cases),
        skipped_trials=results.scores.skipped_trials,
        owners=Owners(**{owner: _share(list(piles.values()), owner) for owner in Owners.__struct_fields__}),
        group_count=len(piles),
        groups=groups,
    )
    return data, Page(groups, ids.pagination, ids.truncated, ids.stated)


def _diagnoses(run: RunDir, results: Results, definition: Definition) -> Iterator[tuple[str, int, Diagnosis]]:
    diagnose, known = definition.examiner(run), {case.id for case in definition.cases}
    for case in results.cases:
        if case.id not in known:
            raise corrupt(run.snapshot, f'it lacks the case "{case.id}"', "Restore it.")
        for each in case.trials:
            if each.outcome == "skipped" and each.error is None and not _has_marker(run, case, each.trial):
                yield case.id, each.trial, _NOT_RECORDED if run.record.recorded else _never_started(results)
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


def _never_started(results: Results) -> Diagnosis:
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


def _group(run: RunDir, definition: Definition, pile: _Pile) -> Group:
    first, case = pile.first, pile.cases[0]
    return Group(
        id=first.group,
        owner=first.owner,
        cause=clip(first.cause, _QUOTE_LENGTH),
        certain=first.doubt is None,
        doubt=first.doubt,
        trials=pile.trials,
        case_count=pile.case_count,
        cases=tuple(pile.cases[:_CASES_SHOWN]),
        evidence=Evidence(
            case=case,
            trial=pile.trial,
            event=first.event,
            quote=clip(first.quote, _QUOTE_LENGTH),
            why=clip(first.why, _QUOTE_LENGTH),
            command=show_command(run.reference, case, pile.trial, "--json"),
        ),
        confirm=confirmation(run, definition, first, pile.cases, pile.case_count),
    )


def _share(piles: Sequence[_Pile], owner: str) -> Share:
    owned = [pile for pile in piles if pile.first.owner == owner]
    return Share(
        groups=len(owned),
        trials=sum(pile.trials for pile in owned),
        guessed=sum(pile.trials for pile in owned if pile.first.doubt),
    )
