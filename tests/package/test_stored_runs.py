"""Whatever a release stored opens in every later one. The values follow from stored_runs.py."""

import shutil
from xml.etree import ElementTree

import pytest

import evalctl
from evalctl.contract.version import TOOL_VERSION
from tests.package import stored_runs
from tests.package.stored_runs import RELEASES, STORED
from tests.support.cli import ACK, tree

# The case that passes, the one that is flaky, the one that fails, and the one with a skipped trial.
CASES = {
    "domain": ("cancel-a", "cancel-b", "shipped", "cancel/late"),
    "workspace": ("edits", "wavers", "refuses", "is/late"),
}
CAST = {"domain": ("--agent", "agent.py", "--user", "scripted"), "workspace": (ACK,)}
PASS_HAT = {"1": (1 + 1 / 2 + 0 + 1) / 4, "2": (1 + 0 + 0) / 3}


@pytest.fixture(params=[(version, id) for version in RELEASES for id in CASES], ids=str)
def run(request, cli):
    """A stored run's id, in a project that holds it, its suite and its agent."""
    version, id = request.param
    stored = shutil.copytree(STORED / version / id, cli.cwd / "evals/runs" / id)
    suite = cli.read_json(stored / "run.json")["suite"]["name"]
    shutil.copytree(stored / "suite-snapshot", cli.cwd / "evals/suites" / suite)
    shutil.copy(STORED / version / "agent.py", cli.cwd)
    return id


def mend(cli, monkeypatch):
    cli.write("mended", "")
    monkeypatch.setenv("MENDED", "1")
    monkeypatch.setenv("TALLY", str(cli.cwd))


def standings(cli, id):
    return {case["id"]: (case["passes"], case["graded"]) for case in cli("status", id).data["cases"]}


def expected(run, late):
    return dict(zip(CASES[run], [(2, 2), (1, 2), (0, 2), late], strict=True))


def test_every_reader_gives_what_was_stored_and_changes_nothing(cli, run):
    before, (passing, flaky, failing, late) = tree(cli.cwd), CASES[run]
    stored = cli.read_json(f"evals/runs/{run}/results.json")
    assert standings(cli, run) == expected(run, late=(1, 1))
    assert [job["state"] for job in cli("jobs", "list").data["runs"]] == ["completed"]

    report = cli("report", run).data
    assert (report["outcome"], report["report_hash"]) == ("incomplete", stored["report_hash"])
    assert report["scores"]["pass_hat"] == pytest.approx(PASS_HAT)
    # Eight turns of 1,000 tokens in at $1 a million, and 100 out at $5. The runner reported nothing.
    assert report["usage"]["cost_usd"] == (pytest.approx(0.012) if run == "domain" else None)
    for words in (["--text"], ["--format", "markdown"], ["--format", "html"]):
        page = cli("report", run, *words).stdout
        assert (flaky in page, failing in page, "62.5%" in page) == (True, True, True), words
    junit = ElementTree.fromstring(cli("report", run, "--format", "junit").stdout)
    failures = {case.get("name") for case in junit.iterfind(".//failure/..")}
    assert failures - {"critical"} == {flaky, failing, "fail_under"}

    shown = [[cli("show", run, case, "--trial", trial).data for trial in (0, 1)] for case in CASES[run]]
    assert [[trial["outcome"] for trial in trials] for trials in shown] == [
        ["passed", "passed"],
        ["passed", "failed"],
        ["failed", "failed"],
        ["passed", "skipped"],
    ]
    evidence = "Please cancel A1" if run == "domain" else "+two"
    assert evidence in cli("show", run, passing, "--text").stdout
    groups = cli("triage", run).data["groups"]
    assert {case: group["trials"] for group in groups for case in group["cases"]} == {
        failing: 2,
        flaky: 1,
        late: 1,
    }

    for reference in (run, f"evals/runs/{run}/results.json"):
        results = evalctl.load_results(reference)
        assert (results.report_hash, results.scores.skipped_trials) == (stored["report_hash"], 1)
    assert evalctl.critical_failures(results) == ([failing] if run == "domain" else [])
    assert tree(cli.cwd) == before


