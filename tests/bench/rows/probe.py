"""How many planted bugs `probe` finds, beside repeating the suite and choosing variations at random.

Each agent is a careful one with one bug, and passes its whole suite. The careful ones get no finding, so any
finding is the bug. These are counts of trials, which no machine changes, so the probes run side by side.
"""

import gc
import math
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from tests.bench.frame import AtLeast, Figure
from tests.bench.measure import expect, run
from tests.bench.planted import BUGS, plant
from tests.bench.planted.hunting import AtRandom, UntilFound, first_finding

POSITION = 20
KIND = "counts"
BUDGET, RANDOM_BUDGET = 300, 1500


class AtRandomUpToBudget(AtRandom):
    """Plays the same rounds as the long random search, but only until it is past `BUDGET` trials."""

    most_leads = BUDGET


def measure(bench):
    bugs, long = BUGS[:: bench.size(1, quick=12)], bench.size(RANDOM_BUDGET, quick=BUDGET)
    most, cores = math.ceil(0.9 * len(bugs)), os.cpu_count()
    agents = [(bug, str(plant(bug, bench.folder()))) for bug in bugs]
    # The threshold is the command line's own.
    with ProcessPoolExecutor(cores, get_context("spawn"), gc.set_threshold, (100_000,)) as pool:

        def hunt(search, budget, agents):
            return pool.map(partial(_trials_to_find, bench, search, budget), agents)

        early, searched = hunt(AtRandomUpToBudget, long, agents), hunt(UntilFound, BUDGET, agents)
        repeated = pool.map(partial(_fails_when_repeated, bench, bench.evalctl), agents)
        early = list(early)
        drawn = [trials for trials in early if trials < math.inf]
        unfound = [agent for agent, trials in zip(agents, early, strict=True) if trials == math.inf]
        # Once it has missed more than a tenth of the bugs, the others cannot change its figure.
        while unfound and drawn.count(math.inf) <= len(bugs) - most:
            drawn += hunt(AtRandom, long, unfound[:cores])
            del unfound[:cores]
        searched, repeated = list(searched), sum(repeated)

    def share(trials):
        return 100 * sum(each <= BUDGET for each in trials) / len(bugs)

    def trials_for_most(trials):
        return sorted(trials + [math.inf] * len(bugs))[most - 1]

    found = f"Of {len(bugs)} planted bugs, found by `probe` in {BUDGET} trials"
    yield Figure(found, "%", share(searched), AtLeast(90))
    yield Figure(found, "%", share(searched), None, "at random", share(drawn))
    yield Figure(found, "%", share(searched), None, "repeating the suite", 100 * repeated / len(bugs))
    beside = "at random" if trials_for_most(drawn) < math.inf else "at random, more than"
    ours, theirs = (min(trials_for_most(each), RANDOM_BUDGET) for each in (searched, drawn))
    yield Figure(
        "Trials in which `probe` finds 90% of them", "trials", ours, AtLeast(3), beside, theirs, True
    )


def _trials_to_find(bench, search, budget, planted):
    bug, agent = planted
    summary = first_finding(search, f"examples/{bug.domain}", agent, budget, 0, str(bench.folder())).summary
    expect(f"tasks that {bug.name} passes", summary.cases_passed, summary.cases_selected)
    trials = summary.trials if summary.findings else math.inf
    print(f"  {search.__name__}: {bug.name}: {trials}", file=sys.stderr)
    return trials


def _fails_when_repeated(bench, evalctl, planted):
    (bug, agent), folder = planted, bench.folder()
    words = (f"examples/{bug.domain}", "--agent", agent, "--user", "scripted", "--json")
    cases = run(evalctl, "plan", *words, cwd=folder).data["suite"]["case_count"]
    usage = run(
        evalctl, "run", *words, "-k", math.ceil(BUDGET / cases), "--no-html", cwd=folder, exits=(0, 6)
    )
    return not usage.data["run"]["ok"]
