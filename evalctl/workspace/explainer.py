"""Explains the trials of a workspace run by its snapshot's scorers, and the case that each trial stored."""

from typing import Any

from msgspec import structs

from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir
from evalctl.scores.check_words import CheckWords
from evalctl.suites.results.explanation import Expected
from evalctl.suites.results.trial_view import Explainer, TrialView
from evalctl.workspace.evidence import INPUT
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.config import read_scorers
from evalctl.workspace.spec.formats import ScorerEntry


class WorkspaceExplainer(Explainer):
    """Says what the scorers expect of each case."""

    def __init__(self, run: RunDir) -> None:
        self._run, self._scorers = run, read_scorers(run.snapshot)

    def check_words(self, case: str, now: str | None = None) -> CheckWords:
        return {(each.name, each.check_name): SCORERS[each.name].title(each) for each in self._scorers}

    def with_case(self, view: TrialView) -> TrialView:
        record = read_if_intact(self._run.trial_folder(view.case, view.trial) / INPUT, dict[str, Any])
        if record is None:  # The trial has not started, or is writing it now.
            return view
        case = record | {"expect": record.get("expect") or {}}
        expected = (_expected(entry, case) for entry in self._scorers)
        return structs.replace(view, expected=tuple(filter(None, expected)))


def _expected(entry: ScorerEntry, case: dict[str, Any]) -> Expected | None:
    scorer = SCORERS[entry.name]
    try:
        if not scorer.applies(case["expect"]):
            return None
        return Expected(entry.name, entry.check_name, scorer.title(entry), tuple(scorer.particulars(case)))
    except (TypeError, AttributeError, KeyError):  # Upstream evalctl stored cases that it had not checked.
        return None