def test_a_regrade_agrees_with_the_stored_grades(cli, run):
    regraded = cli("regrade", run, "--run-id", "again", ACK).data
    assert standings(cli, "again") == expected(run, late=(1, 1))
    assert regraded["report_hash"] == cli.read_json(f"evals/runs/{run}/results.json")["report_hash"]


def test_a_resume_attempts_just_the_skipped_trial(cli, run, monkeypatch):
    mend(cli, monkeypatch)
    resumed = cli("run", "--resume", run, *CAST[run])
    # In the workspace run only the scorer had failed, so its agent gets no second chance.
    assert (resumed.exit, resumed.data["scores"]["retried_trials"]) == (6, 1 if run == "domain" else 0)
    assert standings(cli, run) == expected(run, late=(2, 2))


def test_a_replay_of_today_compares_with_it_as_a_baseline(cli, run, monkeypatch):
    mend(cli, monkeypatch)
    cli("replay", "--failed", run, "--run-id", "today", "--jobs", 1, *CAST[run])
    shutil.copy(f"evals/runs/{run}/results.json", "kept.json")
    compared = cli("compare", "kept.json", "today").data["baseline"]
    # A hash that is computed differently today would make every case `changed`.
    changes = {case["id"]: case["change"] for case in compared["cases"]}
    assert changes == dict(zip(CASES[run], ["removed", "same", "same", "same"], strict=True))


@pytest.mark.slow
def test_the_runs_of_a_version_are_written_once(tmp_path):
    stored_runs.main([], tmp_path)
    written = tree(tmp_path)
    assert f"{TOOL_VERSION}/workspace/results.json" in written
    with pytest.raises(SystemExit, match="--force"):
        stored_runs.main([], tmp_path)
    assert tree(tmp_path) == written


# The runs that 0.6.0 first made: each one's outcome, and the passes and graded trials of its cases.
NEWER = {
    "judged": ("complete", {"cancel-a": (1, 1), "cancel-b": (0, 1), "shipped": (1, 1)}),
    "served": ("complete", {"cancel-a": (1, 2)}),
    "traces": ("complete", {"good": (1, 1), "bad": (0, 1), "blind": (0, 0), "idle": (1, 1)}),
    "probe": (
        "gate_failed",
        {"borrow": (1, 1), "barred": (1, 1), "reminder": (1, 1), "borrow-2502247c": (0, 1)},
    ),
}


@pytest.mark.parametrize("id", NEWER)
@pytest.mark.parametrize("version", RELEASES[1:])
def test_a_run_that_was_judged_served_imported_or_probed_opens_too(cli, version, id):
    shutil.copytree(STORED / version / id, cli.cwd / "evals/runs" / id)
    before, (outcome, cases) = tree(cli.cwd), NEWER[id]
    [failing] = [case for case, (passes, graded) in cases.items() if passes < graded]

    assert standings(cli, id) == cases
    report = cli("report", id).data
    stored = cli.read_json(f"evals/runs/{id}/results.json")
    assert (report["outcome"], report["report_hash"]) == (outcome, stored["report_hash"])
    for words in (["--text"], *(["--format", format] for format in ("markdown", "html", "junit"))):
        assert failing in cli("report", id, *words).stdout, words
    assert cli("show", id, failing).data["outcome"] == "failed"
    assert [failing] in [group["cases"] for group in cli("triage", id).data["groups"]]
    assert tree(cli.cwd) == before
    if id != "probe":  # Its findings are regraded only once the suite has them as tasks.
        regraded = cli("regrade", id, "--suite", f"evals/runs/{id}/suite-snapshot").data
        assert regraded["report_hash"] == stored["report_hash"]
