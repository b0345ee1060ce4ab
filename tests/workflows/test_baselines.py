import json
import shutil

import pytest

import evalctl
from evalctl.reports.wording.change_words import shift_lines
from evalctl.scores.comparison import Baseline, BaselineCase, PassCount, compare
from tests.support.cli import tree
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

CAREFUL, NAIVE = (("run", "freight", "--agent", f"scripted:{name}") for name in ("careful", "naive"))
REGRESSION = ("--baseline", "main", "--fail-on-regression")


@pytest.fixture
def freight(cli):
    cli("init", "--example", "freight")
    cli(*CAREFUL, "--run-id", "main")
    return cli.cwd / "evals/suites/freight"


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def changes(data):
    return {case["id"]: case["change"] for case in data["baseline"]["cases"] if case["change"] != "same"}


def gate(data, name):
    return next(each for each in data["gates"] if each["name"] == name)


def test_each_case_gets_the_first_change_that_fits():
    pairs = {
        "added": (None, (0, 4)),
        "removed": ((4, 4), None),
        "changed": ((4, 4), (0, 0)),
        "skipped": ((4, 4), (0, 0)),
        "broken": ((4, 4), (3, 4)),
        "fixed": ((0, 4), (2, 2)),
        "worse": ((3, 4), (1, 4)),
        "better": ((0, 4), (1, 4)),
        "same": ((2, 4), (1, 2)),
    }

    def run(side):
        cases = [
            BaselineCase(
                id=id, inputs="i", grading=str(side * (id == "changed")), standing=PassCount(*pair[side])
            )
            for id, pair in pairs.items()
            if pair[side]
        ]
        return Baseline(run_id="r", suite="s", kind="toy", k=4, setting={}, cases=tuple(cases))

    comparison = compare(run(0), run(1))
    assert {case.id: case.change for case in comparison.cases} == {id: id for id in pairs}
    assert (comparison.cases[0].id, comparison.compared) == ("broken", 5)
    assert (comparison.before.pass_hat_1, comparison.after.pass_hat_1) == (9 / 20, 11 / 20)


@pytest.mark.slow
def test_the_naive_agent_against_the_careful_one_lists_what_broke_and_fails_both_gates(cli, freight):
    reply = cli(*NAIVE, *REGRESSION, "--fail-on-significant-drop", "--run-id", "pr")
    failed = {case["id"] for case in cli("report", "pr").data["failures"]}
    assert changes(reply.data) == dict.fromkeys(failed, "broken")
    assert (reply.exit, gate(reply.data, "regression")["ok"], gate(reply.data, "significant_drop")["ok"]) == (
        6,
        False,
        False,
    )
    assert reply.data["baseline"]["p_value"] == 0.5 ** len(failed)
    assert reply.data["baseline"]["differences"] == [
        {"what": "agent", "before": "scripted:careful", "after": "scripted:naive"}
    ]
    assert cli("compare", "main", "pr").data["baseline"] == reply.data["baseline"]
    assert evalctl.compare_runs(*map(evalctl.load_results, ("main", "pr"))).counts.broken == len(failed)
    assert evalctl.compare_runs("main", "pr").counts.broken == len(failed)


def test_the_same_agent_passes_the_gate_which_says_how_many_cases_it_compared(cli):
    run = set_up_shop(cli)
    cli(*run, "--run-id", "main")
    reply = cli(*run, *REGRESSION)
    assert (reply.exit, gate(reply.data, "regression")["detail"]) == (0, "no case broke; 3 cases compared")


def test_editing_one_expectation_changes_that_case_and_no_other(cli):
    run = set_up_shop(cli)
    cli(*run, "--run-id", "main")
    edit(
        cli.cwd / "evals/suites/shop/domain.yaml",
        "called: [cancel_order]",
        "called: [cancel_order], reply_includes: [refund]",
    )
    reply = cli(*run, *REGRESSION)
    assert (changes(reply.data), reply.exit, reply.data["baseline"]["compared"]) == (
        {"cancel-a": "changed"},
        6,
        2,
    )
    assert cli(*run, *REGRESSION, "--allow-changed").exit == 0


@pytest.mark.parametrize(
    ("agent", "flags"), [(rash_agent, []), (rash_agent, ["--allow-changed"]), (good_agent, [])]
)
def test_editing_the_policy_cannot_turn_the_gate_green(cli, agent, flags):
    cli(*set_up_shop(cli), "--run-id", "main")
    data = cli(
        *set_up_shop(cli, agent(), SHOP.replace("Never cancel", "Do not cancel")), *REGRESSION, *flags
    ).data
    assert (gate(data, "regression")["ok"], data["baseline"]["counts"]["changed"]) == (False, 3)
    assert "prompts" in [difference["what"] for difference in data["baseline"]["differences"]]


