import json
import os

import pytest

from tests.support.cli import ACK, tree
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

DOMAIN = "evals/suites/shop/domain.yaml"
STRICTER = SHOP.replace("    soft: true\n", "")


def verdicts(cli, run):
    return {case["id"]: case["verdict"] for case in cli("report", run).data["cases"]}


@pytest.fixture
def source(cli):
    cli(*set_up_shop(cli, rash_agent('self.session.record_usage("m", 10)')), "-k", 2, "--run-id", "r")
    return cli.cwd / "evals/runs/r"


def test_new_rules_give_what_a_new_run_would_with_no_agent_called_and_the_source_untouched(cli, source):
    cli.write(DOMAIN, STRICTER)
    before, reply = tree(source), cli("regrade", "r", "-o", "out", "--fail-under", 50)
    assert (reply.exit, reply.data["regraded_from"], len(sessions(cli)), tree(source)) == (6, "r", 6, before)
    assert set(verdicts(cli, reply.data["run_id"]).values()) == {"failed"}
    assert reply.data["usage"] == cli("report", "r").data["usage"]
    fresh = cli("run", "shop", "-a", "agent.py", "-u", "scripted", "-k", 2).data["report_hash"]
    assert cli.read_json("out/results.json")["report_hash"] == fresh


def test_repeating_it_returns_the_same_run_and_other_rules_get_another(cli, source):
    first, again = cli("regrade", "r"), cli("regrade", "r", "--fail-on-fail")
    assert first.data["report_hash"] == cli("report", "r").data["report_hash"]
    assert (again.exit, again.data["run_id"], again.data["existing"]) == (6, first.data["run_id"], True)
    cli.write(DOMAIN, STRICTER)
    assert cli("regrade", "r").data["run_id"] != first.data["run_id"]
    assert [cli("regrade", "r", "--run-id", id).exit for id in ("r", first.data["run_id"])] == [5, 5]


@pytest.mark.parametrize(
    ("old", "new", "cases", "reason"),
    [
        ("Never cancel", "Always cancel", ["cancel-a", "cancel-b", "shipped"], "policy"),
        ("Cancel an order.", "Cancels.", ["cancel-a", "cancel-b", "shipped"], "tools'"),
        ("Please cancel B2", "Kindly cancel B2", ["cancel-b"], "caller's"),
        ("id: shipped\n", "id: shipped\n    given: {context: VIP}\n", ["shipped"], "context"),
        ("{id: A1, status: open}", "{id: A1, status: open, rush: true}", ["cancel-a"], "now answers"),
        (
            "Cancel an order.\n",
            "Cancel an order.\n    ends_conversation: true\n",
            ["cancel-a", "cancel-b", "shipped"],
            "now ends",
        ),
    ],
)
def test_it_refuses_naming_each_case_and_the_reason_and_writes_nothing(cli, source, old, new, cases, reason):
    cli.write(DOMAIN, SHOP.replace(old, new))
    before, error = tree(cli.cwd), cli("regrade", "r").error
    assert (error["code"], [problem["path"] for problem in error["problems"]]) == ("E_RUN_CONFLICT", cases)
    assert (cases[0] in error["message"], reason in error["message"], tree(cli.cwd)) == (True, True, before)


def test_an_edit_that_alters_no_answer_or_lies_outside_the_selection_is_no_obstacle(cli, source):
    cli.write(
        DOMAIN,
        SHOP.replace("rows:\n", "rows:\n        - {id: Z9, status: open}\n").replace("cancel B2", "drop B2"),
    )
    assert cli("regrade", "r", "--tasks", "cancel-a,shipped").data["run"]["case_count"] == 2


def test_a_transcript_that_was_edited_is_not_graded(cli, source):
    transcript = cli.read_json("evals/runs/r/cases/shipped/transcript.json")
    cli.write("evals/runs/r/cases/shipped/transcript.json", json.dumps(transcript | {"events": []}))
    assert "edited" in cli("regrade", "r").error["message"]


def test_a_skipped_trial_stays_skipped_and_a_retry_stays_counted(cli):
    run = (
        *set_up_shop(cli, good_agent('if "B2" in message and not os.path.exists("up"): 1 / 0')),
        "--run-id",
        "r",
    )
    cli(*run)
    partial = cli("regrade", "r")
    assert (partial.exit, cli("regrade", "r").exit, len(sessions(cli))) == (4, 4, 3)
    cli.write("up", "")
    assert (cli.paste(partial.commands[0]).exit, len(sessions(cli))) == (0, 4)
    cli(*run)
    whole = cli("regrade", "r").data
    assert (whole["run_id"] != partial.data["run_id"], whole["scores"]["retried_trials"]) == (True, 1)


def test_the_sources_baseline_comes_along(cli, source):
    cli(*set_up_shop(cli, good_agent()), "--run-id", "fixed", "--baseline", "r")
    assert cli("regrade", "fixed", "--fail-on-regression").data["baseline"]["counts"]["fixed"] == 1


def test_a_stored_id_cannot_send_a_new_run_elsewhere(cli, source):
    cli.write(
        "evals/runs/r/run.json", json.dumps(cli.read_json("evals/runs/r/run.json") | {"run_id": "../../out"})
    )
    made = [cli("regrade", "r"), cli("replay", "--failed", "r", ACK)]
    assert [os.path.dirname(reply.data["run_dir"]) for reply in made] == ["evals/runs"] * 2  # noqa: PTH120


def workspace_suite(cli, expect, scorers=()):
    runner = {"command": f"echo ran >> {cli.cwd}/ran.log; echo 41 > answer; echo done", "shell": True}
    cli.write(
        "ws/suite.json",
        json.dumps(
            {"runner": runner | {"env_allowlist": ["PATH"]}, "scorers": [{"name": "contains"}, *scorers]}
        ),
    )
    cli.write(
        "ws/cases.jsonl",
        json.dumps({"id": "one", "task": "Answer.", "workspace": "fixture", "expect": expect}),
    )
    cli.write("ws/fixture/README", "Write the answer.")


def test_a_workspace_run_is_regraded_without_its_runner_and_needs_consent_only_for_scorer_code(cli):
    workspace_suite(cli, {"text_contains": ["finished"]})
    assert not cli("run", "ws", "--run-id", "r", ACK).data["run"]["ok"]
    workspace_suite(cli, {"text_contains": ["done"]})
    mended = cli("regrade", "r").data
    assert (mended["run"]["ok"], verdicts(cli, mended["run_id"])) == (True, {"one": "passed"})
    for wanted, ok in ((41, True), (42, False)):
        workspace_suite(
            cli, {"text_contains": ["done"]}, [{"name": "tests", "argv": ["grep", str(wanted), "answer"]}]
        )
        assert (cli("regrade", "r").exit, cli("regrade", "r", ACK).data["run"]["ok"]) == (2, ok)
    assert (cli.cwd / "ran.log").read_text() == "ran\n"
    cli.write("ws/fixture/README", "Another task.")
    assert "fixture" in cli("regrade", "r", ACK).error["message"]
