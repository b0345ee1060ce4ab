"""The wall time of the verbs that do little but start.

Both programs are installed with bytecode, and answer with `--json`. `status` reads a finished run of two
cases that the same program made. `schema` is that of every verb.
"""

from functools import partial

from tests.bench.echoes import finished_run, status
from tests.bench.frame import AtMost, Figure
from tests.bench.measure import expect, run

POSITION = 8
CASES = 2


def measure(bench):
    sides = [(each, finished_run(bench, each, CASES)) for each in (bench.evalctl, bench.upstream)]
    lines = (
        ("`capabilities`", partial(_describe, "capabilities", "verbs")),
        ("`schema`", partial(_describe, "schema", "schemas")),
        ("`status`", partial(status, cases=CASES)),
    )
    for verb, call in lines:
        ours, theirs = bench.repeat(*(partial(call, *side) for side in sides), times=21)
        yield Figure(
            f"Start-up of {verb}", "ms", ours.wall * 1000, AtMost(1.4), "upstream", theirs.wall * 1000
        )


def _describe(verb, key, program, project):
    usage = run(program, verb, "--json", cwd=project)
    expect(f"verbs missing from {key}", {"run", "report", "status"} - set(usage.data[key]), set())
    return usage
