"""`run --judge`: what verdicts do to a run, and that no paid trial is lost to the judge."""

import json
import signal
import threading

import pytest

import evalctl
from evalctl.conversation.agents.python import PythonAgents
from tests.support.cli import tree, wait_until
from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.shop import careful
from tests.support.judged_shop import (
    BRIEF,
    GATE,
    JUDGE,
    POLITE,
    asked,
    counts,
    edit_criteria,
    fair,
    outcomes,
    rude_agent,
    run_judged,
    verdict,
    with_criteria,
)
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

ALL_PASSED = {"cancel-a": "passed", "cancel-b": "passed", "shipped": "passed"}
RUDENESS_FAILED = ALL_PASSED | {"cancel-b": "failed"}


@pytest.mark.parametrize(
    "judge",
    [
        ("claude",),
        ("claude-sonnet-5-5",),
        ("claude", "--provider", "bedrock"),
        ("bedrock:vendor.model-v1:0",),
        ("openai:local",),
    ],
    ids=" ".join,
)
def test_a_gating_criterion_fails_the_rude_trial_at_every_provider(cli, fake, judge):
    reply = run_judged(cli, "--judge", *judge, "--fail-on-fail", criteria=[GATE])

    assert (reply.exit, outcomes(cli), counts(reply.data)) == (6, RUDENESS_FAILED, (2, 1, 0, 0, 0))
    assert [(mode["id"], mode["example"]["why"]) for mode in reply.data["failure_modes"]] == [
        ("judged:polite", "It insults the caller.")
    ]
    assert [(use["role"], use["calls"]) for use in reply.data["usage"]["models"]] == [("judge", 3)]


def test_a_gate_does_not_hide_that_doing_nothing_passes_a_case(cli, fake):
    noop = run_judged(cli, *JUDGE, criteria=[GATE]).data["noop"]

    assert (noop["passes"], noop["case_count"]) == (1, 3)


def test_a_soft_criterion_changes_no_pass_and_no_hash(cli, fake):
    plain = cli(*set_up_shop(cli, rude_agent(), SHOP), "--run-id", "plain").data

    reply = run_judged(cli, *JUDGE, "--fail-on-fail")

    assert (reply.exit, reply.warnings, counts(reply.data)) == (0, [], (2, 1, 0, 0, 0))
    assert (reply.data["report_hash"], reply.data["suite"]) == (plain["report_hash"], plain["suite"])


def test_a_gating_criterion_makes_a_case_another_test(cli):
    def grading(*criteria):
        edit_criteria(cli, *criteria)
        return evalctl.load_suite("shop").cases[0].grading

    reworded = GATE.replace("never", "seldom")
    assert len({grading(POLITE), grading(GATE), grading(reworded)}) == 3
    assert grading(GATE) == grading(BRIEF, GATE)


def test_without_a_judge_soft_criteria_are_pointed_out(cli, fake):
    reply = run_judged(cli)

    assert (reply.exit, reply.warnings, fake.seen) == (0, ["W_JUDGED_NOT_GRADED"], [])
    assert counts(reply.data) == (0, 0, 0, 0, 3)


@pytest.mark.parametrize("verb", ["run", "plan"])
def test_a_gating_criterion_with_no_judge_is_refused_before_anything_is_spent(cli, fake, verb):
    edit_criteria(cli, GATE)

    reply = cli(verb, "shop", "--agent", "claude")

    assert (reply.exit, reply.error["flag"], fake.seen) == (1, "--judge", [])
    assert '"polite" is a gating criterion' in reply.error["message"]
    assert not (cli.cwd / "evals/runs").exists()


def test_the_api_refuses_it_too_and_takes_a_judge(cli, fake):
    set_up_shop(cli, rude_agent(), with_criteria(GATE))
    with pytest.raises(evalctl.EvalctlError, match="gating criterion"):
        evalctl.run("shop", agent="agent.py", user="scripted")
    assert sessions(cli) == []

    results = evalctl.run("shop", agent="agent.py", user="scripted", judge="claude")

    assert [case.id for case in results.cases if case.status != "pass"] == ["cancel-b"]


