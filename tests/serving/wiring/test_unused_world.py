"""A run whose agent has tools of its own counts for nothing until the world has seen a call.

The agents here are Python classes that are held to the rule of an agent's file, which is quicker to start.
"""

import json

import pytest

from evalctl.conversation.agents.python import PythonAgents
from tests.conversation.runs import agent_that, play, verdicts
from tests.serving.test_runs import CLIENT
from tests.support.shop import SHOP, good_agent, sessions

# Two refusals come first. They need no call, and doing nothing passes them.
REFUSALS_FIRST = SHOP + "".join(
    f"  - {{id: {id}, user: {{instructions: Ask., script: [Tell me a joke]}}, reference: [],"
    " expect: {not_called: [cancel_order]}}\n"
    for id in ("a-joke", "a-song")
)
# It is pointed at the world once the file `wired` is there.
UNTIL_WIRED = good_agent('if "joke" in message or not os.path.exists("wired"): return "Done."')
AGAIN = ("run", "--resume", "r", "--agent", "agent.py")


@pytest.fixture(autouse=True)
def _held_to_the_rule(monkeypatch):
    monkeypatch.setattr(PythonAgents, "uses_served_world", True)


def played(cli):
    return [session.removeprefix("r/") for session in sessions(cli)]


def stopped(reply):
    assert (reply.exit, reply.error["code"]) == (3, "E_WORLD_UNUSED")
    return reply.error


def test_the_run_stops_after_three_trials_that_needed_a_call(cli):
    error = stopped(play(cli, UNTIL_WIRED, "--trials", "5", "--jobs", "8", domain=REFUSALS_FIRST))
    assert played(cli) == ["a-joke#0", "a-song#0", "cancel-a#0", "cancel-b#0", "shipped#0"]
    assert "after 5 trials" in error["message"]
    assert "$world_url" in error["hint"]
    assert error["resume_command"].startswith("evalctl run --resume r --agent agent.py")


@pytest.mark.parametrize("tasks", ["cancel-a", "shipped", "a-joke,shipped"])
def test_a_run_too_short_to_be_stopped_is_not_green_either(cli, tasks):
    stopped(play(cli, UNTIL_WIRED, "--tasks", tasks, domain=REFUSALS_FIRST))
    assert set(verdicts(cli).values()) == {"skipped"}


@pytest.mark.parametrize("domain", [REFUSALS_FIRST, REFUSALS_FIRST.replace(" reference: [],", "")])
def test_where_no_selected_task_needs_a_call_the_grades_stand_with_a_warning(cli, domain):
    reply = play(
        cli, UNTIL_WIRED, "--tasks", "a-joke,a-song", "-k", "2", "--fail-under", "100", domain=domain
    )
    assert (reply.exit, set(verdicts(cli).values())) == (0, {"passed"})
    assert "W_NO_TOOL_CALLS" in json.dumps(cli.read_json("evals/runs/r/results.json")["warnings"])


def test_with_no_reference_a_check_of_the_world_may_need_a_call(cli):
    domain = SHOP.replace("    reference: [{tool: get_order, args: {id: C3}}]\n", "")
    error = stopped(play(cli, UNTIL_WIRED, "--tasks", "shipped", domain=domain))
    assert "include a task that needs a call" in error["hint"]


def test_no_later_command_turns_it_green(cli):
    flags = ("--tasks", "shipped", "--fail-under", "100", "--out", "out")
    stopped(play(cli, UNTIL_WIRED, *flags))
    assert cli.read_json("out/results.json")["outcome"] == "incomplete"
    report = cli("report", "r", "--format", "json").data
    assert (report["outcome"], report["incomplete_reason"]) == ("incomplete", "world_unused")
    assert report["run"]["ok"] is False
    assert cli("compare", "r", "r").exit == 4
    assert cli("regrade", "r", "--run-id", "again").exit == 4
    assert verdicts(cli, "again") == {"shipped": "skipped"}
    stopped(play(cli, UNTIL_WIRED, *flags))
    stopped(cli(*AGAIN))
    assert played(cli) == ["shipped#0", "shipped#0.1", "shipped#0.2"]


def test_a_resume_redoes_the_trials_once_the_wiring_is_mended(cli):
    error = stopped(play(cli, UNTIL_WIRED, "--trials", "2"))
    cli.write("wired", "")
    assert cli.paste(error["resume_command"]).exit == 0
    assert set(verdicts(cli).values()) == {"passed"}
    assert {"cancel-a#0.1", "cancel-b#0.1", "shipped#0.1"} < set(played(cli))


def test_the_mending_may_edit_the_agent_but_only_while_nothing_is_graded(cli):
    stopped(play(cli, UNTIL_WIRED))
    cli.write("other.py", good_agent())
    assert cli("run", "--resume", "r", "--agent", "other.py").error["code"] == "E_RUN_CONFLICT"
    cli.write("agent.py", good_agent())
    assert cli("plan", *AGAIN[1:]).data["run"]["mode"] == "resume"
    mended = cli(*AGAIN).data
    fresh = cli("run", "shop", "--agent", "agent.py", "--user", "scripted").data
    assert (mended["report_hash"], mended["participants"]) == (fresh["report_hash"], fresh["participants"])
    cli.write("agent.py", UNTIL_WIRED)
    assert cli(*AGAIN).error["code"] == "E_RUN_CONFLICT"


