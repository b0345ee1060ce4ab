import json
import shlex
import shutil

import pytest

from tests.support.cli import tree
from tests.support.shop import SHOP, good_agent, rash_agent
from tests.workflows.triage.verdicts import edited, groups, ids, triaged

MIXED = rash_agent("if 'A1' in message: raise OSError\n        if 'B2' in message: return 'Shall I?'")


def many_tasks(names):
    task = (
        "  - {{id: {}, user: {{instructions: x, script: [Cancel A1]}}, expect: {{called: [cancel_order]}}}}\n"
    )
    return SHOP.partition("tasks:\n")[0] + "tasks:\n" + "".join(task.format(json.dumps(n)) for n in names)


def test_each_trial_counts_once_under_one_owner(cli):
    triaged(cli, MIXED, "-k", 2, tasks=None)
    data = cli("triage", "r").data
    assert [data[key] for key in ("trials", "failed_trials", "skipped_trials", "group_count")] == [6, 4, 2, 3]
    assert data["owners"] == {
        "agent": {"groups": 2, "trials": 4, "guessed": 0},
        "simulated_user": {"groups": 1, "trials": 2, "guessed": 2},
        "task_spec": {"groups": 0, "trials": 0, "guessed": 0},
        "harness": {"groups": 0, "trials": 0, "guessed": 0},
    }


def test_pages_follow_one_another_and_each_has_the_whole_counts(cli):
    whole = triaged(cli, MIXED, tasks=None)
    first = cli("triage", "r", "--limit", 2)
    second = cli.paste(first.commands[0])
    assert first.data["groups"] + second.data["groups"] == whole
    assert (first.data["owners"], second.commands) == (second.data["owners"], [])


def test_it_writes_nothing_reads_the_snapshot_and_gives_the_same_ids_in_another_run(cli):
    found = triaged(cli, MIXED, tasks=None)
    cli("run", "shop", "-a", "agent.py", "-u", "scripted", "--run-id", "later", "-k", 2)
    shutil.rmtree(cli.cwd / "evals/suites")
    before = tree(cli.cwd)
    assert (groups(cli), tree(cli.cwd)) == (found, before)
    assert ids(cli("triage", "evals/runs/later/results.json").data["groups"]) == ids(found)


def test_a_run_that_passed_has_no_groups(cli):
    assert triaged(cli) == []
    assert "Every trial passed" in cli("triage", "r", "--text").stdout


def test_awkward_ids_survive_every_offered_command(cli):
    names = ["-a", "a,b", 'it\'s "x" y', "a", "b"]
    agent = good_agent("if '/a#' not in self.session.id and '/b#' not in self.session.id: return 'No.'")
    (group,) = triaged(cli, agent, domain=many_tasks(names), tasks=None)
    assert cli.paste(group["evidence"]["command"]).data["case"] == "-a"
    again = cli.paste(group["confirm"]["command"]).data["run_id"]
    assert [case["id"] for case in cli("report", again).data["cases"]] == sorted(names[:3])


def test_a_big_group_names_a_few_cases_and_says_how_many_its_command_runs(cli):
    domain = many_tasks(f"t{number:02}" for number in range(60))
    (group,) = triaged(cli, good_agent("return 'No.'"), domain=domain, tasks=None)
    assert (group["case_count"], group["cases"]) == (60, ["t00", "t01", "t02", "t03", "t04"])
    assert len(shlex.split(group["confirm"]["command"])[4].split(",")) == 50
    assert "the first 50 of these 60 cases" in group["confirm"]["rationale"]


def test_an_agents_words_stay_text_in_the_terminal(cli):
    triaged(cli, good_agent(r"return '[bold]no\x1b[31m\ud83d'"))
    assert r"agent: [bold]no\x1b[31m\ud83d" in cli("triage", "r", "--text").stdout


@pytest.mark.parametrize(
    ("file", "text", "code"),
    [
        ("cases/shipped/transcript.json", "{", "E_RUN_CORRUPT"),
        ("cases/shipped/state.json", "{", "E_RUN_CORRUPT"),
        ("suite-snapshot/domain.yaml", "{", "E_RUN_CORRUPT"),
        ("suite-snapshot/domain.yaml", edited("id: shipped", "id: other"), "E_RUN_CORRUPT"),
        ("suite-snapshot/domain.yaml", edited("id: only-open", "id: other"), "E_RUN_CORRUPT"),
        ("manifest.json", None, "E_RUN_IN_FLIGHT"),
    ],
    ids=["transcript", "marker", "snapshot", "task", "rule", "unfinished"],
)
def test_a_damaged_or_unfinished_run_is_refused(cli, file, text, code):
    triaged(cli, rash_agent(), tasks="shipped")
    path = cli.write(f"evals/runs/r/{file}", text or "")
    if text is None:
        path.unlink()
    assert cli("triage", "r").error["code"] == code
