import json
from xml.etree import ElementTree

import pytest
from junitparser import Error, Failure, JUnitXml

from tests.support import workspace
from tests.support.shop import SHOP, good_agent, set_up_shop
from tests.support.stored_runs import ODD_ID, SHOWN, flaky_shop, hostile_shop, patched_workspace


def read_back(cli, run="r"):
    """Each suite's tests by name. The totals that the file states must be those that the parser counts."""
    xml = JUnitXml.fromfile(cli("report", run, "--format", "junit", "-o", "out").data["path"])
    stated = [(part.tests, part.failures, part.errors, part.skipped) for part in (xml, *xml)]
    xml.update_statistics()
    assert stated == [(part.tests, part.failures, part.errors, part.skipped) for part in (xml, *xml)]
    return {suite.name: {test.name: test.result for test in suite} for suite in xml}


def kinds(suites):
    return {
        name: {test: [type(r) for r in results] for test, results in s.items()} for name, s in suites.items()
    }


@pytest.mark.slow
def test_each_case_is_one_test_however_many_trials_it_had(cli):
    flaky_shop(cli, "--fail-under", 50)
    suites = read_back(cli)
    assert kinds(suites) == {
        "shop": {"cancel-a": [], "cancel-b": [], "shipped": [Failure]},
        "shop gates": {"critical": [Failure], "fail_under": []},
    }
    (failure,) = suites["shop"]["shipped"]
    assert failure.message.startswith("flaky 2/4: ")
    assert [line[:14] for line in failure.text.splitlines()[-2:]] == ["Trial 1 failed", "Trial 3 failed"]


@pytest.mark.slow
def test_a_gate_that_fails_while_every_case_passes_is_red(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    edited = SHOP.replace("Look an order up before", "Always look before")
    assert (
        cli(
            *set_up_shop(cli, domain=edited),
            "--run-id",
            "r",
            "--baseline",
            "main",
            "--fail-on-significant-drop",
        ).exit
        == 6
    )
    assert kinds(read_back(cli)) == {
        "shop": {"cancel-a": [], "cancel-b": [], "shipped": []},
        "shop gates": {"significant_drop": [Failure]},
    }


def test_an_incomplete_run_is_an_error_though_every_graded_trial_passed(cli):
    cli(
        *set_up_shop(cli, good_agent('"#1" in self.session.id and 1 / 0')),
        "-t",
        "shipped",
        "-k",
        2,
        "--run-id",
        "r",
    )
    assert kinds(read_back(cli)) == {
        "shop": {"shipped": [Error]},
        "shop gates": {"every trial is graded": [Error]},
    }


def test_a_workspace_run_with_no_gate_has_just_its_cases(cli):
    patched_workspace(cli)
    suites = read_back(cli, "w")
    assert kinds(suites) == {"s": {"a": [Failure], "b": []}}
    assert 'The output must contain the expected text: missing text: value "done"' in suites["s"]["a"][0].text


def test_hostile_text_stays_text_and_the_offered_command_runs(cli):
    hostile_shop(cli)
    tests = read_back(cli)[SHOWN]
    description, _, command, *_ = tests[ODD_ID][0].text.splitlines()
    assert description == SHOWN
    assert cli.paste(command).data["case"] == ODD_ID
    assert "</script></pre>" in tests["cancel-b"][0].message


def times(cli, run="r"):
    root = ElementTree.fromstring(cli("report", run, "--format", "junit").stdout)
    return {each.get("name"): each.get("time") for each in root.iter() if "time" in each.attrib}


def test_a_cases_time_is_the_agents_in_all_its_trials(cli):
    cli(*set_up_shop(cli), "--run-id", "r", "--tasks", "cancel-a,cancel-b", "-k", 2, "--no-html", "-o", "out")
    for file in (cli.cwd / "evals/runs/r/cases").glob("*/state.json"):
        marker = json.loads(file.read_text())
        marker["grade"]["turn_ms"] = [1000, 250] if marker["id"] == "cancel-a" else [3]
        file.write_text(json.dumps(marker))
    assert times(cli) == {"evalctl r": "2.506", "shop": "2.506", "cancel-a": "2.500", "cancel-b": "0.006"}
    assert times(cli, "out/results.json") == {}


def test_in_a_workspace_it_is_the_runners(cli):
    workspace.play(cli, workspace.case(exit_code=0))
    file = "evals/runs/r/cases/a/runner.json"
    cli.write(file, json.dumps(cli.read_json(file) | {"duration_ms": 61_500}))
    assert times(cli)["a"] == "61.500"