def test_the_baseline_is_kept_so_that_a_resume_and_later_reports_need_no_file(cli):
    cli(*set_up_shop(cli), "-o", "saved")
    run = set_up_shop(cli, rash_agent('if not os.path.exists("up"): 1 / 0'))
    first = cli(*run, "--baseline", "saved/results.json", "--fail-on-regression", "--run-id", "pr")
    assert (first.exit, gate(first.data, "regression")["ok"]) == (4, False)
    shutil.rmtree("saved")
    cli.write("up", "")
    assert cli.paste(first.commands[0]).exit == 6
    assert changes(cli("report", "pr").data) == changes(cli("compare", "pr").data) == {"shipped": "broken"}
    assert "| `shipped` | broken | 1/1 → 0/1 |" in cli("report", "pr", "--format", "markdown").stdout


def test_a_baseline_given_to_a_finished_run_is_judged_and_stored_without_a_trial(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "pr")
    cli(*run)
    again = cli(*run, *REGRESSION)
    assert (again.exit, again.data["existing"], len(sessions(cli))) == (6, True, 6)
    assert changes(cli("report", "pr").data) == {"shipped": "broken"}


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--baseline", "nowhere.json"], "E_RUN_NOT_FOUND"),
        (["--baseline", "agent.py"], "E_RUN_CORRUPT"),
        (["--baseline", "other"], "E_CASE_INVALID"),
        (["--fail-on-regression"], "E_CASE_INVALID"),
        (["--fail-on-significant-drop"], "E_CASE_INVALID"),
        (["--allow-changed"], "E_CASE_INVALID"),
    ],
)
def test_a_wrong_baseline_costs_no_trial(cli, flags, code):
    cli.write("other/domain.yaml", SHOP.replace("name: shop", "name: other"))
    cli("run", "other", "--agent", "noop", "--run-id", "other")
    run = set_up_shop(cli, good_agent())
    before, error = tree(cli.cwd), cli(*run, *flags).error
    assert (error["code"], error["flag"], tree(cli.cwd)) == (code, flags[0], before)


def test_a_baseline_without_hashes_says_that_it_cannot_tell(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    stored = cli.read_json("evals/runs/main/results.json")
    for case in stored["cases"]:
        del case["inputs"], case["grading"]
    cli.write("old.json", json.dumps(stored))
    reply = cli(*set_up_shop(cli, rash_agent()), "--baseline", "old.json")
    assert (reply.warnings, reply.data["baseline"]["hashes_known"]) == (["W_BASELINE_UNHASHED"], False)
    assert (changes(reply.data), reply.exit) == ({"shipped": "broken"}, 0)


def test_compare_pages_the_cases_and_judges_its_own_gates(cli, freight):
    cli(*NAIVE, "--tag", "booking", "--run-id", "pr")
    first = cli("compare", "main", "pr", "--fail-on-regression", "--limit", 30)
    second = cli.paste(first.commands[-1])
    ids = [case["id"] for page in (first, second) for case in page.data["baseline"]["cases"]]
    assert (first.exit, second.exit, len(set(ids))) == (6, 6, 50)
    assert cli("compare", "main", "main").exit == 0
    assert cli("compare", "main").error["flag"] == "OLD"


def test_a_significance_gate_that_could_not_have_failed_says_so(cli):
    cli(*set_up_shop(cli), "--run-id", "good")
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "bad")

    gated = cli("compare", "good", "bad", "--fail-on-significant-drop")

    assert (gated.exit, gated.warnings) == (0, ["W_GATE_POWERLESS"])
    assert cli("compare", "good", "bad").warnings == []


@pytest.mark.parametrize(
    ("before", "after", "p_value"),
    [
        ("100", "111", "0.25"),
        ("0000", "1111", "0.062"),
        ("00000", "11111", None),
        ("11", "10", None),
        ("10", "01", None),
    ],
)
def test_a_rise_that_chance_could_explain_is_said_to_be_so(before, after, p_value):
    def run(passes):
        cases = (
            BaselineCase(id=str(n), inputs="i", grading="g", standing=PassCount(int(each), 1))
            for n, each in enumerate(passes)
        )
        return Baseline(run_id="r", suite="s", kind="toy", k=1, setting={}, cases=tuple(cases))

    doubt = f"The rise is too small, or on too few cases, to tell from chance (p = {p_value})."
    assert shift_lines(compare(run(before), run(after)))[1:] == ([doubt] if p_value else [])
