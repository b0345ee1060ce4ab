"""`--fields` keeps some parts of `data`, and changes nothing else."""

import pytest

from evalctl.cli.long_runs.ending import StoredAnswer
from evalctl.cli.registry import load_verb
from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.fields import select
from evalctl.contract.paging import Paging
from evalctl.payloads.running.state import JobList
from tests.support.cli import tree
from tests.support.shop import rash_agent, sessions, set_up_shop


def test_paths_go_through_lists_and_mappings_and_the_rest_is_as_without(cli):
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "r", "--fail-on-fail", "--no-html")
    reply = cli(*run, "--fields", "outcome,scores.pass_hat.1", "--fields=participants.*.spec,baseline.run_id")
    assert reply.data == {
        "outcome": "gate_failed",
        "scores": {"pass_hat": {"1": 2 / 3}},
        "participants": {"agent": {"spec": "agent.py"}, "caller": {"spec": "scripted"}},
        "baseline": None,
    }
    assert (reply.exit, reply.commands) == (6, cli(*run).commands)
    assert not any(b"--fields" in content for content in tree(cli.cwd / "evals").values() if content)
    pages = [cli("--fields", "cases.id,failures.id,suite_name", "report", "r", "--limit", 2)]
    pages.append(cli.paste(pages[0].commands[-1]))
    assert [page.data for page in pages] == [
        {"cases": [{"id": id} for id in ids], "failures": [{"id": "shipped"}], "suite_name": "shop"}
        for ids in (["cancel-a", "cancel-b"], ["shipped"])
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("outcom", "outcome"),
        ("scorse.pas_hat.1", "scores.pass_hat.1"),
        ("data.outcome", "outcome"),
        ("gates[].ok", "gates.ok"),
        ("gates.0.ok", "gates.ok"),
        ("pass_hat", "scores.pass_hat"),
        ("outcome.length", None),
        ("zzz", None),
        ("a..b", None),
        ("", None),
    ],
)
def test_a_wrong_path_is_refused_before_anything_runs(cli, typed, meant):
    error = cli(*set_up_shop(cli), "--fields", f"run_id,{typed}").error
    assert (error["code"], error["flag"], error.get("did_you_mean")) == ("E_CASE_INVALID", "--fields", meant)
    assert error.get("corrected_command", "").endswith(f"--fields run_id,{meant}") == bool(meant)
    assert (sessions(cli), (cli.cwd / "evals/runs").exists()) == ([], False)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("robot-docs guide --fields a", "E_UNKNOWN_FLAG"),
        ("jobs list --fields count --text", "E_CASE_INVALID"),
        ("history shop --format html --fields runs", "E_CASE_INVALID"),
        ("report r --format junit --fields outcome", "E_CASE_INVALID"),
    ],
)
def test_it_is_refused_where_there_is_no_data(cli, words, code):
    assert cli(*words.split()).error["code"] == code


def test_a_path_is_checked_against_the_form_that_is_asked_for(cli):
    assert "--brief" in cli("report", "r", "--fields", "pass_hat_k").error["hint"]
    assert cli(*set_up_shop(cli), "--detach", "--fields", "outcome").error["flag"] == "--fields"
    assert cli("report", "r", "--brief", "--fields", "scores").error["flag"] == "--fields"
    assert cli("report", "r", "--fields", "failures.case_id").error["did_you_mean"] == "failures.id"


def test_a_whole_part_wins_over_a_piece_and_what_is_absent_is_left_out():
    data = {"a": {"b": 1, "c": 2}, "x.y": 3, "rows": [{"v": {"w": 1}}, {"v": "text"}, {}]}
    assert select(data, ["a.b", "a", r"x\.y", "rows.v.w", "gone"]) == {
        "a": {"b": 1, "c": 2},
        "x.y": 3,
        "rows": [{"v": {"w": 1}}, {}, {}],
    }


def test_the_answer_that_a_run_stores_for_wait_does_not_keep_it():
    paging = Paging(limit=1)
    invocation = Invocation(
        verb=load_verb("probe"), given={}, paging=paging, json=True, color=False, fields=("outcome",)
    )
    answer = Answer(data=JobList(runs=(), count=0, total_count=2), page=paging.page(["a", "b"], str))
    (offer,) = StoredAnswer.of(answer, invocation).commands
    assert offer.command == "evalctl probe --limit 1 --cursor a --json"
