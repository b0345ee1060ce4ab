"""`--fail-fast` from the command line, and what every other verb makes of a run that it stopped."""

from xml.etree import ElementTree

import pytest

import evalctl
from tests.support import workspace
from tests.support.cli import ACK, wait_until
from tests.support.fake_models.server import serving
from tests.support.judged_shop import GATE, JUDGE, POLITE, fair, rude_agent, run_judged
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

FAST = ("--fail-fast", "--jobs", 1)
CRITICAL = SHOP.replace("tags: [refusal]", "tags: [refusal]\n    critical: true")
# The first case passes, the second fails, and the third is never reached.
B_FAILS = good_agent('if order["id"] == "B2": return "No."')


def shop_run(cli):
    return (*set_up_shop(cli, B_FAILS), "-k", 2)


def workspace_run(cli):
    tasks = {"cancel-a": "true", "cancel-b": "false", "shipped": "true"}
    log = f"echo started >> {cli.cwd}/sessions.log"
    cases = (workspace.case(f"{log}; {task}", id, exit_code=0) for id, task in tasks.items())
    workspace.write_suite(cli, *cases, scorers=[{"name": "exit-code"}])
    return "run", "s", ACK, "-k", 2


@pytest.fixture(params=[shop_run, workspace_run])
def run(cli, request):
    """The words that run a suite of either kind."""
    return request.param(cli)


@pytest.fixture
def stopped(cli, run):
    return cli(*run, *FAST, "--fail-on-fail", "--run-id", "r", "-o", "out")


@pytest.fixture
def fake(monkeypatch):
    with serving(monkeypatch) as server:
        server.judge = fair
        yield server


def verdicts(data):
    return {gate["name"]: None if gate.get("undecided") else gate["ok"] for gate in data["gates"]}


def test_it_stops_at_the_failure_and_the_offered_resume_pays_for_just_the_rest(cli, run, stopped):
    data = stopped.data
    assert (stopped.exit, data["outcome"], data["incomplete_reason"]) == (6, "gate_failed", None)
    assert (data["stopped_early"], data["scores"]["partial"], len(sessions(cli))) == (True, True, 2)
    assert set(stopped.warnings) - {"W_UNSANDBOXED_RUNNER"} == {"W_STOPPED_EARLY"}

    resumed = cli.paste(stopped.commands[1])

    assert (resumed.exit, resumed.data["stopped_early"], len(sessions(cli))) == (6, False, 6)
    assert (resumed.data["scores"]["partial"], resumed.data["scores"]["retried_trials"]) == (False, 0)
    assert resumed.data["report_hash"] == cli(*run).data["report_hash"] != data["report_hash"]
    assert cli("compare", "r", "r").exit == 0


def test_repeating_the_command_pays_nothing_and_plan_says_so(cli, run, stopped):
    words = (*run[1:], *FAST, "--fail-on-fail", "--run-id", "r")
    assert cli("plan", *words).data["trials"]["will_run"] == 0
    assert cli("plan", "--resume", "r").data["trials"]["will_run"] == 4

    again = cli("run", *words)

    assert (again.exit, again.data["stopped_early"], again.data["existing"]) == (6, True, True)
    assert len(sessions(cli)) == 2


@pytest.mark.parametrize("flags", [[], ["--fail-under", 50], ["--fail-under", 50, "--fail-fast"]])
def test_its_id_under_gates_that_have_not_failed_completes_the_run(cli, run, stopped, flags):
    reply = cli(*run, "--run-id", "r", *flags)
    assert (reply.exit, reply.data["stopped_early"], len(sessions(cli))) == (0, False, 6)


