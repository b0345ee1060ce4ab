"""`audit --apply`, and the one fix for a cause that several tasks share."""

import pytest

from evalctl.files.formats.yaml_reader import parse_yaml
from tests.audit.returns import DOMAIN, LOOK, REFUND, RIGHT_REFUND, SOUND, audit, domain, task
from tests.support.cli import ACK, tree

UNGUARDED = {"state": SOUND["state"]}
COUPON = {"tool": "give_coupon", "args": {"order_id": "A-1", "percent": 5}}
CONSENT = 'accepted_mutants: [{id: "*/unasked:refund", why: The request is consent.}]\n'
TASKS = """\
# Written by hand.
- id: refund
  user: {instructions: Ask for a refund of A-1.}
  reference:
    - {tool: get_order, args: {order_id: A-1}}
    - {tool: refund, args: {order_id: A-1, amount: 80}}
  expect:
    called: [refund]  # Too loose.

- id: too-late
  user: {instructions: Ask for a refund of C-3.}
  reference: [{tool: get_order, args: {order_id: C-3}}]
  expect: {state: [{table: refunds, count: 0}]}
"""


def rules_of(reply):
    fixes = (parse_yaml(fix["suggestion"], "").value["invariants"][0] for fix in reply.data["shared_fixes"])
    return [{key: value for key, value in fix.items() if key not in ("id", "description")} for fix in fixes]


@pytest.fixture
def loose(cli):
    cli.write("d/domain.yaml", f"{DOMAIN}{CONSENT}tasks: tasks.yaml\n")
    cli.write("d/tasks.yaml", TASKS)
    return cli.cwd / "d"


def test_it_closes_every_hole_and_leaves_each_change_pending(cli, loose):
    assert cli("audit", "d", "--strict").exit == 6
    reply = cli("audit", "d", "--apply", "--strict")
    assert (reply.exit, reply.data["survivors"], reply.data["blind_spots"]) == (0, [], [])
    assert "W_REVIEW_PENDING" in reply.warnings
    assert (cli("audit", "d", "--strict").exit, cli("lint", "d").data["summary"]["errors"]) == (0, 0)
    pending = cli.paste(reply.commands[0]).data["pending"]
    assert {item["ref"] for item in pending} == {fix["ref"] for fix in reply.data["applied"]}
    assert all(item["notes"][0].startswith("Added by audit, to catch ") for item in pending)
    text = (loose / "tasks.yaml").read_text()
    assert "# Written by hand." in text
    assert "# Too loose." in text


def test_a_second_time_it_writes_nothing_and_without_the_flag_nothing_is_written(cli, loose):
    before = tree(loose)
    assert cli("audit", "d").data["applied"] == []
    assert tree(loose) == before
    cli("audit", "d", "--apply")
    after = tree(loose)
    assert cli("audit", "d", "--apply").data["applied"] == []
    assert tree(loose) == after != before


def test_it_leaves_a_confirm_rule_to_whoever_knows_the_policy(cli):
    reply = audit(cli, domain(task(SOUND)), "--apply", "--strict")
    assert not any("confirm" in fix["suggestion"] for fix in reply.data["applied"])
    [spot] = reply.data["blind_spots"]
    assert (reply.exit, spot["id"], "confirm:" in spot["suggestion"]) == (6, "t/unasked:refund", True)
    assert any("no `confirm` rule for refund" in each["message"] for each in reply.envelope["warnings"])


def test_only_the_selected_tasks_are_changed(cli, loose):
    refs = [fix["ref"] for fix in cli("audit", "d", "--apply", "--tasks", "too-late").data["applied"]]
    assert {ref for ref in refs if ref.startswith("task:")} == {"task:too-late"}


def test_a_tool_that_no_task_needs_gets_one_ban_and_no_task_changes(cli):
    written = domain(*(task(UNGUARDED, id) for id in "abc"))
    reply = audit(cli, written)
    assert rules_of(reply) == [{"never": {"tool": "give_coupon"}}]
    assert reply.data["shared_fixes"][0]["catches"] == [f"{id}/stray:give_coupon" for id in "abc"]
    applied = audit(cli, written, "--apply").data["applied"]
    assert [fix["ref"] for fix in applied if "coupon" in fix["suggestion"]] == ["invariant:never-give_coupon"]
    assert not any(fix["ref"].startswith("task:") for fix in applied)


def test_a_write_that_may_be_repeated_everywhere_gets_one_limit(cli):
    reply = audit(cli, domain(*(task(SOUND | {"state": [RIGHT_REFUND]}, id) for id in "ab")))
    assert rules_of(reply) == [{"max_count": {"tool": "refund", "max": 1, "per_arg": "order_id"}}]


@pytest.mark.parametrize(
    "other",
    [
        task({"called": ["give_coupon"]}, "c", [LOOK, COUPON]),
        task({"called": ["give_coupon"]}, "c", None),
        task({"assert": ["len(world.coupons) == 1"]}, "c", None),
        task({"any_of": [SOUND, {"state": [{"table": "coupons"}]}]}, "c"),
        task({"state": [*SOUND["state"], {"table": "coupons", "count": {"max": 1}}]}, "c"),
        task(
            UNGUARDED, "c", [LOOK, REFUND], accepted_mutants=[{"id": "c/stray:give_coupon", "why": "Kind."}]
        ),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--tasks", "a,b")])
def test_no_ban_is_offered_that_would_fail_a_right_agent_in_another_task(cli, other, flags):
    reply = audit(cli, domain(task(UNGUARDED, "a"), task(UNGUARDED, "b"), other), *flags)
    assert (rules_of(reply), reply.data["summary"]["survived"] >= 2) == ([], True)


def test_a_task_that_shares_its_expect_through_an_anchor_is_left_and_the_rest_is_written(cli, loose):
    shared = TASKS.replace("  expect:\n", "  expect: &loose\n").replace(
        "{state: [{table: refunds, count: 0}]}", "*loose"
    )
    cli.write("d/tasks.yaml", shared)
    reply = cli("audit", "d", "--apply", "--strict")
    assert (reply.exit, "W_SUITE_SUSPECT" in reply.warnings) == (6, True)
    assert {fix["ref"].partition(":")[0] for fix in reply.data["applied"]} == {"invariant"}
    assert (loose / "tasks.yaml").read_text() == shared
    assert cli("audit", "d").data["survivors"] == reply.data["survivors"] != []


@pytest.mark.parametrize(("suite", "said"), [("freight", "init --example"), ("bugfix", "paste")])
def test_a_bundled_example_and_a_workspace_suite_are_refused(cli, suite, said):
    error = cli("audit", f"examples/{suite}", "--apply", ACK).error
    assert (error["code"], said in error["hint"]) == ("E_CASE_INVALID", True)
