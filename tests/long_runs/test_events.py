"""`--events FILE`."""

import os

import pytest
from jsonschema import validate

import evalctl
from tests.long_runs.held import events, outcomes
from tests.support import workspace
from tests.support.fake_models.server import serving
from tests.support.judged_shop import GATE, JUDGE, fair, run_judged
from tests.support.shop import good_agent, rash_agent, sessions, set_up_shop
from tests.workspace.runners.test_usage import spends

R = ("--run-id", "r", "--jobs", 1, "--no-html")
EVENTS = ("--events", "events.jsonl")
PASSES = [("cancel-a", 0, "passed"), ("cancel-b", 0, "passed"), ("shipped", 0, "passed")]


def test_each_trial_is_in_the_file_before_the_next_begins_and_fits_the_schema(cli):
    counting = 'open("seen", "a").write(str(len(open("logs/e.jsonl").readlines())))'
    cli(*set_up_shop(cli, rash_agent(counting)), *R, "--events", "logs/e.jsonl")
    schema = cli("schema", "events.jsonl").data["schemas"]["events.jsonl"]
    for event in (lines := events(cli, "logs/e.jsonl")):
        validate(event, schema)
    assert (cli.cwd / "seen").read_text() == "012"
    assert (lines[2]["run_id"], lines[2]["outcome"]) == ("r", "failed")
    assert "only-open" in " ".join(lines[2]["failed_checks"])


def test_a_resume_tells_what_is_new_or_was_missed_and_nothing_twice(cli):
    run = (*set_up_shop(cli, good_agent('if "B2" in message and not os.path.exists("up"): 1 / 0')), *R)
    offered = cli(*run, *EVENTS).commands[0]
    first, second, third = (cli.cwd / "events.jsonl").read_text().splitlines()
    cli.write("events.jsonl", f"\ufeff{first}\r\n{second}\n{third[:40]}")
    cli.write("up", "")
    cli.paste(offered)
    cli(*run, *EVENTS)
    cli.write(
        "events.jsonl", (cli.cwd / "events.jsonl").read_text("utf-8-sig").replace(f"{third[:40]}\n", "")
    )
    assert outcomes(cli) == [PASSES[0], ("cancel-b", 0, "skipped"), PASSES[2], ("cancel-b", 1, "passed")]


def test_another_run_of_the_same_id_is_told_too(cli):
    run = (*set_up_shop(cli), *R, *EVENTS)
    cli(*run)
    cli("jobs", "prune", "r", "--yes")
    evalctl.run("shop", agent="agent.py", user="scripted", run_id="r", jobs=1, no_html=True, events=EVENTS[1])
    assert outcomes(cli) == PASSES * 2


def test_a_write_that_fails_loses_no_trial_and_the_same_command_makes_it_up(cli):
    spoil = 'if "B2" in message: os.rename("events.jsonl", "kept"); os.mkdir("events.jsonl")'
    run = (*set_up_shop(cli, good_agent(spoil)), *R, *EVENTS)
    reply = cli(*run)
    assert (reply.exit, reply.warnings) == (0, ["W_EVENTS_FAILED"])
    (cli.cwd / "events.jsonl").rmdir()
    (cli.cwd / "kept").rename("events.jsonl")
    assert (cli(*run).warnings, outcomes(cli), len(sessions(cli))) == (["W_RUN_REUSED"], PASSES, 3)


@pytest.mark.parametrize("file", ["evals", "agent.py", "agent.py/events.jsonl", "pipe", "edited", "-"])
def test_a_file_that_cannot_take_lines_is_refused_before_any_trial(cli, file):
    run = set_up_shop(cli)
    os.mkfifo("pipe")
    cli.write("edited", '{"attempt":"first"}\n')
    assert cli(*run, "--events", file).error["flag"] == "--events"
    assert ((cli.cwd / "agent.py").read_text(), (cli.cwd / "evals/runs").exists()) == (good_agent(), False)


def test_a_judged_trial_is_told_once_with_its_verdict(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.judge = fair
        run_judged(cli, *JUDGE, *EVENTS, "--no-html", criteria=(GATE,))
    assert sorted(outcomes(cli)) == [PASSES[0], ("cancel-b", 0, "failed"), PASSES[2]]


def test_cost_is_told_by_trial_and_by_status_and_unknown_is_not_free(cli):
    workspace.write_suite(cli, workspace.case(spends(cost_usd=0.25)), workspace.case(id="b"))
    workspace.run(cli, "--jobs", 1, *EVENTS)
    assert [event["cost_usd"] for event in events(cli)] == [0.25, None]
    (cli.cwd / "evals/runs/r/manifest.json").unlink()
    assert (cli("status", "r").data["cost_usd"], "Cost: unknown" in cli("status", "r", "--text").stdout) == (
        None,
        True,
    )
    (cli.cwd / "evals/runs/r/cases/b/state.json").unlink()
    assert "Cost: $0.2500 in 1 model call." in cli("status", "r", "--text").stdout
