"""Verbs that do alike take the same flags, and spell the same facts alike."""

import re

import pytest

from evalctl.cli.parsing import parse
from evalctl.cli.registry import VERB_NAMES, load_verb
from evalctl.payloads.common_keys import COMMON_KEYS
from tests.generated import ROOT
from tests.support import workspace
from tests.support.cli import ACK
from tests.support.shop import rash_agent, set_up_shop

FILTERS = {"--tasks", "--tag"}
JOBS, RUN_DIR = {"--jobs"}, {"--run-dir"}
GATES = {"--fail-on-fail", "--fail-under", "--floor"}
BASELINE = {
    "--baseline",
    "--fail-on-regression",
    "--fail-on-significant-drop",
    "--allow-changed",
    "--compare-changed",
}
# A verb that is not here takes none of these flags.
TAKES = {
    "import git": JOBS,
    "import trajectories": FILTERS | GATES | BASELINE,
    "import traces": JOBS
    | (GATES - {"--floor"})
    | BASELINE,  # A trace is no case of the suite, and has no tag.
    "case add": {"--tag"},  # The tag to give.
    "case list": FILTERS,
    "lint": FILTERS | JOBS,
    "audit": FILTERS | JOBS | {"--fail-under"},  # Of the catch rate.
    "plan": FILTERS | JOBS | GATES | BASELINE,
    "demo": FILTERS | JOBS,
    "run": FILTERS | JOBS | GATES | BASELINE,
    "probe": FILTERS | JOBS,
    "replay": FILTERS | JOBS | RUN_DIR | GATES | BASELINE,
    "leaderboard": FILTERS | JOBS | GATES | BASELINE,
    "wait": RUN_DIR,
    "cancel": RUN_DIR,
    "serve": FILTERS,
    "judge": FILTERS | JOBS | RUN_DIR | GATES | BASELINE,
    "calibrate": RUN_DIR,  # A sample is of all the verdicts, or the correction would be biased.
    "status": FILTERS | RUN_DIR,
    "report": FILTERS | RUN_DIR | GATES | BASELINE,
    "show": RUN_DIR,
    "triage": FILTERS | RUN_DIR,
    "compare": FILTERS | GATES | BASELINE,
    "history": FILTERS,
    "regrade": FILTERS | JOBS | RUN_DIR | GATES | BASELINE,
    "jobs get": RUN_DIR,
}


def test_each_verb_takes_the_shared_flags_that_mean_something_to_it():
    shared = FILTERS | JOBS | RUN_DIR | GATES | BASELINE
    taken = {name: parse.flags_of(load_verb(name)).keys() & shared for name in VERB_NAMES}
    assert {name: flags for name, flags in taken.items() if flags} == TAKES


@pytest.fixture
def runs(cli):
    cli(*set_up_shop(cli), "--run-id", "main", "--no-html")
    agent = rash_agent('if "B2" in message: return "No."')
    return cli(*set_up_shop(cli, agent), "--run-id", "r", "--fail-under", 90, "--no-html")


def ids(rows):
    return [row["id"] for row in rows]


def test_the_filters_choose_what_is_listed_proved_or_replayed(cli, runs):
    report = cli("report", "r", "--tag", "cancel").data
    assert (ids(report["cases"]), ids(report["failures"]), report["case_count"]) == (
        ["cancel-a", "cancel-b"],
        ["cancel-b"],
        3,
    )
    assert "shipped" not in cli("report", "r", "--tag", "cancel", "--text").stdout
    assert ids(cli("report", "r", "--brief", "-t", "shipped").data["failures"]) == ["shipped"]
    assert ids(cli("compare", "r", "--baseline", "main", "-t", "shipped").data["baseline"]["cases"]) == [
        "shipped"
    ]
    assert cli("triage", "r", "--tag", "refusal").data["failed_trials"] == 1
    assert ids(cli("lint", "shop", "--tag", "refusal").data["cases"]) == ["shipped"]
    replay = cli(
        "replay",
        "--failed",
        "r",
        "-a",
        "agent.py",
        "-t",
        "shipped",
        "--baseline",
        "main",
        "--fail-on-regression",
    )
    assert (replay.exit, replay.data["cases_replayed"]) == (6, 1)
    assert cli("report", "r", "--tag", "cancel", "--fail-under", 10).error["flag"] == "--fail-under"
    assert cli("triage", "r", "--tag", "cancl").error["did_you_mean"] == "cancel"


