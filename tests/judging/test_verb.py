"""`judge RUN`, and how stored verdicts outlast an edit."""

import json
import shutil

import pytest

from tests.support.cli import ACK, tree
from tests.support.fake_models.answers import Say
from tests.support.fake_models.shop import careful, run_shop
from tests.support.judged_shop import (
    BRIEF,
    GATE,
    INSULT,
    JUDGE,
    POLITE,
    asked,
    counts,
    edit_criteria,
    fair,
    import_conversations,
    outcomes,
    run_judged,
    with_criteria,
)
from tests.support.shop import sessions

SHORT = BRIEF.replace("brief.", "short.")
CONVERSATIONS = [("cancel-a", 0, "Done."), ("cancel-b", 0, f"Done, {INSULT}.")]


def test_a_finished_run_is_judged_in_place_and_then_for_free(cli, fake, monkeypatch):
    before = run_judged(cli).data

    reply = cli("judge", "r", "-m", "claude")

    assert (reply.exit, reply.data["run_id"], reply.data["report_hash"]) == (0, "r", before["report_hash"])
    assert [(row["case"], row["verdict"], row["quote"]) for row in reply.data["flagged"]] == [
        ("cancel-b", "fail", INSULT)
    ]
    assert reply.stderr.startswith(
        "Plan: 3 verdicts from claude-opus-5-5 (anthropic); up to 6 calls; at most $"
    )
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for verb in ("report", "judge", "regrade"):
        assert counts(cli(verb, "r").data) == (2, 1, 0, 0, 0)
    assert (len(fake.seen), len(sessions(cli))) == (3, 3)
    assert [cli.paste(command).exit for command in reply.commands] == [0, 0]


def test_a_dry_run_is_free_writes_nothing_and_bounds_the_cost(cli, fake):
    run_judged(cli, criteria=[POLITE, BRIEF])
    before = tree(cli.cwd)

    plan = cli("judge", "r", "--dry-run")

    assert (plan.data["verdicts"], plan.data["max_calls"], plan.data["run_id"]) == (6, 12, "r")
    assert (fake.seen, fake.listings, tree(cli.cwd)) == ([], [], before)
    fake.judge = lambda seen: Say("?", usage=(len(seen.text), 4096, 0, 0))  # A token for every character.
    spent = cli.paste(plan.commands[0]).data["spent"]
    assert spent["models"][0]["calls"] == 12
    assert plan.data["bound_usd"] / 2 < spent["cost_usd"] <= plan.data["bound_usd"]


def test_the_cap_is_for_this_command_and_the_offer_goes_on(cli, fake):
    run_judged(cli)
    cli.write("prices.json", json.dumps({"local": {"input": 10, "output": 0}}))  # Each call costs a cent.

    first = cli(
        "judge", "r", "-m", "openai:local", "--prices", "prices.json", "--max-cost", "0.02", "-c", "1"
    )

    assert (first.exit, first.data["undecided"], first.data["spent"]["cost_usd"]) == (4, 1, 0.02)
    second = cli.paste(first.commands[0])
    assert (second.exit, second.data["spent"]["cost_usd"], second.data["usage"]["cost_usd"]) == (
        0,
        0.01,
        0.03,
    )


def test_a_cap_needs_a_price(cli, fake):
    run_judged(cli)

    assert cli("judge", "r", "-m", "openai:local", "--max-cost", "1").error["flag"] == "--max-cost"


def test_only_an_edited_criterion_is_paid_for_again_however_often_the_suite_is_edited(cli, fake):
    run_judged(cli, *JUDGE, criteria=[POLITE, BRIEF])
    source = tree(cli.cwd / "evals/runs/r")
    fake.seen.clear()
    edit_criteria(cli, POLITE, SHORT)
    plan = cli("judge", "r", "--dry-run").data

    first = cli("judge", "r").data

    assert (plan["verdicts"], plan["run_id"], first["regraded_from"]) == (3, first["run_id"], "r")
    assert (asked(fake), tree(cli.cwd / "evals/runs/r")) == (["The agent is short."] * 3, source)
    fake.seen.clear()
    edit_criteria(cli, POLITE.replace("never", "not"), SHORT)
    assert cli("judge", "r", "--dry-run").data["verdicts"] == 3
    second = cli("judge", "r").data
    assert (asked(fake), counts(second, "brief")) == (["The agent is not rude."] * 3, (3, 0, 0, 0, 0))
    assert cli("judge", "r").data["run_id"] == second["run_id"] != first["run_id"]
    assert len(fake.seen) == 3


