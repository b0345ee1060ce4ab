"""Whether a trial costs more in a large world than in a small one.

The same 50 tasks of the parcel desk run on 100 rows and on 100,000. The CPU per trial, grading included, is
the difference between a run of many trials and a run of one trial a task, so it leaves out what is done
once: reading, checking, hashing and indexing the rows. That cost is the second figure.
"""

from functools import partial

from tests.bench.frame import AtMost, Figure
from tests.bench.parcels import run_desk, write_desk

POSITION = 4
TASKS = 50


def measure(bench):
    rows, k = bench.size(100_000, quick=5000), bench.size(101, quick=11)
    desks = [write_desk(bench.folder(), tasks=TASKS, rows=size) for size in (100, rows)]
    sides = (partial(run_desk, bench, desk, "--no-html", tasks=TASKS, k=n) for desk in desks for n in (1, k))
    small_once, small_many, large_once, large_many = (usage.cpu for usage in bench.repeat(*sides))
    each = 1000 / (TASKS * (k - 1))
    small, large = (small_many - small_once) * each, (large_many - large_once) * each
    yield Figure(f"Keyed tools on {rows:,} rows, CPU per trial", "ms", large, AtMost(1.3), "100 rows", small)
    yield Figure(f"Loading those {rows:,} rows, CPU once a run", "s", large_once - small_once)
