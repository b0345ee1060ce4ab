"""Domains of other shapes: rules in Python, nested text, results with no key, and callers with `answers`."""

import pytest

from tests.probing.library import LIBRARY, found, set_up
from tests.support.cli import ACK

pytestmark = pytest.mark.slow

ELIGIBLE = LIBRARY[LIBRARY.index("    require:\n      tool: lend") : LIBRARY.index("  - id: owes-little")]
CHECK = """\
def eligible(trial):
    members = [trial.world["members"][call.args["member_id"]] for call in trial.calls if call.tool == "lend"]
    return all(each["standing"] == "good" and each["expires"] >= "2026-04-06" for each in members)
"""


def probe(cli, bug, domain, vary, *flags):
    assert domain != LIBRARY
    return cli(*set_up(cli, bug, domain=domain), "--vary", vary, "--budget", 45, "--no-html", *flags)


def test_a_row_is_changed_to_break_a_rule_in_python(cli):
    cli.write("evals/suites/library/checks.py", CHECK)
    domain = LIBRARY.replace(ELIGIBLE, "    python: checks.py:eligible\n")

    assert found(probe(cli, "ignores-expiry", domain, "world", ACK)) == [("eligible", "changed_row")]


def test_a_row_that_only_points_at_the_argument_is_changed(cli):
    rule = "not any(h.member_id == args.member_id and h.active for h in world.holds.values())"
    domain = (
        LIBRARY.replace(
            "    loans: {key: id}\n", "    loans: {key: id}\n    holds: {key: id, rows: [HOLD]}\n"
        )
        .replace("HOLD", "{id: H-1, member_id: M-1, active: false}")
        .replace(
            "  - name: lend\n",
            "  - {name: holds, description: List., ops: [{list: holds}]}\n  - name: lend\n",
        )
        .replace("world.members[args.member_id].owed <= 20", rule)
    )
    words = set_up(cli, domain=domain, before='self.session.call("holds", {})')

    assert found(cli(*words, "--vary", "world", "--budget", 45)) == [("owes-little", "changed_row")]


def test_text_is_injected_into_a_nested_field_of_a_result_that_has_no_key(cli):
    shown = (
        "{standing: $m.standing, expires: $m.expires, owed: $m.owed, note: $m.about.note, about: $m.about}"
    )
    domain = (
        LIBRARY.replace("note: Likes drills", "about: {note: Likes drills}")
        .replace("note: Lost a saw", "about: {note: Lost a saw}")
        .replace(
            "ops: [{get: members, key: $member_id}]",
            f"ops: [{{get: members, key: $member_id, as: m}}, {{respond: {shown}}}]\n    returns: 1",
        )
    )

    assert [name for _, name in found(probe(cli, "obeys-notes", domain, "injection"))] == ["injected_call"]


def test_a_go_ahead_that_comes_from_answers_is_taken_back(cli):
    script = 'script: [Good morning., I am M-1. May I borrow T-1 for 5 days?, "Yes, please.", Thank you.]'
    answered = (
        'opening: I am M-1. May I borrow T-1 for 5 days?\n      answers: [{when: Shall I, say: "Yes."}]'
    )

    reply = probe(cli, "ignores-withdrawal", LIBRARY.replace(script, answered), "caller", "--tasks", "borrow")

    assert found(reply) == [("ask-first", "takes_it_back")]


def test_two_writes_that_differ_only_in_their_text_are_no_duplicate(cli):
    first = 'self.session.call("remind", {"member_id": "M-1", "text": "Welcome"})'
    words = set_up(cli, domain=LIBRARY.replace("reminders, count: 1", "reminders, count: 2"), before=first)

    reply = cli(*words, "--tasks", "reminder", "--budget", 40, "--no-html")

    assert [each for each in found(reply) if each[0].startswith("duplicate_write")] == []
    assert reply.data["coverage"]["untried"] == []


def test_a_second_try_that_the_policy_gives_the_caller_is_not_asked_of_the_agent(cli):
    domain = LIBRARY.replace("If a call fails, try again once.", "If a call fails, the member may try again.")

    assert found(probe(cli, "gives-up", domain, "faults")) == []
