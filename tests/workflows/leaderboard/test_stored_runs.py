import signal

import pytest

from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import Reservation
from tests.support.cli import tree, wait_until
from tests.support.shop import good_agent, rash_agent, sessions
from tests.workflows.leaderboard.boards import GOOD, OUT, RASH, board, list_models, order, rows, set_up

NEW = {"label": "new", "agent": "good.py"}


def test_a_finished_row_is_reused_and_only_a_new_one_is_run(cli):
    set_up(cli, GOOD)
    board(cli)
    list_models(cli, GOOD, RASH)
    reply = board(cli)
    assert [session.partition("/")[0] for session in sessions(cli)] == (
        ["board-shop-good"] * 3 + ["board-shop-rash"] * 3
    )
    assert (reply.warnings, rows(reply)["good"]["existing"]) == (["W_RUN_REUSED"], True)
    assert cli("report", "board-shop-rash").data["scores"]["verdicts"]["failed"] == 1


def test_the_offered_command_attempts_just_what_was_skipped(cli):
    set_up(cli, GOOD, RASH)
    cli.write("good.py", good_agent("if 'B2' in message and not os.path.exists('up'): raise OSError"))
    first = board(cli, "--no-resume")
    cli.write("up", "")
    second = cli.paste(first.commands[0])
    assert (first.exit, second.exit, sessions(cli)[6:]) == (4, 0, ["board-shop-good/cancel-b#0.1"])
    assert rows(second)["good"]["scores"]["retried_trials"] == 1


def test_every_conflict_is_named_before_any_row_is_run(cli):
    set_up(cli, GOOD, RASH)
    board(cli)
    cli.write("good.py", good_agent("'edited'"))
    cli.write("rash.py", rash_agent("'edited'"))
    list_models(cli, NEW, GOOD, RASH)
    before = tree(cli.cwd)
    reply = board(cli)
    assert (reply.exit, reply.error["code"], tree(cli.cwd)) == (5, "E_RUN_CONFLICT", before)
    assert all(
        f'"board-shop-{name}" came from other inputs' in reply.error["message"] for name in ("good", "rash")
    )
    plan = board(cli, "--dry-run")
    assert [row["mode"] for row in plan.data["rows"]] == ["existing_completed", "fresh", "blocked", "blocked"]
    assert plan.warnings == ["W_PLAN_BLOCKED"] * 2


def test_no_resume_runs_every_row_again_and_keeps_the_old_runs(cli):
    set_up(cli, RASH)
    board(cli)
    cli.write("rash.py", good_agent())
    for _ in range(2):
        reply = board(cli, "--no-resume")
    assert (rows(reply)["rash"]["scores"]["pass_hat_1"], reply.warnings) == (1, ["W_RUNS_SET_ASIDE"])
    assert len(sessions(cli)) == 9
    kept = [cli("report", f"board-shop-rash.old{n}").data["scores"]["verdicts"]["passed"] for n in (1, 2)]
    assert kept == [2, 3]


def test_other_cases_under_new_labels_do_not_trip_over_the_free_row(cli):
    set_up(cli, GOOD)
    board(cli, "--tasks", "shipped")
    list_models(cli, NEW)
    assert board(cli, "--tag", "cancel").data["case_count"] == 2


def test_labels_that_look_alike_as_file_names_get_runs_of_their_own(cli):
    set_up(
        cli, *({"label": label, "agent": "good.py"} for label in ("a b", "a-b", "模型", "模", "do-nothing"))
    )
    found = board(cli, "--tasks", "shipped").data["rows"]
    assert len({row["run_id"] for row in found}) == len({row["report"] for row in found}) == 6


def test_a_row_that_another_process_holds_stops_the_board(cli):
    set_up(cli, GOOD)
    board(cli)
    run = RunDir(cli.cwd / "evals/runs/board-shop-good")
    run.manifest.unlink()
    list_models(cli, RASH, GOOD)
    with Reservation(run, run.id, 60):
        codes = [board(cli, *flags).error["code"] for flags in ((), ("--no-resume",))]
    assert (codes, len(sessions(cli))) == (["E_RUN_BUSY"] * 2, 3)


@pytest.mark.slow
def test_an_interrupted_board_offers_to_go_on_and_not_to_start_over(cli):
    set_up(cli, GOOD, RASH)
    cli.write("rash.py", rash_agent("if not os.path.exists('up'): time.sleep(100)"))
    child = cli.spawn("leaderboard", "shop", "-m", "models.yaml", "--jobs", 1, "--no-resume")
    wait_until(lambda: len(sessions(cli)) == 4)
    child.send_signal(signal.SIGTERM)
    stopped = cli.finish(child)
    cli.write("up", "")
    resumed = cli.paste(stopped.error["resume_command"])
    assert (stopped.exit, resumed.exit, len(sessions(cli))) == (143, 0, 7)


def test_a_row_that_cannot_start_does_not_stop_the_others(cli):
    set_up(cli, {"label": "gone", "agent": "gone.py"}, {"label": "broken", "agent": "broken.py"}, GOOD)
    cli.write("broken.py", "import no_such_package")
    reply = board(cli)
    assert (reply.exit, reply.data["outcome"]) == (4, "incomplete")
    assert order(reply) == [(1, "good"), (None, "do nothing"), (None, "gone"), (None, "broken")]
    broken = rows(reply)["broken"]
    assert (broken["state"], broken["setback"]["code"], broken["report"]) == (
        "failed",
        "E_AGENT_UNAVAILABLE",
        None,
    )


def test_a_board_on_which_every_agent_fails_is_an_error_and_leaves_the_last_board_alone(cli):
    set_up(cli, GOOD)
    board(cli)
    before = tree(cli.cwd / OUT)
    cli.write("crashy.py", good_agent("raise OSError('no disk')"))
    list_models(cli, {"label": "gone", "agent": "gone.py"}, {"label": "crashy", "agent": "crashy.py"})
    reply = board(cli)
    assert (reply.exit, reply.error["code"], tree(cli.cwd / OUT)) == (3, "E_AGENT_UNAVAILABLE", before)
    assert "gone: " in reply.error["message"] and "crashy: The agent raised OSError" in reply.error["message"]
    assert board(cli, "--exit-style", "grep").exit == 2
