"""`status` and `jobs list` after a large run.

Each program runs the same cases in a project of its own, and then reads its own run. The time is the wall
time of the whole command, start-up included. Both must give the right counts, and the same `report_hash`.
"""

from functools import partial

from tests.bench.echoes import expect_counts, finished_run, status
from tests.bench.frame import AtLeast, Figure
from tests.bench.measure import expect, run

POSITION = 7


def measure(bench):
    cases = bench.size(10_000, quick=100)
    sides = [(each, finished_run(bench, each, cases), cases) for each in (bench.evalctl, bench.upstream)]
    for verb, read in (("status", status), ("jobs list", _jobs_list)):
        ours, theirs = bench.repeat(*(partial(read, *side) for side in sides))
        work = f"`{verb}` after {cases:,} cases"
        yield Figure(work, "ms", ours.wall * 1000, AtLeast(10), "upstream", theirs.wall * 1000, inverse=True)
    expect("report_hash", *(usage.data["runs"][0]["report_hash"] for usage in (ours, theirs)))


def _jobs_list(program, project, cases):
    usage = run(program, "jobs", "list", "--json", cwd=project)
    expect("states", [job["state"] for job in usage.data["runs"]], ["completed"])
    expect_counts(usage.data["runs"][0], cases)
    return usage
