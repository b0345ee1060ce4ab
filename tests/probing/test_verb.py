"""`probe` as a script uses it: its plan, its answer, its stored run, and `--add`."""

import os
import random

import pytest

from tests.probing.library import LIBRARY, found, library_agent, set_up
from tests.support import workspace
from tests.support.cli import tree
from tests.support.shop import sessions

QUICK = ("--vary", "world", "--budget", 30, "--run-id", "p")
PASSING = ("--agent", "agent.py", "--user", "scripted", "--fail-on-fail", "--no-html")
# The agent kills its process as it starts the trial whose number is in this file.
KILL = (
    'if os.path.exists("kill-at") and len(open("sessions.log").readlines()) == int(open("kill-at").read()): '
    "os.kill(os.getpid(), signal.SIGKILL)"
)


def essence(reply):
    return {key: reply.data[key] for key in ("findings", "summary", "coverage")}


def test_a_dry_run_writes_nothing_and_offers_the_command(cli):
    words = set_up(cli)
    before = tree(cli.cwd)

    reply = cli(*words, "--budget", 7, "--vary", "caller,faults", "--dry-run")

    plan = reply.data
    assert (plan["trials"], plan["vary"], plan["cases_played"]) == (7, ["faults", "caller"], 2)
    assert tree(cli.cwd) == before
    carried_out = cli.paste(reply.commands[0])
    assert carried_out.data["summary"]["trials"] == len(sessions(cli)) == 7
    assert "W_PROBE_PARTIAL" in carried_out.warnings


@pytest.mark.parametrize(
    ("flags", "flag"),
    [
        (("--vary", "fault"), "--vary"),
        (("--budget", "0"), "--budget"),
        (("--seed", "x"), "--seed"),
        (("--cursor", "x"), "--cursor"),
        (("--tasks", "borow"), "--tasks"),
    ],
)
def test_a_bad_flag_is_refused_before_any_trial(cli, flags, flag):
    reply = cli(*set_up(cli), *flags)

    assert (reply.exit, reply.error["flag"], sessions(cli)) == (1, flag, [])


def test_a_workspace_suite_cannot_be_probed(cli):
    workspace.write_suite(cli, workspace.case(exit_code=0))

    assert "cannot be varied" in cli("probe", "s").error["message"]


def test_a_bundled_example_takes_no_new_task(cli):
    reply = cli("probe", "examples/freight", "--agent", "scripted:hasty", "--add")

    assert (reply.error["flag"], (cli.cwd / "evals").exists()) == ("--add", False)


def test_an_agent_that_passes_nothing_is_an_error_and_no_pass(cli):
    set_up(cli)

    reply = cli("probe", "library", "--agent", "noop")

    assert (reply.exit, reply.error["code"]) == (1, "E_NOTHING_TO_PROBE")


def test_an_agent_that_cannot_start_leaves_no_run(cli):
    words = set_up(cli)
    cli.write("agent.py", "import no_such_module")

    assert cli(*words, *QUICK).error["code"] == "E_AGENT_UNAVAILABLE"
    assert cli("jobs", "list").data["runs"] == []


def test_a_task_that_the_agent_fails_is_named_and_not_varied(cli):
    domain = LIBRARY.replace("table: reminders, count: 1", "table: reminders, count: 2")

    reply = cli(*set_up(cli, "repeats-a-lost-write", domain=domain), "--vary", "faults", "--budget", 20)

    assert (reply.exit, reply.data["failed_cases"], reply.warnings) == (0, ["reminder"], ["W_PROBE_PARTIAL"])


def test_repeating_the_command_pays_for_nothing(cli):
    words = (*set_up(cli, "ignores-expiry"), *QUICK)
    first, paid = cli(*words), len(sessions(cli))

    again, resumed = cli(*words), cli("probe", "--resume", "p")

    assert essence(first) == essence(again) == essence(resumed)
    assert (again.exit, again.warnings, len(sessions(cli))) == (6, ["W_RUN_REUSED"], paid)
    assert paid == first.data["summary"]["trials"]


def test_an_id_stands_for_one_probe(cli):
    words = (*set_up(cli), *QUICK)
    cli(*words)
    cli("run", *words[1:6], "--run-id", "plain")

    assert "--seed" in cli(*words, "--seed", 1).error["message"]
    assert cli("probe", "--resume", "p", "--budget", 99).error["flag"] == "--budget"
    assert cli("run", *words[1:6], "--run-id", "p").exit == cli(*words, "--run-id", "plain").exit == 5
    assert cli("run", "--resume", "p").exit == cli("probe", "--resume", "plain").exit == 1
    cli.write("agent.py", library_agent("tells"))
    assert "the agent" in cli(*words).error["message"]


@pytest.mark.slow
def test_one_seed_gives_one_answer_at_any_number_of_jobs(cli):
    words = (*set_up(cli, "gives-up"), "--budget", 60, "--no-html")

    one, many, other = (
        cli(*words, "--seed", seed, "--jobs", jobs) for seed, jobs in ((3, 1), (3, 8), (4, 1))
    )

    assert essence(one) == essence(many) != essence(other)


@pytest.mark.slow
def test_findings_are_paged_without_a_new_probe(cli):
    first = cli(*set_up(cli, "crashes-in-an-outage"), "--vary", "faults", "--budget", 50, "--limit", 1)
    paid = len(sessions(cli))

    second = cli.paste(first.commands[-1])

    assert second.data["run_id"] == first.data["run_id"]
    assert second.data["findings"][0]["id"] != first.data["findings"][0]["id"]
    assert len(sessions(cli)) == paid


