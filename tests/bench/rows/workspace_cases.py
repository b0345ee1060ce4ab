"""What a workspace case costs when its runner does next to nothing.

Both programs run the same suite with `--jobs 2`. The fixture is one file, which a shell prints, and three
built-in scorers grade that. The rate is over the wall time of the whole command, start-up and report
included. Each side must give the expected statuses and the same `report_hash`, and keep every workspace
with its two listings.
"""

from tests.bench.appends import rates
from tests.bench.frame import AtLeast, Figure

POSITION = 5


def measure(bench):
    cases = bench.size(1000, quick=50)
    ours, theirs = rates(bench, cases=cases, files=1, appends=False, times=15)
    yield Figure(f"{cases:,} trivial workspace cases", "cases/s", ours, AtLeast(2), "upstream", theirs)