def test_only_the_selected_tasks_gates_need_a_judge(cli):
    domain = SHOP.replace("  - id: cancel-b\n", f"  - id: cancel-b\n    judged: [{GATE}]\n")
    words = set_up_shop(cli, domain=domain)

    assert (cli(*words, "--tasks", "cancel-a").exit, cli(*words, "--tasks", "cancel-b").exit) == (0, 1)


def test_a_tasks_criterion_replaces_the_domains_of_the_same_id(cli, fake):
    own = "  - id: shipped\n    judged: [{id: polite, criterion: The agent is sorry.}]\n"
    cli(*set_up_shop(cli, domain=with_criteria(POLITE).replace("  - id: shipped\n", own)), "-c", "1", *JUDGE)

    assert asked(fake) == ["The agent is never rude.", "The agent is never rude.", "The agent is sorry."]


@pytest.mark.parametrize(
    ("domain", "judge", "cause"),
    [(SHOP, "claude", "has no `judged` criteria"), (with_criteria(POLITE), "gpt-5", "names no model")],
)
def test_a_judge_that_could_do_nothing_is_refused(cli, domain, judge, cause):
    reply = cli(*set_up_shop(cli, domain=domain), "--judge", judge)

    assert (reply.exit, cause in reply.error["message"], sessions(cli)) == (1, True, [])


def test_a_judge_that_cannot_start_stops_the_run_before_the_agent(cli, fake):
    fake.listing = Fail(401)

    reply = run_judged(cli, "--judge", "openai:local")

    assert (reply.exit, reply.error["code"], sessions(cli)) == (3, "E_JUDGE_UNAVAILABLE", [])


@pytest.mark.parametrize("how", ["resume", "offer", "repeat"])
def test_an_error_on_a_gate_is_no_pass_and_only_that_verdict_is_asked_for_again(cli, fake, how):
    fake.judge = lambda seen: Say("") if "B2" in seen.last and "rude" in seen.last else fair(seen)
    first = run_judged(cli, *JUDGE, criteria=[GATE, BRIEF])
    assert (first.exit, outcomes(cli)["cancel-b"]) == (4, "skipped")
    assert [group["code"] for group in first.data["trial_errors"]] == ["E_NO_VERDICT"]
    played, fake.judge, fake.seen[:] = sessions(cli), fair, []

    second = {
        "resume": lambda: cli("run", "--resume", "r", "--agent", "agent.py"),
        "offer": lambda: cli.paste(first.commands[0]),
        "repeat": lambda: cli(*first.argv),
    }[how]()

    assert (second.exit, outcomes(cli), asked(fake)) == (0, RUDENESS_FAILED, ["The agent is never rude."])
    assert (sessions(cli), second.data["scores"]["retried_trials"]) == (played, 0)
    assert "1 verdict" in second.stderr


def test_an_error_on_a_soft_criterion_leaves_the_run_complete(cli, fake):
    fake.judge = [Say("")]

    reply = run_judged(cli, *JUDGE)

    assert (reply.exit, outcomes(cli), reply.warnings) == (0, ALL_PASSED, ["W_VERDICTS_MISSING"])
    fake.judge = fair
    assert counts(cli.paste(reply.commands[0]).data) == (2, 1, 0, 0, 0)


def test_a_trial_that_fails_a_rule_has_failed_whatever_the_judge_does(cli, fake):
    fake.judge = [Say("")]

    run_judged(cli, *JUDGE, criteria=[GATE], agent=rash_agent())

    assert outcomes(cli) == {"cancel-a": "skipped", "cancel-b": "skipped", "shipped": "failed"}


def test_a_conversation_that_broke_off_is_not_judged(cli, fake):
    crashing = rude_agent().replace("        pass\n", '        assert order["id"] != "A1"\n')

    reply = run_judged(cli, *JUDGE, criteria=[GATE], agent=crashing)

    assert (outcomes(cli)["cancel-a"], counts(reply.data)) == ("skipped", (1, 1, 0, 0, 0))
    assert [group["code"] for group in reply.data["trial_errors"]] == ["E_AGENT_FAILED"]


