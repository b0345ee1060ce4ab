"""Scores each run on the selected cases, marks what changed, and finds the cases whose results differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.words import count
from evalctl.payloads.reading.history import HistoryData, HistorySummary, PastRun
from evalctl.runs.directory import RUNS_ROOT
from evalctl.scores.comparison import PassCount
from evalctl.scores.stability import Sighting, Stability, UnsteadyCase, changes_between, unsteadiness
from evalctl.scores.totals import score_cases
from evalctl.workflows.history.stored import StoredRun, StoredRuns
from evalctl.workflows.selection import filter_cases

_MOST_WARNINGS = 20


class History(Struct, frozen=True):
    """A history with no list cut. `sightings` holds each case's results in the runs that count for it."""

    data: HistoryData
    sightings: dict[str, list[Sighting]]
    notices: Sequence[Notice]


def read_history(
    suite: str, runs_dir: str | None, agent: str | None, tasks: Sequence[str], tags: Sequence[str]
) -> History:
    if runs_dir is not None and not Path(runs_dir).is_dir():
        raise bad_value(
            "--runs-dir", f"{runs_dir} is not a directory.", "Name the folder that holds the runs."
        )
    stored = StoredRuns(suite, RUNS_ROOT if runs_dir is None else Path(runs_dir), agent)
    runs = list(_selected(stored.runs, tasks, tags)) if stored.runs and (tasks or tags) else stored.runs
    rows, sightings = list(_rows(runs)), _sightings(runs)
    cases = sorted(
        filter(None, (unsteadiness(id, seen) for id, seen in sightings.items())),
        key=lambda case: (get_args(Stability).index(case.status), case.id),
    )
    notices = stored.unreadable[:_MOST_WARNINGS]
    if more := len(stored.unreadable) - len(notices):
        notices.append(Notice(Code.RUN_UNREADABLE, f"And {count(more, 'more run')}."))
    summary = _summary(rows, cases, len(stored.unreadable))
    data = HistoryData(suite=stored.name, summary=summary, runs=tuple(reversed(rows)), cases=tuple(cases))
    return History(data, sightings, notices)


def _selected(runs: Sequence[StoredRun], tasks: Sequence[str], tags: Sequence[str]) -> Iterator[StoredRun]:
    """A case has the tags of its latest run. A filtered run is whole if it has all the selected cases."""
    latest = {case.id: case for run in runs for case in run.cases}
    ids = {case.id for case in filter_cases(list(latest.values()), tasks, tags, "history")}
    for run in runs:
        if cases := [case for case in run.cases if case.id in ids]:
            sort = "whole" if run.row.sort == "filtered" and len(cases) == len(ids) else run.row.sort
            yield structs.replace(
                run, cases=cases, row=structs.replace(run.row, sort=sort, case_count=len(cases))
            )


def _rows(runs: Sequence[StoredRun]) -> Iterator[PastRun]:
    before = None
    for run in runs:
        row = run.row
        if run.cases:
            scores = score_cases(run.cases, 1)
            row = structs.replace(
                row, score=scores.pass_hat["1"], interval=scores.interval, flaky_cases=scores.verdicts.flaky
            )
        if row.sort == "whole":
            setting = run.setting | {("cases", frozenset((c.id, c.inputs, c.grading) for c in run.cases))}
            row, before = structs.replace(row, changed=changes_between(before or setting, setting)), setting
        yield row


def _sightings(runs: Sequence[StoredRun]) -> dict[str, list[Sighting]]:
    """A regrade has another run's trials, which must not count twice. Upstream's cases have no hashes."""
    found = defaultdict(list)
    for run in runs:
        for case in run.cases if run.row.sort != "regrade" else ():
            if case.graded:
                setting = run.setting | {("case", (case.inputs, case.grading))}
                standing, is_certain = (
                    PassCount(case.passes, case.graded),
                    run.is_certain and bool(case.inputs),
                )
                found[case.id].append(Sighting(run.row.run_id, standing, setting, is_certain))
    return found


def _summary(rows: Sequence[PastRun], cases: Sequence[UnsteadyCase], unreadable: int) -> HistorySummary:
    """A regrade's cost is that of the run that it is of."""
    costs = [row.cost_usd for row in rows if row.sort != "regrade"]
    statuses = Counter[str](case.status for case in cases)
    return HistorySummary(
        run_count=len(rows),
        whole_runs=sum(row.sort == "whole" for row in rows),
        unreadable_runs=unreadable,
        known_cost_usd=round(sum(filter(None, costs), 0.0), 12),
        runs_of_unknown_cost=costs.count(None),
        unsteady_cases=len(cases),
        **{status: statuses[status] for status in get_args(Stability)},
    )