@pytest.mark.parametrize("verb", ["regrade", "judge"])
def test_renaming_rewrapping_or_gating_a_criterion_is_free(cli, fake, verb):
    run_judged(cli, *JUDGE)
    edit_criteria(cli, '{id: kind, criterion: "The agent is\\n  never rude.", gate: true}')

    data = cli(verb, "r").data

    assert (outcomes(cli, data["run_id"])["cancel-b"], len(fake.seen)) == ("failed", 3)


def test_a_regrade_under_a_new_gate_passes_nothing_and_calls_nothing(cli, fake):
    run_judged(cli)
    edit_criteria(cli, GATE)

    reply = cli("regrade", "r", "--fail-on-fail")

    assert (reply.exit, set(outcomes(cli, reply.data["run_id"]).values()), fake.seen) == (4, {"skipped"}, [])
    judged = cli.paste(reply.commands[0])
    assert (judged.exit, judged.data["run_id"], len(sessions(cli))) == (6, reply.data["run_id"], 3)


def test_a_regrade_that_drops_the_gate_frees_the_trials_that_waited_for_it(cli, fake):
    fake.judge = [Say("")]
    run_judged(cli, *JUDGE, criteria=[GATE])
    edit_criteria(cli)

    reply = cli("regrade", "r")

    assert (reply.exit, reply.data["run"]["ok"], list(reply.data["participants"])) == (
        0,
        True,
        ["agent", "caller"],
    )


def test_an_import_under_a_gate_is_incomplete_until_it_is_judged(cli, fake):
    edit_criteria(cli, GATE)

    imported = import_conversations(cli, CONVERSATIONS, "--fail-on-fail")

    assert (imported.exit, set(outcomes(cli).values()), fake.seen) == (4, {"skipped"}, [])
    assert cli.paste(imported.commands[0]).exit == 6
    assert outcomes(cli) == {"cancel-a": "passed", "cancel-b": "failed"}
    assert cli(*imported.argv).exit == 6


def test_what_is_offered_for_a_judged_import_runs_as_pasted(cli, fake):
    edit_criteria(cli, GATE)
    import_conversations(cli, [*CONVERSATIONS, ("cancel-a", 1, "Done.")])

    reply = cli("judge", "r")

    assert (reply.exit, reply.data["undecided"]) == (4, 0)
    assert reply.commands[0].startswith("evalctl import trajectories")
    assert cli.paste(reply.commands[0]).envelope["ok"]


def test_another_judge_gets_a_run_of_its_own_under_the_same_gates(cli, fake):
    run_judged(cli, *JUDGE, "--fail-on-fail", criteria=[GATE])

    reply = cli("judge", "r", "-m", "openai:local")

    assert (reply.exit, reply.data["regraded_from"], len(fake.seen)) == (6, "r", 6)
    assert cli("report", "r").data["participants"]["judge"]["spec"] == "claude:claude-opus-5-5"


def test_a_run_whose_suite_is_gone_is_judged_by_its_snapshot(cli, fake):
    run_judged(cli)
    shutil.rmtree(cli.cwd / "evals/suites")

    assert counts(cli("judge", "r").data) == (2, 1, 0, 0, 0)
    assert cli("judge", "r", "--suite", "shop").error["code"] == "E_SUITE_NOT_FOUND"