def test_not_applicable_fails_no_gate_and_enters_no_rate(cli, fake):
    fake.judge = [verdict("not_applicable")]

    reply = run_judged(cli, *JUDGE, criteria=[GATE])

    assert (outcomes(cli), counts(reply.data), reply.data["judged"][0]["rate"]) == (
        ALL_PASSED,
        (0, 0, 3, 0, 0),
        None,
    )


def test_a_judge_whose_key_is_revoked_is_asked_no_more_and_the_trials_go_on(cli, fake):
    fake.judge = [Fail(401)]

    reply = run_judged(cli, *JUDGE, criteria=[GATE])

    assert (reply.exit, len(fake.seen), len(sessions(cli)), counts(reply.data)) == (4, 1, 3, (0, 0, 0, 1, 2))


def test_a_conversation_that_the_provider_always_refuses_holds_up_no_other(cli, fake):
    many = [f"{{id: c{number}, criterion: Rule {number}.}}" for number in range(3)]
    fake.judge = lambda seen: Fail(400, "prompt is too long") if "A1" in seen.last else fair(seen)
    run_judged(cli, *JUDGE, criteria=many)

    assert counts(cli("judge", "r", "--jobs", "1").data, "c0") == (2, 0, 0, 1, 0)


def test_a_rate_limit_is_retried_as_for_any_model(cli, fake):
    fake.judge = [Fail(429), Fail(529), verdict("pass")]

    reply = run_judged(cli, *JUDGE, criteria=[GATE])

    assert (reply.exit, len(fake.seen), counts(reply.data)) == (0, 5, (3, 0, 0, 0, 0))


def test_the_judge_counts_towards_the_plan_and_the_cap(cli, fake):
    cli.write("prices.json", json.dumps({"local": {"input": 10, "output": 0}}))  # Each call costs a cent.
    flags = ("--judge", "openai:local", "--prices", "prices.json", "--max-cost", "0.025")

    first = run_judged(cli, *flags, criteria=[GATE, BRIEF])

    assert "judge local (openai), up to 12 calls" in first.stderr
    assert (first.exit, first.data["incomplete_reason"], first.data["usage"]["cost_usd"]) == (
        4,
        "max_cost",
        0.03,
    )
    plan = cli("plan", "--resume", "r").data
    assert (plan["trials"]["will_run"], plan["cost"]["unjudged"]["verdicts"]) == (1, 1)
    second = cli.paste(first.commands[0])
    assert (second.exit, len(fake.seen), len(sessions(cli))) == (0, 6, 3)


def test_a_conversation_too_long_for_the_plan_waits_for_a_plan_of_its_own(cli, fake):
    wordy = rude_agent().replace('"It is cancelled"', '"It is cancelled" + " indeed" * 40_000')

    first = run_judged(cli, *JUDGE, "--tasks", "cancel-a", criteria=[GATE], agent=wordy)

    assert (first.exit, fake.seen) == (4, [])
    assert cli.paste(first.commands[0]).exit == 0
    assert fake.seen[0].last.count("indeed") == 40_000


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=lambda each: each.name)
def test_a_stop_during_a_verdict_loses_neither_the_trial_nor_an_earlier_verdict(cli, fake, stop):
    released = threading.Event()
    fake.judge = lambda seen: (len(fake.seen) < 2 or released.wait(120)) and fair(seen)
    words = (
        *set_up_shop(cli, rude_agent(), with_criteria(GATE, BRIEF)),
        "--run-id",
        "r",
        "--judge",
        "openai:local",
    )
    child = cli.spawn(*words, "--jobs", "1")
    wait_until(lambda: len(fake.seen) == 2)
    child.send_signal(stop)
    cli.finish(child)
    released.set()
    fake.seen.clear()

    reply = cli(*words)

    assert (outcomes(cli), len(fake.seen), len(sessions(cli))) == (RUDENESS_FAILED, 5, 3)
    assert reply.data["scores"]["retried_trials"] == 0


def test_a_finished_run_is_reused_with_or_without_naming_its_judge(cli, fake):
    run_judged(cli, *JUDGE)
    before = tree(cli.cwd / "evals/runs")

    replies = [run_judged(cli, *JUDGE), run_judged(cli)]

    assert [reply.data["existing"] for reply in replies] == [True, True]
    assert (len(fake.seen), tree(cli.cwd / "evals/runs")) == (3, before)


