"""How near a run comes to waiting for nothing but its model."""

from tests.bench.frame import AtLeast, Figure
from tests.bench.refund import sides
from tests.bench.refund.mock import CALLS, serving

POSITION = 2
JOBS = 256
LATENCY_SECONDS = 1


def measure(bench):
    trials = JOBS * bench.size(3, quick=1)
    with serving(LATENCY_SECONDS) as mock:
        [usage] = bench.repeat(lambda: sides.evalctl(bench, mock, trials, JOBS))
    work = f"{JOBS} trials at a time, {LATENCY_SECONDS} s of model latency"
    yield Figure(
        work, "trials/s", trials / usage.wall, AtLeast(0.85), "ideal", JOBS / CALLS / LATENCY_SECONDS
    )
