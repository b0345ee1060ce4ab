import re
import shutil

import pytest

from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop


@pytest.fixture
def replay(cli):
    """The command that a run offers for the one case that it failed."""
    return cli(*set_up_shop(cli, rash_agent()), "-k", 2, "--fail-under", 90, "--run-id", "v1").commands[1]


def test_a_replay_runs_the_failed_cases_with_the_same_k_and_none_of_the_gates(cli, replay):
    reply = cli.paste(replay)
    assert (reply.exit, reply.data["cases_replayed"], reply.data["replayed_from"]) == (0, 1, "v1")
    assert re.fullmatch(r"v1-replay-[0-9a-f]{12}", run_id := reply.data["run_id"])
    assert sorted(sessions(cli)[6:]) == [f"{run_id}/shipped#0", f"{run_id}/shipped#1"]
    assert cli.paste(f"{replay} --fail-on-fail").exit == 6


def test_repeating_a_replay_returns_it_and_force_rebuilds_it(cli, replay):
    first, again = cli.paste(replay).data, cli.paste(replay).data
    assert (again["run_id"], again["existing"], len(sessions(cli))) == (first["run_id"], True, 8)
    assert (cli.paste(f"{replay} --force").data["run_id"], len(sessions(cli))) == (first["run_id"], 10)


def test_a_forced_replay_never_repeats_a_session_id(cli, replay):
    cli.paste(f"{replay} --force")
    cli.paste(f"{replay} --force")
    assert (len(set(sessions(cli)[6:])), len(set(sessions(cli, spelled=str)[6:]))) == (2, 4)


def test_a_run_with_the_id_of_one_that_is_gone_never_repeats_a_session_id(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    for _ in range(2):
        cli(*set_up_shop(cli), "--run-id", "ci")
        shutil.rmtree("evals/runs")
    assert (len(set(sessions(cli))), len(set(sessions(cli, spelled=str)))) == (3, 6)


def test_a_fixed_agent_gets_a_replay_of_its_own(cli, replay):
    before = cli.paste(replay).data
    cli.write("agent.py", good_agent())
    after = cli.paste(replay).data
    assert (after["run_id"] != before["run_id"], after["run"]["ok"]) == (True, True)
    nothing = cli("replay", "--failed", after["run_id"])
    assert nothing.data == {"replayed_from": after["run_id"], "cases_replayed": 0}
    assert nothing.warnings == ["W_NOTHING_TO_REPLAY"]


def test_force_deletes_nothing_when_the_agent_cannot_start(cli, replay):
    cli.paste(f"{replay} --run-id again")
    cli.write("agent.py", "raise RuntimeError")
    assert cli.paste(f"{replay} --run-id again --force").exit == 3
    assert cli("report", "again").exit == 0


def test_a_replay_never_overwrites_its_source(cli, replay):
    assert cli.paste(f"{replay} --run-id v1 --force").error["code"] == "E_RUN_CONFLICT"
    assert cli("report", "v1").data["run"]["case_count"] == 3


def test_a_failed_case_that_left_the_suite_is_named(cli, replay):
    cli.write("evals/suites/shop/domain.yaml", SHOP.replace("id: shipped", "id: renamed"))
    reply = cli.paste(replay)
    assert reply.warnings == ["W_REPLAY_CASE_ABSENT", "W_NOTHING_TO_REPLAY"]
    assert reply.envelope["warnings"][0]["detail"]["cases"] == ["shipped"]


def test_a_suite_that_moved_is_named_by_its_flag(cli, replay):
    shutil.move("evals/suites/shop", "moved")
    assert cli.paste(replay).error["flag"] == "--suite"
    assert cli.paste(f"{replay} --suite moved").data["cases_replayed"] == 1