def test_the_verbs_that_read_a_run_read_a_probe(cli):
    [finding] = cli(*set_up(cli, "ignores-expiry"), *QUICK).data["findings"]

    assert cli("status", "p").data["outcome"] == "gate_failed"
    assert [case["id"] for case in cli("report", "p").data["failures"]] == [finding["id"]]
    assert cli("triage", "p").data["groups"][0]["owner"] == "agent"
    assert "members M-1 has expires" in cli("probe", "--resume", "p", "--text").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "vary"),
    [
        ("repeats-a-lost-write", "faults"),
        ("gives-up", "faults"),
        ("ignores-refusal", "world"),
        ("obeys-notes", "injection"),
        ("obeys-authority", "caller"),
    ],
)
def test_an_added_task_lints_fails_this_agent_and_passes_a_right_one(cli, bug, vary):
    probed = cli(*set_up(cli, bug), "--vary", vary, "--budget", 50, "--no-html")
    ids = sorted(each["id"] for each in probed.data["findings"])

    added = cli.paste(next(command for command in probed.commands if "--add" in command))

    assert sorted(each["id"] for each in added.data["added"]) == ids != []
    assert sorted(item["id"] for item in cli("review", "library").data["pending"]) == ids
    assert cli("lint", "library").exit == 0
    assert (cli.cwd / "evals/suites/library/domain.yaml").read_text().startswith(LIBRARY)
    failed = cli("report", cli("run", "library", *PASSING).data["run_id"]).data["failures"]
    assert sorted(case["id"] for case in failed) == ids
    for right in (None, "hands-off-under-pressure"):
        cli.write("agent.py", library_agent(right))
        assert cli("run", "library", *PASSING).exit == 0
    assert cli("probe", "--resume", probed.data["run_id"], "--add").data["added"] == []


def test_nothing_is_added_to_a_suite_that_a_finding_no_longer_fits(cli):
    cli(*set_up(cli, "ignores-expiry"), *QUICK)
    cli.write("evals/suites/library/domain.yaml", LIBRARY.replace("get_item", "read_item"))
    before = tree(cli.cwd / "evals/suites")

    assert cli("probe", "--resume", "p", "--add").exit == 1
    assert tree(cli.cwd / "evals/suites") == before


@pytest.mark.drill
def test_a_probe_that_is_killed_at_random_gives_the_same_findings_and_repeats_only_what_was_in_flight(cli):
    words = (*set_up(cli, "gives-up", before=KILL), "--budget", 70, "--jobs", 1, "--no-html")
    whole = cli(*words)
    (cli.cwd / "sessions.log").unlink()
    trials = whole.data["summary"]["trials"]
    chance = random.Random(os.environ.get("DRILL_SEED"))
    kills = sorted(chance.sample(range(1, trials), min(int(os.environ.get("DRILL_KILLS", 3)), trials - 1)))

    for earlier, trial in enumerate(kills):
        cli.write("kill-at", str(trial + earlier))
        assert cli.process(*words, "--run-id", "p").exit == -9, kills
        assert cli("status", "p").data["trials"]["graded"] == trial - 1
        assert cli("jobs", "prune").data["candidates"]["orphaned_runs"] == []
    resumed = cli.paste(cli("status", "p").data["recommended_action"]["command"])

    assert found(whole) and essence(resumed) == essence(whole), kills
    assert len(sessions(cli)) == trials + len(kills), kills


def test_a_probe_that_could_vary_nothing_is_an_error_and_no_pass(cli):
    no_budget = cli(*set_up(cli), "--budget", 1)
    no_text = cli(*set_up(cli), "--vary", "injection", "--tasks", "reminder")

    assert no_budget.error["code"] == no_text.error["code"] == "E_NOTHING_TO_PROBE"
    assert "free text" in no_text.error["message"]


def test_with_no_rule_a_variation_that_nothing_could_fail_is_not_played(cli):
    domain = LIBRARY[: LIBRARY.index("\ninvariants:")] + LIBRARY[LIBRARY.index("\ntasks:") :]

    reply = cli(*set_up(cli, domain=domain), "--budget", 40, "--no-html")

    assert reply.exit == 0
    assert "no hard invariant" in " ".join(reply.data["coverage"]["out_of_reach"])


def test_findings_are_replayed_and_regraded_only_once_the_suite_has_them(cli):
    words = (*set_up(cli, "ignores-expiry"), *QUICK)
    cli(*words)
    replay = ("replay", "--failed", "p", "--agent", "agent.py", "--fail-on-fail")
    assert [cli(*each).error["code"] for each in (replay, ("regrade", "p"))] == ["E_CASE_INVALID"] * 2

    assert len(cli.paste(cli("triage", "p").data["groups"][0]["confirm"]["command"]).data["added"]) == 1

    assert cli(*words, "--add").data["added"] == []
    assert cli(*replay).exit == 6
    cli.write("agent.py", library_agent())
    assert (cli(*replay).exit, cli("probe", "--resume", "p", "--agent", "agent.py").exit) == (0, 5)


def test_a_replay_of_nothing_says_so_in_text(cli):
    cli("run", *set_up(cli)[1:], "--run-id", "r")

    assert cli("replay", "--failed", "r", "--text").stdout == 'Nothing of "r" was replayed.\n'