def test_a_stopped_run_is_no_baseline_by_any_name(cli, run, stopped):
    cli(*run, "--run-id", "whole")
    regraded = cli("regrade", "r", ACK).data["run_id"]
    paid = sessions(cli)
    for name in ("r", "out/results.json", regraded):
        assert "cannot be a baseline" in cli(*run, "--baseline", name).error["message"]
        assert cli("compare", name, "whole").error["flag"] == "OLD"
    results = evalctl.load_results("r")
    for old in (results, evalctl.baseline_snapshot(results)):
        with pytest.raises(evalctl.EvalctlError, match="cannot be a baseline"):
            evalctl.compare_runs(old, "whole")
        with pytest.raises(evalctl.EvalctlError, match="cannot be a baseline"):
            evalctl.run(run[1], baseline=old)
    assert sessions(cli) == paid


@pytest.mark.parametrize(
    "verb", [("compare", "whole", "r"), ("compare", "whole", "out"), ("regrade", "r", ACK)]
)
def test_other_gates_on_a_stopped_run_fail_only_if_certain_and_never_pass(cli, run, stopped, verb):
    cli(*run, "--run-id", "whole")
    for gate, exit in (([], 4), (["--fail-under", 60], 4), (["--fail-under", 70], 6)):
        reply = cli(*verb, *gate)
        assert (reply.exit, reply.data["stopped_early"], reply.data["scores"]["partial"]) == (
            exit,
            True,
            True,
        )
        assert "W_STOPPED_EARLY" in reply.warnings


def test_a_regrade_of_a_stopped_run_is_completed_by_its_resume(cli, stopped):
    resumed = cli.paste(cli("regrade", "r", ACK).commands[0])
    assert (resumed.exit, resumed.data["stopped_early"], len(sessions(cli))) == (0, False, 6)


def test_every_reader_says_that_the_run_is_partial(cli, stopped):
    for words in (
        ["report", "r"],
        ["report", "out"],
        ["report", "r", "-o", "page"],
        ["status", "r"],
        ["triage", "r"],
    ):
        assert cli(*words).data["stopped_early"] is True
    assert cli("report", "r").data["partial"] is cli("jobs", "get", "r").data["stopped_early"] is True
    assert cli("report", "r").data["report_hash"] == stopped.data["report_hash"]
    assert "--resume" in cli("status", "r").data["recommended_action"]["command"]
    for words in (["--text"], ["--format", "markdown"], ["--format", "html"]):
        assert "stopped early with 2 of 6 trials graded" in cli("report", "r", *words).stdout
    assert "stopped early" in cli("status", "r", "--text").stdout
    assert "stopped early" in cli("jobs", "list", "--text").stdout


def test_junit_passes_no_unfinished_case_and_no_undecided_gate(cli, run):
    cli(*run, *FAST, "--fail-on-fail", "--fail-under", 50, "--run-id", "r")

    root = ElementTree.fromstring(cli("report", "r", "--format", "junit").stdout)

    assert {test.get("name"): [child.tag for child in test] for test in root.iter("testcase")} == {
        "cancel-a": ["skipped"],
        "cancel-b": ["failure"],
        "shipped": ["skipped"],
        "every trial is graded": ["error"],
        "fail_on_fail": ["failure"],
        "fail_under": ["skipped"],
    }


def test_triage_puts_the_failure_first_and_names_what_stopped_the_rest(cli, stopped):
    failure, spared = cli("triage", "r").data["groups"]
    assert (failure["cases"], spared["trials"], "--fail-fast" in spared["cause"]) == (["cancel-b"], 4, True)
    assert "--resume" in spared["confirm"]["command"]


def test_a_replay_also_takes_the_cases_that_were_not_finished(cli, stopped):
    reply = cli("replay", "--failed", "r", ACK)
    assert (reply.data["cases_replayed"], reply.data["stopped_early"]) == (3, False)
    assert "W_STOPPED_EARLY" in reply.warnings
    assert cli("replay", "--failed", "r", ACK, *FAST, "--fail-on-fail", "--run-id", "s").data["stopped_early"]


