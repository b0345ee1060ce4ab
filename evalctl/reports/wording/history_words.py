"""The sentences about a history that the terminal and the page share."""

from collections.abc import Sequence

from evalctl.contract.words import count
from evalctl.payloads.reading.history import HistoryData, HistorySummary, PastRun
from evalctl.scores.comparison import PassCount
from evalctl.scores.rates import percent
from evalctl.scores.stability import UnsteadyCase
from evalctl.scores.usage import dollars

NO_RUNS = "There are no runs of this suite."
STEADY = "No case has both passed and failed."


def size(summary: HistorySummary) -> str:
    left_out = f", and {summary.unreadable_runs:,} that cannot be read" if summary.unreadable_runs else ""
    return f"{count(summary.run_count, 'run')}, {summary.whole_runs:,} in the trend{left_out}"


def total_cost(summary: HistorySummary) -> str:
    if not (unknown := summary.runs_of_unknown_cost):
        return dollars(summary.known_cost_usd)
    if not summary.known_cost_usd:
        return "unknown"
    return f"at least {dollars(summary.known_cost_usd)}, and unknown for {count(unknown, 'run')}"


def case_counts(data: HistoryData) -> str:
    """`2 broke, 1 flaky`."""
    statuses = ("broke", "flaky", "unexplained", "fixed", "was_flaky")
    return ", ".join(f"{n:,} {status(name)}" for name in statuses if (n := getattr(data.summary, name)))


def when(run: PastRun) -> str:
    """`2026-11-02 09:00`, in UTC."""
    return run.created_ts[:16].replace("T", " ")


def agent(run: PastRun) -> str:
    return run.agent or "unknown"


def span(run: PastRun) -> str:
    return f"{percent(run.interval.low)} to {percent(run.interval.high)}" if run.interval else ""


def remark(run: PastRun) -> str:
    """Why a run is outside the trend, or else what changed with it."""
    if run.sort == "whole":
        return changed(run.changed)
    if run.sort == "filtered":
        return f"filtered to {count(run.case_count, 'case')}"
    return "unfinished" if run.sort == "incomplete" and run.outcome is None else run.sort


def changed(names: Sequence[str]) -> str:
    return f"{' and '.join(names)} changed" if names else ""


def status(name: str) -> str:
    return name.replace("_", " ")


def story(case: UnsteadyCase) -> str:
    passed = _passed(case.standing)
    if case.before is not None:
        shift = f"Passed {_passed(case.before)}, then {passed}"
        if not case.changed:
            return f"{shift} since {case.run_id}, although nothing records a change."
        return f"{shift} once the {changed(case.changed)} in {case.run_id}."
    if case.status == "unexplained":
        return f"Passed {passed}, but nothing records whether the agent changed between the runs."
    until = f", until {case.run_id}" if case.status == "was_flaky" else ""
    return f"Passed {passed} with the same agent and case{until}."


def _passed(standing: PassCount) -> str:
    return f"{standing.passes:,} of {standing.graded:,}"
