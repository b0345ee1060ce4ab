"""Which tests a case requires, and what the reports say of those that fall short."""

from xml.etree import ElementTree

import pytest

from evalctl.workspace.scorers.per_test.reporting import gives_report
from evalctl.workspace.spec.formats import ScorerEntry
from tests.support.cli import ACK
from tests.support.workspace import case, play, run, statuses, write_suite
from tests.workspace.per_test.calc import FILES, FIXED, TEST, UNITTEST, bug, findings, passing, writes

BREAKS = writes(FIXED.replace("-a", "a"))
# The agent's `report` is the tests' report.
COPIES = {"name": "tests", "command": "cp -RP report $EVALCTL_TEST_REPORT", "shell": True}
RESULTS = {
    "passed": "",
    "failed": "<failure/>",
    "skipped": "<skipped/>",
    "xfailed": '<skipped type="pytest.xfail"/>',
}


def reports(file="report", **outcomes):
    tests = "".join(
        f'<testcase classname="t.m.C" name="{n}">{RESULTS[o]}</testcase>' for n, o in outcomes.items()
    )
    return writes(f"<testsuites><testsuite>{tests}</testsuite></testsuites>", file)


def passing_by_report(cli, tasks, scorer=COPIES, **lists):
    return passing(cli, scorer, tasks, {"fixture/a": ""}, hidden=None, solution=None, **lists)


def test_not_fixed_is_told_from_fixed_and_broke_everywhere(cli):
    passing(cli, UNITTEST, {"idle": "echo > notes", "breaks": BREAKS})
    said = {
        "idle": "not fixed: test_calc.Calc.test_add",
        "breaks": "fixed, and broke test_calc.Calc.test_neg",
    }
    junit = ElementTree.fromstring(cli("report", "r", "--format", "junit").stdout)
    messages = {test.get("name"): test[0].get("message") for test in junit.iter("testcase")}
    for id, words in said.items():
        assert words in messages[id]
        assert words in cli("report", "r", "--format", "markdown").stdout.replace("\\", "")
        assert words in " ".join(cli("report", "r", "--text").stdout.split())
    assert findings(cli) == {"idle": "tests failed", "breaks": "tests failed"}  # As `report_hash` has them.
    triaged = cli("triage", "r").stdout
    assert all(rule in triaged for rule in ("not_fixed", "broke_tests"))


def test_the_solution_and_the_fixture_are_tested_once_for_all_trials(cli):
    log = cli.cwd / "log"
    counted = f"import calc; open('{log}', 'a').write(str(calc.add(2, 3)) + ' ')\n{TEST}"
    files = FILES | {"hidden/test_calc.py": counted}
    write_suite(cli, bug(writes("add = neg = lambda *_: 0")), files=files, scorers=[UNITTEST])
    run(cli, "--trials", "3")
    assert sorted(log.read_text().split()) == ["-1", "0", "0", "0", "5"]


def test_a_test_that_only_the_solution_could_have_is_not_required(cli):
    changing = "import os\nsetattr(Calc, 'test_' + os.urandom(4).hex(), lambda _: None)\n"
    changing += "Own = getattr(calc, 'Own', 0)"
    own = "import unittest\nclass Own(unittest.TestCase):\n    def test_own(self): pass\n"
    files = FILES | {"hidden/test_calc.py": TEST + changing, "solution/calc.py": FIXED + own}
    assert passing(cli, UNITTEST, {"fix": writes(FIXED)}, files) == {"fix"}


def test_a_solution_that_gives_no_report_is_warned_of(cli):
    files = FILES | {"solution/calc.py": "import os; os._exit(1)"}
    reply = play(cli, bug(writes(FIXED)), files=files, scorers=[UNITTEST])
    assert (statuses(cli), "W_SOLUTION_UNUSABLE" in reply.warnings) == ({"a": "pass"}, True)


def test_with_lists_a_test_that_is_in_neither_may_fail(cli):
    tasks = {"breaks": BREAKS, "idle": "true"}
    assert passing(cli, UNITTEST, tasks, fail_to_pass=["test_calc.py::Calc::test_add"]) == {"breaks"}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("strict", {"passed-passed"}), ("swe-bench", {"passed-passed", "xfailed-passed", "passed-skipped"})],
)
def test_each_rule_accepts_its_own_outcomes(cli, rule, expected):
    pairs = [*(f"{outcome}-passed" for outcome in RESULTS), "passed-skipped", "passed-failed"]
    tasks = {pair: reports(**dict(zip(("new", "old"), pair.split("-"), strict=True))) for pair in pairs}
    tasks["missing"] = reports(new="passed")
    lists = {"fail_to_pass": ["t/m.py::C::new"], "pass_to_pass": ["old (t.m.C)"]}
    assert passing_by_report(cli, tasks, COPIES | {"rule": rule}, **lists) == expected
    assert findings(cli)["missing"] == "fixed, and broke old (t.m.C) (missing)"


