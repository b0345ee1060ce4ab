"""A suite's history as one page, and where the marks of its charts go."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from evalctl.payloads.reading.history import HistoryData, PastRun
from evalctl.reports.html.page import render_page
from evalctl.reports.wording import history_words
from evalctl.reports.wording.party_names import short_name
from evalctl.scores.stability import Sighting

# As many as a phone can draw apart.
_MOST_CHARTED = 60
_MOST_RUNS, _MOST_CASES = 500, 200


class Column(Struct, frozen=True):
    """A run's place in every chart: the middle of its slot, in percent of the width."""

    run: PastRun
    x: float


class Link(Struct, frozen=True):
    """The line between two whole runs. It `is_new_version` if the agent changed under one name."""

    start: Column
    end: Column
    is_new_version: bool


class Timeline:
    """The latest runs that have a score, the oldest first, evenly spaced. `slot` is the width of each."""

    def __init__(self, runs: Sequence[PastRun]) -> None:
        scored = [run for run in runs if run.score is not None]
        charted = scored[:_MOST_CHARTED][::-1]
        self.left_out = len(scored) - len(charted)
        self.slot = 100 / max(len(charted), 1)
        self.columns = [Column(run, round((place + 0.5) * self.slot, 2)) for place, run in enumerate(charted)]
        whole = [column for column in self.columns if column.run.sort == "whole"]
        self.links = [
            Link(start, end, bool(end.run.changed))
            for start, end in pairwise(whole)
            if set(end.run.changed) <= {"agent"} and start.run.agent == end.run.agent
        ]
        costs = [run.cost_per_trial_usd for run in charted if run.cost_per_trial_usd is not None]
        self.highest_cost = max(costs, default=None)


def render_history(data: HistoryData, sightings: Mapping[str, Sequence[Sighting]]) -> str:
    """Agents are told apart by their whole names, and shown without the folders and arguments in those."""
    cases = data.cases[:_MOST_CASES]
    return render_page(
        "history.html",
        data=data,
        timeline=Timeline(data.runs),
        latest=next((run for run in data.runs if run.sort == "whole"), None),
        runs=data.runs[:_MOST_RUNS],
        cases=cases,
        standings={case.id: {each.run_id: each.standing for each in sightings[case.id]} for case in cases},
        short_name=short_name,
        words=history_words,
    )
