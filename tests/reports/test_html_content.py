import re
import shutil

import pytest
from msgspec import structs

from evalctl.reports.html import report, trial_choice
from evalctl.reports.html.charts import ReliabilityChart
from evalctl.reports.html.page import redacted, redacting
from evalctl.runs.directory import find_run
from evalctl.scores.totals import score_cases
from evalctl.scores.trial import Note
from evalctl.workflows.reading.results import load_results
from evalctl.workflows.reading.trial_view import read_trial
from tests.reports.html_reading import text_of
from tests.support import workspace
from tests.support.grades import case_result
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop
from tests.support.stored_runs import flaky_shop, patched_workspace


def page(cli, run="r"):
    return cli("report", run, "--format", "html").stdout


def embedded(html):
    """Each case with the trials that the page holds of it."""
    cases = html.split('<details class="case"')[1:]
    return {re.search("<strong>(.*?)<", case)[1]: re.findall(r"<strong>Trial (\d+)<", case) for case in cases}


def test_a_rule_that_no_trial_put_in_play_is_named_as_such(cli):
    set_up_shop(cli)
    cli("run", "shop", "-a", "noop", "--run-id", "r")
    assert "only-open Only an open order may be cancelled. never in play" in text_of(page(cli))


def test_rules_are_found_in_a_file_of_their_own(cli):
    cli("run", "examples/freight", "-a", "noop", "-t", "expired-insurance", "--run-id", "r")
    assert "Verify a carrier before booking it. never in play" in text_of(page(cli))


def test_a_provisional_and_incomplete_run_says_both_and_keeps_the_earlier_attempt(cli):
    domain = SHOP.replace("    soft: true\n", "    soft: true\n    review: pending\n")
    run = set_up_shop(cli, good_agent('if "B2" in message: raise ValueError("down")'), domain)
    for _ in range(2):
        cli(*run, "--run-id", "r")
    text = text_of(cli.cwd / "evals/runs/r/report.html")
    assert "Provisional: parts of the suite still need review." in text
    assert "Incomplete 1 of 3 trials were not graded" in text
    assert re.search("An earlier attempt was skipped. E_AGENT_FAILED: .*down", text)


