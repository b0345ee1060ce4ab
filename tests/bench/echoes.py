"""A finished run of trivial workspace cases, for the verbs that read one. Every tenth case fails."""

import json

from tests.bench.measure import expect, run

SUITE = {
    "name": "echoes",
    "cases": "cases.jsonl",
    "runner": {"argv": ["echo", "hello"], "shell": False, "timeout_seconds": 30, "env_allowlist": ["PATH"]},
    "scorers": [{"name": "contains", "required": True}, {"name": "exit-code", "required": True}],
}


def finished_run(bench, program, cases):
    """A project in which `program` has run the cases, as the run `r`."""
    project = bench.folder()
    suite = project / "evals/suites/echoes"
    (suite / "fixture").mkdir(parents=True)
    (suite / "fixture/note.txt").write_text("A file.\n")
    (suite / "suite.json").write_text(json.dumps(SUITE))
    with (suite / "cases.jsonl").open("w") as file:
        for number in range(cases):
            wanted = {"exit_code": 0, "text_contains": ["hello" if number % 10 else "goodbye"]}
            case = {"id": f"c{number:05}", "task": "Greet.", "workspace": "fixture", "expect": wanted}
            print(json.dumps(case), file=file)
    words = ("run", "echoes", "--run-id", "r", "--acknowledge-unsandboxed-runner", "--json")
    expect_counts(run(program, *words, cwd=project).data, cases)
    return project


def expect_counts(data, cases):
    failed = len(range(0, cases, 10))
    expect(
        "status counts", data["run"]["status_counts"], {"pass": cases - failed, "fail": failed, "error": 0}
    )


def status(program, project, cases):
    usage = run(program, "status", "r", "--json", cwd=project)
    expect_counts(usage.data, cases)
    expect("cases on the first page", len(usage.data["cases"]), min(cases, 50))
    return usage
