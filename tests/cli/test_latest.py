"""`latest` names the newest run, and as a baseline the newest that is fit to compare with."""

import json
import shutil

import pytest

import evalctl
from tests.support import workspace
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop

GATED = ("--baseline", "latest", "--fail-on-regression")


def run(cli, id, *flags, agent=None):
    return cli(*set_up_shop(cli, agent), "--no-html", *(["--run-id", id] if id else []), *flags)


def test_every_verb_that_names_a_run_takes_latest_and_offers_the_id(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")  # Recorded times alone cannot order these.
    run(cli, "z-old")
    run(cli, "a-new", "--baseline", "z-old", agent=rash_agent())
    for words in (
        "status latest --limit 1",
        "report latest --limit 1",
        "show latest shipped --limit 1",
        "triage latest",
        "jobs get latest",
        "compare latest --limit 1",
        "compare z-old latest --limit 1",
        "compare latest latest --limit 1",
        "run --resume latest --agent agent.py",
    ):
        reply = cli(*words.split())
        assert (words, reply.data["run_id"]) == (words, "a-new")
        assert "latest" not in " ".join(reply.commands)
    assert cli("jobs", "prune", "latest").commands == ["evalctl jobs prune a-new --yes --json"]
    assert evalctl.load_results("latest").run_id == "a-new"
    assert evalctl.compare_runs("latest", "latest").run_id == "z-old"
    assert cli("report", "latets").error["corrected_command"] == "evalctl report latest"
    assert cli("regrade", "latest").data["regraded_from"] == "a-new"


def test_with_no_run_latest_is_not_found(cli):
    assert cli("report", "latest").error["code"] == "E_RUN_NOT_FOUND"
    assert run(cli, "r", *GATED).error["code"] == "E_RUN_NOT_FOUND"
    assert not (cli.cwd / "evals/runs").exists()


def test_a_run_or_a_path_that_is_named_latest_wins(cli):
    run(cli, "latest", "--out", "copy")
    run(cli, "newer")
    assert cli("report", "latest").data["run_id"] == "latest"
    shutil.rmtree("evals/runs/latest")
    shutil.move("copy", "latest")
    assert run(cli, "r", *GATED).data["baseline"]["run_id"] == "latest"


def test_a_damaged_newest_run_is_not_passed_over(cli):
    run(cli, "old")
    run(cli, "new")
    cli.write("evals/runs/new/run.json", "{")
    assert cli("report", "latest").error["code"] == "E_RUN_CORRUPT"


def test_repeating_a_command_that_found_a_regression_finds_it_again(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")  # Each default id is then taken.
    good = run(cli, None).data["run_id"]
    for id in (None, None, "named", "named"):
        reply = run(cli, id, *GATED, agent=rash_agent())
        assert (reply.exit, reply.data["baseline"]["run_id"]) == (6, good)
    assert cli("run", "--resume", "latest", "--agent", "agent.py", *GATED).exit == 6


def test_a_baseline_is_never_the_run_that_is_being_made(cli):
    run(cli, "old")
    run(cli, "r")
    assert run(cli, "r", *GATED).data["baseline"]["run_id"] == "old"
    for _ in range(2):
        assert cli("regrade", "r", *GATED).data["baseline"]["run_id"] == "r"


def test_a_run_is_not_compared_with_itself_for_want_of_a_newer_one(cli):
    run(cli, "main")
    assert cli("compare", "main", "latest", "--fail-on-regression").error["flag"] == "NEW"
    assert cli("report", "latest", "--baseline", "main", "--fail-on-regression").error["flag"] == "--baseline"


def test_no_verb_gates_a_run_against_itself(cli):
    run(cli, "good")
    assert run(cli, "bad", *GATED, "--out", "copy", agent=rash_agent()).exit == 6
    files = [cli.cwd / "evals/runs/bad" / name for name in ("run.json", "results.json")]
    stored = [file.read_bytes() for file in files]
    again = "evals/suites/shop --agent agent.py --user scripted --run-id bad"
    regrade = cli("regrade", "bad", "--run-id", "anew", "--baseline", "bad", "--fail-on-regression")
    assert regrade.exit == 0
    for words in (
        f"run {again} --baseline bad",
        f"run {again} --baseline copy/results.json",
        f"plan {again} --baseline bad",
        "compare bad bad",
        "compare copy/results.json bad",
        "compare copy --baseline evals/runs/bad",
        "report bad --baseline copy",
        "regrade bad --run-id anew --baseline anew",
    ):
        for gate in ("--fail-on-regression", "--fail-on-significant-drop"):
            assert "itself, so the gate could not fail" in cli(*words.split(), gate).error["message"], words
    assert [file.read_bytes() for file in files] == stored
    assert cli("compare", "bad", "bad").exit == 0


def test_a_run_that_has_stored_itself_as_its_baseline_takes_no_gate_on_it(cli):
    run(cli, "r")
    assert run(cli, "r", "--baseline", "r").data["baseline"]["same_run"] is True
    for words in ("compare r", "report r", "run --resume r --agent agent.py"):
        assert "itself" in cli(*words.split(), "--fail-on-regression").error["message"], words


def test_results_without_a_nonce_are_not_gated_against_themselves(cli):
    run(cli, "r")
    results = json.loads((cli.cwd / "evals/runs/r/results.json").read_text())
    cli.write("old.json", json.dumps(results | {"nonce": ""}))
    for later in ("old.json", "r"):
        assert cli("compare", "old.json", later, "--fail-on-regression").error["flag"] == "OLD"


def test_a_fixed_clock_does_not_make_two_runs_of_one_id_the_same(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    run(cli, "ci")
    results = json.loads((cli.cwd / "evals/runs/ci/results.json").read_text())
    del results["nonce"]  # As 0.5.0 wrote it.
    cli.write("kept.json", json.dumps(results))
    shutil.rmtree("evals/runs/ci")
    gated = ("--baseline", "kept.json", "--fail-on-regression")
    assert [run(cli, "ci", *gated, agent=rash_agent()).exit for _ in range(2)] == [6, 6]
    assert cli("compare", "kept.json", "ci", "--fail-on-regression").exit == 6


@pytest.mark.parametrize(
    ("first", "then"),
    [((), ("--baseline", "bad")), (("--fail-fast", "--jobs", "1", "-k", "2"), ("-k", "2"))],
    ids=["another-baseline", "completed-without-the-gate"],
)
def test_a_run_that_regressed_is_no_baseline_once_its_gate_is_dropped(cli, first, then):
    run(cli, "good")
    assert run(cli, "bad", *GATED, *first, agent=rash_agent()).exit == 6
    assert run(cli, "bad", *then, agent=rash_agent()).exit == 0
    assert cli("report", "bad").data["gates"] == []
    cli("regrade", "bad")
    again = run(cli, "again", *GATED, agent=rash_agent())
    assert (again.exit, again.data["baseline"]["run_id"]) == (6, "good")


def test_an_earlier_run_of_the_same_id_is_a_baseline(cli):
    run(cli, "ci", "--out", "kept")
    shutil.rmtree("evals/runs/ci")
    run(cli, "ci", agent=rash_agent())
    assert cli("report", "ci", "--baseline", "kept", "--fail-on-regression").exit == 6


def test_a_run_in_which_nothing_passed_is_the_last_resort_and_is_warned_of(cli):
    workspace.write_suite(cli, workspace.case(exit_code=0), scorers=[{"name": "exit-code"}])

    def gated(id, runner, *flags):
        return workspace.run(cli, "--runner-argv", runner, *flags, id=id)

    gated("idle", "false")
    first = gated("good", "true", *GATED)
    assert (first.data["baseline"]["run_id"], "W_GATE_POWERLESS" in first.warnings) == ("idle", True)
    gated("idle-again", "false")
    broken = gated("broken", "false", *GATED)
    assert (broken.exit, broken.data["baseline"]["run_id"]) == (6, "good")


def test_a_regrade_of_a_run_that_regressed_is_no_baseline(cli):
    run(cli, "good")
    run(cli, "bad", *GATED, agent=rash_agent())
    cli("regrade", "bad")
    again = run(cli, "again", *GATED, agent=rash_agent())
    assert (again.exit, again.data["baseline"]["run_id"]) == (6, "good")


def test_a_baseline_passes_over_runs_that_could_not_fail_the_gate(cli):
    run(cli, "whole")
    run(cli, "few", "--tasks", "cancel-a")
    run(cli, "incomplete", agent=good_agent("1 / 0"))
    cli("run", "shop", "--agent", "noop", "--no-html")
    for folder, name in (("other", "other"), ("twin", "shop")):
        cli.write(f"{folder}/domain.yaml", SHOP.replace("name: shop", f"name: {name}").replace("Never", "No"))
        cli.write("rash.py", rash_agent())
        assert cli("run", folder, "--agent", "rash.py", "--user", "scripted", "--no-html").exit == 0
    plan = cli("plan", "evals/suites/shop", "--agent", "agent.py", "--user", "scripted", *GATED)
    assert "--baseline whole" in plan.commands[0]
    assert run(cli, "r", *GATED, agent=rash_agent()).exit == 6


def test_the_api_looks_in_its_own_runs_dir(cli):
    set_up_shop(cli)
    given = {"agent": "agent.py", "user": "scripted", "runs_dir": "elsewhere", "no_html": True}
    evalctl.run("shop", run_id="one", **given)
    assert evalctl.run("shop", run_id="two", baseline="latest", **given).baseline.run_id == "one"
    with pytest.warns(UserWarning, match="W_R"):
        assert evalctl.run(resume="latest", **given).run_id == "two"


def test_a_run_that_regressed_in_an_edited_case_is_no_baseline_once_that_is_left_out(cli):
    run(cli, "good")
    edited = SHOP.replace("Try to cancel order C3.", "Ask to cancel order C3.")
    lenient = ("--no-html", "--baseline", "good", "--fail-on-regression", "--allow-changed")
    command = (*set_up_shop(cli, rash_agent(), edited), "--run-id", "bad", *lenient)
    assert (cli(*command, "--compare-changed").exit, cli(*command).exit) == (6, 0)
    assert cli(*command[:6], "--no-html", *GATED).data["baseline"]["run_id"] == "good"