def test_an_id_may_be_a_bare_name_or_cut_as_in_swe_bench_and_the_worst_match_counts(cli):
    first = reports("report/1.xml", a="passed", **{"b[x y]": "passed"})
    tasks = {
        "all": f"mkdir report\n{first}",
        "one": f"mkdir report\n{first}{reports('report/2.xml', **{'b[x z]': 'failed'})}",
    }
    lists = {"fail_to_pass": ["a", "t/m.py::C::b[x"]}
    assert passing_by_report(cli, tasks, COPIES | {"rule": "swe-bench"}, **lists) == {"all"}


def test_a_report_that_cannot_be_read_passes_nothing(cli):
    tasks = {
        "text": "echo hello > report",
        "encoding": """echo '<?xml version="1.0" encoding="none"?><a/>' > report""",
        "link": f"{reports('real', a='passed')}ln -s workspace/real report",
        "empty": "mkdir report",
    }
    assert passing_by_report(cli, tasks, fail_to_pass=["a"]) == set()
    assert findings(cli) == {
        "text": "the test report is not JUnit XML",
        "encoding": "the test report is not JUnit XML",
        "link": "the test report is not a plain file",
        "empty": "the tests wrote no report",
    }


def test_the_lists_are_answers_and_a_regrade_applies_new_ones(cli):
    task = (
        reports(a="passed", b="failed") + 'if grep -q "_to_pas[s]" "$EVALCTL_CASE_FILE"; then rm report; fi'
    )
    play(cli, case(task) | {"fail_to_pass": ["a"]}, scorers=[COPIES], hide_expect=True)
    write_suite(
        cli, case(task) | {"fail_to_pass": ["a"], "pass_to_pass": ["b"]}, scorers=[COPIES], hide_expect=True
    )
    cli("regrade", "r", "--suite", "s", "--run-id", "again", ACK)
    assert (statuses(cli), statuses(cli, "again")) == ({"a": "pass"}, {"a": "fail"})


@pytest.mark.parametrize(
    ("fields", "entry", "words"),
    [
        ({"fail_to_pass": ["a"], "pass_to_pass": ["a"]}, {}, "in fail_to_pass too"),
        ({"fail_to_pass": ["a"]}, {"report": False}, "Nothing checks these"),
        ({}, {"plant": {"path": "../p", "text": "$EVALCTL_PLANTED_TEST"}}, "inside the workspace"),
        ({}, {"plant": {"path": "p", "text": "x"}}, "Name the test"),
        ({}, {"rule": "swe-bench", "report": False}, "need a report"),
    ],
)
def test_keys_that_cannot_work_are_reported(cli, fields, entry, words):
    write_suite(cli, case() | fields, scorers=[COPIES | entry])
    assert words in cli("validate", "s").stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", True),
        ("cd x && PYTHONPATH=src .venv/bin/pytest -q", True),
        (". .venv/bin/activate; uv run python3.12 -W error -m pytest", True),
        ("'/my env/bin/python' -B -m unittest discover", True),
        ("sh -c 'pytest -q'", True),
        ("pip install pytest && make test", False),
        ("pytest --version && make test", False),
        ("python -I -m pytest", False),
        ("env -i pytest", False),
        (". ./env.sh && pytest", False),
        ("tox -- pytest", False),
        ("pytest-watch", False),
    ],
)
def test_the_reporter_is_loaded_only_where_it_is_sure_to_arrive(command, expected):
    assert gives_report(ScorerEntry(name="tests", command=command, shell=True)) is expected


def test_a_case_with_a_solution_whose_setup_fails_is_skipped_and_unaudited(cli):
    broken = bug(writes(FIXED), setup={"argv": ["false"]})
    reply = play(cli, broken, bug(writes(FIXED), "b"), files=FILES, scorers=[UNITTEST])
    assert (reply.exit, statuses(cli)) == (0, {"a": "error", "b": "pass"})
    assert "setup exited 1" in cli("lint", "s", ACK, "--json").data["cases"][0]["problems"][0]["message"]
    assert "setup failed" in cli("audit", "s", ACK, "--json").data["unaudited"][0]["reason"]


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_trial_whose_setup_failed_regrades_as_it_was(cli, is_mended):
    broken = bug(writes(FIXED), setup={"argv": ["test", "-e", f"{cli.cwd}/mended"]})
    first = play(cli, broken, bug(writes(FIXED), "b"), files=FILES, scorers=[UNITTEST])
    if is_mended:
        cli.write("mended", "")
    again = cli("regrade", "r", "--run-id", "again", ACK)
    assert (again.exit, statuses(cli, "again")) == (0, {"a": "error", "b": "pass"})
    assert again.data["report_hash"] == first.data["report_hash"]


def test_a_test_that_the_solution_passes_is_not_confused_with_one_of_a_like_name(cli):
    grouped = '<testcase classname="big" name="adds"><skipped/></testcase>'
    files = {
        "fixture/r.xml": f"<testsuite>{grouped}</testsuite>",
        "hidden/notes.txt": "",
        "solution/r.xml": (fixed := f'<testsuite><testcase name="adds"/>{grouped}</testsuite>'),
    }
    other = '<testsuite><testcase classname="big" name="adds"/></testsuite>'
    tasks = {"fix": writes(fixed, "r.xml"), "other": writes(other, "r.xml")}
    scorer = {"name": "tests", "argv": ["cp", "r.xml", "$EVALCTL_TEST_REPORT"]}
    assert passing(cli, scorer, tasks, files) == {"fix"}
