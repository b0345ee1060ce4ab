"""A failure can be understood from the run alone: what was wanted, and each check in words."""

import shutil

import pytest

from evalctl.domain.load import load_domain
from evalctl.domain.task_index import TASK_INDEX, TaskIndex
from evalctl.examples import EXAMPLES_ROOT
from evalctl.files.store import read_json
from tests.package.stored_runs import STORED
from tests.reports.html_reading import text_of
from tests.support import workspace
from tests.support.shop import SHOP, rash_agent, set_up_shop
from tests.support.stored_runs import mixed_up_shop

EVERY_CHECK = (
    SHOP.partition("tasks:")[0]
    + """\
clock: 2026-03-09T09:00
fail_on_max_turns: true
tasks:
  - id: all
    user: {instructions: "Cancel A1 by ${today+1d}.", script: [Please cancel A1]}
    given: {context: {phone: "555"}, rows: {orders: [{id: D4, status: open}]}}
    faults: [{tool: get_order, call: [1, 2], error: timeout}]
    events: [{after: {tool: get_order}, update: orders, key: B2, set: {status: shipped}}]
    reference: [{tool: cancel_order, args: {id: A1}}]
    expect:
      state:
        - {table: orders, key: A1, fields: {status: {$ne: open}}}
        - {table: orders, key: Z9, count: 0}
        - {table: orders, where: {status: open}, count: {min: 1, max: 3}}
        - {table: orders, where: {status: lost}, count: 0}
        - {table: orders, where: {status: lost}}
      called: [{tool: cancel_order, args: {id: A1}}]
      not_called: [get_order]
      reply_includes: ["${today+1d}"]
      reply_numbers: [80%]
      reply_excludes: [sorry]
      reply_matches: [cancel+ed]
      may_change: [orders]
      end_state: reference
      assert: ["1 < 2"]
      any_of: [{called: [get_order]}, {may_change: [], reply_includes: [later]}]
"""
)
ROW = 'Row A1 of orders must have status "cancelled"'


def everything_read(cli, run, case):
    formats = [cli("report", run, "--format", name).stdout for name in ("markdown", "junit")]
    texts = [cli(*words, "--text").stdout for words in (("report", run), ("show", run, case))]
    page = text_of(cli("report", run, "--format", "html").stdout)
    return [" ".join(text.split()) for text in (*formats, *texts, page)]


def test_every_kind_of_expectation_has_words_under_the_id_that_the_grader_gives_it(cli):
    cli(*set_up_shop(cli, rash_agent(), EVERY_CHECK), "--run-id", "r", "--no-html")
    shown = cli("show", "r", "all").data
    assert [check["words"] for check in shown["checks"]] == [
        'Row A1 of orders must have status other than "open"',
        "Row Z9 of orders must not exist",
        'The table orders must have 1 to 3 rows with status "open"',
        'The table orders must have no row with status "lost"',
        'The table orders must have at least one row with status "lost"',
        'The agent must call cancel_order with id "A1"',
        "The agent must not call get_order",
        'The agent must say "2026-03-10"',
        "The agent must say the figure 80%",
        'The agent must not say "sorry"',
        'A reply must match the pattern "cancel+ed"',
        "The agent may change only orders",
        "The world must end as the reference calls leave it",
        "The assertion `1 < 2` must hold",
        "One of 2 alternatives must hold",
        "Only an open order may be cancelled (only-open)",
        "Look before you cancel (look-first)",
        "The conversation must end before its limit of 20 turns",
    ]
    own = [check["id"] for check in shown["checks"] if check["scorer"] != "invariant"]
    assert [each["check"] for each in shown["expected"]] == own
    assert shown["expected"][-2]["details"] == [
        "Alternative 1: The agent must call get_order.",
        'Alternative 2: The agent must say "later". The agent must change nothing.',
    ]
    assert shown["wanted"] == "Cancel A1 by 2026-03-10."
    assert shown["setting"] == [
        'The agent starts out knowing {"phone":"555"}.',
        'For this case, orders starts with [{"id":"D4","status":"open"}].',
        "The case makes calls 1 and 2 of get_order fail with a timeout.",
        'After call 1 of get_order, someone else sets {"status":"shipped"} in row B2 of orders.',
    ]


