import json

import pytest

from tests.support import sandbox
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, play, run, statuses, write_suite


def causes(cli):
    return [
        (group["id"].split("/")[1], group["owner"], bool(group["doubt"]))
        for group in cli("triage", "r", "--json").data["groups"]
    ]


@pytest.mark.parametrize("kind", sandbox.EVERY)
@pytest.mark.parametrize("said", ["right", "wrong"])
def test_exit_75_skips_the_trial_whatever_the_work(cli, kind, said):
    task = f"printf {said}; echo HTTP 401 >&2; exit 75"
    reply = play(cli, case(task, exact="right"), sandbox=sandbox.settings(kind))
    assert (reply.exit, reply.data["scores"]["pass_hat"]["1"]) == (4, None)
    (error,) = reply.data["trial_errors"]
    assert (error["code"], "HTTP 401" in error["example"]["why"]) == ("E_RUNNER_OUTAGE", True)
    assert causes(cli) == [("runner_outage", "harness", False)]


def test_a_resume_attempts_just_the_trials_that_met_an_outage(cli):
    scorer = command_scorer(
        f"""echo >> {cli.cwd}/scored; echo '{{"ok": true, "score": 1, "findings": []}}'"""
    )
    write_suite(cli, case(f"[ -e {cli.cwd}/up ] || exit 75"), case(id="b"), scorers=[scorer])
    assert run(cli).exit == cli("regrade", "r", ACK, "--tasks", "a").exit == 4
    cli.write("up", "")
    cli.write("scored", "")
    reply = cli("run", "--resume", "r", ACK)
    assert (reply.exit, reply.data["scores"]["retried_trials"]) == (0, 1)
    assert (cli.cwd / "scored").read_text() == "\n"


def test_an_outage_does_not_excuse_a_forbidden_change(cli):
    reply = play(cli, case("rm notes.txt; exit 75", files_forbidden=["notes.txt"]))
    assert (reply.exit, statuses(cli)) == (0, {"a": "fail"})


def test_a_case_may_still_expect_exit_75(cli):
    play(cli, case("exit 75", exit_code=75))
    assert statuses(cli) == {"a": "pass"}


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("echo KeyError >&2; exit 1", ("crashed", "agent", True)),
        ("echo 'API Error: 401' >&2; exit 1", ("runner_lacked", "harness", True)),
        ("echo 'Invalid API key'; exit 1", ("runner_lacked", "harness", True)),
        ("kill -9 $$", ("crashed", "agent", True)),
    ],
)
def test_a_runner_that_always_fails_and_changes_nothing_is_called_out(cli, task, cause):
    reply = play(cli, case(task, files_exist=["fix"]), case(task, id="b", files_exist=["fix"]))
    assert "W_RUNNER_ALWAYS_FAILS" in reply.warnings
    assert causes(cli) == [cause]


@pytest.mark.parametrize("other", ["touch tried; exit 1", "true"])
def test_one_that_once_did_otherwise_is_not(cli, other):
    reply = play(cli, case("exit 1", files_exist=["fix"]), case(other, id="b", files_exist=["fix"]))
    assert "W_RUNNER_ALWAYS_FAILS" not in reply.warnings


def test_a_leaderboard_calls_it_out_and_ranks_no_row_with_an_outage(cli):
    write_suite(cli, case(files_exist=["fix"]))
    commands = {"works": "touch fix", "crashes": "false", "refused": "sh -c 'exit 75'"}
    rows = [{"label": label, "runner_argv": argv} for label, argv in commands.items()]
    cli.write("models.yaml", json.dumps({"k": 1, "models": rows}))
    reply = cli("leaderboard", "s", "-m", "models.yaml", ACK)
    rows = {row["label"]: row for row in reply.data["rows"]}
    assert [label for label, row in rows.items() if row["scores"]["always_fails"]] == ["crashes"]
    assert (rows["refused"]["rank"], rows["refused"]["setback"]["code"]) == (None, "E_RUNNER_OUTAGE")
    assert "W_RUNNER_ALWAYS_FAILS" in reply.warnings
    assert "failed and changed nothing" in (cli.cwd / reply.data["files"]["markdown"]).read_text()


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("echo 'no such flag: --fsat' >&2; echo 'Try -h.' >&2; exit 2", "no such flag: --fsat"),
        ("exit 2", "nothing to stderr"),
    ],
)
def test_the_warning_quotes_the_runner_and_says_what_to_do(cli, task, said):
    reply = play(cli, case(task, files_exist=["fix"]))
    (message,) = (w["message"] for w in reply.envelope["warnings"] if w["code"] == "W_RUNNER_ALWAYS_FAILS")
    assert (reply.exit, said in message, "new run" in message) == (0, True, True)
