"""What bubblewrap adds to a trial.

The same cases run one at a time, with and without it. Each trial starts two programs, a runner and its tests,
with the invoker's PATH. The figure is the difference in the whole command's wall time, per trial.
"""

import json

from tests.bench.frame import AtMost, Figure
from tests.bench.measure import expect, run

POSITION = 6.5


def measure(bench):
    trials, suite = bench.size(200, quick=20), bench.folder()
    (suite / "fixture").mkdir()
    runner = {
        "argv": ["sh", "-c", f"touch done; [ -e {suite}/fixture ] || echo hidden"],
        "env_allowlist": ["PATH"],
    }
    scorers = [{"name": "tests", "argv": ["test", "-e", "done"]}]
    (suite / "suite.json").write_text(json.dumps({"runner": runner, "scorers": scorers}))
    (suite / "cases.jsonl").write_text(json.dumps({"id": "a", "task": "Finish.", "workspace": "fixture"}))

    def side(kind):
        project = bench.folder()
        flags = ("-k", trials, "--jobs", 1, "--fail-on-fail", "--acknowledge-unsandboxed-runner", "--json")
        usage = run(bench.evalctl, "run", suite, "--sandbox", kind, *flags, cwd=project)
        outputs = [file.read_text() for file in project.glob("evals/runs/*/cases/*/output.txt")]
        expect("outputs", outputs, ["" if kind == "none" else "hidden\n"] * trials)
        return usage

    inside, outside = bench.repeat(lambda: side("bubblewrap"), lambda: side("none"))
    added = (inside.wall - outside.wall) / trials * 1e3
    yield Figure("What bubblewrap adds to a trial with tests", "ms", added, AtMost(40))