def test_an_edit_that_rules_out_a_regrade_is_refused_before_a_call(cli, fake):
    run_judged(cli)
    cli.write(
        "evals/suites/shop/domain.yaml",
        with_criteria(BRIEF).replace("Look an order up before", "Look before"),
    )

    replies = [cli("judge", "r", "--dry-run"), cli("judge", "r")]

    assert ([reply.error["code"] for reply in replies], fake.seen) == (["E_RUN_CONFLICT"] * 2, [])
    as_it_ran = replies[1].error["hint"].removesuffix(".").split()[-2:]
    assert counts(cli("judge", "r", *as_it_ran).data) == (2, 1, 0, 0, 0)


def test_a_gate_cannot_be_edited_out_of_the_snapshot(cli, fake):
    fake.judge = [Say("")]
    run_judged(cli, *JUDGE, criteria=[GATE])
    cli.write("evals/runs/r/suite-snapshot/domain.yaml", with_criteria(POLITE))
    shutil.rmtree(cli.cwd / "evals/suites")

    assert cli("judge", "r").error["code"] == "E_RUN_CONFLICT"


def test_a_damaged_file_of_verdicts_costs_verdicts_and_never_the_trial(cli, fake):
    run_judged(cli, *JUDGE, criteria=[GATE])
    cli.write("evals/runs/r/cases/cancel-b/verdicts.json", "[{")
    assert cli("run", "--resume", "r", "--agent", "agent.py").data["existing"]

    regraded = cli("regrade", "r")

    assert (regraded.exit, counts(regraded.data)) == (4, (2, 0, 0, 0, 1))
    assert counts(cli.paste(regraded.commands[0]).data) == (2, 1, 0, 0, 0)
    assert (len(fake.seen), len(sessions(cli))) == (4, 3)


def test_a_stored_server_needs_the_invokers_word(cli, fake, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    fake.judge = [Say("")]
    ran = run_judged(cli, "--judge", "openai:local", "--openai-base-url", f"{fake.url}/v1")
    fake.judge = fair

    assert cli("judge", "r").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert cli.paste(ran.commands[0]).exit == 0
    assert cli("judge", "r", ACK).exit == 0


def test_a_judge_at_another_provider_never_moves_the_agent_there(cli, fake):
    fake.agent = careful
    run_shop(cli, "--agent", "claude", "--max-cost", "0.018", domain=with_criteria(POLITE))
    judged = cli("judge", "r", "--provider", "bedrock")
    fake.seen.clear()

    cli.paste(judged.commands[0])

    assert {(seen.role, seen.path) for seen in fake.seen} == {("agent", "/v1/messages")}
    fake.seen.clear()
    assert cli("judge", "r").data["undecided"] == 0
    assert {seen.path.rpartition("/")[2] for seen in fake.seen} == {"invoke"}


def test_the_flagged_verdicts_are_paged_and_a_later_page_asks_nothing(cli, fake):
    run_judged(cli)
    fake.judge = [Say("")]
    first = cli("judge", "r", "--limit", "2")

    second = cli.paste(first.commands[-1])

    cases = [row["case"] for reply in (first, second) for row in reply.data["flagged"]]
    assert (cases, len(fake.seen)) == (["cancel-a", "cancel-b", "shipped"], 3)


def test_a_workspace_run_has_nothing_to_judge(cli):
    cli("run", "examples/code-review", "--run-id", "w", ACK)

    assert "workspace suite" in cli("judge", "w").error["message"]
    assert cli("calibrate", "w", "--sample", "5").error["flag"] == "RUN"


def test_some_cases_can_be_judged_first_and_a_call_can_add_a_gate(cli, fake):
    run_judged(cli)
    assert cli("judge", "r", "--floor", "nothing=50").error["flag"] == "--floor"
    assert cli("judge", "r", "--tasks", "shipped", "--dry-run").data["verdicts"] == 1
    some = cli("judge", "r", "--tasks", "shipped")
    assert (some.exit, some.data["undecided"], len(asked(fake))) == (4, 2, 1)
    rest = cli("judge", "r", "--fail-on-fail")
    assert (rest.exit, [gate["name"] for gate in rest.data["gates"]], len(asked(fake))) == (
        0,
        ["fail_on_fail"],
        3,
    )
    assert cli("report", "r").data["gates"] == []
