"""`wait` gives what the verb gave, and never what has ceased to be true."""

import json
import shutil
from datetime import UTC, datetime

import pytest

import evalctl
from tests.long_runs.held import told
from tests.package.stored_runs import STORED
from tests.probing import library
from tests.support import workspace
from tests.support.cli import tree
from tests.support.fake_models.server import serving
from tests.support.judged_shop import fair, run_judged
from tests.support.shop import good_agent, rash_agent, set_up_shop
from tests.workflows.leaderboard import boards

R = ("--run-id", "r", "--no-html")
DOWN = 'if "B2" in message and not os.path.exists("up"): 1 / 0'


def test_a_failed_gate_is_given_again_in_every_style(cli):
    run = (*set_up_shop(cli, rash_agent()), *R, "--fail-on-fail")
    ran = cli(*run, "--text")
    assert vars(cli("wait", "r", "--text")) | {"argv": ran.argv} == vars(ran)
    assert (ran.exit, cli("wait", "r", "--exit-style", "grep").exit) == (6, 1)
    assert cli("wait", "r", "--fields", "outcome,k").data == {"outcome": "gate_failed", "k": 1}
    replayed = cli("replay", "--failed", "r", *run[2:6], "--no-html")
    assert told(cli("wait", "latest")) == told(replayed)


def test_a_failure_midway_stands_until_the_command_is_repeated(cli):
    run = (*set_up_shop(cli, good_agent('open("out", "w").close()')), *R, "--out", "out")
    failed = cli(*run)
    assert (failed.error["code"], told(cli("wait", "r"))) == ("E_STORAGE_FAILED", told(failed))
    assert cli("wait", "r", "--exit-style", "grep").exit == 2
    (cli.cwd / "out").unlink()
    assert (cli(*run).exit, cli("wait", "r").exit) == (0, 0)


def test_an_incomplete_run_is_no_error_and_a_resume_by_the_api_outdates_its_answer(cli):
    incomplete = cli(*set_up_shop(cli, good_agent(DOWN)), *R)
    assert (incomplete.exit, told(cli("wait", "r", "--timeout", 0))) == (4, told(incomplete))
    cli.write("up", "")
    evalctl.run(resume="r", agent="agent.py", no_html=True)
    assert (cli("wait", "r").exit, cli("wait", "r").data["outcome"]) == (0, "complete")


def test_a_judge_outdates_the_answer(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.judge = fair
        before = run_judged(cli, "--no-html")
        judged = cli("judge", "r", "-m", "claude", "--no-html")
    waited = cli("wait", "r")
    assert before.data["judged"] != waited.data["judged"] == judged.data["judged"]


def test_a_copied_run_offers_no_command_that_came_with_it(cli):
    cli(*set_up_shop(cli), *R)
    copy = shutil.copytree("evals/runs/r", "theirs/r")
    cli.write(
        f"{copy}/.answer.json", (cli.cwd / copy / ".answer.json").read_text().replace("evalctl ", "rm ")
    )
    assert cli("wait", "--run-dir", copy).commands == ["evalctl report ./theirs/r --format json"]


@pytest.mark.parametrize("id", ["domain", "workspace"])
def test_a_released_run_is_answered_from_its_results_and_left_alone(cli, id):
    stored = shutil.copytree(STORED / "1" / id, cli.cwd / "evals/runs" / id)
    before, results = tree(stored), cli.read_json(stored / "results.json")
    waited = cli("wait", id)
    assert (waited.exit, waited.data["report_hash"]) == (4, results["report_hash"])
    assert (cli("cancel", id).data["cancelled"], tree(stored)) == (False, before)
    (stored / "manifest.json").unlink()
    assert cli("wait", id).error["resume_command"].startswith(f"evalctl run --resume {id}")


def test_a_probes_findings_are_given_with_its_page_and_rebuilt_without_it(cli):
    probe = (*library.set_up(cli, "repeats-a-lost-write"), "--tasks", "reminder", "--vary", "faults", *R)
    found = cli(*probe, "--limit", 1)
    assert (found.exit, told(cli("wait", "r"))) == (6, told(found))
    text = cli("wait", "r", "--text").stdout
    (cli.cwd / "evals/runs/r/.answer.json").unlink()
    assert (cli("wait", "r").data, cli("wait", "r", "--text").stdout) == (found.data, text)


def test_a_board_with_gates_exits_6_until_one_of_its_rows_changes(cli):
    boards.set_up(cli, boards.GOOD, boards.RASH)
    gated = boards.board(cli, "--fail-under", 90)
    id, rows = gated.data["run_id"], boards.rows(gated)
    assert (gated.exit, told(cli("wait", id))) == (6, told(gated))
    assert gated.stderr.splitlines()[-1].startswith("eval failure: rash: fail_under")
    assert [[gate["ok"] for gate in rows[label].get("gates", ())] for label in rows] == [[True], [False], []]
    cli("regrade", "board-shop-good", "--run-id", "incumbent")
    assert boards.board(cli, "--baseline", "incumbent", "--fail-on-regression").exit == 6
    assert boards.board(cli, "--baseline", "latest").error["flag"] == "--baseline"
    assert (boards.board(cli).exit, cli("wait", id).exit) == (0, 0)
    shutil.rmtree("evals/runs/board-shop-rash")
    outdated = cli("wait", id)
    assert (outdated.error["code"], cli.paste(outdated.error["resume_command"]).exit) == ("E_RUN_STOPPED", 0)


def held_elsewhere(cli, **fields):
    beat = datetime.now(UTC).isoformat()
    holder = {"pid": 1, "host": "elsewhere", "heartbeat_ts": beat, "ttl_seconds": 3600, "os_lock": True}
    cli.write("evals/runs/r/.reservation.json", json.dumps(holder | fields))


def test_a_holder_elsewhere_is_only_asked_and_its_request_stops_no_later_one(cli):
    run = (*set_up_shop(cli, good_agent(f"time.sleep(0.1)\n        {DOWN}")), *R)
    cli(*run)
    held_elsewhere(cli)
    assert cli("cancel", "r").error["code"] == "E_RUN_BUSY"
    held_elsewhere(cli, cancel_token="theirs")
    assert cli("cancel", "r", "--timeout", 0).error["code"] == "E_STILL_RUNNING"
    assert cli("wait", "r", "--timeout", 0).error["code"] == "E_STILL_RUNNING"
    held_elsewhere(cli, cancel_token="theirs", ttl_seconds=0)
    assert cli("wait", "r").data["outcome"] == "incomplete"
    cli.write("up", "")
    assert cli(*run).exit == 0


def test_cancel_offers_the_stopped_commands_resume_with_a_rationale_that_fits(cli):
    workspace.write_suite(cli, workspace.case(f"touch {cli.cwd}/out"))
    stopped = workspace.run(cli, "--out", "out")
    (offer,) = cli("cancel", "r").envelope["commands"]
    assert (offer["command"], workspace.ACK in offer["command"]) == (stopped.error["resume_command"], True)
    assert offer["rationale"] == "Attempt just the trials that were skipped or never finished."
