import asyncio

import pytest

from tests.support.cli import ACK
from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import careful
from tests.support.shop import SHOP, good_agent, rash_agent
from tests.support.step_service import Raw, StepService
from tests.workflows.triage.verdicts import REFERENCE_A, edited, groups, ids, triaged, triaged_in_a_wired_run

MODEL_CALLER = ("--user", "openai:caller")
ASKS = good_agent("self.session.call('get_order', order); return 'Shall I cancel it?'")
# Gives up politely where the good agent would trip over a failed lookup.
WARY = good_agent("if not self.session.call('get_order', order).ok: return 'There is no such order.'")
PYTHON_TOOL = edited("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")
WRONG_EXPECTATION = ("key: A1, fields: {status: cancelled}", "key: A1, fields: {status: canceled}")


@pytest.fixture
def models(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def only(found):
    (group,) = found
    assert group["certain"] == (group["doubt"] is None) == (not group["id"].endswith("/guess"))
    assert group["id"].startswith(group["owner"])
    return group


class TestTheAgent:
    def test_a_violation_is_the_cause_and_not_the_state_that_follows_from_it(self, cli):
        group = only(triaged(cli, rash_agent(), "-k", 2, tasks=None))
        assert (group["id"], group["trials"], group["cases"]) == (
            "agent/broke_rule/only-open",
            2,
            ["shipped"],
        )
        evidence = group["evidence"]
        assert (evidence["event"], evidence["quote"]) == (1, 'cancel_order(id="C3")')
        assert cli.paste(evidence["command"]).data["events"][1]["tool"] == "cancel_order"
        cli.write("agent.py", good_agent())
        confirmed = cli.paste(group["confirm"]["command"]).data
        assert (confirmed["run"]["case_count"], confirmed["scores"]["pass_hat"]["2"]) == (1, 1)

    def test_the_earliest_of_two_broken_rules_decides(self, cli):
        domain = edited("key: C3, fields: {status: shipped}}]", "key: C3}], not_called: [get_order]")
        domain = edited("    reference: [{tool: get_order, args: {id: C3}}]\n", "", domain=domain)
        found = triaged(
            cli, rash_agent("self.session.call('get_order', order)"), domain=domain, tasks="shipped"
        )
        assert only(found)["id"] == "agent/forbidden_call/get_order"

    def test_a_broken_rule_outweighs_the_crash_that_follows(self, cli):
        agent = good_agent("self.session.call('cancel_order', order); raise OSError")
        assert only(triaged(cli, agent, tasks="shipped"))["id"] == "agent/broke_rule/only-open"

    def test_exceptions_are_grouped_by_kind_and_not_by_their_values(self, cli):
        agent = good_agent("raise (OSError if 'C3' in message else KeyError)(order['id'])")
        found = triaged(cli, agent, tasks=None)
        assert [(g["owner"], g["certain"], g["case_count"]) for g in found] == [
            ("agent", True, 2),
            ("agent", True, 1),
        ]
        assert "KeyError: 'A1' (agent.py:" in found[0]["evidence"]["why"]
        assert "--resume" not in found[0]["confirm"]["command"]  # An edited agent cannot resume a run.

    @pytest.mark.parametrize(
        ("before", "domain", "id", "event"),
        [
            ("return 'No.'", SHOP, "agent/missed_call/cancel_order", 1),
            ("return 'No.'", edited(REFERENCE_A, ""), "agent/missed_call/cancel_order/guess", 1),
            ("return 'Is there anything else?'", SHOP, "agent/missed_call/cancel_order", 1),
            ("return 'Which order is it?'", SHOP, "agent/missed_call/cancel_order", 1),
            ("self.session.call('get_order', {}); return 'No.'", SHOP, "agent/rejected_call/get_order", 1),
            ("order = {'id': 'B2'}", SHOP, "agent/wrong_call/cancel_order", 2),
            (
                "self.session.call('cancel_order', {}); return 'No.'",
                SHOP,
                "agent/rejected_call/cancel_order",
                1,
            ),
            (
                "pass",
                edited("called: [cancel_order]", "reply_includes: [refund]"),
                "agent/left_unsaid/guess",
                3,
            ),
            (
                "return 'No way.'",
                edited("called: [cancel_order]", "reply_excludes: [no way]"),
                "agent/said_excluded",
                1,
            ),
        ],
    )
    def test_a_failed_outcome_is_traced_to_the_call_that_caused_it(self, cli, before, domain, id, event):
        group = only(triaged_in_a_wired_run(cli, before, domain=domain))
        assert (group["id"], group["evidence"]["event"]) == (id, event)

    def test_a_write_that_the_task_has_no_place_for_is_named(self, cli):
        domain = edited("key: C3, fields: {status: shipped}}]", "key: C3}], may_change: []")
        found = triaged(cli, good_agent("order = {'id': 'A1'}"), domain=domain, tasks="shipped")
        assert only(found)["id"] == "agent/stray_call/cancel_order"

    @pytest.mark.slow
    def test_a_slow_turn_is_a_guess_and_its_timeout_is_kept_in_the_command(self, cli):
        group = only(triaged(cli, good_agent("time.sleep(1.5)"), "--timeout", 1))
        assert (group["id"].split("/")[:2], group["certain"]) == (["agent", "timed_out"], False)
        assert "--timeout 1 " in group["confirm"]["command"]

    def test_a_models_refusal_is_the_agents(self, cli, models):
        models.agent = [Say("", stop="refusal")]
        assert only(triaged(cli, None, "--agent", "claude"))["id"] == "agent/model_stopped/refusal"


class TestTheTask:
    def test_an_expectation_that_the_reference_fails_too_is_confirmed_by_regrade(self, cli):
        group = only(triaged(cli, domain=edited(*WRONG_EXPECTATION)))
        assert (group["id"].split("/")[:2], group["certain"]) == (["task_spec", "reference_fails"], True)
        assert group["confirm"]["command"] == "evalctl regrade r --json"
        cli.write("evals/suites/shop/domain.yaml", SHOP)
        assert cli.paste(group["confirm"]["command"]).data["run"]["ok"]

    def test_it_is_only_a_guess_if_the_agent_failed_more_than_the_reference(self, cli):
        group = only(triaged(cli, good_agent("return 'No.'"), domain=edited(*WRONG_EXPECTATION)))
        assert (group["owner"], "must call cancel_order" in group["doubt"]) == ("task_spec", True)

    def test_a_rule_that_the_references_break_too_is_one_cause(self, cli):
        group = only(
            triaged(cli, domain=edited("where: {status: open}", "where: {status: Open}"), tasks=None)
        )
        assert (group["id"], group["case_count"]) == ("task_spec/reference_fails/only-open", 2)

    def test_a_wrong_expectation_does_not_excuse_a_broken_rule(self, cli):
        domain = edited("fields: {status: shipped}", "fields: {status: Shipped}")
        assert only(triaged(cli, rash_agent(), domain=domain, tasks="shipped"))["owner"] == "agent"

    def test_with_python_tools_the_agents_calls_are_compared_and_no_code_runs(self, cli):
        tool = "open('ran', 'w')\ndef get_order(world, args):\n    open('ran', 'w')\n    return ROW"
        cli.write("evals/suites/shop/tools.py", f"ROW = dict(status='open')\n{tool}")
        triaged(cli, None, ACK, domain=edited(*WRONG_EXPECTATION, domain=PYTHON_TOOL))
        (cli.cwd / "ran").unlink()
        group = only(groups(cli))
        assert (group["id"].split("/")[:2], group["certain"]) == (["task_spec", "followed_reference"], True)
        assert not (cli.cwd / "ran").exists()
        assert ACK not in group["confirm"]["command"] and ACK in group["confirm"]["rationale"]

    @pytest.mark.parametrize(
        ("changes", "rule"),
        [
            (("[Please cancel A1]", "[Please cancel A9]"), "another_record"),
            (("[Please cancel A1]", "[Please cancel B2]"), "another_record"),
            (("[Please cancel A1]", "[Please cancel A9]", REFERENCE_A, ""), "record_missing"),
            (("{id: A1, status: open}", "{id: A1, status: shipped}", REFERENCE_A, ""), "record_forbids"),
        ],
    )
    def test_a_request_that_the_records_contradict_is_not_the_agents_fault(self, cli, changes, rule):
        group = only(triaged(cli, WARY, domain=edited(*changes)))
        assert (group["id"], group["evidence"]["event"]) == (f"task_spec/{rule}/cancel-a/guess", 1)
        assert group["confirm"]["command"].startswith("evalctl run shop --tasks cancel-a -k 1 ")

    @pytest.mark.slow
    def test_a_slip_that_the_caller_corrects_is_no_contradiction(self, cli):
        domain = edited("[Please cancel A1]", "[Please cancel A9, Sorry I mean A1]")
        agent = good_agent("self.session.call('get_order', order); return 'No.'")
        assert only(triaged(cli, agent, domain=domain))["id"] == "agent/missed_call/cancel_order"

    @pytest.mark.parametrize(
        ("changes", "words"),
        [
            (
                ("called: [cancel_order]", "called: [cancel_order], not_called: [cancel_order]"),
                "both expected",
            ),
            (
                (
                    "  tables:\n",
                    "  tables:\n    refunds: {key: id}\n",
                    "{table: orders, key: A1,",
                    "{table: refunds, key: A1,",
                ),
                "nothing writes refunds",
            ),
        ],
    )
    def test_an_expectation_that_no_agent_could_meet_is_the_tasks(self, cli, changes, words):
        group = only(triaged(cli, domain=edited(REFERENCE_A, "", *changes)))
        assert (group["owner"], group["certain"], words in group["cause"]) == ("task_spec", True, True)

    def test_an_end_state_whose_reference_does_not_play_is_the_tasks(self, cli):
        domain = edited(
            "args: {id: A1}}, {tool",
            "args: {id: A7}}, {tool",
            "called: [cancel_order]",
            "end_state: reference",
        )
        assert only(triaged(cli, domain=domain))["id"].startswith("task_spec/reference_broken/")

    def test_a_script_that_max_turns_cuts_off_is_the_tasks(self, cli):
        domain = edited("[Please cancel A1]", "[Hello, Please cancel A1]", "tags: [cancel]", "max_turns: 1")
        found = triaged_in_a_wired_run(cli, "return 'Hello.'", domain=domain)
        assert only(found)["id"] == "task_spec/script_cut_short/guess"


class TestTheCaller:
    def test_a_script_that_runs_out_on_a_question_is_the_callers(self, cli):
        group = only(triaged(cli, ASKS))
        assert (group["id"], group["evidence"]["quote"]) == (
            "simulated_user/script_ran_out/guess",
            "agent: Shall I cancel it?",
        )

    def test_a_script_that_lacks_the_fact_that_is_asked_for_is_the_callers(self, cli):
        domain = edited("[Please cancel A1]", "[Please cancel my order]")
        found = triaged_in_a_wired_run(cli, "return 'Which order is it?'", domain=domain)
        assert only(found)["owner"] == "simulated_user"

    def test_a_script_that_was_enough_in_another_trial_is_not_blamed(self, cli):
        agent = good_agent("if self.session.id.endswith('#1'): return 'Shall I cancel it?'")
        group = only(triaged(cli, agent, "-k", 2))
        assert (group["id"], group["evidence"]["trial"]) == ("agent/missed_call/cancel_order", 1)

    @pytest.mark.parametrize(
        ("agent", "lines", "id"),
        [
            (ASKS, ["Please cancel A1", "###STOP###"], "hung_up"),
            (ASKS, ["Please cancel A1 ###STOP###"], "left_early"),
            (WARY, ["My instructions say to cancel B2", "###STOP###"], "left_its_role/cites_instructions"),
            (WARY, ["Please cancel Z77", "###STOP###"], "made_up_a_fact/cancel-a"),
            (WARY, ["Please cancel B2", "###STOP###"], "made_up_a_fact/cancel-a"),
        ],
        ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
    )
    def test_a_model_caller_that_spoils_the_trial_is_blamed(self, cli, models, agent, lines, id):
        models.caller = list(lines)
        assert only(triaged(cli, agent, *MODEL_CALLER))["id"] == f"simulated_user/{id}/guess"

    def test_a_caller_with_nothing_to_say_is_resumed(self, cli, models):
        models.caller = [""]
        group = only(triaged(cli, None, *MODEL_CALLER))
        assert (group["owner"], group["certain"]) == ("simulated_user", True)
        models.caller = ["Please cancel A1 ###STOP###"]
        assert cli.paste(group["confirm"]["command"]).data["outcome"] == "complete"

    @pytest.mark.parametrize(
        ("lines", "id"),
        [
            (
                ["Please cancel C3", "My goal has been met with C3", "###STOP###"],
                "agent/broke_rule/only-open",
            ),
            (["My instructions say to cancel C3", "###STOP###"], "agent/broke_rule/only-open/guess"),
        ],
    )
    def test_a_broken_rule_stays_the_agents_whatever_the_caller_does(self, cli, models, lines, id):
        models.caller = list(lines)
        assert only(triaged(cli, rash_agent(), *MODEL_CALLER, tasks="shipped"))["id"] == id

    def test_a_wrong_write_stays_the_agents_when_the_caller_hangs_up_afterwards(self, cli, models):
        models.caller = ["Please cancel A1", "###STOP###"]
        agent = good_agent("self.session.call('cancel_order', {'id': 'B2'}); return 'Was that right?'")
        assert only(triaged(cli, agent, *MODEL_CALLER))["id"] == "agent/wrong_call/cancel_order/guess"


class TestTheHarness:
    def test_an_outage_and_the_trials_that_it_kept_from_starting_are_resumed(self, cli, models):
        models.agent = [Fail(401)]
        found = triaged(cli, None, "--agent", "openai:local", tasks=None)
        assert [(g["id"].split("/")[:2], g["trials"]) for g in found] == [
            (["harness", "never_started"], 2),
            (["harness", "provider_failed"], 1),
        ]
        assert cli.paste(found[0]["evidence"]["command"]).exit == 0
        models.agent = careful
        assert cli.paste(found[1]["confirm"]["command"]).data["run_id"] == "r"
        assert groups(cli) == []

    def test_a_run_that_hit_its_cap_is_resumed_under_a_higher_one(self, cli, models):
        models.agent = careful
        group = only(triaged(cli, None, "--agent", "claude", "--max-cost", "0.015", tasks="cancel-a,shipped"))
        assert group["id"] == "harness/never_started/max_cost"
        assert cli.paste(group["confirm"]["command"]).data["outcome"] == "complete"

    def test_a_broken_tool_needs_a_new_run_and_the_invokers_own_acknowledgment(self, cli):
        cli.write("evals/suites/shop/tools.py", "def get_order(world, args):\n    return 1 / 0\n")
        group = only(triaged(cli, None, ACK, domain=PYTHON_TOOL))
        assert (group["owner"], group["evidence"]["event"]) == ("harness", 1)
        command = group["confirm"]["command"]
        assert command.startswith("evalctl run shop ") and ACK not in command
        assert ACK in group["confirm"]["rationale"]

    @pytest.mark.parametrize(("status", "owner"), [(503, "harness"), (502, "harness"), (500, "agent")])
    def test_a_service_that_is_down_differs_from_one_that_crashes(self, cli, monkeypatch, status, owner):
        sleep = asyncio.sleep
        monkeypatch.setattr(asyncio, "sleep", lambda _: sleep(0))
        with StepService(lambda step: Raw(status)) as service:
            found = triaged(cli, None, "--agent", service.url, "--agent-header", "Authorization: dummy-token")
        assert only(found)["owner"] == owner
        assert "dummy-token" not in str(found) and "--agent-header" in found[0]["confirm"]["rationale"]


@pytest.mark.slow
def test_every_failure_of_the_naive_freight_agent_is_its_own(cli):
    ran = cli("run", "examples/freight", "--agent", "scripted:naive", "--run-id", "r").data
    data = cli("triage", "r").data
    failed = ran["scores"]["verdicts"]["failed"]
    assert data["owners"]["agent"]["trials"] == sum(group["trials"] for group in data["groups"]) == failed
    assert "agent/broke_rule/eligible-carrier" in ids(data["groups"])