def test_a_judge_can_join_a_run_that_had_none(cli, fake):
    run_judged(cli)

    reply = run_judged(cli, *JUDGE)

    assert (counts(reply.data), len(sessions(cli))) == ((2, 1, 0, 0, 0), 3)


@pytest.mark.parametrize(("judge", "criteria"), [("openai:local", [POLITE]), ("claude", [POLITE, BRIEF])])
def test_a_run_never_mixes_judges_or_criteria(cli, fake, judge, criteria):
    run_judged(cli, *JUDGE)

    reply = run_judged(cli, "--judge", judge, criteria=criteria)

    assert (reply.error["code"], "the judge" in reply.error["message"]) == ("E_RUN_CONFLICT", True)


def test_a_replay_keeps_the_judge(cli, fake):
    run_judged(cli, *JUDGE, criteria=[GATE])

    reply = cli("replay", "--failed", "r", "--agent", "agent.py")

    assert (reply.data["participants"]["judge"]["spec"], counts(reply.data)) == (
        "claude:claude-opus-5-5",
        (0, 1, 0, 0, 0),
    )


def test_a_leaderboard_has_one_judge_for_every_row(cli, fake):
    set_up_shop(cli, rude_agent(), with_criteria(GATE))
    fake.agent = careful
    rows = "[{label: rude, agent: agent.py}, {label: kind, agent: claude}]"
    cli.write("models.yaml", f"user: scripted\nk: 1\nmodels: {rows}\n")
    words = ("leaderboard", "shop", "--models", "models.yaml")
    assert cli(*words).error["flag"] == "--judge"

    reply = cli(*words, "--judge", "openai:local", "--openai-base-url", f"{fake.url}/v1")

    assert (reply.exit, len(fake.of("judge"))) == (0, 6)
    assert (outcomes(cli, "board-shop-rude"), outcomes(cli, "board-shop-kind")) == (
        RUDENESS_FAILED,
        ALL_PASSED,
    )


def test_dask_workers_play_the_trials_and_the_invoker_alone_calls_the_judge(cli, fake, cluster):
    """The cluster's workers were started without the fake's address or its key."""
    reply = run_judged(cli, *JUDGE, "--queue", "dask", "--scheduler", cluster.address, criteria=[GATE])

    assert (reply.exit, outcomes(cli), len(fake.seen)) == (0, RUDENESS_FAILED, 3)


@pytest.mark.parametrize("verb", ["lint", "audit"])
def test_the_free_proofs_call_no_judge_and_say_that_a_gate_is_unproved(cli, fake, verb):
    edit_criteria(cli, GATE)

    reply = cli(verb, "shop")

    assert (reply.exit, fake.seen, "no judge is asked here" in reply.stdout) == (0, [], True)


def test_a_pending_criterion_makes_scores_provisional_only_if_it_is_a_gate(cli):
    gate, soft = (each.replace("}", ", review: pending}") for each in (GATE, BRIEF))
    own = f"  - id: shipped\n    judged: [{gate}]\n"
    set_up_shop(cli, domain=with_criteria(gate, soft).replace("  - id: shipped\n", own))
    refs = [item["ref"] for item in cli("review", "shop").data["pending"] if item["id"] != "brief"]
    assert (refs, cli("validate", "shop", "--strict").exit) == (
        ["criterion:polite", "criterion:shipped/polite"],
        6,
    )

    for ref in refs:
        cli("review", "shop", "--accept", ref)

    assert cli("validate", "shop", "--strict").exit == 0


@pytest.mark.parametrize(("first_call_in", "judged"), [("C3", 3), ("no task", 0)])
def test_a_withheld_trial_is_judged_only_once_a_call_has_released_it(
    cli, fake, monkeypatch, first_call_in, judged
):
    monkeypatch.setattr(PythonAgents, "uses_served_world", True)
    agent = good_agent(f"if {first_call_in!r} not in message: return 'No.'")

    reply = cli(*set_up_shop(cli, agent, with_criteria(GATE)), *JUDGE)

    assert (reply.exit, len(fake.seen)) == (0 if judged else 3, judged)
