"""What the trials of a run show of a workspace suite's scorers, which are its rules. No code runs."""

from collections.abc import Iterable

from evalctl.suites.results.evidence import Evidence, RuleCounter
from evalctl.suites.results.trial_view import TrialView
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.load import LoadedWorkspaceSuite

_METHOD = (
    "In each trial the agent was given one task and a fresh copy of a project, and its work was then checked "
    "by a program. Nobody read that work, so a quality that no check states was not judged."
)


def scorer_evidence(suite: LoadedWorkspaceSuite, trials: Iterable[TrialView]) -> Evidence:
    """A scorer that no case gives anything to check is no rule of the suite."""
    counters = {
        (entry.name, entry.id): RuleCounter(
            entry.check_name, f"{SCORERS[entry.name].title(entry)}.", soft=not entry.required
        )
        for entry in suite.config.scorers
        if any(SCORERS[entry.name].can_fail(case.spec.expect) for case in suite.cases.values())
    }
    for trial in trials:
        expect = suite.cases[trial.case].spec.expect
        for check in trial.checks:
            counter = counters.get((check.scorer, check.id))
            if counter is None or not SCORERS[check.scorer].can_fail(expect):
                continue
            if check.error or trial.outcome == "skipped":
                counter.undecided += 1
            elif check.ok:
                counter.kept += 1
            else:
                counter.broken += 1
    return Evidence(method=_METHOD, rules=tuple(counter.evidence() for counter in counters.values()))
