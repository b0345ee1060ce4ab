"""A broken case beside its pass in the baseline, and the headline of a run in which cases broke."""

import json
import re
import shutil

import pytest

import evalctl
from tests.reports.html_reading import text_of
from tests.support import workspace
from tests.support.cli import ACK
from tests.support.shop import SHOP, good_agent, set_up_shop
from tests.support.stored_runs import mixed_up_shop

OLD_CALL = 'Passed in main trial 0 Tool cancel_order(id="A1")'


def page(cli):
    return text_of(cli("report", "r", "--format", "html").stdout)


def test_the_two_conversations_share_their_start_and_then_stand_apart(cli):
    mixed_up_shop(cli)
    text = text_of(cli.cwd / "evals/runs/r/report.html")
    shared, apart = re.search("Conversation (.*?) Here the two runs part (.*?) 2 that passed", text).groups()
    assert shared.startswith('Caller Please cancel A1 Tool get_order(id="A1")')
    assert ("cancel_order" in shared, "get_order" in apart) == (False, False)
    assert apart.startswith(OLD_CALL)
    assert 'Fails now trial 0 Tool cancel_order(id="B2")' in apart


def test_a_baseline_that_is_gone_replaced_or_damaged_is_never_shown(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")  # The two runs of that id then differ in no time or grade.
    mixed_up_shop(cli)
    cli.write("evals/runs/main/cases/cancel-a/transcript.json", "{")
    assert "Its pass in main cannot be shown. Its files are missing or damaged." in page(cli)
    shutil.rmtree("evals/runs/main")
    assert "Its pass in main cannot be shown. That run is not at hand." in page(cli)
    cli(*set_up_shop(cli), "--run-id", "main", "--no-html")
    text = page(cli)
    assert ("Another run has taken its id since." in text, "Passed in main" in text) == (True, False)


@pytest.mark.parametrize("baseline", ["out/results.json", "kept/elsewhere"])
def test_a_baseline_is_found_from_a_copy_of_its_results_or_where_it_was_named(cli, baseline):
    cli(*set_up_shop(cli), "--run-id", "main", "--no-html", "-o", "out")
    if baseline.startswith("kept"):
        shutil.copytree("evals/runs/main", baseline)
        shutil.rmtree("evals/runs/main")
    mixed_up_shop(cli, baseline=baseline)
    assert OLD_CALL in page(cli)


def test_a_finished_run_that_is_given_another_baseline_shows_that_one(cli):
    mixed_up_shop(cli)
    polite = good_agent().replace("It is cancelled.", "Gladly done.")
    cli(*set_up_shop(cli, polite), "-k", 2, "--run-id", "later", "--no-html")
    text = text_of(cli.cwd / mixed_up_shop(cli, baseline="later").data["report_html"])
    assert ("Passed in later" in text, "Gladly done." in text, "Passed in main" in text) == (
        True,
        True,
        False,
    )


def test_results_given_to_the_api_lead_to_their_run(cli):
    cli(*set_up_shop(cli), "--run-id", "main", "--no-html")
    evalctl.run("shop", agent="noop", run_id="r", baseline=evalctl.load_results("main"))
    assert "Passed in main" in page(cli)


def test_a_run_that_did_not_record_which_run_its_baseline_was_says_so_and_still_resumes(cli):
    mixed_up_shop(cli)
    record = cli.read_json("evals/runs/r/run.json")
    del record["baseline"]["origin"]
    cli.write("evals/runs/r/run.json", json.dumps(record))
    text = page(cli)
    assert ("can tell that run from another with its id" in text, "Passed in main" in text) == (True, False)
    assert cli("run", "--resume", "r", "--baseline", "main", "--agent", "agent.py").exit == 0


def test_a_case_that_fails_only_by_its_new_check_is_said_to_have_gone_alike(cli):
    cli(*set_up_shop(cli), "-t", "cancel-a", "--run-id", "main", "--no-html")
    stricter = SHOP.replace("called: [cancel_order]", "reply_includes: [sorry]")
    cli(*set_up_shop(cli, good_agent(), stricter), "-t", "cancel-a", "--run-id", "r", "--baseline", "main")
    assert "Trial 0 of main went just like this, and passed." in page(cli)


def test_a_workspace_case_has_its_old_work_beside_the_new(cli):
    workspace.write_suite(cli, workspace.case(text_contains=["done"]))
    workspace.run(cli, "--runner-argv", "echo done", id="main")
    workspace.run(cli, "--runner-argv", "echo gave up", "--baseline", "main")
    assert re.search("Passed in main trial 0 Output ?done .* Fails now trial 0 Output ?gave up", page(cli))


@pytest.mark.parametrize("gate", [(), ("--fail-under", "0")])
def test_when_four_cases_broke_and_no_gate_failed_every_headline_says_so(cli, gate):
    cases = [workspace.case(id=id, text_contains=["done" if id < "e" else "d"]) for id in "abcde"]
    workspace.write_suite(cli, *cases)
    workspace.run(cli, "--runner-argv", "echo done", id="main")
    ran = cli(
        "run", "s", ACK, "--run-id", "r", "--runner-argv", "echo d", "--baseline", "main", "--text", *gate
    )
    headline = "Complete, but 4 cases broke since main: 1 of 5 cases passed"
    assert (ran.exit, f"\n? {headline}\n" in ran.stdout) == (0, True)
    assert f"\n**{headline}**\n" in cli("report", "r", "--format", "markdown").stdout
    html = cli("report", "r", "--format", "html").stdout
    assert (f"{headline}</title>" in html, 'class="card outcome doubt"' in html) == (True, True)
    assert "Complete, but 4 cases broke since main 1 of 5 cases passed" in text_of(html)


def test_the_page_has_one_word_for_a_broken_case_and_names_the_kept_rules_in_words(cli):
    mixed_up_shop(cli)
    text = page(cli)
    assert ("cancel-a broken" in text, "regressed" in text.lower()) == (True, False)
    assert re.search(r"rules? kept Only an open order may be cancelled \(only-open\)", text)
