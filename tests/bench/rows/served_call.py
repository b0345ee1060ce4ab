"""The CPU that the server spends on one call to a served world."""

import sys
from functools import partial

from msgspec import structs

from tests.bench.environments import ROOT
from tests.bench.frame import AtMost, Figure
from tests.bench.measure import run

POSITION = 9
KINDS = {
    "route": ("A served call by its route, CPU", AtMost(2)),
    "body": ("A served call with a JSON body, CPU", AtMost(2)),
    # Most of this is the SDK's.
    "mcp": ("A served call over MCP, CPU", None),
}


def measure(bench):
    calls = bench.size(5000, quick=500)

    def side(name, kind):
        usage = run(sys.executable, "-m", "tests.bench.served.server", name, kind, calls, cwd=ROOT)
        return structs.replace(usage, cpu=float(usage.stdout) / calls * 1e6)

    for kind, (work, target) in KINDS.items():
        ours, bare = bench.repeat(partial(side, "evalctl", kind), partial(side, "bare", kind), times=5)
        yield Figure(work, "µs", ours.cpu, target, "bare starlette", bare.cpu)