def test_a_leaderboard_takes_no_such_flag_and_completes_a_stopped_run_in_a_rows_place(cli):
    run = shop_run(cli)
    cli.write("models.yaml", "models:\n  - {label: mine, agent: agent.py}\n")
    board = ("leaderboard", "shop", "--models", "models.yaml", "--user", "scripted", "-k", 2, ACK)
    assert cli(*board, "--fail-fast").exit == 1
    row = next(row for row in cli(*board).data["rows"] if row["label"] == "mine")
    cli("jobs", "prune", row["run_id"], "--yes")
    assert cli(*run, *FAST, "--fail-on-fail", "--run-id", row["run_id"]).data["stopped_early"]

    again = next(row for row in cli(*board).data["rows"] if row["label"] == "mine")

    assert (again["state"], again["scores"]["graded_trials"]) == ("complete", 6)


def test_a_comparison_claims_nothing_of_a_case_that_was_not_finished(cli):
    cli(*set_up_shop(cli, good_agent('if order["id"] == "A1": return "No."')), "--run-id", "main")

    reply = cli(*shop_run(cli), *FAST, "--baseline", "main", "--fail-on-regression", "--fail-under", 90)

    since = reply.data["baseline"]
    changes = {case["id"]: case["change"] for case in since["cases"]}
    assert changes == {"cancel-a": "fixed", "cancel-b": "broken", "shipped": "skipped"}
    assert (since["stopped_early"], since["p_value"], since["after"]["pass_hat_1"]) == (True, None, None)
    cli(*shop_run(cli), *FAST, "--fail-on-fail", "--run-id", "r")  # One trial of cancel-a passes here.
    assert evalctl.compare_runs("main", "r").counts.fixed == 0


def test_a_critical_case_goes_first_and_only_its_gate_is_said_to_have_failed(cli):
    reply = cli(*set_up_shop(cli, rash_agent(), CRITICAL), "-k", 4, *FAST, "--fail-under", 50)
    assert (reply.exit, len(sessions(cli))) == (6, 1)
    assert verdicts(reply.data) == {"critical": False, "fail_under": None}
    assert "fail_under" not in reply.stderr