def test_run_dir_names_the_run(cli, runs):
    assert cli("show", "--run-dir", "evals/runs/r", "shipped").data == cli("show", "r", "shipped").data
    assert cli("jobs", "get", "--run-dir", "evals/runs/r").data["run_id"] == "r"
    assert [cli("show", *words).error["flag"] for words in (["r"], ["--run-dir", "evals/runs/r"])] == [
        "CASE",
        "CASE",
    ]


def test_report_judges_the_gates_that_it_is_given_beside_the_runs_own(cli, runs):
    def verdict(*words):
        reply = cli("report", *words, "--brief")
        return reply.exit, reply.data["outcome"], {gate["name"]: gate["ok"] for gate in reply.data["gates"]}

    assert verdict("main", "--fail-on-fail") == (0, "complete", {"fail_on_fail": True})
    assert verdict("r", "--baseline", "main") == (0, "gate_failed", {"fail_under": False})
    assert verdict("r", "--floor", "cancel=50") == (
        6,
        "gate_failed",
        {"fail_under": False, "floor:cancel": True},
    )
    assert verdict("r", "--fail-under", 30) == (0, "complete", {"fail_under": True})
    assert (
        cli("report", "r", "--baseline", "latest", "--fail-on-regression", "--format", "markdown").exit == 6
    )
    assert "--baseline main" in cli("report", "r", "--baseline", "latest", "--limit", 1).commands[-1]
    assert verdict("r") == (0, "gate_failed", {"fail_under": False})


def test_jobs_limits_the_tests_that_lint_runs_at_a_time(cli):
    log = cli.write("log", "")
    scorer = workspace.command_scorer(
        f"""echo in >> {log}; sleep 0.05; echo out >> {log}; echo '{{"ok": false}}'"""
    )
    workspace.write_suite(cli, *(workspace.case(id=id) for id in "abc"), scorers=[scorer])
    cli("lint", "s", ACK, "--jobs", 1, "--tasks", "a,b")
    assert log.read_text().split() == ["in", "out"] * 2


def test_a_fact_has_one_key_in_every_verb_that_gives_it(cli, runs):
    facts = {
        "suite_name": "shop",
        "kind": "domain",
        "run_id": "r",
        "run_dir": "evals/runs/r",
        "case_count": 3,
    }
    facts |= {"k": 1, "skipped_trials": 0, "cost_usd": 0, "suite_dir": "evals/suites/shop", "bound_usd": 0}
    for words, keys in {
        "run --resume r -a agent.py": "suite_name kind run_id run_dir case_count k skipped_trials cost_usd",
        "plan --resume r": "suite_name kind run_id run_dir case_count k",
        "report r": "suite_name kind run_id case_count k skipped_trials cost_usd",
        "report r --brief": "suite_name run_id case_count k skipped_trials cost_usd",
        "status r": "suite_name run_id run_dir case_count skipped_trials cost_usd",
        "wait r": "suite_name kind run_id run_dir case_count k skipped_trials cost_usd",
        "history shop": "suite_name",
        "jobs get r": "suite_name run_id run_dir case_count",
        "compare main r": "suite_name run_id k skipped_trials cost_usd",
        "triage r": "suite_name run_id skipped_trials",
        "validate shop": "suite_name kind case_count",
        "lint shop": "suite_name case_count",
        "audit shop": "suite_name case_count",
        "case list shop": "suite_name suite_dir kind case_count",
    }.items():
        data = cli(*words.split(), "--fields", keys.replace(" ", ",")).data
        assert (words, data) == (words, {key: facts[key] for key in keys.split()})


def test_the_contract_lists_each_common_key_with_its_other_spellings():
    section = (ROOT / "docs/reference/contract.md").read_text().split("## Common keys")[1].split("\n## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    assert {row[1].strip("` "): tuple(re.findall("`(.*?)`", row[3])) for row in rows} == COMMON_KEYS
