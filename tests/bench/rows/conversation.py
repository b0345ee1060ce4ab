"""The CPU that a conversation costs when the model costs none."""

from functools import partial

from tests.bench.frame import AtLeast, AtMost, Figure
from tests.bench.refund import sides
from tests.bench.refund.mock import CALLS, serving

POSITION = 1
JOBS = 16


def measure(bench):
    few, many = JOBS, bench.size(JOBS + 960, quick=JOBS + 200)
    many_slow = bench.size(JOBS + 200, quick=JOBS + 40)
    # Bare httpx follows evalctl, whose requests it repeats.
    plan = ((sides.evalctl, many), (sides.bare_httpx, many), (sides.inspect_ai, many_slow))
    with serving() as mock:
        sides.inspect_ai(bench, mock, 1, 1, guarded=True)
        runs = (partial(side, bench, mock, trials, JOBS) for side, most in plan for trials in (few, most))
        usages = bench.repeat(*runs)
    # The difference of two sizes leaves out start-up, which is seconds for Inspect AI.
    ours, bare, inspect_ai = (
        (large.cpu - small.cpu) / (most - few) * 1000
        for (_, most), small, large in zip(plan, usages[::2], usages[1::2], strict=True)
    )
    work = f"A conversation of {CALLS} model calls, CPU per trial"
    yield Figure(work, "ms", ours, AtLeast(8), "Inspect AI", inspect_ai, inverse=True)
    yield Figure(work, "ms", ours, AtMost(1.5), "bare httpx", bare)
