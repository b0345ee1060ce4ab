"""`evalctl.load_trials`: a stored trial's transcript and final world."""

import copy
import shutil
from pathlib import Path

import pytest

import evalctl
from tests.support.shop import good_agent, rash_agent, set_up_shop

RELEASED = Path(__file__).parents[2] / "goldens/runs/1"


def run(**keywords):
    return evalctl.run("shop", agent="agent.py", user="scripted", no_html=True, **keywords)


def refusal(*arguments):
    with pytest.raises(evalctl.EvalctlError) as raised:
        evalctl.load_trials(*arguments)
    return raised.value


def test_a_trial_has_its_calls_its_messages_and_the_world_before_and_after(cli, monkeypatch):
    set_up_shop(cli, good_agent('if self.session.id.endswith("#1"): return "**No.**"'))
    results = run(k=2, runs_dir="elsewhere", run_id="r")
    loaded = evalctl.load_results("elsewhere/r")
    monkeypatch.chdir("evals")

    for named in (results, loaded, "../elsewhere/r", Path("../elsewhere/r/results.json")):
        done, refused = evalctl.load_trials(named, "cancel-a")
        assert [(call.tool, call.args, call.ok, call.turn) for call in done.calls] == [
            ("get_order", {"id": "A1"}, True, 1),
            ("cancel_order", {"id": "A1"}, True, 1),
        ]
        assert [(each.role, each.text) for each in refused.messages[:2]] == [
            ("caller", "Please cancel A1"),
            ("agent", "No."),
        ]
        worlds = (done.initial_world, done.world, refused.world)
        assert [world["orders"]["A1"]["status"] for world in worlds] == ["open", "cancelled", "open"]
        assert done.world["orders"]["C3"] == {"id": "C3", "status": "shipped"}
        assert isinstance(done, evalctl.Trial) and not done.cut_short


def test_a_released_runs_trials_are_read():
    results = evalctl.load_results(RELEASED / "domain")
    [trial, *_] = evalctl.load_trials(results, "cancel-a")
    assert (trial.task_id, trial.world["orders"]["A1"]["status"]) == ("cancel-a", "cancelled")
    assert "only a domain's trials" in refusal(RELEASED / "workspace", "any").message


def test_results_never_lead_to_another_run_with_their_id(cli):
    set_up_shop(cli)
    first = run(run_id="r")
    assert evalctl.load_trials(copy.copy(first), "shipped")[0].calls[0].tool == "get_order"
    shutil.rmtree("evals/runs/r")
    assert refusal(first, "shipped").code == "E_RUN_NOT_FOUND"
    set_up_shop(cli, rash_agent())
    run(run_id="r")
    assert refusal(first, "shipped").code == "E_RUN_NOT_FOUND"


def test_a_trial_that_is_unknown_unplayed_or_edited_is_a_typed_error(cli):
    set_up_shop(cli, good_agent('return "No."'))
    results = run(run_id="r", jobs=1, fail_fast=True, fail_on_fail=True)
    [played] = Path("evals/runs/r/cases").glob("cancel-*/transcript.json")
    unplayed = "cancel-b" if played.parent.name == "cancel-a" else "cancel-a"
    assert refusal(results, "shiped").failure.did_you_mean == "shipped"
    assert "never played" in refusal(results, unplayed).message
    played.write_text(played.read_text().replace("No.", "Yes"))
    assert refusal(results, played.parent.name).code == "E_RUN_CORRUPT"


def test_a_trial_that_an_error_ended_says_so(cli):
    set_up_shop(cli, good_agent("raise OSError"))
    assert evalctl.load_trials(run(tasks=["shipped"]), "shipped")[0].cut_short
