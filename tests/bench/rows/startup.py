"""The wall time of the verbs that do little but start.

Both programs are installed with bytecode, and answer with `--json`. `status` reads a finished run of two
cases that the same program made. `schema` is that of every verb, which evalctl derives on the first call
after an install and then keeps in the user's cache. That first call has a line of its own.
"""

from functools import partial

from tests.bench.echoes import finished_run, status
from tests.bench.frame import AtMost, Figure
from tests.bench.measure import expect, run

POSITION = 8
CASES = 2


def measure(bench):
    sides = [(each, finished_run(bench, each, CASES)) for each in (bench.evalctl, bench.upstream)]
    cache = bench.folder()
    lines = (
        ("`capabilities`", 1.3, partial(_describe, "capabilities", "verbs", cache)),
        ("`schema`", 1.3, partial(_describe, "schema", "schemas", cache)),
        ("`schema`, first call", 2, lambda *side: _describe("schema", "schemas", bench.folder(), *side)),
        ("`status`", 1.3, partial(status, cases=CASES)),
    )
    for verb, bound, call in lines:
        ours, theirs = bench.repeat(*(partial(call, *side) for side in sides), times=21)
        yield Figure(
            f"Start-up of {verb}", "ms", ours.wall * 1000, AtMost(bound), "upstream", theirs.wall * 1000
        )


def _describe(verb, key, cache, program, project):
    usage = run(program, verb, "--json", cwd=project, env={"XDG_CACHE_HOME": str(cache)})
    expect(f"verbs missing from {key}", {"run", "report", "status"} - set(usage.data[key]), set())
    return usage