def test_people_read_the_words_and_json_keeps_the_id_even_after_the_suite_is_gone(cli):
    mixed_up_shop(cli)
    shutil.rmtree("evals/suites")
    for text in everything_read(cli, "r", "cancel-a"):
        assert (ROW in text, "state:orders" in text) == (True, False)
    report = cli("report", "r").data
    for row in (report["failure_modes"][0], report["failures"][0]["scores"][0]):
        assert (row["id"], row["words"]) == ("state:orders[A1]#1", ROW)
    shown = cli("show", "r", "cancel-a").data
    assert (shown["wanted"], shown["totals"]["calls"]) == ("Cancel order A1.", 2)
    assert shown["calls"][1] == {
        "match": "different",
        "tool": "cancel_order",
        "writes": True,
        "step": 2,
        "reference_args": {"id": "A1"},
        "event": 2,
        "args": {"id": "B2"},
        "ok": True,
        "differing": ["id"],
    }
    assert cli("show", "r", "cancel-a", "--list", "calls", "--cursor", 1).data["calls"] == shown["calls"][1:]
    text = " ".join(cli("show", "r", "cancel-a", "--text").stdout.split())
    assert 'different reference cancel_order(id="A1") agent cancel_order(id="B2") It differs in id.' in text


def test_a_copy_of_the_results_has_the_words_and_a_lost_snapshot_costs_only_the_explanation(cli):
    mixed_up_shop(cli, "-o", "out")
    assert ROW in text_of(cli("report", "out/results.json", "--format", "html").stdout)
    for name in (TASK_INDEX, "domain.yaml"):
        cli.write(f"evals/runs/r/suite-snapshot/{name}", "{")
    shown = cli("show", "r", "cancel-a").data
    assert (shown["wanted"], shown["checks"][0]["words"], len(shown["events"])) == (None, ROW, 4)


def test_one_id_that_is_another_check_in_each_case_is_not_named_as_one_of_them(cli):
    domain = SHOP.replace("key: A1, fields: {", "where: {id: A1, ").replace(
        "key: B2, fields: {", "where: {id: B2, "
    )
    set_up_shop(cli, domain=domain)
    modes = cli("run", "shop", "-a", "noop", "--no-html").data["failure_modes"]
    assert [mode["words"] for mode in modes] == [
        "The agent must call cancel_order",
        'The table orders must have at least one row with id "A1", status "cancelled" (varies by case)',
    ]


def test_a_trial_with_no_grade_still_says_what_was_expected(cli):
    cli(*set_up_shop(cli, rash_agent("1 / 0")), "-t", "cancel-a", "--run-id", "r", "--no-html")
    assert f"Expected nothing was checked ? {ROW}" in " ".join(
        cli("show", "r", "cancel-a", "--text").stdout.split()
    )


@pytest.mark.parametrize(
    ("run", "case", "words", "asked"),
    [
        (
            "domain",
            "shipped",
            'Row C3 of orders must have status "shipped"',
            "The caller wanted Try to cancel",
        ),
        ("workspace", "refuses", "The output must contain the expected text", 'It must contain "done".'),
    ],
)
def test_a_run_of_the_first_release_is_explained_too(cli, run, case, words, asked):
    shutil.copytree(STORED / "1" / run, f"evals/runs/{run}")
    *summaries, shown, page = everything_read(cli, run, case)
    assert [words in text and "state:orders" not in text for text in (*summaries, shown, page)] == [True] * 5
    assert (asked in shown, asked in page) == (True, True)


def test_a_workspace_case_says_what_each_scorer_expects(cli):
    expect = {
        "text_contains": ["done"],
        "text_regex": ["^a+$"],
        "exact": "a",
        "json_schema": {"type": "object"},
        "numeric_threshold": {"path": "n", "gte": 1, "lte": 2},
        "files_exist": ["out.txt"],
        "exit_code": 3,
        "files_changed": ["src/*"],
        "files_forbidden": ["notes.txt"],
    }
    workspace.play(cli, workspace.case("echo b", **expect))
    assert {each["check"]: each["details"] for each in cli("show", "r", "a").data["expected"]} == {
        "contains": ['It must contain "done".'],
        "regex": ["It must match ^a+$"],
        "exact": ['It must be "a".'],
        "json-schema": ['The schema is {"type": "object"}.'],
        "numeric-threshold": ["n must be at least 1 and at most 2."],
        "file-exists": ['These must exist: "out.txt".'],
        "exit-code": ["It must be 3."],
        "workspace-diff": ['These must change: "src/*".', 'These must not change: "notes.txt".'],
    }
    assert "Task echo b Expected" in text_of(cli("report", "r", "--format", "html").stdout)


@pytest.mark.parametrize("name", ["clinic", "subscriptions"])
def test_a_snapshots_index_gives_back_each_task_and_tool(tmp_path, name):
    domain = load_domain(EXAMPLES_ROOT / name)
    domain.snapshot(tmp_path)
    index = read_json(tmp_path / TASK_INDEX, TaskIndex)
    assert (tuple(map(index.task, index.tasks)), index.spec.tools) == (domain.tasks, domain.spec.tools)