def test_a_run_with_failures_and_no_gate_is_not_painted_green(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r")
    assert 'class="card outcome plain"' in page(cli)


def test_a_results_file_alone_gives_a_page_that_says_what_it_lacks(cli):
    flaky_shop(cli, "-o", "out")
    shutil.rmtree("evals")
    text = text_of(page(cli, "out/results.json"))
    assert "This report holds no conversations or patches." in text
    assert ("1 broken, 2 unchanged" in text, "Please cancel" in text) == (True, False)
    assert "only-open broken in 2 of 10" in text
    assert cli("report", "out/results.json", "-o", "again").data["with_trials"] is False


def test_a_caller_note_is_listed_and_marked_at_its_turn(cli):
    cli(*set_up_shop(cli), "-t", "cancel-a", "--run-id", "r")
    notes = (Note(about="caller", kind="declares_goal", text="It declared its goal met", turn=1),)
    results = load_results("r")
    case = structs.replace(
        results.cases[0], trials=(structs.replace(results.cases[0].trials[0], notes=notes),)
    )
    view = structs.replace(read_trial(find_run("r"), "cancel-a", 0), notes=notes)
    text = text_of(report.render_report(structs.replace(results, cases=(case,)), lambda *_: view, []))
    assert "cancel-a trial 0, turn 1 It declared its goal met" in text
    assert re.search("Please cancel A1 ?Note on the caller. It declared its goal met Tool", text)


def test_a_damaged_trial_is_named_and_costs_the_page_nothing_else(cli):
    flaky_shop(cli)
    cli.write("evals/runs/r/cases/shipped@1/transcript.json", "{")
    html = page(cli)
    assert "Trial 1 cannot be shown." in html
    assert embedded(html)["shipped"] == ["0", "2", "3"]


def test_past_the_budget_failures_are_kept_and_the_rest_is_offered(cli, monkeypatch):
    flaky_shop(cli)
    failures = re.findall(r'<details class="trial".*?\n</details>', page(cli), re.DOTALL)[1:4:2]
    monkeypatch.setattr(trial_choice, "BUDGET_BYTES", sum(len(piece.encode()) for piece in failures) + 100)
    monkeypatch.setattr(trial_choice, "_SHARE_OF_ONE_TRIAL", 1)
    html = page(cli)
    assert embedded(html) == {"shipped": ["1", "3"], "cancel-a": [], "cancel-b": []}
    assert "This page holds 2 of 12 trials, failures first." in html
    offer = re.search("4 trials left out: (evalctl show r cancel-a --trial 0)", text_of(html))[1]
    assert cli.paste(offer).data["outcome"] == "passed"


def test_every_failure_and_each_cases_first_pass_are_held_but_not_every_further_pass(cli, monkeypatch):
    flaky_shop(cli)
    monkeypatch.setattr(trial_choice, "_MOST_FURTHER_PASSES", 1)
    held = {case: sorted(numbers) for case, numbers in embedded(page(cli)).items()}
    assert held == {"shipped": ["0", "1", "2", "3"], "cancel-a": ["0"], "cancel-b": ["0"]}


@pytest.mark.slow
def test_a_run_of_50_000_trials_reads_few_of_them_and_makes_a_page_of_bounded_size(cli):
    flaky_shop(cli)
    stored = read_trial(find_run("r"), "shipped", 1)
    long = structs.replace(stored, events=(structs.replace(stored.events[0], text="words " * 1000),))
    cases = tuple(case_result("PFPP" if n % 5 == 0 else "PPPP", f"c{n:05}") for n in range(12_500))
    results = structs.replace(load_results("r"), cases=cases, scores=score_cases(cases, 4), baseline=None)
    reads = []
    html = report.render_report(results, lambda *trial: reads.append(trial) or long, [])
    assert reads == [(f"c{n * 5:05}", 1) for n in range(len(reads))]
    assert 500 < len(reads) < 5_000_000 / 6000
    assert len(html.encode()) < 7_000_000
    assert "It lists 2,000 of 12,500 cases.</strong>\n  Of those left out, 500 did not pass." in html


@pytest.mark.slow
def test_a_very_long_conversation_keeps_its_violation_and_counts_what_it_drops(cli):
    looks = '[self.session.call("get_order", {"id": "A1"}) for _ in range(300)]'
    agent = rash_agent(looks).replace('return "It is cancelled."', f'{looks}; return "x" * 9000')
    cli(*set_up_shop(cli, agent), "-t", "shipped", "--run-id", "r")
    text = text_of(page(cli))
    assert 'cancel_order(id="C3")' in text
    assert sum(map(int, re.findall(r"(\d+) events left out", text))) == 603 - 200
    assert "1,000 characters left out: evalctl show r shipped --trial 0" in text


def test_the_page_names_no_folder_of_this_machine(cli, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("agents") / "mine.py"
    elsewhere.write_text(good_agent("if 'B2' in message: open(os.path.abspath('gone.txt'))"))
    set_up_shop(cli)
    cli("run", cli.cwd / "evals/suites/shop", "-a", elsewhere, "-u", "scripted", "--run-id", "r")
    patched_workspace(cli)
    pages = page(cli, cli.cwd / "evals/runs/r") + page(cli, "w")
    assert [part for part in (str(cli.cwd.parent), "evalctl-scratch") if part in pages] == []
    assert all(part in pages for part in ("…/gone.txt", "mine.py", "did it in …/workspace"))


def test_a_secret_on_a_runners_command_line_stays_out_of_the_page(cli):
    workspace.write_suite(cli, workspace.case())
    workspace.run(cli, "--runner-argv", "echo --max-tokens 100 --api-key dummy-0123456789")
    text = text_of(page(cli))
    assert (text.count("--max-tokens 100 --api-key …"), "dummy-0123456789" in text) == (2, False)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "/srv/app/a.py", line 2', 'File "…/a.py", line 2'),
        ("file:///srv/app/a.mjs:3", "file://…/a.mjs:3"),
        ("in /home/ana/x and /Users/bo.", "in …/x and …"),
        ("/srv/apple, /x/srv/app and https://e.example/home/page", None),
    ],
)
def test_only_a_whole_local_folder_is_hidden(text, shown):
    with redacting(["/srv/app"]):
        assert redacted(text) == (shown or text)


@pytest.mark.parametrize(
    ("k", "ticks"), [(2, [1, 2]), (6, [1, 2, 3, 4, 5, 6]), (8, [1, 3, 5, 8]), (100, [1, 21, 41, 61, 100])]
)
def test_the_chart_always_has_its_two_ends_and_room_for_its_labels(k, ticks):
    assert [j for j, _ in ReliabilityChart(score_cases([case_result("P" * k)], k)).ticks] == ticks
