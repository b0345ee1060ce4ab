import shutil

import pytest

from tests.package.stored_runs import STORED
from tests.probing import library
from tests.support import workspace
from tests.support.cli import ACK, Cli, tree
from tests.support.past_runs import shop_with_a_past
from tests.support.shop import set_up_shop


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    with pytest.MonkeyPatch.context() as monkeypatch, Cli(folder) as cli:
        monkeypatch.chdir(folder)
        shop_with_a_past(cli)
    return folder


@pytest.fixture
def past(cli, project):
    shutil.copytree(project, cli.cwd, dirs_exist_ok=True)
    return cli


def column(data, *keys):
    """The oldest first."""
    return [tuple(run[key] for key in keys) for run in reversed(data["runs"])]


def test_each_run_has_its_score_its_cost_and_what_changed(past):
    before, data = tree(past.cwd), past("history", "shop").data
    assert column(data, "run_id", "sort", "score", "changed", "cost_usd") == [
        ("r1", "whole", 1, [], pytest.approx(0.0045)),
        ("r2", "whole", pytest.approx(2 / 3), [], pytest.approx(0.0045)),
        ("r3", "filtered", 0.5, [], pytest.approx(0.003)),
        ("r4", "whole", pytest.approx(2 / 3), ["agent"], None),
        ("r5", "whole", pytest.approx(2 / 3), ["cases"], None),
        ("r6", "incomplete", 0.5, [], None),
    ]
    # Wilson's interval for 3 of 3.
    assert data["runs"][-1]["interval"] == {"low": pytest.approx(0.4385, abs=1e-4), "high": 1}
    summary = data["summary"]
    assert (summary["known_cost_usd"], summary["runs_of_unknown_cost"]) == (pytest.approx(0.012), 3)
    assert [(c["id"], c["status"], c["run_id"], c["changed"], c["standing"]) for c in data["cases"]] == [
        ("shipped", "broke", "r4", ["agent"], {"passes": 0, "graded": 2}),
        ("cancel-b", "was_flaky", "r3", [], {"passes": 1, "graded": 3}),
    ]
    assert tree(past.cwd) == before
    text = past("history", "shop", "--text").stdout
    assert "Cost: at least $0.0120, and unknown for 3 runs." in text
    assert "Passed 2 of 2, then 0 of 2 once the agent changed in r4." in text


def test_a_filter_scores_its_own_cases_and_a_run_that_has_them_all_joins_the_trend(past):
    data = past("history", "shop", "--tag", "cancel").data
    assert column(data, "sort", "score")[:4] == [("whole", 1), ("whole", 0.5), ("whole", 0.5), ("whole", 1)]
    assert [case["id"] for case in data["cases"]] == ["cancel-b"]
    data = past("history", "shop", "--tasks", "shipped").data
    assert column(data, "run_id", "changed")[:4] == [("r1", []), ("r2", []), ("r4", ["agent"]), ("r5", [])]
    assert past("history", "shop", "--tag", "cancle").error["did_you_mean"] == "cancel"


def test_an_unreadable_run_is_a_warning_and_an_unfinished_one_has_no_score(past):
    past.write("evals/runs/r1/run.json", "{")
    results = past.cwd / "evals/runs/r2/results.json"
    results.write_text(results.read_text().replace('"status": "fail"', '"status": "pass"'))
    (past.cwd / "evals/runs/r5/manifest.json").unlink()
    reply = past("history", "shop")
    assert (reply.exit, reply.warnings) == (0, ["W_RUN_UNREADABLE"] * 2)
    assert column(reply.data, "run_id", "sort", "outcome")[1:3] == [
        ("r4", "whole", "complete"),
        ("r5", "incomplete", None),
    ]
    assert (reply.data["runs"][1]["score"], reply.data["summary"]["unreadable_runs"]) == (None, 2)


def test_the_runs_are_found_by_path_in_another_folder_and_once_the_suite_is_gone(past):
    past(*set_up_shop(past)[:2], "--agent", "noop", "--run-id", "idle", "--no-html")
    assert column(past("history", "evals/suites/shop", "--agent", "noop").data, "run_id") == [("idle",)]
    assert past("history", "shop", "--agent", "nop").error["did_you_mean"] == "noop"
    shutil.move(past.cwd / "evals/runs", past.cwd / "kept")
    assert past("history", "shop").data["runs"] == []
    shutil.rmtree(past.cwd / "evals/suites")
    assert past("history", "shop", "--runs-dir", "kept").data["summary"]["run_count"] == 7
    assert past("history", "shop").error["code"] == "E_SUITE_NOT_FOUND"
    assert "not a directory" in past("history", "shop", "--runs-dir", "gone").error["message"]


def test_either_list_is_paged_and_a_file_is_whole(past):
    first = past("history", "shop", "--limit", 4)
    assert column(past.paste(first.commands[-1]).data, "run_id") == [("r1",), ("r2",)]
    assert past.paste(first.commands[0]).data["path"] == "history.html"
    assert len(past("history", "shop", "--list", "cases", "--limit", 1).data["cases"]) == 1
    assert past("history", "shop", "-o", "out", "--format", "json").data["path"] == "out/history.json"
    assert past.read_json("out/history.json")["runs"] == past("history", "shop").data["runs"]


def test_a_probe_and_a_regrade_are_outside_the_trend_and_count_for_no_case(cli):
    words = library.set_up(cli, "repeats-a-lost-write")
    cli("run", *words[1:], "--run-id", "r", "--no-html")
    cli(*words, "--tasks", "reminder", "--vary", "faults", "--no-html", "--run-id", "p")
    cli.write("evals/suites/library/domain.yaml", library.LIBRARY.replace("    soft: true\n", ""))
    cli("regrade", "r", "--run-id", "again", "--no-html")
    data = cli("history", "library").data
    assert column(data, "sort") == [("whole",), ("probe",), ("regrade",)]
    assert (data["runs"][1]["score"], data["cases"], data["summary"]["whole_runs"]) == (None, [], 1)


def test_a_workspace_run_of_some_cases_is_filtered_and_its_cost_is_unknown(cli):
    workspace.play(cli, workspace.case(exit_code=0), workspace.case(id="b", exit_code=0))
    cli("run", "s", "--tasks", "a", "--run-id", "some", ACK)
    assert column(cli("history", "s").data, "sort", "cost_usd") == [("whole", None), ("filtered", None)]


@pytest.mark.parametrize(("kind", "flaky"), [("domain", "cancel-b"), ("workspace", "wavers")])
def test_a_released_run_has_a_history_and_jobs_list_names_its_agent(cli, kind, flaky):
    record = cli.read_json(shutil.copytree(STORED / "1" / kind, cli.cwd / "evals/runs" / kind) / "run.json")
    data = cli("history", record["suite"]["name"]).data
    assert column(data, "sort", "score") == [("incomplete", 0.625)]
    assert [(case["id"], case["status"]) for case in data["cases"]] == [(flaky, "flaky")]
    agent = record["participants"]["agent" if kind == "domain" else "runner"]["spec"]
    assert cli("jobs", "list").data["runs"][0]["agent"] == agent
    assert agent[:20] in cli("jobs", "list", "--text").stdout
    (cli.cwd / "evals/runs" / kind / "manifest.json").unlink()
    assert cli("jobs", "list").data["runs"][0]["agent"] == agent
