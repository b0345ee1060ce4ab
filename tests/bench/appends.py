"""A workspace suite that both programs run, whose runner prints a file and may append a line to it.

Every tenth case expects other output, and so fails.
"""

import json
import random

from tests.bench.echoes import expect_counts
from tests.bench.measure import expect, run

JOBS = 2
_FILES_PER_FOLDER, _FILE_BYTES = 50, 2000


def write_suite(folder, *, cases, files, appends):
    """The fixture holds `files` files, of which the runner touches one."""
    fixture, rng = folder / "fixture", random.Random(0)
    fixture.mkdir()
    (fixture / "notes.txt").write_text("hello\n")
    for number in range(files - 1):
        file = fixture / f"package{number // _FILES_PER_FOLDER}" / f"module{number}.txt"
        file.parent.mkdir(exist_ok=True)
        file.write_text(rng.randbytes(_FILE_BYTES // 2).hex())
    script = 'read -r line < notes.txt; echo "$line"' + ("; echo more >> notes.txt" if appends else "")
    scorers = [{"name": name, "required": True} for name in ("contains", "exit-code", "workspace-diff")]
    runner = {"argv": ["/bin/sh", "-c", script], "shell": False, "timeout_seconds": 60}
    suite = {"name": "appends", "cases": "cases.jsonl", "runner": runner, "scorers": scorers}
    (folder / "suite.json").write_text(json.dumps(suite))
    changes = {"files_changed": ["notes.txt"]} if appends else {}
    with (folder / "cases.jsonl").open("w") as file:
        for number in range(cases):
            wanted = {"exit_code": 0, "text_contains": ["hello" if number % 10 else "goodbye"], **changes}
            case = {
                "id": f"c{number:05}",
                "task": "Read the notes.",
                "workspace": "fixture",
                "expect": wanted,
            }
            print(json.dumps(case), file=file)
    return folder


def rates(bench, *, cases, files, appends, times=3):
    """Cases a second, of evalctl and of upstream, over the whole command."""
    suite = write_suite(bench.folder(), cases=cases, files=files, appends=appends)

    def side(program):
        project = bench.folder()
        flags = ("--jobs", JOBS, "--run-id", "r", "--acknowledge-unsandboxed-runner", "--json")
        usage = run(program, "run", suite, *flags, cwd=project)
        expect_counts(usage.data, cases)
        trials = list((project / "evals/runs/r/cases").iterdir())
        expect("trial folders", len(trials), cases)
        for trial in trials:
            _expect_whole(trial, files, appends)
        return usage

    ours, theirs = bench.repeat(lambda: side(bench.evalctl), lambda: side(bench.upstream), times=times)
    expect("report_hash", ours.data["report_hash"], theirs.data["report_hash"])
    return cases / ours.wall, cases / theirs.wall


def _expect_whole(trial, files, appends):
    for name in ("workspace-before.json", "workspace-after.json"):
        entries = json.loads((trial / name).read_text())["entries"]
        expect(f"files hashed in {trial / name}", sum("sha256" in entry for entry in entries), files)
    expect(f"files kept in {trial}", sum(1 for _ in (trial / "workspace").rglob("*.txt")), files)
    changed = (trial / "workspace.diff").read_text().split()
    expect(f"changes in {trial}", changed, ["modified", "notes.txt"] if appends else [])
