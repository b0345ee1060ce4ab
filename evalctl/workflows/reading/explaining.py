"""Puts a stored run into words, by its own snapshot. The suite as it is now has no part in that."""

from functools import cached_property

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.results import Results
from evalctl.scores.cases import CaseResult
from evalctl.scores.check_words import CheckWords, modes_with_words, with_words
from evalctl.suites.results.trial_view import EventRow, Explainer, TrialView
from evalctl.workflows.kinds import kind_named
from evalctl.workflows.reading.trial_view import read_trial


class ExplainedRun:
    """A run whose trials come with what their cases asked for. The snapshot is read when first needed."""

    def __init__(self, run: RunDir) -> None:
        self._run = run

    def trial(self, case: str, trial: int) -> TrialView:
        """As `read_trial`, with the case beside it and every check in words."""
        view = self._explainer.with_case(read_trial(self._run, case, trial))
        words = self._explainer.check_words(case, view.now)
        return structs.replace(
            view,
            checks=tuple(with_words(check, words) for check in view.checks),
            events=tuple(_event_with_words(event, words) for event in view.events),
        )

    def results_in_words(self, results: Results) -> Results:
        """Only a run that an earlier release graded has failed checks with no words."""
        if not any(map(_lacks_words, results.cases)):
            return results
        cases = tuple(self._case_with_words(case) if _lacks_words(case) else case for case in results.cases)
        modes = modes_with_words(results.failure_modes, cases)
        return structs.replace(results, cases=cases, failure_modes=modes)

    def _case_with_words(self, case: CaseResult) -> CaseResult:
        words = self._explainer.check_words(case.id)
        return structs.replace(case, checks=tuple(c if c.ok else with_words(c, words) for c in case.checks))

    @cached_property
    def _explainer(self) -> Explainer:
        """A damaged snapshot costs the explanation, and the trials can still be read."""
        try:
            return kind_named(self._run.record.suite.kind).open_explainer(self._run)
        except (EvalctlError, OSError):
            return Explainer()


def _lacks_words(case: CaseResult) -> bool:
    return any(not (check.ok or check.words) for check in case.checks)


def _event_with_words(event: EventRow, words: CheckWords) -> EventRow:
    if not event.findings:
        return event
    findings = (structs.replace(f, words=words.get((f.scorer, f.check), f.words)) for f in event.findings)
    return structs.replace(event, findings=tuple(findings))
