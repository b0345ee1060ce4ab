"""Whether a large run costs more per trial than a small one, and how much memory it takes.

A Python agent and a scripted caller play the parcel desk. Each time is the CPU of the whole command, from
start-up to report.html, divided by its trials. The run grows tenfold in two ways: by more trials of 50
cases, and by more cases at 10 trials each.
"""

from functools import partial

from tests.bench.frame import AtMost, Figure
from tests.bench.parcels import run_desk, write_desk

POSITION = 3


def measure(bench):
    trials = bench.size(50_000, quick=1000)
    for shape, cases in (("of 50 cases", (50, 50)), ("at 10 a case", (trials // 100, trials // 10))):
        sizes = zip((trials // 10, trials), cases, strict=True)
        sides = [
            partial(run_desk, bench, write_desk(bench.folder(), tasks=n, rows=100), tasks=n, k=total // n)
            for total, n in sizes
        ]
        small, large = bench.repeat(*sides, times=1)
        work, each = f"{trials:,} scripted trials {shape}", 1000 / trials
        beside = f"{trials // 10:,} trials"
        yield Figure(
            f"{work}, CPU per trial", "ms", large.cpu * each, AtMost(1.2), beside, small.cpu * each * 10
        )
        yield Figure(f"{work}, peak memory", "MB", large.peak_mb, AtMost(200))
