"""What a workspace case costs when its fixture is large.

Both programs run the same ten cases with `--jobs 2`. The fixture is 5,000 files of 2 kB in 100 folders, and
the runner appends a line to one. The rate is over the wall time of the whole command, the snapshot of the
suite included. Each side must give the expected statuses and the same `report_hash`, find just that change,
list every file with its hash before and after, and keep every workspace.
"""

from tests.bench.appends import rates
from tests.bench.frame import AtLeast, Figure

POSITION = 6


def measure(bench):
    files = bench.size(5000, quick=200)
    ours, theirs = rates(bench, cases=bench.size(10, quick=3), files=files, appends=True)
    yield Figure(f"A fixture of {files:,} files", "cases/s", ours, AtLeast(3), "upstream", theirs)