def test_a_gate_that_has_failed_before_the_first_trial_costs_none(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    edited = set_up_shop(cli, domain=SHOP.replace("Never cancel", "Do not cancel"))
    gated = (*edited, *FAST, "--baseline", "main", "--fail-on-regression")

    reply = cli(*gated)

    assert (reply.exit, len(sessions(cli))) == (6, 3)
    assert "0 cases could be compared" in reply.data["gates"][0]["detail"]
    assert (cli(*gated, "--compare-changed").exit, len(sessions(cli))) == (0, 6)


@pytest.mark.parametrize(
    "gates", [[], ["--fail-under", 0], ["--baseline", "main", "--fail-on-significant-drop"]]
)
def test_with_no_gate_that_could_fail_it_says_so_and_runs_everything(cli, run, gates):
    cli(*run, "--run-id", "main")
    assert "W_FAIL_FAST_IDLE" in cli("plan", *run[1:], *FAST, *gates).warnings
    reply = cli(*run, *FAST, *gates)
    assert (reply.exit, "W_FAIL_FAST_IDLE" in reply.warnings, len(sessions(cli))) == (0, True, 12)
    assert reply.stderr.startswith("--fail-fast cannot stop this run")


def test_an_outage_is_no_failure_and_its_resume_still_fails_fast(cli):
    run = set_up_shop(cli, rash_agent('if not os.path.exists("up"): 1 / 0'), CRITICAL)
    down = cli(*run, *FAST)
    assert (down.exit, down.data["stopped_early"], len(sessions(cli))) == (4, False, 3)
    cli.write("up", "")

    resumed = cli.paste(down.commands[0])

    assert (resumed.exit, resumed.data["stopped_early"], len(sessions(cli))) == (6, True, 4)


def test_where_a_skipped_trial_is_final_it_fails_fail_on_fail_at_once(cli):
    cases = (workspace.case(id=id) for id in "abc")
    workspace.write_suite(cli, *cases, scorers=[workspace.command_scorer("echo not a verdict")])
    fast = workspace.run(cli, *FAST, "--fail-on-fail")
    assert (fast.exit, fast.data["trial_errors"][0]["trials"], fast.data["stopped_early"]) == (6, 1, True)
    assert workspace.run(cli, "--fail-on-fail", id="whole").exit == 6


def test_a_trial_in_flight_is_kept_locally_and_on_dask(cli, cluster):
    for id, flags in (("near", ()), ("far", cluster.flags)):
        # The slow trial ends only after the other has been marked as failed.
        started = cli.cwd / f"log/{id}"
        started.parent.mkdir(exist_ok=True)
        slow = f"touch {started}; until [ -e {started}.go ]; do sleep 0.05; done"
        tasks = {"a": slow, "b": f"until [ -e {started} ]; do sleep 0.05; done; false", "c": "true"}
        cases = (workspace.case(task, case, exit_code=0) for case, task in tasks.items())
        workspace.write_suite(cli, *cases, scorers=[{"name": "exit-code"}])
        child = cli.spawn("run", "s", ACK, "--run-id", id, "--fail-fast", "--fail-on-fail", "-c", 2, *flags)
        wait_until((cli.cwd / f"evals/runs/{id}/cases/b/state.json").exists)
        cli.write(f"log/{id}.go", "")

        reply = cli.finish(child)

        assert (reply.exit, reply.data["stopped_early"]) == (6, True)
        assert workspace.statuses(cli, id) == {"a": "pass", "b": "fail", "c": "error"}
        assert cli("run", "--resume", id, ACK).data["run"]["status_counts"] == {
            "pass": 2,
            "fail": 1,
            "error": 0,
        }


def test_a_domain_stops_on_dask(cli, cluster):
    run = set_up_shop(cli, rash_agent(), CRITICAL)
    reply = cli.process(*run, "-k", 4, *FAST, *cluster.flags)
    assert (reply.exit, reply.data["scores"]["skipped_trials"]) == (6, 11)


def test_a_gating_verdict_stops_the_run_and_a_soft_one_does_not(cli, fake):
    flags = (*JUDGE, "-k", 2, "--fail-on-fail", "--fail-fast")
    gated = run_judged(cli, *flags, criteria=[GATE])
    assert (gated.exit, len(sessions(cli)), len(fake.of("judge"))) == (6, 2, 2)
    cli("jobs", "prune", "r", "--yes")

    soft = run_judged(cli, *flags, criteria=[POLITE])

    assert (soft.exit, len(sessions(cli))) == (0, 8)


def test_stored_trials_are_judged_only_until_a_gate_has_failed(cli, fake):
    agent = rude_agent("A1")
    fake.judge = lambda seen: "No idea."
    assert run_judged(cli, *JUDGE, "-k", 2, criteria=[GATE], agent=agent).exit == 4
    fake.judge, unanswered = fair, len(fake.of("judge"))

    reply = run_judged(cli, *JUDGE, "-k", 2, "--fail-on-fail", "--fail-fast", criteria=[GATE], agent=agent)

    assert (reply.exit, reply.data["stopped_early"], len(fake.of("judge"))) == (6, True, unanswered + 1)
    judged = cli("judge", "r", *JUDGE)
    assert (judged.exit, judged.data["stopped_early"], len(sessions(cli))) == (6, False, 6)


def test_judging_a_stopped_run_leaves_it_stopped(cli, fake):
    run_judged(cli, "--fail-on-fail", "--fail-fast", criteria=[POLITE], agent=B_FAILS)
    judged = cli("judge", "r", *JUDGE)
    assert (judged.exit, judged.data["stopped_early"], len(fake.of("judge"))) == (6, True, 2)


def test_the_python_api_takes_the_keyword(cli):
    set_up_shop(cli, B_FAILS)
    results = evalctl.run(
        "shop", agent="agent.py", user="scripted", fail_on_fail=True, fail_fast=True, jobs=1
    )
    assert (results.outcome, results.stopped_early, len(sessions(cli))) == ("gate_failed", True, 2)
