"""How many planted bugs `probe` finds, beside repeating the suite and choosing variations at random.

Each agent is a careful one with one bug, and passes its whole suite. The careful ones get no finding, so any
finding is the bug. These are counts of trials, which no machine changes.
"""

import math
import sys

from tests.bench.frame import AtLeast, Figure
from tests.bench.measure import expect, run
from tests.bench.planted import BUGS, plant
from tests.bench.planted.hunting import AtRandom, UntilFound, first_finding

POSITION = 20
BUDGET, RANDOM_BUDGET = 300, 1500


def measure(bench):
    bugs = BUGS[:: bench.size(1, quick=12)]
    agents = [(f"examples/{bug.domain}", str(plant(bug, bench.folder()))) for bug in bugs]

    def trials_to_find(search, budget):
        for bug, (suite, agent) in zip(bugs, agents, strict=True):
            summary = first_finding(search, suite, agent, budget, 0, str(bench.folder())).summary
            expect(f"tasks that {bug.name} passes", summary.cases_passed, summary.cases_selected)
            trials = summary.trials if summary.findings else math.inf
            print(f"  {search.__name__}: {bug.name}: {trials}", file=sys.stderr)
            yield trials

    searched = sorted(trials_to_find(UntilFound, BUDGET))
    drawn = sorted(trials_to_find(AtRandom, bench.size(RANDOM_BUDGET, quick=BUDGET)))
    repeated = sum(_fails_when_repeated(bench, *each) for each in agents)

    def share(trials):
        return 100 * sum(each <= BUDGET for each in trials) / len(bugs)

    found = f"Of {len(bugs)} planted bugs, found by `probe` in {BUDGET} trials"
    yield Figure(found, "%", share(searched), AtLeast(90))
    yield Figure(found, "%", share(searched), None, "at random", share(drawn))
    yield Figure(found, "%", share(searched), None, "repeating the suite", 100 * repeated / len(bugs))
    most = math.ceil(0.9 * len(bugs)) - 1
    beside = "at random" if drawn[most] < math.inf else "at random, more than"
    ours, theirs = min(searched[most], RANDOM_BUDGET), min(drawn[most], RANDOM_BUDGET)
    yield Figure(
        "Trials in which `probe` finds 90% of them", "trials", ours, AtLeast(3), beside, theirs, True
    )


def _fails_when_repeated(bench, suite, agent):
    words = (suite, "--agent", agent, "--user", "scripted", "--json")
    cases = run(bench.evalctl, "plan", *words, cwd=bench.folder()).data["suite"]["case_count"]
    usage = run(
        bench.evalctl,
        "run",
        *words,
        "-k",
        math.ceil(BUDGET / cases),
        "--no-html",
        cwd=bench.folder(),
        exits=(0, 6),
    )
    return not usage.data["run"]["ok"]