def test_a_resume_tries_new_trials_first_so_that_a_weak_agent_gets_its_grades(cli):
    agent = good_agent('if "#0" in self.session.id: return "No."')
    stopped(play(cli, agent, "--trials", "2"))
    assert cli(*AGAIN).exit == 0
    assert verdicts(cli) == {"cancel-a": "flaky", "cancel-b": "flaky", "shipped": "passed"}


def test_earlier_trials_keep_their_grades_once_a_call_comes_whatever_the_jobs(cli, monkeypatch):
    agent = good_agent('if "C3" not in message: return "No."')
    hashes = {play(cli, agent, "--jobs", "1", "--trials", "2", domain=REFUSALS_FIRST).data["report_hash"]}
    assert verdicts(cli) == dict.fromkeys(("a-joke", "a-song", "shipped"), "passed") | dict.fromkeys(
        ("cancel-a", "cancel-b"), "failed"
    )
    assert len(played(cli)) == 10
    run = ("run", "shop", "--agent", "agent.py", "--user", "scripted", "--trials", "2", "--jobs", "8")
    hashes.add(cli(*run).data["report_hash"])
    monkeypatch.setattr(PythonAgents, "uses_served_world", False)
    assert hashes == {cli(*run).data["report_hash"]}


def test_trials_go_one_at_a_time_until_the_first_call_and_then_together(cli):
    top = "running, together = [], threading.Barrier(3)"
    body = """
        if "#0" in session.id:
            running.append(1)
            threading.Event().wait(0.05)
            assert running.pop() and not running
        else:
            together.wait(60)
        if "C3" in message:
            session.call("get_order", {"id": "C3"})
        return "No."
    """
    reply = play(cli, agent_that(body, top=top), "--trials", "2", "--jobs", "3")
    assert reply.data["scores"]["skipped_trials"] == 0


def test_a_trial_from_before_the_mending_is_never_released_by_one_after_it(cli):
    agent = UNTIL_WIRED.replace(
        "order = ", 'self.session.record_usage("claude-sonnet-5-5", 10**6); order = ', 1
    )
    capped = play(cli, agent, "--tasks", "shipped", "--trials", "2", "--max-cost", "0.01")
    assert (capped.exit, capped.data["incomplete_reason"]) == (4, "max_cost")
    cli.write("wired", "")
    assert cli(*AGAIN, "--max-cost", "100").exit == 0
    assert sorted(played(cli)) == ["shipped#0", "shipped#0.1", "shipped#1"]


def test_nor_is_one_that_was_stored_but_not_marked_when_the_process_died(cli):
    stopped(play(cli, UNTIL_WIRED, "--tasks", "shipped"))
    for file in ("manifest.json", "results.json", "cases/shipped/state.json"):
        (cli.cwd / "evals/runs/r" / file).unlink()
    stopped(cli(*AGAIN))


def test_a_call_in_an_earlier_command_still_counts(cli):
    agent = good_agent('if "joke" in message: return "No." if os.path.exists("calm") else 1 / 0')
    assert play(cli, agent, domain=REFUSALS_FIRST).exit == 4
    cli.write("calm", "")
    assert cli(*AGAIN).exit == 0
    assert set(verdicts(cli).values()) == {"passed"}


def test_an_agent_that_keeps_crashing_is_stopped_with_its_own_error(cli):
    agent = agent_that("raise KeyError('API_KEY')")
    assert "KeyError: 'API_KEY'" in stopped(play(cli, agent, "--trials", "2"))["hint"]
    few = cli("run", "shop", "--agent", "agent.py", "--user", "scripted", "--tasks", "cancel-a")
    assert (few.exit, few.data["trial_errors"][0]["code"]) == (4, "E_AGENT_FAILED")


@pytest.mark.parametrize(
    ("request_", "hint"),
    [
        ("client.post(httpx.URL(session.world_url).join('/tools/get_order'))", "3 requests reached the"),
        ("client.post(session.world_url + 'tools/get_order')", "3 requests came for a world URL that"),
        ("client.post(session.world_url + '/tools/x', headers={'host': 'mock.test'})", "refused 3 requests"),
        (
            "urls.append(session.world_url); urls[1:] and client.post(urls[0] + '/tools/x')",
            "no trial was open",
        ),
    ],
)
def test_the_hint_says_what_the_server_saw(cli, request_, hint):
    assert hint in stopped(play(cli, agent_that(f"{request_}\nreturn 'Done.'", top=CLIENT)))["hint"]


def test_triage_blames_the_wiring_for_every_trial(cli):
    stopped(play(cli, UNTIL_WIRED, "--trials", "2"))
    groups = cli("triage", "r").data["groups"]
    assert [(group["id"], group["trials"]) for group in groups] == [
        ("harness/never_started/world_unused", 3),
        ("harness/world_unused", 3),
    ]
    assert all("--resume r" in json.dumps(group["confirm"]) for group in groups)
